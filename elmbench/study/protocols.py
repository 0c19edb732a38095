"""The splits of a dataset under each protocol.

folds       repeated stratified cross-validation
per_class   random splits with a few training rows of each class
given       the dataset's own test rows; cross-validation on the other rows chooses the grid point
order       each block of time is predicted from the blocks before it, which also choose the grid point
"""

from dataclasses import replace

import numpy as np

from elmbench.core.arrays import Indices, Labels
from elmbench.data.dataset import Dataset
from elmbench.data.texts import NO_TEXTS
from elmbench.engine.seeds import named_rng
from elmbench.engine.splits import (
    PUBLISHED,
    Split,
    class_counts,
    few_per_class,
    fold_parts,
    forward_parts,
    time_blocks,
)
from elmbench.errors import UserError
from elmbench.settings.config import Config
from elmbench.shell import command_line
from elmbench.wording import listed

N_PUBLISHED_SPLITS = 4
ENOUGH_OF_A_CLASS = 100  # tested rows or groups, under a metric that weighs every class
MOST_NAMED_CLASSES = 20  # in a note


def units_of(dataset: Dataset, config: Config) -> Labels:
    """Returns a number for each row. Rows that share one are never parted, in a split or in a resample."""
    if dataset.order is not None:
        return _time_units(dataset, config.cv.folds)
    units = np.empty(len(dataset.labels), dtype=np.intp)
    if not config.cv.keep_identical_together:
        dataset = replace(dataset, features=np.arange(len(units), dtype=float)[:, None], texts=NO_TEXTS)
    for rows in _parts(dataset):
        units[rows] = rows[dataset.units(slice(None) if len(rows) == len(units) else rows)]
    return np.unique(units, return_inverse=True)[1]


def checked_splits(
    dataset: Dataset, units: Labels, config: Config, size: int | None, metric: str, notes: list[str]
) -> list[Split]:
    """Returns splits that the metric can score, and adds notes on what their test rows have in training."""
    check_splittable(dataset, units, config.cv.folds, size)
    splits = list_splits(dataset, units, config, size)
    if (enough := config.cv.enough_tested) and dataset.order is None and not size:
        splits = with_enough_folds(dataset, units, splits, enough, metric, notes)
    if dataset.test_rows is not None and config.cv.keep_identical_together:
        splits[0] = without_copied_tests(dataset, splits[0], notes)
    if not all(len(split.train) and len(split.test) for split in splits):
        raise UserError(f"{dataset.name} has too few groups or distinct rows: a split would be empty.")
    scored = [split for split in splits if split.inner is None]
    if metric == "roc_auc" and not any(np.ptp(dataset.labels[split.test]) for split in scored):
        raise UserError(
            f"{dataset.name}: no test part has two classes for roc_auc to rank. Use another metric."
        )
    if dataset.test_rows is not None or dataset.order is not None:
        notes += seen_group_notes(dataset, scored)
    return splits


def list_splits(dataset: Dataset, units: Labels, config: Config, train_per_class: int | None) -> list[Split]:
    """The splits that are scored come first, then those that choose grid points, then the published ones."""
    cv, seed, rows = config.cv, config.seed, _parts(dataset)[0]
    is_large = cv.one_repeat_above is not None and len(dataset.labels) > cv.one_repeat_above
    splits: list[Split] = []
    for repeat in range(1 if is_large else cv.repeats):
        rng = named_rng(seed, "split", repeat)
        if dataset.order is not None:
            parts = forward_parts(rows, units[rows])
        elif train_per_class:
            parts = [few_per_class(dataset.labels, units, train_per_class, rng)]
        else:
            parts = fold_parts(_classes(dataset, rows), rows, units[rows], cv.folds, rng)
        if dataset.order is not None and dataset.test_rows is None:
            splits.append(Split(repeat, 0, *parts.pop(0), inner=0))  # chooses for the first scored block
        splits += [Split(repeat, fold, *part) for fold, part in enumerate(parts)]

    if dataset.test_rows is not None:
        choosing = [replace(split, repeat=0, fold=0, inner=inner) for inner, split in enumerate(splits)]
        return [Split(0, 0, rows, dataset.test_rows), *choosing]
    for outer in tuple(splits) if config.nested else ():
        train, rng = outer.train, named_rng(seed, "inner", outer.repeat, outer.fold)
        parts = fold_parts(_classes(dataset, train), train, units[train], cv.inner_folds, rng)
        splits += [Split(outer.repeat, outer.fold, *part, inner) for inner, part in enumerate(parts)]
    splits.sort(key=lambda split: split.inner is not None)
    return splits + (_published_splits(dataset) if cv.given_splits else [])


