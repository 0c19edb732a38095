"""An exact search for each row's nearest rows, within its class or outside it.

The rows are sorted into leaves of nearby rows. For each leaf, bounding boxes rule out distant leaves, the
sketch's bounds rule out most rows of the others, and float64 distances decide among the rest.
Those are compared to seven digits, so that equal ones tie however they were rounded, and the earlier row wins.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels, Rows, Vector, blocks
from elmbench.core.distances import squared_distances, squared_lengths
from elmbench.core.penalties.keys import NO_ROW, Keys, distances_of, keys_of, rows_of, smallest_keys
from elmbench.core.penalties.sketch import LONG_SKETCH, PAIR_COST, MapParts, Singles, Sketch

LEAF_ROWS = 256
BOX_AXES = 12  # the leading coordinates, on which leaves are split and boxed
FIRST_LEAVES = 4  # that are searched to learn how far the neighbours can be
BLOCK_COST = 3  # of an exact distance within a matrix product, in the unit of `PAIR_COST`
MOST_KEPT = 2**25  # lower bounds that wait to be used transposed: 128 MB

Kept = dict[int, dict[int, Singles]]  # for each leaf still to be searched, its known bounds to other leaves


def split_into_leaves(rows: Indices, labels: Labels, points: Singles, size: int) -> Iterator[Indices]:
    """Halves the rows by class, and a single class along its widest axis, until they number `size` at most."""
    if len(rows) <= size:
        yield rows
        return
    classes = np.unique(labels[rows])
    if len(classes) > 1:
        lower = labels[rows] < classes[len(classes) // 2]
        halves = [rows[lower], rows[~lower]]
    else:
        values = points[rows]
        n_leaves = ceil(len(rows) / size)
        cut = len(rows) * (n_leaves // 2) // n_leaves
        halves = np.split(rows[np.argpartition(values[:, values.var(axis=0).argmax()], cut)], [cut])
    for half in halves:
        yield from split_into_leaves(half, labels, points, size)


class LowerBounds:
    """The lower bounds from some rows to the leaves visited so far, by leaf, row and place in the leaf."""

    def __init__(self, values: Singles, columns: Indices) -> None:
        self.values, self.columns = values, columns  # `columns` has the row number at each leaf and place
        self.least = np.full(values.shape[1:], np.inf, dtype=np.float32)  # over the leaves
        self.n_visited = 0

    def next_leaf(self, n_rows: int) -> Singles:
        """Returns the room for the bounds to a leaf of this many rows. Its unused places can hold no neighbour."""
        self.values[self.n_visited, :, n_rows:] = np.inf
        return self.values[self.n_visited, :, :n_rows]

    def finish_leaf(self, columns: Indices) -> None:
        np.minimum(self.least, self.values[self.n_visited], out=self.least)
        self.columns[self.n_visited] = columns
        self.n_visited += 1

    def smallest(self, count: int) -> tuple[Singles, Indices]:
        """For each row, `count` different rows with about the smallest bounds: those bounds, and the rows."""
        left, rows = self.least.copy(), np.arange(len(self.least))
        lower, places = np.empty((len(rows), count), np.float32), np.empty((len(rows), count), np.intp)
        for rank in range(count):
            places[:, rank] = place = left.argmin(axis=1)
            lower[:, rank], left[rows, place] = left[rows, place], np.inf
        # `least` tells only the place within a leaf, so the leaf that has that bound is looked up.
        leaves = self.values[: self.n_visited, rows[:, None], places].argmin(axis=0)
        return lower, self.columns[leaves, places]

    def within(self, reach: Vector) -> tuple[Indices, Indices]:
        """The pairs whose bound is at most their row's `reach`: positions in `reach`, rising, and row numbers."""
        limits = np.minimum(reach, np.finfo(np.float32).max).astype(np.float32)
        rows, places = np.divmod(np.flatnonzero(self.least <= limits[:, None]), self.columns.shape[1])
        entries, leaves = np.nonzero((self.values[: self.n_visited, rows, places] <= limits[rows]).T)
        return rows[entries], self.columns[leaves, places[entries]]

    def unsettled(self, reach: Vector, count: int) -> Indices:
        """Returns the positions of the rows that don't have exactly `count` bounds within their `reach`."""
        # `least` alone shows most of the crowded rows, whose many pairs then needn't be listed.
        is_crowded = (self.least <= reach[:, None]).sum(axis=1) > count
        n_within = np.bincount(self.within(np.where(is_crowded, -np.inf, reach))[0], minlength=len(reach))
        return np.flatnonzero(n_within != count)


