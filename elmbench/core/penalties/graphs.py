"""Nearest-neighbour graphs in hidden space, searched tile by tile so that no N×N matrix exists."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Matrix, Rows, blocks
from elmbench.core.layers import squared_distances

TILE = 512


class Nearest:
    """Each row's nearest rows so far. Offer candidates in row order, and ties go to the first."""

    def __init__(self, n_rows: int, n_neighbours: int) -> None:
        self.distances = np.full((n_rows, n_neighbours), np.inf, dtype=np.float32)
        self.neighbours = np.zeros((n_rows, n_neighbours), dtype=np.intp)

    def offer(self, rows: slice, distances: NDArray[np.float32], first_column: int) -> None:
        n_neighbours = self.distances.shape[1]
        candidates = np.hstack([self.distances[rows], distances])
        known = self.neighbours[rows].copy()
        each = np.arange(len(candidates))
        for rank in range(n_neighbours):
            best = candidates.argmin(axis=1)
            self.distances[rows, rank] = candidates[each, best]
            self.neighbours[rows, rank] = np.where(
                best < n_neighbours, known[each, best % n_neighbours], best - n_neighbours + first_column
            )
            candidates[each, best] = np.inf

    def laplacian(self) -> sparse.csr_array:
        """Of the 0/1 graph that joins two rows when either is among the other's nearest."""
        n_rows = len(self.distances)
        rows, ranks = np.nonzero(np.isfinite(self.distances))
        edges = sparse.csr_array((np.ones(len(rows)), (rows, self.neighbours[rows, ranks])), (n_rows, n_rows))
        edges = edges.maximum(edges.T)
        return sparse.csr_array(sparse.diags_array(edges.sum(axis=1)) - edges)


def class_laplacians(hidden: Rows, labels: Labels, n_neighbours: int) -> tuple[sparse.csr_array, ...]:
    """The Laplacians on each row's nearest of its own class, and on its nearest of other classes.

    Distances are computed in float64 and compared to seven digits, so that equal ones tie however they
    were rounded, and the earlier row wins.
    """
    n_rows = len(hidden)
    tiles = [slice(start, start + TILE) for start in range(0, n_rows, TILE)]
    origin = hidden[tiles[0]].mean(axis=0)
    own, other = Nearest(n_rows, n_neighbours), Nearest(n_rows, n_neighbours)
    for position, rows in enumerate(tiles):
        left = hidden[rows] - origin
        noise = 1e-12 * np.einsum("ij,ij->i", left, left).max()
        for columns in tiles[position:]:
            right = left if columns is rows else hidden[columns] - origin
            distances = squared_distances(left, right).astype(np.float32)
            distances[distances < noise] = 0.0
            if columns is rows:
                np.fill_diagonal(distances, np.inf)
            same_class = labels[rows, None] == labels[columns]
            for nearest, allowed in ((own, same_class), (other, ~same_class)):
                candidates = np.where(allowed, distances, np.inf)
                nearest.offer(rows, candidates, columns.start)
                if columns is not rows:
                    nearest.offer(columns, candidates.T, rows.start)
    return own.laplacian(), other.laplacian()


def graph_scatter(hidden: Rows, laplacian: sparse.csr_array) -> Matrix:
    """`Hᵀ·Lap·H`, shape (n_hidden, n_hidden)."""
    origin = hidden[:TILE].mean(axis=0)
    n_hidden = len(origin)
    half = n_hidden // 2
    scatter = np.zeros((n_hidden, n_hidden))
    for rows in blocks(len(hidden), n_hidden):
        part = laplacian[rows]
        touched: Indices = np.unique(part.indices)
        pulled = part @ hidden if isinstance(hidden, np.ndarray) else part[:, touched] @ hidden[touched]
        centred = hidden[rows] - origin
        # The sum is symmetric, so the lower left quarter is left out.
        scatter[:half] += centred[:, :half].T @ pulled
        scatter[half:, half:] += centred[:, half:].T @ pulled[:, half:]
    return np.triu(scatter) + np.triu(scatter, 1).T