def with_enough_folds(
    dataset: Dataset, units: Labels, splits: list[Split], enough: int, metric: str, notes: list[str]
) -> list[Split]:
    """Returns the splits without the folds that come after `enough` units were tested, and adds a note on those.

    A fold trains on as many rows as ever, so the scores and the errors that remain mean what they did.
    """
    is_given = dataset.test_rows is not None  # then the folds only choose the grid point
    folds = [split for split in splits if not split.repeat and (split.inner is not None) == is_given]
    weighs_classes = not dataset.is_regression and metric != "accuracy"
    for n_folds in range(1, len(folds)):
        tested = np.concatenate([split.test for split in folds[:n_folds]])
        counts = class_counts(dataset.labels[tested] if weighs_classes else None, units[tested])
        n_classes = np.count_nonzero(np.count_nonzero(counts, axis=0) >= ENOUGH_OF_A_CLASS)
        if len(np.unique(units[tested])) >= enough and n_classes >= weighs_classes * len(dataset.classes):
            notes.append(
                f"fits {n_folds} of the {len(folds)} folds, since {len(tested):,} held-out rows are enough to "
                "choose by. cv.enough_tested=null fits them all"
            )
            if is_given:
                return [splits[0], *folds[:n_folds]]
            return [split for split in splits if split.is_published or split.fold < n_folds]
    return splits


def without_copied_tests(dataset: Dataset, given: Split, notes: list[str]) -> Split:
    """Returns the given split without the test rows that copy a training row, and adds a note on them."""
    originals = dataset.units(with_groups=False)
    is_copy = np.isin(originals[given.test], originals[given.train])
    if is_copy.all():
        raise UserError(
            f"{dataset.name}: every test row is a copy of a training row, so a score would only measure memory. "
            "Pass test= a file of other rows."
        )
    if is_copy.any():
        notes.append(f"left out {is_copy.sum():,} of {len(is_copy):,} test rows, which copy training rows")
    return replace(given, test=given.test[~is_copy])


def seen_group_notes(dataset: Dataset, scored: list[Split]) -> list[str]:
    """Returns a line on the tested rows whose group has rows in training, which only these protocols allow."""
    if (groups := dataset.groups) is None:
        return []
    first_repeat = [split for split in scored if not split.repeat]
    is_seen = np.concatenate([np.isin(groups[split.test], groups[split.train]) for split in first_repeat])
    if not is_seen.any():
        return []
    return [
        f"{is_seen.sum():,} of {len(is_seen):,} tested rows belong to a {dataset.group_column or 'group'} that "
        "training has seen, so for them the score is for groups seen before, and not for new ones"
    ]


def choosing_splits(outer: Split, splits: list[Split], protocol: str) -> tuple[Split, ...]:
    """Returns the splits that choose the grid point for `outer`. They hold only its training rows."""
    if protocol == "order":
        return tuple(split for split in splits if split.inner is not None or split.fold < outer.fold)
    place = outer.repeat, outer.fold
    return tuple(split for split in splits if split.inner is not None and (split.repeat, split.fold) == place)


def _parts(dataset: Dataset) -> list[Indices]:
    """Returns all rows, or the training and test rows of a given split."""
    rows = np.arange(len(dataset.labels))
    return [rows] if dataset.test_rows is None else [np.delete(rows, dataset.test_rows), dataset.test_rows]


def _classes(dataset: Dataset, rows: Indices) -> Labels | None:
    return None if dataset.is_regression else dataset.labels[rows]


