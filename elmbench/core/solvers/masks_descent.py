"""Training under Dropout or DropConnect by gradient steps: the DropELM paper's sections 2.3 and 2.4.

Each step takes one row h with target t and a fresh mask m, and moves the weights that survive:
`W ← W + η·(m∘h)·(t − Wᵀ(m∘h))ᵀ`. Under DropConnect each column of `W` has its own masks.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas

from elmbench.core.arrays import Matrix
from elmbench.core.penalties.masks import draw

STEPS_AT_ONCE = 64


def descend(
    hidden: Matrix,
    targets: Matrix,
    keep: float,
    rates: Sequence[float],
    epochs: int,
    rng: np.random.Generator,
) -> Matrix:
    """The weights after these epochs from zero, for columns that share their masks: shape (n_rates, L, C).

    The step size η is a rate over the largest ‖h‖², so rates under 2 are stable on any layer. The result is
    scaled by p, as it is used with no mask.
    """
    n_rows, n_hidden = hidden.shape
    steps = np.asarray(rates, dtype=float) / (np.einsum("ij,ij->i", hidden, hidden).max() or 1.0)
    weights = np.zeros((len(steps), n_hidden, targets.shape[1]))
    for _ in range(epochs):
        order = rng.permutation(n_rows)
        for start in range(0, n_rows, STEPS_AT_ONCE):
            rows = order[start : start + STEPS_AT_ONCE]
            kept = hidden[rows] * (draw((len(rows), n_hidden), rng) < keep)
            # A step changes the error of each later row by η times their inner product. So forward
            # substitution gives the errors that the rows would meet one at a time.
            overlaps = kept @ kept.T
            for step, current in zip(steps, weights, strict=True):
                errors = blas.dtrsm(1.0, step * overlaps.T, targets[rows] - kept @ current, lower=1, diag=1)
                current += kept.T @ (step * errors)
    return keep * weights
