"""The columns that the adaptive ELM makes of a table's features. Each is bounded, and so are the predictions."""

from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from elmbench.core.adaptive.rows import Rows
from elmbench.core.arrays import CACHE_FACTOR, Indices, Matrix, Vector, blocks
from elmbench.core.distances import dense
from elmbench.core.distinct import Features

KINDS = VALUE, TAIL, RAMP, FLAG, CODE, TEXT = range(6)
N_QUANTILES = 100  # between which a number's rank is interpolated
MOST_RAMPS, ALL_RAMPS = 8, 400  # of one number, and of a table, so that a wide table gets fewer for each
MOST_FLAGS = 30  # of one category
LONG_TAIL = 4.0  # standard deviations. A number that reaches further gets a column for what clipping takes.
FEWEST_GAPS = 3  # that get a column
FARTHEST = 1e4  # standard deviations. No column tells further values apart.
N_CENTRING_ROWS = 2000
WIDEST_CACHED = (
    1000  # columns. A wider table gets no shorter blocks, since each block loops over the numbers.
)


@dataclass(frozen=True)
class Layout:
    """Says which of a matrix's columns hold no numbers. NaN is a gap in any of them but a text's."""

    categorical: tuple[int, ...] = ()  # the columns that hold the codes of categories
    text_widths: tuple[int, ...] = ()  # the matrix ends in so many columns for each text, and is then sparse

    def split(self, features: Features) -> tuple[Matrix, tuple[sparse.csr_array, ...]]:
        """Returns the numbers and codes as one array, and a block for each text."""
        if not self.text_widths:
            return dense(features), ()
        matrix = sparse.csr_array(features)
        starts = matrix.shape[1] - np.cumsum(self.text_widths[::-1])[::-1]
        texts = [
            matrix[:, start : start + width] for start, width in zip(starts, self.text_widths, strict=True)
        ]
        return dense(matrix[:, : starts[0]]), tuple(text.astype(np.float32) for text in texts)


