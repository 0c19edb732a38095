"""ARFF, the format of Weka and OpenML, and KEEL's dialect of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

import arff
import numpy as np

from elmbench.data.formats.delimited import read_body
from elmbench.data.formats.header import Body
from elmbench.data.formats.streams import Request, line_chunks
from elmbench.data.table import Column, Table, check_size, listed
from elmbench.errors import UserError

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
_UP_TO_COMMA = re.compile(rf"{_QUOTED}|[^\s,](?:[^,]*[^\s,])?")
# A comment starts at a % outside quotes, but values such as 50% and a%2Fb are often left unquoted.
_COMMENT = re.compile(rf"({_QUOTED})|(?:(?<!\S)%|(?<!\d)%(?![0-9A-F]{{2}})).*")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{\[]+)\s*(.*)")
_JAVA_DATE = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"},
    **{"E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"},
    **{"y": "%Y", "z": "%Z"},
}


@dataclass
class _Header:
    kinds: dict[str, str] = field(default_factory=dict)  # each attribute's type, as the parser wants it
    dates: dict[str, str] = field(default_factory=dict)  # the format of each date, empty for ISO 8601
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    length: int = 0  # in lines


def is_arff(lines: list[str]) -> bool:
    return any(re.match(r"(?i)@attribute\s", line) for line in lines[:3])


def read_arff(text: Iterable[str], request: Request) -> Iterator[Table]:
    stream, place = iter(text), request.place
    header = _read_header(stream, place)
    target = choose_target(place, header.outputs, request)
    used = {*(header.inputs or set(header.kinds) - set(header.outputs)), target, request.options.target}
    used |= {request.options.groups, request.options.order, *request.options.keep}
    names = [name for name in header.kinds if name in used]
    unused = [name for name in header.kinds if name not in used]
    notes = [f"left out {listed(unused)}: not among the file's inputs"] if unused else []
    nominal = {name for name in names if header.kinds[name] != "numeric" and name not in header.dates}
    done = header.length
    for lines in chain(line_chunks(stream, request.chunk_rows(len(header.kinds))), [[]]):
        rows = [_normalised(line, len(header.kinds)) for line in lines]
        if any(rows) or done == header.length:
            check_size(place, len(rows), len(header.kinds))
            body = _read_rows(place, header, rows, done)
            columns = {
                name: _as_declared(place, header, name, body, index)
                for index, name in enumerate(header.kinds)
                if body.columns
            }
            yield Table(
                place,
                names,
                [columns[name] for name in names if columns],
                body.lines,
                nominal,
                decimal=".",
                target=target,
                notes=list(notes),
                gaps_declared=True,
                format="ARFF",
            )
        done += len(lines)


def choose_target(place: str, declared: list[str], request: Request) -> str | None:
    """The label that the user names or else the source declares, which may declare several."""
    wanted = request.options.target or (request.like.target if request.like else None)
    if len(declared) > 1 and not wanted:
        raise UserError(f"{place} declares several targets: {listed(declared, 12)}. Pass one as target=NAME.")
    if len(declared) > 1:
        return next((name for name in declared if name.casefold() == str(wanted).casefold()), None)
    return declared[0] if declared else None


def _read_header(lines: Iterator[str], place: str) -> _Header:
    """The parser knows no dates, comments or KEEL's additions, and cuts the fractions off an `integer`."""
    header = _Header()
    for header.length, line in enumerate(lines, 1):
        keyword, rest = [*_COMMENT.sub(r"\1", line).strip().split(None, 1), "", ""][:2]
        keyword = keyword.lower()
        if keyword == "@data":
            return header
        if keyword in ("@input", "@inputs", "@output", "@outputs"):
            names = [name.strip("'\"") for name in _UP_TO_COMMA.findall(rest)]
            by_lower = {name.lower(): name for name in header.kinds}
            names = (
                names if all(name.lower() in by_lower for name in names) else rest.replace(",", " ").split()
            )
            if unknown := [name for name in names if name.lower() not in by_lower]:
                raise UserError(f"{place}, row {header.length}: {unknown[0]!r} is no attribute. Mend it.")
            (header.inputs if "in" in keyword else header.outputs).extend(by_lower[n.lower()] for n in names)
        elif keyword == "@attribute" and (match := _ATTRIBUTE.fullmatch(rest)):
            name, kind = match[1].strip("'\""), match[2]
            if name in header.kinds:
                raise UserError(f"{place} declares the attribute {name!r} twice. Rename one.")
            if re.match(r"(?i)numeric|real|integer|\[", kind):
                header.kinds[name] = "numeric"
            elif kind.startswith("{"):
                header.kinds[name] = kind
            elif re.match(r"(?i)string|date", kind):
                header.kinds[name] = "string"
                if kind.lower().startswith("date"):
                    header.dates[name] = _strptime_format(kind[4:].strip())
            else:
                raise UserError(
                    f"{place}: the attribute {name!r} has the type {kind!r}. "
                    "Save it as numeric, nominal, string or date."
                )
    raise UserError(f"{place} has no @data line. Check that it is an ARFF file and was saved in full.")


