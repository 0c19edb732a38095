"""Label noise and feature noise.

Each repeat corrupts a share of the rows once, alike for all models. A higher level corrupts the rows of a lower one
in the same way, and more besides. The folds are those of the clean data.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices
from elmbench.data.dataset import Dataset
from elmbench.engine.seeds import named_rng
from elmbench.engine.splits import Split
from elmbench.study.records import FitSettings


def noisy_labels(dataset: Dataset, settings: FitSettings, repeat: int) -> NDArray[Any]:
    """Returns the labels that train the models and choose their points. A flipped one is another class at random."""
    if not settings.label_noise:
        return dataset.labels
    rng, n_classes = named_rng(settings.seed, "label noise", repeat), len(dataset.classes)
    labels, shifts = dataset.labels.copy(), rng.integers(1, n_classes, len(dataset.labels))
    rows = _corrupted_rows(len(labels), settings.label_noise, rng)
    labels[rows] = (labels[rows] + shifts[rows]) % n_classes
    return labels


def with_noisy_features(dataset: Dataset, settings: FitSettings, split: Split) -> Dataset:
    """Adds Gaussian noise, of each feature's standard deviation, to the corrupted rows among the training rows."""
    if not settings.feature_noise:
        return dataset
    rng = named_rng(settings.seed, "feature noise", split.repeat)
    features = dataset.features.astype(np.float64)
    noise = rng.standard_normal(features.shape) * np.ma.masked_invalid(features).std(axis=0).filled(0.0)
    noise[:, np.delete(np.arange(noise.shape[1]), dataset.numeric)] = 0.0
    rows = np.intersect1d(_corrupted_rows(len(features), settings.feature_noise, rng), split.train)
    features[rows] += noise[rows]
    return replace(dataset, features=features)


def _corrupted_rows(n_rows: int, share: float, rng: np.random.Generator) -> Indices:
    return rng.permutation(n_rows)[: round(share * n_rows)]
