"""Dates and times of day, as seconds since 1970."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

_ISO = "ISO 8601"
_DAYS = [
    *(
        mark.join(order)
        for mark in "/.-"
        for year in ("%Y", "%y")
        for order in (("%d", "%m", year), ("%m", "%d", year))
    ),
    *(
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y-%m-%d",
        "%Y-%m",
        "%d %b %Y",
        "%d %B %Y",
        "%d-%b-%Y",
        "%d-%b-%y",
        "%b %d, %Y",
        "%B %d, %Y",
    ),
]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_FORMATS = [_ISO, *_DAYS, *_TIMES, *(f"{day} {time}" for day in _DAYS for time in _TIMES)]
_SHAPE = re.compile(
    r"\d{4}-\d\d|\d+[-/.]\d+[-/.]\d\d?|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}|\d\d?:\d\d"
)


def looks_like_date(cell: str) -> bool:
    return bool(_SHAPE.match(cell))


def date_readings(cells: Sequence[str]) -> list[dict[str, float]]:
    """The distinct readings that fit most cells. Two mean that day and month can't be told apart."""
    sample = cells[:: max(1, len(cells) // 4)]
    if 2 * sum(map(looks_like_date, sample)) <= len(sample):
        return []
    forms = (
        [_ISO]
        if len(_read(sample, _ISO)) == len(sample)
        else [form for form in _FORMATS if _read(sample, form)]
    )
    found = [_read(cells, form) for form in forms]
    most = max(map(len, found), default=0)
    best = [reading for reading in found if len(reading) == most and 2 * most > len(cells)]
    return [reading for index, reading in enumerate(best) if reading not in best[:index]]


def _read(cells: Sequence[str], form: str) -> dict[str, float]:
    seconds = {}
    for cell in cells:
        try:
            moment = datetime.fromisoformat(cell) if form == _ISO else datetime.strptime(cell, form)
        except ValueError:
            continue
        seconds[cell] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds
