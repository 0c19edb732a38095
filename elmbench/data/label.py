"""Which column is the label, and whether it holds classes or a measurement."""

import re
from dataclasses import replace

import numpy as np

from elmbench.data import columns
from elmbench.data.cells import are_numbers, categorise
from elmbench.data.columns import FEW, MOST_LEVELS, NEARLY_ALL, Column
from elmbench.data.identifiers import Role, role_of, words
from elmbench.data.schema import Reading
from elmbench.data.table import Table, as_text, distinct_cells
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig
from elmbench.wording import counted, listed

# With fewer rows a class on average, a label whose name says classes may hold amounts that meet by chance.
ROWS_PER_CLASS = 4
_LABEL_NAMES = ("class", "label", "target", "outcome", "y")
_CLASS_WORDS = {"class", "classes", "label", "labels", "category", "code", "codes", "id", "ids"}


def is_known_table(table: Table, spec: DatasetConfig) -> bool:
    """Tells whether it holds pixels, or just the columns that a named set is known to have."""
    return table.images or spec.options.get("features") == len(table.names) - 1


def find_label(table: Table, spec: DatasetConfig, taken: set[str]) -> str:
    """Returns the name of the label column. Without `target`, those in `taken` are out of the question."""
    names = _without_padding(table)
    free = [name for name in names if name not in taken]
    if len(names if spec.target else free) < 2:
        remedy = "It needs a label and a feature, separated by commas, semicolons, tabs, bars or spaces"
        raise table.error(f"it has {counted(len(free), 'column')} to use", remedy)
    if spec.target == "last" and names != table.names and _candidates(table, free) != free[-1:]:
        raise table.error("its last column is empty", f"Fill in the labels, or pass target={names[-1]}")
    if target := spec.target or table.target:
        return _column_meant(table, names, target)
    named = _named_as_label(table, free)
    if len(named) == 1:
        return named[0]
    return free[-1] if is_known_table(table, spec) else _only_candidate(table, free, named)


def _without_padding(table: Table) -> list[str]:
    """Returns the names, but for empty columns at the end of a file without a header."""
    names = table.names
    while not table.has_header and len(names) > 1 and not "".join(as_text(table.frame[names[-1]])).strip():
        names.pop()  # it may be padding, or a label that was left blank
    return names


def _column_meant(table: Table, names: list[str], target: str) -> str:
    """Returns the column of this name, or else the one at `first`, `last` or a position."""
    places = {"first": names[0], "last": names[-1]} | {
        str(place): name for place, name in enumerate(names, 1)
    }
    is_name = target.lower() in map(str.lower, names) or target.lower() not in places
    return table.find(target) if is_name else places[target.lower()]


def _named_as_label(table: Table, free: list[str]) -> list[str]:
    """Returns the columns with a name such as `class`. Beside an `x`, a continuous `y` may be a coordinate."""
    named = [name for name in free if words(name) in _LABEL_NAMES]
    if "x" not in map(str.lower, table.names) or named == free[-1:]:
        return named
    return [
        name for name in named if words(name) != "y" or _may_be_classes(columns.parse_column(table, name))
    ]


def _only_candidate(table: Table, free: list[str], named: list[str]) -> str:
    """Returns the first or the last column if no other could be the label, and otherwise stops."""
    ends, candidates = [free[0], free[-1]], named or _candidates(table, free)
    if len(candidates) == 1 and candidates[0] in ends:
        return candidates[0]
    offered = candidates if len(candidates) > 1 else candidates + ends
    choices = listed([name for name in free if name in offered], 12)
    remedy = "Pass target=NAME, target=first, target=last or its position"
    raise table.error("can't tell which column is the label", f"It may be one of: {choices}", remedy)


def read_label(table: Table, name: str, spec: DatasetConfig) -> Column:
    """Reads the label as categories for classification, or as numbers for regression."""
    label = columns.parse_categories(table, name)
    n_values, n_labelled, n_rows = len(label.sizes), len(label.present), len(label.values)
    if 2 * n_labelled < n_rows:
        raise _refusal(table, name, f"is empty in {n_rows - n_labelled:,} of {n_rows:,} rows")
    if n_values == 1:
        raise _refusal(table, name, f"holds the single class {label.reading.categories[0]!r}, and needs two")
    numbers = _as_numbers(table, label, spec)
    if numbers and _is_regression(table, label, numbers, spec):
        return numbers
    if spec.task == "regression":
        raise _refusal(table, name, "holds categories or dates, and task=regression needs numbers")
    if n_values > max(FEW, n_labelled / 2):
        remedy = ". If it measures something, pass task=regression" if numbers else ""
        problem = f"has {n_values:,} values in {n_labelled:,} rows, too many to be classes{remedy}"
        raise _refusal(table, name, problem)
    return _with_plus_signs(table, label)


