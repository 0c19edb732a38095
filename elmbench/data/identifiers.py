"""Columns that name or count the rows. As features they could give the label away."""

import re
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Labels, Vector
from elmbench.data.categories import TRUTH_WORDS, as_text
from elmbench.data.columns import FEW, ParsedColumn

PEOPLE = "patient|subject|subj|participant|person|speaker|customer|client|user|volunteer|respondent|donor"
# These may head a column of kinds too, such as `student` or `device`, so alone they need many values.
_MAYBE_PEOPLE = "student|employee|member|individual|writer|author|driver|player|signer"
_MAYBE_PEOPLE += "|athlete|rater|annotator|listener|applicant|candidate"
_THINGS = "animal|mouse|rat|specimen|sample|case|record|recording|device|household|account|invoice"
_THINGS += "|session|batch"
_NUMBERED = "no|nr|num|number|code|name|key|ref|identifier|id|uid|uuid|guid|idx|index|hash"

_PERSON = re.compile(
    rf"(\w+ )?({PEOPLE}|{_MAYBE_PEOPLE}|pat|pt|cust) ?({_NUMBERED})|id (of )?({PEOPLE})|{PEOPLE}"
    r"|mrn|usubjid"
)
_ID = re.compile(
    rf"^(id|uuid|guid) | (id|uid|uuid|guid|identifier)$|^(row|{_THINGS}|store|product|visit)?(id|uuid|guid)$"
)
_ID_IF_MANY = re.compile(
    rf"{_MAYBE_PEOPLE}|(full )?name|[psu]id|identifier|({_THINGS})( ?({_NUMBERED}))?"
    rf"|(lot|order|serial|family|video|slide) ?({_NUMBERED})"
)
_SERIAL = re.compile(
    r"(^| )(no|nr|idx|row|rownames|serial|key|code|ref|accession)$|^unnamed|^(sample|case|record|obs)$"
    r"|(^|(row|sample|case|record|serial|code|order|account|invoice|item) )(index|number|num)$"
)
_MEASUREMENT = re.compile(
    r"(^| )(age|years?|income|salary|price|cost|amount|dose|temp|temperature|pressure|weight|mass|height"
    r"|length|width|depth|size|area|volume|distance|speed|angle|duration|frequency|wavelength|score)( |$)"
)
_DATE = re.compile(r"(^| )(date|datetime|timestamp)( |$)")
_CLOCK = re.compile(rf"{_DATE.pattern}|(^| )epoch( |$)|^time$| at$")

# A column predicts the label alone if neighbours in it differ by less than this share of what random rows do.
NEIGHBOURS_DIFFER = 0.4


class Role(Enum):
    FEATURE = auto()
    CATEGORY = auto()  # an ID with so few values that they are kinds, such as four plans
    PERSON = auto()  # it names a person with several rows
    REPEATING_ID = auto()
    ROW_ID = auto()
    FREE_TEXT = auto()


