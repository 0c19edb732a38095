"""Dates and times of day."""

from typing import Any

import pandas as pd

ISO, DAY_FIRST, MONTH_FIRST = "ISO 8601", "%d/%m/%Y", "%m/%d/%Y"
# Each part of a date has these categories, in the order of their codes.
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
PARTS = {"month": list(map(str, range(1, 13))), "weekday": _WEEKDAYS, "hour": list(map(str, range(24)))}
DATE_SHAPE = r"\d{4}-\d\d|\d{8}T|\d+[-/.]\w+[-/.]\d|\d+ [A-Za-z]+ \d\d|[A-Za-z]+ \d+, \d|\d\d?:\d\d"
# The marks between a day, a month and a year are all turned into slashes before these are tried.
_DAYS = ["%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%d/%b/%y", "%b/%d/%Y", "%B/%d/%Y"]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_NO_DAY = pd.Timestamp("1900-01-01")  # the day of a time that comes without one
_ZONE = r"(:\d\d|T\d{6}|\.\d+) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"


def read_dates(cells: list[str], known: str = "") -> tuple[dict[str, Any], str]:
    """Returns the cells' seconds since 1970 under the key "", the codes of their PARTS, and their format.

    The format says whether the day comes first. It is empty if the cells leave that in doubt.
    `known` is the format of an earlier file.
    """
    text = pd.Series(cells, dtype="str")
    local = text.str.replace(_ZONE, r"\1", regex=True)
    is_iso = local.str.match(r"\d{4}-\d\d-\d\d|(19|20)\d\d-\d\d$|\d{8}(T|$)")
    moments, form = _parsed(local.where(is_iso), ["ISO8601"]), ISO
    shift = (_parsed(text[is_iso & (text != local)], ["ISO8601"]) - moments).fillna(pd.Timedelta(0))
    if moments.isna().any():
        by_order = _in_each_order(local[moments.isna()])
        day_first, month_first = by_order.values()
        form = next((order for order in by_order if known[:2] == order[:2] and "%m" in known), "")
        if not form or not by_order[form].count():
            form = DAY_FIRST if day_first.count() > month_first.count() else MONTH_FIRST
            if day_first.count() == month_first.count():
                form = ISO if day_first.equals(month_first) else ""
        moments = moments.fillna(by_order.get(form, day_first))
    seconds = (moments + shift - pd.Timestamp(0, unit="s")).dt.total_seconds()
    parts = [seconds, moments.dt.month - 1, moments.dt.day_of_week, moments.dt.hour]
    return dict(zip(["", *PARTS], (part.to_numpy(float) for part in parts), strict=True)), form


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
