"""Folders of images: an official layout, or paths that say the split, the class and the person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np

from elmbench.data.cells import categorise
from elmbench.data.columns import FEW
from elmbench.data.dataset import Dataset
from elmbench.data.identifiers import NO_GROUPS, PEOPLE, numbered
from elmbench.data.images.backbone import SUGGESTED, Backbone
from elmbench.data.images.layouts import LAYOUTS, LabelledImage, official_samples, recognise
from elmbench.data.images.pixels import has_colour, read_pixels, usual_size
from elmbench.data.paths import list_images
from elmbench.data.schema import BackboneVersion, InputSchema, Reading, Schema, class_values, given_options
from elmbench.data.table import check_size, plain
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.config import DatasetConfig
from elmbench.wording import counted, listed

Folders = dict[str, list[str]]  # for each file, the folders on its path that are still to be explained
Parts = dict[str, Folders]  # the files of each part of a split

_SPLIT = re.compile(
    r"(?i)(\w+[-_ ])?((?P<train>train(ing)?)|(?P<test>test(ing)?|holdout)|(?P<validation>val(id(ation)?)?|dev|eval)"
    r"|(?P<unlabelled>pred(ict(ions?)?)?|unlabell?ed|inference|submission))([-_ ]?(set|data|images|imgs|\d+))*"
)
_PERSON = re.compile(rf"(?i)(?<![a-z])({PEOPLE}|sub|case)[-_ ]?(id)?[-_ ]?\d+")
_NUMBERED = re.compile(r"[^\W\d]*[- ]?\d+")  # as P07 and 112 are
_PREFIX = re.compile(r"(?i)[a-z]{1,3}\d+(?=[-_])")  # of a file such as P07_slice1.png
_COHN_KANADE = re.compile(r"(?i)S\d{3}(?=_\d{3}_\d{8})")


def read_folder(root: Path, name: str, spec: DatasetConfig, backbone: Backbone | None = None) -> Dataset:
    """Returns the images as rows of pixels, or of the backbone's features."""
    _check_settings(root, spec)
    images, files = list_images(root)
    notes: list[str] = []
    layout, samples, tested = _samples(root, images, spec, notes)
    labels = categorise([sample.label for sample in samples], exact=True, gaps_declared=True)
    if len(labels.names) < 2:
        raise UserError(f"{root} holds images of a single class. It needs a subfolder for each class.")

    used = [sample.file for sample in samples]
    if backbone:
        features = backbone.features(root, used, is_grey=spec.colour is False)
        shape, white = [features.shape[1]], None
    else:
        shape = _image_shape(root, [file for file in used if file not in tested], spec, bool(layout))
        check_size(len(used), int(np.prod(shape)), "Pass a smaller image_size.")
        features, white = read_pixels(root, used, shape, subsample=spec.layout is not None)
    if (features == features[0]).all():
        raise UserError(f"{root}: all its images are identical as read. It needs images that differ.")

    version = backbone.version if backbone else None
    notes = [_look(shape, layout, version), *notes, *_notes_on_files(files, used, spec)]
    if (groups := _groups(root, samples, spec)) is not None:
        notes.append("the images of one person or subfolder stay in one fold (groups=none parts them)")
    if not (backbone or layout or spec.images):
        notes.append(f'photos score far better with backbone={SUGGESTED}: pip install "elmbench[pretrained]"')
    label = Reading("class", "category", categories=list(labels.names), exact=True)
    schema = InputSchema(Schema([]), [], label, class_values(labels.names), options=given_options(spec))
    return Dataset(
        name=name,
        features=features,
        labels=labels.codes.astype(np.intp),
        classes=labels.names,
        groups=groups,
        images=True,
        notes=tuple(notes),
        test_rows=np.flatnonzero([file in tested for file in used]) if tested else None,
        group_column="" if groups is None else "person",
        schema=replace(schema, image_shape=shape, subsample=bool(spec.layout), white=white, backbone=version),
    )


