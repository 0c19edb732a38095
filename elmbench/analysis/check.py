"""Checks fresh results against stored ones, for `elmbench check`."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from elmbench.analysis.results import CaseInfo, Results
from elmbench.engine.model import missing_library

SCORES = ["best_on_test", "corrected", "nested", "given_splits", "grid_score"]
# docs/methods.md gives the drift between BLAS kernels that these are derived from.
PREDICTIONS = 1.5  # a score may move by one changed prediction, and not by two
WITHOUT_RIDGE = ("elm", "random_elm")  # their smallest singular values crowd the cut-off
WITHOUT_RIDGE_POINTS = 0.35
REGRESSION = 1e-3  # of 1 − R², or of the error
REGRESSION_WITHOUT_RIDGE = 5e-2


@dataclass
class Check:
    """Counts the scores that were compared, and has a line for each that moved or was skipped."""

    compared: int = 0  # scores
    moved: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def checked_scores(results: Results) -> pd.DataFrame:
    """Returns the scores by case and model. The score of the whole grid shows a fault that spares the best point."""
    scores = results.summary.query("status != ['failed', 'unavailable']").set_index(["case", "model"])
    return scores.assign(grid_score=results.choices.set_index(["case", "model"])["grid_score"])


def tolerance(case: CaseInfo, model: str, row: pd.Series, score: str) -> float:
    """Returns how far `score` may move from its value in `row`, in its own unit."""
    if case.task == "regression":
        share = REGRESSION_WITHOUT_RIDGE if model in WITHOUT_RIDGE else REGRESSION
        error, scale = (1 - row[score], 1.0) if case.metric == "r2" else (row[score], case.target_std)
        return share * error + 1e-9 * scale
    allowed = 100 * PREDICTIONS / (case.n_rows if score == "given_splits" else case.n_predictions)
    allowed = max(allowed, WITHOUT_RIDGE_POINTS) if model in WITHOUT_RIDGE else allowed
    return allowed / np.sqrt(row["n_points"]) if score == "grid_score" else allowed  # chance averages out


def check_scores(fresh: Results, reference: Results) -> Check:
    check = Check()
    new = checked_scores(fresh)
    skipped = {}
    for (case, model), stored in checked_scores(reference).iterrows():
        then, now = reference.cases[case], fresh.cases.get(case)
        if now is None or now.unavailable:
            skipped[then.dataset] = "this run doesn't have its data"
        elif now.digest != then.digest:
            skipped[then.dataset] = "its data differs from the reference's"
        elif library := missing_library(reference.config["model"][model].get("estimator")):
            skipped[model] = f"it needs the package {library}, which isn't installed"
        elif model not in fresh.config["model"]:
            skipped[model] = "this run doesn't have the model"
        else:
            if model in reference.config["cv"].get("one_repeat_for", ()):
                then = replace(then, n_predictions=then.n_predictions // then.repeats)
            for score, before in stored[SCORES].dropna().items():
                after = new[score].get((case, model), np.nan)
                check.compared += 1
                if not abs(after - before) <= tolerance(then, model, stored, score):
                    check.moved.append(f"{case}, {model}: {score} moved from {before:.6g} to {after:.6g}")
    check.skipped = [f"{name}: {reason}" for name, reason in skipped.items()]
    return check
