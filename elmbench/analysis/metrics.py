"""Accuracy, balanced accuracy and macro F1 of many grid points under many weightings of the samples at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels, Matrix
from elmbench.experiment.records import Predictions

Counts = NDArray[np.float32]  # whole numbers, so their sums are exact in any order and ties stay ties


@dataclass(frozen=True, eq=False)
class Tally:
    """All the test predictions of each sample, for each grid point."""

    labels: Labels
    n_classes: int
    tests: Sequence[tuple[Indices, Predictions]]  # a split's test rows, and their predictions
    n_tests: Counts  # shape (n_samples,)
    hits: Counts  # shape (n_samples, n_points)

    def of(self, points: Indices) -> "Tally":
        tests = [(rows, predictions[points]) for rows, predictions in self.tests]
        return Tally(self.labels, self.n_classes, tests, self.n_tests, self.hits[:, points])

    def score(self, metric: str, weights: Counts) -> Matrix:
        """Percentages, shape (n_weightings, n_points), for `weights` of shape (n_weightings, n_samples)."""
        if metric == "accuracy":
            return (weights @ self.hits) * (100 / (weights @ self.n_tests).astype(float))[:, None]
        total = np.zeros((len(weights), self.hits.shape[1]))
        n_present = np.zeros(total.shape, dtype=np.int16)
        for label in range(self.n_classes):
            rows = self.labels == label
            correct = (weights[:, rows] @ self.hits[rows]).astype(float)
            out_of = (weights[:, rows] @ self.n_tests[rows])[:, None]
            if metric == "macro_f1":
                out_of = (out_of + self._times_called(label, weights)) / 2
            total += correct / np.maximum(out_of, 0.5)
            n_present += out_of > 0
        return 100 * total / n_present

    def _times_called(self, label: int, weights: Counts) -> Counts:
        called = np.zeros(self.hits.shape[::-1], dtype=np.uint16).T
        for rows, predictions in self.tests:
            called[rows] += label == predictions.T
        return weights @ called.astype(np.float32)


def tally(labels: Labels, n_classes: int, tests: Sequence[tuple[Indices, Predictions]]) -> Tally:
    n_tests = np.zeros(len(labels), dtype=np.float32)
    hits = np.zeros((len(labels), len(tests[0][1])), dtype=np.float32)
    for rows, predictions in tests:
        n_tests[rows] += 1
        hits[rows] += (predictions == labels[rows].astype(predictions.dtype)).T
    return Tally(labels, n_classes, tests, n_tests, hits)


def plain_scores(metric: str, truth: Labels, n_classes: int, predictions: Predictions) -> Matrix:
    """Each point's score on one test set."""
    counted = tally(truth, n_classes, [(np.arange(len(truth)), predictions)])
    return counted.score(metric, np.ones((1, len(truth)), dtype=np.float32))[0]
