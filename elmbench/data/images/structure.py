"""What the paths of a user's images say: the split, the class and the person."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from elmbench.data.columns import FEW
from elmbench.data.identifiers import PEOPLE
from elmbench.data.images.layouts import LAYOUTS, Sample
from elmbench.data.table import listed, plain
from elmbench.errors import UserError

Folders = dict[str, list[str]]  # for each file, the folders on its path that are still to be explained

_SPLIT = re.compile(
    r"(?i)(\w+[-_ ])?((?P<train>train(ing)?)|(?P<test>test(ing)?|holdout)|(?P<validation>val(id(ation)?)?|dev|eval)"
    r"|(?P<unlabelled>pred(ict(ions?)?)?|unlabell?ed|inference|submission))([-_ ]?(set|data|images|imgs|\d+))*"
)
_PERSON = re.compile(rf"(?i)(?<![a-z])({PEOPLE}|sub|case)[-_ ]?(id)?[-_ ]?\d+")
_NUMBERED = re.compile(r"[^\W\d]*[- ]?\d+")  # as P07 and 112 are
_PREFIX = re.compile(r"(?i)[a-z]{1,3}\d+(?=[-_])")  # of a file such as P07_slice1.png
_COHN_KANADE = re.compile(r"(?i)S\d{3}(?=_\d{3}_\d{8})")


def folders_of(images: list[str]) -> Folders:
    return {file: [plain(part) for part in file.split("/")[:-1]] for file in images}


def find_split(folders: Folders) -> dict[str, Folders]:
    """Sorts the files under `train`, `validation`, `test` and `unlabelled`. With no split, all are under `train`."""
    for depth in range(max(map(len, folders.values()))):
        parts: dict[str, Folders] = defaultdict(dict)
        for file, path in folders.items():
            if depth < len(path) and (match := _SPLIT.fullmatch(path[depth])):
                part = next(part for part, found in match.groupdict().items() if found)
                parts[part][file] = path[:depth] + path[depth + 1 :]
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
        raise UserError(
            f"{root}: the classes may be {listed(sorted(tops), 3)} or {listed(sorted(inner), 3)}. "
            "Pass target=first for the outer folders, or target=last for the inner ones."
        )
    return folders


def with_people(folders: Folders, groups: str | None) -> list[Sample]:
    """Returns the images with their classes, and with a person wherever a file's name or a subfolder shows one."""
    people = {} if groups else _named_people(folders)
    if groups == "folder" or (not groups and 2 * len(people) < len(folders)):
        people = _subfolders(folders, always=groups == "folder") | people
    if not groups:
        people = people or _prefixes(folders)
        people = {} if _are_the_classes(people, folders) else people
    return [Sample(file, path[0], people.get(file)) for file, path in folders.items()]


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
