"""A tree of median cuts, which puts rows that the kernel takes for near into the same leaf."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from elmbench.core.adaptive.kernel import LINEAR, Kernel
from elmbench.core.adaptive.rows import Rows
from elmbench.core.arrays import Indices, Labels, Matrix, Vector, blocks

N_DIRECTIONS = 16  # of the values and texts, among which the cuts are sought
N_SAMPLED = 1000  # rows, from which a direction is found
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1)


@dataclass(frozen=True, eq=False)
class Tree:
    """Node `i` has the children `2i + 1` and `2i + 2`, and cuts its rows across the axis of their widest spread."""

    directions: (
        Matrix  # the leading principal directions of the values and the words, under the kernel's weights
    )
    code_scales: Vector
    axes: Matrix  # a row for each node
    cuts: Vector

    @classmethod
    def of(
        cls, rows: Rows, kernel: Kernel, most_rows: int, rng: np.random.Generator
    ) -> tuple[Self, list[Indices]]:
        """Returns a tree whose leaves are equally large and have at most so many rows, and each leaf's rows."""
        depth = max(0, int(np.ceil(np.log2(len(rows) / most_rows))))
        n_values, n_codes = rows.values.shape[1], rows.codes.shape[1]
        of_values, of_codes, of_texts = np.split(
            kernel.weights[:LINEAR].mean(axis=0), [n_values, n_values + n_codes]
        )
        scales = np.sqrt(np.r_[of_values, np.repeat(of_texts / 2, [text.shape[1] for text in rows.texts])])
        directions = scales[:, None] * _principal_directions(_joined(rows[:N_SAMPLED]) * scales, depth, rng)
        axes = np.zeros((2**depth - 1, directions.shape[1] + n_codes))
        # Spread evenly over this length, two different codes are on average as far apart as the kernel has them.
        tree = cls(directions, np.sqrt(6 * of_codes), axes, np.zeros(len(axes)))

        places, members = tree._places(rows), [np.arange(len(rows))]
        for node in range(len(axes)):
            points = tree._points(
                places[members[node]], rows.codes[members[node]], (node + 1).bit_length() - 1
            )
            sampled = points[:N_SAMPLED] - points[:N_SAMPLED].mean(axis=0)
            tree.axes[node] = np.linalg.eigh(sampled.T @ sampled)[1][:, -1]
            along = (points * tree.axes[node]).sum(axis=1)
            lower, upper = np.array_split(np.argsort(along, kind="stable"), 2)
            tree.cuts[node] = (along[lower[-1]] + along[upper[0]]) / 2 + 1e-9  # rounding decides no tie
            members += [members[node][np.sort(half)] for half in (lower, upper)]
        return tree, members[len(axes) :]

    def leaves(self, rows: Rows) -> Labels:
        """Returns the leaf of each row."""
        places, nodes = self._places(rows), np.zeros(len(rows), np.intp)
        for level in range(len(self.axes).bit_length()):
            along = (self._points(places, rows.codes, level) * self.axes[nodes]).sum(axis=1)
            nodes = 2 * nodes + 1 + (along > self.cuts[nodes])
        return nodes - len(self.axes)

    def _places(self, rows: Rows) -> Matrix:
        parts = blocks(len(rows), rows.values.shape[1])
        return np.vstack([_joined(rows[part]) @ self.directions for part in parts])

    def _points(self, places: Matrix, codes: Matrix, level: int) -> Matrix:
        """Adds a coordinate for each category. Its codes lie in another order at each level, and stay together."""
        return np.hstack(
            [places, codes.astype(np.float64) * GOLDEN * (level + 1) ** 2 % 1 * self.code_scales]
        )


def _joined(rows: Rows) -> Matrix:
    return sparse.hstack([sparse.csr_array(rows.values), *rows.texts], "csr") if rows.texts else rows.values


def _principal_directions(rows: Matrix, depth: int, rng: np.random.Generator) -> Matrix:
    """Finds them by subspace iteration. A tree without cuts needs none, and any other at least one."""
    directions = rng.standard_normal((rows.shape[1], N_DIRECTIONS if depth else 0))
    for _ in range(4):
        directions = np.linalg.qr(rows.T @ (rows @ directions))[0]
    return np.pad(directions, [(0, 0), (0, int(depth > 0 and not directions.size))])
