"""A data frame's categories and dates as numbers, for an estimator that takes every column as a feature."""

from typing import Any

import pandas as pd

from elmbench.data.columns import parse_categories, parse_numbers, read_features
from elmbench.data.schema import Reading
from elmbench.data.table import Table, frame_of_cells
from elmbench.errors import UserError


def readings_of(X: Any) -> dict[int, Reading]:
    """Returns how to read each column that holds no numbers, by its position. Its type decides, and not its cells."""
    frame = _as_frame(X)
    kinds = {position: dtype.kind for position, dtype in enumerate(frame.infer_objects().dtypes)}
    positions = [position for position, kind in kinds.items() if kind not in "biufc"]
    table = _table(frame, positions)
    return {
        position: (parse_numbers if kinds[position] in "mM" else parse_categories)(table, name).reading
        for position, name in zip(positions, table.names, strict=True)
    }


def coded(X: Any, readings: dict[int, Reading]) -> Any:
    """Returns `X` with those columns as numbers. One that is too narrow is left for scikit-learn to refuse."""
    frame = _as_frame(X)
    if not readings or frame.shape[1] <= max(readings):
        return X
    try:
        values = read_features(_table(frame, list(readings)), list(readings.values()))
    except UserError as error:
        raise ValueError(str(error)) from None
    frame = frame.copy(deep=False)
    frame.isetitem(list(readings), values)
    return frame


def _as_frame(X: Any) -> pd.DataFrame:
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def _table(frame: pd.DataFrame, positions: list[int]) -> Table:
    """Names the columns by position, since scikit-learn checks the names. Every value counts as it is written."""
    cells = frame_of_cells(
        frame.iloc[:, positions].set_axis([f"column {at + 1}" for at in positions], axis=1)
    )
    return Table(cells, nominal=set(cells), gaps_declared=True)
