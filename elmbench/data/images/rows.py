"""Resizing the images that a table holds as rows of pixels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from elmbench.data.cells import bare_numbers
from elmbench.data.identifiers import is_named_as_id
from elmbench.data.images.pixels import resize_rows
from elmbench.data.label import find_label
from elmbench.data.table import Request, Table
from elmbench.settings.config import DatasetConfig


def resized(table: Table, request: Request) -> Table:
    """Returns the table with its pixels at the size `image_size`. Its other columns stay as they are."""
    table, like = replace(table, images=True), request.like
    rows, columns = request.options.image_size or [0, 0]
    table.target, pixels = _label_and_pixels(table, request)
    if len(pixels) == rows * columns and table.image_shape in (None, (rows, columns)):
        return table
    values = np.array(list(pixels.values()), ndmin=2).T
    shape = table.image_shape or (like.image_shape if like else None) or _likely_shape(values)
    if not shape or np.prod(shape) != len(pixels) or not np.isfinite(values).all():
        raise table.error("image_size= needs complete images", "Leave it out, or ignore= the other columns")
    planes = _colour_planes(values.reshape(len(values), *shape))
    height, width = planes.shape[-2:]
    if not table.image_shape and (height - width) * (rows - columns) < 0:  # MATLAB stores images by column
        rows, columns = columns, rows
    smaller = resize_rows(planes.reshape(-1, height * width), (height, width), (rows, columns))
    frame = _with_new_pixels(table.frame, list(pixels), smaller.reshape(len(values), -1))
    notes = [*table.notes, f"resized the images from {height} × {width} to {rows} × {columns}"]
    return replace(table, frame=frame, image_shape=tuple(shape), notes=notes)


def _label_and_pixels(table: Table, request: Request) -> tuple[str | None, dict[str, np.ndarray]]:
    """Returns the label's name, and the values of each column of numbers that plays no other part."""
    spec, like = request.options, request.like
    named = table.own_names([name for name in (spec.groups, spec.order, *spec.ignore) if name])
    others = {*named.values(), *table.unwanted, *filter(is_named_as_id, table.names)}
    label = like.target if like else find_label(table, DatasetConfig(target=spec.target), others)
    if not like or len(table.names) != np.prod(like.image_shape or ()):  # new rows may lack the label
        others.add(str(label))
    found = {name: bare_numbers(cells, table.decimal) for name, cells in table.frame.items()}
    return label, {
        name: values for name, values in found.items() if values is not None and name not in others
    }


def _colour_planes(images: np.ndarray) -> np.ndarray:
    """Returns the images with their rows and columns as the last two axes. A colour has at most four channels."""
    return np.moveaxis(images, -1, 1) if images.ndim > 3 and images.shape[-1] <= 4 else images


def _with_new_pixels(frame: pd.DataFrame, old_names: list[str], values: np.ndarray) -> pd.DataFrame:
    """Returns the frame with these pixels where its old ones began."""
    pixels = pd.DataFrame(values, frame.index, [f"pixel{index + 1}" for index in range(values.shape[1])])
    start, rest = frame.columns.get_loc(old_names[0]), frame.drop(columns=old_names)
    return pd.concat([rest.iloc[:, :start], pixels, rest.iloc[:, start:]], axis=1)


def _likely_shape(pixels: np.ndarray) -> tuple[int, ...] | None:
    """Returns the shape in which each line of pixels is most like the next. A square wins a close contest."""
    n_pixels, sample = pixels.shape[1], pixels[:: max(1, len(pixels) // 100)]
    # No side is over 3 times the other.
    widths = [width for width in range(2, n_pixels) if n_pixels % width == 0]
    widths = [width for width in widths if 1 <= 3 * n_pixels / width**2 <= 9]

    def difference(width: int) -> float:
        return np.abs(sample[:, width:] - sample[:, :-width]).mean() * (0.9 if width**2 == n_pixels else 1)

    if not (width := min(widths, key=difference, default=0)):
        return None
    height = n_pixels // width
    if 3 in (height / width, width / height):  # squares in colour, stored by plane or by pixel
        return (3, width, width) if height > width else (height, height, 3)
    return height, width