def _time_units(dataset: Dataset, n_folds: int) -> Labels:
    """Returns each row's block of time. Two precede the first that is scored: one to fit, one to choose."""
    assert dataset.order is not None
    rows, *test = _parts(dataset)
    n_blocks = n_folds + (1 if test else 2)
    if (n_times := len(np.unique(dataset.order[rows]))) < n_blocks:
        most_folds = n_folds - n_blocks + n_times
        remedy = f"Pass cv.folds={most_folds}, or" if most_folds >= 2 else "Please"
        raise UserError(
            f"{dataset.name}: the order column has {n_times} distinct time(s), and {n_folds} folds need "
            f"{n_blocks}. {remedy} order by a finer column."
        )
    units = np.empty(len(dataset.labels), dtype=np.intp)
    units[rows] = time_blocks(dataset.order[rows], n_blocks)
    for part in test:
        units[part] = n_blocks + time_blocks(dataset.order[part], n_folds)
    return units


def _published_splits(dataset: Dataset) -> list[Split]:
    if (given := dataset.published_splits) is None:
        raise UserError(
            f"cv.given_splits needs the splits that a dataset was published with, and {dataset.name} has "
            "none. Use data=suite:uci or a part of it, or pass cv.given_splits=false."
        )
    scored = [Split(PUBLISHED, k, given[f"train{k}"], given[f"test{k}"]) for k in range(N_PUBLISHED_SPLITS)]
    return [*scored, Split(PUBLISHED, 0, given["tune_train"], given["tune_val"], inner=0)]


def check_splittable(dataset: Dataset, units: Labels, n_folds: int, train_per_class: int | None) -> None:
    """Refuses data that is too small to give a score. One class that is merely small is no obstacle."""
    if np.ptp(dataset.labels) == 0 and dataset.is_regression:
        raise UserError(f"{dataset.name}: the target has one value only, so there is nothing to predict.")
    if dataset.n_repeated == len(units) - 1:
        raise UserError(f"{dataset.name} has 1 distinct row: no feature varies, so nothing can be learned.")
    if dataset.order is not None:
        return
    rows = _parts(dataset)[0]
    counts = class_counts(_classes(dataset, rows), units[rows])
    sizes, spread = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    if train_per_class and sizes.min() <= train_per_class:
        raise UserError(
            f"{dataset.name}: class '{dataset.classes[sizes.argmin()]}' has {sizes.min()} row(s), so none is "
            f"left to test. Lower cv.train_per_class from {train_per_class}."
        )
    what = "distinct row(s)"
    remedy = "Add rows, or pass cv.keep_identical_together=false if copies are samples."
    if dataset.groups is not None:
        keep = command_line(f"keep=[{dataset.group_column.replace(', ', ',')}]")
        others = "" if dataset.input_schema.image_shape else f", or {keep} to learn from that column"
        what, remedy = "group(s)", f"Pass groups=none if the rows are independent{others}."
    if not dataset.is_regression:
        is_one_group = (spread == 1) & (sizes >= n_folds) & (dataset.groups is not None)
        if is_one_group.any() or np.count_nonzero(spread > 1) < 2:
            label = np.argmax(is_one_group if is_one_group.any() else spread == 1)
            raise UserError(
                f"{dataset.name}: class '{dataset.classes[label]}' has 1 {what}, and needs one to learn and "
                f"one to test. {remedy}"
            )
    if not train_per_class and (n_units := len(np.unique(units[rows]))) < n_folds:
        remedy = f"Pass cv.folds={n_units}. Otherwise: {remedy}" if n_units > 1 else remedy
        raise UserError(f"{dataset.name} has {n_units} {what}, fewer than the {n_folds} folds. {remedy}")


def small_class_notes(dataset: Dataset, n_folds: int) -> list[str]:
    """Returns a line that names the classes with fewer rows than folds, if there are any."""
    if dataset.is_regression:
        return []
    sizes = np.bincount(dataset.labels[_parts(dataset)[0]], minlength=len(dataset.classes))
    small = [f"'{dataset.classes[code]}' ({size})" for code, size in enumerate(sizes) if size < n_folds]
    rows = "rows" if dataset.test_rows is None else "training rows"
    return (
        [f"classes with fewer {rows} than the {n_folds} folds: {listed(small, MOST_NAMED_CLASSES)}"]
        if small
        else []
    )
