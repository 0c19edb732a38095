"""A run's results, indexed and labelled the way tables and figures ask for them."""

import math
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any

import pandas as pd

from elmbench.analysis.frames import parameter_column
from elmbench.analysis.results import Results
from elmbench.analysis.statistics import by_merit, in_points
from elmbench.engine.metrics import METRICS
from elmbench.report.parts import Cell, as_cell
from elmbench.report.wording import METRIC_NAMES, NOTHING, SCALES, NumberFormat, significant_digits

SummaryRow = Any  # a row of `Results.summary`, as a named tuple
CellText = Callable[[SummaryRow], Cell | str]

MANY_REPEATED = 0.05  # of the rows
ON_EDGE = "The score is still improving at an edge of the grid, so a wider grid might score better."
SOME_POINTS_FAILED = "Some candidates could not be solved and were left out."
MODEL_FAILED = "The model failed on at least one fold, so it has no score."
REFIT_FAILED = "The model could not be refitted on all rows, so it is not recommended."
CLIPPED = "Any score far worse than that of always predicting the mean is cut off."
EXPLODED = (
    "This score is far worse than that of always predicting the mean, and it distorts the model's mean."
)
LOWEST_POINTS = -25  # a regression model can be endlessly worse than the mean, which scores zero
NO_DATA = "The dataset was not available to this run."


