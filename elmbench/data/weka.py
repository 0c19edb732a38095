"""ARFF, the format of Weka and OpenML."""

import re

import arff
import numpy as np

from elmbench.data.delimited import read_body
from elmbench.data.grid import Body
from elmbench.data.table import Column, Table, check_size
from elmbench.errors import UserError

_ATTRIBUTE = r"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]*"""


def read_arff(text: str, place: str) -> Table:
    data = re.search(r"(?im)^[ \t]*@data\b.*\n?", text)
    if not data:
        raise UserError(f"{place} has no @data line. Check that it is an ARFF file and was saved in full.")
    # The parser knows no dates, cuts the fractions off an `integer`, and wants single spaces.
    header = re.sub(_ATTRIBUTE, r"@attribute \1 ", text[: data.start()])
    header = re.sub(_ATTRIBUTE + r" date\b.*", r"@attribute \1 string", header)
    header = re.sub(_ATTRIBUTE + r" (integer|real|numeric)\b.*", r"@attribute \1 numeric", header)
    header = re.sub(r"(?im)^[ \t]*@relation\b.*", "@relation data", header) + "@data\n"
    rows = (
        re.sub(r"(?m)^[ \t]*%.*", "", text[data.end() :]) if "%" in text[data.end() :] else text[data.end() :]
    )
    try:
        attributes = arff.loads(header)["attributes"]
        check_size(place, rows.count("\n"), len(attributes))
        if any(mark in rows for mark in ('"', "{", "\\", "' ", "\t")) or "," not in rows:
            grid = np.array(arff.loads(header + rows)["data"], object)
            body = Body([_column(cells, attributes[index][1]) for index, cells in enumerate(grid.T)], ())
        else:  # without escapes or sparse rows it is CSV, which is read several times faster
            lines = (header + rows.replace("'", '"')).rstrip().split("\n")
            body = read_body(place, lines, header.count("\n"), ",", len(attributes), ".")
    except arff.ArffException as error:
        raise UserError(f"{place} is not valid ARFF: {error} Mend that line.") from None
    if body.remarks:
        raise UserError(
            f"{place}, row {body.remarks[0]} is incomplete. Check that the file was saved in full."
        )
    nominal = {name for name, kind in attributes if isinstance(kind, list)}
    return Table(place, [name for name, _ in attributes], body.columns, body.lines, nominal, decimal=".")


def _column(cells: np.ndarray, kind: str | list[str]) -> Column:
    return np.array(cells.tolist(), float) if kind == "NUMERIC" else [cell or "" for cell in cells]
