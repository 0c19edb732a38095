"""Times the estimators beside hpelm, scikit-elm and a random layer with scikit-learn's ridge.

    python scripts/bench_estimators.py [--job tuned|wide|tall|predict] [--threads N]

Every contestant has a tanh layer of the same size and scale, the same penalty and the same threads, and gets
its fastest settings. Accuracy is on rows that it wasn't fitted to.
"""

import argparse
import os
import warnings
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits
from timing import least_seconds, print_header, print_row, spelled

from elmbench import ELMClassifier, ELMClassifierCV
from elmbench.core.arrays import Labels, Matrix
from elmbench.core.layers.activations import GAINS
from elmbench.core.layers.random import RandomLayer, scaled_layer
from elmbench.core.training import indicators, signs

with warnings.catch_warnings(action="ignore"):
    import hpelm
    import skelm

PENALTIES = np.logspace(-6, 6, 13)
BATCHES = (2000, 5000, 12_500)  # rows: each peer that works in batches gets the fastest
N_CLASSES = 10
N_TEST = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    features: Matrix
    labels: Labels
    test_features: Matrix
    test_labels: Labels
    n_hidden: int

    def __str__(self) -> str:
        return "{:,} × {:,} → {:,} units".format(*self.features.shape, self.n_hidden)


@cache
def problem(n_rows: int, n_features: int, n_hidden: int) -> Problem:
    features, labels = make_classification(
        n_rows + N_TEST,
        n_features,
        n_informative=24,
        n_redundant=n_features // 2,
        n_classes=N_CLASSES,
        class_sep=2.0,
        random_state=0,
    )
    features = np.ascontiguousarray(scale(features))
    return Problem(features[N_TEST:], labels[N_TEST:], features[:N_TEST], labels[:N_TEST], n_hidden)


def draw_layer(features: Matrix, n_hidden: int) -> RandomLayer:
    """The layer that our estimators draw with `random_state=0`."""
    return scaled_layer(features.shape[1], n_hidden, "tanh", np.random.default_rng(0))


class Peer(ClassifierMixin, BaseEstimator):
    def __init__(self, n_hidden: int, alpha: Any = 1.0, batch: int = 1000, precision: str = "double") -> None:
        self.n_hidden, self.alpha, self.batch, self.precision = n_hidden, alpha, batch, precision


