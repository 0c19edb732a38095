"""Scores with 95% intervals, from resampling the predictions that were already made. It costs no fit.

Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018) resamples the rows,
picks the best grid point on the resample, and scores it on the rows left out.

The interval is then widened for the kinds of row that a small sample lacks. No resample of 40 right answers holds a
wrong one, and none holds a larger error than the sample's largest. docs/methods.md gives the coverage that
scripts/check_coverage.py measures.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri, stdtrit

from elmbench.core.arrays import Indices, Labels, Vector, blocks
from elmbench.engine.metrics import METRICS, Ratio, Tally, best_point, combine
from elmbench.engine.splits import class_counts

Draws = NDArray[np.uint8]  # how often each resample holds each row, shape (n_resamples, n_rows)
Interval = tuple[float, float]

PILOT_RESAMPLES = 50
HOPELESS = 7  # standard deviations behind the best point, at which a point never wins a resample
SMALL_TALLY = 200_000  # rows times points, below which leaving out hopeless points saves nothing
TAIL = 0.025  # the chance that the truth lies beyond one end of the interval
UNSEEN_ROWS = -np.log(TAIL)  # a sample may lack a kind of row of which 3.7 are to be expected


@dataclass(frozen=True, eq=False)
class Estimate:
    score: float
    resampled: Vector  # a score for each resample; the resamples are the same for all models of a case

    def interval(self) -> Interval:
        """Returns the middle 95% of the resamples."""
        scores = self.resampled[~np.isnan(self.resampled)]
        low, high = np.percentile(scores, [2.5, 97.5]) if len(scores) else (np.nan, np.nan)
        return float(np.minimum(low, self.score)), float(np.maximum(high, self.score))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.score - other.score, self.resampled - other.resampled)


def resample(labels: Labels | None, units: Labels, n_resamples: int, rng: np.random.Generator) -> Draws:
    """Draws whole units within each class. Units that mix classes, or are a class's only one, form a stratum."""
    counts = class_counts(labels, units)
    strata = np.where(np.count_nonzero(counts, axis=1) == 1, counts.argmax(axis=1) + 1, 0)
    strata[np.bincount(strata)[strata] == 1] = 0
    if np.count_nonzero(strata == 0) == 1:  # alone in its stratum, the unit would never be left out
        strata[strata == 0] = np.bincount(strata).argmax()
    draws = np.empty((n_resamples, len(counts)), dtype=np.uint8)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        size = len(members)
        for block in blocks(n_resamples, size):
            n_block = block.stop - block.start
            drawn = rng.integers(size, size=(n_block, size)) + size * np.arange(n_block)[:, None]
            draws[block, members] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return np.take(draws, units, axis=1)


def usable(draws: Draws, tested: Indices) -> Draws:
    """Returns the resamples that have a tested row both in and out of the bag."""
    in_bag = np.count_nonzero(np.take(draws, tested, axis=1), axis=1)
    return draws[(in_bag > 0) & (in_bag < len(tested))]


