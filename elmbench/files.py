"""Where the shipped files are, and how every file is written and read back."""

import csv
import hashlib
import io
import json
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from elmbench.errors import UserError

PACKAGE = Path(__file__).parent
CSV_ENCODING = "utf-8-sig"  # without the byte-order mark, Excel garbles every letter outside ASCII
FORMULA_START = r"[\s\x00-\x1f]*[-=+@＝＋－＠]"
# A spreadsheet computes any text that starts with an equals sign. After the other signs, with which labels start too,
# text is a danger only if it has a name and then a bracket, or the sign of a link to a program or a file.
FORMULA = re.compile(r"[\s\x00-\x1f]*[=＝]|" + FORMULA_START + r"[\W\d]*+\w.*[(|!#]", re.DOTALL)


def shipped(folder: str) -> Path:
    """A folder that ships with elmbench: inside the package once installed, beside it in a clone."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


def expanded(path: str) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise on a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_installed(path: Path) -> bool:
    """Whether the file belongs to a package that pip or the system installed."""
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which then takes the place of `path`: whole or not at all, whenever this process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with _unless_held_open(path):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def read_stored(path: Path, newest: int, if_missing: str, unpack: Callable[[bytes], bytes] = bytes) -> Any:
    """Returns the JSON that a run stored, unless its format is past the `newest` that this release knows."""
    try:
        content = json.loads(unpack(path.read_bytes()))
        version = content["format"]
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(if_missing) from None
    except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise unreadable(path, error) from None
    if version > newest:
        raise UserError(f"{path} has format {version}, from a newer elmbench. Upgrade to read it.")
    return content


def unreadable(path: Path, error: Exception) -> UserError:
    reason = " ".join(str(error).split())
    return UserError(f"{path} can't be read ({reason}). Run its command again to rebuild it.")


class WrittenFiles:
    """The hash of each file as we last wrote it, which tells our own files from those that a user made or edited.

    The hashes are kept in the file `record`, and the files are named from its folder.
    """

    def __init__(self, record: Path) -> None:
        self.record = record
        try:
            self.hashes: dict[str, str] = json.loads(record.read_bytes())
        except (FileNotFoundError, ValueError):
            self.hashes = {}

    def is_unedited(self, name: str) -> bool:
        return name in self.hashes and self.holds(name, self.hashes[name])

    def holds(self, name: str, digest: str) -> bool:
        """Returns whether the file exists and has this SHA-256 hash."""
        return (self.record.parent / name).is_file() and self._hash(name) == digest

    def add(self, *names: str) -> None:
        """Records files that were just written."""
        self.hashes |= {name: self._hash(name) for name in names}
        write_atomically(self.record, json.dumps(self.hashes, indent=0).encode())

    def _hash(self, name: str) -> str:
        path = self.record.parent / name
        with _unless_held_open(path), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Returns the cells exactly, but with an apostrophe before text that a spreadsheet could take for a formula."""
    # The writer ends its lines with CR LF, and so quotes cells that hold either.
    text = io.StringIO(newline=None)
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def apostrophe_notes(name: str, text: str) -> list[str]:
    """Returns the line to print if `csv_text` added an apostrophe to the text of this file."""
    if not re.search(f"""(?:^|[,\\n\\ufeff])"?'{FORMULA_START}""", text):
        return []
    return [f"In {name}, text that a spreadsheet could take for a formula has an apostrophe in front."]


@contextmanager
def _unless_held_open(path: Path) -> Iterator[None]:
    """Windows denies access to a file that Excel shows."""
    try:
        yield
    except PermissionError:
        raise UserError(
            f"{path} is open in another program, such as Excel, or is protected. Close it and run again."
        ) from None
