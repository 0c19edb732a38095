"""Columns that name or count the rows. In a sorted file they would give the label away."""

import re

import numpy as np

from elmbench.core.arrays import Labels, Vector
from elmbench.data.columns import FEW

_ID = re.compile(
    r"^(id|uuid|guid) | (id|uuid|guid)$"
    r"|^(row|sample|patient|subject|user|customer|record|case)?(id|uuid|guid)$"
)
_PERSON = re.compile(
    r"(patient|subject|participant|person|speaker|customer|user)( (no|nr|num|number|code|name))?"
)
_SERIAL = re.compile(
    r"(^| )(no|nr|idx|row|rownames|serial|key|code)$|^unnamed|^(sample|case|record|obs)$"
    r"|(^|(row|sample|case|record|serial|code|order|account|invoice|item) )(index|number|num)$"
)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_id(name: str, values: Vector) -> bool:
    """`values` are the column's numbers or codes. Fractions are measurements, whatever their name."""
    words = _words(name)
    if not (_ID.search(words) or _PERSON.fullmatch(words)):
        return False
    distinct = np.unique(values[~np.isnan(values)])
    return _whole(distinct) and (bool(_ID.search(words)) or len(distinct) > FEW)


def is_free_text(codes: Vector) -> bool:
    """Whether most cells of a text column are alone with their value, as names and comments are."""
    sizes = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    return len(sizes) > FEW and 2 * np.count_nonzero(sizes == 1) > sizes.sum()


def counts_rows(name: str, values: Vector, labels: Labels) -> bool:
    """Whether a number column is a row number, a serial number, or a clock that follows a sorted label."""
    values = values[~np.isnan(values)]
    n_rows, n_classes = len(values), labels.max() + 1
    if _SERIAL.search(_words(name)) and _whole(values) and len(np.unique(values)) >= 0.9 * n_rows:
        return True
    if n_rows < FEW:
        return False
    steps = np.diff(values)
    in_order = (steps >= 0).all() or (steps <= 0).all()
    if not in_order and not (_whole(values) and np.ptp(values) + 1 >= 0.8 * n_rows / n_classes):
        return False

    n_distinct = len(np.unique(values))
    if _whole(values):
        if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8 and n_distinct >= 0.8 * n_rows / n_classes:
            return True
        # Shuffled serial numbers: measurements over this span would coincide in n² / (2·span) pairs.
        span = np.ptp(values) + 1
        if n_distinct == n_rows and (span == n_rows or n_rows**2 / (2 * span) > 15):
            return True
    is_sorted = np.count_nonzero(np.diff(labels)) < min(3 * n_classes, len(labels) / 3)
    is_clock = _whole(values) or values.min() > 1e9 or np.allclose(steps, steps[0], rtol=0.01, atol=0)
    return bool(in_order and is_sorted and is_clock and 2 * n_distinct >= n_rows)


def names_individuals(values: Vector, labels: Labels) -> bool:
    """Whether an ID repeats because one individual, of one class, gave several rows."""
    present = ~np.isnan(values)
    pairs = np.unique(np.column_stack([values, labels])[present], axis=0)
    per_class = np.bincount(pairs[:, 1].astype(np.intp), minlength=labels.max() + 1)
    one_class_each = len(np.unique(pairs[:, 0])) == len(pairs)
    return bool(one_class_each and len(pairs) < np.count_nonzero(present) and per_class.min() >= FEW)


def _whole(values: Vector) -> bool:
    return bool((values == np.rint(values)).all())
