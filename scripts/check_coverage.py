"""Measures how often the 95% intervals hold the truth, on simulated data.

    python scripts/check_coverage.py [--runs 200] [--seed 0] [--only rare]

Each run draws a table, tunes a ridge regression on it, and scores that as any study would. The truth is the score of
the chosen model on 20,000 new rows. Under `test=`, the table is the test set, and a second one of its size trains.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from elmbench import Model
from elmbench.analysis.scores import score_case
from elmbench.data.dataset import Dataset
from elmbench.engine.metrics import score
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.plan import plan_cases
from elmbench.study.records import Fit

N_FEATURES, NEW_ROWS = 5, 20_000
RIDGES = [1000.0, 30.0, 1.0]
MODEL = Model(
    estimator="sklearn.linear_model.RidgeClassifier",
    regressor="sklearn.linear_model.Ridge",
    grid={"alpha": RIDGES},
)
FOR_CLASSES = ("accuracy", "balanced_accuracy", "macro_f1", "g_mean", "roc_auc")
FOR_NUMBERS = ("r2", "rmse", "mae")


def classes(rng, n_rows, group_size, shares, distance):
    """Returns features and labels. The rows of a group share their class and most of their features' variance."""
    n_groups = n_rows // group_size
    labels = np.repeat(np.arange(len(shares)), np.round(np.multiply(shares, n_groups)).astype(int))
    centres = rng.normal(size=(n_groups, N_FEATURES)) + distance / np.sqrt(2) * np.eye(N_FEATURES)[labels]
    features = centres.repeat(group_size, axis=0) + 0.3 * rng.normal(size=(n_rows, N_FEATURES))
    return features, labels.repeat(group_size)


