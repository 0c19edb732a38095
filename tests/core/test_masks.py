import numpy as np
import pytest
from numpy.testing import assert_allclose

from elmbench.core import arrays
from elmbench.core.penalties.masks import limit_penalty, output_groups, sampled_penalties
from elmbench.core.solvers.masks_descent import descend

HIDDEN = np.random.default_rng(0).random((70, 6))
TARGETS = 2 * np.eye(3)[np.arange(70) % 3] - 1


def kept_masks(rng, shape, keep):
    return rng.random(shape, dtype=np.float32) < keep


@pytest.mark.parametrize("block", [50, 2**21])
@pytest.mark.parametrize("n_masks", [1, 7, 100, 101])
def test_the_dropout_penalty_is_equation_23(n_masks, block, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_ENTRIES", block)
    keeps = [0.1, 0.5, 1.0]
    penalties = sampled_penalties(HIDDEN, keeps, n_masks, np.random.default_rng(1))
    for keep, penalty in zip(keeps, penalties, strict=True):
        masks = kept_masks(np.random.default_rng(1), (70, n_masks, 6), keep)
        dropped = [(HIDDEN - masks[:, epoch] * HIDDEN).T for epoch in range(n_masks)]
        assert_allclose(penalty, sum(phi @ phi.T for phi in dropped) / n_masks, rtol=1e-12)


def test_the_dropconnect_penalties_sum_the_violations_of_equation_29():
    weights, n_masks = np.random.default_rng(2).normal(size=(6, 3)), 4
    masks = kept_masks(np.random.default_rng(1), (3, 70, n_masks, 6), 0.3)
    expected = sum(
        np.sum((weights.T @ phi - (masks[:, row, epoch].T * weights).T @ phi) ** 2)
        for row, phi in enumerate(HIDDEN)
        for epoch in range(n_masks)
    )
    rng = np.random.default_rng(1)
    columns = [weights[:, group] for group in output_groups("dropconnect", 3)]
    total = sum(np.trace(w.T @ sampled_penalties(HIDDEN, [0.3], n_masks, rng)[0] @ w) for w in columns)
    assert total == pytest.approx(expected / n_masks)


def test_the_error_of_the_penalty_falls_as_the_root_of_the_number_of_masks():
    gram = HIDDEN.T @ HIDDEN
    limit = gram * np.where(np.eye(6), 0.8, 0.8**2)  # eq. 25
    assert_allclose(limit_penalty(gram, 0.2), limit)
    rng = np.random.default_rng(0)
    few, many = (
        np.mean([np.linalg.norm(sampled_penalties(HIDDEN, [0.2], n, rng)[0] - limit) for _ in range(20)])
        for n in (4, 400)
    )
    assert 7 < few / many < 14


def one_step_at_a_time(method, keep, rate, epochs):
    """Sections 2.3 and 2.4. The columns draw the same masks under Dropout, their own under DropConnect."""
    rngs = [np.random.default_rng(0 if method == "dropout" else column) for column in range(3)]
    step = rate / np.max(np.sum(HIDDEN**2, axis=1))
    weights = np.zeros((6, 3))
    for column, rng in enumerate(rngs):
        for _ in range(epochs):
            for row in rng.permutation(70):
                mask = kept_masks(rng, 6, keep)
                if method == "dropout":
                    output = weights[:, column] @ (mask * HIDDEN[row])  # eq. 13
                else:
                    output = (mask * weights[:, column]) @ HIDDEN[row]  # eq. 14
                weights[mask, column] -= step * (output - TARGETS[row, column]) * HIDDEN[row, mask]
    return keep * weights


@pytest.mark.parametrize("method", ["dropout", "dropconnect"])
def test_descent_equals_one_gradient_step_at_a_time(method):
    rates = [0.1, 1.0]
    groups = [
        descend(HIDDEN, TARGETS[:, group], 0.7, rates, 3, np.random.default_rng(group.start))
        for group in output_groups(method, 3)
    ]
    expected = [one_step_at_a_time(method, 0.7, rate, 3) for rate in rates]
    assert_allclose(np.concatenate(groups, axis=2), expected, atol=1e-12)


def test_slow_descent_approaches_the_minimum_of_the_expected_loss():
    gram = HIDDEN.T @ HIDDEN
    expected = np.linalg.solve(gram + (0.3 / 0.7) * np.diag(gram.diagonal()), HIDDEN.T @ TARGETS)
    weights = descend(HIDDEN, TARGETS, 0.7, [0.003], 1000, np.random.default_rng(0))[0]
    assert np.linalg.norm(weights - expected) < 0.1 * np.linalg.norm(expected)
