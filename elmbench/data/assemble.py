"""From a table to a dataset: the label, the groups and the features."""

from collections import defaultdict

import numpy as np

from elmbench.config import DatasetConfig
from elmbench.core.arrays import Indices, Labels, Vector
from elmbench.data.categories import MISSING, Categories, categorise
from elmbench.data.columns import FEW, as_numbers
from elmbench.data.dataset import Dataset
from elmbench.data.identifiers import counts_rows, is_free_text, is_named_as_id, names_individuals
from elmbench.data.table import Table, check_size, counted, listed
from elmbench.errors import UserError

MAX_CATEGORIES = 100  # of a feature; the rarer ones share the last code
MAX_MAGNITUDE = 1e150  # beyond it a squared distance overflows
_LABEL_NAMES = ("class", "label", "target")


def assemble(table: Table, name: str, spec: DatasetConfig) -> Dataset:
    check_size(table.place, len(table.lines), len(table.names))
    ignored = {table.find(column, "ignore=[NAME]") for column in spec.ignore}
    kept = {table.find(column, "keep=[NAME]") for column in spec.keep}
    grouping = table.find(spec.groups, "groups=NAME") if spec.groups else None
    target = _target(table, spec, ignored | {grouping})
    if target == grouping:
        raise UserError(
            f"{table.place}: {spec.groups!r} can't be both target and groups. Change one of them."
        )

    if table.images or spec.options.get("features") == len(table.names) - 1:
        kept = set(range(len(table.names)))  # pixels, or just the columns that a named set is known to have

    labels = _labels(table, target)
    rows = np.flatnonzero(labels.codes != MISSING)
    features = _Features(table, rows, labels.codes[rows])
    for index, column in enumerate(table.names):
        if index in ignored - {target, grouping}:
            features.remarks["left out {}"].append(column)
        elif index not in (target, grouping):
            features.add(index, column in table.nominal and not spec.codes_as_numbers, index in kept)

    groups = (
        features.individuals
        if grouping is None
        else (grouping, _codes(categorise(table.columns[grouping]))[rows])
    )
    if groups:
        features.remarks["rows with the same {} stay in one fold"].append(table.names[groups[0]])
    notes = (
        *table.notes,
        *(remark.replace("{}", listed(names), 1) for remark, names in features.remarks.items()),
    )
    if not any(
        np.nanmin(column) < np.nanmax(column) or np.isnan(column).any() for column in features.columns
    ):
        cause = "all its rows are identical" if features.columns else "no column is left to learn from"
        raise UserError(f"{table.place}: {'; '.join([cause, *notes])}. It needs a feature that varies.")
    return Dataset(
        name=name,
        features=np.ascontiguousarray(np.array(features.columns).T),
        labels=labels.codes[rows],
        classes=labels.names,
        groups=_numbered(groups[1]) if groups else None,
        categorical=tuple(features.categorical),
        images=(table.images or spec.images) and not features.categorical,
        target=table.names[target],
        notes=notes,
    )


def _target(table: Table, spec: DatasetConfig, taken: set[int | None]) -> int:
    if name := spec.target or table.target:
        return table.find(name, "target=NAME")
    free = [index for index in range(len(table.names)) if index not in taken]
    if len(free) < 2:
        raise UserError(
            f"{table.place} has {counted(len(free), 'column')} to use. It needs a label and a feature, "
            "separated by commas, semicolons, tabs, bars or spaces."
        )
    likely = [name for name in table.names if name.lower() in _LABEL_NAMES]
    if likely and table.names[free[-1]] not in likely:
        table.notes.append(
            f"took the last column as the label; if it is {likely[0]}, pass target={likely[0]}"
        )
    return free[-1]


def _labels(table: Table, target: int) -> Categories:
    name = table.names[target]
    labels = categorise(table.columns[target], exact=name in table.nominal)
    sizes = np.bincount(labels.codes[labels.codes != MISSING])
    unlabelled = np.flatnonzero(labels.codes == MISSING)
    if labels.numeric and {"inf", "-inf"} & set(labels.names):
        problem = "holds an infinite value"
    elif len(unlabelled) > sizes.sum():
        problem = f"is empty in {len(unlabelled):,} of {counted(len(labels.codes), 'row')}"
    elif len(sizes) == 1:
        problem = f"holds the single class {labels.names[0]!r}, and a classifier needs two"
    elif labels.numeric and _is_continuous(labels.names, sizes):
        problem = f"is continuous ({len(sizes):,} different numbers), and elmbench compares classifiers"
    elif len(sizes) > max(FEW, sizes.sum() / 2):
        problem = f"has {len(sizes):,} different values in {sizes.sum():,} rows, too many to be classes"
    else:
        if len(unlabelled):
            where = listed([str(table.lines[row]) for row in unlabelled.tolist()])
            table.notes.append(f"dropped {counted(len(unlabelled), 'row')} with a missing label: {where}")
        if labels.merged:
            table.notes.append(f"in {name}, read {labels.merged}")
        return labels
    raise UserError(
        f"{table.place}: the label column {name!r} {problem}. "
        f"Name the column of classes with target=NAME, one of: {listed(table.names, 12)}."
    )


