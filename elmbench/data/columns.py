"""What one column holds: numbers, dates or categories."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from elmbench.core.arrays import Vector
from elmbench.data.dates import date_readings
from elmbench.data.numbers import decimal_mark, is_no_number, plain_reader, readings
from elmbench.data.table import Table, plain

FEW = 10  # distinct values: so many may be the levels of a scale


def as_numbers(table: Table, index: int) -> tuple[Vector, str] | None:
    """The column's values and a remark on how they were read, or None if it holds text."""
    cells = table.columns[index]
    if isinstance(cells, np.ndarray):
        return cells, ""
    with suppress(ValueError):
        return np.fromiter(map(plain_reader(table.decimal), cells), float), ""

    text = {cell: plain(cell) for cell in dict.fromkeys(cells)}
    spelled = [text[cell] for cell in cells]
    counts = Counter(cell for cell in spelled if cell)
    counts = Counter({cell: count for cell, count in counts.items() if not is_no_number(cell)})
    if not counts:
        return None
    if dates := date_readings(list(counts)):
        value_of, remark = _dates(table, index, spelled, counts, dates), "as seconds since 1970"
    elif quantities := _quantities(table, index, spelled, counts):
        value_of, remark = quantities
    else:
        return None
    return np.array([value_of.get(cell, np.nan) for cell in spelled]), remark


def _dates(
    table: Table, index: int, cells: Sequence[str], counts: Counter[str], dates: list[dict[str, float]]
) -> dict[str, float]:
    if strays := [cell for cell in counts if cell not in dates[0]]:
        raise table.refuse(
            index, cells.index(strays[0]), "is not a date like the others. Mend or empty the cell"
        )
    if len(dates) > 1:
        unclear = next(cell for cell in counts if dates[0][cell] != dates[1].get(cell))
        problem = "may have the day or the month first. Write dates as 2024-12-31"
        raise table.refuse(index, cells.index(unclear), problem)
    return dates[0]


def _quantities(
    table: Table, index: int, cells: Sequence[str], counts: Counter[str]
) -> tuple[dict[str, float], str] | None:
    parsed = {cell: found for cell in counts if (found := readings(cell))[0]}
    if not parsed:
        return None
    units = Counter(unit for _, unit in parsed.values())
    unit = units.most_common(1)[0][0]
    numbers = {cell: values for cell, (values, own) in parsed.items() if own == unit}
    if strays := [cell for cell in counts if cell not in numbers]:
        if _is_text(counts, list(numbers), strays):
            return None
        problem = f"is not a number like {next(iter(numbers))!r}. Mend or empty the cell"
        raise table.refuse(index, cells.index(strays[0]), problem)

    mark = decimal_mark(numbers.values()) or table.decimal
    ambiguous = [cell for cell, values in numbers.items() if len(set(values.values())) > 1]
    unclear = [cell for cell in ambiguous if "," in cell]
    if unclear and not mark:
        problem = "may have a decimal comma or a thousands comma. Write it as 1234 or 1.234"
        raise table.refuse(index, cells.index(unclear[0]), problem)
    value_of = {
        cell: values.get(mark or ".", next(iter(values.values()))) for cell, values in numbers.items()
    }
    if unit:
        return value_of, f"as numbers, without the {unit!r}"
    grouped = {".": "with commas between thousands", ",": "with points between thousands"}
    return value_of, grouped[mark] if mark and any(mark not in cell for cell in ambiguous) else ""


def _is_text(counts: Counter[str], numbers: list[str], strays: list[str]) -> bool:
    """Whether a mix of numbers and other cells is a text column, and not a number column with slips."""
    stray_share = sum(counts[cell] for cell in strays) / counts.total()
    if len(strays) >= len(numbers) and stray_share > 0.5:
        return True
    if any(re.search(r"\d[.,]\d", cell) for cell in numbers):
        return False
    if len(numbers) <= FEW:  # a scale such as 2, 3, 4, more
        return all(counts[cell] >= max(3, 0.02 * counts.total()) for cell in strays)
    return (
        len(strays) > FEW and stray_share > 0.1 and all(re.match(r"[^\W\d]", cell) for cell in strays[:FEW])
    )
