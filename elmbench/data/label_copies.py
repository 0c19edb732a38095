"""Features that are the label in another spelling, with which any model would be right."""

import numpy as np

from elmbench.data.columns import FEW, ParsedColumn
from elmbench.data.table import Table, listed
from elmbench.errors import UserError


def check_label_is_hidden(table: Table, label: ParsedColumn, features: list[ParsedColumn]) -> None:
    """Stops if the label stands among the features under another name, or as columns of zeros and ones."""
    if len(label.values) < FEW:  # so few rows would match by chance
        return
    copies = [column for column in features if _maps_one_to_one(column, label)]
    problem = "maps one to one to"
    if not copies and label.is_category:
        copies, problem = _indicators(label, features), "together spell out"
    if copies:
        names = [column.reading.name for column in copies]
        raise UserError(
            f"{table.place}: {listed(names, 12)} {problem} the label {label.reading.name}, so any model would "
            f"be right. Pass 'ignore=[{','.join(names[:12])}]', or keep=[NAME] if it is known before the label is."
        )


def _maps_one_to_one(column: ParsedColumn, label: ParsedColumn) -> bool:
    """For a numeric target, whose values may all differ, the map must also keep or reverse their order."""
    if len(column.sizes) != len(label.sizes) and len(column.present) == len(label.values):
        return False
    rows = ~np.isnan(column.values)
    if 2 * rows.sum() < len(rows):
        return False
    own, truth = (np.unique(values[rows], return_inverse=True)[1] for values in (column.values, label.values))
    if own.max() != truth.max() or not truth.max():
        return False
    if label.is_category or (column.is_category and 2 * len(label.sizes) <= len(rows)):
        return len(np.unique(own * (truth.max() + 1) + truth)) == truth.max() + 1
    return bool((own == truth).all() or (own == truth.max() - truth).all())


def _indicators(label: ParsedColumn, features: list[ParsedColumn]) -> list[ParsedColumn]:
    """The two-valued columns that are the label's one-hot code, or the rest of a code that the label is part of."""
    marks = {
        column.index: column.values == column.present.max()
        for column in features
        if len(column.sizes) == 2 and len(column.present) == len(label.values)
    }
    found: list[int] = []
    if len(label.sizes) > 2:
        of_class = {(label.values == code).tobytes() for code in np.unique(label.values)}
        found = [index for index, mark in marks.items() if mark.tobytes() in of_class]
        found = found if len({marks[index].tobytes() for index in found}) >= len(of_class) - 1 else []
    else:
        covered = label.values == label.values.max()
        for step in (-1, 1):
            index = label.index + step
            while index in marks and not (covered & marks[index]).any():
                covered = covered | marks[index]
                found.append(index)
                index += step
        found = found if covered.all() else []
    return [column for column in features if column.index in found]
