"""Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

Resample the samples, pick the best grid point on the resample, and score it on the samples left out. The
predictions are the ones already made, so it costs no fit.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from elmbench.analysis.metrics import Tally
from elmbench.core.arrays import Labels, Vector, blocks
from elmbench.core.selection import best_point
from elmbench.engine.splits import class_counts

Draws = NDArray[np.uint8]  # how often each resample holds each sample, shape (n_resamples, n_samples)


def resample(labels: Labels, units: Labels, n_resamples: int, rng: np.random.Generator) -> Draws:
    """Draws whole units within each class. Units that mix classes, or are a class's only one, form a stratum."""
    counts = class_counts(labels, units)
    strata = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1) + 1, 0)
    strata[np.bincount(strata)[strata] == 1] = 0
    draws = np.empty((n_resamples, len(counts)), dtype=np.uint8)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        size = len(members)
        for block in blocks(n_resamples, size):
            n_block = block.stop - block.start
            drawn = rng.integers(size, size=(n_block, size)) + size * np.arange(n_block)[:, None]
            draws[block, members] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return draws[:, units]


def out_of_bag_scores(
    tally: Tally, draws: Draws, choose_by: str, metrics: Iterable[str]
) -> dict[str, Vector]:
    """For each metric, a score per resample. Resamples with no tested sample in or out of the bag are dropped."""
    tested = draws[:, tally.n_tests > 0]
    draws = draws[tested.any(axis=1) & ~tested.all(axis=1)]
    scores: dict[str, Vector] = {metric: np.empty(len(draws)) for metric in metrics}
    for block in blocks(len(draws), draws.shape[1] // 8):
        best = best_point(tally.score(choose_by, draws[block].astype(np.float32)))
        points, which = np.unique(best, return_inverse=True)
        chosen, left_out = tally.of(points), (draws[block] == 0).astype(np.float32)
        for metric, values in scores.items():
            values[block] = chosen.score(metric, left_out)[np.arange(len(best)), which]
    return scores


def estimate(scores: Vector) -> tuple[float, float, float]:
    """The mean over resamples, and the ends of its 95% percentile interval."""
    if not len(scores):
        return np.nan, np.nan, np.nan
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(scores.mean()), float(low), float(high)
