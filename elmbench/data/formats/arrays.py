"""Arrays: the samples and labels of MATLAB and NumPy files, and images that any table holds as rows of pixels."""

import re
import shutil
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pandas as pd

from elmbench.data.cells import bare_numbers
from elmbench.data.identifiers import is_named_as_id
from elmbench.data.label import find_label
from elmbench.data.schema import Schema
from elmbench.data.table import Request, Table, check_bytes, check_size, frame_of_cells, listed
from elmbench.errors import UserError
from elmbench.settings.config import DatasetConfig

Arrays = dict[str, np.ndarray]

_COMPRESSED = 15  # MATLAB's code for this type of variable
_FEATURES = ("fea", "x", "data", "features", "images", "arr_0")
_LABELS = ("gnd", "y", "labels", "label", "target", "targets", "class", "arr_1")
# The word for a part of a split stands at the start or the end of a name, and its short form after X or Y.
_PARTS = {
    "train": re.compile(r"(?i)^train(ing)?_?|_?train(ing)?$|(?<=^[xy])_?tr$"),
    "validation": re.compile(r"(?i)^val(id(ation)?)?(?!u)_?|_?val(id(ation)?)?$"),
    "test": re.compile(r"(?i)^test(ing)?_?|_?test(ing)?$|(?<=^[xy])_?te?$"),
}