def sites(rng, n_rows, group_size):
    """Returns features and labels. Each group holds both classes, and shifts their boundary."""
    features = rng.normal(size=(n_rows, N_FEATURES))
    shifts = rng.normal(size=n_rows // group_size).repeat(group_size)
    return features, 1 * (2 * features[:, 0] + shifts + rng.normal(size=n_rows) > 0)


def numbers(rng, n_rows, group_size, transform):
    """Returns features and a target, which is `transform` of a standard normal variable."""
    features = rng.normal(size=(n_rows, N_FEATURES))
    shared = rng.normal(size=n_rows // group_size).repeat(group_size)
    return features, transform(np.sqrt(0.5) * features[:, 0] + 0.5 * shared + 0.5 * rng.normal(size=n_rows))


def skewed_noise(rng, n_rows, group_size):
    """Returns features and a target that they explain well, but for lognormal noise."""
    features = rng.normal(size=(n_rows, N_FEATURES))
    return features, 3 * features[:, 0] + rng.lognormal(size=n_rows)


@dataclass(frozen=True)
class Scenario:
    draw: Callable
    n_rows: int
    group_size: int = 1
    metrics: tuple[str, ...] = FOR_CLASSES


EVEN, RARE = (0.5, 0.5), (0.96, 0.04)
SCENARIOS = {
    "ordinary classes": Scenario(partial(classes, shares=EVEN, distance=2), 200),
    "rare class": Scenario(partial(classes, shares=RARE, distance=2.5), 200),
    "rare and hard class": Scenario(partial(classes, shares=RARE, distance=1), 200),
    "rare third class": Scenario(partial(classes, shares=(0.48, 0.48, 0.04), distance=2.5), 200),
    "easy classes": Scenario(partial(classes, shares=EVEN, distance=4.5), 40),
    "easy groups": Scenario(partial(classes, shares=EVEN, distance=4), 400, 10),
    "rare groups": Scenario(partial(classes, shares=(0.9, 0.1), distance=2.5), 600, 10),
    "mixed groups": Scenario(sites, 400, 40),
    "normal target": Scenario(partial(numbers, transform=np.asarray), 200, 1, FOR_NUMBERS),
    "small normal target": Scenario(partial(numbers, transform=np.asarray), 40, 1, FOR_NUMBERS),
    "lognormal target": Scenario(partial(numbers, transform=np.exp), 200, 1, FOR_NUMBERS),
    "small lognormal target": Scenario(partial(numbers, transform=np.exp), 60, 1, FOR_NUMBERS),
    "lognormal noise": Scenario(skewed_noise, 200, 1, FOR_NUMBERS),
    "small lognormal noise": Scenario(skewed_noise, 40, 1, FOR_NUMBERS),
    "lognormal groups": Scenario(partial(numbers, transform=np.exp), 400, 10, FOR_NUMBERS),
}


def fit_ridges(case, train, new_features):
    """Returns the answers of a ridge regression with each of `RIDGES`, fitted on the rows `train`."""
    data = case.dataset
    features, labels = data.features[train], data.labels[train]
    targets = labels[:, None] if data.is_regression else np.eye(len(data.classes))[labels]
    weights = np.ones(len(labels))
    if case.settings.balance_classes:
        weights = len(labels) / len(data.classes) / np.bincount(labels)[labels]
    centre, level = (np.average(values, axis=0, weights=weights) for values in (features, targets))
    weighted = (features - centre).T * weights
    grams = weighted @ (features - centre) + np.multiply.outer(RIDGES, np.eye(N_FEATURES))
    outputs = (new_features - centre) @ np.linalg.solve(grams, (weighted @ targets)[None]) + level
    if data.is_regression:
        return Fit(outputs[..., 0])
    return Fit(outputs.argmax(axis=2), outputs=outputs.transpose(0, 2, 1))


def one_run(scenario, metric, has_test_set, rng, new_rows):
    """Returns the low end of the interval, the score, the high end and the truth."""
    tables = [scenario.draw(rng, scenario.n_rows, scenario.group_size) for _ in range(1 + has_test_set)]
    features, labels = map(np.concatenate, zip(*tables, strict=True))
    rows = np.arange(len(labels))
    dataset = Dataset(
        "simulated",
        features,
        labels,
        tuple(map(str, np.unique(labels))) if metric in FOR_CLASSES else (),
        groups=rows // scenario.group_size if scenario.group_size > 1 else None,
        test_rows=rows[scenario.n_rows :] if has_test_set else None,
    )
    config = Config(metric=metric, cv=CrossValidationConfig(repeats=2, resamples=400))
    case = replace(plan_cases(config, [dataset])[0], models={"ridge": MODEL})
    (row,) = score_case(config, case, lambda _, at, name: fit_ridges(case, at.train, features[at.test]))[
        "summary"
    ]

    new_features, new_labels = new_rows
    fit, point = fit_ridges(case, rows[: scenario.n_rows], new_features), [RIDGES.index(row["alpha"])]
    answers = fit.outputs[point].transpose(0, 2, 1) if metric == "roc_auc" else fit.predictions[point]
    truth = score(metric, new_labels, answers)[0] * (100 if metric in FOR_CLASSES else 1)
    return row["low"], row["corrected"], row["high"], truth


def simulate(name, metric, has_test_set, n_runs, seed=0):
    """Returns an array with the four values of `one_run` in its rows, and a column for each run."""
    scenario, rng = SCENARIOS[name], np.random.default_rng(seed)
    # Groups don't change the distribution of a single row, so each new row is drawn by itself.
    draw_new = partial(scenario.draw, rng, NEW_ROWS, 1)
    return np.transpose([one_run(scenario, metric, has_test_set, rng, draw_new()) for _ in range(n_runs)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this word")
    arguments = parser.parse_args()
    print("| Data | Metric | Covered by folds | Median width | Covered under `test=` | Median width |")
    print("|---|---|--:|--:|--:|--:|")
    for name in (name for name in SCENARIOS if arguments.only in name):
        for metric in SCENARIOS[name].metrics:
            cells = [name, metric]
            for has_test_set in (False, True):
                low, _, high, truth = simulate(name, metric, has_test_set, arguments.runs, arguments.seed)
                cells += [f"{np.mean((low <= truth) & (truth <= high)):.0%}", f"{np.median(high - low):.3g}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
