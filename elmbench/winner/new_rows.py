"""New rows for a saved model, from tables or images, in pieces of bounded size."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.data.columns import read_features, read_texts, settle_dates
from elmbench.data.formats import FORMATS_OF, is_one_table, read_chunks, with_options
from elmbench.data.frames import table_from_frame
from elmbench.data.paths import IMAGE, list_images
from elmbench.data.schema import InputSchema
from elmbench.data.table import Table, as_text, distinct, plain
from elmbench.data.texts import NO_TEXTS, Texts
from elmbench.errors import UserError
from elmbench.settings.config import Config, DataOptions

IMAGES_AT_ONCE = 256
FEATURE_ROWS_AT_ONCE = 10_000  # of a backbone, which holds only a few images at a time
ABOUT_THE_BACKBONE = ("backbone", "cache_dir")
# The training file's separator, header, encoding and sheet say nothing about another file.
_KEPT_OPTIONS = ("missing", "image_size")


@dataclass
class NewRows:
    identifiers: dict[str, list[str]]  # the ID columns, as the file spells them
    features: Matrix
    labels: Vector  # NaN where there is none. A class that training lacked has the code after the last.
    notes: Sequence[str] = ()  # of the reader, such as on a title that it skipped
    texts: Texts = NO_TEXTS


def read_new_rows(paths: list[Path], schema: InputSchema, options: dict[str, Any]) -> Iterator[NewRows]:
    """Yields the rows in pieces. `options` say how to read a table, as `separator` does, or where the backbone is."""
    if not schema.backbone and (key := next(filter(options.get, ABOUT_THE_BACKBONE), None)):
        raise UserError(
            f"{key}= has no meaning, since the model was fitted without a backbone. Leave it out."
        )
    return (
        _read_images(paths, schema, options) if schema.image_shape else _read_tables(paths, schema, options)
    )


def _read_tables(paths: list[Path], schema: InputSchema, options: dict[str, Any]) -> Iterator[NewRows]:
    kept = {key: schema.options[key] for key in _KEPT_OPTIONS if key in schema.options}
    unused, is_first_to_name_gaps = set(options) - {"missing"}, "missing" in options.keys() - kept
    # Words that are named now are missing beside those that training knew, and don't replace them.
    options = kept | options
    if "missing" in kept:
        options["missing"] = [*kept["missing"], *options["missing"]]
    for path in paths:
        if (path.is_dir() and not is_one_table(path)) or IMAGE.search(path.name):
            raise UserError(f"{path} holds no table, but the model was fitted on one. Name table files.")
        spec, notes = DataOptions(**options), list[str]()
        readings = settle_dates(read_chunks(path, spec, schema.file), schema.features, notes)
        for table in read_chunks(path, spec, schema.file):
            unused -= {key for key in unused if table.format in FORMATS_OF[key]}
            table.gaps_declared &= not is_first_to_name_gaps
            rows = _read_table(
                replace(table, notes=[*table.notes, *notes]), replace(schema, features=readings)
            )
            if len(paths) > 1:
                rows.identifiers = _with_file(rows, schema, path.as_posix())
            yield rows
    if unused:
        raise UserError(f"{min(unused)}= has no meaning for the format of these rows. Leave it out.")


def table_like(X: Any, schema: InputSchema) -> Table:
    """Makes a table of new rows. If they or the training data have no column names, positions count."""
    table = with_options(table_from_frame(X, schema.file), DataOptions(missing=schema.options.get("missing")))
    if table.has_header and schema.file.has_header:
        return table
    width, features = len(table.names), list(dict.fromkeys(reading.column for reading in schema.features))
    names = features if len(features) == width else schema.file.names_for(width)
    if not names or schema.label.name in names:
        raise UserError(f"X has {width} columns, but had {len(schema.file.names) - 1} in training.")
    return replace(table, frame=table.frame.set_axis(distinct(names), axis=1))


def _with_file(rows: NewRows, schema: InputSchema, file: str) -> dict[str, list[str]]:
    """Every file gets all the ID columns of the training data, so that their rows fit under one header."""
    blank = [""] * len(rows.features)
    name = "input_file" if "file" in schema.identifiers else "file"
    return {name: [file] * len(blank)} | {
        column: rows.identifiers.get(column, blank) for column in schema.identifiers
    }


def _read_table(table: Table, schema: InputSchema) -> NewRows:
    features = read_features(table, schema.features, is_piece=True)
    names = table.own_names(schema.identifiers)
    labels = np.full(len(features), np.nan)
    # No label, or a placeholder such as "to come", only means that there is no score.
    with suppress(UserError):
        labels = read_features(table, [schema.label])[:, 0]
    # An empty row is padding where rows have IDs. Elsewhere it keeps the predictions in line with the input.
    is_kept = np.any(~np.isnan(features), axis=1) | (not names)
    for row in np.flatnonzero(~is_kept).tolist():
        is_kept[row] = any(map(str.strip, as_text(table.frame.iloc[row].dropna().astype(str))))
    identifiers = {name: as_text(table.frame[spelled][is_kept]) for name, spelled in names.items()}
    lacking = [
        f"{table.place} lacks the ID column {name!r}, so only their order ties the predictions to its rows."
        for name in schema.identifiers
        if name not in names
    ]
    texts = read_texts([table], schema.features)
    return NewRows(identifiers, features[is_kept], labels[is_kept], [*table.notes, *lacking], texts)


def _find_images(paths: list[Path]) -> tuple[Path, list[str]]:
    """Returns the folder that holds all the named images and folders, and each image's path inside it."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  (`resolve` would follow links)
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    images = []
    for path in paths:
        if not path.is_dir() and not IMAGE.search(path.name):
            raise UserError(f"{path.name} is no image, but the model was fitted on images. Name some images.")
        files = [path / file for file in list_images(path)[0]] if path.is_dir() else [path]
        images += [file.relative_to(root).as_posix() for file in files]
    return root, images


def image_reader(schema: InputSchema, options: dict[str, Any]) -> Callable[[Path, list[str]], Matrix]:
    """Returns the function that turns the image files under a folder into rows, as training did."""
    from elmbench.data.images.backbone import recorded_backbone
    from elmbench.data.images.pixels import read_pixels

    if unused := options.keys() - ABOUT_THE_BACKBONE:
        raise UserError(f"{min(unused)}= has no meaning for images. Leave it out.")
    if schema.backbone:
        backbone = recorded_backbone(schema.backbone, Config(**options))
        return partial(backbone.features, is_grey=schema.options.get("colour") is False)
    shape = schema.image_shape or []
    return lambda root, files: read_pixels(root, files, shape, schema.subsample, schema.white)[0]


def _read_images(paths: list[Path], schema: InputSchema, options: dict[str, Any]) -> Iterator[NewRows]:
    """An image's label is the first folder on its path that is named as a class is."""
    root, images = _find_images(paths)
    read, step = image_reader(schema, options), FEATURE_ROWS_AT_ONCE if schema.backbone else IMAGES_AT_ONCE
    classes = schema.label.categories
    code_of = {spelled(name): code for spelled in (str.casefold, str) for code, name in enumerate(classes)}

    def label(file: str) -> float:
        folders = [plain(folder) for folder in file.split("/")[:-1]]
        spellings = (spelling for folder in folders for spelling in (folder, folder.casefold()))
        return next((code_of[spelling] for spelling in spellings if spelling in code_of), np.nan)

    for start in range(0, len(images), step):
        batch = images[start : start + step]
        yield NewRows({"file": batch}, read(root, batch), np.array([label(file) for file in batch], float))
