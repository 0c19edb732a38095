"""Splits that never part a unit, and that keep to a time order.

A unit is a set of rows that are joined by a group or by being copies.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Vector
from elmbench.core.distinct import Features
from elmbench.engine.copies import first_copies, number_by_appearance
from elmbench.engine.problem import Problem

N_FOLDS = 5  # of the cross-validation inside one fit
TIMED = -2  # the `repeat` of a split that serves to time one grid point, whose number is its `fold`
PUBLISHED = -1  # the `repeat` of the splits that a dataset was published with


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: Indices
    test: Indices
    inner: int | None = None  # set on a split that only serves to choose the grid point

    @property
    def is_published(self) -> bool:
        return self.repeat == PUBLISHED

    @property
    def is_published_test(self) -> bool:
        """Such a split scores only the point that the published tuning split chose."""
        return self.is_published and self.inner is None


def sample_units(features: Features, labels: NDArray[Any] | None, groups: NDArray[Any] | None) -> Labels:
    """Returns a number for each row. Rows share one when a chain of groups and copies joins them.

    `labels` are classes or numeric targets. They help to tell copies from rows that are equal by chance.
    """
    return joined_units(first_copies(features, labels), [] if groups is None else [groups])


def joined_units(copies: Indices, groupings: list[NDArray[Any]]) -> Labels:
    """Numbers the sets of rows that are joined by being copies, or by sharing a value in any of the groupings."""
    if not groupings:
        return number_by_appearance(copies)
    found = (np.unique(groups, return_index=True, return_inverse=True) for groups in groupings)
    ends = np.concatenate([copies, *(first[group] for _, first, group in found)])
    links = np.arange(len(ends)) % len(copies), ends
    graph = sparse.coo_array((np.ones(len(ends)), links), (len(copies), len(copies)))
    return sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def class_counts(labels: Labels | None, units: Labels) -> Labels:
    """Counts each unit's rows in each class, as (n_units, n_classes). Without labels there is one class."""
    if labels is None:
        return np.bincount(units)[:, None]
    n_units, n_classes = int(units.max()) + 1, int(labels.max()) + 1
    return np.bincount(units * n_classes + labels, minlength=n_units * n_classes).reshape(n_units, n_classes)


def assign_folds(labels: Labels | None, units: Labels, n_folds: int, rng: np.random.Generator) -> Labels:
    """Returns each row's fold. Units go, the largest first, to the fold that has least of their classes.

    Among folds that have equally many of those classes, the smallest takes the unit. With fewer units than
    folds, the last folds stay empty.
    """
    units = np.unique(units, return_inverse=True)[1]
    counts = class_counts(labels, units)
    sizes, main_class = counts.sum(axis=1), counts.argmax(axis=1)
    order = np.lexsort((rng.permutation(len(counts)), main_class, -sizes))
    class_sizes = np.maximum(counts.sum(axis=0), 1)
    is_mixed = counts.max(axis=1) < sizes
    kinds = np.where(is_mixed, -1 - np.arange(len(counts)), sizes * counts.shape[1] + main_class)[order]

    held = np.zeros((n_folds, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.intp)
    for start, stop in pairwise([0, *np.flatnonzero(np.diff(kinds)) + 1, len(order)]):
        unit = order[start]
        if is_mixed[unit]:
            crowding = held @ (counts[unit] / class_sizes + 0.1 / len(units) ** 2)
            folds = crowding.round(14).argmin(keepdims=True)
        else:
            # Units of one size and class take the folds' next free places, the least crowded first.
            added = sizes[unit] * np.arange(stop - start)
            in_class, in_all = held[:, [main_class[unit]]] + added, held.sum(axis=1, keepdims=True) + added
            places = np.argsort(in_class * 2 * len(units) + in_all, axis=None, kind="stable")
            folds = places[: stop - start] // (stop - start)
        fold_of[order[start:stop]] = folds
        held += np.bincount(folds, minlength=n_folds)[:, None] * counts[unit]
    return fold_of[units]


def few_per_class(
    labels: Labels, units: Labels, size: int, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Draws `size` training rows of each class. The test rows are all those of the other units."""
    order = rng.permutation(len(labels))
    train = np.sort(np.concatenate([order[labels[order] == label][:size] for label in np.unique(labels)]))
    return train, np.flatnonzero(~np.isin(units, units[train]))


def fold_parts(
    labels: Labels | None, rows: Indices, units: Labels, n_folds: int, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Returns the training and test rows of each fold of `rows`. `labels` and `units` are those of these rows."""
    folds = assign_folds(labels, units, n_folds, rng)
    return [(rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]


def forward_parts(rows: Indices, blocks: Labels) -> list[tuple[Indices, Indices]]:
    """Returns each block of time but the first as test rows, with all earlier blocks as training rows."""
    return [(rows[blocks < block], rows[blocks == block]) for block in range(1, blocks.max() + 1)]


def time_blocks(times: Vector, n_blocks: int) -> Labels:
    """Numbers blocks of about equally many rows in time order. Rows of equal time share a block."""
    _, position, sizes = np.unique(times, return_inverse=True, return_counts=True)
    n_blocks, ends = min(n_blocks, len(sizes)), np.cumsum(sizes)
    starts = [0]
    for left in range(n_blocks, 1, -1):
        done = ends[starts[-1]] - sizes[starts[-1]]
        last = int(np.abs(ends - done - (len(times) - done) / left).argmin())
        starts.append(min(max(last, starts[-1]), len(sizes) - left) + 1)
    return np.searchsorted(starts, position, side="right") - 1


def default_splits(problem: Problem, rng: np.random.Generator) -> list[Split]:
    """Returns the splits for cross-validation inside one fit.

    They are shuffled folds, stratified if there are classes, that keep groups and copies together. Under a time
    order they are the later blocks of time, from the last one backwards.
    """
    rows, (features, targets, _) = problem.rows, problem.taking_part()
    if problem.times is not None and np.ptp(problem.times[rows]):
        parts = forward_parts(rows, time_blocks(problem.times[rows], N_FOLDS + 2))[::-1][:N_FOLDS]
    else:
        units = sample_units(features, targets, None if problem.groups is None else problem.groups[rows])
        if units.max() == 0:
            raise ValueError(
                "Cross-validation needs two distinct rows or groups of a weight above zero, but "
                f"n_samples={len(rows)} gives one."
            )
        n_folds = int(np.clip(len(rows) // 2, 2, N_FOLDS))  # R² needs two rows in a fold
        parts = fold_parts(None if problem.labels is None else targets, rows, units, n_folds, rng)
    return [Split(0, fold, *part) for fold, part in enumerate(parts)]
