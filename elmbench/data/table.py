"""A data frame of cells, with what its file says about it, before the columns are given a meaning."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from elmbench.data.schema import Schema
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions
from elmbench.shell import command_line
from elmbench.wording import listed

MAX_VALUES = 250_000_000  # rows times columns: 2 GB in float64
MAX_MEGABYTES = {"text": 500, "workbook": 250, "MATLAB": 2000, "NumPy": 2000, "Parquet": 2000}
CHUNK_CELLS = 500_000  # of the pieces in which a file is read


@dataclass
class Table:
    """Each column of `frame` holds floats or text. Its index is the number of each row in the file."""

    frame: pd.DataFrame
    format: str = ""  # of the file; it is empty for data from Python
    place: str = "X"  # the file's name
    nominal: set[str] = field(default_factory=set)  # the columns that the file declares to be categories
    target: str | None = None  # the label column, where the file names one
    unwanted: list[str] = field(default_factory=list)  # the columns that the file says are no features
    decimal: str | None = None  # the decimal mark of the file as a whole
    is_decimal_given: bool = False  # the user named the mark, so no column may have another
    gaps_declared: bool = False  # the file or the user named the missing values, and they are now empty
    has_header: bool = True  # otherwise the reader made the names up
    has_units: bool = False  # a row of units stood below the header
    images: bool = False
    image_shape: tuple[int, ...] | None = None  # where the file holds a stack of images
    test: "Table | None" = None  # where one file holds a training part and a test part
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.frame.columns.tolist()

    @property
    def schema(self) -> Schema:
        return Schema(self.names, self.has_header, self.target, self.image_shape, self.has_units)

    def error(self, *problems: str) -> UserError:
        return UserError(f"{self.place}: {'. '.join(problems)}.")

    def find(self, name: str) -> str:
        """Returns the column that a setting names, forgiving letter case and punctuation."""
        found = [own for own in self.names if _letters(own) == _letters(name)]
        if name not in found and len(found) != 1:
            raise self.error(f"it has no column {name!r}", f"Its columns are: {listed(self.names, 30)}")
        return name if name in found else found[0]

    def own_names(self, names: Sequence[str]) -> dict[str, str]:
        """Returns the table's own spelling of each of `names` that it has, whatever its case and word breaks."""
        found = {name: name for name in names if name in self.frame}
        for key in (str.casefold, _without_breaks):  # the closer match comes first
            taken = set(found.values())
            others = {key(column): column for column in self.names if column not in taken}
            lacking = [name for name in names if name not in found]
            found |= {name: others.pop(key(name)) for name in lacking if key(name) in others}
        return {name: found[name] for name in names if name in found}

    def setting(self, key: str, values: list[str]) -> str:
        """Spells a list setting as the user has to type it, in a shell or in Python."""
        items = ",".join(repr(value) if "," in value else value for value in values)
        return command_line(f"{key}=[{items}]") if self.format else f"{key}={values}"


@dataclass
class Request:
    """What the reader of a format is asked for."""

    options: DataOptions
    like: Schema | None = None  # of the training file, when this one holds test rows or rows to predict
    is_predicting: bool = False  # then no row that has a value is skipped


def rows_per_chunk(width: int) -> int:
    return max(1, CHUNK_CELLS // max(width, 1))


def in_chunks(rows: Iterator[Any], width: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, rows_per_chunk(width))), [])


def frame_of_cells(frame: pd.DataFrame, first_row: int = 1) -> pd.DataFrame:
    """Gives any data frame the column types, the distinct names and the row numbers of a table."""
    names = distinct([plain(str(name)) for name in frame.columns])
    frame = frame.set_axis(names, axis=1).set_axis(range(first_row, first_row + len(frame)))
    return pd.DataFrame({name: _as_cells(values) for name, values in frame.items()})


def with_index(frame: pd.DataFrame, levels: Iterable[pd.Index]) -> pd.DataFrame:
    """Puts before the columns each level of an index that has a name or holds dates, and isn't among them.

    Dates without a name are called `index`, as pandas calls them.
    """
    named = {level.name: level for level in levels if level.name is not None or _holds_dates(level)}
    columns = {"index" if name is None else name: named[name].array for name in named if name not in frame}
    return pd.concat([pd.DataFrame(columns, frame.index), frame], axis=1) if columns else frame


def _holds_dates(level: pd.Index) -> bool:
    """Dates may also be text, as `read_csv` leaves them."""
    if level.inferred_type == "string":
        return bool(level.dropna().str.match(r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}\b").all())
    return level.inferred_type in ("datetime64", "datetime", "date", "period")


def _as_cells(values: pd.Series) -> pd.Series:
    """Turns a column of any type into floats, or into text in which a missing value is empty."""
    values = values.astype(object).infer_objects() if values.dtype in ("category", object) else values
    kind = values.dtype.kind
    if kind == "c":
        raise UserError(f"The column {values.name!r} holds complex numbers. Split it into two real ones.")
    if kind == "f" or (kind in "iu" and not values.abs().ge(2**53).any()):  # longer whole numbers are IDs
        return values.astype(float)
    if values.dtype == object:
        values = values.map(lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell)
    return values.dt.total_seconds() if kind == "m" else values.astype("str").fillna("")


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Returns each cell's position among the distinct cells, and those as plain text."""
    positions, found = pd.factorize(cells, use_na_sentinel=False)
    return positions, [plain(cell) for cell in as_text(found)]


def as_text(cells: pd.Series | pd.Index) -> list[str]:
    """Returns text as it is, and numbers as a file would spell them."""
    if cells.dtype.kind != "f":
        return cells.tolist()
    return ["" if value != value else repr(value + 0.0).removesuffix(".0") for value in cells.tolist()]


def check_size(rows: int, columns: int, remedy: str = "Take a sample of it.") -> None:
    if rows * columns > MAX_VALUES:
        raise UserError(f"there are {rows:,} × {columns:,} values; the limit is {MAX_VALUES:,}. {remedy}")


def check_bytes(n_bytes: int, kind: str) -> None:
    if n_bytes > (limit := MAX_MEGABYTES[kind]) * 1e6:
        raise UserError(f"unpacked, it is over the limit for a {kind} file, {limit:,} MB. Take a sample.")


def distinct(names: Sequence[str]) -> list[str]:
    """A second column named `size` becomes `size.1`, as in pandas."""
    earlier = pd.Series(0, names).groupby(level=0).cumcount()
    renamed = [f"{name}.{count}" if count else name for name, count in earlier.items()]
    return distinct(renamed) if earlier.any() else renamed


def plain(text: str) -> str:
    """Gives accents, full-width letters and runs of white space one spelling."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())


def _without_breaks(name: str) -> str:
    """Gives `Customer Id` and `customer_id` one spelling. Signs stay, since `CD4+` and `CD4-` are two columns."""
    return re.sub(r"[ _]|(?<=[a-z])[-.](?=[a-z])", "", name.casefold())


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, plain(name).casefold())) or name
