"""Fresh results against stored ones."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from elmbench.analysis.results import Results

# In percentage points. docs/methods.md gives the drift between BLAS kernels that these are derived from.
TOLERANCES = {"best_on_test": 0.05, "corrected": 0.05, "nested": 0.05, "grid_mean": 0.01}


@dataclass
class Comparison:
    compared: int = 0  # scores
    moved: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def checked_scores(results: Results) -> pd.DataFrame:
    """By case and model. The mean over the whole grid shows a fault that spares the best point."""
    scores = results.summary.query("status == 'ok'").set_index(["case", "model"])
    return scores.assign(grid_mean=results.points.groupby(["case", "model"]).score.mean())[list(TOLERANCES)]


def compare(fresh: Results, reference: Results) -> Comparison:
    comparison = Comparison()
    for name, stored in reference.cases.items():
        case = fresh.cases.get(name)
        if stored.unavailable:
            continue
        if case is None or case.unavailable:
            comparison.skipped.append(f"{name}: this run doesn't have its data")
        elif case.digest != stored.digest:
            comparison.skipped.append(f"{name}: its data differs from the reference's")
        else:
            compare_case(name, checked_scores(fresh), checked_scores(reference), fresh, comparison)
    return comparison


def compare_case(name: str, new: pd.DataFrame, old: pd.DataFrame, fresh: Results, into: Comparison) -> None:
    for (case, model), stored in old.iterrows():
        if case != name:
            continue
        if model not in fresh.config["model"]:
            into.skipped.append(f"{name}, {model}: this run doesn't have the model")
            continue
        for score, before in stored.dropna().items():
            after = new[score].get((case, model), np.nan)
            into.compared += 1
            if not abs(after - before) <= TOLERANCES[score]:
                into.moved.append(f"{name}, {model}: {score} moved from {before:.3f} to {after:.3f}")
