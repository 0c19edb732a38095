"""Arrays and data frames as tables, so that Python's data is read exactly as a file's is."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from elmbench.data.assemble import assemble
from elmbench.data.columns import read_as
from elmbench.data.dataset import Dataset
from elmbench.data.formats import read_table, with_options
from elmbench.data.numbers import decimal_mark_of_columns
from elmbench.data.schema import InputSchema
from elmbench.data.table import Column, Table, check_size, distinct, plain
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.config import DataOptions, DatasetConfig

_ABOUT_FILES = ("test", "sheet", "separator", "header", "decimal", "encoding", "image_size", "colour")


def dataset_from_arrays(
    X: Any,
    y: Any = None,
    groups: Any = None,
    spec: DataOptions | None = None,
    name: str = "data",
    test: Any = None,
) -> Dataset:
    """`y` and `groups` hold a value for each row of `X`, or name one of its columns.

    `test` holds the rows of a given split: a pair `(X, y)`, or a data frame or a file with the label's column.
    """
    spec = DatasetConfig(**{key: getattr(spec or DataOptions(), key) for key in vars(DataOptions())})
    if unusable := [key for key in _ABOUT_FILES if getattr(spec, key) is not None]:
        raise UserError(f"{unusable[0]}= says how to read a file, but X is already in memory. Leave it out.")
    table = table_from_frame(X)
    named: dict[str, Any] = {}
    for setting, argument, values in (("groups", "groups", groups), ("target", "y", y)):
        if values is not None and getattr(spec, setting):
            raise UserError(f"{argument} and the setting {setting} are both given. Leave one out.")
        if values is not None:
            named[setting] = values if isinstance(values, str) else _append(table, values, argument)
    table = with_options(table, spec)
    spec = replace(spec, **named)
    dataset = assemble(table, name, spec, None if test is None else _test_table(test, table, spec))
    schema = dataset.input_schema
    if groups is not None and not isinstance(groups, str):  # new rows come without this column
        file = replace(schema.file, names=[own for own in schema.file.names if own != spec.groups])
        schema = replace(
            schema, file=file, identifiers=[own for own in schema.identifiers if own != spec.groups]
        )
    if dataset.classes and (y is not None or isinstance(X, pd.DataFrame)):
        index = table.distinct_names.index(dataset.target)
        own = X.iloc[:, index] if y is None or isinstance(y, str) else y
        schema = replace(schema, class_values=_own_class_values(table, index, np.ravel(own), schema))
    return replace(dataset, title=name, origin="Python", is_own=True, schema=schema)


def _test_table(test: Any, training: Table, spec: DataOptions) -> Table:
    if isinstance(test, str | PathLike):
        if not (path := expanded(fspath(test))).is_file():
            raise UserError(f"test={test}: there is no such file.")
        return read_table(path, spec, replace(training.schema, target=spec.target))
    is_pair = isinstance(test, tuple | list) and len(test) == 2
    table = replace(table_from_frame(test[0] if is_pair else test), place="test")
    if is_pair:
        if spec.target is None or spec.target in table.names:
            raise UserError("test is a pair, which needs y to be given and its first part to lack the label.")
        if not (table.has_header and training.has_header):  # then positions count
            names = [name for name in training.names if name not in (spec.target, spec.groups)]
            if len(names) != len(table.names):
                raise UserError(f"The X of test has {len(table.names)} columns, but X has {len(names)}.")
            table.names = names
        _append(table, test[1], "the y of test")
        table.names[-1] = spec.target
    return with_options(table, spec)


def table_from_frame(X: Any) -> Table:
    """Columns without names of their own are called x1, x2, …. A stack of images gives a row for each."""
    images = False
    if sparse.issparse(X):
        check_size("X", *X.shape)
        X = X.toarray()
    elif isinstance(X, np.ndarray) and X.ndim > 2:
        X, images = X.reshape(len(X), -1), True
    if np.ndim(X) != 2 or not np.prod(np.shape(X)):
        raise UserError(f"X has the shape {np.shape(X)}. It needs a row per sample and a column per feature.")
    frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    has_header = frame.columns.tolist() != list(range(frame.shape[1]))
    names = [plain(str(name)) if has_header else f"x{name + 1}" for name in frame.columns]
    columns = [_column(series) for _, series in frame.items()]
    nominal = {name for name, kind in zip(names, frame.dtypes, strict=True) if kind == "category"}
    decimal = decimal_mark_of_columns(columns)
    return Table("X", names, columns, nominal=nominal, decimal=decimal, images=images, has_header=has_header)


def table_like(X: Any, schema: InputSchema) -> Table:
    """New rows for a fitted model. If they or the training data have no column names, positions count."""
    table = with_options(table_from_frame(X), DataOptions(missing=schema.options.get("missing")))
    if table.has_header and schema.file.has_header:
        return table
    names = distinct(schema.file.names)
    unlabelled = [name for name in names if name != schema.label.name]
    for wanted in (unlabelled, [reading.name for reading in schema.features]):
        if len(wanted) == len(table.names):
            return replace(table, names=wanted)
    raise UserError(f"X has {len(table.names)} columns, but had {len(unlabelled)} in training.")


def _column(series: pd.Series) -> Column:
    series = series.infer_objects() if series.dtype == object else series
    kind = series.dtype.kind
    if kind == "c":
        raise UserError(f"The column {series.name!r} holds complex numbers. Split it into two real ones.")
    if kind == "m":
        series, kind = series.dt.total_seconds(), "f"
    if kind in "iuf":
        values = series.to_numpy(float, na_value=np.nan)
        if kind == "f" or not (np.abs(values) >= 2**53).any():  # longer whole numbers are IDs
            return values
    gaps = series.isna().tolist()
    return ["" if is_gap else str(cell) for cell, is_gap in zip(series.tolist(), gaps, strict=True)]


def _append(table: Table, values: Any, argument: str) -> str:
    """Adds `y` or `groups` to the table as its last column, and returns the column's name."""
    if np.shape(values) not in ((len(table.lines),), (len(table.lines), 1)):
        raise UserError(
            f"{argument} has the shape {np.shape(values)}. "
            f"It needs one value for each of the {len(table.lines):,} rows of X."
        )
    series = pd.DataFrame(values).iloc[:, 0]
    name = plain(series.name) if isinstance(series.name, str) else argument
    while name in table.names:
        name += "_"
    table.names.append(name)
    table.columns.append(_column(series))
    if series.dtype == "category":
        table.nominal.add(name)
    return name


def _own_class_values(table: Table, index: int, values: np.ndarray, schema: InputSchema) -> list[Any]:
    """The classes as the user's `y` holds them, so that predictions can be compared with it."""
    codes = read_as(table, index, schema.label)
    own = pd.Series(values).groupby(codes).agg(lambda spellings: spellings.value_counts().index[0]).tolist()
    own += schema.label.categories[len(own) :]  # those that only the test rows have
    return own if {type(value) for value in own} in ({str}, {bool}) else schema.class_values
