"""Numbers, dates, durations and categories, as people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmbench.core.arrays import Vector
from elmbench.data.table import as_text, distinct_cells, plain
from elmbench.wording import listed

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
ISO, DAY_FIRST, MONTH_FIRST = "ISO 8601", "%d/%m/%Y", "%m/%d/%Y"
# Each part of a date has these categories, in the order of their codes.
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
PARTS = {"month": list(map(str, range(1, 13))), "weekday": _WEEKDAYS, "hour": list(map(str, range(24)))}
DATE_SHAPE = r"\d{4}-\d\d|\d{8}T|\d+[-/.]\w+[-/.]\d|\d+ [A-Za-z]+ \d\d|[A-Za-z]+ \d+, \d|\d\d?:\d\d"
_ISO_SHAPE = r"\d{4}-\d\d-\d\d|(19|20)\d\d-\d\d$|\d{8}(T|$)"
# The marks between a day, a month and a year are all turned into slashes before these are tried.
_DAYS = ["%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%d/%b/%y", "%b/%d/%Y", "%B/%d/%Y"]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_NO_DAY = pd.Timestamp("1900-01-01")  # the day of a time that comes without one
_ZONE = r"(:\d\d|T\d{6}|\.\d+) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_TIME_UNITS = {
    **dict.fromkeys(["w", "week", "weeks"], "W"),
    **dict.fromkeys(["d", "day", "days"], "days"),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "hours"),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], "minutes"),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "seconds"),
    "ms": "milliseconds",
}
_AMOUNT_OF_TIME = rf"\d{{1,9}}(?:\.\d+)? ?(?:{'|'.join(_TIME_UNITS)})(?![a-z]),? ?"
_CLOCK = r"\+?\d+:\d\d:\d\d(?:\.\d+)?"
_DURATION = re.compile(rf"-?(?:(?:{_AMOUNT_OF_TIME})+(?:{_CLOCK})?|{_CLOCK})|0")
_TIME_OF_DAY = re.compile(r"([01]\d|2[0-4])([0-5]\d){1,2}")  # 0930 or 093000
TRUTH_WORDS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}
_CODES_BESIDE = {"NA": "[A-Z][A-Z0-9]{1,5}", "Na": "[A-Z][a-z]?", "na": "[a-z]{2}"}  # as EU, Ca and eu
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NUMBER = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][-+]?\d\d?)?")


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


def has_unit_of_time(cell: str) -> bool:
    """Tells whether the cell starts as `12h 29m` or `1 days 02:30:00` does."""
    return bool(re.match(f"-?{_AMOUNT_OF_TIME}", _duration_spelling(cell)))


def read_durations(cells: list[str]) -> Vector:
    """Returns the seconds in each cell. Only cells of the right form go to pandas, which would read `27,3` too."""
    text = pd.Series(map(_duration_spelling, cells), dtype=object)
    text = text.where(text.str.fullmatch(_DURATION), "")
    text = text.str.replace("[a-z]+", lambda unit: _TIME_UNITS[unit[0]], regex=True)
    return pd.to_timedelta(text, errors="coerce").dt.total_seconds().to_numpy(float)


def _duration_spelling(cell: str) -> str:
    """Turns ISO 8601's `PT1H30M` into `1h30m`. A lone capital, as in `3D` or `5M`, is no unit of time."""
    return cell if re.fullmatch(r"[\d.]+ ?[A-Z]", cell) else re.sub(r"^P(\d+D)?T", r"\1", cell).lower()


def are_padded_codes(cells: Iterable[str]) -> bool:
    """Tells whether the whole numbers among the cells are padded with zeros to one width, and are no times of day."""
    numbers = [cell for cell in cells if cell.isdecimal()]
    if len(set(map(len, numbers))) != 1 or not re.match(r"0\d", min(numbers)):
        return False
    stay_in_first_hour = max(numbers).startswith("00")  # as the codes 0001 to 0040 do
    return stay_in_first_hour or not all(map(_TIME_OF_DAY.fullmatch, numbers))


def order_of(date_format: str) -> str:
    """Returns DAY_FIRST or MONTH_FIRST, or ISO where the format says nothing on that. 0.2.0 stored other formats."""
    orders = {"%d": DAY_FIRST, "%m": MONTH_FIRST}
    return orders.get(date_format[:2], ISO) if "%m" in date_format else ISO


