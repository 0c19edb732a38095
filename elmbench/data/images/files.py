"""Finding the image files under a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from elmbench.data.categories import natural_order
from elmbench.data.table import listed, plain
from elmbench.errors import Unavailable, UserError

# Some of these Pillow can't open. They are listed so that such a picture is named, not passed over.
IMAGE = re.compile(
    r"(?i)\.(png|jpe?g|jpe|jfif|jp2|bmp|gif|tiff?|p[bgpn]m|webp|avif|tga|pcx|ras|hei[cf]|dcm)$"
)
_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def list_images(root: Path) -> tuple[list[str], list[str]]:
    """Returns the images under a folder, and all its visible files, as relative paths in a fixed order."""
    files = sorted(walk(root), key=lambda file: natural_order(plain(file)))
    images = [file for file in files if IMAGE.search(file)]
    if not images:
        found = f"no images, only {listed(files)}" if files else "no files"
        raise Unavailable(f"{root} holds {found}. Give it a subfolder of images per class, or name a table.")
    return images, files


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Yields the visible files, as relative paths. Links are followed, unless they lead back up."""
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as found:
            entries = [entry for entry in found if not entry.name.startswith(_HIDDEN)]
    except OSError as error:
        raise UserError(f"{folder} can't be read ({error.strerror}). Check its permissions.") from error
    for entry in entries:
        if entry.is_dir():
            yield from (f"{entry.name}/{file}" for file in walk(Path(entry.path), above | {real}))
        else:
            yield entry.name
