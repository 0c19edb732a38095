"""A table as a file holds it, before its columns are given a meaning."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Vector
from elmbench.errors import UserError

Column = Vector | Sequence[str]  # numbers, or cells that are still to be understood

MAX_VALUES = 250_000_000  # rows times columns: 2 GB in float64


@dataclass
class Schema:
    """What a training file tells the reader about later files of the same kind."""

    names: list[str]
    has_header: bool = True
    decimal: str | None = None
    target: str | None = None
    image_shape: tuple[int, ...] | None = None  # before `image_size` resized them


@dataclass
class Table:
    place: str  # the file's name
    names: list[str]
    columns: list[Column]
    lines: Sequence[int] = ()  # where each row stands in the file, if it has lines
    nominal: set[str] = field(default_factory=set)  # the columns that the file declares to be categories
    decimal: str | None = None  # the decimal mark, where the file as a whole shows it
    images: bool = False
    target: str | None = None  # the label column, where the file names one
    notes: list[str] = field(default_factory=list)
    has_header: bool = True  # otherwise the reader made the names up
    ends_in_empty_column: bool = False  # without a header, that may be a label left blank or only padding
    test_rows: Indices | None = None  # where one file holds a training part and a test part
    gaps_declared: bool = False  # the file or the user named the missing values, and they are now empty
    format: str = ""  # of the file
    image_shape: tuple[int, ...] | None = None  # where the file holds a stack of images
    read_cells: Callable[[int], Sequence[str]] | None = None  # reads a column of numbers again, as text

    def __post_init__(self) -> None:
        if not self.columns or not len(self.columns[0]):
            raise UserError(f"{self.place} has no rows of data. Check that it was saved in full.")
        self.lines = self.lines or range(1, len(self.columns[0]) + 1)

    @property
    def schema(self) -> Schema:
        return Schema(self.names, self.has_header, self.decimal, self.target, self.image_shape)

    @cached_property
    def distinct_names(self) -> list[str]:
        return distinct(self.names)

    def take(self, rows: Indices) -> "Table":
        """The table with only these rows."""

        def taken(cells: Any) -> Any:
            return cells[rows] if isinstance(cells, np.ndarray) else [cells[row] for row in rows.tolist()]

        read = self.read_cells
        columns, read_cells = list(map(taken, self.columns)), read and (lambda index: taken(read(index)))
        return replace(self, columns=columns, lines=taken(self.lines), test_rows=None, read_cells=read_cells)

    def as_written(self, index: int) -> Column:
        """The column as the file spells it, so that 1.1 and 1.10 differ. Binary formats give numbers."""
        column = self.columns[index]
        return self.read_cells(index) if self.read_cells and isinstance(column, np.ndarray) else column

    def find(self, name: str, setting: str) -> int:
        """The position of the column that `setting` names, forgiving letter case and punctuation."""
        for spelling in (str, _letters):
            found = [index for index, own in enumerate(self.names) if spelling(own) == spelling(name)]
            if len(found) == 1:
                return found[0]
            if found:
                raise UserError(f"{self.place} has {len(found)} columns named {name!r}. Rename all but one.")
        raise UserError(
            f"{self.place} has no column {name!r}. Its columns are: {listed(self.names, 30)}. "
            f"Pass one as {setting}."
        )

    def refuse(self, column: int, row: int, problem: str) -> UserError:
        cell = self.columns[column][row]
        shown = repr(cell[:40]) if isinstance(cell, str) else cell
        return UserError(
            f"{self.place}, row {self.lines[row]}, column {self.names[column]!r}: {shown} {problem}, "
            "or leave the column out with ignore=[NAME]."
        )


def check_size(place: str, rows: int, columns: int, remedy: str = "Take a sample of it.") -> None:
    if rows * columns > MAX_VALUES:
        raise UserError(f"{place} has {rows:,} × {columns:,} values; the limit is {MAX_VALUES:,}. {remedy}")


def distinct(names: Sequence[str]) -> list[str]:
    """A second column named `size` becomes `size.1`, as in pandas."""
    counters: dict[str, Iterator[int]] = defaultdict(count)
    return [f"{name}.{earlier}" if (earlier := next(counters[name])) else name for name in names]


def listed(names: Sequence[str], most: int = 6) -> str:
    """Names for a message, with the middle of a long list left out."""
    return ", ".join(names if len(names) <= most else [*names[: most - 1], "…", names[-1]])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, plain(name).casefold())) or name


def plain(text: str) -> str:
    """One spelling for accents, full-width letters and runs of white space."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())
