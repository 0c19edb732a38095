"""Parquet files."""

from collections.abc import Iterator
from typing import IO

import pandas as pd
from pyarrow import Array, types
from pyarrow.parquet import ParquetFile

from elmbench.data.table import Request, Table, check_size, frame_of_cells, plain, rows_per_chunk
from elmbench.errors import UserError

_MOST_ROWS = 10_000  # of a piece, since a cell of text may be of any length


def read_parquet(file: IO[bytes], request: Request) -> Iterator[Table]:
    stored = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    about, fields = stored.metadata, stored.schema_arrow
    # The values in lists count too, so the width is known before anything is unpacked.
    groups = map(about.row_group, range(about.num_row_groups))
    n_values = sum(group.column(index).num_values for group in groups for index in range(about.num_columns))
    width = n_values // max(about.num_rows, 1)
    check_size(1 if request.is_predicting else about.num_rows, width)
    # Only text comes back as a dictionary. That numbers were categories is known from what pandas noted.
    noted = fields.pandas_metadata or {"columns": [], "index_columns": []}
    nominal = {plain(field.name) for field in fields if types.is_dictionary(field.type)}
    nominal |= {plain(str(own["name"])) for own in noted["columns"] if own["pandas_type"] == "categorical"}
    # pandas stores a frame's index after its columns, where the label is looked for.
    order = [index for index, name in enumerate(fields.names) if not name.startswith("__index_level_")]
    order.sort(key=lambda index: fields.names[index] not in noted["index_columns"])
    row, widths = 1, set[int]()
    for batch in stored.iter_batches(min(_MOST_ROWS, rows_per_chunk(width))):
        frame = pd.concat([_columns(fields.names[index], batch[index]) for index in order], axis=1)
        if len(widths := widths | {frame.shape[1]}) > 1:
            raise UserError("it holds lists of several lengths. Save the file without them.")
        yield Table(frame_of_cells(frame, row), "Parquet", nominal=nominal)
        row += len(batch)


def _columns(name: str, cells: Array) -> pd.DataFrame:
    """Returns one column, or several where each cell is a list, as embeddings are stored."""
    if not types.is_nested(cells.type):
        # As text, whole numbers keep all their digits, and have the same type in every piece.
        return (cells.cast("string") if types.is_integer(cells.type) else cells).to_pandas().to_frame(name)
    if not hasattr(cells, "value_lengths") or len(cells.value_lengths().unique()) != 1 or cells.null_count:
        raise UserError(f"{name!r} holds {cells.type}, not lists of one length. Save the file without it.")
    return pd.DataFrame(_columns(name, cells.flatten()).to_numpy().reshape(len(cells), -1)).add_prefix(name)
