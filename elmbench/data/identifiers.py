"""Columns that name or count the rows, and the groups of rows that they tie together."""

import re
from enum import Enum
from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from elmbench.data.cells import TRUTH_WORDS, categorise
from elmbench.data.columns import FEW, Column

NO_GROUPS = "none"  # the value of `groups` that turns the inferred groups off
PEOPLE = "patient|subject|subj|participant|person|speaker|customer|client|user|volunteer|respondent|donor"
# These may head a column of kinds too, such as `student` or `device`, so alone they need many values.
_MAYBE_PEOPLE = "student|employee|member|individual|writer|author|driver|player|signer"
_MAYBE_PEOPLE += "|athlete|rater|annotator|listener|applicant|candidate"
_THINGS = "animal|mouse|rat|specimen|sample|case|record|recording|device|household|account|invoice"
_THINGS += "|session|batch"
_NUMBERED = "no|nr|num|number|code|name|key|ref|identifier|id|uid|uuid|guid|idx|index|hash"

_PERSON = rf"(\w+ )?({PEOPLE}|{_MAYBE_PEOPLE}|pat|pt|cust) ?({_NUMBERED})|id (of )?({PEOPLE})|{PEOPLE}"
_PERSON += "|mrn|usubjid"
_ID = rf"(id|uuid|guid) .*|.* (id|uid|uuid|guid|identifier)|(row|{_THINGS}|store|product|visit)?(id|[ug]uid)"
_ID_IF_MANY = rf"{_MAYBE_PEOPLE}|[psu]id|identifier|({_THINGS})( ?({_NUMBERED}))?"
_ID_IF_MANY += rf"|(lot|order|serial|family|video|slide) ?({_NUMBERED})"
_SERIAL = r"(.* )?(no|nr|idx|row|rownames|serial|key|code|ref|accession)|obs"
_SERIAL += r"|((.* )?(row|code|item) )?(index|number|num)"

# A CATEGORY is an ID with so few values that they are kinds, such as four plans. An ID names something other
# than a PERSON, and both may repeat. An INDEX only numbers the rows.
Role = Enum("Role", "FEATURE CATEGORY PERSON ID INDEX")


@cache
def words(name: str) -> str:
    """`PatientID` and `patient_id` both become `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_named_as_id(name: str) -> bool:
    return bool(re.fullmatch(f"{_PERSON}|{_ID}", words(name)))


def is_misread_id(column: Column) -> bool:
    """Tells whether an ID only looks like a date, a quantity or a fraction, or has too many digits for a float."""
    name, reading = words(column.name), column.reading
    is_fraction = not column.is_whole and re.fullmatch(_PERSON, name) and re.fullmatch(_ID, name)
    is_odd = reading.kind == "date" or reading.unit.isalpha() or column.strays or column.problem
    return is_named_as_id(name) and bool(is_fraction or is_odd or (column.present >= 2**53).any())


def role_of(column: Column, opens_rows: bool = False, n_dropped: int = 0) -> Role:
    """`opens_rows` marks the first column of a file without a header, and `n_dropped` counts unlabelled rows."""
    name, values, n_values = words(column.name), column.present, len(column.sizes)
    if column.reading.kind == "date" or column.reading.unit or not column.is_whole or not n_values:
        return Role.FEATURE  # fractions are measurements, whatever their name
    if re.fullmatch(_PERSON, name) and n_values > 1 and not _is_flag(column):
        return Role.PERSON
    if re.fullmatch(_ID, name):
        return Role.ID if n_values >= FEW or n_values == len(values) else Role.CATEGORY
    if n_values >= FEW and (re.fullmatch(_ID_IF_MANY, name) or _is_spelled_as_id(column)):
        return Role.ID
    if column.is_category:
        names_rows = name in ("name", "full name") and not column.is_free_text
        return Role.ID if n_values >= FEW and (names_rows or n_values == len(values)) else Role.FEATURE
    if opens_rows and column.hardly_repeats and n_values >= FEW and np.median(values) >= 1e5:
        return Role.ID
    is_dense = 0 <= values.min() <= 1 + n_dropped and values.max() <= 1.1 * (len(column.values) + n_dropped)
    counts_rows = is_dense and FEW <= n_values == len(values) and 2 * n_values > len(column.values)
    is_index = re.fullmatch(_SERIAL, name) and column.hardly_repeats
    return Role.INDEX if counts_rows or is_index or re.fullmatch("unnamed(1| 0.*)", name) else Role.FEATURE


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
    rows = np.arange(len(columns[0]))
    filled = (np.where(np.isnan(own), np.nanmax(own, initial=0) + 1 + rows, own) for own in columns)
    codes = [np.unique(values, return_inverse=True)[1] for values in filled]
    first_rows = np.concatenate([np.unique(own, return_index=True)[1][own] for own in codes])
    links = coo_array((np.ones(len(first_rows)), (np.tile(rows, len(codes)), first_rows)), (len(rows),) * 2)
    return csgraph.connected_components(links, directed=False)[1].astype(np.intp) if codes[1:] else codes[0]


def stem_codes(cells: pd.Series) -> np.ndarray | None:
    """Returns one code for `309_1` and `309_2`, if most IDs end in such a number and there are many stems."""
    if cells.dtype.kind == "f" or cells.str.fullmatch(r"\s*\S+[_-]\d\d?\s*").mean() <= 0.5:
        return None
    stems = categorise(cells.str.replace(r"[_-]\d\d?\s*$", "", regex=True))
    return stems.codes if len(stems.names) >= FEW else None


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
