"""A run's results, indexed and labelled the way tables and figures ask for them."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from elmbench.analysis.frames import parameter_column
from elmbench.analysis.results import Results
from elmbench.analysis.statistics import by_merit, in_points
from elmbench.engine.metrics import METRICS
from elmbench.report.tables.table import Cell
from elmbench.report.wording import (
    METRIC_NAMES,
    NOTHING,
    SCALES,
    NumberFormat,
    points,
    significant_digits,
)

Row = Any  # a row of one of the frames of `Results`, as a named tuple

MANY_REPEATED = 0.05  # of the rows
ON_EDGE = "The score is still improving at an edge of the grid, so a wider grid might score better."
SOME_POINTS_FAILED = "Some grid points could not be solved and were left out."
MODEL_FAILED = "The model failed on at least one fold, so it has no score."
CLIPPED = "Scores far worse than that of always predicting the mean are cut off."
NO_DATA = "The dataset was not available to this run."


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.config = results.config
        self.cases = results.cases
        self.title = results.model_title
        self.rows = {(row.case, row.model): row for row in results.summary.itertuples()}
        self.pairs = {(row.case, row.first, row.second): row for row in results.pairs.itertuples()}
        run = {model for _, model in self.rows}
        self.models = [model for model in self.config["model"] if model in run or not run]
        self.scored = [case for case in self.cases if self.finished(case)]
        self.only_case = self.scored[0] if self.scored and len(self.cases) == 1 else None
        self.datasets = {info.dataset: info for info in self.cases.values() if not info.unavailable}
        metric = METRICS[self.config["metric"]]
        self.metric = METRIC_NAMES[self.config["metric"]]
        self.is_regression = metric.task == "regression"
        self.sign = 1 if metric.higher_is_better else -1
        self.unit = "" if self.is_regression else "%"
        self.axis_label = self.metric + (" (%)" if self.unit else "")
        self.class_weights = any(info.class_weights for info in self.datasets.values())
        self.focus = self.config["focus"] if self.config["focus"] in self.models else None
        self.models.sort(key=lambda model: model != self.focus)  # so that a wide table shows it
        self._ranked = {case: by_merit(results, case) for case in self.scored}
        self._formats = {case: self._number_format(case) for case in self.scored}

    def finished(self, case: str) -> dict[str, Row]:
        """The summary row of each model that has a score on `case`."""
        rows = {model: self.rows.get((case, model)) for model in self.models}
        return {model: row for model, row in rows.items() if row and row.status == "ok"}

    def ranked(self, case: str) -> list[Row]:
        """Those rows by corrected score, the best first."""
        return [self.rows[case, model] for model in self._ranked[case]]

    def best(self, case: str) -> Row:
        return self.rows[case, self._ranked[case][0]]

    def number(self, case: str) -> NumberFormat:
        """How the scores on `case` are written."""
        return self._formats.get(case, points)

    def _number_format(self, case: str) -> NumberFormat:
        if self.sign < 0:
            return significant_digits(self.best(case).corrected)
        return NumberFormat(4) if self.is_regression else points

    def baseline(self, case: str) -> tuple[str, float]:
        """The best way to answer without looking at the features, and its score."""
        info = self.cases[case]
        if self.is_regression:
            return "always predicting the mean", info.majority_score
        if (chance := 100 / len(info.classes)) > info.majority_score + 1e-9:  # under macro F1 and G-mean
            return "guessing at random", chance
        return "always answering the largest class", info.majority_score

    def beats_baseline(self, case: str) -> bool:
        """Whether the best model's whole interval is better than the baseline."""
        best, bar = self.best(case), self.baseline(case)[1]
        return all(self.sign * (end - bar) > 1e-9 * abs(bar) for end in (best.low, best.high))

    def label(self, case: str) -> str:
        info = self.cases[case]
        parts = [info.title]
        if len({other.scale for other in self.cases.values() if other.dataset == info.dataset}) > 1:
            parts.append(SCALES.get(info.scale, info.scale))
        if info.train_per_class:
            parts.append(f"{info.train_per_class} per class")
        return ", ".join(parts)

    def case_notes(self, case: str) -> tuple[str, ...]:
        """What a reader must know before trusting any score on `case`."""
        info, notes = self.cases[case], []
        split_at_random = not self.config["cv"]["keep_identical_together"]
        if split_at_random and info.n_repeated > MANY_REPEATED * info.n_rows:
            notes.append(
                f"Of the {info.n_rows:,} rows of {info.title}, {info.n_repeated:,} repeat "
                "another. The copies are split at random between training and test, which inflates scores."
            )
        if case in self.scored and not self.beats_baseline(case):
            notes.append(f"No model clearly beats {self.baseline(case)[0]}.")
        return tuple(notes)

    def case_cell(self, case: str) -> Cell:
        return Cell(self.label(case), notes=self.case_notes(case))

    def missing(self, case: str, model: str) -> Cell:
        """Why `model` has no figure on `case`."""
        if self.cases[case].unavailable:
            return Cell("no data", notes=(NO_DATA,), absent=True)
        if (row := self.rows.get((case, model))) and row.status == "failed":
            return Cell("failed", notes=(MODEL_FAILED,), absent=True)
        return Cell(NOTHING, absent=True)

    def cell(self, case: str, model: str, text: Callable[[Row], str]) -> Cell:
        """`text` of the model's summary row, or why there is none."""
        row = self.rows.get((case, model))
        return Cell(text(row)) if row and row.status == "ok" else self.missing(case, model)

    def score_cells(
        self, case: str, models: list[str], score: str = "corrected", spread: bool = False
    ) -> list[Cell]:
        """One score of each model, with the best as printed in bold, unless that singles out nobody.

        `spread` adds the standard deviation over repeats, where there is one, and the footnotes on the grid.
        """
        number, rows = self.number(case), self.finished(case)
        values = {model: getattr(rows[model], score) for model in models if model in rows}
        merits = [self.sign * round(value, number.digits) for value in values.values()]
        merits = [merit for merit in merits if not math.isnan(merit)]

        def cell(row: Row) -> Cell:
            value = values[row.model]
            is_best = len(set(merits)) > 1 and self.sign * round(value, number.digits) == max(merits)
            deviation = f" ± {number(row.std)}" if spread and not math.isnan(row.std) else ""
            notes = self.grid_notes(row) if spread else ()
            return Cell(number(value) + deviation, is_best, notes, plain=number(value))

        return [cell(rows[model]) if model in rows else self.missing(case, model) for model in models]

    def grid(self, case: str, model: str) -> pd.DataFrame:
        """The `score` of each of the model's grid points, beside the parameters that it has."""
        own = self.results.points.iloc[self._grid_rows.get((case, model), [])]
        return own[[*own.columns.intersection(self.results.axes(model)), "score"]]

    @cached_property
    def _grid_rows(self) -> dict[Any, Any]:
        return self.results.points.groupby(["case", "model"]).indices

    def grid_notes(self, row: Row) -> tuple[str, ...]:
        """An edge gets a footnote only if the step to it gains over a standard error of the score."""
        notes = [SOME_POINTS_FAILED] * int(row.n_failed_points > 0)
        own = self._grid_rows.get((row.case, row.model))
        for name in filter(None, words(row.on_edge).split(", ") if own is not None else ()):
            values = self.results.points[parameter_column(name)].to_numpy()[own]
            merits = self.sign * self.results.points["score"].to_numpy()[own]
            merits[pd.isna(merits)] = -math.inf
            if merits.max() - merits[values != values[merits.argmax()]].max() > (row.high - row.low) / 4:
                return (ON_EDGE, *notes)
        return tuple(notes)

    def clipping_note(self, case: str, scores: Any) -> str:
        """What a caption must say if `clipped` moves any of these scores."""
        return CLIPPED if (abs(self.clipped(case, scores) - scores) > 0).any() else ""

    def clipped(self, case: str, scores: Any) -> Any:
        """`scores` with those far worse than both the mean and the best model moved in, so that a plot can be read."""
        if not self.is_regression:
            return scores
        info = self.cases[case]
        worst = 2 * min(in_points(self.best(case).corrected, info), 0) / 100 - 0.25
        if self.sign > 0:
            return scores.clip(worst, None)
        return scores.clip(None, (1 - worst) * (info.majority_score or math.inf))


def words(value: Any) -> str:
    """A text field of a frame, where a missing one is NaN."""
    return value if isinstance(value, str) else ""
