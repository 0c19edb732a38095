"""Which reader a table file needs. Each imports its library only when it is chosen."""

import zlib
from pathlib import Path
from zipfile import BadZipFile

from elmbench.config import DatasetConfig
from elmbench.data.delimited import read_delimited, read_text
from elmbench.data.matrices import read_mat, read_npz
from elmbench.data.table import Table, plain
from elmbench.errors import UserError

TEXT = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".mat", *TEXT[1:], *WORKBOOKS, *PARQUET, ".arff", ".npz")
MAX_MEGABYTES = dict.fromkeys((*TEXT, ".arff"), 500) | dict.fromkeys(WORKBOOKS, 100)  # parsed cell by cell


def format_suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".xz")).suffix.lower()


def table_name(path: Path) -> str:
    return plain(Path(path.name.removesuffix(".xz")).stem)


def read_table(path: Path, spec: DatasetConfig) -> Table:
    suffix = format_suffix(path) or ".csv"
    if suffix not in SUFFIXES:
        raise UserError(
            f"{path.name}: can't read {suffix} files. "
            f"Give a folder of images, or one of: {' '.join(sorted(SUFFIXES))}."
        )
    megabytes, limit = path.stat().st_size / 1e6, MAX_MEGABYTES.get(suffix, 2000)
    if not megabytes:
        raise UserError(f"{path.name} is empty. Check that it was saved in full.")
    if megabytes > limit:
        raise UserError(
            f"{path.name} has {megabytes:,.0f} MB; the limit for {suffix} is {limit:,}. Take a sample of it."
        )
    try:
        return _read(path, suffix, spec)
    except (ValueError, OverflowError, OSError, EOFError, BadZipFile, zlib.error) as error:
        reason = " ".join(str(error).split())
        raise UserError(f"{path.name} can't be read as a {suffix} file ({reason}). Save it again.") from error


def _read(path: Path, suffix: str, spec: DatasetConfig) -> Table:
    if suffix in WORKBOOKS:
        from elmbench.data.workbook import read_workbook

        return read_workbook(path, spec.sheet)
    if suffix in PARQUET:
        from elmbench.data.parquet import read_parquet

        return read_parquet(path)
    if suffix == ".arff":
        from elmbench.data.weka import read_arff

        return read_arff(read_text(path), path.name)
    if suffix == ".mat":
        return read_mat(path, spec)
    return read_npz(path, spec) if suffix == ".npz" else read_delimited(path)
