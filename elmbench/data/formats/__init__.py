"""From a file to a `Table`: unpacked, recognised, decoded, and read in pieces.

A file's first bytes decide its format, not its extension: programs save text as `.xls`, and the field's
own files end in `.data`, `.tra` or nothing at all.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from charset_normalizer import from_bytes

from elmbench.data.cells import decimal_mark_of_frame
from elmbench.data.formats import arff, arrays, libsvm, parquet, text, workbook
from elmbench.data.formats.header import SAMPLE_ROWS
from elmbench.data.formats.margins import trimmed
from elmbench.data.formats.text import MAX_LINE
from elmbench.data.schema import Schema
from elmbench.data.table import MAX_MEGABYTES, Request, Table, check_bytes, check_size, plain
from elmbench.errors import UserError
from elmbench.settings.config import DataOptions
from elmbench.wording import listed

FORMATS_OF = {  # the settings that serve only some formats
    "separator": ["delimited text"],
    "header": ["delimited text", "workbook"],
    "decimal": ["delimited text", "workbook", "Parquet"],
    "encoding": ["delimited text", "ARFF", "LIBSVM"],
    "sheet": ["workbook"],
}
_NOTES = ("readme", "licence", "license", "copying", "changelog", "index", "makefile", "note", "notes")
_NO_DATA = [
    "[.~]*",
    "_success",
    "*.names",
    "*.md",
    "*.pdf",
    "*.htm",
    "*.html",
    "requirements",
    "requirements.txt",
]
_NO_DATA += [*_NOTES, *(f"{name}.txt" for name in _NOTES)]
_NO_DATA += ["sample_submission.*", "samplesubmission.*", "gender_submission.*"]
_BLOCK = 1 << 20
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_SIGNATURES = {b"PAR1\x15": "Parquet", b"\x93NUMPY": "NumPy", b"\xd0\xcf\x11\xe0": "workbook"}
_DOCUMENTS = ("%pdf", "<?xml", "<!doctype", "<html", "<table", '{"', '[{"')  # how they start, without spaces
# The first that fits is taken. Latin-1 fits any bytes, so another code page garbles names and no number.
_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
_MARKS = {",": ",", "comma": ",", ".": ".", "point": ".", None: None}


def read_table(path: Path, spec: DataOptions, like: Schema | None = None) -> Table:
    """Reads a whole file. With `like`, its columns are found and named as those of the training file were."""
    (table,) = _read(path, Request(spec, like))
    return table


def read_chunks(path: Path, spec: DataOptions, like: Schema) -> Iterator[Table]:
    """Yields the rows to predict in order, in pieces of bounded size."""
    for table in _read(path, Request(spec, like, is_predicting=True)):
        yield from [table, table.test] if table.test else [table]


def holds_no_data(path: Path) -> bool:
    """Tells whether the file is named as those are that come with data, such as a README."""
    return any(fnmatchcase(path.name.lower(), pattern) for pattern in _NO_DATA)


def is_one_table(path: Path) -> bool:
    """Tells whether `read_table` takes the path: a file, or a folder with the parts of a Parquet table."""
    return path.is_file() or parquet.is_folder_of_parts(path)


def joined(pieces: Iterable[Table]) -> Table:
    """Joins the pieces of a file, and stops as soon as they pass a limit."""
    frames, n_rows, n_bytes = [], 0, 0
    for piece in pieces:
        frames.append(piece.frame)
        check_size(n_rows := n_rows + len(piece.frame), piece.frame.shape[1])
        if piece.format == "Parquet":  # the file doesn't say how long its text is once it is unpacked
            check_bytes(n_bytes := n_bytes + piece.frame.memory_usage().sum(), "Parquet")
    if not n_rows:
        raise UserError("it is empty, or has no rows of data. Check that it was saved in full.")
    frame = pd.concat(frames)  # a column may be numbers in one piece and text in another
    mixed = frame.loc[:, frame.dtypes.eq(object)]
    return replace(piece, frame=frame.assign(**mixed.astype("str").fillna("")))


def with_options(table: Table, spec: DataOptions, like: Schema | None = None) -> Table:
    """Applies the settings that mean the same for every format."""
    if spec.missing is not None:
        words = pd.Series([plain(str(word)) for word in spec.missing], dtype="str")
        table = replace(table, frame=table.frame.apply(_emptied, words=words), gaps_declared=True)
    if spec.image_size:
        from elmbench.data.images.rows import resized  # only here, since it loads Pillow

        table = resized(table, Request(spec, like))
    test = table.test and with_options(replace(table.test, place=table.place), spec, table.schema)
    return replace(table, test=test)


def _emptied(cells: pd.Series, words: pd.Series) -> pd.Series:
    """Empties the cells that are one of `words`. As numbers, -999.0 is -999."""
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce").dropna()
    if cells.dtype.kind == "f":
        return cells.mask(cells.isin(numbers))
    is_number = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").isin(numbers)
    return cells.mask(is_number | cells.map(plain).isin(words), "")


def _read(path: Path, request: Request) -> Iterator[Table]:
    """Yields the whole table or, for predicting, its pieces. Any fault becomes one line that names the file."""
    if request.options.decimal not in _MARKS:
        raise UserError(f"{request.options.decimal} is no decimal mark. Pass decimal=comma or decimal=point.")
    given, like = _MARKS[request.options.decimal], request.like
    request.options = replace(request.options, decimal=given)
    try:
        with ExitStack() as stack:
            pieces = (piece for piece in _pieces(path, request, stack) if piece.frame.size)
            first = joined(islice(pieces, 1 if request.is_predicting else None))
            mark = given or decimal_mark_of_frame(first.frame) or first.decimal
            for piece in chain([first], pieces):
                table = replace(piece, place=path.name, decimal=mark, is_decimal_given=bool(given))
                table = trimmed(table, request) if table.format in FORMATS_OF["header"] else table
                yield with_options(table, request.options, like)
    except UserError as error:
        raise UserError(f"{path.name}: {str(error).removeprefix(f'{path.name}: ')}") from None
    except UnicodeError as error:
        raise UserError(f"{path.name} is not all in one encoding. Name it, as in encoding=cp1250.") from error
    except (ValueError, RuntimeError, OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError) as error:
        remedy = "Check its permissions." if isinstance(error, PermissionError) else "Save it again."
        raise UserError(f"{path.name} can't be read ({' '.join(str(error).split())}). {remedy}") from error


def _unpacked(path: Path, stack: ExitStack) -> IO[bytes]:
    """Opens the file or, if it is compressed, a stream of its content. Nothing is written to disk."""
    file = stack.enter_context(path.open("rb"))
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, _first_bytes(file)):
            return stack.enter_context(decompress(file))
    if _binary_format(file, path) != "zip":
        return file
    names = [name for name in ZipFile(file).namelist() if not name.endswith("/")]
    if len(tables := [name for name in names if not holds_no_data(Path(name))]) != 1:
        raise UserError(f"it holds {listed(names)}, not one table. Unpack it, and pass the table or folder.")
    return stack.enter_context(ZipFile(file).open(tables[0]))


def _first_bytes(file: Any) -> bytes:
    file.seek(0)
    return file.peek(128)[:128]


def _binary_format(file: IO[bytes], path: Path) -> str:
    """Returns the kind of file that the first bytes show, and `text` if they show none."""
    if (start := _first_bytes(file)).startswith(b"PK\3\4"):
        names = ZipFile(file).namelist()
        if "content.xml" in names or any(name.startswith("xl/") for name in names):
            return "workbook"
        return "NumPy" if all(name.endswith(".npy") for name in names) else "zip"
    # MATLAB's oldest files have no signature, and other programs write their own.
    if re.match(rb"MATLAB \d.\d MAT-file", start) or (".mat" in path.name.lower() and b"\0\0" in start):
        return "MATLAB"
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), "text")


def _pieces(path: Path, request: Request, stack: ExitStack) -> Iterable[Table]:
    if path.is_dir():
        return parquet.read_parts(path, request)
    file = _unpacked(path, stack)
    kind = _binary_format(file, path).replace("zip", "text")
    if _first_bytes(file).startswith(b"PK\3\4"):  # workbooks and .npz files are archives
        check_bytes(sum(member.file_size for member in ZipFile(file).infolist()), kind)
    elif not (request.is_predicting and kind in ("text", "Parquet")):
        end = file.seek(MAX_MEGABYTES[kind] * 10**6)  # a compressed file is unpacked only as far as this
        check_bytes(end + len(file.read(1)), kind)
    file.seek(0)
    if kind in ("MATLAB", "NumPy"):
        return [arrays.read_mat(file, request) if kind == "MATLAB" else arrays.read_numpy(file, request)]
    if kind != "text":
        return (workbook.read_workbook if kind == "workbook" else parquet.read_parquet)(file, request)
    return _text_pieces(file, path, request)


def _text_pieces(file: IO[bytes], path: Path, request: Request) -> Iterable[Table]:
    lines = _lines(file, request.options.encoding)
    head = list(islice(lines, SAMPLE_ROWS))
    start = "".join("".join(head)[:2000].lower().split())
    if start.startswith(_DOCUMENTS) or start.count("\0") >= 5:
        remedy = "Save it as CSV or, if it is text without a byte-order mark, pass encoding=utf-16-le."
        raise UserError(f"it is no table in a format that elmbench reads. {remedy}")
    if ".arff" in path.name.lower() or arff.is_arff(head):
        return arff.read_arff(chain(head, lines), request)
    is_libsvm = libsvm.is_libsvm(head) and not request.options.separator
    return (libsvm.read_libsvm if is_libsvm else text.read_delimited)(chain(head, lines), request)


def _lines(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """Decodes the file by the encoding that is given, or by that of the first block that is not plain ASCII."""
    blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
    encoding = encoding or encoding_of(next(filterfalse(bytes.isascii, blocks), b""))
    file.seek(0)
    try:
        stream = io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
    except LookupError:
        raise UserError(f"encoding={encoding} is no encoding. Pass one such as utf-8 or cp1251.") from None
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise UserError(f"a line has {MAX_LINE:,} characters or more. Save one row on each line.")
        yield line.rstrip("\n\x1a")  # DOS ends a file with Ctrl-Z


def encoding_of(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
