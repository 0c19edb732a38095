"""The tables in a run's results. docs/results.md describes each column."""

from math import nan
from numbers import Real
from typing import Any

import pandas as pd

Row = dict[str, Any]
Rows = dict[str, list[Row]]  # of each frame, by its name

COMMON_PARAMETERS = ("c", "lam", "p", "width", "r")
GIVEN_SPLITS_ONLY = "given_splits_only"  # the status of a row whose only score is `given_splits`

# `summary` and `points` also have a column for every other parameter of the run's models, after these.
COLUMNS = {
    # A row for each case and model. Only rows whose `status` is "ok" have a corrected score.
    "summary": [
        *("dataset", "model", "best_on_test", "std", "corrected", "low", "high", "nested"),
        *(*COMMON_PARAMETERS, "point", "on_edge", "balanced_accuracy", "majority_rate"),
        *("n_points", "n_failed_points", "seconds", "status", "case", "scale", "train_per_class"),
        *("given_splits", "stored", "label_noise", "feature_noise", "expected"),
    ],
    # Each grid point's score on the splits that choose the best point.
    "points": ["case", "model", *COMMON_PARAMETERS, "score"],
    # The best point as a dictionary, the whole grid's typical score, and the hash that stored baselines match.
    "choices": ["case", "model", "parameters", "grid_score", "signature"],
    # `first` minus `second` in corrected score, on the same resamples, for every ordered pair.
    "pairs": ["case", "first", "second", "difference", "low", "high"],
    # Test predictions at the chosen point, summed over all folds. Classes are positions in `CaseInfo.classes`.
    "confusion": ["case", "model", "true", "predicted", "count"],
    # The same for a numeric target: one prediction for each of some evenly spaced rows.
    "predicted": ["case", "model", "true", "predicted"],
    # More of those, by their `row` in the dataset, from which a saved model gets its error bars.
    "held_out": ["case", "model", "row", "true", "predicted"],
    # The mean `prediction` of the refitted model, or its probability `of_class`, when a `column` is set to a `value`.
    "effects": ["case", "model", "column", "kind", "value", "label", "of_class", "prediction"],
    # `Fit.details` of every scored split: `step` is the position in the list called `name`.
    "details": ["case", "model", "repeat", "fold", "name", "step", "value"],
    # One fit from scratch, in seconds: the median, the fastest and the slowest.
    "timings": ["case", "model", "seconds", "fastest", "slowest", "n_train", "n_hidden"],
}
# `summary` has these corrected scores too where G-mean ranks the models on two classes.
RARE_CLASS_SCORES = ["sensitivity", "specificity", "f1", "roc_auc"]
RESERVED = frozenset(COLUMNS["summary"] + COLUMNS["points"] + RARE_CLASS_SCORES) - frozenset(
    COMMON_PARAMETERS
)


def parameter_column(name: str) -> str:
    """A parameter's column has its name, unless that is another column's."""
    return f"param_{name}" if name in RESERVED else name


def is_number(value: object) -> bool:
    return isinstance(value, (float, int, Real)) and not isinstance(value, bool)


def parameter_cells(point: dict[str, Any]) -> Row:
    """Returns each parameter of a grid point under its column's name, as a number or as text."""
    return {parameter_column(name): cell if is_number(cell) else str(cell) for name, cell in point.items()}


def frame(name: str, cells: list[Row] | dict[str, list[Any]]) -> pd.DataFrame:
    """Builds a frame from its rows or its columns. An empty cell is NaN, and so is a required column that they lack."""
    table = pd.DataFrame(cells).fillna(nan).infer_objects()
    names = list(dict.fromkeys([*COLUMNS[name], *table]))
    return pd.DataFrame(columns=names) if table.empty else table.reindex(columns=names)


def rows_of(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
