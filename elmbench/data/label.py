"""Which column is the label, and whether it holds classes or a measurement."""

import re
from dataclasses import replace

import numpy as np

from elmbench.data import columns
from elmbench.data.categories import are_numbers, categorise
from elmbench.data.columns import FEW, MOST_LEVELS, NEARLY_ALL, Column
from elmbench.data.identifiers import Role, role_of, words
from elmbench.data.schema import Reading
from elmbench.data.table import Table, as_text, counted, listed
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig

_LABEL_NAMES = ("class", "label", "target", "outcome", "y")
_CLASS_NAME = re.compile(r"(.* )?(class|label|category|(?<!of )code|id)(es|s| id)?|gnd")


def is_known_table(table: Table, spec: DatasetConfig) -> bool:
    """Tells whether it holds pixels, or just the columns that a named set is known to have."""
    return table.images or spec.options.get("features") == len(table.names) - 1


def find_label(table: Table, spec: DatasetConfig, taken: set[str]) -> str:
    """Returns the name of the label column. Without `target`, those in `taken` are out of the question."""
    names = table.names
    while not table.has_header and len(names) > 1 and not "".join(as_text(table.frame[names[-1]])).strip():
        names.pop()  # it may be padding, or a label that was left blank
    free = [name for name in names if name not in taken]
    if len(names if spec.target else free) < 2:
        remedy = "It needs a label and a feature, separated by commas, semicolons, tabs, bars or spaces"
        raise table.error(f"it has {counted(len(free), 'column')} to use", remedy)
    if spec.target == "last" and names != table.names and _candidates(table, free) != free[-1:]:
        raise table.error("its last column is empty", f"Fill in the labels, or pass target={names[-1]}")
    if target := spec.target or table.target:
        places = {"first": names[0], "last": names[-1]} | {str(at): name for at, name in enumerate(names, 1)}
        is_name = target.lower() in map(str.lower, names) or target.lower() not in places
        return table.find(target) if is_name else places[target.lower()]
    named = [name for name in free if words(name) in _LABEL_NAMES]
    if "x" in map(str.lower, names) and (len(named) > 1 or free[-1] not in named):  # y is a coordinate
        named = [name for name in named if words(name) != "y" or _may_be_classes(_parsed(table, name))]
    if len(named) == 1 or is_known_table(table, spec):
        return named[0] if len(named) == 1 else free[-1]
    ends, candidates = [free[0], free[-1]], named or _candidates(table, free)
    if len(candidates) == 1 and candidates[0] in ends:
        return candidates[0]
    choices = listed([own for own in free if own in candidates + (ends if len(candidates) < 2 else [])], 12)
    remedy = "Pass target=NAME, target=first, target=last or its position"
    raise table.error("can't tell which column is the label", f"It may be one of: {choices}", remedy)


def read_label(table: Table, name: str, spec: DatasetConfig) -> Column:
    """Reads the label as categories for classification, or as numbers for regression."""

    def refusal(problem: str) -> UserError:
        remedy = f"To predict another column, pass target=NAME, one of: {listed(table.names, 12)}"
        return table.error(f"the label column {name!r} {problem}", remedy)

    label, numbers = columns.parse_categories(table, name), columns.parse_numbers(table, name)
    n_values, n_labelled, n_rows = len(label.sizes), len(label.present), len(label.values)
    if 2 * n_labelled < n_rows:
        raise refusal(f"is empty in {n_rows - n_labelled:,} of {n_rows:,} rows")
    if np.isinf(numbers.values).any() and not numbers.strays:
        raise refusal("holds an infinite value")
    if n_values == 1:
        raise refusal(f"holds the single class {label.reading.categories[0]!r}, and needs two")
    is_declared = name in table.nominal or name in spec.categorical
    least = 0.5 if n_values > MOST_LEVELS or spec.task == "regression" else NEARLY_ALL
    is_numeric = not is_declared and numbers.reading.kind == "number" and numbers.share_read >= least
    if is_numeric and (spec.task == "regression" or (spec.task == "auto" and n_values > 2)):
        if numbers.strays:
            problem = f"the label {columns.stray_problem(table, [numbers])}"
            raise table.error(problem, "If they are classes, pass task=classification")
        if spec.task == "regression" or _is_measurement(table, label, numbers, spec):
            if numbers.problem:
                raise table.error(numbers.problem)
            return numbers
    if spec.task == "regression":
        raise refusal("holds categories or dates, and task=regression needs numbers")
    has_fractions = is_numeric and not numbers.is_whole and spec.task == "auto"
    if n_values > max(FEW, n_labelled / 2) or (has_fractions and n_values > MOST_LEVELS):
        remedy = ". If it measures something, pass task=regression" if is_numeric else ""
        raise refusal(f"has {n_values:,} values in {n_labelled:,} rows, too many to be classes{remedy}")
    return label