def _strptime_format(java: str) -> str:
    def translate(match: re.Match[str]) -> str:
        return match[1] or _JAVA_DATE.get(match[0]) or _JAVA_DATE.get(match[0][0], match[0])

    java = java[1:-1].replace("\\'", "'") if re.fullmatch(_QUOTED, java) else java
    return re.sub(r"'([^']*)'|([A-Za-z])\2*", translate, java)


def _normalised(line: str, width: int) -> str:
    """A row with commas between its values, `?` for a missing one, and no comment."""
    line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip().replace("<null>", "?")
    if line.count(",") == width - 1 or line.startswith("{"):
        return line
    return ",".join(values) if len(values := _VALUE.findall(line)) == width else line


def _read_rows(place: str, header: _Header, rows: list[str], done: int) -> Body:
    text = "\n".join(rows)
    if "}" in text and (weighted := re.search(r"(?m), *\{[\d.]+\}$", text)):
        row = done + 1 + text.count("\n", 0, weighted.start())
        raise UserError(
            f"{place}, row {row} has a weight, and no model weighs single rows. Remove the weights."
        )
    is_sparse = any(row.startswith("{") for row in rows)
    if not (is_sparse or "\\" in text or ('"' in text and "'" in text) or re.search(r"['\"]\s+,|\t", text)):
        # Without escapes or sparse rows it is CSV, which is read several times faster.
        body = read_body(place, text.replace("'", '"').split("\n"), done, ",", len(header.kinds), ".")
        if body.remarks:
            raise UserError(f"{place}, row {body.remarks[0]} is incomplete. Check that it was saved in full.")
        return body
    # Only a sparse row needs a nominal attribute's values: it leaves out the first of them.
    kinds = [kind if is_sparse or kind == "numeric" else "string" for kind in header.kinds.values()]
    declared = ["@relation data", *(f"@attribute a{n} {kind}" for n, kind in enumerate(kinds)), "@data"]
    try:
        grid = np.array(arff.load(chain(declared, rows))["data"], object)
    except arff.ArffException as error:
        error.line += done - len(declared) if error.line > len(declared) else 0
        raise UserError(f"{place} is not valid ARFF: {error} Mend that line.") from None
    columns: list[Column] = [
        np.array(cells.tolist(), float) if kind == "numeric" else [cell or "" for cell in cells]
        for kind, cells in zip(kinds, grid.T, strict=True)
    ]
    return Body(columns, [number for number, row in enumerate(rows, done + 1) if row])


def _as_declared(place: str, header: _Header, name: str, body: Body, index: int) -> Column:
    """Numbers for a numeric attribute, ISO 8601 for a date, and text as it is written for the others."""
    column = body.columns[index]
    if isinstance(column, np.ndarray):
        if header.kinds[name] == "numeric" or not body.read_cells:
            return column
        column = body.read_cells(index)
    text = {cell: "" if cell.strip() == "?" else cell.strip() for cell in set(column)}
    if form := header.dates.get(name):
        try:
            text = {cell: date and datetime.strptime(date, form).isoformat() for cell, date in text.items()}
        except (ValueError, re.error) as error:
            raise UserError(f"{place}, attribute {name!r}: {error}. Mend the date or its format.") from None
    return [text[cell] for cell in column]
