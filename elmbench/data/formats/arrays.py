"""MATLAB and NumPy files: samples and their labels, one matrix, or an array for each column."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.data.formats.header import names_by_position
from elmbench.data.formats.streams import Request
from elmbench.data.identifiers import is_named_as_id
from elmbench.data.table import Column, Table, check_size, counted, listed
from elmbench.errors import UserError

Arrays = dict[str, np.ndarray]

_FEATURES = ("fea", "x", "data", "features", "images", "arr_0")
_LABELS = ("gnd", "y", "labels", "label", "target", "targets", "class", "arr_1")
_PARTS = {
    "train": "training|train|trn|tr",
    "validation": "validation|valid|val",
    "test": "testing|test|tst|te|ts|t",
}


def read_mat(path: Path, request: Request) -> Table:
    from pymatreader import read_mat
    from scipy.io.matlab import MatReadError

    try:
        with warnings.catch_warnings(action="ignore"):  # what it can't read is named below
            stored = read_mat(path)
    except (MatReadError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError) as error:
        raise ValueError(error) from error
    return _with_split(_flattened(stored, request.place), request)


def read_numpy(path: Path, request: Request) -> Table:
    try:
        with path.open("rb") as file:
            stored = np.load(file)
            arrays = {"data": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except (ValueError, NotImplementedError, SyntaxError, TokenError) as error:
        raise UserError(
            f"{request.place} can't be read safely ({error}). Save numbers, or text with astype(str)."
        ) from None
    return _with_split(_flattened(arrays, request.place), request)


def _flattened(stored: dict[str, Any], place: str) -> Arrays:
    """Each variable and each field of a struct as an array. What is no array gets the type `object`."""
    arrays: Arrays = {}
    for name, value in stored.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, dict):
            fields = _flattened(value, place)
            is_part = re.search("(?i)train|test|val", name) or fields.keys() & arrays.keys()
            arrays |= {f"{name}_{field}" if is_part else field: array for field, array in fields.items()}
        elif hasattr(value, "toarray"):
            check_size(place, *value.shape)
            arrays[name] = value.toarray()
        elif not name.startswith("__"):
            if isinstance(value, list):  # a cell array, in which [] is an empty cell
                value = ["" if isinstance(cell, np.ndarray) and not cell.size else cell for cell in value]
            try:
                arrays[name] = np.asarray(value)
            except ValueError:  # its cells differ in shape
                arrays[name] = np.full(len(value), None)
    return arrays


def _with_split(arrays: Arrays, request: Request) -> Table:
    """One table, whose last rows are the test rows where the file holds `x_train` and `x_test` or the like."""
    parts = _parts(arrays)
    training = parts.pop("train")
    table = _table(training, request)
    held_out = None
    for part, own in parts.items():
        more = _table(own, replace(request, like=table.schema))
        if not request.like and table.target and more.target is None:
            spare = [name for name in training if name not in table.names and _is_vector(training[name])]
            if likely := [
                name for name in spare if training[name].size == len(more.lines) != len(table.lines)
            ]:
                raise UserError(
                    f"{request.place}: {likely[0]} may hold the labels of its {part} part. "
                    "Name the arrays x_train, y_train, x_test and y_test."
                )
            table.notes.append(
                f"left out the {counted(len(more.lines), 'row')} of its unlabelled {part} part"
            )
            continue
        if more.names != table.names:
            raise UserError(
                f"{request.place} has {len(table.names):,} columns in its training part and "
                f"{len(more.names):,} in its {part} part. Save the same in both."
            )
        columns = list(map(_joined, table.columns, more.columns))
        held_out = np.arange(len(more.lines)) + len(table.lines)
        table = replace(table, columns=columns, lines=())
    return replace(table, test_rows=held_out)


def _joined(first: Column, second: Column) -> Column:
    joined = np.concatenate([first, second])
    return joined if joined.dtype.kind == "f" else joined.tolist()


def _parts(arrays: Arrays) -> dict[str, Arrays]:
    """The arrays of each part, under the names that they have in the training part."""
    parts = {"train": arrays}
    pooled: list[str] = []  # X beside X_train and X_test holds the rows of both
    for part in ("validation", "test"):
        pairs = {}
        for name in arrays:
            whole = [other for other in arrays if other.lower() in _stems(name, part)]
            training = [other for other in arrays if _stems(other, "train") & _stems(name, part)]
            # X and Xt are a split too, unless one is the other's transpose.
            if (found := training or whole) and not _is_transpose(arrays[name], arrays[found[0]]):
                pairs[found[0]] = name
                pooled += whole if training else []
        if any(arrays[name].ndim > 1 and not _is_vector(arrays[name]) for name in pairs.values()):
            parts[part] = {training: arrays[name] for training, name in pairs.items()}
            elsewhere = {*pairs.values(), *pooled}
            parts["train"] = {name: array for name, array in parts["train"].items() if name not in elsewhere}
    return parts


@cache
def _stems(name: str, part: str) -> set[str]:
    """What is left of a name without a word for `part` at its start or its end."""
    patterns = (rf"(?:{_PARTS[part]})_?(.*)", rf"(.*?)_?(?:{_PARTS[part]})")
    return {match[1] for pattern in patterns if (match := re.fullmatch(pattern, name.lower()))}


def _is_transpose(array: np.ndarray, other: np.ndarray) -> bool:
    return not _is_vector(array) and np.array_equal(array.T, other)


def _is_vector(array: np.ndarray) -> bool:
    return array.size > 1 and array.size in array.shape


def _table(arrays: Arrays, request: Request) -> Table:
    place, like = request.place, request.like
    usable = {name: array for name, array in arrays.items() if array.size > 1 and array.dtype != object}
    vectors = {name: array for name, array in usable.items() if _is_vector(array)}
    matrices = [name for name in usable if name not in vectors]
    unread = [name for name, array in arrays.items() if array.dtype == object]
    is_even = len(vectors) > 1 and len({array.size for array in vectors.values()}) == 1
    if is_even and not matrices and not unread:
        columns = list(map(_column, vectors.values()))
        return Table(place, list(vectors), columns, target=_first(_LABELS, vectors))

    if like and len(usable) == len(vectors) == 1:  # one row to predict, or the rows of a single feature
        [(name, vector)] = vectors.items()
        return _unlabelled(name, vector.reshape((-1, 1) if len(like.names) == 2 else (1, -1)), request)

    wanted = like.target if like else request.options.target
    named = _first([str(wanted).lower()], usable) if wanted else None
    target = named or _first(_LABELS, arrays)
    if not target and len(vectors) == 1 and not (like and vectors.keys() & like.names):
        (target,) = vectors
    others = [name for name in matrices if name != target]
    samples = others[0] if len(others) == 1 else _first(_FEATURES, others)
    if samples and not target and (like or len(usable) == 1) and (like or not unread):
        return _unlabelled(samples, usable[samples], request)
    if not target or not samples or target in unread:
        shapes = [
            f"{name} {'(unreadable)' if name in unread else array.shape}" for name, array in arrays.items()
        ]
        remedy = "Name the samples X or fea." if target else "Name the labels with target=NAME."
        remedy = "Save them as plain matrices, and text labels with cellstr." if unread else remedy
        raise UserError(
            f"{place}: can't tell the samples and their labels. "
            f"Its arrays are: {listed(shapes, 12) or 'none'}. {remedy}"
        )

    labels = _column(vectors[target] if target in vectors else _from_one_hot(place, target, arrays[target]))
    features = _rows(f"{place}: {samples}", arrays[samples], len(labels))
    if rivals := [name for name in others if _holds_other_rows(arrays[name], features, vectors.values())]:
        raise UserError(
            f"{place}: {rivals[0]} looks like more rows of {samples}. Name the arrays x_train, y_train, "
            "x_test and y_test, or save them as one."
        )
    options = request.options
    settings = {str(name).lower() for name in (options.groups, options.order, *options.keep, *options.ignore)}
    extra = [name for name in vectors if name != target and name.lower() in settings]
    if wrong := [name for name in extra if vectors[name].size != len(labels)]:
        raise UserError(
            f"{place}: {wrong[0]} doesn't have a value for each of the {len(labels):,} labels. Mend it."
        )
    # A vector of patients or subjects becomes the groups, as such a column of a table does.
    unnamed = [name for name in vectors if name not in (target, *extra) and vectors[name].size == len(labels)]
    if not like and not options.groups and (grouping := _first(["groups", "group"], unnamed)):
        raise UserError(
            f"{place}: {grouping} may say which rows belong together. "
            f"Pass groups={grouping} to keep them in one fold, or groups=none."
        )
    singular = {name: name.removesuffix("s") for name in unnamed if is_named_as_id(name.removesuffix("s"))}
    extra += singular
    table = _of_samples(place, samples, features)
    table.names += [*(singular.get(name, name) for name in extra), target]
    table.columns += [*(_column(vectors[name]) for name in extra), labels]
    # Where the user wrote target=y for the array y_train, the column takes the user's name.
    table.target = table.names[-1] = str(wanted) if named else target
    if unused := [name for name in [*usable, *unread] if name not in (samples, target, *extra)]:
        table.notes.append(f"left out the arrays {listed(unused)}")
    if like and len(like.names) == len(table.names):
        table.names, table.target = list(like.names), like.target
    return table


def _holds_other_rows(array: np.ndarray, features: np.ndarray, vectors: Iterable[np.ndarray]) -> bool:
    """Whether the array has the samples' columns, another number of rows, and labels for them."""
    lengths = {vector.size for vector in vectors} - {len(features), features[0].size}
    return len(array) in lengths and array.shape[1:] == features.shape[1:]