def read_test_labels(table: Table, reading: Reading) -> tuple[np.ndarray, Reading]:
    """Returns a test file's labels, and the reading with any classes that only this file has at its end."""
    name = table.own_names([reading.name]).get(reading.name)
    if name is None or np.isnan(labels := columns.read_features(table, [reading])[:, 0]).all():
        remedy = "Leave out test=, and pass the file to `elmbench predict` after the run"
        raise table.error(f"it has no labels in a column {reading.name!r}, so it can't be scored", remedy)
    if reading.kind != "category" or not (is_new := labels == len(reading.categories)).any():
        return labels, reading
    new = categorise(table.frame[name][is_new], reading.exact, gaps_declared=True)
    if not (labels < len(reading.categories)).any():
        problem = f"it has the classes {listed(new.names)}, but training has {listed(reading.categories)}"
        raise table.error(problem, "Spell them alike in both")
    labels[is_new] += new.codes
    return labels, replace(reading, categories=[*reading.categories, *new.names])


def _parsed(table: Table, name: str) -> Column:
    return (columns.parse_categories if name in table.nominal else columns.parse_column)(table, name)


def _candidates(table: Table, free: list[str]) -> list[str]:
    """Returns the columns that could hold classes."""
    parsed, ends = [_parsed(table, name) for name in free], [free[0], free[-1]]
    # Amid the columns, fractions that are nearly all the same are a coarse measurement.
    coarse = [own.name for own in parsed[1:-1] if not own.is_whole and max(own.sizes) >= 0.9 * sum(own.sizes)]
    found = [column.name for column in parsed if _may_be_classes(column) and column.name not in coarse]
    numbered = [column.name for column in parsed if _are_numbered(column)]
    if found == ends[:1] and set(numbered) - {ends[0]} == {ends[1]}:  # many classes, or a count
        return ends
    return found or [name for name in numbered if name in ends]


def _may_be_classes(column: Column) -> bool:
    """Tells whether the column holds text that repeats, or a few numbers that do, and is no ID."""
    n_values = len(column.sizes)
    if n_values < 2 or column.reading.kind == "date" or column.is_free_text:
        return False
    are_few = column.is_category or n_values <= min(FEW, len(column.present) / 2)
    return are_few and role_of(column) in (Role.FEATURE, Role.CATEGORY)


def _are_numbered(column: Column) -> bool:
    """Tells whether repeating whole numbers run from 0 or 1 with hardly a gap, as the codes of many classes do."""
    n_values = len(column.sizes)
    if column.reading.kind != "number" or not column.is_whole or not 1 < n_values <= len(column.present) / 2:
        return False
    return bool(column.present.min() in (0, 1) and column.present.max() <= 1.25 * n_values)


def _is_measurement(table: Table, label: Column, numbers: Column, spec: DatasetConfig) -> bool:
    """Tells whether a label of numbers holds fractions, or many whole values that are no codes."""
    names, sizes = label.reading.categories, numbers.sizes
    is_padded = any(re.fullmatch(r"0\d+", name) for name in names)
    if is_padded or _CLASS_NAME.fullmatch(words(label.name)) or spec.options.get("features"):
        return False
    are_few = len(names) <= MOST_LEVELS and 2 * len(names) <= len(label.present)
    if are_few and (len(sizes) < len(names) or not are_numbers(names)):  # codes such as 1.1 and 1.10, or 3A
        return False
    if not numbers.is_whole or len(names) <= FEW or not _are_numbered(numbers):
        return not numbers.is_whole or len(names) > FEW
    if sizes.max() <= 1.5 * sizes.min() or table.images or spec.images:
        return False
    if np.ptp(numbers.present) + 1 == len(sizes):
        problem = f"the label {label.name!r} runs from {names[0]} to {names[-1]}, as classes or counts do"
        raise table.error(problem, "Pass task=regression or task=classification")
    return True
