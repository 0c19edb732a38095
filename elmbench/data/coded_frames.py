"""A data frame's categories, dates and texts as numbers, for an estimator that takes every column as a feature."""

from typing import Any

import pandas as pd

from elmbench.data.assemble import holds_text
from elmbench.data.columns import parse_categories, parse_numbers, read_features, read_texts
from elmbench.data.schema import Reading
from elmbench.data.table import Table, frame_of_cells
from elmbench.data.texts import NO_TEXTS, Texts
from elmbench.errors import UserError


def readings_of(X: Any) -> dict[int, Reading]:
    """Returns how to read each column that holds no numbers, by its position.

    Its type decides, and its cells only whether strings are categories or text.
    """
    frame = _as_frame(X)
    kinds = {position: dtype.kind for position, dtype in enumerate(frame.infer_objects().dtypes)}
    positions = [position for position, kind in kinds.items() if kind not in "biufc"]
    table, readings = _table(frame, positions), {}
    for position, name in zip(positions, table.names, strict=True):
        column = (parse_numbers if kinds[position] in "mM" else parse_categories)(table, name)
        is_text = holds_text(column, frame.dtypes.iloc[position] == "category", is_kept=True)
        readings[position] = Reading(name, "text") if is_text else column.reading
    return readings


def coded(X: Any, readings: dict[int, Reading]) -> tuple[Any, Texts]:
    """Returns `X` with those columns as numbers, and its texts. Too narrow an `X` is left for scikit-learn."""
    frame = _as_frame(X)
    if not readings or frame.shape[1] <= max(readings):
        return X, NO_TEXTS
    table, features = _table(frame, list(readings)), list(readings.values())
    try:
        values = read_features(table, features)
    except UserError as error:
        raise ValueError(str(error)) from None
    frame = frame.copy(deep=False)
    frame.isetitem(list(readings), values)
    return frame, read_texts([table], features)


def _as_frame(X: Any) -> pd.DataFrame:
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def _table(frame: pd.DataFrame, positions: list[int]) -> Table:
    """Names the columns by position, since scikit-learn checks the names. Every value counts as it is written."""
    cells = frame_of_cells(
        frame.iloc[:, positions].set_axis([f"column {at + 1}" for at in positions], axis=1)
    )
    return Table(cells, nominal=set(cells), gaps_declared=True)