def winners(tally: Tally, draws: Draws) -> Indices:
    """Returns the best point on each resample."""
    n_rows, n_points = draws.shape[1], tally.n_points
    contenders = np.arange(n_points)
    if n_rows * n_points > SMALL_TALLY and len(draws) > 2 * PILOT_RESAMPLES:
        pilot = tally.merit(draws[:PILOT_RESAMPLES].astype(np.float32))
        behind = pilot[:, [best_point(pilot.mean(axis=0))]] - pilot
        contenders = np.flatnonzero(~(behind.mean(axis=0) > HOPELESS * behind.std(axis=0)))
        tally = tally.of(contenders)
    best = np.zeros(len(draws), dtype=np.intp)
    for block in blocks(len(draws), n_rows // 4) if len(contenders) > 1 else ():
        best[block] = best_point(tally.merit(draws[block].astype(np.float32)))
    return contenders[best]


def best_merits(tally: Tally, draws: Draws) -> Vector:
    """Returns the merit of the best point on each resample."""
    merits = np.empty(len(draws))
    for block in blocks(*draws.shape):
        merits[block] = np.fmax.reduce(tally.merit(draws[block].astype(np.float32)), axis=1)
    return merits


def out_of_bag(tally: Tally, draws: Draws, points: Indices, averages: bool) -> Estimate:
    """Scores `points[i]` on the rows that resample i left out.

    With `averages` the estimate is the mean of those scores. That mean is biased where a resample can leave
    out all, or nearly none, of a class, as it does with large units. Otherwise the left-out predictions of
    all resamples are pooled and scored once, which counts every row about equally often.
    """
    if not len(draws):
        return Estimate(np.nan, np.empty(0))
    sums = [_left_out_sums(ratio, draws, points) for ratio in tally.ratios]
    resampled = combine(tally.metric, sums)
    if averages:
        return Estimate(float(resampled.mean()), resampled)
    pooled = float(combine(tally.metric, [(above.sum(), below.sum()) for above, below in sums]))
    bias = np.nanmean(resampled) - pooled if METRICS[tally.metric].task == "classification" else 0
    return Estimate(pooled, resampled - bias)


def _left_out_sums(ratio: Ratio, draws: Draws, points: Indices) -> tuple[Vector, Vector]:
    """Returns the numerator and the denominator of `points[i]` on the rows that resample i left out."""
    numerators, denominators = ratio.numerators.T.copy(), ratio.denominators.T.copy()
    above, below = np.empty((2, len(points)))
    for block in blocks(len(points), 16 * len(denominators.T)):
        counts = draws[block] if isinstance(ratio.rows, slice) else np.take(draws[block], ratio.rows, axis=1)
        left_out = (counts == 0).astype(np.float32)
        above[block] = np.vecdot(left_out, numerators[points[block]])
        weights = (draws[block] == 0).astype(np.float32) if ratio.is_over_all_rows else left_out
        below[block] = np.vecdot(weights, denominators[points[block] if len(denominators) > 1 else 0])
    return above, below


def held_out(tally: Tally, draws: Draws, n_units: int) -> Estimate:
    """Returns the score of one point's predictions on rows that had no say in choosing it.

    Resamples of a few units, such as blocks of time, spread too little. They are stretched to the width of
    Student's interval.
    """
    score = float(tally.score()[0, 0])
    if n_units < 2:
        return Estimate(score, np.full(len(draws), np.nan))
    parts = [tally.score(draws[block].astype(np.float32))[:, 0] for block in blocks(*draws.shape)]
    resampled = np.concatenate(parts)
    stretch = np.sqrt(n_units / (n_units - 1)) * stdtrit(n_units - 1, 0.975) / ndtri(0.975)
    perfect = 1 if METRICS[tally.metric].higher_is_better else 0
    if METRICS[tally.metric].task == "regression" and score != perfect:  # errors spread by their ratio
        ratios = (resampled - perfect) / (score - perfect)
        return Estimate(score, perfect + (score - perfect) * ratios**stretch)
    return Estimate(score, score + stretch * (resampled - score))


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


def unseen_loss(losses: Vector, n_tested: int, power: int) -> float:
    """Returns the typical loss of a row that lies beyond the largest of `n_tested`. Losses are errors to a `power`.

    Beyond any point of a Pareto tail, the geometric mean is e^ξ times that point. Hill estimates ξ from the
    k = √n largest losses. Dividing by k − 1 in place of k gives its posterior mean, which allows for k being small.
    It stops at the tail of errors that have no mean.
    """
    falling = np.sort(losses)[::-1]
    largest = falling[: round(len(losses) / n_tested)].mean()  # to be expected among n_tested rows
    tail = np.log(np.trim_zeros(falling[: int(np.sqrt(len(losses))) + 1]))
    index = np.sum(tail - tail[-1]) / (len(tail) - 2) if len(tail) > 2 else power
    return float(largest * np.exp(min(index, power)))


def with_long_tail(metric: str, interval: Interval, losses: Vector, is_tested: NDArray[np.bool_]) -> Interval:
    """Moves the worse end of a regression's interval as far as `UNSEEN_ROWS` errors beyond its largest would.

    `losses` are the squared errors, or the absolute ones under MAE, of every row that was predicted without being
    trained on. Only the excess over the largest of as many normal errors counts, so those widen little.
    """
    n_tested, mean = int(is_tested.sum()), losses[is_tested].mean()
    unseen = unseen_loss(losses, n_tested, 1 if metric == "mae" else 2)
    normal = np.sqrt(np.pi * np.log(n_tested)) if metric == "mae" else 2 * np.log(n_tested)
    growth = 1 + UNSEEN_ROWS * max(unseen / mean - normal, 0) / n_tested if mean > 0 else 1
    low, high = interval
    if metric != "r2":
        return low, high * (growth if metric == "mae" else np.sqrt(growth))
    # Such errors add to the target's variance too, and leave the explained part as it is. The unseen rows may as well
    # be predicted rightly, and then they add to the variance alone.
    low = low / (low + (1 - low) * growth) if low > 0 else low
    return low, 1 - (1 - high) / (1 + UNSEEN_ROWS / n_tested)
