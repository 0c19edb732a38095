"""The samples and the labels among the arrays of a MATLAB or NumPy file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd

from elmbench.data.formats.matlab import read_variables
from elmbench.data.identifiers import is_named_as_id
from elmbench.data.schema import Schema
from elmbench.data.table import Request, Table, check_size, frame_of_cells
from elmbench.errors import UserError
from elmbench.wording import listed

Arrays = dict[str, np.ndarray]

_FEATURES = ("fea", "x", "data", "features", "images", "arr_0")
_LABELS = ("gnd", "y", "labels", "label", "target", "targets", "class", "arr_1")
# The word for a part of a split stands at the start or the end of a name, and its short form after X or Y.
_PARTS = {
    "train": re.compile(r"(?i)^train(ing)?_?|_?train(ing)?$|(?<=^[xy])_?tr$"),
    "validation": re.compile(r"(?i)^val(id(ation)?)?(?!u)_?|_?val(id(ation)?)?$"),
    "test": re.compile(r"(?i)^test(ing)?_?|_?test(ing)?$|(?<=^[xy])_?te?$"),
}


def read_mat(file: IO[bytes], request: Request) -> Table:
    return _with_split(_flattened(read_variables(file)), request)


def read_numpy(file: IO[bytes], request: Request) -> Table:
    try:
        stored = np.load(file)
        arrays = {"data": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except Exception as error:  # a damaged header raises whatever Python's own parser does
        raise UserError(f"it can't be read safely ({error}). Save numbers, or text as astype(str).") from None
    return _with_split(_flattened(arrays), request)


def _flattened(stored: dict[str, Any]) -> Arrays:
    """Returns each variable and each field of a struct as an array. What is no array gets the type `object`."""
    arrays: Arrays = {}
    for name, value in stored.items():
        if isinstance(value, dict):
            fields = _flattened(value)
            is_part = re.search("(?i)train|test|val", name) or fields.keys() & arrays.keys()
            arrays |= {f"{name}_{field}" if is_part else field: array for field, array in fields.items()}
        elif not name.startswith("__"):
            arrays[name] = _as_array(value)
    return arrays


def _as_array(value: Any) -> np.ndarray:
    if hasattr(value, "toarray"):
        check_size(*value.shape)
        return value.toarray()
    if isinstance(value, list):  # a cell array, in which [] is an empty cell
        value = ["" if isinstance(cell, np.ndarray) and not cell.size else cell for cell in value]
    try:
        return np.asarray(value)
    except ValueError:  # its cells differ in shape
        return np.full(len(value), None)


def _with_split(arrays: Arrays, request: Request) -> Table:
    """Returns the training table, with a test table where the file holds `x_train` and `x_test` or the like."""
    parts: dict[str, Arrays] = defaultdict(dict)
    for name, array in arrays.items():
        parts[next((part for part, word in _PARTS.items() if word.search(name)), "")][name] = array
    found = [part for part in ("", *_PARTS) if any(map(_is_matrix, parts[part].values()))]
    training, *later = found[1:] if found[:2] == ["", "train"] else found or [""]
    table = _table(parts[training] if later else arrays, request)
    for part in later:
        more = _table(parts[part], replace(request, like=table.schema))
        if table.target and len(more.names) == len(table.names) - 1 and not more.target and not request.like:
            table.notes.append(f"left out the {len(more.frame):,} rows of its unlabelled {part} part")
        elif more.names != table.names:
            raise UserError(f"its {part} part has other columns than its training part. Save the same.")
        else:  # the validation rows join the training rows if test rows follow
            frames = [table.frame, table.test.frame] if table.test else [table.frame]
            table = replace(table, frame=pd.concat(frames), test=more)
    return table


def _is_matrix(array: np.ndarray) -> bool:
    return array.size > 1 and array.size not in array.shape


class _Variables:
    """The arrays of a file, or of one part of its split, sorted by what they could be."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.unread = [name for name, array in arrays.items() if array.dtype == object]
        self.usable = {
            name: array for name, array in arrays.items() if array.size > 1 and array.dtype != object
        }
        self.vectors = {name: array.ravel() for name, array in self.usable.items() if not _is_matrix(array)}

    def are_columns(self) -> bool:
        """Tells whether all of them are vectors of one length."""
        lengths = set(map(len, self.vectors.values()))
        return len(self.vectors) == len(self.usable) > 1 and len(lengths) == 1 and not self.unread

    def is_one_matrix(self) -> bool:
        return [array.ndim for array in self.usable.values()] == [2] and not self.unread

    def label_name(self, request: Request) -> str | None:
        """Returns the array that was asked for, or one that is named as labels are, or the only vector."""
        only = min(self.vectors) if len(self.vectors) == 1 and not request.like else None
        return _first([_wanted_label(request).lower()], self.usable) or _first(_LABELS, self.arrays) or only

    def samples_name(self, label: str | None) -> str | None:
        """Returns the only matrix beside the labels, or the one that is named as samples are."""
        candidates = self.usable.keys() - self.vectors.keys() if len(self.usable) > 1 else self.usable
        others = [name for name in self.usable if name in candidates and name != label]
        return others[0] if len(others) == 1 else _first(_FEATURES, others)


