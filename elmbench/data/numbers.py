"""Numbers as people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from elmbench.data.table import Column, plain

_SPREADSHEET_ERRORS = {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
BLANK = frozenset({"", "?", "na", "n/a", "<na>", "nan", "nat", "null", "\\n", *_SPREADSHEET_ERRORS})
# Among numbers these mean "no value" too. Among words they may well be categories.
_NO_NUMBER = BLANK | {"-", "--", "–", "—", ".", "..", "??", "none", "missing", "unknown", "n.a.", "n.d."}

_SPELLINGS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?|,\d+"),
}
_QUANTITY = re.compile(
    r"(?P<sign>[-+−–(]?) ?(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?(?P<end>[-)]?)"
    r" ?(?P<unit>(?:[%‰°$€£¥₹]|[^\W\d_])(?:[^\W\d_]|[/°.]){0,9}[23]?)?"
)


def is_no_number(cell: str) -> bool:
    return cell.lower() in _NO_NUMBER


def plain_reader(decimal: str | None, gaps: frozenset[str] = _NO_NUMBER) -> Callable[[str], float]:
    """The quick way to read a cell that is a gap or a bare number. It raises ValueError on any other."""

    def with_point(cell: str) -> float:
        try:
            if "_" not in cell:  # float() would read 1_2 as 12
                return float(cell)
        except ValueError:
            if cell.strip().lower() in gaps:
                return np.nan
        raise ValueError(cell)

    def with_comma(cell: str) -> float:
        if "." in cell:
            raise ValueError(cell)
        return with_point(cell.replace(",", "."))

    return with_comma if decimal == "," else with_point


def readings(cell: str) -> tuple[dict[str, float], str]:
    """The cell's value under each decimal mark that fits it, and its unit. `1,234` fits both."""
    if cell.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return dict.fromkeys(".,", np.inf), ""
    if zero := re.fullmatch(r"([$€£¥₹]) ?-|- ?([$€£¥₹])", cell):  # a spreadsheet's accounting format
        return dict.fromkeys(".,", 0.0), zero[1] or zero[2]
    match = _QUANTITY.fullmatch(cell)
    if not match or (match["sign"] == "(") != (match["end"] == ")"):
        return {}, ""
    sign = "-" if match["sign"] not in "+" or match["late_sign"] or match["end"] else ""
    values = {
        mark: float(
            sign + re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".") + (match["exponent"] or "")
        )
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(match["digits"])
    }
    return values, match["currency"] + (match["unit"] or "")


def usual_decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that a sample of a file's cells shows."""
    return decimal_mark(readings(plain(cell))[0] for cell in set(cells))


def decimal_mark_of_columns(columns: Iterable[Column]) -> str | None:
    return usual_decimal_mark(cell for column in columns if isinstance(column, list) for cell in column[:100])


def decimal_mark(cells: Iterable[dict[str, float]]) -> str | None:
    """The mark of most of the readings that only one mark fits."""
    votes = Counter(mark for values in cells if len(values) == 1 for mark in values)
    return votes.most_common(1)[0][0] if votes else None
