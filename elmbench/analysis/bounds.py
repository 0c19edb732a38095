"""Widens a 95% interval for what resamples can't show: the kinds of row that a small sample lacks.

No resample of 40 right answers holds a wrong one, and none holds a larger error than the sample's largest.
docs/methods.md gives the coverage that scripts/check_coverage.py measures.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from elmbench.core.arrays import Labels, Vector
from elmbench.engine.splits import class_counts

TAIL = 0.025  # the chance that the truth lies beyond one end of the interval
UNSEEN_ROWS = -np.log(TAIL)  # a sample may lack a kind of row of which 3.7 are to be expected

Interval = tuple[float, float]


def independent_counts(labels: Labels, units: Labels) -> Vector:
    """Counts each class's samples. A unit of one class is one sample, and a mixed unit has one for each row."""
    counts = class_counts(labels, units)
    is_mixed = np.count_nonzero(counts, axis=1) > 1
    totals = np.where(is_mixed[:, None], counts, counts > 0).sum(axis=0)
    return totals[totals > 0]


def binomial_interval(share: float, n_samples: float) -> Interval:
    """Returns Clopper and Pearson's exact interval of a share. The number of samples need not be whole."""
    hits, misses = share * n_samples, (1 - share) * n_samples
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1.0
    return low, high


def with_class_counts(metric: str, score: float, interval: Interval, counts: Vector) -> Interval:
    """Widens the interval of a classifier's score, a fraction, to the binomial one that `counts` allow.

    A mean over C classes varies as a share of C² / Σ(1/count) samples does, so the rarest class decides.
    """
    n_samples = counts.sum() if metric == "accuracy" else len(counts) ** 2 / np.sum(1 / counts)
    low, high = binomial_interval(score, n_samples)
    if metric == "g_mean" and interval[0] == 0:  # a class without hits hides the recall of all the others
        high = binomial_interval(score ** len(counts), counts.min())[1] ** (1 / len(counts))
    return np.minimum(interval[0], low), np.maximum(interval[1], high)


def with_long_tail(metric: str, interval: Interval, losses: Vector, is_tested: NDArray[np.bool_]) -> Interval:
    """Moves the worse end of a regression's interval as far as `UNSEEN_ROWS` more of its largest errors would.

    `losses` are the squared errors, or the absolute ones under MAE, of every row that was predicted without being
    trained on. Only the excess over the largest of as many normal errors counts, so those widen nothing.
    """
    n_tested, mean = np.count_nonzero(is_tested), losses[is_tested].mean()
    largest = np.sort(losses)[-round(len(losses) / n_tested) :].mean()  # to be expected among n_tested rows
    normal = np.sqrt(np.pi * np.log(n_tested)) if metric == "mae" else 2 * np.log(n_tested)
    growth = 1 + UNSEEN_ROWS * max(largest / mean - normal, 0) / n_tested if mean > 0 else 1
    low, high = interval
    if metric != "r2":
        return low, high * (growth if metric == "mae" else np.sqrt(growth))
    # Such errors add to the target's variance too, and leave the explained part as it is.
    return (low / (low + (1 - low) * growth) if low > 0 else low), high
