import numpy as np
import pytest
from numpy.testing import assert_allclose

from elmbench.core import arrays
from elmbench.core.solvers import least_squares
from tests.samples import minimum_norm


def with_singular_values(n_rows, n_columns, values):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(size, len(values))))[0] for size in (n_rows, n_columns))
    return left * values @ right.T


RANDOM = np.random.default_rng(1).normal(size=(300, 40))
# Each matrix, and whether it has singular values near the cut-off.
MATRICES = {
    "tall": (RANDOM, False),
    "wide": (RANDOM[:15], False),
    "one row": (RANDOM[:1], False),
    "dead units": (RANDOM * (np.arange(40) % 7 > 0), False),
    "copied rows": (RANDOM[np.arange(300) % 25], False),
    "copied units": (RANDOM[:, np.arange(40) % 30], False),
    "either side of the cut-off": (with_singular_values(300, 40, [*np.ones(38), 2e-13, 2e-14]), True),
    "gradual": (with_singular_values(300, 40, np.logspace(0, -19.5, 40)), True),
    "zero": (0 * RANDOM, True),
}


@pytest.mark.parametrize("name", MATRICES)
def test_every_route_gives_the_truncated_pseudo_inverse(name, monkeypatch):
    hidden, is_near = MATRICES[name]
    targets = np.random.default_rng(2).normal(size=(len(hidden), 3))
    expected = np.linalg.pinv(hidden, rcond=max(hidden.shape) * np.finfo(float).eps) @ targets
    calls, lstsq = [], least_squares.linalg.lstsq
    monkeypatch.setattr(least_squares.linalg, "lstsq", lambda *a, **k: calls.append(a) or lstsq(*a, **k))
    error = minimum_norm(hidden, targets) - expected
    # A singular value of 1e-13 is itself known to only two digits. A wrong cut would change the first.
    assert_allclose(error, 0, atol=(0.1 if is_near else 1e-10) * np.abs(expected).max())
    assert bool(calls) == (name != "tall")


@pytest.mark.parametrize("n_earlier", [0, 5, 200])
def test_rows_that_join_in_pieces_keep_their_sums_of_products(n_earlier, monkeypatch):
    for module in (arrays, least_squares):
        monkeypatch.setattr(module, "BLOCK_ENTRIES", 2000)
    earlier, later = np.split(RANDOM, [n_earlier])
    so_far = least_squares.compress(earlier[:, :37], earlier[:, 37:]) if n_earlier else None
    factor = least_squares.compress(later[:, :37], later[:, 37:], so_far)
    assert_allclose(factor.T @ factor, RANDOM.T @ RANDOM, atol=1e-10)
    assert not np.tril(factor, -1).any()
