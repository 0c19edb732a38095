"""Folders of images: an official layout, or a subfolder per class."""

from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np

from elmbench.data.categories import categorise
from elmbench.data.dataset import Dataset
from elmbench.data.identifiers import NO_GROUPS, numbered
from elmbench.data.images.files import list_images
from elmbench.data.images.layouts import official_samples, recognise
from elmbench.data.images.pixels import has_colour, read_pixels, usual_size
from elmbench.data.images.structure import Folders, find_split, folders_of, with_class_first, with_people
from elmbench.data.schema import InputSchema, Reading, Schema, class_values, given_options
from elmbench.data.table import check_size, counted, listed
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.config import DatasetConfig

Parts = dict[str, Folders]


def read_folder(root: Path, name: str, spec: DatasetConfig) -> Dataset:
    _check_settings(root, spec)
    images, files = list_images(root)
    parts = find_split(folders_of(images))
    layout = spec.layout or (recognise(images) if len(parts) == 1 and not spec.test else None)
    notes: list[str] = []
    tested: set[str] = set()
    if layout and spec.test:
        raise UserError(f"{root} is read in the layout of {layout}, which has no test part. Leave out test=.")
    if layout:
        samples = official_samples(root, images, layout, spec.options)
    else:
        train, test = _split(root, parts, spec, notes)
        samples, tested = with_people(train | test, spec.groups), set(test)
    labels = categorise([sample.label for sample in samples], exact=True, gaps_declared=True)
    if len(labels.names) < 2:
        raise UserError(f"{root} holds images of a single class. It needs a subfolder for each class.")

    used = [sample.file for sample in samples]
    is_test = np.array([file in tested for file in used])
    trained = [file for file in used if file not in tested]
    size = spec.image_size or usual_size(root, trained)
    remedy = "Pass a smaller image_size=[ROWS,COLUMNS]."
    check_size(len(used), size[0] * size[1], remedy)
    wants_colour = not (layout or spec.images) if spec.colour is None else spec.colour
    shape = [*size, 3 if wants_colour and has_colour(root, trained) else 1]
    check_size(len(used), int(np.prod(shape)), remedy)
    pixels, white = read_pixels(root, used, shape, subsample=spec.layout is not None)
    if (pixels == pixels[0]).all():
        raise UserError(f"{root}: all its images are identical as read. It needs images that differ.")

    look = f"{'colour' if shape[2] > 1 else 'grey'}, {size[0]} rows by {size[1]} columns"
    notes.insert(0, look + (f", in the layout of {layout}" if layout else ""))
    if unused := sorted(set(files) - set(used)):
        notes.append(f"passed over {counted(len(unused), 'file')}: {listed(unused, 3)}")
    if (expected := spec.options.get("count", len(used))) != len(used):
        notes.append(f"the full set has {expected:,} images")
    people = categorise([sample.person or "" for sample in samples], exact=True)
    if (groups := numbered(people.codes) if people.names and spec.groups != NO_GROUPS else None) is not None:
        notes.append("the images of one person or subfolder stay in one fold (groups=none parts them)")
    elif spec.groups == "folder":
        raise UserError(f"{root}: groups=folder needs several subfolders inside a class. Leave it out.")
    label = Reading("class", "category", categories=list(labels.names), exact=True)
    schema = InputSchema(Schema([]), [], label, class_values(labels.names), options=given_options(spec))
    return Dataset(
        name=name,
        features=pixels,
        labels=labels.codes.astype(np.intp),
        classes=labels.names,
        groups=groups,
        images=True,
        notes=tuple(notes),
        test_rows=np.flatnonzero(is_test) if tested else None,
        group_column="" if groups is None else "person",
        schema=replace(schema, image_shape=shape, subsample=bool(spec.layout), white=white),
    )


def _split(root: Path, parts: Parts, spec: DatasetConfig, notes: list[str]) -> tuple[Folders, Folders]:
    """Returns the training and the test images, each with its path from the class's folder."""
    train = with_class_first(root, parts["train"], spec.target)
    classes = {path[0] for path in train.values()}
    labelled = {}
    for part in ("validation", "test"):
        if part in parts and (found := _if_labelled(root, parts[part], classes, spec)):
            labelled[part] = found
        elif part in parts:
            notes.append(f"the {part} folder has no labels, so it is left for `elmbench predict`")
    if not spec.test:
        test = labelled.pop("test", None) or labelled.pop("validation", {})
        return train | labelled.get("validation", {}), test

    folder = expanded(spec.test).resolve()
    if not folder.is_dir() or folder.is_relative_to(root.resolve()) or root.resolve().is_relative_to(folder):
        raise UserError(f"test={spec.test} must be a folder of images beside {root}, not inside it.")
    if "test" in labelled:
        raise UserError(f"{root} holds a test folder of its own. Leave out test=.")
    if not (test := _if_labelled(folder, folders_of(list_images(folder)[0]), classes, spec)):
        raise UserError(f"{folder} has no subfolder for each class. Pass it to `elmbench predict` instead.")
    return train | labelled.get("validation", {}), {str(folder / file): path for file, path in test.items()}


def _if_labelled(root: Path, folders: Folders, classes: set[str], spec: DatasetConfig) -> Folders:
    """Returns the paths from the folders that are named as the training classes are, or nothing if there are none."""
    spelling = {name.casefold(): name for name in classes} | {name: name for name in classes}
    found = with_class_first(root, folders, spec.target or "first")
    if len({path[0] for path in found.values()}) < 2:  # one class, or a wrapper such as test/images/
        found = {file: [*dropwhile(lambda name: name not in classes, path)] for file, path in folders.items()}
        found = {file: path for file, path in found.items() if path}
    spelled = {top: spelling.get(top, spelling.get(top.casefold(), top)) for top, *_ in found.values()}
    if found and not classes & set(spelled.values()):
        problem = f"the test folders are {listed(sorted(spelled))}, but the training classes are"
        raise UserError(f"{root}: {problem} {listed(sorted(classes))}. Name them alike.")
    return {file: [spelled[path[0]], *path[1:]] for file, path in found.items()}


def _check_settings(root: Path, spec: DatasetConfig) -> None:
    allowed = {"target": ("first", "last"), "groups": ("folder", NO_GROUPS), "task": ("classification",)}
    for key, value in given_options(spec).items():
        if key not in ("test", "image_size", "colour") and value not in allowed.get(key, ()):
            choices = " or ".join(allowed.get(key, ()))
            remedy = f"Pass {key}={choices}, or leave it out." if choices else f"Leave out {key}=."
            raise UserError(f"{root} is a folder, whose subfolders are the classes. {remedy}")
    if spec.image_size is not None and (len(spec.image_size) != 2 or min(spec.image_size) < 1):
        raise UserError(f"image_size={spec.image_size} is not a size. Give rows and columns, as in [40,30].")
