"""Labels, groups and text columns as codes, in an order that no file format changes."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Labels
from elmbench.data.numbers import BLANK
from elmbench.data.table import Column, listed, plain

MISSING = -1
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")


@dataclass
class Categories:
    codes: Labels  # MISSING where a cell is empty
    names: tuple[str, ...]
    numeric: bool  # every name is a number
    merged: str = ""  # the spellings that were read as another


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts s2 before s10."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def categorise(column: Column, exact: bool = False) -> Categories:
    """Unless `exact`, spellings such as `Yes`, `yes` and `yes.` are one category, named by the commonest."""
    if isinstance(column, np.ndarray):
        present = ~np.isnan(column)
        values = np.unique(column[present]) + 0.0
        codes = np.where(present, np.searchsorted(values, column), MISSING)
        return Categories(codes, tuple(repr(value).removesuffix(".0") for value in values.tolist()), True)

    text = {cell: plain(cell) for cell, _ in Counter(column).most_common()}
    blank = frozenset({"", "?"}) if exact else BLANK
    if all(re.fullmatch("[A-Z]{2}|[?]?", name) for name in text.values()):
        blank = blank - {"na"}  # beside EU and SA it is a code like them
    if not exact and "+" not in text.values():
        blank = blank | {"-"}
    text = {cell: name for cell, name in text.items() if name.lower() not in blank}
    if all(_NUMBER.fullmatch(name) for name in text.values()):
        number = {cell: float(name.replace(",", ".")) for cell, name in text.items()}
        return categorise(np.array([number.get(cell, np.nan) for cell in column]))

    commonest: dict[str, str] = {}
    named = {
        cell: name if exact else commonest.setdefault(_folded(name), name) for cell, name in text.items()
    }
    names = tuple(sorted(set(named.values()), key=natural_order))
    position = {name: code for code, name in enumerate(names)}
    code_of = {cell: position[name] for cell, name in named.items()}
    merged = sorted({f"{text[cell]!r} as {name!r}" for cell, name in named.items() if text[cell] != name})
    return Categories(
        np.array([code_of.get(cell, MISSING) for cell in column], np.intp), names, False, listed(merged)
    )


def _folded(name: str) -> str:
    """Letter case carries meaning in short codes, such as the letters a and A or the genotypes Aa and AA."""
    name = name.removesuffix(".").translate(_TYPOGRAPHY)
    return name.casefold() if len(name) > 2 or name.casefold() in ("no", "ok") else name
