"""Intervals around a regression's predictions, from the errors that the study's held-out rows had.

An interval holds the middle of the errors of the rows that were predicted alike, which makes it as wide and as lopsided
as they are. Where a column tells more about the size of the errors, it is stretched accordingly.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtri

from elmbench.analysis.model_scores import clips_at_zero
from elmbench.analysis.results import Results
from elmbench.core.arrays import Labels, Matrix, Vector
from elmbench.study.records import Case

COVERAGE = 0.9
MOST_STEPS = 8
SIGNIFICANCE = 0.05  # the chance of a step where no column tells anything
FLOOR = 0.01  # added to a mean relative size, which keeps a step finite beside rows without any error
N_LEVELS = 1000  # the shares of a window's errors among which one is chosen
NO_ERROR_BARS = (
    "This model has no error bars, since they come from a study's held-out errors, and it was saved before "
    "version 0.4.0 or fitted outside a study. Run the study again to get them."
)
TOO_FEW = "{:,} held-out errors can promise a coverage of {:.1%} at most, so the error bars may cover less than {:g}."

Step = tuple[int, float, float]  # where this column is above this value, errors are so many times as large


@dataclass(frozen=True)
class ErrorBars:
    """Holds the held-out errors in the order of their predictions. `dataclasses.asdict` makes it fit for JSON."""

    predicted: list[float]
    errors: list[float]  # true minus predicted, divided by the stretch of the row
    steps: list[Step]
    n_independent: float  # the rows, counted as fewer where those of a group or a block of time err together
    is_non_negative: bool

    @classmethod
    def fit(cls, features: Matrix, true: Vector, predicted: Vector, units: Labels, clips: bool) -> Self:
        """Learns from predictions for rows that the model wasn't fitted on. Rows of a unit were held out together."""
        errors = true - predicted
        steps = _find_steps(features, _relative_sizes(errors, predicted), units)
        errors, order = errors / _stretch(features, steps), np.argsort(predicted, kind="stable")
        n_independent = len(errors) / _design_effect(errors, units)
        return cls(predicted[order].tolist(), errors[order].tolist(), steps, n_independent, clips)

    def around(self, predicted: Vector, features: Matrix, coverage: float) -> Matrix:
        """Returns the low and the high end for each row, shape (n_rows, 2)."""
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must lie between 0 and 1, as 0.9 does, but is {coverage}.")
        offsets = self._offsets(predicted, self._level_for(coverage))
        ends = predicted[:, None] + offsets * _stretch(features, self.steps)[:, None]
        return ends.clip(0) if self.is_non_negative else ends

    def doubt(self, coverage: float) -> str:
        """Returns a warning if even the largest errors on both sides are too few to promise this coverage."""
        most = (len(self.errors) - 1) / (len(self.errors) + 1)
        return "" if coverage <= most else TOO_FEW.format(len(self.errors), most, coverage)

    @cached_property
    def _n_windows(self) -> float:
        """How many windows would fit side by side. Their number and their size both grow with the rows."""
        return max(1, self.n_independent**0.4 / 3)

    def _offsets(self, predicted: Vector, level: float) -> Matrix:
        """Returns the ends of the middle `level` of the errors, interpolated between overlapping windows."""
        if level >= 1:
            return np.tile([min(*self.errors, 0), max(*self.errors, 0)], (len(predicted), 1))
        n_rows, size = len(self.errors), round(len(self.errors) / self._n_windows)
        windows = np.linspace(0, n_rows - size, round(4 * self._n_windows)).astype(int)[:, None] + range(size)
        centres = np.median(np.take(self.predicted, windows), axis=1)
        low, high = np.quantile(np.take(self.errors, windows), [0.5 - level / 2, 0.5 + level / 2], axis=1)
        return np.c_[
            np.interp(predicted, centres, low.clip(None, 0)), np.interp(predicted, centres, high.clip(0))
        ]

    def _level_for(self, coverage: float) -> float:
        """Returns the least level that covers enough of the held-out rows. Tied targets can make it far lower.

        As in conformal prediction, a new row is one more among them, and a row on the end of a window doesn't count.
        """
        predicted, errors = np.array(self.predicted), np.array(self.errors)
        needed = coverage + (coverage + self._n_windows) / self.n_independent

        def covered(step: int) -> float:
            low, high = self._offsets(predicted, step / N_LEVELS).T
            return float(np.mean((low <= errors) & (errors <= high)))

        return bisect_left(range(N_LEVELS), needed, key=covered) / N_LEVELS


def error_bars_of(results: Results, case: Case, model: str) -> ErrorBars | None:
    """Returns the error bars of a study's model, unless it has classes or the study kept none of its errors."""
    held_out = results.held_out.query("case == @case.name and model == @model")
    if held_out.empty:
        return None
    dataset, rows = case.dataset, held_out["row"].to_numpy(int)
    n_columns = len(dataset.input_schema.features) - dataset.texts.n_columns  # no pixel or text gets a step
    features, predicted = dataset.features[rows, :n_columns], held_out["predicted"].to_numpy(float)
    return ErrorBars.fit(features, dataset.labels[rows], predicted, case.units[rows], clips_at_zero(dataset))


def _design_effect(values: Vector, units: Labels) -> float:
    """Returns how many times as much the mean of `values` varies as it would if the rows were independent."""
    centred = values - values.mean()
    return max(1.0, float(np.sum(np.bincount(units, centred) ** 2) / (centred @ centred or 1)))


def _relative_sizes(errors: Vector, predicted: Vector) -> Vector:
    """Returns the root of each error's size over the mean of that among the tenth of the rows predicted alike."""
    roots = pd.Series(np.sqrt(np.abs(errors)))
    tenths = np.digitize(predicted, np.quantile(predicted, np.arange(1, 10) / 10))
    return (roots / roots.groupby(tenths).transform("mean")).fillna(1).to_numpy()


def _find_steps(features: Matrix, sizes: Vector, units: Labels) -> list[Step]:
    """Picks, one after another, the deciles of the columns across which the sizes differ by more than chance."""
    steps: list[Step] = []
    cuts = np.sort(features, axis=0)[np.arange(1, 10) * len(features) // 10]
    is_above = features > cuts[:, None]  # shape (9, n_rows, n_columns)
    shares = is_above.mean(axis=1)
    # A side must hold a twentieth of the rows, and ten at least, to have a size of its own.
    is_usable = np.minimum(shares, 1 - shares) >= max(0.05, 10 / len(features))
    variances = np.where(is_usable, len(features) * shares * (1 - shares), np.inf)
    while is_usable.any() and len(steps) < MOST_STEPS:
        gains = np.einsum("krc,r->kc", is_above, sizes - sizes.mean()) ** 2 / variances
        decile, column = np.unravel_index(gains.argmax(), gains.shape)
        above = is_above[decile, :, column]
        chance = chdtri(1, SIGNIFICANCE / is_usable.sum()) * sizes.var() * _design_effect(sizes, units)
        if gains.max() <= chance:
            break
        ratio = (sizes[above].mean() + FLOOR) / (sizes[~above].mean() + FLOOR)
        steps.append((int(column), float(cuts[decile, column]), float(ratio**2)))
        sizes = sizes / np.where(above, ratio, 1)
        sizes /= sizes.mean()
    return steps


def _stretch(features: Matrix, steps: list[Step]) -> Vector:
    stretch = np.ones(len(features))
    for column, cut, factor in steps:
        stretch[features[:, column] > cut] *= factor
    return stretch