def _table(arrays: Arrays, request: Request) -> Table:
    """Returns the table that the arrays make: as its columns, as a lone matrix, or as samples and labels."""
    found = _Variables(arrays)
    if found.are_columns():
        frame = frame_of_cells(pd.DataFrame(found.vectors))
        return Table(frame, "arrays", target=_first(_LABELS, found.vectors))
    label = found.label_name(request)
    samples = found.samples_name(label)
    if samples and label in found.usable:
        return _labelled(found, samples, label, request)
    if samples and not label and (request.like or found.is_one_matrix()):
        return _unlabelled(arrays[samples], request.like)
    shapes = listed([f"{name} {array.shape}" for name, array in found.usable.items()] + found.unread, 12)
    remedy = "Save plain matrices named X and y, and text labels with cellstr, or pass target=NAME."
    raise UserError(f"can't tell the samples and their labels. Its arrays are: {shapes}. {remedy}")


def _wanted_label(request: Request) -> str:
    return str(request.like.target if request.like else request.options.target)


def _labelled(found: _Variables, samples: str, label: str, request: Request) -> Table:
    """Returns the samples, then the vectors that say more about them, and then the labels."""
    like, vectors, wanted = request.like, found.vectors, _wanted_label(request)
    labels = vectors[label] if label in vectors else _from_one_hot(label, found.arrays[label])
    table = _of_samples(samples, found.arrays[samples], len(labels))
    beside = [name for name in vectors if name != label and len(vectors[name]) == len(labels)]
    extra = _extra_columns(beside, request)
    # Where the user wrote target=y for the array y_train, the column takes the user's name.
    table.target = wanted if _first([wanted.lower()], [label]) else label
    columns = {column: vectors[name] for name, column in extra.items()} | {table.target: labels}
    table.frame = frame_of_cells(pd.concat([table.frame, pd.DataFrame(columns)], axis=1))
    if unused := [name for name in [*found.usable, *found.unread] if name not in (samples, label, *extra)]:
        table.notes.append(f"left out the arrays {listed(unused)}")
    if like and len(like.names) == len(table.names):
        table.frame.columns, table.target = like.names, like.target
    return table


def _extra_columns(vectors: list[str], request: Request) -> dict[str, str]:
    """Returns a column's name for each vector that a setting names, or that holds IDs such as `subjects`."""
    options = request.options
    if not request.like and not options.groups and (name := _first(["groups", "group"], vectors)):
        raise UserError(f"{name} may say which rows belong together. Pass groups={name} or groups=none.")
    settings = {str(name).lower() for name in (options.groups, options.order, *options.keep, *options.ignore)}
    identifiers = {name: name.removesuffix("s") for name in vectors if is_named_as_id(name.removesuffix("s"))}
    return identifiers | {name: name for name in vectors if name.lower() in settings}


def _of_samples(name: str, array: np.ndarray, n_rows: int) -> Table:
    """Makes a row of each sample, whether they run along the first axis or the last."""
    if n_rows not in (array.shape[0], array.shape[-1]):
        raise UserError(f"{name} has the shape {array.shape}, but there are {n_rows:,} labels.")
    check_size(n_rows, array.size // n_rows)
    samples = array if len(array) == n_rows else np.moveaxis(array, -1, 0)
    rows = samples.reshape(n_rows, -1)
    frame = pd.DataFrame(rows * 1.0 if rows.dtype.kind in "bf" else rows, columns=range(1, rows.shape[1] + 1))
    shape = samples.shape[1:] if samples.ndim > 2 else None
    return Table(frame.add_prefix(name), "arrays", images=bool(shape) or _are_pixels(rows), image_shape=shape)


def _unlabelled(array: np.ndarray, like: Schema | None) -> Table:
    """A lone matrix is a table without a header. Where rows are to be predicted, it may lack the label."""
    if like and not _is_matrix(array):  # one row to predict, or the rows of a single feature
        array = array.reshape((-1, 1) if len(like.names) == 2 else (1, -1))
    is_turned = like and not like.names_for(array[0].size) and like.names_for(array[..., 0].size)
    table = _of_samples("column", array, array.shape[-1 if is_turned else 0])
    table.frame.columns = (like and like.names_for(len(table.names))) or table.names
    return replace(table, frame=frame_of_cells(table.frame), has_header=False)


def _first(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """Returns the first name that is wanted, as it stands or without a word such as `train`."""
    by_lower = {word.sub("", name.lower()): name for word in reversed(_PARTS.values()) for name in names}
    by_lower |= {name.lower(): name for name in names}
    return next((by_lower[name] for name in wanted if name in by_lower), None)


def _from_one_hot(name: str, array: np.ndarray) -> np.ndarray:
    rows = array if array.shape[0] >= array.shape[1] else array.T
    if rows.ndim == 2 and np.isin(rows, (-1, 0, 1)).all() and ((rows == 1).sum(axis=1) == 1).all():
        return rows.argmax(axis=1)
    raise UserError(f"{name} {array.shape} is not one class per sample. Name the labels with target=NAME.")


def _are_pixels(rows: np.ndarray) -> bool:
    """Tells whether there are at least 16×16 values in the range of pixels, and neighbours are much alike."""
    sample = rows[:: max(1, len(rows) // 200)]
    if rows.dtype.kind not in "biuf" or rows.shape[1] < 256 or not -1 <= sample.min() <= sample.max() <= 255:
        return False
    centred = sample - sample.mean(axis=0)
    return bool(np.sum(centred[:, 1:] * centred[:, :-1]) > 0.5 * np.sum(centred**2))
