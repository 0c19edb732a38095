"""Which column is the label, whether it holds classes or a measurement, and which features give it away."""

import re
from dataclasses import replace

import numpy as np

from elmbench.data import columns
from elmbench.data.cells import are_numbers, categorise
from elmbench.data.columns import FEW, MOST_LEVELS, NEARLY_ALL, Column
from elmbench.data.identifiers import Role, role_of, words
from elmbench.data.schema import Reading
from elmbench.data.table import Table, as_text, counted, distinct_cells, listed
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions, DatasetConfig

_LABEL_NAMES = ("class", "label", "target", "outcome", "y")
_CLASS_NAME = re.compile(r"(.* )?(class|label|category|(?<!of )code|id)(es|s| id)?|gnd")
# A column predicts the label alone if neighbours in it differ by less than this share of what random rows do.
NEIGHBOURS_DIFFER = 0.4
_IS_TIME = "is a date or time that predicts the label alone"
_TIME_SPANS = ((1e9, 4e9), (1e12, 4e12), (19_000_101, 21_001_231))  # Unix time, and dates such as 20241231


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
        named = [
            name for name in named if words(name) != "y" or _may_be_classes(columns.parse_column(table, name))
        ]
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
    names = label.reading.categories
    if 2 * n_labelled < n_rows:
        raise refusal(f"is empty in {n_rows - n_labelled:,} of {n_rows:,} rows")
    if n_values == 1:
        raise refusal(f"holds the single class {names[0]!r}, and needs two")
    is_declared = name in table.nominal or name in spec.categorical
    least = 0.5 if n_values > MOST_LEVELS or spec.task == "regression" else NEARLY_ALL
    is_numeric = not is_declared and numbers.reading.kind == "number" and numbers.share_read >= least
    if is_numeric and numbers.problem:
        raise table.error(numbers.problem)
    if is_numeric and (spec.task == "regression" or (spec.task == "auto" and n_values > 2)):
        if numbers.strays:
            problem = f"the label {columns.stray_problem(table, [numbers])}"
            raise table.error(problem, "If they are classes, pass task=classification")
        if spec.task == "regression" or _is_measurement(table, label, numbers, spec):
            return numbers
    if spec.task == "regression":
        raise refusal("holds categories or dates, and task=regression needs numbers")
    has_fractions = is_numeric and not numbers.is_whole and spec.task == "auto"
    if n_values > max(FEW, n_labelled / 2) or (has_fractions and n_values > MOST_LEVELS):
        remedy = ". If it measures something, pass task=regression" if is_numeric else ""
        raise refusal(f"has {n_values:,} values in {n_labelled:,} rows, too many to be classes{remedy}")
    written = set(distinct_cells(table.frame[name])[1])  # +1 is the same class as 1, but keeps its sign
    classes = [f"+{own}" if f"+{own}" in written and own not in written else own for own in names]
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


def leak_problems(table: Table, spec: DataOptions, label: Column, features: list[Column]) -> list[str]:
    """Names all such features, and the remedies."""
    is_shuffled = not (table.test or spec.order)  # the test rows will be drawn at random
    reasons = {own.name: reason for own in features if (reason := _suspicion(own, label, is_shuffled))}
    reasons |= dict.fromkeys(_indicators(label, features), "helps to spell out the label in zeros and ones")
    if not reasons or len(label.values) < FEW:  # so few rows would match by chance
        return []
    found = "; ".join(f"{name!r} {reason}" for name, reason in reasons.items())
    ignore, keep = (table.setting(key, [*getattr(spec, key), *reasons]) for key in ("ignore", "keep"))
    times = [name for name, reason in reasons.items() if reason == _IS_TIME and is_shuffled]
    forecast = f', or "order={times[0]}" to test on later rows' if times else ""
    return [found, f"Pass {ignore} to leave that out, or {keep} to learn from it{forecast}"]


