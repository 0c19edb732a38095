"""Columns that name or count the rows, and the groups of rows that they tie together."""

import re
from enum import Enum
from functools import cache

import numpy as np
import pandas as pd

from elmbench.data.cells import TRUTH_WORDS, categorise
from elmbench.data.columns import FEW, Column
from elmbench.engine.splits import joined_units

NO_GROUPS = "none"  # the value of `groups` that turns the inferred groups off


def _compounds(heads: list[str], tails: list[str]) -> set[str]:
    """Returns each head with each tail, as one word and as two."""
    return {head + space + tail for head in heads for space in ("", " ") for tail in tails}


PEOPLE = "patient|subject|subj|participant|person|speaker|customer|client|user|volunteer|respondent|donor"
_PEOPLE = PEOPLE.split("|")
# These may head a column of kinds too, such as `student` or `device`, so alone they need many values.
_MAYBE_PEOPLE = [
    *("student", "employee", "member", "individual", "writer", "author", "driver", "player", "signer"),
    *("athlete", "rater", "annotator", "listener", "applicant", "candidate"),
]
_THINGS = [
    *("animal", "mouse", "rat", "specimen", "sample", "case", "record", "recording", "device", "household"),
    *("account", "invoice", "session", "batch"),
]
_ID_WORDS = ["id", "uid", "uuid", "guid"]
_NUMBER_WORDS = [
    "no",
    "nr",
    "num",
    "number",
    "code",
    "name",
    "key",
    "ref",
    "identifier",
    "idx",
    "index",
    "hash",
]

_PERSON_NAMES = {
    *_PEOPLE,
    "mrn",
    "usubjid",
    *(f"{head} {who}" for head in ("id", "id of") for who in _PEOPLE),
}
_PERSON_NUMBERS = _compounds([*_PEOPLE, *_MAYBE_PEOPLE, "pat", "pt", "cust"], _NUMBER_WORDS + _ID_WORDS)
_ID_NAMES = {*_ID_WORDS, *_compounds([*_THINGS, "row", "store", "product", "visit"], _ID_WORDS)}
_ID_NAMES_IF_MANY = {
    *(*_MAYBE_PEOPLE, *_THINGS, "pid", "sid", "identifier"),
    *_compounds([*_THINGS, "lot", "order", "serial", "family", "video", "slide"], _NUMBER_WORDS + _ID_WORDS),
}
_SERIAL_NAMES = {"obs", "index", "number", "num"}
_SERIAL_ENDINGS = {
    *("no", "nr", "idx", "row", "rownames", "serial", "key", "code", "ref", "accession"),
    *(f"{head} {tail}" for head in ("row", "code", "item") for tail in ("index", "number", "num")),
}
# A stem ends at a separator or where digits end, and at most three characters follow it.
_STEM_AND_REST = r"^(.+?)[-_./: ].{1,3}$|^(.*?\d)[^-_./: \d].{0,2}$"

# A CATEGORY is an ID with so few values that they are kinds, such as four plans. An ID names something other
# than a PERSON, and both may repeat. An INDEX only numbers the rows.
Role = Enum("Role", "FEATURE CATEGORY PERSON ID INDEX")


@cache
def words(name: str) -> str:
    """`PatientID` and `patient_id` both become `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_id(name: str) -> bool:
    """Tells whether the name alone marks a column as an ID, of a person or of anything else."""
    return _names_a_person(words(name)) or _has_id_word(words(name))


def _names_a_person(name: str) -> bool:
    """Tells whether the name is like `patient`, `subject no` or `unique customer id`."""
    return name in _PERSON_NAMES or name in _PERSON_NUMBERS or name.partition(" ")[2] in _PERSON_NUMBERS


def _has_id_word(name: str) -> bool:
    """Tells whether the name is like `id`, `sampleid`, `id of shop` or `shop identifier`."""
    first, *others = name.split(" ")
    if not others:
        return name in _ID_NAMES
    return first in ("id", "uuid", "guid") or others[-1] in (*_ID_WORDS, "identifier")


def _names_a_serial_number(name: str) -> bool:
    """Tells whether the name is like `index` or `sample code number`, and unlike `body mass index`."""
    parts = name.split(" ")
    return name in _SERIAL_NAMES or parts[-1] in _SERIAL_ENDINGS or " ".join(parts[-2:]) in _SERIAL_ENDINGS


def is_misread_id(column: Column) -> bool:
    """Tells whether an ID only looks like a date, a quantity or a fraction, or has too many digits for a float."""
    if not is_named_as_id(column.name):
        return False
    name, reading = words(column.name), column.reading
    is_fraction = not column.is_whole and _names_a_person(name) and _has_id_word(name)
    is_odd = reading.kind in ("date", "duration") or reading.unit.isalpha() or column.strays or column.problem
    return bool(is_fraction or is_odd or (column.present >= 2**53).any())


def role_of(column: Column, opens_rows: bool = False, n_dropped: int = 0) -> Role:
    """Returns what the column's name and values make of it.

    `opens_rows` marks the first column of a file without a header, and `n_dropped` counts the unlabelled rows.
    """
    name, n_values = words(column.name), len(column.sizes)
    if not (n_values and (column.is_category or column.is_plain_whole)):
        return Role.FEATURE  # fractions and quantities are measurements, whatever their name
    if _names_a_person(name) and n_values > 1 and not _is_flag(column):
        return Role.PERSON
    if _has_id_word(name):
        return Role.ID if n_values >= FEW or column.never_repeats else Role.CATEGORY
    if n_values >= FEW and _looks_like_id(column, opens_rows):
        return Role.ID
    return Role.INDEX if not column.is_category and _is_index(column, n_dropped) else Role.FEATURE


def _looks_like_id(column: Column, opens_rows: bool) -> bool:
    """Tells whether a column of many values is an ID, though its name has no word such as `id`."""
    name = words(column.name)
    if name in _ID_NAMES_IF_MANY:
        return True
    if not column.is_category:
        return opens_rows and column.hardly_repeats and bool(np.median(column.present) >= 1e5)
    holds_names = name in ("name", "full name") and not column.is_free_text
    return holds_names or column.never_repeats or _is_spelled_as_id(column)


def _is_index(column: Column, n_dropped: int) -> bool:
    """Tells whether whole numbers are a data frame's unnamed index, serial numbers, or count the rows from 0 or 1."""
    name, values, n_rows = words(column.name), column.present, len(column.values)
    if name == "unnamed1" or name.startswith("unnamed 0"):
        return True
    if _names_a_serial_number(name) and column.hardly_repeats:
        return True
    spans_rows = 0 <= values.min() <= 1 + n_dropped and values.max() <= 1.1 * (n_rows + n_dropped)
    return bool(spans_rows and column.never_repeats and len(values) >= FEW and 2 * len(values) > n_rows)


def _is_flag(column: Column) -> bool:
    """Tells whether it says yes or no, as a column `patient` does that tells patients from controls."""
    names = column.reading.categories or [f"{value:g}" for value in np.unique(column.present)]
    return len(names) == 2 and {name.lower() for name in names} <= TRUTH_WORDS


def _is_spelled_as_id(column: Column) -> bool:
    """Tells whether the values are hashes, email addresses, or one stem with a padded number, such as P001."""
    names = column.reading.categories
    stem = re.fullmatch(r"(\D+)(\d{3,})", names[0]) if names else None
    spelling = rf"{re.escape(stem[1])}\d{{{len(stem[2])}}}" if stem else r"(?i)[\da-f-]{12,}|\S+@\S+\.\w+"
    return bool(names) and all(re.fullmatch(spelling, name) for name in names)


def numbered(*columns: np.ndarray) -> np.ndarray:
    """Numbers the groups from 0. Rows that share a value in any column share a group, and a gap joins nothing."""
    # With `return_index` the sort is stable, so the gaps are numbered in the order of their rows.
    codes = [np.unique(own, return_index=True, return_inverse=True, equal_nan=False)[2] for own in columns]
    return joined_units(np.arange(len(codes[0])), codes) if codes[1:] else codes[0]


def stem_codes(cells: list[str]) -> np.ndarray | None:
    """Returns one code for `P007`, `P007-V2` and `P007b`, if most IDs share a stem and there are many stems."""
    codes, names, _ = categorise(cells)
    ids = pd.Series(names, dtype="str")
    stems = ids.str.replace(_STEM_AND_REST, r"\1\2", regex=True)
    stems = stems.mask(ids.isin(stems), ids)  # beside P-007b, the ID P-007 is a stem, and no repeat of P
    if stems.nunique() < FEW or stems.duplicated(keep=False).mean() <= 0.5:
        return None
    return pd.Series(categorise(stems).codes).reindex(codes).to_numpy()


def choose_groups(repeating: dict[str, np.ndarray]) -> list[str]:
    """Returns the first ID, and each later one that can be kept apart with it because they don't cross."""
    chosen = list(repeating)[:1]
    for name in list(repeating)[1:]:
        columns = [repeating[own] for own in (*chosen, name)]
        sizes = np.bincount(numbered(*columns))
        are_nested = any(len(sizes) == numbered(values).max() + 1 for values in columns)
        if are_nested or (len(sizes) >= FEW and 5 * sizes.max() <= sizes.sum()):
            chosen.append(name)
    return chosen
