"""From a file to a `Table`. Each reader imports its library only when it is chosen.

A file's first bytes decide its format, not its extension: programs save text as `.xls`, and the field's
own files end in `.data`, `.tra` or nothing at all.
"""

import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from elmbench.data.formats.arff import is_arff, read_arff
from elmbench.data.formats.arrays import read_mat, read_numpy
from elmbench.data.formats.delimited import read_delimited
from elmbench.data.formats.libsvm import is_libsvm, read_libsvm
from elmbench.data.formats.streams import Request, binary_format, first_lines, open_text, unpacked
from elmbench.data.table import Column, Schema, Table, plain
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions

# The extensions by which a table is recognised in a folder, in order of preference.
SUFFIXES = (
    *(".csv", ".mat", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".npz", ".npy"),
)
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
MAX_MEGABYTES = {"text": 500, "workbook": 100, "MATLAB": 2000, "NumPy": 2000, "Parquet": 2000}
CHUNK_CELLS = 500_000  # of the pieces in which a large file is read
READER_OPTIONS = ("separator", "header", "decimal", "encoding", "sheet")  # each serves only some formats
_OPTIONS_OF = {
    "delimited text": ("separator", "header", "decimal", "encoding"),
    "ARFF": ("encoding",),
    "LIBSVM": ("encoding",),
    "workbook": ("sheet", "header", "decimal"),
    "Parquet": ("decimal",),
}
_MARKS = {",": ",", "comma": ",", ".": ".", "point": ".", None: None}


def read_table(path: Path, spec: DataOptions, like: Schema | None = None) -> Table:
    """The whole file. With `like`, its columns are found and named as those of the training file were."""
    (table,) = _read(path, spec, like, None)
    return table


def read_chunks(path: Path, spec: DataOptions, like: Schema | None = None) -> Iterator[Table]:
    """The file's rows in order, in pieces of bounded size. A workbook or an array file is one piece."""
    return _read(path, spec, like, CHUNK_CELLS)


def options_used(table: Table) -> Sequence[str]:
    """Those of READER_OPTIONS that have a meaning for the format that the table was read from."""
    return _OPTIONS_OF.get(table.format, ())


def format_suffix(path: Path) -> str:
    """The extension, without that of a compressed file: `.csv` for `table.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def table_name(path: Path) -> str:
    name = Path(path.stem) if path.suffix.lower() in COMPRESSED else path
    return plain(name.stem)


def with_options(table: Table, spec: DataOptions, like: Schema | None = None) -> Table:
    """Applies the settings that mean the same for every format."""
    if spec.missing is not None:
        words, read_cells = [str(word).strip() for word in spec.missing], table.read_cells
        table = replace(
            table,
            columns=[_emptied(column, words) for column in table.columns],
            read_cells=(lambda index: list(_emptied(read_cells(index), words))) if read_cells else None,
            gaps_declared=True,
        )
    if spec.image_size:
        from elmbench.data.formats.pixel_rows import resized

        table = resized(table, spec, like)
    return table


def _read(path: Path, spec: DataOptions, like: Schema | None, chunk_cells: int | None) -> Iterator[Table]:
    if spec.decimal not in _MARKS:
        raise UserError(f"decimal={spec.decimal} is no decimal mark. Pass decimal=comma or decimal=point.")
    request = Request(path.name, replace(spec, decimal=_MARKS[spec.decimal]), like, chunk_cells)
    most = None if chunk_cells else max(MAX_MEGABYTES.values())
    with _explained(path.name), unpacked(path, most) as file:
        kind, megabytes = binary_format(file, format_suffix(path)), file.stat().st_size / 1e6
        if not megabytes:
            raise UserError(f"{path.name} is empty. Check that it was saved in full.")
        if megabytes > MAX_MEGABYTES[kind] and not (chunk_cells and kind in ("text", "Parquet")):
            raise UserError(
                f"{path.name} holds {megabytes:,.0f} MB; the limit for a {kind} file is "
                f"{MAX_MEGABYTES[kind]:,}. Take a sample of it."
            )
        for table in _read_format(file, kind, request):
            table.format = table.format or kind
            yield with_options(table, spec, like)


def _read_format(file: Path, kind: str, request: Request) -> Iterator[Table]:
    if kind == "workbook":
        from elmbench.data.formats.workbook import read_workbook

        yield read_workbook(file, request)
    elif kind == "Parquet":
        from elmbench.data.formats.parquet import read_parquet

        yield from read_parquet(file, request)
    elif kind != "text":
        yield read_mat(file, request) if kind == "MATLAB" else read_numpy(file, request)
    else:
        with open_text(file, request) as text:
            lines = first_lines(text, request.place)
            if is_arff(lines) or format_suffix(Path(request.place)) == ".arff":
                yield from read_arff(text, request)
            elif is_libsvm(lines) and not request.options.separator:
                yield from read_libsvm(text, request)
            else:
                yield from read_delimited(text, request)


@contextmanager
def _explained(place: str) -> Iterator[None]:
    """Turns a library's complaint about a damaged file into one line."""
    try:
        yield
    except UnicodeError as error:
        raise UserError(
            f"{place} is not all in one encoding ({error}). Name the right one, as in encoding=cp1250."
        ) from error
    except PermissionError as error:
        raise UserError(f"{place} can't be read ({error.strerror}). Check its permissions.") from error
    except (ValueError, OverflowError, OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{place} can't be read ({' '.join(str(error).split())}). Save it again.") from error


def _emptied(column: Column, words: list[str]) -> Column:
    """The column without the cells that are one of `words`. As numbers, -999.0 is -999."""
    numbers = {number for word in words if (number := _number(word)) is not None}
    if isinstance(column, np.ndarray):
        return np.where(np.isin(column, list(numbers)), np.nan, column)
    gaps = {cell for cell in set(column) if cell.strip() in words or (numbers and _number(cell) in numbers)}
    return ["" if cell in gaps else cell for cell in column]


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return None
