"""Which column is the label, and whether it holds classes or a measurement."""

import re
from contextlib import suppress

import numpy as np

from elmbench.core.arrays import Vector
from elmbench.data.categories import are_numbers
from elmbench.data.columns import FEW, ParsedColumn, parse_categories, parse_numbers
from elmbench.data.identifiers import Role, role_of, words
from elmbench.data.table import Table, counted, listed
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig

_LABEL_NAMES = ("class", "label", "target", "outcome", "y")
_CLASS_NAME = re.compile(r"(.* )?(class|label|category|(?<!of )code|id)(es|s| id)?|gnd")


def is_known_table(table: Table, spec: DatasetConfig) -> bool:
    """Whether it holds pixels, or just the columns that a named set is known to have."""
    return table.images or spec.options.get("features") == len(table.names) - 1


def find_label(table: Table, spec: DatasetConfig, taken: set[int]) -> int:
    """The position of the label column. Without `target`, those in `taken` are out of the question."""
    free = [index for index in range(len(table.names)) if index not in taken]
    if len(table.names if spec.target else free) < 2:
        raise UserError(
            f"{table.place} has {counted(len(free), 'column')} to use. It needs a label and a feature, "
            "separated by commas, semicolons, tabs, bars or spaces."
        )
    is_last_in_doubt = spec.target == "last" and table.ends_in_empty_column and len(free) > 1
    if is_last_in_doubt and _candidates(table, free) != free[-1:]:
        raise UserError(
            f"{table.place}: its last column is empty. Fill in the labels or, if they are in the column "
            f"before it, pass target={table.names[-1]}."
        )
    if spec.target:
        return _requested_label(table, spec.target)
    if table.target:
        return table.find(table.target, "target=NAME")
    named = [index for index in free if words(table.names[index]) in _LABEL_NAMES]
    if "x" in map(str.lower, table.names) and (len(named) > 1 or free[-1] not in named):  # y is a coordinate
        ys = [index for index in named if words(table.names[index]) == "y"]
        named = [index for index in named if index not in ys or _may_be_classes(_parsed(table, index))]
    if len(named) == 1:
        return named[0]
    if is_known_table(table, spec):
        return free[-1]
    ends = [free[0], free[-1]]
    candidates = named or _candidates(table, free)
    if len(candidates) == 1 and candidates[0] in ends:
        return candidates[0]
    names = [table.names[index] for index in sorted({*candidates, *(ends if len(candidates) < 2 else [])})]
    raise UserError(
        f"{table.place}: can't tell which column is the label. It may be one of: {listed(names, 12)}. "
        "Pass target=NAME, target=first, target=last or its position."
    )


def read_label(table: Table, index: int, spec: DatasetConfig, features: list[ParsedColumn]) -> ParsedColumn:
    """The label as categories for classification, or as numbers for regression."""
    name = table.names[index]
    categorical = {table.find(own, "categorical=[NAME]") for own in spec.categorical}
    is_declared = name in table.nominal or index in categorical
    label = parse_categories(table, index)
    n_values, n_labelled = len(label.sizes), len(label.present)
    if 2 * n_labelled < len(label.values):
        raise _refusal(
            table, name, f"is empty in {len(label.values) - n_labelled:,} of {len(label.values):,} rows"
        )
    if {"inf", "-inf"} & set(label.reading.categories):
        raise _refusal(table, name, "holds an infinite value")
    if n_values == 1:
        raise _refusal(table, name, f"holds the single class {label.reading.categories[0]!r}, and needs two")

    if spec.task == "regression":
        numbers = None if is_declared else parse_numbers(table, index)
        if numbers is None or numbers.reading.kind != "number":
            raise _refusal(table, name, "holds categories or dates, and task=regression needs numbers")
        return numbers
    means_classes = (
        is_declared or n_values == 2 or _CLASS_NAME.fullmatch(words(name)) or spec.options.get("features")
    )
    if spec.task == "auto" and not means_classes and (numbers := _measurement(table, label, features, spec)):
        return numbers
    is_numeric = are_numbers(label.reading.categories)
    has_fractions = is_numeric and any(re.search(r"[.,]", value) for value in label.reading.categories)
    if n_values > max(FEW, n_labelled / 2) or (
        has_fractions and n_values > 2 * FEW and spec.task == "auto" and not is_declared
    ):
        remedy = ". If it measures something, pass task=regression" if is_numeric else ""
        problem = f"has {n_values:,} different values in {n_labelled:,} rows, too many to be classes{remedy}"
        raise _refusal(table, name, problem)
    return label


