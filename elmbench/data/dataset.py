"""A dataset as every reader hands it on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.data.schema import InputSchema, Reading, Schema, class_values
from elmbench.data.texts import NO_TEXTS, Texts
from elmbench.engine.copies import first_copies, first_with_text
from elmbench.engine.splits import joined_units


@dataclass(frozen=True, eq=False)
class Dataset:
    """A dataset as it was read. Encoding, imputing and scaling belong to each fold's training part.

    Attributes
    ----------
    features : ndarray of shape (n_rows, n_features)
        The unscaled values, with NaN for a gap. The columns in `categorical` hold the codes 0, 1, ….
        Columns of text come last, and hold the keys of `texts`.
    labels : ndarray of shape (n_rows,)
        Each row's position in `classes`, or the value of a numeric target.
    classes : tuple of str
        The names of the classes. It is empty for a numeric target.
    groups, order, test_rows : ndarray or None
        Each row's group, each row's time, and the test rows of a given split, where there are any.
    notes : tuple of str
        What the reader dropped, encoded or took as missing.

    Examples
    --------
    >>> from elmbench.winner import read_dataset
    >>> dataset = read_dataset(name="iris")
    >>> dataset.features.shape, len(dataset.classes)
    ((150, 4), 3)
    """

    name: str
    features: Matrix  # NaN where a value is missing; a category holds codes 0, 1, …
    labels: np.ndarray  # classes as 0 … C − 1, or the values of a numeric target
    classes: tuple[str, ...]  # empty for a numeric target
    title: str = ""
    groups: Labels | None = None  # rows with equal values stay in one fold
    categorical: tuple[int, ...] = ()  # the columns that hold codes
    images: bool = False
    origin: str = ""  # "snapshot", "OpenML 61" or a file's name, without its folder
    target: str = ""  # the label column
    notes: tuple[str, ...] = ()  # what the reader dropped or encoded
    test_rows: Indices | None = None  # of a given split, which trains on all the other rows
    order: Vector | None = None  # each row's time, where the past must predict what follows
    published_splits: dict[str, Indices] | None = None  # a suite's tune_train, tune_val, train0, test0 …
    is_own: bool = False  # the user's own data, and not a named set or a suite's
    dropped: tuple[str, ...] = ()  # the names of the columns that are no features
    group_column: str = ""  # where the groups came from
    order_column: str = ""
    schema: InputSchema | None = None  # how the reader read each column
    texts: Texts = NO_TEXTS

    @property
    def input_schema(self) -> InputSchema:
        """Says how to read new rows. Where no reader recorded it, the columns are x1, x2, … and hold numbers."""
        if self.schema:
            return replace(self.schema, marks_gaps=self.is_own)
        features = [Reading(f"x{column + 1}") for column in range(self.features.shape[1])]
        kind: Any = "category" if self.classes else "number"
        label = Reading(self.target or "y", kind, categories=list(self.classes), exact=True)
        file = Schema([reading.name for reading in (*features, label)], False, target=label.name)
        return InputSchema(file, features, label, class_values(self.classes), marks_gaps=self.is_own)

    @property
    def is_regression(self) -> bool:
        return not self.classes

    @cached_property
    def n_gap_columns(self) -> int:
        """Counts the 0/1 columns that mark the gaps of numbers, which only the user's own data gets."""
        return int(np.isnan(self.features[:, self.numeric]).any(axis=0).sum()) if self.is_own else 0

    @property
    def numeric(self) -> Indices:
        """The columns that hold neither codes nor the keys of texts."""
        return np.delete(np.arange(self.features.shape[1] - self.texts.n_columns), self.categorical)

    def units(self, rows: Indices | slice = slice(None), with_groups: bool = True) -> Labels:
        """Returns a number for each of these rows. They share one when groups, copies or repeated texts join them."""
        features, labels = self.features[rows], self.labels[rows]
        links = [first_with_text(keys, labels) for keys in self.texts.split(features)[1].T]
        links += [self.groups[rows]] if with_groups and self.groups is not None else []
        return joined_units(first_copies(features, labels), links)

    @cached_property
    def digest(self) -> str:
        """Returns a hash of all that a result depends on, whichever file it came from."""
        digest = hashlib.sha256(repr((self.features.shape, self.categorical, self.images)).encode())
        digest.update(np.ascontiguousarray(np.nan_to_num(self.features + 0.0, nan=np.inf), "<f8").data)
        for column in (self.labels, self.groups, self.test_rows, self.order):
            if column is not None:
                digest.update(column.astype("<f8" if column.dtype.kind == "f" else "<i8").data)
        if self.n_gap_columns:
            digest.update(b"the gaps are marked")  # the models get more columns than from a named set
        return digest.hexdigest()

    @cached_property
    def n_repeated(self) -> int:
        """Counts the rows that have the features of an earlier one."""
        rows = np.nan_to_num(self.features + 0.0, nan=np.inf)
        return len(rows) - len({row.tobytes() for row in rows})
