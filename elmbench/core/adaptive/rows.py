"""Rows as the adaptive ELM's kernel reads them, and samples of them with their targets."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Matrix, Vector

BUNDLE = 8  # rows of a group that are drawn together, so that a batch shows what a group's rows share
EMPHASIS = 0.5  # how much likelier a row is drawn for each unit of its squared standardised target


@dataclass(frozen=True, eq=False)
class Rows:
    """The kernel has a weight for each column of `values`, then for each of `codes`, then for each of `texts`."""

    values: Matrix
    codes: Matrix  # of the categories that have many values. They are only ever equal or not.
    texts: tuple[sparse.csr_array, ...] = ()  # the weights of the words, in rows of length 1

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Indices) -> "Rows":
        return Rows(self.values[rows], self.codes[rows], tuple(text[rows] for text in self.texts))

    def only(self, is_kept: NDArray[np.bool_]) -> "Rows":
        """Returns the rows with only the columns, codes and texts that are marked."""
        values, codes, texts = np.split(is_kept, np.cumsum([self.values.shape[1], self.codes.shape[1]]))
        kept_texts = tuple(self.texts[index] for index in np.flatnonzero(texts))
        return Rows(self.values[:, values], self.codes[:, codes], kept_texts)

    def likeness(self, others: "Rows") -> Matrix:
        """Returns 1 where two codes are equal, and the cosine of two texts, in a matrix for each category or text."""
        n_codes = self.codes.shape[1]
        likeness = np.empty((n_codes + len(self.texts), len(self), len(others)), self.values.dtype)
        likeness[:n_codes] = self.codes.T.copy()[:, :, None] == others.codes.T.copy()[:, None]
        for cosines, text, other_text in zip(likeness[n_codes:], self.texts, others.texts, strict=True):
            cosines[:] = (text @ other_text.T).toarray()
        return likeness


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct training rows in a random order."""

    rows: Rows
    targets: Matrix  # centred, with a variance of about 1
    weights: Vector  # with a mean of about 1
    groups: Labels  # rows that share a value are left out together

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.rows[rows], self.targets[rows], self.weights[rows], self.groups[rows])

    def same_group(self) -> NDArray[np.bool_]:
        return self.groups[:, None] == self.groups

    def has_groups(self) -> bool:
        return len(np.unique(self.groups)) < len(self)


class Batches:
    """Draws batches of a sample, in which rare classes and far targets come up more often and weigh less for it.

    This is priority sampling (Duffield, Lund and Thorup, 2007): a batch's weighted sums estimate the sample's.
    """

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        self.sample, self.rng = sample, rng
        self.priorities = sample.weights * (1 + EMPHASIS * np.mean(sample.targets**2, axis=1))
        order = np.argsort(sample.groups, kind="stable")
        is_first = np.diff(sample.groups[order], prepend=-1) > 0
        self.bundles = np.cumsum(is_first | (np.arange(len(order)) % BUNDLE == 0))[np.argsort(order)] - 1

    def choose(self, size: int) -> tuple[Indices, Vector]:
        """Returns fewer rows than the sample has, and the chance that each had."""
        keys = self.rng.random(len(self.sample))[self.bundles] / self.priorities
        order = np.argpartition(keys, size)
        return order[:size], np.minimum(self.priorities[order[:size]] * keys[order[size]], 1.0)

    def draw(self, size: int) -> Sample:
        if size >= len(self.sample):
            return self.sample
        rows, chances = self.choose(size)
        weights = self.sample.weights[rows] / chances
        return replace(self.sample[rows], weights=weights / weights.mean())
