"""MATLAB and NumPy files: one array of samples and one of labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.config import DatasetConfig
from elmbench.core.arrays import Matrix
from elmbench.data.table import Column, Table, check_size, listed
from elmbench.errors import UserError

_FEATURES = ("fea", "x", "data", "features", "images", "arr_0")
_LABELS = ("gnd", "y", "labels", "label", "target", "targets", "class", "arr_1")


def read_mat(path: Path, spec: DatasetConfig) -> Table:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        stored = loadmat(path)
    except NotImplementedError:
        raise UserError(f"{path.name} is a MATLAB 7.3 file. Save it with save(…, '-v7').") from None
    except (MatReadError, IndexError, TypeError) as error:
        raise ValueError(error) from error
    arrays = {}
    for name, array in stored.items():
        if hasattr(array, "toarray"):
            check_size(path.name, *array.shape)
            arrays[name] = array.toarray()
        elif not name.startswith("__") and array.dtype.names and array.size == 1:  # a struct
            arrays |= {field: array[field].item() for field in array.dtype.names}
        elif not name.startswith("__"):
            arrays[name] = array
    return _table(path.name, arrays, spec)


def read_npz(path: Path, spec: DatasetConfig) -> Table:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            arrays = dict(stored)
    except ValueError as error:
        raise UserError(
            f"{path.name} can't be read safely ({error}). Save numbers, or text with astype(str)."
        ) from None
    return _table(path.name, arrays, spec)


def _table(place: str, arrays: dict[str, Any], spec: DatasetConfig) -> Table:
    arrays = _pool_splits(arrays)
    vectors = {name: array for name, array in arrays.items() if array.size > 1 and array.size in array.shape}
    matrices = [name for name, array in arrays.items() if array.size > 1 and name not in vectors]
    if not matrices and len({array.size for array in vectors.values()}) == 1:  # an array per column
        return Table(
            place, list(vectors), list(map(_column, vectors.values())), target=_first(_LABELS, vectors)
        )

    target = _first([spec.target.lower()] if spec.target else _LABELS, arrays)
    if not target and not spec.target and len(vectors) == 1:
        (target,) = vectors
    others = [name for name in matrices if name != target]
    samples = others[0] if len(others) == 1 else _first(_FEATURES, others)
    if not target or not samples:
        shapes = listed([f"{name} {array.shape}" for name, array in arrays.items()], 12) or "none"
        remedy = "Name the samples X or fea." if target else "Name the labels with target=NAME."
        raise UserError(
            f"{place}: can't tell the samples and their labels. Its arrays are: {shapes}. {remedy}"
        )

    labels = _column(vectors[target] if target in vectors else _from_one_hot(place, target, arrays[target]))
    features = _rows(f"{place}: {samples}", arrays[samples], len(labels))
    extra = [name for name in vectors if name != target and name.lower() == (spec.groups or "").lower()]
    if extra and vectors[extra[0]].size != len(labels):
        raise UserError(
            f"{place}: {extra[0]} doesn't have a value for each of the {len(labels):,} labels. Mend it."
        )
    names = [*(f"{samples}{column + 1}" for column in range(features.shape[1])), *extra, target]
    columns: list[Column] = [
        *np.ascontiguousarray(features.T),
        *(_column(vectors[name]) for name in extra),
        labels,
    ]
    images = arrays[samples].ndim > 2 or _looks_like_pixels(features)
    return Table(place, names, columns, images=images, target=target)


def _first(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    by_lower = {name.lower(): name for name in names}
    return next((by_lower[name] for name in wanted if name in by_lower), None)


def _pool_splits(arrays: dict[str, Any]) -> dict[str, Any]:
    """`x_train` and `x_test` become `x`: cross-validation makes its own splits."""
    for name in [name for name in arrays if name.endswith("_train") and name[:-6] not in arrays]:
        stem = name.removesuffix("_train")
        parts = [
            arrays.pop(f"{stem}_{split}") for split in ("train", "val", "test") if f"{stem}_{split}" in arrays
        ]
        arrays[stem] = np.concatenate([part.ravel() if part.size in part.shape else part for part in parts])
    return arrays


def _column(array: np.ndarray) -> Column:
    if array.dtype.kind in "biuf":
        return array.ravel().astype(float)
    if array.dtype == object:  # a cell array
        return ["".join(map(str, np.ravel(cell))) for cell in array.ravel()]
    return array.ravel().astype(str).tolist()


def _from_one_hot(place: str, name: str, array: np.ndarray) -> np.ndarray:
    if array.ndim == 2 and array.dtype.kind in "biuf":
        rows = array if array.shape[0] >= array.shape[1] else array.T
        if np.isin(rows, (-1, 0, 1)).all() and ((rows == 1).sum(axis=1) == 1).all():
            return rows.argmax(axis=1)
    raise UserError(
        f"{place}: {name} {array.shape} is not one class per sample. Name the labels with target=NAME."
    )


def _rows(place: str, array: np.ndarray, n_labels: int) -> Matrix:
    """A row per sample, whether the samples run along the first axis or the last."""
    if array.dtype.kind not in "biuf":
        raise UserError(f"{place} holds {array.dtype}, not real numbers. Save a table with text as CSV.")
    if n_labels not in (array.shape[0], array.shape[-1]):
        raise UserError(
            f"{place} has the shape {array.shape}, but there are {n_labels:,} labels. Save one per sample."
        )
    check_size(place, n_labels, array.size // n_labels)
    return (
        (array if len(array) == n_labels else np.moveaxis(array, -1, 0)).reshape(n_labels, -1).astype(float)
    )


def _looks_like_pixels(features: Matrix) -> bool:
    """At least 16×16 values in the range of pixels, where neighbours are much alike."""
    sample = features[:: max(1, len(features) // 200)]
    if features.shape[1] < 256 or not (sample.min() >= -1 and sample.max() <= 255):
        return False
    centred = sample - sample.mean(axis=0)
    return bool(np.sum(centred[:, 1:] * centred[:, :-1]) > 0.5 * np.sum(centred**2))