def words(name: str) -> str:
    """`PatientID` and `patient_id` both become `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_id(name: str) -> bool:
    return bool(_PERSON.fullmatch(words(name)) or _ID.search(words(name)))


def is_misread_id(column: ParsedColumn) -> bool:
    """Whether an ID only looks like a date, a quantity or a fraction, or has more digits than a float holds."""
    name, reading = words(column.reading.name), column.reading
    if not is_named_as_id(name):
        return False
    if reading.kind == "date" or reading.unit.isalpha() or (column.present >= 2**53).any():
        return True
    return not column.is_whole and bool(_PERSON.fullmatch(name) and _ID.search(name))


def role_of(column: ParsedColumn, classes: Labels | None) -> Role:
    """What the column is. `classes` holds each row's class, and is None for a numeric target."""
    name, n_values = words(column.reading.name), len(column.sizes)
    if column.reading.kind == "date" or column.reading.unit or not column.is_whole:
        return Role.FEATURE  # fractions are measurements, whatever their name
    repeats = n_values < len(column.present)
    if _PERSON.fullmatch(name) and n_values > 1 and not _is_flag(column):
        return Role.PERSON if repeats else Role.ROW_ID
    if _ID.search(name) or (n_values >= FEW and (_ID_IF_MANY.fullmatch(name) or _is_spelled_as_id(column))):
        return Role.ROW_ID if not repeats else Role.REPEATING_ID if n_values >= FEW else Role.CATEGORY
    if column.is_category:
        if n_values > FEW and not repeats and " " not in "".join(column.reading.categories):
            return Role.ROW_ID
        is_mostly_unique = 2 * np.count_nonzero(column.sizes == 1) > len(column.present)
        return Role.FREE_TEXT if n_values > FEW and is_mostly_unique else Role.FEATURE
    is_frame_index = column.index == 0 and name.startswith("unnamed") and n_values >= FEW
    if is_frame_index or (_SERIAL.search(name) and n_values >= 0.9 * len(column.present)):
        return Role.REPEATING_ID if repeats and n_values >= FEW else Role.ROW_ID
    if _MEASUREMENT.search(name):
        return Role.FEATURE
    # Numbers that never coincide yet separate the classes may be a measurement, so the user is asked.
    is_serial = _never_coincide(column) and not (classes is not None and _separates(column, classes))
    return Role.ROW_ID if is_serial or _counts_rows(column, classes) else Role.FEATURE


def suspicion(column: ParsedColumn, classes: Labels | None, is_unnamed: bool) -> str | None:
    """Why a feature may be an ID or a clock that leaks the label, where only the user can tell."""
    is_dated = column.reading.kind == "date" and len(column.present) >= 2 * FEW
    if len(column.sizes) < FEW and not is_dated:
        return None
    is_serial = _is_long_serial(column, is_unnamed)
    if is_serial and is_unnamed and column.index == 0:
        return "may be an ID, since it holds long whole numbers that hardly repeat"
    if classes is None:
        return None
    if _is_time(column):
        return "is a date or time that separates the classes alone" if _separates(column, classes) else None
    may_be_id = (is_serial or _never_coincide(column)) and not _MEASUREMENT.search(words(column.reading.name))
    if may_be_id and _separates(column, classes):
        return "may be an ID, and separates the classes alone"
    classes = classes[~np.isnan(column.values)]
    if not column.is_category and _is_sorted(classes) and _follows_rows(column):
        return "follows the order of the rows, as an ID or a clock would, and separates the classes alone"
    if column.is_whole and _has_one_class_each(column, classes):
        return "may name individuals, since each value has one class"
    return None


def is_time_series(column: ParsedColumn, targets: Vector) -> bool:
    """Whether the column holds dates, and rows that are neighbours in time have nearly the same numeric target."""
    is_date = column.reading.kind == "date" or _DATE.search(words(column.reading.name))
    if not is_date or column.is_category or len(column.sizes) < 2 * FEW:
        return False
    ordered = _in_order_of(column, targets)
    return bool(np.mean(np.diff(ordered) ** 2) < NEIGHBOURS_DIFFER * 2 * ordered.var())


def _is_long_serial(column: ParsedColumn, is_unnamed: bool) -> bool:
    """Whether it holds long whole numbers that hardly repeat. With a name, they must also lie close together."""
    values = column.present
    if column.reading.kind != "number" or not column.is_whole or len(column.sizes) < 0.9 * len(values):
        return False
    return bool(np.median(values) >= 1e5 and (is_unnamed or 2 * np.ptp(values) < values.min()))


def _is_time(column: ParsedColumn) -> bool:
    """Whether it holds dates, also as Unix time or as numbers such as 20241231, or is named as if it did."""
    if column.is_category:
        return False
    low, high = column.present.min(), column.present.max()
    spans = ((1e9, 4e9), (1e12, 4e12), (19_000_101, 21_001_231))
    is_in_span = any(first <= low and high <= last for first, last in spans)
    return column.reading.kind == "date" or is_in_span or bool(_CLOCK.search(words(column.reading.name)))


