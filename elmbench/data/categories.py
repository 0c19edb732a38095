"""Labels, groups and text columns as codes, in an order that no file format changes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Vector
from elmbench.data.numbers import BLANK
from elmbench.data.table import Column, listed, plain

TRUTH_WORDS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}
_CODES_BESIDE = {"NA": "[A-Z][A-Z0-9]{1,5}", "Na": "[A-Z][a-z]?", "na": "[a-z]{2}"}  # as EU, Ca and eu
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")


@dataclass
class Categories:
    codes: Vector  # NaN where a cell is empty
    names: tuple[str, ...]
    merged: str = ""  # the spellings that were read as another


def are_numbers(names: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, names))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts s2 before s10."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def as_text(column: Column) -> Sequence[str]:
    if not isinstance(column, np.ndarray):
        return column
    return ["" if value != value else repr(value).removesuffix(".0") for value in (column + 0.0).tolist()]


def categorise(column: Column, exact: bool = False, gaps_declared: bool = False) -> Categories:
    """Unless `exact`, spellings such as `Yes`, `yes` and `yes.` are one category, named by the commonest."""
    if isinstance(column, np.ndarray):
        gaps = np.isnan(column)
        values = np.unique(column[~gaps])
        return Categories(np.where(gaps, np.nan, np.searchsorted(values, column)), (*as_text(values),))

    counts = Counter(column)
    text = {cell: _spelling(cell) for cell, _ in counts.most_common()}
    blank = {""} if gaps_declared else {"", "?"} if exact else _gap_words(counts, text)
    text = {cell: name for cell, name in text.items() if name.lower() not in blank}
    commonest: dict[str, str] = {}
    named = {cell: commonest.setdefault(_folded(name, exact), name) for cell, name in text.items()}
    names = sorted(commonest.values(), key=natural_order)
    if are_numbers(names):
        names.sort(key=_value)
    position = {name: code for code, name in enumerate(names)}
    code_of = {cell: position[name] for cell, name in named.items()}
    merged = sorted({f"{text[cell]!r} as {name!r}" for cell, name in named.items() if text[cell] != name})
    codes = np.array([code_of.get(cell, np.nan) for cell in column], float)
    return Categories(codes, tuple(names), listed(merged))


def known_codes(column: Column, names: Sequence[str], exact: bool, gaps_declared: bool) -> Vector:
    """Each cell's position in `names`. A category that isn't among them gets `len(names)`."""
    position = {_folded(name, exact): code for code, name in enumerate(names)}
    if isinstance(column, np.ndarray):  # as a number, the code 007 has lost its zeros
        numbers = {code: _value(name) for code, name in enumerate(names) if _NUMBER.fullmatch(name)}
        position = dict(zip(as_text(np.array([*numbers.values()])), numbers, strict=True)) | position
    blank = {""} if gaps_declared else {"", "?"} if exact else BLANK | {"-"}
    cells = as_text(column)
    text = {cell: _spelling(cell) for cell in set(cells)}
    code_of = {
        cell: position.get(_folded(name, exact), np.nan if name.lower() in blank else len(names))
        for cell, name in text.items()
    }
    return np.array([code_of[cell] for cell in cells], float)


def _gap_words(counts: Counter[str], text: dict[str, str]) -> frozenset[str]:
    """A minus beside a plus is a category, and so is a common NA beside codes such as EU and APAC."""
    blank = BLANK if "+" in text.values() else BLANK | {"-"}
    others = {cell: name for cell, name in text.items() if name.lower() not in {*blank, "other"}}
    least = min([0.05 * counts.total(), *(counts[cell] for cell in others)])
    for word, code in _CODES_BESIDE.items():
        n_cells = sum(counts[cell] for cell, name in text.items() if name == word)
        codes = [name for name in others.values() if re.fullmatch(code, name)]
        n_codes = sum(name.lower() not in TRUTH_WORDS for name in codes)
        if 2 * n_codes > len(others) and n_cells >= least:
            return blank - {"na"}
    return blank


def _value(name: str) -> float:
    return float(name.replace(",", "."))


def _spelling(cell: str) -> str:
    """A whole number is the same as 2, +2, 2.0 or 2e0. Other digits are text, so 1.10 and 01 stay as written."""
    name = plain(cell)
    if _NUMBER.fullmatch(name) and not re.match(r"[-+]?0\d|.*,\d{3}", name) and _value(name).is_integer():
        return str(int(_value(name)))
    return name


def _folded(name: str, exact: bool) -> str:
    """Letter case carries meaning in short codes, such as the letters a and A or the genotypes Aa and AA."""
    if exact:
        return name
    name = name.removesuffix(".").translate(_TYPOGRAPHY)
    return name.casefold() if len(name) > 2 or name.casefold() in ("no", "ok") else name
