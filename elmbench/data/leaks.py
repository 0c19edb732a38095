"""Features that may give the label away, where only the user can tell."""

import re

import numpy as np

from elmbench.data.columns import FEW, Column
from elmbench.data.identifiers import words
from elmbench.data.table import Table
from elmbench.settings.config import DataOptions

# A column predicts the label alone if neighbours in it differ by less than this share of what random rows do.
NEIGHBOURS_DIFFER = 0.4
_IS_TIME = "is a date or time that predicts the label alone"
_TIME_SPANS = ((1e9, 4e9), (1e12, 4e12), (19_000_101, 21_001_231))  # Unix time, and dates such as 20241231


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
