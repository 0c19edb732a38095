"""Encoding, imputing and scaling, fitted on training rows alone. The folds and the fitted models share it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.data.dataset import Dataset
from elmbench.engine.splits import Split

GAP = -1.0  # the code of a missing category


@dataclass(frozen=True, eq=False)
class Encoder:
    """The numbers come first, imputed and scaled. Then each category is a 0/1 column, never standardised."""

    scale: str
    categorical: Indices  # the columns that hold codes
    codes: list[Vector]  # of each, those seen in training. A gap counts as one, and any other gives zeros.
    medians: Vector  # these fill the gaps among the numbers; NaN where training has no value at all
    origin: Vector  # subtracted first, which is exact for a constant column and for a huge offset
    centre: Vector
    spread: Vector

    @classmethod
    def fit(cls, train: Matrix, categorical: tuple[int, ...], scale: str, has_gaps: Any = None) -> Self:
        """Learns the encoding. `has_gaps` marks the columns that need a median, which by default all get."""
        numbers = np.delete(train, categorical, axis=1) if categorical else train.copy()
        origin, centre, medians = np.zeros((3, numbers.shape[1]))
        spread = np.ones(numbers.shape[1])
        gapped = range(len(medians)) if has_gaps is None else np.flatnonzero(np.delete(has_gaps, categorical))
        for column in gapped:
            known = numbers[~np.isnan(numbers[:, column]), column]
            medians[column] = np.median(known) if len(known) else np.nan
        _impute(numbers, medians)
        if scale == "standard":
            origin = numbers[0].copy()
            numbers -= origin
            centre = numbers.mean(axis=0)
            numbers -= centre
            spread = numbers.std(axis=0)
            spread[spread == 0] = np.inf  # a column that training can't see vary is silenced
        elif scale in ("range", "unit") and numbers.size:
            origin[:], spread[:] = numbers.min(), np.ptp(numbers) or 1.0
        codes = [np.unique(np.nan_to_num(train[:, column], nan=GAP)) for column in categorical]
        return cls(scale, np.array(categorical, np.intp), codes, medians, origin, centre, spread)

    def sum_by_column(self, values: Vector) -> Vector:
        """Adds up a value for each encoded feature over the features that came from the same column."""
        numbers = np.delete(np.arange(len(self.spread) + len(self.codes)), self.categorical)
        categories = self.categorical.repeat([len(codes) for codes in self.codes])
        return np.bincount(np.concatenate([numbers, categories]), values).astype(np.float64)

    def transform(self, rows: Matrix) -> Matrix:
        features = np.delete(rows, self.categorical, axis=1) if self.codes else rows.copy()
        _impute(features, self.medians)
        features -= self.origin
        features -= self.centre
        features /= self.spread
        if self.codes:
            columns = np.nan_to_num(rows[:, self.categorical], nan=GAP).T
            encoded = [column[:, None] == codes for column, codes in zip(columns, self.codes, strict=True)]
            features = np.hstack([features, *encoded])
        if self.scale == "unit":
            lengths = np.linalg.norm(features, axis=1, keepdims=True)
            features /= np.where(lengths > 0, lengths, 1.0)
        return features


def resolve_scale(scale: str, dataset: Dataset) -> str:
    """`auto` brings images to [0, 1] and standardises tables."""
    usual = "range" if dataset.images else "standard"
    return usual if scale == "auto" else scale


def prepare(dataset: Dataset, split: Split, scale: str) -> tuple[Matrix, Matrix]:
    """Returns the encoded training and test features of a split."""
    rows, n_train = dataset.features[np.concatenate([split.train, split.test])], len(split.train)
    has_gaps = np.isnan(rows).any(axis=0)
    encoder = Encoder.fit(rows[:n_train], dataset.categorical, resolve_scale(scale, dataset), has_gaps)
    features = encoder.transform(rows)
    return features[:n_train], features[n_train:]


def _impute(numbers: Matrix, medians: Vector) -> None:
    """Fills each gap with its column's median. A column with no training value becomes zero throughout."""
    np.copyto(numbers, medians, where=np.isnan(numbers))
    numbers[:, np.isnan(medians)] = 0.0
