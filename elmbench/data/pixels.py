"""Image files as rows of grey values."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from elmbench.core.arrays import Matrix
from elmbench.errors import UserError

DEFAULT_PIXELS = 64 * 64  # larger images are reduced to about so many, unless `image_size` is given


def usual_size(root: Path, files: Sequence[str]) -> tuple[int, int]:
    """Rows and columns: the median of a sample of the images, reduced in proportion if that is large."""
    sizes = []
    for file in files[:: max(1, len(files) // 100)]:
        with _opened(root, file) as image:
            # Pillow gives a TIFF's size as it is shown, and any other's as it is stored.
            on_its_side = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (
                5,
                6,
                7,
                8,
            )
            sizes.append(image.size if on_its_side else image.size[::-1])
    size = np.quantile(sizes, 0.5, axis=0, method="lower")
    rows, columns = np.maximum(1, np.rint(size * min(1, np.sqrt(DEFAULT_PIXELS / size.prod()))))
    return int(rows), int(columns)


def read_pixels(root: Path, files: Sequence[str], size: tuple[int, int], subsample: bool) -> Matrix:
    """A row per file. Pixels are averaged, or with `subsample` the nearest is picked."""
    pixels = np.empty((len(files), size[0] * size[1]))
    modes = []
    for row, file in zip(pixels, files, strict=True):
        with _opened(root, file) as image:
            if not subsample:
                image.draft(None, (4 * max(size),) * 2)  # a JPEG then decodes at a fraction of its size
            ImageOps.exif_transpose(image, in_place=True)
            modes.append("I;16" if image.mode.startswith("I;16") else image.mode)
            grey = _grey(image)
            if subsample:
                row[:] = np.asarray(grey.resize(size[::-1], Image.Resampling.NEAREST)).ravel()
            else:
                row[:] = np.asarray(grey.convert("F").resize(size[::-1], Image.Resampling.BOX)).ravel()
        if not np.isfinite(row).all():
            raise UserError(f"{root / file} has infinite or undefined pixels. Mend or remove it.")
    _to_one_range(pixels, np.array(modes))
    return pixels


@contextmanager
def _opened(root: Path, file: str) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps the file into memory, which scrambles a TIFF that has a rotation tag.
        with (
            warnings.catch_warnings(action="ignore"),
            (root / file).open("rb") as data,
            Image.open(data) as image,
        ):
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        reason = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(
            f"{root / file} can't be read as an image ({reason}). Save it as PNG or remove it."
        ) from None


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # converting to L would clip these at 255
        return Image.fromarray(np.asarray(image, np.float32))
    if image.mode == "LAB":
        return image.getchannel("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "L" else image.convert("L")


def _to_one_range(pixels: Matrix, modes: np.ndarray) -> None:
    """Where bit depths are mixed, brings the deeper images to 0…255."""
    white = np.full(len(pixels), 255.0)
    white[modes == "I;16"] = 65535
    for mode in {"I", "F"}.intersection(modes):  # these have no range of their own
        brightest = pixels[modes == mode].max()
        white[modes == mode] = next((top for top in (1, 255, 65535) if brightest <= top), brightest)
    if len(set(white)) > 1:
        pixels /= white[:, None] / 255
