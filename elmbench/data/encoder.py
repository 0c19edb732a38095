"""Encoding, imputing and scaling, fitted on training rows alone. The folds and the fitted models share it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.adaptive.columns import Layout
from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.data.dataset import Dataset
from elmbench.data.texts import N_TERMS, NO_TEXTS, Texts, Vocabulary
from elmbench.engine.splits import Split

ROUNDING = 1e-13  # of a number's size: a little more than is lost in the 15 digits that a spreadsheet keeps

GAP = -1.0  # the code of a missing category
MOST_CATEGORIES = 100  # values of a category that get a 0/1 column
TABLE = "table"  # the scale that leaves the rows as they were read, for a model that takes gaps and codes
SPARSE = "sparse"  # as "standard", but a text stays a sparse block, as it does under `TABLE`


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns the rows of a dataset into what the models get, in four blocks of columns.

    First come the numbers, imputed and scaled. Then come a 0/1 column for each common value of a category, and one
    for the gaps of each number in `gapped`. The 0/1 columns are never standardised. The texts come last.
    """

    scale: str
    categorical: Indices  # the columns that hold codes
    codes: list[Vector]  # of each, those seen in training. A gap counts as one.
    medians: Vector  # these fill the gaps among the numbers; NaN where training has no value at all
    origin: Vector  # subtracted first, which is exact for a constant column and for a huge offset
    centre: Vector
    spread: Vector  # it is infinite for a column that training can't see vary, which silences that column
    # Models that were saved before version 0.4.0 get the defaults of these three.
    gapped: tuple[int, ...] = ()  # the columns whose gaps are marked
    commonest: list[Vector] | None = None  # the codes that get a column
    vocabularies: tuple[Vocabulary, ...] = ()  # of each text

    @classmethod
    def fit(
        cls,
        train: Matrix,
        categorical: tuple[int, ...],
        scale: str,
        needs_median: NDArray[np.bool_] | None = None,
        marks_gaps: bool = False,
        texts: Texts = NO_TEXTS,
    ) -> Self:
        """Learns the encoding. `needs_median` saves time where the columns that will have gaps are known."""
        reduces = scale not in (TABLE, SPARSE)
        vocabularies = tuple(Vocabulary.fit(words, reduces) for words in texts.words(train))
        train = texts.split(train)[0]
        numeric = np.delete(np.arange(train.shape[1]), categorical)
        numbers = np.delete(train, categorical, axis=1) if categorical else train.copy()
        medians, gapped = np.zeros(len(numeric)), []
        for column in range(len(numeric)) if needs_median is None else np.flatnonzero(needs_median[numeric]):
            known = numbers[~np.isnan(numbers[:, column]), column]
            medians[column] = np.median(known) if len(known) else np.nan
            if marks_gaps and 0 < len(known) < len(train):
                gapped.append(int(numeric[column]))
        _impute(numbers, medians)
        origin, centre, spread = _scaling(numbers, scale)
        found = [np.unique(np.nan_to_num(train[:, at], nan=GAP), return_counts=True) for at in categorical]
        codes = [own for own, _ in found]
        commonest = [
            np.sort(own[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]]) for own, counts in found
        ]
        columns = np.array(categorical, np.intp)
        return cls(
            scale, columns, codes, medians, origin, centre, spread, tuple(gapped), commonest, vocabularies
        )

    @property
    def flagged(self) -> list[Vector]:
        """Returns the codes of each category that get a 0/1 column. Any other gives zeros."""
        return self.commonest or self.codes

    def transform(self, rows: Matrix, texts: Texts = NO_TEXTS) -> Any:
        """Returns an array, or a sparse matrix if a text stays whole."""
        blocks = [
            own.transform(words) for own, words in zip(self.vocabularies, texts.words(rows), strict=True)
        ]
        features = texts.split(rows)[0]
        if self.scale != TABLE:
            features = self._numbers_and_flags(features)
        if blocks and sparse.issparse(blocks[0]):
            return sparse.hstack([sparse.csr_array(features), *blocks], "csr")
        features = np.hstack([features, *blocks]) if blocks else features
        if self.scale == "unit":
            lengths = np.linalg.norm(features, axis=1, keepdims=True)
            features /= np.where(lengths > 0, lengths, 1.0)
        return features

    def _numbers_and_flags(self, rows: Matrix) -> Matrix:
        features = np.delete(rows, self.categorical, axis=1) if self.codes else rows.copy()
        _impute(features, self.medians)
        features -= self.origin
        features -= self.centre
        features /= self.spread
        if self.codes or self.gapped:
            columns = np.nan_to_num(rows[:, self.categorical], nan=GAP).T
            encoded = [column[:, None] == codes for column, codes in zip(columns, self.flagged, strict=True)]
            features = np.hstack([features, *encoded, np.isnan(rows[:, self.gapped])])
        return features


def layout_of(categorical: tuple[int, ...], n_texts: int) -> Layout:
    """Returns the layout of what an encoder gives under the scale `TABLE`."""
    return Layout(categorical, (N_TERMS,) * n_texts)


def resolve_scale(scale: str, dataset: Dataset) -> str:
    """`auto` brings pixels to [0, 1], and standardises tables and the features of a backbone."""
    usual = "range" if dataset.images and not dataset.input_schema.backbone else "standard"
    return usual if scale == "auto" else scale


def prepare(dataset: Dataset, split: Split, scale: str) -> tuple[Any, Any]:
    """Returns the encoded training and test features of a split."""
    rows, n_train = dataset.features[np.concatenate([split.train, split.test])], len(split.train)
    has_gaps, scale = np.isnan(rows).any(axis=0), resolve_scale(scale, dataset)
    encoder = Encoder.fit(rows[:n_train], dataset.categorical, scale, has_gaps, dataset.is_own, dataset.texts)
    features = encoder.transform(rows, dataset.texts)
    return features[:n_train], features[n_train:]


def _scaling(numbers: Matrix, scale: str) -> tuple[Vector, Vector, Vector]:
    """Returns the origin, the centre and the spread of each column. It overwrites `numbers`."""
    origin, centre = np.zeros((2, numbers.shape[1]))
    spread = np.ones(numbers.shape[1])
    lowest, highest = numbers.min(axis=0), numbers.max(axis=0)
    if scale in ("standard", SPARSE):
        origin = numbers[0].copy()
        numbers -= origin
        centre = numbers.mean(axis=0)
        numbers -= centre
        spread = numbers.std(axis=0)
        spread[spread == 0] = np.inf
    elif scale in ("range", "unit") and numbers.size:
        origin[:], spread[:] = lowest.min(), highest.max() - lowest.min() or 1.0
    spread[is_rounding_noise(lowest, highest)] = np.inf
    return origin, centre, spread


def _impute(numbers: Matrix, medians: Vector) -> None:
    """Fills each gap with its column's median. A column with no training value becomes zero throughout."""
    np.copyto(numbers, medians, where=np.isnan(numbers))
    numbers[:, np.isnan(medians)] = 0.0


def is_rounding_noise(lowest: Any, highest: Any) -> Any:
    """Tells of each range whether only rounding parts its ends, as it does 0.3 and 0.1 + 0.2. Whole units count."""
    spread = highest - lowest
    return (spread > 0) & (spread < np.minimum(ROUNDING * np.abs(highest), 1))
