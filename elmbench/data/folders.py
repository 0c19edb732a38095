"""Folders of images: an official layout, or a subfolder per class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from elmbench.config import DatasetConfig
from elmbench.data.categories import categorise, natural_order
from elmbench.data.dataset import Dataset
from elmbench.data.layouts import LAYOUTS, Sample
from elmbench.data.pixels import read_pixels, usual_size
from elmbench.data.table import check_size, counted, listed, plain
from elmbench.errors import Unavailable, UserError

# Some of these Pillow can't open. They are listed so that such a picture is named, not passed over.
_IMAGE = re.compile(
    r"(?i)\.(png|jpe?g|jpe|jfif|jp2|bmp|gif|tiff?|p[bgpn]m|webp|avif|tga|pcx|ras|hei[cf]|dcm)$"
)
_SPLIT = re.compile(r"(\w+_)?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([_ ]?(set|data))?", re.IGNORECASE)
_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def read_folder(root: Path, name: str, spec: DatasetConfig) -> Dataset:
    if spec.target or spec.groups:
        raise UserError(
            f"{root} is a folder, whose subfolders are the classes. Leave out target= and groups=."
        )
    files = sorted(_walk(root, "", {root.resolve()}), key=lambda file: natural_order(plain(file)))
    images = [file for file in files if _IMAGE.search(file)]
    if not images:
        found = f"no images, only {listed(files)}" if files else "no files"
        raise Unavailable(
            f"{root} holds {found}. Put a subfolder of images per class there, or name a table file."
        )

    layout = spec.layout or _recognise(images)
    samples = _official(root, images, layout, spec) if layout else _by_subfolder(images)
    labels = categorise([sample.label for sample in samples], exact=True)
    if len(labels.names) < 2:
        raise UserError(
            f"{root} holds images of a single class. It needs a subfolder for each of two or more."
        )
    used = [sample.file for sample in samples]
    size = _size(spec) or usual_size(root, used)
    check_size(str(root), len(used), size[0] * size[1], "Pass a smaller image_size=[ROWS,COLUMNS].")
    pixels = read_pixels(root, used, size, subsample=spec.layout is not None)
    if (pixels == pixels[0]).all():
        raise UserError(f"{root}: all its images are identical in grey. It needs images that differ.")

    notes = [
        f"grey, {size[0]} rows by {size[1]} columns" + (f", in the layout of {layout}" if layout else "")
    ]
    if unused := sorted(set(files) - set(used)):
        notes.append(f"passed over {counted(len(unused), 'file')}: {listed(unused, 3)}")
    if (expected := spec.options.get("count", len(used))) != len(used):
        notes.append(f"the full set has {expected:,} images")
    people = [sample.person for sample in samples if sample.person]
    if people:
        notes.append("the images of one person stay in one fold")
    groups = categorise(people, exact=True).codes if people else None
    return Dataset(name, pixels, labels.codes, labels.names, groups=groups, images=True, notes=tuple(notes))


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[str]:
    """The visible files. Links are followed, unless they lead back up."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(_HIDDEN):
                continue
            if not entry.is_dir():
                yield prefix + entry.name
            elif (real := Path(entry.path).resolve()) not in above:
                yield from _walk(real, f"{prefix}{entry.name}/", above | {real})


def _size(spec: DatasetConfig) -> tuple[int, int] | None:
    if spec.image_size is None:
        return None
    if len(spec.image_size) != 2 or min(spec.image_size) < 1:
        raise UserError(
            f"image_size={spec.image_size} is not a size. Give rows and columns: image_size=[40,30]."
        )
    return spec.image_size[0], spec.image_size[1]


def _recognise(images: list[str]) -> str | None:
    """The layout of a known set given as own data, unless its files were sorted into other classes."""
    for name, layout in LAYOUTS.items():
        matches = layout.matches(images)
        if name != "orl" and 10 * len(matches) > len(images):  # ORL's names could be anyone's
            folders = {match.string.rpartition("/")[0].rpartition("/")[2].lower() for match in matches}
            own = {part.lower() for match in matches for part in match.groupdict().values()}
            if len(folders) == 1 or folders <= own:
                return name
    return None


def _official(root: Path, images: list[str], name: str, spec: DatasetConfig) -> list[Sample]:
    if name not in LAYOUTS:
        raise UserError(f"There is no layout {name!r}. Choose from: {', '.join(LAYOUTS)}.")
    layout = LAYOUTS[name]
    # A second copy of an image, in another folder or format, would end up on both sides of a split.
    once = {match["name"].lower(): match for match in reversed(layout.matches(images))}
    if not once:
        raise UserError(
            f"{root} has no image named like {layout.example}. Unpack the official archive there."
        )
    return layout.select([once[key] for key in sorted(once, key=natural_order)], root, spec.options)


def _by_subfolder(images: list[str]) -> list[Sample]:
    """The class is the first folder at which the paths part, past wrappers, train/ and test/."""
    folders = {file: [plain(part) for part in file.split("/")[:-1]] for file in images}
    while True:
        folders = {file: parts for file, parts in folders.items() if parts}
        tops = {parts[0] for parts in folders.values()}
        nested = any(len(parts) > 1 for parts in folders.values())
        if not nested or (len(tops) > 1 and not all(map(_SPLIT.fullmatch, tops))):
            return [Sample(file, parts[0]) for file, parts in folders.items()]
        folders = {file: parts[1:] for file, parts in folders.items()}
