"""The scatter matrices `S` that tell the variants apart. The penalty is `S̃ = S + r·I`.

Each is a function of the training set and `r`, and returns an L×L matrix.
"""

from collections.abc import Callable

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.training import Moments

Scatter = Callable[[TrainingSet, float], Matrix]


def total_pooling(moments: Moments) -> Matrix:
    """The C×C matrix `K` for which the total scatter is `G − M·K·Mᵀ`."""
    n_classes = len(moments.class_weights)
    return np.full((n_classes, n_classes), 1.0 / moments.class_weights.sum())


def within_class_pooling(moments: Moments) -> Matrix:
    """The C×C matrix `K` for which the within-class scatter is `G − M·K·Mᵀ`."""
    weights = moments.class_weights
    return np.diag(np.divide(1.0, weights, out=np.zeros_like(weights), where=weights > 0))


def pooled_scatter(moments: Moments, pooling: Matrix) -> Matrix:
    return moments.gram - moments.class_sums @ pooling @ moments.class_sums.T


def total_scatter(train: TrainingSet, r: float) -> Matrix:
    """MVELM: the scatter of the hidden outputs about their mean."""
    return pooled_scatter(train.moments, total_pooling(train.moments))


def within_class_scatter(train: TrainingSet, r: float) -> Matrix:
    """MCVELM: the scatter of the hidden outputs about their class means."""
    return pooled_scatter(train.moments, within_class_pooling(train.moments))


def neighbour_scatter(train: TrainingSet, r: float) -> Matrix:
    """DRELM: `Sᵢ`."""
    return train.own_class_scatter


def embedding_scatter(train: TrainingSet, r: float) -> Matrix:
    """GEELM: `P·Sᵢ·P` with `P = (Sₚ + r·I)^(−1/2)`, the symmetric matrix with the published spectrum."""
    values, vectors = train.other_class_spectrum
    half = vectors * (values + r) ** -0.25
    whitening = half @ half.T
    scatter = whitening @ train.own_class_scatter @ whitening
    return (scatter + scatter.T) / 2


def published_embedding_scatter(train: TrainingSet, r: float) -> Matrix:
    """GEELM as published: `(Sₚ + r·I)⁻¹·Sᵢ`. It isn't symmetric, so its solution doesn't minimise eq. 9."""
    other = train.other_class_scatter
    return np.linalg.solve(other + r * np.eye(len(other)), train.own_class_scatter)


SCATTERS: dict[str, Scatter] = {
    "mvelm": total_scatter,
    "mcvelm": within_class_scatter,
    "drelm": neighbour_scatter,
    "geelm": embedding_scatter,
    "geelm_published": published_embedding_scatter,
}
GRAPH_VARIANTS = ("drelm", "geelm", "geelm_published")
