"""What a refitted model says: how its answers follow the most relevant columns, and where its decision turns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import partial_dependence
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from elmbench.analysis.frames import Row
from elmbench.analysis.results import Results
from elmbench.core.arrays import Matrix, Vector
from elmbench.data.dataset import Dataset
from elmbench.data.schema import Reading
from elmbench.estimators.base import Classifier
from elmbench.winner.pipeline import fitted_classes

N_COLUMNS = 6
N_ROWS = 50  # over which the predictions are averaged
N_VALUES = 8  # of each column
MOST_CLASSES = 6


@dataclass(frozen=True)
class Explanation:
    effects: list[Row] = field(default_factory=list)  # as in the frame of that name, without case and model
    # The probability of the second of two classes, above which it is predicted.
    threshold: float | None = None


def columns_to_explain(results: Results, case: str, readings: list[Reading]) -> list[int]:
    """Returns the positions of the most relevant columns that have values to move along."""
    ranked = results.relevance(case).index
    return [at for at in ranked if readings[at].kind != "text"][:N_COLUMNS]


def explain(pipeline: Pipeline, dataset: Dataset, columns: list[int]) -> Explanation:
    """Returns the partial dependence on each of `columns`, and for two classes the threshold."""
    sample = np.random.default_rng(0).permutation(len(dataset.labels))[:N_ROWS]
    encoding = FunctionTransformer(pipeline["encoder"].encoder_.transform, kw_args={"texts": dataset.texts})
    on_features = type(pipeline)([("encoder", encoding), ("model", pipeline["model"])])
    rows = dataset.features[sample].astype(float)
    effects = [row for column in columns for row in _effect(on_features, dataset, rows, column)]
    return Explanation(effects, _threshold(on_features, dataset, rows) if len(dataset.classes) == 2 else None)


def _grid(values: Vector, reading: Reading) -> Vector:
    """Returns a category's commonest values, all of a few numbers, or else even steps in rank from 5% to 95%."""
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if reading.kind == "category" or len(distinct) <= N_VALUES:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:N_VALUES]])
    ranks = np.linspace(0.05, 0.95, N_VALUES)
    grid = np.unique(np.quantile(known, ranks, method="nearest"))
    return (
        grid if len(grid) > N_VALUES / 2 else np.union1d(grid, np.quantile(distinct, ranks, method="nearest"))
    )


def _label(value: float, reading: Reading) -> str:
    if reading.kind == "date":
        return str(pd.Timestamp(round(value), unit="s")).removesuffix(" 00:00:00")
    return [*reading.categories, "other"][int(value)] if reading.kind == "category" else ""


def _position(model: Any, dataset: Dataset, code: int) -> int:
    """Returns the column of a class among the model's probabilities."""
    return list(model.classes_).index(fitted_classes(dataset.input_schema)[code])


def _effect(pipeline: Pipeline, dataset: Dataset, rows: Matrix, column: int) -> list[Row]:
    reading = dataset.input_schema.features[column]
    if len(grid := _grid(dataset.features[:, column], reading)) < 2:
        return []
    rows = np.resize(rows, (max(len(rows), len(grid)), rows.shape[1]))
    rows[:, column] = np.resize(grid, len(rows))  # scikit-learn takes a column's few values as its grid
    curves = partial_dependence(pipeline, rows, [column], grid_resolution=len(grid) + 1, method="brute")[
        "average"
    ]
    if dataset.is_regression:
        by_class = {"": curves[0]}
    else:
        curves = [1 - curves[0], curves[0]] if len(curves) == 1 else curves
        commonest = np.sort(np.argsort(-np.bincount(dataset.labels), kind="stable")[:MOST_CLASSES])
        codes = [1] if len(curves) == 2 else commonest.tolist()
        by_class = {
            dataset.classes[code]: curves[_position(pipeline["model"], dataset, code)] for code in codes
        }
    return [
        {"column": reading.name, "kind": reading.kind, "value": value, "label": _label(value, reading)}
        | {"of_class": name, "prediction": float(prediction)}
        for name, curve in by_class.items()
        for value, prediction in zip(grid.tolist(), curve, strict=True)
    ]


def _threshold(pipeline: Pipeline, dataset: Dataset, rows: Matrix) -> float | None:
    """Our own models turn where their outputs tie. Others turn at a half, unless `rows` contradict that."""
    model, encoded = pipeline["model"], pipeline["encoder"].transform(rows)
    second = _position(model, dataset, 1)
    if isinstance(model, Classifier):
        return float(model._fitted.probabilities(np.zeros((1, 2)), False)[0, second])
    is_likeliest = model.classes_[model.predict_proba(encoded).argmax(axis=1)] == np.ravel(
        model.predict(encoded)
    )
    return 0.5 if is_likeliest.all() else None
