"""Tells rows that were copied from rows that are equal by chance.

A copy in the training part gives a test row's answer away, so copies must stay in one fold. In a table of a
few categories, equal rows are separate samples, and holding them out together would hide a whole category
from the model. A pattern here is a set of rows with equal features. Whole numbers that never repeat are not
compared, since they may count the rows.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Vector, blocks
from elmbench.core.distances import dense
from elmbench.core.distinct import Features

MOST_COLUMNS = 200  # rows that agree in more varying columns than this are not equal by chance
UNEXPLAINED_SHARE = 0.25  # of the repeats, that shuffled columns may fail to reproduce
LARGE_PATTERN = 10  # rows
MOST_TABLE_COPIES = 5  # a table that holds every row more often than this is taken for a balanced design
MOST_CATEGORIES = 100  # of one column
COUNTER_SAMPLE = 64  # rows that are looked at first, since they show of most columns that they count nothing

Hashes = NDArray[np.uint64]


def first_copies(features: Features, labels: NDArray[Any] | None) -> Indices:
    """For each row, the first row that it is a copy of, or itself."""
    rows = np.arange(features.shape[0])
    features = _without_counters(features)
    patterns = number_by_appearance(row_hashes(features))
    if patterns.max() == rows[-1]:
        return rows
    first = np.unique(patterns, return_index=True)[1]
    records = patterns  # equal in the label too
    if labels is not None:
        codes = np.unique(labels, axis=0 if labels.ndim > 1 else None, return_inverse=True)[1]
        records = number_by_appearance(patterns * len(rows) + codes.ravel())
    is_mixed = np.bincount(patterns[np.unique(records, return_index=True)[1]]) > 1

    originals = _undo_repeated_table(records)
    sizes = np.bincount(patterns[originals == rows])
    if sizes.max() == 1:
        return first[patterns]
    is_coarse = sizes.mean() > MOST_TABLE_COPIES
    if is_coarse and (is_mixed[sizes > 1].mean() > 0.5 or _describe_one_category(features[first])):
        return originals
    if _shuffling_repeats_as_often(features[first], sizes):
        return originals
    is_chance = is_mixed & (sizes >= LARGE_PATTERN)
    return np.where(is_chance[patterns], originals, first[patterns])


def first_with_text(keys: Vector, labels: NDArray[Any]) -> Indices:
    """For each row, the first row whose text it repeats, or itself. `keys` are equal for equal texts, and NaN for none.

    A stock phrase, which many rows of different labels have, repeats by chance. So does every text of a column that is
    more of a category, since most of its rows share their text with a row of another label.
    """
    _, first, texts, sizes = np.unique(keys, True, True, True, equal_nan=False)
    is_mixed = np.bincount(texts, labels != labels[first[texts]]) > 0
    is_category = 2 * sizes[is_mixed].sum() > np.count_nonzero(~np.isnan(keys))
    is_chance = (is_mixed & (sizes >= LARGE_PATTERN)) | is_category
    return np.where(is_chance[texts], np.arange(len(keys)), first[texts])


def _without_counters(features: Features) -> Features:
    """Returns the features without the columns of whole numbers that never repeat, unless no others are left."""
    n_rows, n_columns = features.shape
    if isinstance(features, np.ndarray):
        suspects = np.flatnonzero(_are_counters(features[:COUNTER_SAMPLE]))
    else:
        features = sparse.csr_array(features)
        suspects = np.flatnonzero(np.bincount(features.indices) >= n_rows - 1)
    counters = suspects[_are_counters(dense(features[:, suspects]))]
    return (
        features[:, np.delete(np.arange(n_columns), counters)] if 0 < len(counters) < n_columns else features
    )


def _are_counters(columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Tells of each column whether it is mostly filled, with whole numbers that never repeat."""
    ordered = np.sort(columns.astype(np.float64), axis=0)
    repeats = (ordered[1:] == ordered[:-1]).any(axis=0)
    has_fractions = (ordered > np.floor(ordered)).any(axis=0)
    return ~(repeats | has_fractions | np.isnan(ordered[len(ordered) // 2]))


def number_by_appearance(values: NDArray[Any]) -> Labels:
    """0 for the first distinct value, 1 for the second, and so on."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def row_hashes(features: Features) -> Hashes:
    """64 bits for each row, the same for dense and sparse input. Missing values equal each other."""
    keys: Hashes = np.random.default_rng(0).integers(2**64, size=features.shape[1:], dtype=np.uint64)
    keys |= np.uint64(1)  # an odd factor loses no bit
    if isinstance(features, np.ndarray):
        parts = blocks(len(features), 32 * len(keys))  # small enough to stay in the processor's cache
        return np.concatenate([_value_hashes(features[part], keys).sum(axis=1) for part in parts])
    matrix = sparse.csr_array(features, copy=True)
    matrix.sum_duplicates()
    running = np.insert(np.cumsum(_value_hashes(matrix.data, keys[matrix.indices])), 0, 0)
    return np.diff(running[matrix.indptr])


def _value_hashes(values: NDArray[Any], keys: Hashes) -> Hashes:
    """Mixes each value's bits with its column's key. Zero stays zero."""
    numbers = np.add(values, 0.0, dtype=np.float64)  # the sum turns −0 into 0
    numbers[np.isnan(numbers)] = np.nan
    bits = numbers.view(np.uint64)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= keys
    return bits


def _undo_repeated_table(records: Labels) -> Indices:
    """Where the table holds every record k times, each row's original. Otherwise each row itself."""
    times = int(np.gcd.reduce(np.bincount(records)))
    originals = np.arange(len(records))
    if 1 < times <= MOST_TABLE_COPIES:
        order = np.argsort(records, kind="stable")
        originals[order] = order[::times].repeat(times)
    return originals


def _describe_one_category(distinct: Features) -> bool:
    """Whether the patterns are the values of one category, as a plan's code or one-hot columns and its price are."""
    n_patterns, n_columns = distinct.shape
    if n_patterns > MOST_CATEGORIES or n_columns > MOST_COLUMNS:
        return False
    values = dense(distinct)
    has_codes = (np.diff(np.sort(values, axis=0), axis=0) == 1).all(axis=0).any()
    is_one_hot = (np.count_nonzero(values, axis=0) == 1) & (values.max(axis=0) == 1)
    return bool(has_codes or np.count_nonzero(values[:, is_one_hot].any(axis=1)) >= n_patterns - 1)


def _shuffling_repeats_as_often(distinct: Features, sizes: Labels) -> bool:
    """Whether a table with each column shuffled by itself has about as few distinct rows as the real one."""
    n_rows, n_patterns = int(sizes.sum()), len(sizes)
    entries = sparse.csc_array(distinct) if sparse.issparse(distinct) else distinct
    ends = entries.min(0), entries.max(0)
    lowest, highest = (sparse.coo_array(end.reshape(1, -1)).toarray()[0] for end in ends)
    varying = np.flatnonzero(lowest != highest)
    if len(varying) > MOST_COLUMNS:
        return False
    rng = np.random.default_rng(0)
    shuffled = np.zeros((np.clip(20_000 // n_rows, 1, 20), n_rows), dtype=np.uint64)
    allowed = n_patterns + UNEXPLAINED_SHARE * min(n_patterns, n_rows - n_patterns)
    for codes in _variables(entries, varying):
        keys = rng.integers(2**64, size=codes.max() + 1, dtype=np.uint64)
        shuffled += rng.permuted(np.broadcast_to(keys[codes].repeat(sizes), shuffled.shape), axis=1)
        if 1 + np.count_nonzero(np.diff(np.sort(shuffled))) / len(shuffled) > allowed:
            return False
    return True


def _variables(distinct: Features, columns: Indices) -> Iterator[Labels]:
    """Codes for each column. A run of one-hot columns counts as one."""
    run = np.zeros(distinct.shape[0], dtype=np.intp)
    for column in columns:
        codes = np.unique(dense(distinct[:, [column]], None).ravel(), return_inverse=True)[1]
        if codes.max() == 1:
            if (run[codes == 1] > 0).any():
                yield run
                run = np.zeros_like(run)
            run[codes == 1] = run.max() + 1
        else:
            yield codes
    yield run
