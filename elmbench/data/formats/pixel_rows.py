"""Resizing images that a table holds as rows of pixels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from elmbench.data.identifiers import is_named_as_id
from elmbench.data.images.pixels import resize_rows
from elmbench.data.label import find_label
from elmbench.data.numbers import bare_numbers
from elmbench.data.table import Request, Table
from elmbench.settings.config import DatasetConfig


def resized(table: Table, request: Request) -> Table:
    """Returns the table with its pixels at `spec.image_size`. Its other columns stay as they are."""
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
        problem = f"image_size= needs complete images, and its {len(pixels):,} columns of numbers are none"
        raise table.error(problem, "Leave it out, or leave out the columns that are no pixels with ignore=")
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