class Number(NamedTuple):
    """What the training rows say about one numeric feature."""

    knots: Vector  # its quantiles
    ranks: Vector  # of the knots, between −1 and 1
    edges: Vector  # the ranks between which its ramps rise
    median: float
    mean: float
    spread: float
    has_long_tail: bool

    @classmethod
    def of(cls, values: Vector, n_ramps: int) -> "Number":
        known = np.sort(values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1))
        median, mean, spread = known[len(known) // 2], known.mean(), known.std()
        knots = edges = np.unique(known)
        if len(edges) > max(2, n_ramps + 1):
            edges = quantiles(known, n_ramps + 1 if n_ramps > 1 else 0)
            if 0 < len(edges) <= n_ramps // 2 + 1:  # one value fills most of the column
                edges = np.union1d(edges, quantiles(known[known != median], n_ramps + 2 - len(edges)))
        if len(knots) > N_QUANTILES:
            knots = np.union1d(quantiles(known, N_QUANTILES), edges)
        ranks = (known.searchsorted(knots, "left") + known.searchsorted(knots, "right")) / len(known) - 1
        has_long_tail = len(knots) > 2 and max(known[-1] - mean, mean - known[0]) > LONG_TAIL * spread
        return cls(knots, ranks, ranks[knots.searchsorted(edges)], median, mean, spread or 1.0, has_long_tail)


def quantiles(ascending: Vector, count: int) -> Vector:
    return np.unique(ascending[np.linspace(0, len(ascending) - 1, count).round().astype(np.intp)])


@dataclass(frozen=True, eq=False)
class Numbers:
    """Gives a number its tamed value, a column for its tails, ramps between its quantiles, and a flag for its gaps.

    A number with two values gets one ramp and no tamed value.
    """

    knots: Vector  # of one number after another, since thousands of small arrays are slow to save
    ranks: Vector
    ends: Indices  # of each number's knots
    medians: Vector
    means: Vector
    spreads: Vector
    tamed: Indices  # the numbers that get a tamed value
    tailed: Indices
    gapped: Indices
    ramped: Indices  # the number that each ramp belongs to
    ramp_starts: Vector
    ramp_slopes: Vector
    ramp_heights: Vector

    @classmethod
    def of(cls, table: Matrix) -> Self:
        n_ramps = min(MOST_RAMPS, ALL_RAMPS // max(table.shape[1], 1))
        numbers = [Number.of(values, n_ramps) for values in table.T]
        is_tamed = np.array([len(number.knots) > 2 for number in numbers], bool)
        counts = np.array([len(number.edges[1:]) for number in numbers], np.intp)
        ramped = np.arange(len(numbers)).repeat(counts)
        # The ramps of a number span the same distance, however many they are.
        heights = np.where(is_tamed[ramped], 0.7 * np.sqrt(MOST_RAMPS / counts[ramped]), 1.0)
        starts = np.array([edge for number in numbers for edge in number.edges[:-1]])
        ends = np.array([edge for number in numbers for edge in number.edges[1:]])
        return cls(
            knots=np.concatenate([[], *(number.knots for number in numbers)]),
            ranks=np.concatenate([[], *(number.ranks for number in numbers)]),
            ends=np.cumsum([len(number.knots) for number in numbers], dtype=np.intp),
            medians=np.array([number.median for number in numbers]),
            means=np.array([number.mean for number in numbers]),
            spreads=np.array([number.spread for number in numbers]),
            tamed=np.flatnonzero(is_tamed),
            tailed=np.flatnonzero([number.has_long_tail for number in numbers]),
            gapped=np.flatnonzero(np.isnan(table).sum(axis=0) >= FEWEST_GAPS),
            ramped=ramped,
            ramp_starts=starts.astype(np.float32),
            ramp_slopes=(heights / (ends - starts)).astype(np.float32),
            ramp_heights=heights.astype(np.float32),
        )

    def sources(self) -> tuple[Indices, Indices]:
        """Returns each column's number and kind."""
        parts = [self.tamed, self.tailed, self.ramped, self.gapped]
        kinds = [VALUE, TAIL, np.where(np.isin(self.ramped, self.tamed), RAMP, FLAG), FLAG]
        return np.concatenate(parts), np.concatenate([*map(np.full, map(len, parts), kinds)])

    def columns(self, table: Matrix) -> list[Matrix]:
        is_gap = np.isnan(table)
        filled = np.where(is_gap, self.medians, table)
        each = zip(filled.T, starmap(slice, pairwise([0, *self.ends.tolist()])), strict=True)
        ranks = np.array(
            [np.interp(values, self.knots[at], self.ranks[at]) for values, at in each], np.float32
        )
        ranks = ranks.reshape(table.shape[::-1]).T
        scores = ((filled - self.means) / self.spreads).clip(-FARTHEST, FARTHEST).astype(np.float32)
        # A tamed value is two parts of a score that is clipped softly at 3, and one of a rank of variance 1.
        middle, ends = scores[:, self.tamed], scores[:, self.tailed]
        tamed = 2 * middle / np.sqrt(9 + middle**2) + ranks[:, self.tamed] / 3**0.5
        tails = 2 * np.sign(ends) * np.tanh(np.maximum(np.abs(ends) - 2.5, 0) / 2)
        ramps = (ranks[:, self.ramped] - self.ramp_starts) * self.ramp_slopes
        return [tamed, tails, np.minimum(np.maximum(ramps, 0), self.ramp_heights), is_gap[:, self.gapped]]


@dataclass(frozen=True, eq=False)
class Categories:
    """Gives a category a 0/1 column for each of its commonest values, and keeps its codes if it has more."""

    flagged: Indices  # the category that each column belongs to
    flags: Vector  # the code that each column marks
    heights: Vector
    coded: Indices  # the categories whose codes are kept

    @classmethod
    def of(cls, table: Matrix) -> Self:
        flagged, flags, heights, coded = [], [], [], []
        for category, column in enumerate(table.T):
            codes, counts = np.unique(column, return_counts=True)
            n_flags = len(codes) - 1 if len(codes) <= 2 else min(MOST_FLAGS, int(np.sum(counts > 1)))
            flagged += [category] * n_flags
            flags += [*codes[np.argsort(-counts, kind="stable")[:n_flags]]]
            heights += [1.0 if len(codes) == 2 else 0.8] * n_flags
            if len(codes) > MOST_FLAGS:
                coded.append(category)
        return cls(
            np.array(flagged, np.intp),
            np.array(flags),
            np.array(heights, np.float32),
            np.array(coded, np.intp),
        )

    def columns(self, table: Matrix) -> Matrix:
        return (table[:, self.flagged] == self.flags) * self.heights


@dataclass(frozen=True, eq=False)
class Expansion:
    """Turns a table's features into the rows that the kernel reads."""

    layout: Layout
    numbers: Numbers
    categories: Categories
    centre: Vector  # is subtracted from the columns, so that their distances lose fewer digits

    @classmethod
    def of(cls, features: Features, layout: Layout) -> Self:
        """The rows must be in a random order, since the first of them give the centre."""
        table_of_numbers, table_of_codes = by_type(layout.split(features)[0], layout)
        parts = layout, Numbers.of(table_of_numbers), Categories.of(table_of_codes)
        uncentred = cls(*parts, np.zeros(1, np.float32)).rows(features[:N_CENTRING_ROWS])
        return cls(*parts, uncentred.values.mean(axis=0))

    def sources(self) -> tuple[Indices, Indices]:
        """Returns the feature and the kind of each of the kernel's columns. A text counts as one feature."""
        categorical = np.array(self.layout.categorical, np.intp)
        n_plain = len(categorical) + len(self.numbers.ends)
        numbers, kinds = self.numbers.sources()
        others = [categorical[self.categories.flagged], categorical[self.categories.coded]]
        others.append(n_plain + np.arange(len(self.layout.text_widths)))
        features = np.concatenate([np.delete(np.arange(n_plain), categorical)[numbers], *others])
        return features, np.concatenate([kinds, np.repeat([FLAG, CODE, TEXT], [*map(len, others)])])

    def rows(self, features: Features) -> Rows:
        table, texts = self.layout.split(features)
        numbers, codes = by_type(table, self.layout)
        values = np.empty((len(table), np.count_nonzero(self.sources()[1] < CODE)), np.float32)
        for block in blocks(len(values), CACHE_FACTOR * min(values.shape[1], WIDEST_CACHED)):
            columns = [*self.numbers.columns(numbers[block]), self.categories.columns(codes[block])]
            values[block] = np.hstack(columns, dtype=np.float32) - self.centre
        return Rows(values, codes[:, self.categories.coded], texts)


def by_type(table: Matrix, layout: Layout) -> tuple[Matrix, Matrix]:
    """Returns the numbers and the codes. A gap in a category is one more of its values."""
    codes = np.nan_to_num(table[:, layout.categorical], nan=-1.0).astype(np.float32)
    return np.delete(table, layout.categorical, axis=1) if layout.categorical else table, codes
