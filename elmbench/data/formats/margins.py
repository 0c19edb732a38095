"""What stands around the table of a spreadsheet: totals below it, and margins beside it."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from elmbench.data.cells import readings
from elmbench.data.columns import parse_numbers
from elmbench.data.formats.header import SAMPLE_ROWS, is_word
from elmbench.data.table import Request, Table, as_text, distinct, plain
from elmbench.settings.config import DataOptions
from elmbench.wording import listed

_SUMMARY = re.compile(r"(?i)\s*(grand |sub)?(totals?|sum|summe|gesamt|mean|average):?\s*")
_NO_NAME = re.compile(r"(unnamed|Unnamed: )\d+")  # what this reader and pandas make of a blank heading
_NEARLY_EMPTY = 0.2  # the largest share of a margin's cells that may be filled
_FEWEST_SUMMED = 5  # rows. With fewer, a row number such as 3 is the sum of those above.
_MOST_SUMS = 10  # the columns that are added up to tell a total
_ROUNDING = 0.005  # the share by which a total may differ from the sum of rounded fractions


def trimmed(table: Table, request: Request) -> Table:
    """Removes margins and closing totals, and names a later file's columns by position if need be."""
    if not request.like:
        table = without_scribbles(table, request.options)
    if not request.is_predicting:
        table = without_totals(table)
    return replace(table, frame=_without_padding(table, request))


def without_totals(table: Table) -> Table:
    while len(table.frame) > 1 and (_says_total(table) or _holds_sums(table)):
        note = f"skipped the totals in row {table.frame.index[-1]}"
        table = replace(table, frame=table.frame.iloc[:-1], notes=[*table.notes, note])
    return table


def without_scribbles(table: Table, options: DataOptions) -> Table:
    """Empties each column that has no name and few values, unless a setting names it."""
    wanted = {
        options.target,
        options.groups,
        options.order,
        *options.keep,
        *options.ignore,
        *options.categorical,
    }
    unnamed = [name for name in table.names if _NO_NAME.fullmatch(name) and name not in wanted]
    margins = [name for name in unnamed if 0 < _share_filled(table.frame[name]) <= _NEARLY_EMPTY]
    if not margins:
        return table
    note = f"skipped the margin in {listed(margins)}: no name and few values (keep= keeps it)"
    return replace(table, frame=table.frame.assign(**dict.fromkeys(margins, "")), notes=[*table.notes, note])


def _share_filled(cells: pd.Series) -> float:
    return float(np.mean([bool(cell.strip()) for cell in as_text(cells)]))


def _says_total(table: Table) -> bool:
    """Tells whether the last row's first word is one such as `Total` or `Average`, and no category."""
    name, word = next((pair for pair in table.frame.iloc[-1].items() if is_word(str(pair[1]))), ("", ""))
    return bool(_SUMMARY.fullmatch(word)) and table.frame[name].eq(word).sum() == 1


def _holds_sums(table: Table) -> bool:
    """Tells whether half the last row's numbers or more are the sums of those above. The rest may be means."""
    if len(table.frame) <= _FEWEST_SUMMED:
        return False
    # A total may be the only cell with a mark between thousands, so 1.731 counts in both its readings.
    cells = ((name, readings(plain(str(cell)))[0].values()) for name, cell in table.frame.iloc[-1].items())
    last = dict(islice(((name, list(values)) for name, values in cells if any(values)), _MOST_SUMS))

    def above(name: str, n_rows: int = len(table.frame)) -> np.ndarray:
        rows = replace(table, frame=table.frame.iloc[-n_rows - 1 : -1])
        return np.nan_to_num(parse_numbers(rows, name).values, posinf=0, neginf=0)

    # Small numbers of both signs can add up by chance, so one of the sums must be larger than the values
    # just above it. Asking that first also spares most tables a pass over all their rows.
    large = (name for name in last if np.abs(last[name]).max() > np.abs(above(name, SAMPLE_ROWS)).max())
    if not any(_adds_up_to(above(name), last[name]) for name in large):
        return False
    return 2 * sum(_adds_up_to(above(name), last[name]) for name in last) >= len(last)


def _adds_up_to(values: np.ndarray, totals: list[float]) -> bool:
    tolerance = _ROUNDING if (values % 1).any() else 0
    return bool(np.isclose(values.sum(), totals, rtol=tolerance, atol=0).any())


def _without_padding(table: Table, request: Request) -> pd.DataFrame:
    """Returns the cells without the empty columns at both ends, under the training file's names if they lack any."""
    frame, like, names = table.frame, request.like, table.names

    def is_used(name: str) -> bool:
        return not re.fullmatch(r"(unnamed|column)\d+", name) or _share_filled(frame[name]) > 0

    if like and table.has_header and (like.has_header or set(names) <= set(like.names)):
        return frame
    if not (like and like.names_for(len(names))):
        first, last = (next(filter(is_used, order), names[0]) for order in (names, names[::-1]))
        # Without a header, an empty last column may be a label left blank, so finding the label sees it.
        frame = frame.loc[:, first : last if table.has_header or like else None]
    known = like and like.names_for(frame.shape[1])
    return frame.set_axis(distinct(known), axis=1) if known else frame
