"""All that a fit needs to know of its rows, in a size that doesn't grow with their number.

`Z` is an N×K matrix of which the targets are a linear function, `T = Z·coding`: for classes, the 0/1 targets.
A summary is either `Moments`, with `Z` in the place of `Y`, or a `Factor`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.solvers.least_squares import compress
from elmbench.core.training import Moments, weighted_rows


@dataclass(frozen=True, eq=False)
class Factor:
    """Rows with the same sums of products as `[H, Z]`: the weighted rows themselves, or their QR factor."""

    hidden: Matrix
    targets: Matrix
    class_weights: Vector  # the weighted sums of the columns of Z
    n_rows: int  # that it stands for

    @property
    def is_wide(self) -> bool:
        return self.n_rows < self.hidden.shape[1]

    @cached_property
    def eigenvalues(self) -> Vector:
        """Of `G`, without some that are zero."""
        return np.maximum(np.linalg.eigvalsh(self.hidden @ self.hidden.T), 0.0)


Summary = Factor | Moments


def as_moments(summary: Summary) -> Moments:
    if isinstance(summary, Moments):
        return summary
    return Moments(
        summary.hidden.T @ summary.hidden, summary.hidden.T @ summary.targets, summary.class_weights
    )


def weighted_factor(hidden: Matrix, targets: Matrix, weights: Vector) -> Factor:
    uneven = None if (weights == 1).all() else weights
    return Factor(
        weighted_rows(hidden, uneven), weighted_rows(targets, uneven), weights @ targets, len(hidden)
    )


def combine(parts: Iterable[Summary], keep_factor: bool) -> Summary:
    """The summary of all the parts' rows: a `Factor` while that is the smaller form, or if `keep_factor`.

    Plain ELM needs the factor, as `G` has lost the small singular values of `H`.
    """
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total = _add(total, part, keep_factor)
    if isinstance(total, Moments) or total.is_wide:
        return total
    return _compressed(total, None) if keep_factor else as_moments(total)


def _add(first: Summary, second: Summary, keep_factor: bool) -> Summary:
    if isinstance(first, Factor) and isinstance(second, Factor):
        sums, n_rows = first.class_weights + second.class_weights, first.n_rows + second.n_rows
        if n_rows < first.hidden.shape[1]:
            hidden, targets = (
                np.vstack([first.hidden, second.hidden]),
                np.vstack([first.targets, second.targets]),
            )
            return Factor(hidden, targets, sums, n_rows)
        if keep_factor:
            earlier = np.hstack([first.hidden, first.targets])
            return _compressed(Factor(second.hidden, second.targets, sums, n_rows), earlier)
    return as_moments(first) + as_moments(second)


def _compressed(factor: Factor, earlier: Matrix | None) -> Factor:
    n_hidden = factor.hidden.shape[1]
    if earlier is None and len(factor.hidden) <= n_hidden + factor.targets.shape[1]:
        return factor
    rows = compress(factor.hidden, factor.targets, earlier)
    return Factor(rows[:, :n_hidden], rows[:, n_hidden:], factor.class_weights, factor.n_rows)
