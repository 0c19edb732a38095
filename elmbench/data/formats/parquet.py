"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from elmbench.data.formats.streams import Request
from elmbench.data.numbers import decimal_mark_of_columns
from elmbench.data.table import Column, Table, check_size, plain
from elmbench.errors import UserError


def read_parquet(path: Path, request: Request) -> Iterator[Table]:
    with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        n_rows, width = file.metadata.num_rows, len(request.like.names) if request.like else 0
        size = request.chunk_rows(max(width, file.metadata.num_columns))
        if not size or not n_rows:
            check_size(request.place, n_rows, file.metadata.num_columns)
            yield _table(file.read(), request, 0)
            return
        done = 0
        for batch in file.iter_batches(size):
            yield _table(pa.Table.from_batches([batch]), request, done)
            done += len(batch)


def _table(stored: pa.Table, request: Request, done: int) -> Table:
    # pandas stores a frame's index after its columns, where the label is looked for.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    named = zip(stored.column_names, stored.columns, strict=True)
    names: list[str] = []
    columns: list[Column] = []
    for name, column in sorted(named, key=lambda pair: pair[0] not in index):
        if not name.startswith("__index_level_"):
            parts = _columns(f"{request.place}, column {name!r}", column.combine_chunks())
            names += [plain(name) + (str(part) if len(parts) > 1 else "") for part in range(len(parts))]
            columns += parts
    nominal = {plain(field.name) for field in stored.schema if pa.types.is_dictionary(field.type)}
    decimal = request.options.decimal or decimal_mark_of_columns(columns)
    lines = range(done + 1, done + len(stored) + 1)
    return Table(request.place, names, columns, lines, nominal, decimal)


def _columns(place: str, cells: pa.Array) -> list[Column]:
    """One column, or several where each cell is a list, as embeddings are stored."""
    kind = cells.type
    if pa.types.is_nested(kind):
        if not hasattr(cells, "value_lengths") or len(set(cells.value_lengths().to_pylist())) != 1:
            raise UserError(
                f"{place} holds {kind}, not values or lists of one length. Save the file without it."
            )
        (flat,) = _columns(place, cells.flatten())
        length = len(flat) // len(cells)
        return [flat[part::length] for part in range(length)]
    if (pa.types.is_integer(kind) or pa.types.is_floating(kind)) and not cells.null_count:
        values = np.from_dlpack(cells)  # to_numpy would import pandas
        if values.dtype.kind == "f" or np.abs(values).max(initial=0) < 2**53:
            return [values.astype(float)]
    if pa.types.is_duration(kind):
        return [cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")]
    if pa.types.is_floating(kind):
        return [np.array(cells.to_pylist(), float)]
    return [["" if cell is None else str(cell) for cell in cells.to_pylist()]]