def _follows_rows(column: ParsedColumn) -> bool:
    """Whether whole or evenly spaced numbers only rise, or only fall, from row to row."""
    steps = np.diff(column.present)
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    is_regular = column.is_whole or np.allclose(steps, steps[0], rtol=0.01, atol=0)
    return bool(is_monotone and is_regular and 2 * len(column.sizes) > len(steps))


def _is_flag(column: ParsedColumn) -> bool:
    """Whether it says yes or no, as a column `patient` does that tells patients from controls."""
    if len(column.sizes) != 2:
        return False
    names = column.reading.categories or as_text(np.unique(column.present))
    return {name.lower() for name in names} <= TRUTH_WORDS


def _is_spelled_as_id(column: ParsedColumn) -> bool:
    """Whether the values are hashes, email addresses, or one stem with a padded number, such as P001."""
    names = column.reading.categories
    if not names or all(re.fullmatch(r"[\da-f-]{12,}|\S+@\S+\.\w+", name.lower()) for name in names):
        return bool(names)
    stem = re.fullmatch(r"(\D+)(\d{3,})", names[0])
    return stem is not None and all(
        re.fullmatch(rf"{re.escape(stem[1])}\d{{{len(stem[2])}}}", name) for name in names
    )


def _counts_rows(column: ParsedColumn, classes: Labels | None) -> bool:
    """Whether whole numbers count the rows, of the file or of each class, perhaps shuffled since."""
    values, n_values = column.present, len(column.sizes)
    n_rows, steps = len(values), np.diff(values)
    if n_rows < FEW:
        return False
    n_runs = 1 if classes is None else classes.max() + 1
    if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8 and n_values >= 0.8 * n_rows / n_runs:
        return True
    return bool(n_values == n_rows == np.ptp(values) + 1)


def _never_coincide(column: ParsedColumn) -> bool:
    """Whether whole numbers all differ, where measurements would coincide in about n² / (2·span) pairs."""
    n_rows = len(column.present)
    are_distinct = column.reading.kind == "number" and column.is_whole and len(column.sizes) == n_rows > 0
    return are_distinct and bool(n_rows**2 / (2 * np.ptp(column.present) + 2) > 15)


def _is_sorted(classes: Labels) -> bool:
    return bool(0 < np.count_nonzero(np.diff(classes)) < min(3 * (classes.max() + 1), len(classes) / 3))


def _separates(column: ParsedColumn, classes: Labels) -> bool:
    """Whether rows that are neighbours in this column share their class far more often than by chance."""
    ordered = _in_order_of(column, classes)
    by_chance = 1 - np.sum((np.bincount(ordered) / len(ordered)) ** 2)
    return bool(np.mean(ordered[1:] != ordered[:-1]) < NEIGHBOURS_DIFFER * by_chance)


def _in_order_of(column: ParsedColumn, labels: NDArray[Any]) -> NDArray[Any]:
    """The labels of the rows that have a value in the column, sorted by that value."""
    labels = labels[~np.isnan(column.values)]
    ties = np.random.default_rng(0).permutation(len(labels))  # the file's own order must not break ties
    return labels[np.lexsort((ties, column.present))]


def _has_one_class_each(column: ParsedColumn, classes: Labels) -> bool:
    """Whether each class has many values of its own, as it has many patients. A few slips are allowed.

    A measurement that decides the class has that too, but then neighbouring numbers share their class.
    """
    if len(column.sizes) < 2 * FEW or np.median(column.sizes) < 2:
        return False
    n_classes = classes.max() + 1
    pairs, sizes = np.unique(
        np.unique(column.present, return_inverse=True)[1] * n_classes + classes, return_counts=True
    )
    value, label = np.divmod(pairs, n_classes)
    by_size = np.lexsort((-sizes, value))
    commonest = by_size[np.unique(value[by_size], return_index=True)[1]]
    is_pure = sizes[commonest].sum() >= 0.98 * len(classes)
    is_erratic = column.is_category or np.mean(np.diff(label[commonest]) != 0) > 0.25
    return bool(is_pure and is_erratic and np.bincount(label[commonest], minlength=2).min() >= FEW)
