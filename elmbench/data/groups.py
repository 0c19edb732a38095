"""Groups: the rows of one person or other unit, which stay in one fold."""

import numpy as np

from elmbench.core.arrays import Labels, Vector
from elmbench.data.columns import FEW, ParsedColumn
from elmbench.data.table import listed
from elmbench.errors import UserError

NO_GROUPS = "none"  # the value of `groups` that turns the inferred groups off


def numbered(*columns: Vector) -> Labels:
    """Each row's group as 0, 1, …. Rows that share a value in any column share it, and a gap joins nothing."""
    rows = np.arange(len(columns[0]))
    filled = (np.where(np.isnan(own), np.nanmax(own, initial=0) + 1 + rows, own) for own in columns)
    codes = [np.unique(values, return_inverse=True)[1] for values in filled]
    if len(codes) == 1:
        return codes[0]
    from scipy.sparse import coo_array, csgraph

    first_rows = np.concatenate([np.unique(own, return_index=True)[1][own] for own in codes])
    links = coo_array((np.ones(len(first_rows)), (np.tile(rows, len(codes)), first_rows)), (len(rows),) * 2)
    return csgraph.connected_components(links, directed=False)[1].astype(np.intp)


def choose_groups(place: str, people: list[ParsedColumn], others: list[ParsedColumn]) -> list[ParsedColumn]:
    """All the repeating IDs if the rows can be split by all at once, and otherwise those that name people."""
    for columns in ([*people, *others], people):
        if len(columns) == 1:
            return columns
        if columns:
            sizes = np.bincount(numbered(*(column.values for column in columns)))
            are_nested = any(len(sizes) == numbered(column.values).max() + 1 for column in columns)
            if are_nested or (len(sizes) >= FEW and 5 * sizes.max() <= sizes.sum()):
                return columns
    if names := [column.reading.name for column in people or others]:
        raise UserError(
            f"{place}: the IDs {listed(names)} all repeat, and no split keeps each of them apart. "
            "Pass groups=NAME for the one whose values will be new when the model is used."
        )
    return []
