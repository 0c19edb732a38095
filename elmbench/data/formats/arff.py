"""ARFF, the format of Weka and OpenML, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from elmbench.data.table import Request, Table, distinct, in_chunks, plain
from elmbench.errors import UserError
from elmbench.wording import listed

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_UP_TO_SPACE = re.compile(rf"{_QUOTED}|[^\s,]+")
_UP_TO_COMMA = re.compile(rf"{_QUOTED}|[^\s,](?:[^,]*[^\s,])?")
# A comment starts at a % outside quotes, but values such as 50% and a%2Fb are often left unquoted.
_COMMENT = re.compile(rf"({_QUOTED})|(?:(?<!\S)%|(?<!\d)%(?![0-9A-F]{{2}})).*")
_ATTRIBUTE = re.compile(rf"(?im)^@attribute\s+({_QUOTED}|[^\s{{\[]+)[ \t]*(.*)")
_KINDS = ("numeric", "real", "integer", "string", "date", "[", "{")  # how an attribute's type may start


def is_arff(head: list[str]) -> bool:
    """Tells whether it declares attributes, or has nothing but ARFF's comments so far."""
    lines = [line for line in map(str.strip, head) if line and not line.startswith("%")]
    return any(map(_ATTRIBUTE.match, lines[:3])) or (not lines and "%" in "".join(head))


def read_arff(lines: Iterator[str], request: Request, targets: list[str] | None = None) -> Iterator[Table]:
    """Reads dense and sparse rows. `targets` are those that OpenML declares outside the file."""
    cleaned = ((_COMMENT.sub(r"\1", line) if "%" in line else line).strip() for line in lines)
    rows = ((number, line) for number, line in enumerate(cleaned, 1) if line)
    header = "\n".join(takewhile(lambda line: line[:5].lower() != "@data", (line for _, line in rows)))
    kinds = _attributes(header)
    table = _declared_table(header, kinds, request, targets)
    # A sparse row leaves out the zeros, and the first value of each nominal attribute.
    defaults = [
        _UP_TO_COMMA.findall(f"{kind[1:-1]},?")[0] if kind[0] == "{" else "0" for kind in kinds.values()
    ]
    for chunk in map(dict, in_chunks(rows, len(kinds))):
        cells = [_cells(number, line, defaults) for number, line in chunk.items()]
        yield replace(table, frame=pd.DataFrame(cells, list(chunk), list(kinds), "str"))


def _attributes(header: str) -> dict[str, str]:
    """Returns each attribute's type by its name. A nominal type is a list of values in braces."""
    attributes = _ATTRIBUTE.findall(header)
    kinds = [kind for _, kind in attributes]
    if not kinds or not all(kind.lower().startswith(_KINDS) for kind in kinds):
        raise UserError("it is not valid ARFF. Declare each attribute as numeric, nominal, string or date.")
    return dict(zip(distinct([plain(_unquoted(name)) for name, _ in attributes]), kinds, strict=True))


def _declared_table(header: str, kinds: dict[str, str], request: Request, targets: list[str] | None) -> Table:
    """Returns a table without rows, which holds what is declared about its label and its features."""
    names = list(kinds)
    inputs, outputs = _declared("inputs?", header, names) or names, _declared("outputs?", header, names)
    targets = outputs or targets
    if targets is not None and len(targets) != 1 and not (request.like or request.options.target):
        problem = f"several targets: {listed(targets, 12)}" if targets else "no target"
        raise UserError(f"it declares {problem}. Pass one as target=NAME: {listed(targets or names, 30)}.")
    table = Table(pd.DataFrame(), "ARFF", target=next(iter(targets or []), None), gaps_declared=True)
    table.nominal = {name for name, kind in kinds.items() if kind.lower().startswith(("{", "string"))}
    # OpenML's only target is a feature once the user names another, as Abalone's rings are.
    table.unwanted = [*(set(names) - set(inputs)), *(targets if targets and len(targets) > 1 else outputs)]
    return table


def _declared(keyword: str, header: str, names: list[str]) -> list[str]:
    """Returns the attributes that KEEL lists after a keyword."""
    listing = ",".join(re.findall(rf"(?im)^@{keyword}\s+(.*)", header)).lower()
    words = set(map(_unquoted, [*_UP_TO_COMMA.findall(listing), *_UP_TO_SPACE.findall(listing)]))
    return [name for name in names if name.lower() in words]


def _cells(number: int, line: str, defaults: list[str]) -> list[str]:
    if len(cells := line.split(",")) == len(defaults) and not re.search(r"""['"{?<\s]""", line):
        return cells
    if line[0] + line[-1] == "{}":
        given = {int(at): cell for at, cell in re.findall(rf"(\d+)\s+({_UP_TO_COMMA.pattern})", line[1:-1])}
        cells = list((dict(enumerate(defaults)) | given).values())
    elif len(cells := _UP_TO_COMMA.findall(line)) != len(defaults):
        cells = _UP_TO_SPACE.findall(line)
    if len(cells) != len(defaults) or cells[0].startswith("{") or re.search(r", *\{[\d.]+\}$", line):
        raise UserError(f"row {number} is not valid ARFF with {len(defaults)} values and no weight. Mend it.")
    return ["" if cell in ("?", "<null>") else _unquoted(cell) for cell in cells]


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(\W)", r"\1", cell[1:-1]) if cell[0] in "'\"" and cell[-1] == cell[0] else cell
