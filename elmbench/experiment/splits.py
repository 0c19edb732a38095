"""Stratified splits that never part a unit: a group, or identical rows."""

from collections.abc import Iterator

import numpy as np

from elmbench.config import CrossValidationConfig
from elmbench.core.arrays import Labels
from elmbench.data.dataset import Dataset
from elmbench.engine.splits import Split, assign_folds, class_counts, few_per_class, sample_units
from elmbench.errors import UserError
from elmbench.experiment.seeds import named_rng


def units_of(dataset: Dataset, keep_identical_together: bool) -> Labels:
    distinct = np.arange(len(dataset.labels), dtype=float)[:, None]
    return sample_units(
        dataset.features if keep_identical_together else distinct, dataset.labels, dataset.groups
    )


def outer_splits(
    labels: Labels, units: Labels, cv: CrossValidationConfig, train_per_class: int | None, seed: int
) -> Iterator[Split]:
    for repeat in range(cv.repeats):
        rng = named_rng(seed, "split", repeat)
        if train_per_class:
            yield Split(repeat, 0, *few_per_class(labels, units, train_per_class, rng))
        else:
            folds = assign_folds(labels, units, cv.folds, rng)
            for fold in range(cv.folds):
                yield Split(repeat, fold, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))


def inner_splits(outer: Split, labels: Labels, units: Labels, n_folds: int, seed: int) -> Iterator[Split]:
    rows = outer.train
    folds = assign_folds(
        labels[rows], units[rows], n_folds, named_rng(seed, "inner", outer.repeat, outer.fold)
    )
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
