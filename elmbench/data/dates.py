"""Dates and times of day, as seconds since 1970."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

ISO = "ISO 8601"
_ORDERS = [("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%d", "%m", "%y"), ("%m", "%d", "%y"), ("%Y", "%m", "%d")]
_MONTH_NAMES = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
_DAYS = [*(mark.join(order) for mark in "/.-" for order in _ORDERS), "%Y-%m", *_MONTH_NAMES]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_FORMATS = [ISO, *_DAYS, *_TIMES, *(f"{day} {time}" for day in _DAYS for time in _TIMES)]
_SHAPE = re.compile(
    r"\d{4}-\d\d|\d+[-/.]\d+[-/.]\d\d?|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}|\d\d?:\d\d"
)


def looks_like_date(cell: str) -> bool:
    return bool(_SHAPE.match(cell))


def date_readings(cells: Sequence[str]) -> dict[str, dict[str, float]]:
    """The distinct readings that fit most cells, by format. Two mean that day and month can't be told apart."""
    sample = cells[:: max(1, len(cells) // 4)]
    if 2 * sum(map(looks_like_date, sample)) <= len(sample):
        return {}
    is_iso = len(read_dates(sample, ISO)) == len(sample)
    forms = [ISO] if is_iso else [form for form in _FORMATS if read_dates(sample, form)]
    found = {form: read_dates(cells, form) for form in forms}
    most = max(map(len, found.values()), default=0)
    best: dict[str, dict[str, float]] = {}
    for form, reading in found.items():
        if len(reading) == most and 2 * most > len(cells) and reading not in best.values():
            best[form] = reading
    return best


def read_dates(cells: Sequence[str], form: str) -> dict[str, float]:
    seconds = {}
    for cell in cells:
        try:
            moment = datetime.fromisoformat(cell) if form == ISO else datetime.strptime(cell, form)
        except ValueError:
            continue
        seconds[cell] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds
