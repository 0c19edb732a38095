"""What a path in `data=` stands for: a table, several tables, or the images under a folder."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from elmbench.data.cells import natural_order
from elmbench.data.formats import holds_no_data, is_one_table
from elmbench.data.table import plain
from elmbench.errors import Unavailable, UserError
from elmbench.files import expanded
from elmbench.wording import listed

# The extensions by which a table is recognised in a folder, in order of preference.
SUFFIXES = [".csv", ".mat", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm"]
SUFFIXES += [".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq", ".npz", ".npy"]
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_TRAIN = re.compile(r"(?i)(?<![a-z])(training|train|trn|tra)(?![a-z])")
_TEST = re.compile(r"(?i)(?<![a-z])(testing|test|tst|tes)(?![a-z])")
# Some of these Pillow can't open. They are listed so that such a picture is named, not passed over.
IMAGE = re.compile(r"(?i)\.(png|jp(e?g|e|2)|jfif|bmp|gif|tiff?|p[bgpn]m|webp|avif|tga|pcx|ras|hei[cf]|dcm)$")
_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


class Source(NamedTuple):
    """The file or folder of one dataset, and the file of its test rows if one lies beside it."""

    name: str
    path: Path
    test: Path | None = None


def find_sources(entry: str) -> list[Source]:
    """Returns one source for a file or a folder of images, and one for each table of a folder or a pattern."""
    path = expanded(entry)
    if entry and path.exists():
        tables = _tables_in(path) if path.is_dir() and not is_one_table(path) else []
        return _paired(tables, path) if tables else [Source(_name(path), path)]
    return _matching(entry, path)


def _matching(entry: str, path: Path) -> list[Source]:
    """Returns the sources that a pattern such as `tables/*.csv` matches."""
    matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
    matches = [match for match in matches if not match.name.startswith("~$")]  # Excel's lock files
    # A pattern that ends in a star doesn't say which kind of file is meant.
    files = list(filter(_is_table if entry.endswith("*") else is_one_table, matches))
    others = [match for match in matches if entry and match.is_dir() and match not in files]
    folders = [source for folder in others for source in find_sources(str(folder))]
    if not files and not folders:
        problem = "nothing matches this pattern" if "*" in entry else "there is no such file or folder"
        raise UserError(f"data={entry}: {problem}. Paths start from {Path.cwd()}.")
    return [*_paired(files, None), *folders]


def _tables_in(folder: Path) -> list[Path]:
    """Returns the tables in a folder and its `train` and `test` folders, unless it has more images than those."""
    entries = sorted(folder.iterdir())
    parts = [entry for entry in entries if _without_part(Path(entry.name)) == "*" and not is_one_table(entry)]
    tables = list(filter(_is_table, [*entries, *(file for part in parts for file in sorted(part.glob("*")))]))
    pictures = (file for file in walk(folder) if IMAGE.search(file) and "outputs" not in file.split("/"))
    return [] if not tables or any(islice(pictures, len(tables), None)) else tables


def _is_table(path: Path) -> bool:
    known = (*SUFFIXES, "", ".t", ".train", ".test", ".tra", ".tes", ".trn", ".tst")
    return _unpacked(path).suffix.lower() in known and not holds_no_data(path) and is_one_table(path)


def _paired(files: list[Path], folder: Path | None) -> list[Source]:
    """Returns a source for each file, where `x_train.csv` and `x_test.csv` are one dataset with a given split."""
    base = Path(os.path.commonpath([file.absolute().parent for file in files])) if files else Path()
    relative = {file: file.absolute().relative_to(base) for file in files}
    tests = {_without_part(below): file for file, below in relative.items() if _TEST.search(str(below))}
    sources = []
    for file, below in relative.items():
        if _TRAIN.search(str(below)) and (test := tests.get(_without_part(below))):
            name = _TRAIN.sub("", _name(file)).strip("-_. ")
            sources.append(Source(name or _name(folder or file.parent), file, test))
        else:
            test = file.with_name(f"{file.name}.t")  # as LIBSVM's sets are named
            sources.append(Source(_name(file), file, test if test in relative else None))
    return [source for source in sources if all(source.path != other.test for other in sources)]


def _without_part(path: Path) -> str:
    return _TEST.sub("*", _TRAIN.sub("*", str(path)))


def _name(path: Path) -> str:
    return plain(path.resolve().name.removesuffix(".parquet") if path.is_dir() else _unpacked(path).stem)


def _unpacked(path: Path) -> Path:
    return Path(path.stem) if path.suffix.lower() in COMPRESSED else path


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
    for entry in (entry for entry in folder.iterdir() if not entry.name.startswith(_HIDDEN)):
        if entry.is_dir():
            yield from (f"{entry.name}/{file}" for file in walk(entry, above | {real}))
        else:
            yield entry.name
