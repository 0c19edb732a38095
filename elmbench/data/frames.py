"""Arrays and data frames as tables, so that Python's data is read exactly as a file's is."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from elmbench.data.assemble import assemble
from elmbench.data.cells import decimal_mark_of_frame
from elmbench.data.columns import read_features
from elmbench.data.dataset import Dataset
from elmbench.data.formats import FORMATS_OF, is_one_table, read_table, with_options
from elmbench.data.formats.margins import without_scribbles, without_totals
from elmbench.data.schema import InputSchema, Schema
from elmbench.data.table import Table, check_size, frame_of_cells, plain, with_index
from elmbench.errors import UserError, misaligned
from elmbench.files import expanded
from elmbench.settings.config import DataOptions, DatasetConfig
from elmbench.settings.schema import convert


def dataset_from_arrays(
    X: Any,
    y: Any = None,
    groups: Any = None,
    spec: DataOptions | None = None,
    name: str = "data",
    test: Any = None,
) -> Dataset:
    """Read arrays or a data frame by the rules by which a file is read.

    Parameters
    ----------
    X : array or DataFrame of shape (n_rows, n_columns)
        The raw values. Text, dates and gaps are handled as in a file. An index that has a name or holds dates
        is a column.
    y : array of shape (n_rows,) or str, default=None
        The labels, or the name of the column of `X` that holds them. By default the label is looked for in `X`.
    groups : array of shape (n_rows,) or str, default=None
        Rows that share a value here stay in one fold. It may also name a column of `X`.
    spec : DataOptions, default=None
        The settings that say what the columns are, such as `ignore` or `task`.
    name : str, default="data"
        The dataset's name in messages and tables.
    test : pair `(X, y)`, DataFrame or path, default=None
        The test rows of a given split. A data frame or a file holds the label's column too.

    Returns
    -------
    Dataset
        The features and labels, with the record of how each column was read.

    Examples
    --------
    >>> import pandas as pd
    >>> from elmbench.data.frames import dataset_from_arrays
    >>> X = pd.DataFrame({"weight": ["61 kg", "80 kg", "75 kg"], "town": ["Oslo", "Bern", "Oslo"]})
    >>> dataset = dataset_from_arrays(X, ["ill", "well", "well"])
    >>> dataset.features.tolist(), dataset.classes
    ([[61.0, 1.0], [80.0, 0.0], [75.0, 1.0]], ('ill', 'well'))
    """
    spec = _checked_options(spec or DataOptions())
    frame, table = _frame_and_table(X)
    names = table.names
    for setting, argument, values in (("groups", "groups", groups), ("target", "y", y)):
        if values is None:
            continue
        if getattr(spec, setting):
            raise UserError(f"{argument} and the setting {setting} are both given. Leave one out.")
        setattr(spec, setting, values if isinstance(values, str) else _append(table, X, values, argument))
    if table.has_header:  # it may come from a spreadsheet, and still hold the totals and the notes beside it
        table = without_totals(without_scribbles(table, spec))
    table = with_options(table, spec)
    dataset = assemble(table, name, spec, None if test is None else _test_table(test, table, spec))
    schema = dataset.input_schema
    if groups is not None and not isinstance(groups, str):
        schema = _without_column(schema, str(spec.groups))  # new rows come without it
    if dataset.classes and (dataset.target not in names or isinstance(X, pd.DataFrame)):
        labels = frame.iloc[:, names.index(dataset.target)] if dataset.target in names else y
        schema = replace(
            schema, class_values=_own_class_values(table, np.ravel(labels)[: len(table.frame)], schema)
        )
    return replace(dataset, title=name, origin="Python", is_own=True, schema=schema)


def _checked_options(options: DataOptions) -> DatasetConfig:
    """Returns a copy of the settings for reading, held to the rules of the command."""
    spec = convert({key: getattr(options, key) for key in vars(DataOptions())}, DatasetConfig, "")
    about_files = ("test", *FORMATS_OF, "image_size", "colour")
    if unusable := [key for key in about_files if getattr(spec, key) is not None]:
        raise UserError(f"{unusable[0]}= says how to read a file, but X is already in memory. Leave it out.")
    return spec


def _without_column(schema: InputSchema, column: str) -> InputSchema:
    file = replace(schema.file, names=[name for name in schema.file.names if name != column])
    return replace(schema, file=file, identifiers=[name for name in schema.identifiers if name != column])


def _test_table(test: Any, training: Table, spec: DataOptions) -> Table:
    if isinstance(test, str | PathLike):
        if not is_one_table(path := expanded(fspath(test))):
            raise UserError(f"test={test}: there is no such file.")
        return read_table(path, spec, replace(training.schema, target=spec.target))
    is_pair = isinstance(test, tuple | list) and len(test) == 2
    table = replace(table_from_frame(test[0] if is_pair else test, training.schema), place="test")
    if is_pair:
        if spec.target is None or spec.target in table.names:
            raise UserError("test is a pair, which needs y to be given and its first part to lack the label.")
        if not (table.has_header and training.has_header):  # then positions count
            names = [name for name in training.names if name not in (spec.target, spec.groups)]
            if len(names) != len(table.names):
                raise UserError(f"The X of test has {len(table.names)} columns, but X has {len(names)}.")
            table.frame.columns = names
        _append(table, test[0], test[1], "the y of test", spec.target)
    return with_options(table, spec)


def table_from_frame(X: Any, like: Schema | None = None) -> Table:
    """Columns without names of their own are called x1, x2, …. A stack of images gives a row for each.

    `like` describes the training data, if these are later rows.
    """
    return _frame_and_table(X, like)[1]


def _frame_and_table(X: Any, like: Schema | None = None) -> tuple[pd.DataFrame, Table]:
    """Returns the columns with the user's own values, and the table of their cells."""
    if sparse.issparse(X):
        check_size(*X.shape)
        X = X.toarray()
    images = isinstance(X, np.ndarray) and X.ndim > 2
    X = X.reshape(len(X), -1) if images else X
    if np.ndim(X) != 2 or not np.prod(np.shape(X)):
        raise UserError(f"X has the shape {np.shape(X)}. It needs a row per sample and a column per feature.")
    frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    has_header = frame.columns.tolist() != list(range(frame.shape[1]))
    frame = frame if has_header else frame.rename(columns=lambda index: f"x{index + 1}")
    is_by_position = like and not (has_header and like.has_header)
    frame = with_index(frame.reset_index(drop=True), _levels(frame.index, like if is_by_position else None))
    cells = frame_of_cells(frame)
    nominal = {name for name, kind in zip(cells, frame.dtypes, strict=True) if kind == "category"}
    decimal = decimal_mark_of_frame(cells)
    return frame, Table(cells, nominal=nominal, decimal=decimal, images=images, has_header=has_header)


