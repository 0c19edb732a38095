"""Numbers as people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmbench.data.table import plain

_SPREADSHEET_ERRORS = {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
BLANK = frozenset({"", "?", "na", "n/a", "<na>", "nan", "nat", "null", "\\n", *_SPREADSHEET_ERRORS})
# Among numbers these mean "no value" too. Among words they may well be categories.
NO_NUMBER = BLANK | {"-", "--", "–", "—", ".", "..", "??", "none", "missing", "unknown", "n.a.", "n.d."}

_SPELLINGS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?|,\d+"),
}
_DIGITS_ONLY = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_QUANTITY = re.compile(
    r"(?P<sign>[-+−–(]?) ?(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?(?P<end>[-)]?)"
    r" ?(?P<unit>(?:[%‰°$€£¥₹]|[^\W\d_])(?:[^\W\d_]|[/°.]){0,9}[23]?)?"
)


def bare_numbers(cells: pd.Series, decimal: str | None) -> np.ndarray | None:
    """Reads a column quickly if each cell is a gap or a number without marks or units, and else gives None."""
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    text = pa.array(cells.array)
    if decimal == ",":  # a point may stand between thousands, so it must make the cast fail
        text = pc.replace_substring(pc.replace_substring(text, ".", "_"), ",", ".")
    if (values := cast_to_floats(text)) is not None:
        return values
    text = pc.ascii_lower(pc.ascii_trim_whitespace(text))
    return cast_to_floats(pc.if_else(pc.is_in(text, pa.array(NO_NUMBER, text.type)), None, text))


def cast_to_floats(text: pa.Array) -> np.ndarray | None:
    try:
        text[:100].cast(pa.float64())  # a cast that fails is slow, so the first cells are tried alone
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def readings(cell: str) -> tuple[dict[str, float], str]:
    """Returns the cell's value under each decimal mark that fits it, and its unit. `1,234` fits both."""
    if not (match := _QUANTITY.fullmatch(cell)) or (match["sign"] == "(") != (match["end"] == ")"):
        if zero := re.fullmatch(r"([$€£¥₹]) ?-|- ?([$€£¥₹])", cell):  # a spreadsheet's accounting format
            return dict.fromkeys(".,", 0.0), zero[1] or zero[2]
        is_infinite = cell.lower().lstrip("+-") in ("inf", "infinity", "∞")
        return dict.fromkeys(".,", np.inf) if is_infinite else {}, ""
    sign = "-" if match["sign"] not in "+" or match["late_sign"] or match["end"] else ""
    digits, exponent = match["digits"], match["exponent"] or ""
    marks = [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)]
    values = {mark: float(sign + digits.translate(_DIGITS_ONLY[mark]) + exponent) for mark in marks}
    return values, match["currency"] + (match["unit"] or "")


def decimal_mark(cells: Iterable[dict[str, float]]) -> str | None:
    """Returns the mark of most of the readings that only one mark fits."""
    votes = Counter(mark for values in cells if len(values) == 1 for mark in values)
    return votes.most_common(1)[0][0] if votes else None


def decimal_mark_of_frame(frame: pd.DataFrame) -> str | None:
    """Returns the decimal mark that the text in a table's first rows shows."""
    cells = set(frame.iloc[:, :50].head(100).to_numpy().ravel().tolist())
    return decimal_mark(readings(plain(cell))[0] for cell in cells if isinstance(cell, str))