class View:
    def __init__(self, results: Results) -> None:
        self.results, self.config, self.cases = results, results.config, results.cases
        self.title = results.model_title
        self.rows = {(row.case, row.model): row for row in results.summary.itertuples()}
        self.pairs = {(row.case, row.first, row.second): row for row in results.pairs.itertuples()}
        self.datasets = {info.dataset: info for info in self.cases.values() if not info.unavailable}
        self.class_weights = any(info.class_weights for info in self.datasets.values())

        in_run = {model for _, model in self.rows} or self.config["model"]
        self.models = [model for model in self.config["model"] if model in in_run]
        self.focus = self.config["focus"] if self.config["focus"] in self.models else None

        metric = METRICS[self.config["metric"]]
        self.metric = METRIC_NAMES.get(self.config["metric"], self.config["metric"].replace("_", " "))
        self.is_regression = metric.task == "regression"
        self.sign = 1 if metric.higher_is_better else -1
        self.axis_label = self.metric if self.is_regression else f"{self.metric} (%)"
        self.clipping = CLIPPED if self.is_regression else ""  # what a caption says of `clipped` scores

        # The summary rows of each case that have a corrected score, the best first.
        self.ranked = {
            case: by_merit(results, rows.values()) for case in self.cases if (rows := self.finished(case))
        }
        self.scored = list(self.ranked)
        self.models.sort(key=lambda model: model != self.focus)  # so that a wide table shows it
        # The models that have a score for each candidate, which stored baselines lack.
        self.fitted = sorted(results.points["model"].unique(), key=lambda model: model != self.focus)
        self._grid_rows = results.points.groupby(["case", "model"]).indices

    @property
    def only_case(self) -> str | None:
        """Returns the case of a run that has just one, if any model has a score on it."""
        return self.scored[0] if self.scored and len(self.cases) == 1 else None

    def usable(self, case: str) -> list[SummaryRow]:
        """Returns the rows of the models that may be recommended, the best first."""
        return [row for row in self.ranked[case] if row.model not in self.cases[case].refit_failed]

    def titles(self, models: Iterable[str]) -> list[str]:
        return list(map(self.title, models))

    def finished(self, case: str) -> dict[str, SummaryRow]:
        """Returns the summary row of each model that has a score on `case`."""
        rows = {model: self.rows.get((case, model)) for model in self.models}
        return {model: row for model, row in rows.items() if row and row.status == "ok"}

    def best(self, case: str) -> SummaryRow:
        return self.ranked[case][0]

    def mean_seconds(self, model: str) -> float:
        """Returns the time of the model's grid on one split, as a mean over the cases where it has a score."""
        return fmean(rows[model].seconds for rows in map(self.finished, self.scored) if model in rows)

    def from_points(self, points: Any) -> Any:
        """Returns an average of points as a score. That of errors, whose units differ, is in % of the baseline."""
        return 100 - points if self.sign < 0 else points / 100 if self.is_regression else points

    def number(self, case: str) -> NumberFormat:
        """Returns the format of the scores on `case`."""
        if self.sign < 0 and case in self.ranked:
            return significant_digits(self.best(case).corrected)
        return NumberFormat(4 if self.is_regression else 2)

    def baseline(self, case: str) -> tuple[str, float]:
        """Returns the best way to answer without looking at the features, and its score."""
        info = self.cases[case]
        if self.is_regression:
            return "always predicting the mean", info.majority_score
        if (chance := 100 / len(info.classes)) > info.majority_score + 1e-9:  # under macro F1 and G-mean
            return "guessing at random", chance
        return "always answering the largest class", info.majority_score

    def beats_baseline(self, case: str) -> bool:
        """Returns whether the best model's whole interval is better than the baseline."""
        return self.is_above_baseline(case, self.best(case).low, self.best(case).high)

    def is_above_baseline(self, case: str, *scores: float) -> bool:
        bar = self.baseline(case)[1]
        return all(self.sign * (score - bar) > 1e-9 * abs(bar) for score in scores)

    def is_ahead(self, case: str, model: str, rival: str) -> bool:
        """Returns whether the whole paired interval favours `model`. A stored score has no such interval."""
        pair = self.pairs.get((case, model, rival))
        return pair is not None and all(self.sign * end > 0 for end in (pair.low, pair.high))

    def difference(self, case: str, model: str, rival: str) -> tuple[str, str]:
        """Returns the paired difference and its interval as they are printed, or two empty strings."""
        number = self.number(case)
        if (pair := self.pairs.get((case, model, rival))) is None:
            return "", ""
        return number.signed(pair.difference), number.interval(pair.low, pair.high, signed=True)

    def label(self, case: str) -> str:
        info = self.cases[case]
        parts = [info.title]
        if len({other.scale for other in self.cases.values() if other.dataset == info.dataset}) > 1:
            parts.append(SCALES.get(info.scale, info.scale))
        if info.train_per_class:
            parts.append(f"{info.train_per_class} per class")
        return ", ".join(filter(None, [*parts, self.noise(case)]))

    def noise(self, case: str) -> str:
        """Returns the case's levels of noise in words, if it has any."""
        shares = {"label": self.cases[case].label_noise, "feature": self.cases[case].feature_noise}
        return ", ".join(f"{100 * share:g}% {kind} noise" for kind, share in shares.items() if share)

    def case_cell(self, case: str) -> Cell:
        """Returns the case's label, with what a reader must know before trusting any score on it."""
        info, notes = self.cases[case], []
        if not self.config["cv"]["keep_identical_together"] and info.n_repeated > MANY_REPEATED * info.n_rows:
            notes.append(
                f"Of the {info.n_rows:,} rows of {info.title}, {info.n_repeated:,} repeat "
                "another. The copies are split at random between training and test, which inflates scores."
            )
        if case in self.scored and not self.beats_baseline(case):
            notes.append(f"No model clearly beats {self.baseline(case)[0]}.")
        return Cell(self.label(case), notes=tuple(notes))

    def cell(self, case: str, model: str, text: CellText = str) -> Cell:
        """Returns `text` of the model's summary row, or else a cell that says why it has no score."""
        row = self.rows.get((case, model))
        if self.cases[case].unavailable:
            return Cell("no data", notes=(NO_DATA,), absent=True)
        if row and row.status == "failed":
            return Cell("failed", notes=(MODEL_FAILED,), absent=True)
        return as_cell(text(row)) if row and row.status == "ok" else Cell(NOTHING, absent=True)

    def score_cells(self, case: str, models: list[str], score: str, spread: bool = False) -> list[Cell]:
        """Returns one score of each model, with the best in bold.

        `spread` adds the standard deviation over repeats, where there is one, and the footnotes on the grid.
        """
        number, rows = self.number(case), self.finished(case)
        best = leaders(
            {name: self.sign * getattr(rows[name], score) for name in models if name in rows}, number
        )

        def cell(row: SummaryRow) -> Cell:
            text = number(getattr(row, score))
            notes = self.grid_notes(row) if spread else ()
            if in_points(getattr(row, score), self.cases[case]) < LOWEST_POINTS:
                notes += (EXPLODED,)
            if row.model in self.cases[case].refit_failed:
                notes += (REFIT_FAILED,)
            deviation = f" ± {number(row.std)}" if spread and not math.isnan(row.std) else ""
            return Cell(text + deviation, row.model in best, notes, plain=text)

        return [self.cell(case, model, cell) for model in models]

    def grid(self, case: str, model: str) -> pd.DataFrame:
        """Returns the `score` of each of the model's candidates, beside the parameters that it has."""
        points = self.results.points
        is_wanted = points.columns.isin([*self.results.axes(model), "score"])
        return points.iloc[self._grid_rows.get((case, model), []), is_wanted]

    def grid_notes(self, row: SummaryRow) -> tuple[str, ...]:
        """An edge gets a footnote only if the step to it gains over a standard error of the score."""
        notes = [SOME_POINTS_FAILED] if row.n_failed_points > 0 else []
        positions = self._grid_rows.get((row.case, row.model))
        for name in filter(None, as_text(row.on_edge).split(", ") if positions is not None else ()):
            values = self.results.points[parameter_column(name)].to_numpy()[positions]
            merits = self.sign * self.results.points["score"].to_numpy()[positions]
            merits[pd.isna(merits)] = -math.inf
            if merits.max() - merits[values != values[merits.argmax()]].max() > (row.high - row.low) / 4:
                return (ON_EDGE, *notes)
        return tuple(notes)

    def clipped(self, case: str, scores: Any) -> Any:
        """Moves in the scores that are far worse than both the mean and the best model, so a plot can be read."""
        if not self.is_regression:
            return scores
        info = self.cases[case]
        worst = 2 * min(in_points(self.best(case).corrected, info), 0) / 100 + LOWEST_POINTS / 100
        if self.sign > 0:
            return scores.clip(worst, None)
        return scores.clip(None, (1 - worst) * (info.majority_score or math.inf))


def leaders(merits: Mapping[str, float], number: NumberFormat) -> list[str]:
    """Returns the models whose merit is the highest as it is printed, unless that singles out nobody."""
    printed = {model: round(merit, number.digits) for model, merit in merits.items() if not math.isnan(merit)}
    best = [model for model, merit in printed.items() if merit == max(printed.values())]
    return best if len(best) < len(printed) else []


def as_text(value: Any) -> str:
    """Returns a text field of a frame, where a missing one is NaN."""
    return value if isinstance(value, str) else ""