def read_mat(file: IO[bytes], request: Request) -> Table:
    import h5py
    from pymatreader import read_mat
    from scipy.io.matlab import MatReadError, whosmat

    # The library takes only a path. What it warns that it can't read is named later.
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        with (path := Path(folder, "content.mat")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            if h5py.is_hdf5(path):
                shapes: list[Any] = []
                h5py.File(file).visititems(lambda _, item: shapes.append(getattr(item, "shape", ())))
            else:
                check_bytes(sum(_unpacked_sizes(file)), "MATLAB")
                shapes = [shape for _, shape, _ in whosmat(path)]  # these leave out the fields of structs
            for rows, *others in filter(None, shapes):  # they are checked before anything is unpacked
                check_size(rows, np.prod(others, dtype=object))
            stored = read_mat(path)
        except (MatReadError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError) as error:
            raise ValueError(error) from error
    return _with_split(_flattened(stored), request)


def _unpacked_sizes(file: IO[bytes]) -> Iterator[int]:
    """Yields the bytes of each compressed variable. A tag of eight bytes gives the type and size of what follows."""
    file.seek(126)
    order = {b"IM": "<u4", b"MI": ">u4"}.get(file.read(2))  # version 4 has no such mark, and no structs
    while order and (tag := file.read(8)):
        kind, size = np.frombuffer(tag, order).tolist()
        if (content := file.read(size)) and kind == _COMPRESSED:
            yield np.frombuffer(zlib.decompressobj().decompress(content, 8), order).tolist()[1]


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
            if isinstance(value, list):  # a cell array, in which [] is an empty cell
                value = ["" if isinstance(cell, np.ndarray) and not cell.size else cell for cell in value]
            if hasattr(value, "toarray"):
                check_size(*value.shape)
            try:
                arrays[name] = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
            except ValueError:  # its cells differ in shape
                arrays[name] = np.full(len(value), None)
    return arrays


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


def _table(arrays: Arrays, request: Request) -> Table:
    like, options = request.like, request.options
    usable = {name: array for name, array in arrays.items() if array.size > 1 and array.dtype != object}
    unread = [name for name, array in arrays.items() if array.dtype == object]
    vectors = {name: array.ravel() for name, array in usable.items() if not _is_matrix(array)}
    if len(vectors) == len(usable) > 1 and len(set(map(len, vectors.values()))) == 1 and not unread:
        return Table(frame_of_cells(pd.DataFrame(vectors)), "arrays", target=_first(_LABELS, vectors))

    wanted = str(like.target if like else options.target)
    named = _first([wanted.lower()], usable)
    target = named or _first(_LABELS, arrays) or (min(vectors) if len(vectors) == 1 and not like else None)
    others = [name for name in usable if name != target and (name not in vectors or len(usable) == 1)]
    samples = others[0] if len(others) == 1 else _first(_FEATURES, others)
    if samples and not target and (like or (len(usable) == 1 and not unread and usable[samples].ndim == 2)):
        return _unlabelled(usable[samples], like)
    if not samples or target not in usable:
        shapes = listed([f"{name} {usable[name].shape}" for name in usable] + unread, 12)
        remedy = "Save plain matrices named X and y, and text labels with cellstr, or pass target=NAME."
        raise UserError(f"can't tell the samples and their labels. Its arrays are: {shapes}. {remedy}")

    labels = vectors[target] if target in vectors else _from_one_hot(target, arrays[target])
    table = _of_samples(samples, usable[samples], len(labels))
    beside = [name for name in vectors if name != target and len(vectors[name]) == len(labels)]
    if not like and not options.groups and (name := _first(["groups", "group"], beside)):
        raise UserError(f"{name} may say which rows belong together. Pass groups={name} or groups=none.")
    # A vector of patients or subjects becomes the groups, as such a column of a table does.
    settings = {str(name).lower() for name in (options.groups, options.order, *options.keep, *options.ignore)}
    extra = {name: name.removesuffix("s") for name in beside if is_named_as_id(name.removesuffix("s"))}
    extra |= {name: name for name in beside if name.lower() in settings}
    # Where the user wrote target=y for the array y_train, the column takes the user's name.
    table.target = wanted if named else target
    columns = pd.DataFrame({own: vectors[name] for name, own in extra.items()} | {table.target: labels})
    table.frame = frame_of_cells(pd.concat([table.frame, columns], axis=1))
    if unused := [name for name in [*usable, *unread] if name not in (samples, target, *extra)]:
        table.notes.append(f"left out the arrays {listed(unused)}")
    if like and len(like.names) == len(table.names):
        table.frame.columns, table.target = like.names, like.target
    return table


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


def resized(table: Table, request: Request) -> Table:
    """Returns the table with its pixels at `spec.image_size`. Its other columns stay as they are."""
    from elmbench.data.images.pixels import resize_rows

    table, spec, like = replace(table, images=True), request.options, request.like
    rows, columns = spec.image_size or [0, 0]
    named = table.own_names([name for name in (spec.groups, spec.order, *spec.ignore) if name])
    others = {*named.values(), *table.unwanted, *filter(is_named_as_id, table.names)}
    table.target = like.target if like else find_label(table, DatasetConfig(target=spec.target), others)
    if not like or len(table.names) != np.prod(like.image_shape or ()):  # new rows may lack the label
        others.add(str(table.target))
    found = {name: bare_numbers(cells, table.decimal) for name, cells in table.frame.items()}
    pixels = {name: values for name, values in found.items() if values is not None and name not in others}
    if len(pixels) == rows * columns and table.image_shape in (None, (rows, columns)):
        return table
    values = np.array(list(pixels.values()), ndmin=2).T
    shape = table.image_shape or (like.image_shape if like else None) or _likely_shape(values)
    if not shape or np.prod(shape) != len(pixels) or not np.isfinite(values).all():
        raise table.error("image_size= needs complete images", "Leave it out, or ignore= the other columns")
    stack = values.reshape(len(values), *shape)
    planes = stack[:, None] if len(shape) == 2 else stack if shape[-1] > 4 else np.moveaxis(stack, -1, 1)
    height, width = planes.shape[-2:]
    if not table.image_shape and (height - width) * (rows - columns) < 0:  # MATLAB stores images by column
        rows, columns = columns, rows
    values = resize_rows(planes.reshape(-1, height * width), (height, width), (rows, columns))
    names = [f"pixel{position + 1}" for position in range(values.size // len(stack))]
    smaller = pd.DataFrame(values.reshape(len(stack), -1), table.frame.index, names)
    start, rest = table.names.index(next(iter(pixels))), table.frame.drop(columns=list(pixels))
    frame = pd.concat([rest.iloc[:, :start], smaller, rest.iloc[:, start:]], axis=1)
    notes = [*table.notes, f"resized the images from {height} × {width} to {rows} × {columns}"]
    return replace(table, frame=frame, image_shape=tuple(shape), notes=notes)


def _likely_shape(pixels: np.ndarray) -> tuple[int, ...] | None:
    """Returns the shape in which each line of pixels is most like the next. A square wins a close contest."""
    n_pixels, sample = pixels.shape[1], pixels[:: max(1, len(pixels) // 100)]
    widths = [own for own in range(2, n_pixels) if n_pixels % own == 0 and 1 <= 3 * n_pixels / own**2 <= 9]

    def difference(width: int) -> float:
        return np.abs(sample[:, width:] - sample[:, :-width]).mean() * (0.9 if width**2 == n_pixels else 1)

    if not (width := min(widths, key=difference, default=0)):
        return None
    height = n_pixels // width
    if 3 in (height / width, width / height):  # squares in colour, stored by plane or by pixel
        return (3, width, width) if height > width else (height, height, 3)
    return height, width