def _samples(
    root: Path, images: list[str], spec: DatasetConfig, notes: list[str]
) -> tuple[str | None, list[LabelledImage], set[str]]:
    """Returns the official layout if the folder has one, the labelled images, and the files of the test part."""
    parts = find_split(folders_of(images))
    if layout := spec.layout or (recognise(images) if len(parts) == 1 and not spec.test else None):
        return layout, official_samples(root, images, layout, spec.options), set()
    train, test = _split(root, parts, spec, notes)
    return None, with_people(train | test, spec.groups), set(test)


def _image_shape(root: Path, trained: list[str], spec: DatasetConfig, is_official: bool) -> list[int]:
    """Returns the rows, columns and channels to which every image is brought. The papers' sets are grey."""
    size = spec.image_size or usual_size(root, trained)
    wants_colour = not (is_official or spec.images) if spec.colour is None else spec.colour
    return [*size, 3 if wants_colour and has_colour(root, trained) else 1]


def _look(shape: list[int], layout: str | None, version: BackboneVersion | None) -> str:
    if version:
        look = f"the features of {version.name}, revision {version.revision[:12]}"
    else:
        look = f"{'colour' if shape[2] > 1 else 'grey'}, {shape[0]} rows by {shape[1]} columns"
    return f"{look}, in the layout of {layout}" if layout else look


def _notes_on_files(files: list[str], used: list[str], spec: DatasetConfig) -> Iterator[str]:
    if unused := sorted(set(files) - set(used)):
        yield f"passed over {counted(len(unused), 'file')}: {listed(unused, 3)}"
    if (expected := spec.options.get("count", len(used))) != len(used):
        yield f"the full set has {expected:,} images"


def _groups(root: Path, samples: list[LabelledImage], spec: DatasetConfig) -> np.ndarray | None:
    """Numbers the people, if the images show any."""
    people = categorise([sample.person or "" for sample in samples], exact=True)
    if not people.names and spec.groups == "folder":
        raise UserError(f"{root}: groups=folder needs several subfolders inside a class. Leave it out.")
    return numbered(people.codes) if people.names and spec.groups != NO_GROUPS else None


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
    free = ("image_size", "colour") if spec.layout else ("image_size", "colour", "test")
    for key, value in given_options(spec).items():
        if key not in free and value not in allowed.get(key, ()):
            choices = " or ".join(allowed.get(key, ()))
            remedy = f"Pass {key}={choices}, or leave it out." if choices else f"Leave out {key}=."
            raise UserError(f"{root} is a folder, whose subfolders are the classes. {remedy}")
    if spec.image_size is not None and (len(spec.image_size) != 2 or min(spec.image_size) < 1):
        raise UserError(f"image_size={spec.image_size} is not a size. Give rows and columns, as in [40,30].")


def folders_of(images: list[str]) -> Folders:
    return {file: [plain(part) for part in file.split("/")[:-1]] for file in images}


def find_split(folders: Folders) -> dict[str, Folders]:
    """Sorts the files under `train`, `validation`, `test` and `unlabelled`. With no split, all are under `train`."""
    for depth in range(max(map(len, folders.values()))):
        parts: dict[str, Folders] = defaultdict(dict)
        for file, path in folders.items():
            if depth < len(path) and (match := _SPLIT.fullmatch(path[depth])):
                parts[next(filter(match.group, match.groupdict()))][file] = path[:depth] + path[depth + 1 :]
        if "train" in parts and len(parts) > 1:  # alone, `train` may be a class beside `car`
            return parts
    return {"train": folders}


def _below_wrappers(folders: Folders) -> Folders:
    """Returns each path from the first folder at which the paths part. Files that lie above it are left out."""
    while True:
        folders = {file: path for file, path in folders.items() if path}
        tops = {path[0] for path in folders.values()}
        if len(tops) > 1 or all(len(path) == 1 for path in folders.values()):
            return folders
        folders = {file: path[1:] for file, path in folders.items()}


