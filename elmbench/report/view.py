"""A run's results, indexed and labelled the way tables and figures ask for them."""

import math
from collections.abc import Callable
from typing import Any

from elmbench.analysis.results import Results
from elmbench.report.table import Cell
from elmbench.report.wording import METRICS, NOTHING, SCALES, counted

Row = Any  # a row of one of the frames of `Results`, as a named tuple

MANY_REPEATED = 0.05  # of the rows
ON_EDGE = "The best grid point lies on an edge of the grid, so a wider grid might score higher."
SOME_POINTS_FAILED = "Some grid points could not be solved and were left out."
MODEL_FAILED = "The model failed on at least one fold, so it has no score."
NO_DATA = "The dataset was not available to this run."


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.config = results.config
        self.cases = results.cases
        self.title = results.model_title
        self.models = list(self.config["model"])
        self.metric = METRICS[self.config["metric"]]
        self.rows = {(row.case, row.model): row for row in results.summary.itertuples()}
        self.pairs = {(row.case, row.first, row.second): row for row in results.pairs.itertuples()}
        self.scored = [case for case in self.cases if self.finished(case)]
        self.only_case = self.scored[0] if self.scored and len(self.cases) == 1 else None
        self.leads_with_best_on_test = self.config["headline"] == "best_on_test"
        self.datasets = {info.dataset: info for info in self.cases.values() if not info.unavailable}
        self.has_several_cases_per_dataset = len(self.scored) > len(self.datasets)

    def finished(self, case: str) -> dict[str, Row]:
        """The summary row of each model that has a score on `case`."""
        rows = {model: self.rows.get((case, model)) for model in self.models}
        return {model: row for model, row in rows.items() if row and row.status == "ok"}

    def best(self, case: str) -> Row:
        """The row with the highest corrected score; of equals, the first."""
        return max(self.finished(case).values(), key=lambda row: round(row.corrected, 9))

    def beats_majority(self, case: str) -> bool:
        """Whether the best model's whole interval lies above always answering the largest class."""
        return self.best(case).low > self.cases[case].majority_score + 1e-9

    def label(self, case: str) -> str:
        info = self.cases[case]
        parts = [info.title]
        if len({other.scale for other in self.cases.values() if other.dataset == info.dataset}) > 1:
            parts.append(SCALES.get(info.scale, info.scale))
        if info.train_per_class:
            parts.append(f"{info.train_per_class} per class")
        return ", ".join(parts)

    def protocol(self) -> str:
        cv = self.config["cv"]
        if cv["train_per_class"]:
            return f"{counted(cv['repeats'], 'random split')} of each size"
        return f"{cv['folds']}-fold cross-validation, {counted(cv['repeats'], 'repeat')}"

    def case_notes(self, case: str) -> tuple[str, ...]:
        """What a reader must know before trusting any score on `case`."""
        info, notes = self.cases[case], []
        split_at_random = not self.config["cv"]["keep_identical_together"]
        if split_at_random and info.n_repeated > MANY_REPEATED * info.n_rows:
            notes.append(
                f"Of the {info.n_rows:,} rows of {info.title}, {info.n_repeated:,} repeat "
                "another. The copies are split at random between training and test, which inflates scores."
            )
        if case in self.scored and not self.beats_majority(case):
            notes.append("No model clearly beats always answering the largest class.")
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

    def cell(
        self, case: str, model: str, text: Callable[[Row], str], strong: bool = False, flag: bool = False
    ) -> Cell:
        """`text` of the model's summary row, or why there is none. `flag` adds the notes on its grid."""
        row = self.rows.get((case, model))
        if not row or row.status != "ok":
            return self.missing(case, model)
        notes = {ON_EDGE: words(row.on_edge), SOME_POINTS_FAILED: row.n_failed_points > 0}
        return Cell(text(row), strong, tuple(note for note, applies in notes.items() if flag and applies))

    def leaders(self, case: str, models: list[str], score: str) -> set[str]:
        """Those of `models` with the highest score as printed. Empty where that singles out nobody."""
        rows = self.finished(case)
        scores = {model: round(getattr(rows[model], score), 2) for model in models if model in rows}
        scores = {model: value for model, value in scores.items() if not math.isnan(value)}
        leaders = {model for model, value in scores.items() if value == max(scores.values())}
        return leaders if len(leaders) < len(scores) else set()


def words(value: Any) -> str:
    """A text field of a frame, where a missing one is NaN."""
    return value if isinstance(value, str) else ""
