"""Fresh results against stored ones."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from elmbench.analysis.results import CaseInfo, Results

SCORES = ["best_on_test", "corrected", "nested", "grid_mean"]
# docs/methods.md gives the drift between BLAS kernels that these two are derived from.
PREDICTIONS = 1.5  # a score may move by one changed prediction, and not by two
PLAIN_ELM = 0.35  # percentage points


@dataclass
class Comparison:
    compared: int = 0  # scores
    moved: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def checked_scores(results: Results) -> pd.DataFrame:
    """By case and model. The mean over the whole grid shows a fault that spares the best point."""
    scores = results.summary.query("status == 'ok'").set_index(["case", "model"])
    return scores.assign(grid_mean=results.points.groupby(["case", "model"]).score.mean())[SCORES]


def tolerances(reference: Results) -> pd.DataFrame:
    """In percentage points, like `checked_scores`. Chance changes average out over a grid."""
    n_points = reference.points.groupby(["case", "model"]).size()
    allowed = 100 * PREDICTIONS / reference.confusion.groupby(["case", "model"])["count"].sum()
    is_plain = allowed.index.get_level_values("model") == "elm"
    allowed[is_plain] = allowed[is_plain].clip(lower=PLAIN_ELM)
    return pd.DataFrame(dict.fromkeys(SCORES, allowed) | {"grid_mean": allowed / np.sqrt(n_points)})


def missing_data(fresh: CaseInfo | None, stored: CaseInfo) -> str | None:
    if fresh is None or fresh.unavailable:
        return "this run doesn't have its data"
    return "its data differs from the reference's" if fresh.digest != stored.digest else None


def compare(fresh: Results, reference: Results) -> Comparison:
    comparison = Comparison()
    new, allowed = checked_scores(fresh), tolerances(reference)
    skipped = {}
    for (case, model), stored in checked_scores(reference).iterrows():
        if reason := missing_data(fresh.cases.get(case), reference.cases[case]):
            skipped[reference.cases[case].dataset] = reason
        elif model not in fresh.config["model"]:
            skipped[model] = "this run doesn't have the model"
        else:
            for score, before in stored.dropna().items():
                after = new[score].get((case, model), np.nan)
                comparison.compared += 1
                if not abs(after - before) <= allowed[score][case, model]:
                    comparison.moved.append(
                        f"{case}, {model}: {score} moved from {before:.3f} to {after:.3f}"
                    )
    comparison.skipped = [f"{name}: {reason}" for name, reason in skipped.items()]
    return comparison
