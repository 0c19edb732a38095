"""All that a fit needs to know of its rows, in a size that doesn't grow with their number.

`Z` is an N×K matrix of which the targets are a linear function, `T = Z·coding`: for classes, the 0/1 targets.
A summary is either `Moments`, with `Z` in the place of `Y`, or a `Factor`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.solvers.least_squares import compress
from elmbench.core.training import Moments, weighted_rows

MOST_CONDITION = 1e11  # of `G`. Its rounding then moves a least-squares solution by about 1e-5 at most


@dataclass(frozen=True, eq=False)
class Factor:
    """Rows with the same sums of products as `[H, Z]`: the weighted rows themselves, or their QR factor."""

    hidden: Matrix
    targets: Matrix
    class_weights: Vector  # the weighted sums of the columns of Z
    n_rows: int  # that it stands for
    is_triangular: bool = False


Summary = Factor | Moments


def as_moments(summary: Summary) -> Moments:
    if isinstance(summary, Moments):
        return summary
    hidden = summary.hidden
    return Moments(hidden.T @ hidden, hidden.T @ summary.targets, summary.class_weights)


def weighted_factor(hidden: Matrix, targets: Matrix, weights: Vector) -> Factor:
    uneven = None if (weights == 1).all() else weights
    hidden, scaled = weighted_rows(hidden, uneven), weighted_rows(targets, uneven)
    return Factor(hidden, scaled, weights @ targets, len(hidden))


def combine(parts: Iterable[Summary], keep_factor: bool) -> Summary:
    """The summary of all the parts' rows: a `Factor` while that is the smaller form, or if `keep_factor`.

    Plain ELM needs the factor, as `G` may have lost the small singular values of `H`.
    """
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total = _add(total, part, keep_factor)
    if isinstance(total, Moments) or (total.n_rows < total.hidden.shape[1] and not keep_factor):
        return total
    return triangular(total) if keep_factor else as_moments(total)


def cholesky_factor(summary: Summary, n_rows: int) -> Factor | None:
    """Returns what `triangular` would, if `G` is so well conditioned that it has lost nothing that matters."""
    moments = as_moments(summary)
    factor, failed = lapack.dpotrf(moments.gram.T, lower=True)
    if failed or not lapack.dpocon(factor, np.linalg.norm(moments.gram, 1), "L")[0] > 1 / MOST_CONDITION:
        return None
    targets = lapack.dtrtrs(factor, moments.class_sums, lower=True)[0]
    return Factor(factor.T, targets, moments.class_weights, n_rows, True)


def triangular(factor: Factor, earlier: Matrix | None = None) -> Factor:
    """The QR factor of these rows and of the `earlier` rows `[H, Z]`."""
    if factor.is_triangular and earlier is None:
        return factor
    rows, n_hidden = compress(factor.hidden, factor.targets, earlier), factor.hidden.shape[1]
    return Factor(rows[:, :n_hidden], rows[:, n_hidden:], factor.class_weights, factor.n_rows, True)


def _add(first: Summary, second: Summary, keep_factor: bool) -> Summary:
    if isinstance(first, Factor) and isinstance(second, Factor):
        sums, n_rows = first.class_weights + second.class_weights, first.n_rows + second.n_rows
        if n_rows < first.hidden.shape[1]:
            targets = np.vstack([first.targets, second.targets])
            return Factor(np.vstack([first.hidden, second.hidden]), targets, sums, n_rows)
        if keep_factor:
            first = triangular(first)
            earlier = np.hstack([first.hidden, first.targets])
            return triangular(Factor(second.hidden, second.targets, sums, n_rows), earlier)
    return as_moments(first) + as_moments(second)