def with_class_first(root: Path, folders: Folders, target: str | None) -> Folders:
    """Starts each path at the class's folder: the first below any wrappers, or with `last` the deepest."""
    folders = _below_wrappers(folders)
    if target == "last":
        return {file: [path[-1], *path[:-1]] for file, path in folders.items()}
    tops, inner = ({path[end] for path in folders.values()} for end in (0, -1))
    are_nested = all(len(path) > 1 for path in folders.values())
    are_numbered = all(map(_NUMBERED.fullmatch, tops)) and not any(map(_NUMBERED.fullmatch, inner))
    are_people = are_numbered or all(map(_PERSON.search, tops))
    if not target and are_nested and 1 < len(inner) < len(tops) and are_people:
        choices = f"{listed(sorted(tops), 3)} (target=first) or {listed(sorted(inner), 3)} (target=last)"
        raise UserError(f"{root}: the classes may be {choices}. Pass one of those settings.")
    return folders


def with_people(folders: Folders, groups: str | None) -> list[LabelledImage]:
    """Returns the images with their classes, and with a person wherever a file's name or a subfolder shows one."""
    people = {} if groups else _named_people(folders)
    if groups == "folder" or (not groups and 2 * len(people) < len(folders)):
        people = _subfolders(folders, always=groups == "folder") | people
    if not groups:
        people = people or _prefixes(folders)
        people = {} if _are_the_classes(people, folders) else people
    return [LabelledImage(file, path[0], people.get(file)) for file, path in folders.items()]


def _are_the_classes(people: dict[str, str], folders: Folders) -> bool:
    """Tells whether each class is one person, as in face recognition. A few files may be misnamed."""
    pairs = Counter((folders[file][0], person) for file, person in people.items())
    commonest = {label: person for (label, person), _ in reversed(pairs.most_common())}
    n_fitting = sum(pairs[pair] for pair in commonest.items())
    return len(set(commonest.values())) == len(commonest) and n_fitting >= 0.9 * len(people)


def _prefixes(folders: Folders) -> dict[str, str]:
    """Returns the IDs that the files' names start with, if there are many and they repeat."""
    matches = {file: _PREFIX.match(file.rpartition("/")[2]) for file in folders}
    found = {file: match[0].lower() for file, match in matches.items() if match}
    least = max(FEW, 2 * len({path[0] for path in folders.values()}))
    return found if least <= len(set(found.values())) < len(found) and 2 * len(found) > len(folders) else {}


def _named_people(folders: Folders) -> dict[str, str]:
    """Finds people named as in `patient12`, or as in the file names of CK+, JAFFE and BU-3DFE."""
    matches = [*LAYOUTS["jaffe"].matches(list(folders)), *LAYOUTS["bu"].matches(list(folders))]
    people = {match.string: match["person"] for match in matches}
    for file, path in folders.items():
        below_class = "/".join([*path[1:], file.rpartition("/")[2]])
        if match := _COHN_KANADE.search(below_class) or _PERSON.search(below_class):
            people[file] = re.sub(r"[-_ ]", "", match[0]).lower()
    return people


def _subfolders(folders: Folders, always: bool) -> dict[str, str]:
    """Finds the first level of subfolders that are many, as patients or recordings are, and not a few views."""
    for depth in range(1, max(map(len, folders.values()))):
        names = {file: path[depth] for file, path in folders.items() if depth < len(path)}
        n_folders = len({(folders[file][0], name) for file, name in names.items()})
        n_classes = len({folders[file][0] for file in names})
        distinct = set(names.values())
        are_many = 2 * len(distinct) >= FEW and (n_folders >= FEW or all(map(_NUMBERED.fullmatch, distinct)))
        if n_folders > n_classes and (always or are_many):
            return names
    return {}