class Hpelm(Peer):
    def fit(self, features: Matrix, labels: Labels) -> Self:
        layer, self.classes_ = draw_layer(features, self.n_hidden), np.arange(N_CLASSES)
        self.model_ = hpelm.ELM(
            features.shape[1], N_CLASSES, batch=self.batch, precision=self.precision, norm=self.alpha
        )
        kind = self.model_.precision
        self.model_.add_neurons(
            self.n_hidden, "tanh", np.asarray(layer.weights, kind), np.asarray(layer.biases, kind)
        )
        self.model_.train(np.asarray(features, kind), indicators(labels, N_CLASSES) @ signs(N_CLASSES), "c")
        return self

    def predict(self, features: Matrix) -> Labels:
        features = np.asarray(features, self.model_.precision)
        if len(features) <= self.batch:
            return self.model_.predict(features).argmax(axis=1)
        parts = np.array_split(features, len(features) // self.batch)
        return np.concatenate([self.model_.predict(part).argmax(axis=1) for part in parts])


class ScikitElm(Peer):
    """It takes no layer from outside. Its own has no biases, and the features are scaled to match ours."""

    def fit(self, features: Matrix, labels: Labels) -> Self:
        self.gain_ = GAINS["tanh"] * np.sqrt(self.n_hidden / features.shape[1])
        self.classes_ = np.arange(N_CLASSES)
        self.model_ = skelm.ELMClassifier(
            alpha=self.alpha, batch_size=self.batch, n_neurons=self.n_hidden, ufunc="tanh", random_state=0
        ).fit(features * self.gain_, labels)
        return self

    def predict(self, features: Matrix) -> Labels:
        return self.model_.predict(features * self.gain_)


class LayerAndRidge(Peer):
    def fit(self, features: Matrix, labels: Labels) -> Self:
        self.layer_, self.classes_ = draw_layer(features, self.n_hidden), np.arange(N_CLASSES)
        if np.ndim(self.alpha):
            ridge = RidgeClassifierCV(self.alpha, fit_intercept=False)
        else:
            ridge = RidgeClassifier(self.alpha, fit_intercept=False, copy_X=False, solver="cholesky")
        with config_context(assume_finite=True):
            self.model_ = ridge.fit(self.layer_.transform(features), labels)
        return self

    def predict(self, features: Matrix) -> Labels:
        with config_context(assume_finite=True):
            return self.model_.predict(self.layer_.transform(features))


class SingleELM(ELMClassifier):
    """Our estimator when it is given float32 rows."""

    precision = "single"


def as_given_to(model: Any, features: Matrix) -> Matrix:
    """The float32 contestants get float32 rows, so that nobody's time includes a conversion."""
    return features.astype(np.float32) if getattr(model, "precision", None) == "single" else features


def fit_seconds(model: Any, data: Problem, budget: float = 1.5) -> float:
    return least_seconds(partial(model.fit, as_given_to(model, data.features), data.labels), budget)


@cache
def with_best_batch(kind: type[Peer], data: Problem, **settings: Any) -> Peer:
    sizes = {min(len(data.labels), size) for size in BATCHES}
    models = [kind(data.n_hidden, batch=size, **settings) for size in sizes]
    return models[0] if len(models) == 1 else min(models, key=lambda model: fit_seconds(model, data, 0.5))


def peers(data: Problem) -> dict[str, Any]:
    return {
        "hpelm": with_best_batch(Hpelm, data),
        "scikit-elm": with_best_batch(ScikitElm, data),
        "layer + `RidgeClassifier`": LayerAndRidge(data.n_hidden),
    }


def single_fits(data: Problem) -> dict[str, Any]:
    settings = {"activation": "tanh", "c": 1.0, "n_hidden": data.n_hidden, "random_state": 0}
    ours = {"`ELMClassifier`": ELMClassifier(**settings), "`ELMClassifier` on float32": SingleELM(**settings)}
    lower = with_best_batch(Hpelm, data, precision="single")
    return {**ours, **peers(data), "hpelm in float32": lower}


def print_table(title: str, data: Problem, models: dict[str, Any], times: dict[str, float]) -> None:
    """Ours comes first."""
    print_header(title, "Method", "Time", "Times ours", "Accuracy")
    for name, taken in times.items():
        accuracy = np.mean(
            models[name].predict(as_given_to(models[name], data.test_features)) == data.test_labels
        )
        print_row([name, spelled(taken), f"{taken / next(iter(times.values())):.2f}", f"{accuracy:.1%}"])


def one_fit(shape: str, data: Problem) -> None:
    models = single_fits(data)
    times = {name: fit_seconds(model, data, 4.0) for name, model in models.items()}
    print_table(f"One fit, {shape}: {data}", data, models, times)


def tuned(sizes: list[int]) -> None:
    for n_rows in sizes:
        data, folds = problem(n_rows, 64, 1000), StratifiedKFold(5)
        name, fastest = min(peers(data).items(), key=lambda item: fit_seconds(item[1], data))
        models = {
            "`ELMClassifierCV`, 5 folds": ELMClassifierCV(
                c=1 / PENALTIES,
                lam=0,
                width=1,
                activation="tanh",
                n_hidden=data.n_hidden,
                cv=folds,
                random_state=0,
            ),
            "layer + `RidgeClassifierCV`, leave-one-out": LayerAndRidge(data.n_hidden, PENALTIES),
            f"`GridSearchCV` over {name}, 5 folds": GridSearchCV(fastest, {"alpha": PENALTIES}, cv=folds),
        }
        times = {name: fit_seconds(model, data, 2.5) for name, model in models.items()}
        print_table(f"Fit with the penalty chosen from 13 values: {data}", data, models, times)


def predict() -> None:
    data = problem(5000, 64, 1000)
    models = {
        name: model.fit(as_given_to(model, data.features), data.labels)
        for name, model in single_fits(data).items()
    }
    for n_rows in (1, 100_000):
        rows = np.resize(data.test_features, (n_rows, 64))
        times = {}
        for name, model in models.items():
            # hpelm's large-data class predicts in batches, so it gets the size that suits it best.
            sizes = (250, 1000, 4000) if isinstance(model, Hpelm) and n_rows > 1 else ()
            variants = [copy(model).set_params(batch=size) for size in sizes] or [model]
            times[name] = min(
                least_seconds(partial(variant.predict, as_given_to(model, rows)), 0.7) for variant in variants
            )
        print_table(f"Predict {n_rows:,} × 64 → 1,000 units", data, models, times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = {
        "tuned": lambda: tuned(arguments.tuned_rows),
        "wide": lambda: one_fit("wide", problem(200, 1024, 3072)),
        "tall": lambda: one_fit("tall", problem(50_000, 64, 1000)),
        "predict": predict,
    }
    parser.add_argument("--job", choices=jobs, action="append", help="by default all")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="of the BLAS")
    parser.add_argument("--tuned-rows", type=int, nargs="+", default=[5000, 50_000])
    arguments = parser.parse_args()
    print(f"BLAS threads: {arguments.threads}. Float64 unless said. Each time is the least of its repeats.")
    with threadpool_limits(arguments.threads), warnings.catch_warnings(action="ignore"):
        for job in arguments.job or jobs:
            jobs[job]()


if __name__ == "__main__":
    main()
