"""Features that may give the label away. Only the user can tell such a leak from the best feature there is."""

from functools import cached_property

import numpy as np

from elmbench.core.arrays import Indices, Labels, Vector
from elmbench.data.columns import FEW, Column
from elmbench.data.identifiers import words
from elmbench.data.table import Table
from elmbench.engine.splits import sample_units
from elmbench.settings.config import DatasetConfig

# A column predicts the label if neighbours in it differ by less than this share of what random rows do.
NEIGHBOURS_DIFFER = 0.4
# On so many rows, a column gives the classes away if it makes at most this share of the baseline's errors.
LEAST_ROWS, SHARE_OF_ERRORS = 50, 0.01
LEAST_ERRORS = 5  # of the baseline. A column may set fewer rows apart by chance.
SAMPLED_PER_CLASS = 500

_IS_TIME = "is a date or time that predicts the label alone"
_IS_COUNTER = "may count the rows or the years, and predicts the label alone"
_TIME_SPANS = ((1e9, 4e9), (1e12, 4e12), (19_000_101, 21_001_231))  # Unix time, and dates such as 20241231


class LeakCheck:
    """Judges the features of a training table against its label."""

    def __init__(
        self, label: Column, features: list[Column], groups: Labels | None, is_shuffled: bool
    ) -> None:
        """`is_shuffled` says that the test rows will be drawn at random, and not given or later in time."""
        self.label, self.features, self.groups, self.is_shuffled = label, features, groups, is_shuffled

    def problems(self, table: Table, spec: DatasetConfig, suspects: list[Column]) -> list[str]:
        """Returns a sentence that names each leak among `suspects`, and one with the remedies, or nothing."""
        if len(self.label.values) < FEW:  # so few rows would match by chance
            return []
        reasons = {
            column.name: reason for column in suspects if (reason := self._reason(column, spec.images))
        }
        one_hot = _one_hot_columns(self.label, suspects) if self.label.is_category else []
        reasons |= dict.fromkeys(one_hot, "helps to spell out the label in zeros and ones")
        if not reasons:
            return []
        found = "; ".join(f"{name!r} {reason}" for name, reason in reasons.items())
        ignore, keep = (table.setting(key, [*getattr(spec, key), *reasons]) for key in ("ignore", "keep"))
        remedy = f"Pass {ignore} to leave that out, or {keep} to learn from it"
        times = [name for name, reason in reasons.items() if reason in (_IS_TIME, _IS_COUNTER)]
        if times and self.is_shuffled:
            remedy += f', or "order={times[0]}" to test on later rows'
        return [found, remedy]

    def _reason(self, column: Column, is_pixel: bool) -> str:
        """Returns why the column is suspect, or nothing."""
        label = self.label
        if _maps_one_to_one(column, label):
            return "maps one to one to the label"
        if column.is_text:  # its words are meant to tell the label, and its repeats stay in one fold
            return ""
        if label.is_category and _has_one_class_each(column, label):
            return "may name individuals, since each value has one class"
        reason = _as_clock(column, label) if label.is_category or self.is_shuffled else ""
        if reason and _predicts(column, label):
            return reason
        return "" if is_pixel else self._gives_away(column)

    def _gives_away(self, column: Column) -> str:
        """Says how the column alone gives the label away, if it does."""
        if len(column.values) < LEAST_ROWS or column.is_free_text:
            return ""
        if self.label.is_category:
            return "gives the label away alone" if self._tells_classes(column) else ""
        rows = self._telling_rows
        is_equal = np.isclose(column.values[rows], self.label.values[rows], rtol=1e-9, atol=0)
        return "equals the label in most rows" if not column.is_category and is_equal.mean() > 0.5 else ""

    def _tells_classes(self, column: Column) -> bool:
        """Tells whether the column makes at most SHARE_OF_ERRORS of the baseline's errors on held-out rows."""

        def share_of_errors(rows: Indices) -> float:
            return _share_of_errors(column.values[rows], self.label.values[rows], column.is_category)

        # A sample clears nearly every column of numbers, and saves sorting all its rows.
        if not column.is_category and share_of_errors(self._sample) > 0.5:
            return False
        if share_of_errors(self._shuffled_rows) > 0.5:
            return False
        # Copies and the rows of one group would give each other away, so each counts once with a value.
        codes = np.unique(column.values, return_inverse=True)[1]
        rows = self._shuffled_rows
        first = np.sort(np.unique((self._units * len(rows) + codes)[rows], return_index=True)[1])
        return len(first) >= 2 * FEW and share_of_errors(rows[first]) <= SHARE_OF_ERRORS

    @cached_property
    def _telling_rows(self) -> Indices:
        """The rows where a numeric label hasn't its commonest value."""
        commonest = np.unique(self.label.values)[self.label.sizes.argmax()]
        return np.flatnonzero(self.label.values != commonest)

    @cached_property
    def _shuffled_rows(self) -> Indices:
        """The rows in a random order, since the file's own order must not break ties."""
        return np.random.default_rng(0).permutation(len(self.label.values))

    @cached_property
    def _sample(self) -> Indices:
        """Some rows of the two largest classes, in a random order."""
        labels = self.label.values[self._shuffled_rows]
        largest = np.unique(labels)[np.argsort(self.label.sizes)[-2:]]
        places = np.concatenate([np.flatnonzero(labels == code)[:SAMPLED_PER_CLASS] for code in largest])
        return self._shuffled_rows[np.sort(places)]

    @cached_property
    def _units(self) -> Labels:
        features = np.column_stack([column.values for column in self.features])
        return sample_units(features, self.label.values, self.groups)