def _suspicion(column: Column, label: Column, is_shuffled: bool) -> str:
    if _maps_one_to_one(column, label):
        return "maps one to one to the label"
    n_values, least = len(column.sizes), 2 * FEW
    if label.is_category:
        if column.is_whole and _has_one_class_each(column, label):
            return "may name individuals, since each value has one class"
        least = 2 if column.reading.kind == "date" and len(column.present) >= 2 * FEW else FEW
    if column.is_category or n_values < least or not (label.is_category or is_shuffled):
        return ""
    if _is_time(column, label):
        return _IS_TIME if _predicts(column, label) else ""
    steps = np.diff(column.present)
    follows_rows = 2 * n_values > len(steps) and ((steps >= 0).all() or (steps <= 0).all())
    if follows_rows or (column.hardly_repeats and label.is_category):
        gaps = np.diff(np.unique(column.present))
        if (column.is_whole or np.ptp(gaps) <= 0.01 * gaps[0]) and _predicts(column, label):
            return "may be an ID or a clock, and predicts the label alone"
    return ""


def _is_time(column: Column, label: Column) -> bool:
    """Tells whether it holds dates, also as numbers. Beside a numeric target, `time` is often a measurement."""
    names = r"\b(date|datetime|timestamp)\b" + (r"|\bepoch\b|^time$| at$" if label.is_category else "")
    low, high = column.present.min(), column.present.max()
    is_in_span = any(first <= low and high <= last for first, last in _TIME_SPANS)
    return column.reading.kind == "date" or is_in_span or bool(re.search(names, words(column.name)))


def _predicts(column: Column, label: Column) -> bool:
    """Tells whether rows that are neighbours in this column have far more similar labels than by chance."""
    labels = label.values[~np.isnan(column.values)]
    ties = np.random.default_rng(0).permutation(len(labels))  # the file's own order must not break ties
    steps = np.diff(labels[np.lexsort((ties, column.present))])
    if not label.is_category:
        return bool(np.mean(steps**2) < NEIGHBOURS_DIFFER * 2 * labels.var())
    by_chance = 1 - np.sum((np.bincount(labels.astype(np.intp)) / len(labels)) ** 2)
    return bool(np.mean(steps != 0) < NEIGHBOURS_DIFFER * by_chance)


def _has_one_class_each(column: Column, label: Column) -> bool:
    """Tells whether each class has many values of its own, as it has many patients. A few slips are allowed.

    A measurement that decides the class has that too, but then neighbouring numbers share their class.
    """
    if len(column.sizes) < FEW * len(label.sizes) or 2 * np.sum(column.sizes == 1) > len(column.sizes):
        return False
    codes, n_classes = np.unique(column.present, return_inverse=True)[1], len(label.sizes)
    pairs = codes * n_classes + label.values[~np.isnan(column.values)].astype(np.intp)
    counts = np.bincount(pairs, minlength=len(column.sizes) * n_classes).reshape(-1, n_classes)
    commonest = counts.argmax(axis=1)
    if counts.max(axis=1).sum() < 0.98 * len(column.present):
        return False
    is_erratic = column.is_category or np.mean(np.diff(commonest) != 0) > 0.25
    return bool(is_erratic and np.bincount(commonest, minlength=2).min() >= FEW)


def _maps_one_to_one(column: Column, label: Column) -> bool:
    """For a numeric target, whose values may all differ, the map must also keep or reverse their order."""
    is_full = len(column.present) == len(label.values)
    if (is_full and len(column.sizes) != len(label.sizes)) or 2 * len(column.present) < len(label.values):
        return False
    rows = ~np.isnan(column.values)
    own, truth = (np.unique(values[rows], return_inverse=True)[1] for values in (column.values, label.values))
    if own.max() != truth.max() or not truth.max():
        return False
    if label.is_category or (column.is_category and 2 * len(label.sizes) <= len(rows)):
        return len(np.unique(own * (truth.max() + 1) + truth)) == truth.max() + 1
    return bool((own == truth).all() or (own == truth.max() - truth).all())


def _indicators(label: Column, features: list[Column]) -> list[str]:
    """Finds the two-valued columns that are the label's one-hot code, or the rest of a code that it is part of."""
    binary = [own for own in features if label.is_category and len(own.sizes) == 2]
    marks = {own.name: own.values == own.present.max() for own in binary if not np.isnan(own.values).any()}
    if len(label.sizes) > 2 and marks:
        of_class = {(label.values == code).tobytes() for code in np.unique(label.values)}
        found = [name for name, mark in marks.items() if mark.tobytes() in of_class]
        return found if len({marks[name].tobytes() for name in found}) >= len(of_class) - 1 else []
    is_marked = label.values == label.values.max()
    found = [name for name, mark in marks.items() if not (mark & is_marked).any()]
    return found if (sum(marks[name] for name in found) + is_marked == 1).all() else []