def _is_continuous(names: tuple[str, ...], sizes: Indices) -> bool:
    fractions = any("." in name for name in names)
    return len(sizes) > FEW and (fractions or 4 * sizes.tolist().count(1) > len(sizes))


def _codes(categories: Categories) -> Vector:
    return np.where(categories.codes == MISSING, np.nan, categories.codes)


def _numbered(groups: Vector) -> Labels:
    """Groups as 0, 1, …, where a row without one is a group of its own."""
    alone = np.where(np.isnan(groups), np.arange(1, len(groups) + 1), 0)
    return np.unique(np.column_stack([alone, np.nan_to_num(groups)]), axis=0, return_inverse=True)[1].ravel()


class _Features:
    """Collects the columns that a model may see, with a remark on each that isn't taken as it stands."""

    def __init__(self, table: Table, rows: Indices, labels: Labels) -> None:
        self.table, self.rows, self.labels = table, rows, labels
        self.columns: list[Vector] = []
        self.categorical: list[int] = []
        self.individuals: tuple[int, Vector] | None = (
            None  # a dropped ID that repeats: its position and values
        )
        self.remarks: dict[str, list[str]] = defaultdict(
            list
        )  # a sentence with {} for the columns it is about

    def add(self, index: int, nominal: bool, keep: bool) -> None:
        name = self.table.names[index]
        values, is_text, remark = self._read(index, nominal, keep)
        if np.isnan(values).all():
            remark = "dropped {}: no values"
        elif not keep and self._identifies(name, values, is_text):
            remark = "dropped {}: an ID, row number or clock could give the label away (keep=[NAME] keeps it)"
            if not self.individuals and names_individuals(values, self.labels):
                self.individuals = index, values
        elif not keep and is_text and is_free_text(values):
            remark = "dropped {}: names or free text, different in most rows (keep=[NAME] keeps it)"
        else:
            if is_text:
                self.categorical.append(len(self.columns))
                values = self._pooled(name, values)
            self.columns.append(values)
        if remark:
            self.remarks[remark].append(name)

    def _identifies(self, name: str, values: Vector, is_text: bool) -> bool:
        if is_named_as_id(name, values):
            return True
        if is_text:
            return not is_free_text(values) and names_individuals(values, self.labels)
        return counts_rows(name, values, self.labels)

    def _read(self, index: int, nominal: bool, keep: bool) -> tuple[Vector, bool, str]:
        name = self.table.names[index]
        try:
            numbers = None if nominal else as_numbers(self.table, index)
        except UserError:
            if keep or not is_named_as_id(name, _codes(categorise(self.table.columns[index]))):
                raise
            numbers = None  # IDs such as 17, 18, 18b
        if numbers is None:
            categories = categorise(self.table.columns[index], exact=nominal)
            if categories.merged:
                self.remarks[f"in {{}}, read {categories.merged}"].append(name)
            return _codes(categories)[self.rows], True, "encoded {} as categories"
        values, remark = numbers[0][self.rows], numbers[1]
        if (huge := np.abs(values) > MAX_MAGNITUDE).any():
            row = int(huge.argmax())
            size = "infinite" if np.isinf(values[row]) else "too large to square"
            raise self.table.refuse(index, self.rows[row], f"is {size}. Mend or empty the cell")
        return values, False, remark and f"read {{}} {remark}"

    def _pooled(self, name: str, codes: Vector) -> Vector:
        """Codes without gaps, at most MAX_CATEGORIES of them. The labels play no part."""
        present = ~np.isnan(codes)
        _, dense, sizes = np.unique(codes[present], return_inverse=True, return_counts=True)
        if len(sizes) > MAX_CATEGORIES:
            self.remarks[f"pooled all but the {MAX_CATEGORIES - 1} commonest values of {{}}"].append(name)
            rank = np.argsort(np.argsort(-sizes, kind="stable"))
            dense = np.minimum(rank, MAX_CATEGORIES - 1)[dense]
        codes[present] = dense
        return codes