def _share_of_errors(values: Vector, labels: Vector, are_categories: bool) -> float:
    """Returns the errors of predicting each row's class from its neighbours, over those of the largest class.

    A row takes the class of its nearest neighbour. The next ones on either side outvote that if they agree, so
    that a wrong label costs one error. Gaps are a value of their own.
    """
    sizes = np.bincount(labels.astype(np.intp))
    if (baseline := len(labels) - sizes.max()) < LEAST_ERRORS:
        return 1.0
    values = np.nan_to_num(values, nan=4 * np.fmax.reduce(np.abs(values), initial=1.0))
    order = np.argsort(values, kind="stable")
    ends = np.full(2, np.inf)
    values, labels = np.concatenate([-ends, values[order], ends]), np.concatenate([ends, labels[order], ends])
    rows = np.arange(2, len(values) - 2)
    step = np.where(values[rows] - values[rows - 1] <= values[rows + 1] - values[rows], -1, 1)
    nearest, beyond, opposite = rows + step, rows + 2 * step, rows - step
    has_twin = values[nearest] == values[rows]
    may_outvote = ~has_twin | (values[beyond] == values[opposite])  # other values don't outvote the row's own
    predicted = np.where(may_outvote & (labels[beyond] == labels[opposite]), labels[beyond], labels[nearest])
    if are_categories:
        predicted[~has_twin] = sizes.argmax()
    return float(np.count_nonzero(predicted != labels[rows]) / baseline)


def _as_clock(column: Column, label: Column) -> str:
    """Returns what to say if the column predicts the label, where it may be a time, a row counter or an ID."""
    n_values, least_values = len(column.sizes), FEW if label.is_category else 2 * FEW
    if label.is_category and column.reading.kind == "date" and len(column.present) >= 2 * FEW:
        least_values = 2  # each class may have been measured on a day of its own
    if column.is_category or n_values < least_values:
        return ""
    if _is_time(column, label):
        return _IS_TIME
    if column.is_plain_whole and column.never_repeats and 2 * n_values > np.ptp(column.present) + 1:
        return _IS_COUNTER
    return "may be an ID or a clock, and predicts the label alone" if _may_be_serial(column, label) else ""


def _is_time(column: Column, label: Column) -> bool:
    """Tells whether it holds dates, also as numbers. Beside a numeric target, `time` is often a measurement."""
    parts = words(column.name).split(" ")
    if column.reading.kind == "date" or {"date", "datetime", "timestamp"} & set(parts):
        return True
    if label.is_category and ("epoch" in parts or parts == ["time"] or parts[1:][-1:] == ["at"]):
        return True
    low, high = column.present.min(), column.present.max()
    return any(first <= low and high <= last for first, last in _TIME_SPANS)


def _may_be_serial(column: Column, label: Column) -> bool:
    """Tells whether whole or evenly spaced numbers rise or fall with the rows or, beside classes, hardly repeat."""
    steps = np.diff(column.present)
    follows_rows = 2 * len(column.sizes) > len(steps) and ((steps >= 0).all() or (steps <= 0).all())
    if not (follows_rows or (column.hardly_repeats and label.is_category)):
        return False
    gaps = np.diff(np.unique(column.present))
    return bool(column.is_whole or np.ptp(gaps) <= 0.01 * gaps[0])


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
    has_many = len(column.sizes) >= FEW * len(label.sizes)
    if not (has_many and column.is_whole) or 2 * np.sum(column.sizes == 1) > len(column.sizes):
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
    """Tells whether it is the label under other names. Numbers, which may all differ, must also be in its order."""
    is_full = len(column.present) == len(label.values)
    if (is_full and len(column.sizes) != len(label.sizes)) or 2 * len(column.present) < len(label.values):
        return False
    rows = ~np.isnan(column.values)
    ranks, truth = (
        np.unique(values[rows], return_inverse=True)[1] for values in (column.values, label.values)
    )
    if ranks.max() != truth.max() or not truth.max():
        return False
    if label.is_category or (column.is_category and 2 * len(label.sizes) <= len(rows)):
        return len(np.unique(ranks * (truth.max() + 1) + truth)) == truth.max() + 1
    return bool((ranks == truth).all() or (ranks == truth.max() - truth).all())


def _one_hot_columns(label: Column, features: list[Column]) -> list[str]:
    """Returns the two-valued columns that are the label's one-hot code, or the rest of a code that it is part of."""
    binary = [column for column in features if len(column.sizes) == 2 and not np.isnan(column.values).any()]
    marks = {column.name: column.values == column.present.max() for column in binary}
    if len(label.sizes) > 2:
        return _marks_of_classes(label, marks) if marks else []
    is_marked = label.values == label.values.max()
    found = [name for name, mark in marks.items() if not (mark & is_marked).any()]
    return found if (sum(marks[name] for name in found) + is_marked == 1).all() else []


def _marks_of_classes(label: Column, marks: dict[str, np.ndarray]) -> list[str]:
    """Returns the columns that each mark one class, if at most one class is left unmarked."""
    of_class = {(label.values == code).tobytes() for code in np.unique(label.values)}
    found = [name for name, mark in marks.items() if mark.tobytes() in of_class]
    return found if len({marks[name].tobytes() for name in found}) >= len(of_class) - 1 else []
