"""Resizing images that a table holds as rows of pixels."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.data.identifiers import is_named_as_id
from elmbench.data.images.pixels import resize_rows
from elmbench.data.label import find_label
from elmbench.data.table import Schema, Table
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions, DatasetConfig


def resized(table: Table, spec: DataOptions, like: Schema | None) -> Table:
    """The table with its pixels at `spec.image_size`. Its label and its columns of text stay as they are."""
    rows, columns = tuple(spec.image_size or ())
    size = (rows, columns)
    pixels = _pixel_columns(table, spec, like)
    if len(pixels) == rows * columns and table.image_shape in (None, size):
        return replace(table, images=True)
    values = np.column_stack(list(pixels.values())) if pixels else np.empty((0, 0))
    shape = table.image_shape or (like.image_shape if like else None) or _likely_shape(values)
    if not shape or math.prod(shape) != len(pixels) or not np.isfinite(values).all():
        raise UserError(
            f"{table.place}: image_size= needs complete images, and its {len(pixels):,} columns of numbers are "
            "none. Leave image_size out, or leave out the columns that are no pixels with ignore=[NAME]."
        )
    stack = values.reshape(len(values), *shape)
    planes = stack[:, None] if len(shape) == 2 else stack if shape[-1] > 4 else np.moveaxis(stack, -1, 1)
    height, width = planes.shape[-2:]
    if not table.image_shape and (height - width) * (rows - columns) < 0:  # MATLAB stores images by column
        size = (columns, rows)
    values = resize_rows(planes.reshape(-1, height * width), (height, width), size).reshape(len(values), -1)

    before = [index for index in range(min(pixels)) if index not in pixels]
    after = [index for index in range(min(pixels), len(table.names)) if index not in pixels]
    return replace(
        table,
        names=[
            *(table.names[index] for index in before),
            *(f"pixel{position + 1}" for position in range(values.shape[1])),
            *(table.names[index] for index in after),
        ],
        columns=[*map(table.as_written, before), *values.T, *map(table.as_written, after)],
        read_cells=None,
        images=True,
        image_shape=tuple(shape),
        notes=[*table.notes, f"resized the images from {height} × {width} to {size[0]} × {size[1]}"],
    )


def _pixel_columns(table: Table, spec: DataOptions, like: Schema | None) -> dict[int, np.ndarray]:
    """The columns of numbers that have no other part to play, by position."""
    named = [name for name in (spec.groups, spec.order, *spec.ignore) if name]
    others = {index for index, name in enumerate(table.names) if is_named_as_id(name)}
    for name in named:
        with suppress(UserError):  # rows to predict need not have them
            others.add(table.find(name, ""))
    if not like:
        label = find_label(replace(table, images=True), DatasetConfig(target=spec.target), others)
        others.add(label)
        table.target = table.names[label]
    elif like.target in table.names and len(table.names) != math.prod(like.image_shape or ()):
        others.add(table.names.index(like.target))
    pixels = {}
    for index, column in enumerate(table.columns):
        if index not in others:
            with suppress(ValueError):
                pixels[index] = np.asarray(column, float)
    return pixels


def _likely_shape(pixels: Matrix) -> tuple[int, ...] | None:
    """The shape in which each line of pixels is most like the next. A square wins unless it is clearly worse."""
    n_pixels, sample = pixels.shape[1], pixels[:: max(1, len(pixels) // 100)]
    widths = [width for width in range(2, n_pixels) if n_pixels % width == 0]
    widths = [width for width in widths if width**2 <= 3 * n_pixels <= 9 * width**2]

    def difference(width: int) -> float:
        return np.abs(sample[:, width:] - sample[:, :-width]).mean() * (0.9 if width**2 == n_pixels else 1)

    if not widths:
        return None
    width = min(widths, key=difference)
    height = n_pixels // width
    if 3 in (height / width, width / height):  # squares in colour, stored by plane or by pixel
        return (3, width, width) if height > width else (height, height, 3)
    return height, width