def _of_samples(place: str, name: str, samples: np.ndarray) -> Table:
    features = samples.reshape(len(samples), -1)
    names = [f"{name}{column + 1}" for column in range(features.shape[1])]
    table = Table(place, names, list(np.ascontiguousarray(features.T)))
    table.images = samples.ndim > 2 or _looks_like_pixels(features)
    table.image_shape = samples.shape[1:] if samples.ndim > 2 else None
    return table


def _unlabelled(name: str, array: np.ndarray, request: Request) -> Table:
    """A lone matrix is a table without a header. Where rows are to be predicted, it may lack the label."""
    like = request.like
    if array.ndim > 2 and not like:
        raise UserError(f"{request.place} holds only {name} {array.shape}. Save its labels beside it, as y.")
    if like and array[0].size not in (len(like.names), len(like.names) - 1) and array.ndim == 2:
        array = array.T if len(array) in (len(like.names), len(like.names) - 1) else array
    if array.dtype.kind in "US":
        table = Table(request.place, [], list(map(_column, array.T)))
    else:
        table = _of_samples(request.place, name, _rows(f"{request.place}: {name}", array, len(array)))
    table.names = names_by_position([f"column{index + 1}" for index in range(len(table.columns))], like)
    table.has_header = False
    return table


def _first(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """The first name that is wanted, as it stands or without a word such as `train`."""
    train = rf"^({_PARTS['train']})_?|_?({_PARTS['train']})$"
    by_lower = {re.sub(train, "", name.lower()): name for name in names}
    by_lower |= {name.lower(): name for name in names}
    return next((by_lower[name] for name in wanted if name in by_lower), None)


def _column(array: np.ndarray) -> Column:
    if array.dtype.kind in "biuf":
        return array.ravel().astype(float)
    return array.ravel().astype(str).tolist()


def _from_one_hot(place: str, name: str, array: np.ndarray) -> np.ndarray:
    if array.ndim == 2 and array.dtype.kind in "biuf":
        rows = array if array.shape[0] >= array.shape[1] else array.T
        if np.isin(rows, (-1, 0, 1)).all() and ((rows == 1).sum(axis=1) == 1).all():
            return rows.argmax(axis=1)
    raise UserError(
        f"{place}: {name} {array.shape} is not one class per sample. Name the labels with target=NAME."
    )


def _rows(place: str, array: np.ndarray, n_labels: int) -> np.ndarray:
    """The samples along the first axis, whether they ran along the first axis or the last."""
    if array.dtype.kind not in "biuf":
        raise UserError(f"{place} holds {array.dtype}, not real numbers. Save a table with text as CSV.")
    if n_labels not in (array.shape[0], array.shape[-1]):
        raise UserError(
            f"{place} has the shape {array.shape}, but there are {n_labels:,} labels. Save one per sample."
        )
    check_size(place, n_labels, array.size // n_labels)
    return (array if len(array) == n_labels else np.moveaxis(array, -1, 0)).astype(float)


def _looks_like_pixels(features: Matrix) -> bool:
    """At least 16×16 values in the range of pixels, where neighbours are much alike."""
    sample = features[:: max(1, len(features) // 200)]
    if features.shape[1] < 256 or not (sample.min() >= -1 and sample.max() <= 255):
        return False
    centred = sample - sample.mean(axis=0)
    return bool(np.sum(centred[:, 1:] * centred[:, :-1]) > 0.5 * np.sum(centred**2))
