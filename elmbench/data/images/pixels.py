"""Image files as rows of pixel values."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from elmbench.core.arrays import Matrix
from elmbench.errors import UserError

DEFAULT_PIXELS = 64 * 64  # larger images are reduced to about so many, unless `image_size` is given


def usual_size(root: Path, files: list[str]) -> tuple[int, int]:
    """Returns rows and columns: the median of a sample of the images, reduced in proportion if that is large."""
    sizes = []
    for file in files[:: max(1, len(files) // 100)]:
        with _opened(root, file) as image:
            # Pillow gives a TIFF's size as it is shown, and any other's as it is stored.
            orientation = image.getexif().get(ExifTags.Base.Orientation)
            on_its_side = image.format != "TIFF" and orientation in range(5, 9)
            sizes.append(image.size if on_its_side else image.size[::-1])
    size = np.quantile(sizes, 0.5, axis=0, method="lower")
    rows, columns = np.maximum(1, np.rint(size * min(1, np.sqrt(DEFAULT_PIXELS / size.prod()))))
    return int(rows), int(columns)


def has_colour(root: Path, files: list[str]) -> bool:
    """Tells whether any image shows a colour. Grey pictures are often saved with three equal channels."""
    for file in files:
        with _opened(root, file) as image:
            if not image.mode.startswith(("1", "L", "I", "F")) or image.mode == "LAB":
                image.draft(None, (64, 64))
                red, *others = (channel.tobytes() for channel in _channels(image, 3))
                if others != [red, red]:
                    return True
    return False


def read_pixels(
    root: Path, files: list[str], shape: Sequence[int], subsample: bool, white: float | None = None
) -> tuple[Matrix, float]:
    """Returns a row per file, for a shape of rows, columns and channels, and the value that stands for white.

    Pixels are averaged, or with `subsample` the nearest is picked. Mixed bit depths are brought to one range.
    """
    pixels = np.empty((len(files), shape[2], shape[0] * shape[1]))
    modes = []
    for row, file in zip(pixels, files, strict=True):
        with _opened(root, file) as image:
            if not subsample:
                image.draft(None, (4 * max(shape[:2]),) * 2)  # a JPEG then decodes at a fraction of its size
            ImageOps.exif_transpose(image, in_place=True)
            modes.append(_mode(image))
            row[:] = [_resized(channel, shape, subsample) for channel in _channels(image, shape[2])]
        _check_finite(row, root / file)
    whites = _whites(pixels, np.array(modes), white)
    white = white or (float(whites[0]) if len(set(whites)) == 1 else 255.0)
    if (whites != white).any():
        pixels /= whites[:, None, None] / white
    return pixels.reshape(len(files), -1), white


def read_picture(root: Path, file: str, is_grey: bool) -> Image.Image:
    """Returns the image as a pretrained network takes it: upright, in three channels of eight bits."""
    with _opened(root, file) as image:
        image.draft(None, (1024, 1024))
        ImageOps.exif_transpose(image, in_place=True)
        channels = [*_channels(image, 1)] * 3 if is_grey else _channels(image, 3)
        pixels = np.dstack([np.asarray(channel) for channel in channels])
    _check_finite(pixels, root / file)
    if pixels.dtype != np.uint8:
        (white,) = _whites(pixels[None], np.array([_mode(image)]), None)
        pixels = np.rint(pixels.clip(0) * (255 / white)).astype(np.uint8)
    return Image.fromarray(pixels)


def _mode(image: Image.Image) -> str:
    return "I;16" if image.mode.startswith("I;16") else image.mode


def _check_finite(pixels: np.ndarray, path: Path) -> None:
    if not np.isfinite(pixels).all():
        raise UserError(f"{path} has infinite or undefined pixels. Mend or remove it.")


def resize_rows(pixels: Matrix, shape: tuple[int, int], size: tuple[int, int]) -> Matrix:
    """Averages images that are already rows of `shape` pixels to `size`. Both give rows and columns."""
    images = pixels.reshape(-1, *shape).astype(np.float32)
    return np.array([_resized(Image.fromarray(image), size, subsample=False) for image in images], float)


def _resized(channel: Image.Image, shape: Sequence[int], subsample: bool) -> np.ndarray:
    if subsample:
        return np.asarray(channel.resize((shape[1], shape[0]), Image.Resampling.NEAREST)).ravel()
    return np.asarray(channel.convert("F").resize((shape[1], shape[0]), Image.Resampling.BOX)).ravel()


@contextmanager
def _opened(root: Path, file: str) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps the file into memory, which scrambles a TIFF that has a rotation tag.
        with warnings.catch_warnings(action="ignore"), (root / file).open("rb") as data:
            yield Image.open(data)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        reason = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(f"{root / file} can't be read as an image ({reason}). Save it as PNG.") from None


def _channels(image: Image.Image, count: int) -> Sequence[Image.Image]:
    """Returns the grey channel, or the red, green and blue ones. What is transparent becomes white."""
    if image.mode.startswith(("I", "F")):  # converting to L would clip these at 255
        return [Image.fromarray(np.asarray(image, np.float32))] * count
    if image.mode == "LAB" and count == 1:
        return [image.getchannel("L")]
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if count == 1 else "RGB").split()


def _whites(pixels: np.ndarray, modes: np.ndarray, trained: float | None) -> np.ndarray:
    """Returns the value of white in each image."""
    white = np.where(modes == "I;16", 65535.0, 255.0)
    for mode in {"I", "F"}.intersection(modes):  # these have no range of their own
        brightest = pixels[modes == mode].max()
        likely = next((top for top in (1, 255, 65535) if brightest <= top), brightest)
        # A dark new image keeps the scale of the training images.
        white[modes == mode] = likely if trained in (None, 255) else trained
    return white
