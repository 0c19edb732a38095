"""Parquet files, and the folders of them that Spark, Dask and Arrow write for one table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pyarrow import Array, FixedShapeTensorType, RecordBatch, types
from pyarrow.parquet import ParquetFile

from elmbench.data.cells import natural_order
from elmbench.data.table import Request, Table, check_size, frame_of_cells, plain, rows_per_chunk, with_index
from elmbench.errors import UserError

_MOST_ROWS = 10_000  # of a piece, since a cell of text may be of any length


def is_folder_of_parts(path: Path) -> bool:
    """Tells whether it holds one table as Parquet files, perhaps in subfolders such as `year=2024`."""
    is_marked = path.suffix == ".parquet" or "=" in path.name or (path / "_SUCCESS").exists()

    def is_part(entry: Path) -> bool:
        if entry.is_dir():
            return "=" in entry.name and is_folder_of_parts(entry)
        return entry.suffix == ".parquet" and (is_marked or bool(re.match(r"part[-.]\d", entry.name)))

    entries = [entry for entry in path.glob("*") if not entry.name.startswith(("_", "."))]
    return bool(entries) and all(map(is_part, entries))


def read_parts(folder: Path, request: Request) -> Iterator[Table]:
    """Reads the files in turn. A subfolder such as `year=2024` gives its rows a column."""
    from pyarrow.dataset import dataset, get_partition_keys

    if (folder / "_delta_log").exists():
        raise UserError("it is a Delta table, whose files may hold deleted rows. Save it as plain Parquet.")
    parts = dataset(folder, format="parquet", partitioning="hive").get_fragments()
    n_rows, names = 0, None
    for part in sorted(parts, key=lambda part: natural_order(part.path)):
        keys = get_partition_keys(part.partition_expression)
        shared = {key: "" if keys[key] is None else str(keys[key]) for key in sorted(keys)}
        with Path(part.path).open("rb") as file:
            for piece in read_parquet(file, request):
                frame = frame_of_cells(piece.frame.assign(**shared), n_rows + 1)
                if (names := names or set(frame)) != set(frame):
                    raise UserError("its files differ in their columns. Pass one of the files.")
                n_rows += len(frame)
                yield replace(piece, frame=frame)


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
    nominal |= {plain(str(note["name"])) for note in noted["columns"] if note["pandas_type"] == "categorical"}
    positions = [index for index, name in enumerate(fields.names) if name not in noted["index_columns"]]
    n_rows, widths = 0, set[int]()
    for batch in stored.iter_batches(min(_MOST_ROWS, rows_per_chunk(width))):
        frame = pd.concat([_columns(fields.names[index], batch[index]) for index in positions], axis=1)
        frame = with_index(frame, _index_levels(batch, noted, n_rows))
        if len(widths := widths | {frame.shape[1]}) > 1:
            raise UserError("it holds lists of several lengths. Save the file without them.")
        yield Table(frame_of_cells(frame, n_rows + 1), "Parquet", nominal=nominal)
        n_rows += len(batch)


def _index_levels(batch: RecordBatch, noted: dict[str, Any], first_row: int) -> Iterator[pd.Index]:
    """Yields these rows of the index that pandas saved: a level is a column, or only the ends of a range."""
    names = {note.get("field_name"): note["name"] for note in noted["columns"]}
    for level in noted["index_columns"]:
        if isinstance(level, dict):
            rows = pd.RangeIndex(first_row, first_row + len(batch), name=level["name"])
            yield level["start"] + level["step"] * rows
        elif level in batch.schema.names and level != "__null_dask_index__":
            yield pd.Index(_columns(level, batch[level])[level]).rename(names.get(level))


def _columns(name: str, cells: Array) -> pd.DataFrame:
    """Returns one column, or several where each cell is a list, as embeddings are stored."""
    if isinstance(cells.type, FixedShapeTensorType):
        cells = cells.storage
    if not types.is_nested(cells.type):
        # As text, whole numbers keep all their digits, and have the same type in every piece.
        return (cells.cast("string") if types.is_integer(cells.type) else cells).to_pandas().to_frame(name)
    if not hasattr(cells, "value_lengths") or len(cells.value_lengths().unique()) != 1 or cells.null_count:
        raise UserError(f"{name!r} holds {cells.type}, not lists of one length. Save the file without it.")
    return pd.DataFrame(_columns(name, cells.flatten()).to_numpy().reshape(len(cells), -1)).add_prefix(name)
