"""Stratified splits that never part a unit: a group, or identical rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from elmbench.config import CrossValidationConfig
from elmbench.core.arrays import Indices, Labels
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.records import Split
from elmbench.experiment.seeds import named_rng


def units_of(dataset: Dataset, keep_identical_together: bool) -> Labels:
    """A number for each row. Rows share one when a chain of groups and copies joins them."""
    rows = np.arange(len(dataset.labels))
    copies = dataset.first_copy if keep_identical_together else rows
    if dataset.groups is None:
        return np.unique(copies, return_inverse=True)[1]
    _, first, group = np.unique(dataset.groups, return_index=True, return_inverse=True)
    links = (np.tile(rows, 2), np.concatenate([copies, first[group]]))
    graph = sparse.coo_array((np.ones(2 * len(rows)), links), (len(rows), len(rows)))
    return sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def class_counts(labels: Labels, units: Labels) -> Labels:
    """The rows of each unit in each class, shape (n_units, n_classes)."""
    counts = np.zeros((units.max() + 1, labels.max() + 1), dtype=np.intp)
    np.add.at(counts, (units, labels), 1)
    return counts


def deal(labels: Labels, units: Labels, n_folds: int, rng: np.random.Generator) -> Labels:
    """Each row's fold. Units go, the largest first, to the fold that has least of their classes."""
    units = np.unique(units, return_inverse=True)[1]
    counts = class_counts(labels, units)
    sizes = counts.sum(axis=1)
    order = np.lexsort((rng.permutation(len(counts)), counts.argmax(axis=1), -sizes))
    # Among folds that have equally many of those classes, the smallest takes the unit.
    crowding = counts / np.maximum(counts.sum(axis=0), 1) + 0.1 / len(labels) ** 2
    held = np.zeros((n_folds, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=np.intp)
    for unit in order:
        fold_of[unit] = fold = (held @ crowding[unit]).round(14).argmin()
        held[fold] += counts[unit]
    return fold_of[units]


def few_per_class(
    labels: Labels, units: Labels, size: int, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """`size` training rows of each class. The test rows are all those of the other units."""
    order = rng.permutation(len(labels))
    train = np.sort(np.concatenate([order[labels[order] == label][:size] for label in np.unique(labels)]))
    return train, np.flatnonzero(~np.isin(units, units[train]))


def outer_splits(
    labels: Labels, units: Labels, cv: CrossValidationConfig, train_per_class: int | None, seed: int
) -> Iterator[Split]:
    for repeat in range(cv.repeats):
        rng = named_rng(seed, "split", repeat)
        if train_per_class:
            yield Split(repeat, 0, *few_per_class(labels, units, train_per_class, rng))
        else:
            folds = deal(labels, units, cv.folds, rng)
            for fold in range(cv.folds):
                yield Split(repeat, fold, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))


def inner_splits(outer: Split, labels: Labels, units: Labels, n_folds: int, seed: int) -> Iterator[Split]:
    rows = outer.train
    folds = deal(labels[rows], units[rows], n_folds, named_rng(seed, "inner", outer.repeat, outer.fold))
    for inner in np.unique(folds):
        yield Split(outer.repeat, outer.fold, rows[folds != inner], rows[folds == inner], int(inner))


def check_splittable(dataset: Dataset, units: Labels, n_folds: int, train_per_class: int | None) -> None:
    counts = class_counts(dataset.labels, units)
    sizes = counts.sum(axis=0)
    smallest = f"{dataset.name}: class '{dataset.classes[sizes.argmin()]}' has {sizes.min()} row(s)"
    if train_per_class and sizes.min() <= train_per_class:
        raise UserError(
            f"{smallest}, so none is left to test. Lower cv.train_per_class from {train_per_class}."
        )
    if not train_per_class and sizes.min() < n_folds:
        remedy = f"Pass cv.folds={sizes.min()}, or merge" if sizes.min() > 1 else "Merge"
        raise UserError(f"{smallest}, fewer than the {n_folds} folds. {remedy} or remove the class.")

    what, remedy = (
        "distinct row(s)",
        "Pass cv.keep_identical_together=false if the copies are separate samples.",
    )
    if dataset.groups is not None:
        what, remedy = "group(s)", "Use finer groups or fewer folds."
    spread = np.count_nonzero(counts, axis=0)
    if spread.min() < 2:
        name = dataset.classes[spread.argmin()]
        raise UserError(
            f"{dataset.name}: class '{name}' has 1 {what}, and needs one to learn and one to test. {remedy}"
        )
    if not train_per_class and len(counts) < n_folds:
        raise UserError(f"{dataset.name} has {len(counts)} {what}, fewer than the {n_folds} folds. {remedy}")
