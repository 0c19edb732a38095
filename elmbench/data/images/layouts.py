"""The official layouts of the image sets: which files count, and what their names say."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from elmbench.data.cells import natural_order
from elmbench.data.paths import walk
from elmbench.errors import UserError, check_known

EXPRESSIONS = {
    "AN": "anger", "DI": "disgust", "FE": "fear", "HA": "happiness",
    "NE": "neutral", "SA": "sadness", "SU": "surprise",
}  # fmt: skip
_CODE = "|".join(EXPRESSIONS)
_EMOTIONS = {1: "AN", 2: None, 3: "DI", 4: "FE", 5: "HA", 6: "SA", 7: "SU"}  # Cohn-Kanade's; 2 is contempt
_NEAR_PEAK = 3  # the last frames of a Cohn-Kanade sequence that may stand for its expression


class LabelledImage(NamedTuple):
    file: str  # relative to the folder
    label: str
    person: str | None = None  # where people must stay in one fold


Matches = list[re.Match[str]]


def _identities(matches: Matches, root: Path, options: dict[str, Any]) -> list[LabelledImage]:
    return [LabelledImage(match.string, match["label"].lower()) for match in matches]


def _expressions(matches: Matches, root: Path, options: dict[str, Any]) -> list[LabelledImage]:
    """Returns the first `per_person` takes of each person's expression."""
    taken: Counter[tuple[str, str]] = Counter()
    samples = []
    for match in matches:
        key = EXPRESSIONS[match["label"].upper()], match["person"].upper()
        taken[key] += 1
        if taken[key] <= options.get("per_person", len(matches)):
            samples.append(LabelledImage(match.string, *key))
    return samples


def _cohn_kanade(matches: Matches, root: Path, options: dict[str, Any]) -> list[LabelledImage]:
    """Returns peak frames, and each person's first frame as neutral.

    A class with fewer than `per_class` of them is filled with the frames just before the peak. The draw
    follows a hash of the sequence's name, so it is the same under every seed.
    """
    emotions = _emotions(root)
    sequences = defaultdict(list)
    for match in matches:
        sequences[match["person"].upper(), match["sequence"]].append(match.string)
    ranked: dict[str, list[tuple[int, bytes, LabelledImage]]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for (person, sequence), frames in sequences.items():
        if not (code := emotions.get((person, sequence))):
            continue
        lot = hashlib.sha256(f"{person}_{sequence}".encode()).digest()
        ranked["NE"].append((seen[person], lot, LabelledImage(frames[0], EXPRESSIONS["NE"], person)))
        seen[person] += 1
        for rank, frame in enumerate(frames[len(frames) // 2 :][::-1][:_NEAR_PEAK]):
            ranked[code].append((rank, lot, LabelledImage(frame, EXPRESSIONS[code], person)))
    count = options.get("per_class")
    drawn = [entry for pool in ranked.values() for entry in sorted(pool)[:count]]
    return sorted(sample for rank, _, sample in drawn if count or not rank)


def _emotions(root: Path) -> dict[tuple[str, str], str | None]:
    # Unlike `Path.rglob`, `walk` follows a linked folder.
    folders = filter(Path.is_dir, (root, root.parent / "Emotion"))
    found = ([own / file for file in walk(own) if file.endswith("_emotion.txt")] for own in folders)
    if not (files := next(filter(None, found), None)):
        raise UserError(f"{root} has no labels such as S005_001_00000011_emotion.txt. Unpack Emotion/ there.")
    emotions = {}
    for file in files:
        person, sequence = file.name.split("_")[:2]
        try:
            emotions[person, sequence] = _EMOTIONS[int(float(file.read_text()))]
        except (ValueError, KeyError):
            raise UserError(f"{file} doesn't hold an emotion from 1 to 7. Unpack it again.") from None
    return emotions


class FolderLayout(NamedTuple):
    example: str
    pattern: str  # of the end of a file's path, without its suffix
    select: Callable[[Matches, Path, dict[str, Any]], list[LabelledImage]] = _identities

    def matches(self, files: list[str]) -> Matches:
        pattern = re.compile(rf"(?:^|/)(?P<name>{self.pattern})\.\w+$", re.IGNORECASE)
        return [match for file in files if (match := pattern.search(file))]


_BU_NAME = rf"(?P<person>[FM]\d{{4}})_(?P<label>{_CODE})(?:04|(?<=NE)00)[A-Z]{{2}}_F2D"
_CK_NAME = r"(?P<person>S\d{3})_(?P<sequence>\d{3})_\d{8}"
LAYOUTS = {
    "orl": FolderLayout("s1/1.pgm", r"(?P<label>s\d+)/\d+"),
    "yaleb": FolderLayout("yaleB01/yaleB01_P00A+000E+00.pgm", r"(?P<label>yaleB\d\d)_P00A[-+]\d+E[-+]\d+"),
    "ar": FolderLayout("M-001-01.bmp", r"(?P<label>[MW]-\d{3})-\d\d"),
    "coil20": FolderLayout("obj1__0.png", r"(?P<label>obj\d+)__\d+"),
    "jaffe": FolderLayout(
        "KA.AN1.39.tiff", rf"(?P<person>[A-Z]{{2}})[.-](?P<label>{_CODE})\d\.\d+", _expressions
    ),
    "bu": FolderLayout("F0001/F0001_AN04WH_F2D.bmp", _BU_NAME, _expressions),
    "cohn_kanade": FolderLayout("cohn-kanade-images/S005/001/S005_001_00000011.png", _CK_NAME, _cohn_kanade),
}


def recognise(images: list[str]) -> str | None:
    """Returns the layout of a known set given as own data, unless its files were sorted into other classes."""
    for name, layout in LAYOUTS.items():
        matches = layout.matches(images)
        if name != "orl" and 10 * len(matches) > len(images):  # ORL's names could be anyone's
            folders = {match.string.rpartition("/")[0].rpartition("/")[2].lower() for match in matches}
            own = {part.lower() for match in matches for part in match.groupdict().values()}
            if len(folders) == 1 or folders <= own:
                return name
    return None


def official_samples(
    root: Path, images: list[str], name: str, options: dict[str, Any]
) -> list[LabelledImage]:
    check_known("layout", [name], LAYOUTS)
    layout = LAYOUTS[name]
    # A second copy of an image, in another folder or format, would end up on both sides of a split.
    once = {match["name"].lower(): match for match in reversed(layout.matches(images))}
    if not once:
        raise UserError(f"{root} has no image named like {layout.example}. Unpack the official set there.")
    return layout.select([once[key] for key in sorted(once, key=natural_order)], root, options)