class NeighbourSearch:
    """Holds the leaves, which serve the searches both within and outside the classes."""

    def __init__(self, hidden: Rows, labels: Labels, sketch: Sketch, n_neighbours: int) -> None:
        self.hidden, self.labels, self.sketch = hidden, labels, sketch
        self.n_neighbours = min(n_neighbours, len(labels))
        # A squared distance under this is rounding, and counts as zero.
        self.noise = max(1e-12 * sketch.lengths.max(), float(np.finfo(np.float32).tiny))
        self.size = max(LEAF_ROWS, 2 * self.n_neighbours)
        points = np.ascontiguousarray(sketch.rows[:, :-2][:, :BOX_AXES])
        self.leaves = list(split_into_leaves(np.arange(len(labels)), labels, points, self.size))
        self.columns = np.array([np.resize(leaf, self.size) for leaf in self.leaves])
        self.lows, self.highs = points[self.columns].min(axis=1), points[self.columns].max(axis=1)
        self.longest = sketch.lengths[self.columns].max(axis=1)
        self.first_class, self.last_class = labels[self.columns].min(axis=1), labels[self.columns].max(axis=1)
        self.sketches = [sketch.rows[leaf] for leaf in self.leaves]

    def nearest(self, own_class: bool, map_parts: MapParts = map) -> Indices:
        """Each row's nearest rows in any order, shape (n_rows, n_neighbours), with −1 where there are too few."""
        n_leaves, is_long = len(self.leaves), self.sketch.rows.shape[1] >= LONG_SKETCH
        kept: Kept = {leaf: {} for leaf in range(n_leaves) if is_long}

        def search(part: slice) -> Indices:
            workspace = np.empty((n_leaves, self.size, self.size), dtype=np.float32)
            found = []
            for leaf in range(n_leaves)[part]:
                bounds = self._lower_bounds(leaf, own_class, workspace, kept)
                found.append(self._decide(self.leaves[leaf], bounds, own_class))
            return np.concatenate(found)

        # Each part takes every n-th leaf, so that the threads get like shares of dense and sparse regions.
        n_parts = int(np.clip(n_leaves // 8, 1, 8))
        parts = [slice(start, None, n_parts) for start in range(n_parts)]
        nearest = np.empty((len(self.labels), self.n_neighbours), dtype=np.intp)
        for part, found in zip(parts, map_parts(search, parts), strict=True):
            nearest[np.concatenate(self.leaves[part])] = found
        return nearest

    def _candidate_leaves(self, leaf: int, own_class: bool) -> tuple[list[int], Vector]:
        """Returns the leaves with rows of the wanted classes, the nearest first, and a lower bound to each."""
        first, last = self.first_class[leaf], self.last_class[leaf]
        shares_class = (self.first_class <= last) & (self.last_class >= first)
        others = np.flatnonzero(shares_class if own_class else ~shares_class | (first < last))
        lows, highs = self.lows[others], self.highs[others]
        # No two rows are nearer than the boxes around their leaves, apart from rounding.
        gaps = squared_lengths(np.maximum(np.maximum(lows - self.highs[leaf], self.lows[leaf] - highs), 0))
        gaps = gaps - self.sketch.margin * (self.longest[leaf] + self.longest[others])
        by_centre = np.argsort(squared_lengths(lows + highs - self.lows[leaf] - self.highs[leaf]))
        return others[by_centre].tolist(), gaps[by_centre]

    def _lower_bounds(self, leaf: int, own_class: bool, workspace: Singles, kept: Kept) -> LowerBounds:
        """Visits every leaf that can hold a neighbour of this leaf's rows, the nearest first."""
        rows, ready = self.leaves[leaf], kept.pop(leaf, {})
        room = MOST_KEPT // self.size**2 - sum(map(len, list(kept.values())))
        others, gaps = self._candidate_leaves(leaf, own_class)
        bounds = LowerBounds(workspace[:, : len(rows)], np.empty_like(self.columns))
        multipliers, reach = self.sketch.multipliers(rows), np.inf
        for position, (other, gap) in enumerate(zip(others, gaps, strict=True)):
            # The first few leaves show how far away a neighbour can be, which rules out the distant ones.
            if position == FIRST_LEAVES and gaps.max() > 0:
                reach = self._reach(rows, *bounds.smallest(self.n_neighbours)).max()
            if gap > reach:
                continue
            values = bounds.next_leaf(len(self.leaves[other]))
            if other in ready:
                values[:] = ready[other]
            else:
                np.matmul(multipliers, self.sketches[other].T, out=values)
                # The other leaf will need the same bounds transposed. A second thread may take it up meanwhile.
                if room > 0 and (waiting := kept.get(other)) is not None:
                    waiting[leaf], room = values.copy().T, room - 1
            if other == leaf:  # only here can a row meet itself, or rows of both wanted and unwanted classes
                values[~self._allowed(rows, rows, own_class)] = np.inf
            bounds.finish_leaf(self.columns[other])
        return bounds

    def _allowed(self, rows: Indices, others: Indices, own_class: bool) -> NDArray[np.bool_]:
        return ((self.labels[rows, None] == self.labels[others]) == own_class) & (rows[:, None] != others)

    def _reach(self, rows: Indices, lower: Singles, others: Indices) -> Vector:
        """For each row, a squared distance that none of its `others` exceeds."""
        return np.maximum((lower + self.sketch.widths(rows[:, None], others)).max(axis=1), self.noise)

    def _decide(self, rows: Indices, bounds: LowerBounds, own_class: bool) -> Indices:
        """The nearest of these rows, from as few exact distances as the bounds allow."""
        count = self.n_neighbours
        if not bounds.n_visited:
            return np.full((len(rows), count), -1)
        lower, nearest = bounds.smallest(count)
        reach = self._reach(rows, lower, nearest)
        if not len(unsettled := bounds.unsettled(reach, count)):
            return nearest

        # The exact distances of those first candidates shorten the reach. A settled row needs none.
        best = np.full(nearest.shape, NO_ROW)
        keys = self._pair_keys(rows[unsettled].repeat(count), nearest[unsettled].ravel())
        best[unsettled] = keys.reshape(-1, count)
        best[np.isinf(lower)] = NO_ROW
        furthest = distances_of(best[unsettled].max(axis=1))
        shorter = np.full(len(rows), -np.inf)
        shorter[unsettled] = np.fmin(reach[unsettled], np.maximum(furthest, self.noise))

        # Any other row whose bound is within that reach may still displace a candidate.
        positions, others = bounds.within(shorter)
        is_new = ((nearest[positions] != others[:, None]) | np.isinf(lower[positions])).all(axis=1)
        best = self._improve(best, rows, positions[is_new], others[is_new], own_class)
        nearest[unsettled] = rows_of(best[unsettled])
        return nearest

    def _improve(
        self, best: Keys, rows: Indices, positions: Indices, others: Indices, own_class: bool
    ) -> Keys:
        """The smallest keys of `best` and of the pairs `(rows[positions], others)`. Overwrites `best`."""
        # Rows with very many candidates are compared with all of those at once, if that is cheaper.
        counts = np.bincount(positions, minlength=len(rows))
        is_busy = counts * PAIR_COST > BLOCK_COST * np.count_nonzero(np.bincount(others))
        in_block = is_busy[positions]
        known = rows_of(best[is_busy])
        involved = np.union1d(others[in_block], known[known >= 0])
        if in_block.sum() * PAIR_COST > (2 * PAIR_COST + BLOCK_COST * is_busy.sum()) * len(involved):
            best[is_busy] = self._block_keys(rows[is_busy], involved, own_class)
            positions, others = positions[~in_block], others[~in_block]
        # The remaining pairs are laid out with a line for each row, so that one partition ranks them all.
        ranks = np.arange(len(positions)) - np.searchsorted(positions, positions)
        keys = np.full((len(rows), ranks.max(initial=0) + 1), NO_ROW)
        keys[positions, ranks] = self._pair_keys(rows[positions], others)
        return smallest_keys(best, keys)

    def _pair_keys(self, rows: Indices, others: Indices) -> Keys:
        """The key of each pair, from the rows' difference. The pieces are small enough to stay in the cache."""
        distances = np.empty(len(rows))
        distinct, positions = np.unique(rows, return_inverse=True)
        left = self.hidden[distinct] if len(rows) else np.empty(0)
        for start in range(0, len(rows), 32):
            piece = slice(start, start + 32)
            differences = np.asarray(self.hidden[others[piece]], dtype=np.float64)
            differences -= left[positions[piece]]
            distances[piece] = np.vecdot(differences, differences)
        return keys_of(distances, others, self.noise)

    def _block_keys(self, rows: Indices, others: Indices, own_class: bool) -> Keys:
        """Each row's smallest keys among all of `others`, by matrix products: for bounds that prune little."""
        left = self.hidden[rows] - self.sketch.origin
        best = np.full((len(rows), self.n_neighbours), NO_ROW)
        for block in blocks(len(others), max(left.shape)):
            distances = squared_distances(left, self.hidden[others[block]] - self.sketch.origin)
            keys = keys_of(distances, others[block], self.noise)
            keys[~self._allowed(rows, others[block], own_class)] = NO_ROW
            best = smallest_keys(best, keys)
        return best
