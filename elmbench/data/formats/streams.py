"""From a file to something that a reader can parse: unpacked, recognised and decoded."""

import bz2
import codecs
import gzip
import lzma
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, TextIO
from zipfile import ZipFile

from elmbench.data.table import Schema, listed
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions

SAMPLE_ROWS = 100  # that decide the format, the separator, the header and the kind of each column
NO_DATA = re.compile(  # the names of files that come with data and hold none
    r"(?i)([.~].*|.*\.(names|md|pdf|html?)|(sample|gender)_?submission\..*"
    r"|(readme|licen[cs]e|copying|changelog|index|makefile|notes?|requirements)(\.txt)?)"
)
_BLOCK = 1 << 20
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_SIGNATURES = {
    b"PAR1\x15": "Parquet",
    b"MATLAB \\d.\\d MAT-file": "MATLAB",
    b"\x93NUMPY": "NumPy",
    b"\xd0\xcf\x11\xe0": "workbook",
}
# The first that fits is taken. Latin-1 fits any bytes, so another code page garbles names and no number.
_ENCODINGS = ["utf_8", "cp1252", "latin_1"]


@dataclass
class Request:
    """What a reader is asked for."""

    place: str  # the file's name, for messages
    options: DataOptions
    like: Schema | None = None  # of the training file, when this one holds test rows or rows to predict
    chunk_cells: int | None = None  # without it, the whole file is one table

    def chunk_rows(self, width: int) -> int | None:
        return self.chunk_cells and max(SAMPLE_ROWS, self.chunk_cells // max(width, 1))


@contextmanager
def unpacked(path: Path, most_megabytes: int | None) -> Iterator[Path]:
    """The file itself or, if it is compressed, a temporary copy of its content."""
    with ExitStack() as stack:
        content = _compressed_content(path, stack)
        if content is None:
            yield path
            return
        copy = Path(stack.enter_context(TemporaryDirectory())) / "content"
        with content, copy.open("wb") as file:
            while block := content.read(_BLOCK):
                file.write(block)
                if most_megabytes is not None and file.tell() > most_megabytes * 1e6:
                    raise UserError(f"{path.name} holds over {most_megabytes:,} MB. Take a sample of it.")
        yield copy


def _compressed_content(path: Path, stack: ExitStack) -> IO[bytes] | None:
    start = _first_bytes(path)
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, start):
            return decompress(path)
    if not start.startswith(b"PK\3\4") or binary_format(path, "") != "text":
        return None
    archive = stack.enter_context(ZipFile(path))
    files = [file for file in archive.infolist() if not file.is_dir()]
    tables = [file for file in files if not NO_DATA.fullmatch(Path(file.filename).name)]
    if len(tables) != 1:
        names = listed([file.filename for file in files])
        raise UserError(
            f"{path.name} holds {names}, not one table. Unpack it, and pass the table or the folder."
        )
    try:
        return archive.open(tables[0])
    except RuntimeError as error:  # a password, or a method of compression that Python lacks
        raise UserError(f"{path.name} can't be unpacked ({error}). Unpack it yourself.") from None


def binary_format(path: Path, suffix: str) -> str:
    """The kind of file that the first bytes show: `text` if they show none."""
    start = _first_bytes(path)
    if start.startswith(b"PK\3\4"):
        with ZipFile(path) as archive:
            names = archive.namelist()
        if all(name.endswith(".npy") for name in names):
            return "NumPy"
        return (
            "workbook" if "content.xml" in names or any(name.startswith("xl/") for name in names) else "text"
        )
    kinds = [kind for signature, kind in _SIGNATURES.items() if re.match(signature, start)]
    # MATLAB's oldest files have no signature, and other programs write their own.
    return kinds[0] if kinds else "MATLAB" if suffix == ".mat" and b"\0" in start else "text"


def open_text(path: Path, request: Request) -> TextIO:
    encoding = request.options.encoding or _encoding_of_file(path)
    try:
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        return path.open(encoding="utf-8-sig" if is_utf8 else encoding)
    except LookupError:
        raise UserError(f"encoding={encoding} is no encoding. Pass one such as utf-8 or cp1251.") from None


def _encoding_of_file(path: Path) -> str:
    """The encoding of the first block of lines that is not plain ASCII."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        sample = next(filterfalse(bytes.isascii, blocks), b"")
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    return encoding_of(sample) if sample else "utf_8"


def encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(128)


def first_lines(text: TextIO, place: str) -> list[str]:
    """The first lines that are neither empty nor comments. The text is rewound."""
    start = text.read(2000)
    if start.count("\0") > 4 or re.match(
        r"(?i)%PDF|\s*(<(\?xml|!doctype|html|table)\b|\[?\s*\{\s*\")", start
    ):
        raise UserError(
            f"{place} is no table in a format that elmbench reads. Save it as CSV or, "
            "if it is text without a byte-order mark, pass encoding=utf-16-le."
        )
    text.seek(0)
    lines = list(islice((line for line in map(str.strip, text) if line and line[0] not in "%#"), SAMPLE_ROWS))
    text.seek(0)
    return lines


def line_chunks(lines: Iterable[str], size: int | None, quote: str | None = None) -> Iterator[list[str]]:
    """The lines without their ends, `size` at a time. No chunk ends inside a cell that `quote` encloses."""
    stream = (line.rstrip("\n\x1a") for line in lines)  # DOS ends a file with Ctrl-Z
    while chunk := list(islice(stream, size)):
        if size and quote and sum(line.count(quote) for line in chunk) % 2:
            for line in islice(stream, size):
                chunk.append(line)
                if line.count(quote) % 2:
                    break
        yield chunk
