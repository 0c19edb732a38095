"""Numbers as people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from elmbench.core.arrays import Vector

BLANK = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
# Among numbers these mean "no value" too. Among words they may well be categories.
NO_NUMBER = BLANK | {"-", "--", "–", "—", ".", "..", "??", "none", "missing", "unknown", "n.a.", "nd", "n.d."}
SPREADSHEET_ERROR = re.compile(r"#(div/0!|value!|ref!|num!|null!|name\?|nv)")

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
    lower = cell.lower()
    return lower in NO_NUMBER or bool(SPREADSHEET_ERROR.fullmatch(lower))


def plain_numbers(cells: Sequence[str], decimal: str | None) -> Vector | None:
    """The quick way through a column with no thousands marks or units; None if it has any."""
    text = "\n".join(cells)
    if "_" in text or (decimal == "," and "." in text):  # float() would read 1_2 as 12
        return None
    if decimal == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array([np.nan if cell in ("", "?", "NA") else float(cell) for cell in cells])
    except ValueError:
        return None


def readings(cell: str) -> tuple[dict[str, float], str]:
    """The cell's value under each decimal mark that fits it, and its unit. `1,234` fits both."""
    if cell.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return dict.fromkeys(".,", np.inf), ""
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


def decimal_mark(cells: Iterable[dict[str, float]]) -> str | None:
    """The mark of most of the readings that only one mark fits."""
    votes = Counter(mark for values in cells if len(values) == 1 for mark in values)
    return votes.most_common(1)[0][0] if votes else None