def _refusal(table: Table, name: str, problem: str) -> UserError:
    return UserError(
        f"{table.place}: the label column {name!r} {problem}. "
        f"To predict another column, pass target=NAME, one of: {listed(table.names, 12)}."
    )


def _requested_label(table: Table, target: str) -> int:
    n_columns = len(table.names)
    position = {"first": "1", "last": str(n_columns)}.get(target.lower(), target)
    if not position.isdecimal() or target.lower() in map(str.lower, table.names):
        return table.find(target, "target=NAME")
    if not 1 <= int(position) <= n_columns:
        raise UserError(
            f"{table.place} has no column {target}. Pass a target from 1 to {n_columns}, or a name."
        )
    return int(position) - 1


def _parsed(table: Table, index: int) -> ParsedColumn:
    with suppress(UserError):  # a stray word among numbers is reported once the column's part is known
        if table.names[index] not in table.nominal and (numbers := parse_numbers(table, index)):
            return numbers
    return parse_categories(table, index)


def _candidates(table: Table, free: list[int]) -> list[int]:
    """The columns that could hold classes."""
    first, *inner, last = columns = [_parsed(table, index) for index in free]
    # Amid the columns, fractions that are nearly all the same are a coarse measurement.
    rivals = [column for column in inner if column.is_whole or column.sizes.max() < 0.9 * len(column.present)]
    found = [column.index for column in (first, *rivals, last) if _may_be_classes(column)]
    numbered = [column.index for column in columns if _are_numbered(column)]
    if found == [first.index] and set(numbered) - {first.index} == {last.index}:  # many classes, or a count
        return [first.index, last.index]
    return found or [index for index in numbered if index in (first.index, last.index)]


def _may_be_classes(column: ParsedColumn) -> bool:
    """Whether the column holds text that repeats, or a few numbers that do, and is no ID."""
    n_values = len(column.sizes)
    if n_values < 2 or column.reading.kind == "date":
        return False
    are_few = column.is_category or n_values <= min(FEW, len(column.present) / 2)
    return are_few and role_of(column, None) in (Role.FEATURE, Role.CATEGORY)


def _are_numbered(column: ParsedColumn) -> bool:
    """Whether repeating whole numbers run from 0 or 1 with hardly a gap, as the codes of many classes do."""
    n_values = len(column.sizes)
    if column.reading.kind != "number" or not column.is_whole or not 1 < n_values <= len(column.present) / 2:
        return False
    return bool(column.present.min() in (0, 1) and column.present.max() <= 1.25 * n_values)


def _measurement(
    table: Table, label: ParsedColumn, features: list[ParsedColumn], spec: DatasetConfig
) -> ParsedColumn | None:
    """The label as numbers, if it holds fractions or many whole values that measure something."""
    names = label.reading.categories
    are_few = len(names) <= 2 * FEW and 2 * len(names) <= len(label.present)
    if are_few and not are_numbers(names):
        return None
    numbers = parse_numbers(table, label.index)
    is_padded = any(re.fullmatch(r"0\d+", name) for name in names)
    if numbers is None or numbers.reading.kind != "number" or is_padded:
        return None
    if are_few and len(numbers.sizes) < len(names):  # codes such as 1.1 and 1.10
        return None
    if not numbers.is_whole:
        return numbers
    if len(names) <= FEW:
        return None
    if not _are_numbered(numbers):
        return numbers
    are_codes = np.ptp(numbers.sizes) <= 1 or table.images or spec.images
    return None if are_codes or any(_jumps(column, numbers.values) for column in features[:200]) else numbers


def _jumps(column: ParsedColumn, label: Vector) -> bool:
    """Whether a feature's mean differs between labels k and k + 1 as much as between any two, and not by chance.

    Along a measurement it would change gradually.
    """
    rows = ~np.isnan(column.values) & ~np.isnan(label)
    _, codes, sizes = np.unique(label[rows], return_inverse=True, return_counts=True)
    if column.is_category or len(sizes) <= FEW or 2 * len(sizes) > len(codes):
        return False
    means = np.bincount(codes, column.values[rows]) / sizes
    within = np.sum((column.values[rows] - means[codes]) ** 2) / (len(codes) - len(sizes))
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    steps = weights * np.diff(means) ** 2
    between = np.average((means - column.values[rows].mean()) ** 2, weights=sizes)
    return bool(np.median(steps) > 3 * within and steps.sum() / weights.sum() > between)
