"""Radial basis units centred on training rows, as in the DropELM paper."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from elmbench.core.arrays import CACHE_FACTOR, Matrix, Vector, blocks
from elmbench.core.distances import city_block_distances, dense, squared_distances, squared_lengths
from elmbench.core.distinct import Features, distinct_rows
from elmbench.core.layers import MOST_DENSE_COLUMNS, Layer


def sparse_offsets(features: Features, origin: Vector) -> sparse.csr_array:
    """`features − origin`, for an origin that is mostly zero."""
    rows = sparse.csr_array(features, dtype=np.float64)
    return rows - sparse.csr_array(np.ones((rows.shape[0], 1))) @ sparse.csr_array(origin[None])


@dataclass(frozen=True, eq=False)
class RadialLayer(Layer):
    """Units `exp(−‖x − v‖² / 2b²)`, with centres `v = origin + offsets` and radius `b = width · mean_distance`."""

    origin: Vector
    offsets: Features
    mean_distance: float = 1.0
    width: float = 1.0

    POWER: ClassVar[int] = 2  # of the distance in the exponent

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets.shape[1], self.offsets.shape[0]

    @property
    def radius(self) -> float:
        return self.mean_distance * self.width

    @cached_property
    def _lengths(self) -> Vector:
        return squared_lengths(self.offsets)

    def centred(self, features: Features) -> Features:
        """`features − origin`, in the form of `offsets`."""
        if sparse.issparse(self.offsets):
            return sparse_offsets(features, self.origin)
        return (dense(features) - self.origin).astype(self.offsets.dtype, copy=False)

    def distances(self, features: Features) -> Matrix:
        """Returns the distances to the centres, raised to `POWER`."""
        return squared_distances(self.centred(features), self.offsets, self._lengths)

    def transform(self, features: Features) -> Matrix:
        hidden = self.distances(features)
        hidden *= -0.5 / self.radius**self.POWER
        return np.exp(hidden, out=hidden)

    def at_width(self, width: float) -> "RadialLayer":
        return replace(self, width=width)

    def in_single_precision(self) -> "RadialLayer":
        is_sparse = sparse.issparse(self.offsets)
        return self if is_sparse else replace(self, offsets=self.offsets.astype(np.float32))


class LaplaceLayer(RadialLayer):
    """Units `exp(−‖x − v‖₁ / 2b)` on the city-block distance, which is also the one that `b` is measured in."""

    POWER = 1

    def distances(self, features: Features) -> Matrix:
        return city_block_distances(self.centred(features), self.offsets)


RADIAL = {"rbf": RadialLayer, "laplace": LaplaceLayer}  # by the name of their activation


def radial_layer(
    features: Features,
    n_hidden: int,
    rng: np.random.Generator,
    weights: Vector | None = None,
    each_block: Callable[[Callable[[slice], Vector], list[slice]], Iterable[Vector]] = map,
    kind: type[RadialLayer] = RadialLayer,
) -> RadialLayer:
    """Units on the distinct rows, `n_hidden` drawn if there are more, as wide as the mean distance to them."""
    counted = np.arange(features.shape[0]) if weights is None else np.flatnonzero(weights)
    rows = distinct_rows(features, counted)
    if len(rows) > n_hidden:
        rows = rows[np.sort(rng.choice(len(rows), n_hidden, replace=False))]
    if sparse.issparse(features) and features.shape[1] > MOST_DENSE_COLUMNS:
        stored = sparse.csr_array(features[rows], dtype=np.float64)
        # Only a column without zeros can have a large offset, and centring those fills nothing in.
        origin = stored.mean(axis=0) * ((stored != 0).sum(axis=0) == len(rows))
        layer = kind(origin, sparse_offsets(stored, origin))
    else:
        centres = dense(features[rows])
        layer = kind(centres.mean(axis=0), centres - centres.mean(axis=0))

    def mean_distances(block: slice) -> Vector:
        powers = layer.distances(features[counted[block]])
        powers **= 1 / kind.POWER
        return powers.mean(axis=1)

    parts = list(blocks(len(counted), CACHE_FACTOR * layer.row_size))
    distances = np.concatenate(list(each_block(mean_distances, parts)))
    mean = np.average(distances, weights=None if weights is None else weights[counted])
    return replace(layer, mean_distance=float(mean) or 1.0)