def _refusal(table: Table, name: str, problem: str) -> UserError:
    remedy = f"To predict another column, pass target=NAME, one of: {listed(table.names, 12)}"
    return table.error(f"the label column {name!r} {problem}", remedy)


def _as_numbers(table: Table, label: Column, spec: DatasetConfig) -> Column | None:
    """Returns the label as numbers, unless it is declared to be categories or too few of its cells are numbers."""
    if label.name in table.nominal or label.name in spec.categorical:
        return None
    numbers = columns.parse_numbers(table, label.name)
    is_likely_numeric = len(label.sizes) > MOST_LEVELS or spec.task == "regression"
    if numbers.reading.kind == "date" or numbers.share_read < (0.5 if is_likely_numeric else NEARLY_ALL):
        return None
    if numbers.reading.kind == "duration" and not is_likely_numeric:
        return None  # a few terms, such as 1 day and 2 weeks, are classes
    if numbers.problem:
        raise table.error(numbers.problem)
    return numbers


def _is_regression(table: Table, label: Column, numbers: Column, spec: DatasetConfig) -> bool:
    """Decides the task for a label of numbers, which `label` holds as categories."""
    if spec.task == "classification" or (spec.task == "auto" and len(label.sizes) <= 2):
        return False
    if numbers.strays:
        problem = f"the label {columns.stray_problem(table, [numbers])}"
        raise table.error(problem, "If they are classes, pass task=classification")
    if spec.task == "regression":
        return True
    if spec.options.get("features") or _is_spelled_as_codes(label, numbers):
        return False
    return not numbers.is_whole or _are_amounts(table, numbers, bool(table.images or spec.images))


def _is_spelled_as_codes(label: Column, numbers: Column) -> bool:
    """Tells whether the label has codes such as 01, such as 1.1 beside 1.10, or such as 3A."""
    names = label.reading.categories
    if any(re.fullmatch(r"0\d+", name) for name in names):
        return True
    are_few = len(names) <= MOST_LEVELS and 2 * len(names) <= len(label.present)
    return are_few and (len(numbers.sizes) < len(names) or not are_numbers(names))


def _are_amounts(table: Table, numbers: Column, are_images: bool) -> bool:
    """Tells whether a label of whole numbers holds amounts, such as ages, and not the codes of classes."""
    sizes = numbers.sizes
    mostly_repeat = are_images or sizes.min() > 1 or sizes.mean() >= ROWS_PER_CLASS
    if len(sizes) <= FEW or (mostly_repeat and _is_named_as_classes(numbers.name)):
        return False
    if not _are_numbered(numbers):
        return True
    if sizes.max() <= 1.5 * sizes.min() or are_images:
        return False
    if np.ptp(numbers.present) + 1 == len(sizes):
        span = f"from {numbers.present.min():.0f} to {numbers.present.max():.0f}"
        problem = f"the label {numbers.name!r} runs {span}, as classes or counts do"
        raise table.error(problem, "Pass task=regression or task=classification")
    return True


def _is_named_as_classes(name: str) -> bool:
    """Tells whether the name is like `class`, `gnd` or `zip_code`, and unlike `lines of code`."""
    parts = words(name).split(" ")
    return parts == ["gnd"] or (parts[-1] in _CLASS_WORDS and parts[-2:] != ["of", "code"])


def _with_plus_signs(table: Table, label: Column) -> Column:
    """Names a class +1 where the file always writes it so, though it is the same class as 1."""
    written, names = set(distinct_cells(table.frame[label.name])[1]), label.reading.categories
    classes = [f"+{name}" if f"+{name}" in written and name not in written else name for name in names]
    return replace(label, reading=replace(label.reading, categories=classes))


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


def _candidates(table: Table, free: list[str]) -> list[str]:
    """Returns the columns that could hold classes."""
    parsed, ends = [columns.parse_column(table, name) for name in free], [free[0], free[-1]]
    # Amid the columns, fractions that are nearly all the same are a coarse measurement.
    fractions = [column for column in parsed[1:-1] if not column.is_whole]
    coarse = [column.name for column in fractions if max(column.sizes) >= NEARLY_ALL * len(column.present)]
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