def _levels(index: pd.Index, like: Schema | None) -> list[pd.Index]:
    """Returns the index's levels. Where positions count, `like` leaves out those that training didn't have."""
    levels = map(index.get_level_values, range(index.nlevels))
    return [level for level in levels if not like or plain(str(level.name or "index")) in like.names]


def _append(table: Table, X: Any, values: Any, argument: str, name: str | None = None) -> str:
    """Adds `y` or `groups` to the table of `X` as its last column, and returns the column's name."""
    n_rows = len(table.frame)
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise UserError(f"{argument} has the shape {np.shape(values)}, but X has {n_rows:,} rows.")
    if problem := misaligned(X, values, argument):
        raise UserError(problem)
    series = pd.DataFrame(values).iloc[:, 0]
    name = name or (plain(series.name) if isinstance(series.name, str) else argument)
    while name in table.frame:
        name += "_"
    table.frame = table.frame.join(frame_of_cells(series.to_frame(name)))
    table.nominal |= {name} if series.dtype == "category" else set()
    return name


def _own_class_values(table: Table, values: np.ndarray, schema: InputSchema) -> list[Any]:
    """Returns the classes as the user's `y` holds them, so that predictions can be compared with it."""
    codes = read_features(table, [schema.label])[:, 0]
    own = pd.Series(values).groupby(codes).agg(lambda spellings: spellings.value_counts().index[0]).tolist()
    own += schema.label.categories[len(own) :]  # those that only the test rows have
    return own if {type(value) for value in own} in ({str}, {bool}) else schema.class_values