def orders_shown(cells: list[str]) -> Counter[str]:
    """Counts the cells that fit only DAY_FIRST, those that fit only MONTH_FIRST, and those that are ISO dates."""
    text = pd.Series(cells, dtype="str").str.replace(_ZONE, r"\1", regex=True)
    is_iso = text.str.match(_ISO_SHAPE)
    day_first, month_first = (moments.notna() for moments in _in_each_order(text[~is_iso]).values())
    shown = {ISO: is_iso, DAY_FIRST: day_first & ~month_first, MONTH_FIRST: month_first & ~day_first}
    return Counter({order: int(fits.sum()) for order, fits in shown.items() if fits.any()})


def read_dates(cells: list[str], known: str = "") -> tuple[dict[str, Vector], str]:
    """Returns the cells' seconds since 1970 under the key "", the codes of their PARTS, and their format.

    The format says whether the day comes first. It is empty if the cells leave that in doubt.
    `known` is a format that was settled before.
    """
    text = pd.Series(cells, dtype="str")
    local = text.str.replace(_ZONE, r"\1", regex=True)
    is_iso = local.str.match(_ISO_SHAPE)
    moments, form = _parsed(local.where(is_iso), ["ISO8601"]), ISO
    shift = (_parsed(text[is_iso & (text != local)], ["ISO8601"]) - moments).fillna(pd.Timedelta(0))
    if moments.isna().any():
        by_order = _in_each_order(local[moments.isna()])
        form = order_of(known) if order_of(known) in by_order else _better_order(*by_order.values())
        moments = moments.fillna(by_order.get(form, by_order[DAY_FIRST]))
    seconds = (moments + shift - pd.Timestamp(0, unit="s")).dt.total_seconds()
    parts = [seconds, moments.dt.month - 1, moments.dt.day_of_week, moments.dt.hour]
    return dict(zip(["", *PARTS], (part.to_numpy(float) for part in parts), strict=True)), form


def _better_order(day_first: pd.Series, month_first: pd.Series) -> str:
    """Returns the order that reads more cells, ISO if both read them alike, and nothing if it is in doubt."""
    if day_first.count() == month_first.count():
        return ISO if day_first.equals(month_first) else ""
    return DAY_FIRST if day_first.count() > month_first.count() else MONTH_FIRST


def _in_each_order(text: pd.Series) -> dict[str, pd.Series]:
    """Reads the cells once with the day before the month, and once with the month before the day."""
    days = text.str.replace(r"(^|[ T,]+)\d\d?:\d\d.*", "", regex=True)
    times = text.str.replace(r"^(?:[^:]*[ T,])?(\d\d?:\d\d.*)|.*", r"\1", regex=True)
    clock = _parsed(times.replace("", "00:00"), _TIMES) - _NO_DAY
    days = days.str.replace(r"[-., ]+", "/", regex=True).mask((days == "") & (times != ""), "1900/01/01")
    return {form: _parsed(days, [form, form.lower(), *_DAYS]) + clock for form in (DAY_FIRST, MONTH_FIRST)}


def _parsed(text: pd.Series, forms: list[str]) -> pd.Series:
    """Reads each cell by the first of the formats that fits it."""
    moments = pd.Series(pd.NaT, text.index, "datetime64[us]")
    for form in forms:
        found = pd.to_datetime(text[moments.isna()], format=form, errors="coerce", utc=True)
        moments = moments.fillna(found.dt.tz_localize(None).dt.as_unit("us"))
    return moments


class CodedColumn(NamedTuple):
    codes: Vector  # NaN where a cell is empty
    names: tuple[str, ...]
    merged: str = ""  # the spellings that were read as another


def are_numbers(names: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, names))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Returns a sort key that puts s2 before s10."""
    parts = re.split(r"(\d{1,100})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def categorise(cells: pd.Series | list[str], exact: bool = False, gaps_declared: bool = False) -> CodedColumn:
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
    return CodedColumn(codes[positions], tuple(names), listed(merged))


def known_codes(cells: pd.Series, names: list[str], exact: bool, gaps_declared: bool) -> Vector:
    """Returns each cell's position in `names`. A category that isn't among them gets `len(names)`."""
    code_of = {_folded(_spelling(name), exact): code for code, name in enumerate(names)}
    if cells.dtype.kind == "f" or are_padded_codes(names):  # as a number, or in a spreadsheet, 007 becomes 7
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
