"""New rows for a saved model, from a table or a folder of images, in pieces of bounded size."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.config import DataOptions
from elmbench.core.arrays import Matrix, Vector
from elmbench.data.categories import as_text
from elmbench.data.columns import find_columns, read_as, read_features
from elmbench.data.formats import read_chunks
from elmbench.data.schema import InputSchema
from elmbench.data.table import Table, plain
from elmbench.errors import UserError

IMAGES_AT_ONCE = 256
# The training file's separator, header, encoding and sheet say nothing about another file.
_KEPT_OPTIONS = ("missing", "image_size")


@dataclass
class NewRows:
    identifiers: dict[str, Sequence[str]]  # the ID columns, as the file spells them
    features: Matrix
    labels: Vector  # NaN where there is none. A class that training lacked has the code after the last.
    notes: Sequence[str] = ()  # of the reader, such as on a row of totals that it skipped


def read_new_rows(path: Path, schema: InputSchema, options: dict[str, Any]) -> Iterator[NewRows]:
    """`options` say how to read a table file, as `separator` does."""
    if schema.image_shape:
        if options:
            raise UserError(f"{next(iter(options))}= has no meaning for images. Leave it out.")
        return _read_images(path, schema, schema.image_shape)
    if path.is_dir():
        raise UserError(f"{path} is a folder, but the model was fitted on a table. Name one table file.")
    kept = {key: schema.options[key] for key in _KEPT_OPTIONS if key in schema.options}
    return (
        _read_table(table, schema) for table in read_chunks(path, DataOptions(**kept | options), schema.file)
    )


def _read_table(table: Table, schema: InputSchema) -> NewRows:
    features = read_features(table, schema.features)
    positions = find_columns(table, [*schema.identifiers, schema.label.name])
    labels = np.full(len(features), np.nan)
    if (index := positions.pop(schema.label.name, None)) is not None:
        with suppress(UserError):  # a placeholder such as "to come" only means that there is nothing to score
            labels = read_as(table, index, schema.label)
    identifiers = {name: as_text(table.as_written(index)) for name, index in positions.items()}
    # An empty row is padding where rows have IDs. Elsewhere it keeps the predictions in line with the input.
    is_empty: list[int] = np.flatnonzero(np.isnan(features).all(axis=1)).tolist() if identifiers else []
    padding = {row for row in is_empty if not any(cells[row].strip() for cells in identifiers.values())}
    rows = [row for row in range(len(features)) if row not in padding]
    identifiers = {name: [cells[row] for row in rows] for name, cells in identifiers.items()}
    return NewRows(identifiers, features[rows], np.where(np.isinf(labels), np.nan, labels)[rows], table.notes)


def _read_images(path: Path, schema: InputSchema, shape: list[int]) -> Iterator[NewRows]:
    """An image's label is the first folder on its path that is named as a class is."""
    from elmbench.data.images.files import IMAGE, list_images
    from elmbench.data.images.pixels import read_pixels

    if not path.is_dir() and not IMAGE.search(path.name):
        raise UserError(
            f"{path} is no image, but the model was fitted on images. Name a folder of them, or one."
        )
    root, images = (path, list_images(path)[0]) if path.is_dir() else (path.parent, [path.name])
    classes = schema.label.categories
    code_of = {spelled(name): code for spelled in (str.casefold, str) for code, name in enumerate(classes)}

    def label(file: str) -> float:
        folders = [plain(folder) for folder in file.split("/")[:-1]]
        spellings = (spelling for folder in folders for spelling in (folder, folder.casefold()))
        return next((code_of[spelling] for spelling in spellings if spelling in code_of), np.nan)

    for start in range(0, len(images), IMAGES_AT_ONCE):
        files = images[start : start + IMAGES_AT_ONCE]
        pixels, _ = read_pixels(root, files, shape, schema.subsample, schema.white)
        yield NewRows({"file": files}, pixels, np.array([label(file) for file in files], float))
