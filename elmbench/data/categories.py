"""Labels, groups and text columns as codes, in an order that no file format changes."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from elmbench.core.arrays import Vector
from elmbench.data.numbers import BLANK
from elmbench.data.table import as_text, distinct_cells, listed

TRUTH_WORDS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}
_CODES_BESIDE = {"NA": "[A-Z][A-Z0-9]{1,5}", "Na": "[A-Z][a-z]?", "na": "[a-z]{2}"}  # as EU, Ca and eu
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")


class Categories(NamedTuple):
    codes: Vector  # NaN where a cell is empty
    names: tuple[str, ...]
    merged: str = ""  # the spellings that were read as another


def are_numbers(names: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, names))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Returns a sort key that puts s2 before s10."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def categorise(cells: pd.Series | list[str], exact: bool = False, gaps_declared: bool = False) -> Categories:
    """Unless `exact`, spellings such as `Yes`, `yes` and `yes.` are one category, named by the commonest."""
    positions, text = distinct_cells(pd.Series(cells))
    text = list(map(_spelling, text))
    counts: Counter[str] = Counter()
    for name, count in zip(text, np.bincount(positions).tolist(), strict=True):
        counts[name] += count
    blank = {""} if gaps_declared else {"", "?"} if exact else _gap_words(counts)
    filled = [name for name, _ in counts.most_common() if name.lower() not in blank]
    commonest: dict[str, str] = {}
    named = {name: commonest.setdefault(_folded(name, exact), name) for name in filled}
    names = sorted(commonest.values(), key=natural_order)
    if are_numbers(names):
        names.sort(key=_value)
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of[named[name]] if name in named else np.nan for name in text], float)
    merged = sorted(f"{name!r} as {usual!r}" for name, usual in named.items() if name != usual)
    return Categories(codes[positions], tuple(names), listed(merged))


def known_codes(cells: pd.Series, names: list[str], exact: bool, gaps_declared: bool) -> Vector:
    """Returns each cell's position in `names`. A category that isn't among them gets `len(names)`."""
    code_of = {_folded(name, exact): code for code, name in enumerate(names)}
    if cells.dtype.kind == "f":  # as a number, the code 007 has lost its zeros
        numbers = {code: _value(name) for code, name in enumerate(names) if _NUMBER.fullmatch(name)}
        code_of = dict(zip(as_text(pd.Series(numbers, dtype=float)), numbers, strict=True)) | code_of
    blank = {""} if gaps_declared else {"", "?"} if exact else BLANK | {"-"}
    positions, text = distinct_cells(cells)
    unknown = {name: np.nan if name.lower() in blank else len(names) for name in text}
    codes = [code_of.get(_folded(_spelling(name), exact), unknown[name]) for name in text]
    return np.array(codes, float)[positions]


def _gap_words(counts: Counter[str]) -> frozenset[str]:
    """A minus beside a plus is a category, and so is a common NA beside codes such as EU and APAC."""
    blank = BLANK if "+" in counts else BLANK | {"-"}
    others = [name for name in counts if name.lower() not in blank and name.lower() != "other"]
    least = min([0.05 * counts.total(), *(counts[name] for name in others)])
    for word in [word for word in _CODES_BESIDE if counts[word] >= least]:
        codes = [name for name in others if re.fullmatch(_CODES_BESIDE[word], name)]
        if 2 * sum(name.lower() not in TRUTH_WORDS for name in codes) > len(others):
            return blank - {"na"}
    return blank


def _value(name: str) -> float:
    return float(name.replace(",", "."))


def _spelling(name: str) -> str:
    """A whole number is the same as 2, +2, 2.0 or 2e0. Other digits are text, so 1.10 and 01 stay as written."""
    if _NUMBER.fullmatch(name) and not re.match(r"[-+]?0\d|.*,\d{3}", name) and _value(name).is_integer():
        return str(int(_value(name)))
    return name


def _folded(name: str, exact: bool) -> str:
    """Letter case carries meaning in short codes, such as the letters a and A or the genotypes Aa and AA."""
    if exact:
        return name
    name = name.removesuffix(".").translate(_TYPOGRAPHY)
    return name.casefold() if len(name) > 2 or name.casefold() in ("no", "ok") else name
