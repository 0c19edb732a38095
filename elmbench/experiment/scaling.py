"""Encoding, imputing and scaling, fitted on a fold's training part alone."""

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.data.dataset import Dataset
from elmbench.experiment.records import Split


def resolve_scale(scale: str, dataset: Dataset) -> str:
    """`auto` brings images to [0, 1] and standardises tables."""
    if scale != "auto":
        return scale
    return "range" if dataset.images else "standard"


def prepare(dataset: Dataset, split: Split, scale: str) -> tuple[Matrix, Matrix]:
    """The training and test features. A text column becomes 0/1 columns, which are never standardised."""
    rows = dataset.features[np.concatenate([split.train, split.test])]
    n_train = len(split.train)
    numbers = np.delete(rows, dataset.categorical, axis=1) if dataset.categorical else rows
    scale = resolve_scale(scale, dataset)
    if numbers.size:
        impute(numbers, n_train)
        rescale(numbers, n_train, scale)
    encoded = [one_hot(rows[:, column], n_train) for column in dataset.categorical]
    features = np.hstack([numbers, *encoded]) if encoded else numbers
    if scale == "unit":
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        features /= np.where(lengths > 0, lengths, 1.0)
    return features[:n_train], features[n_train:]


def impute(numbers: Matrix, n_train: int) -> None:
    """Fills each gap with its column's training median. A column with no training value becomes zero."""
    missing = np.isnan(numbers)
    for column in np.flatnonzero(missing.any(axis=0)):
        known = numbers[:n_train, column][~missing[:n_train, column]]
        if len(known):
            numbers[missing[:, column], column] = np.median(known)
        else:
            numbers[:, column] = 0.0


def rescale(numbers: Matrix, n_train: int, scale: str) -> None:
    train = numbers[:n_train]
    if scale == "standard":
        numbers -= train[0].copy()  # exact for constant columns, and for those with a huge offset
        numbers -= train.mean(axis=0)
        spread = train.std(axis=0)
        numbers /= np.where(spread > 0, spread, np.inf)  # a column that training can't see vary is silenced
    elif scale in ("range", "unit"):
        numbers -= train.min()
        numbers /= train.max() or 1.0


def one_hot(codes: Matrix, n_train: int) -> Matrix:
    """A column for each value seen in training. A gap counts as a value, and an unseen value gives zeros."""
    codes = np.nan_to_num(codes, nan=-1.0)
    return (codes[:, None] == np.unique(codes[:n_train])).astype(np.float64)
