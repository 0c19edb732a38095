"""Scores and times the adaptive ELM beside CatBoost, LightGBM and xRFM, each with its default settings.

    python scripts/bench_adaptive.py FOLDER TARGETS [--job scores time growth] [--figure FILE]

TARGETS is a YAML file such as scripts/adaptive_tables.yaml. For each table in FOLDER it has the settings to read
it with. Every model gets the same folds and the same threads. CatBoost and LightGBM get the categories and the
gaps as they are, and the others get elmbench's encoding, which counts in their time.
"""

import argparse
import contextlib
import io
import json
import os
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits
from timing import print_header, print_row, spelled

import elmbench
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import Encoder
from elmbench.engine.splits import assign_folds, sample_units
from elmbench.report.canvas import COLOURS, GREY, Picture, logarithmic, panels
from elmbench.winner import read_dataset

OURS, CATBOOST, CHOOSE = "Adaptive ELM", "CatBoost", "All of choose"
N_FOLDS = 5

# Each of the next functions fits some rows of a dataset, and returns a function that predicts from raw rows.


def adaptive_elm(data, rows, threads):
    encoder = Encoder.fit(data.features[rows], data.categorical, "standard")
    kind = elmbench.AdaptiveELMRegressor if data.is_regression else elmbench.AdaptiveELMClassifier
    groups = None if data.groups is None else data.groups[rows]
    model = kind(random_state=0).fit(encoder.transform(data.features[rows]), data.labels[rows], groups=groups)
    return lambda new: predictions(model, encoder.transform(new))


def catboost(data, rows, threads):
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if data.is_regression else CatBoostClassifier
    model = kind(cat_features=data.categorical, thread_count=threads, verbose=0, allow_writing_files=False)
    model.fit(with_codes(data, data.features[rows]), data.labels[rows])
    return lambda new: predictions(model, with_codes(data, new))


def encoded_catboost(data, rows, threads):
    """CatBoost is several times faster on 0/1 columns than on categories."""
    encoder = Encoder.fit(data.features[rows], data.categorical, "standard")
    encoded = Dataset(data.name, encoder.transform(data.features[rows]), data.labels[rows], data.classes)
    predict = catboost(encoded, slice(None), threads)
    return lambda new: predict(encoder.transform(new))


def lightgbm(data, rows, threads):
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if data.is_regression else LGBMClassifier)(n_jobs=threads, verbose=-1)
    table = with_codes(data, data.features[rows])
    model.fit(table, data.labels[rows], categorical_feature=list(data.categorical))
    return lambda new: predictions(model, with_codes(data, new))


def xrfm(data, rows, threads):
    """As its README advises: standardised numbers, declared 0/1 columns, and a fifth of the rows to validate on."""
    import torch
    from xrfm import xRFM

    torch.set_num_threads(threads)
    encoder = Encoder.fit(data.features[rows], data.categorical, "standard")
    X, y = encoder.transform(data.features[rows]).astype(np.float32), data.labels[rows]
    numbers, *categories = torch.arange(X.shape[1]).split([len(encoder.spread), *map(len, encoder.codes)])
    declared = {
        "numerical_indices": numbers,
        "categorical_indices": categories,
        "categorical_vectors": [torch.eye(len(columns)) for columns in categories],
    }
    model = xRFM(device="cpu", categorical_info=declared if categories else None, random_state=0)
    mean, spread = y.mean(), y.std()
    targets = ((y - mean) / spread).astype(np.float32) if data.is_regression else y
    validates = folds_of(data)[rows] == folds_of(data)[rows].max()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        model.fit(X[~validates], targets[~validates], X[validates], targets[validates])

    def predict(new):
        new = encoder.transform(new).astype(np.float32)
        return model.predict(new).ravel() * spread + mean if data.is_regression else model.predict_proba(new)

    return predict


def choose(data, rows, threads):
    """Scores the line-up of `experiment=choose`, and refits the winner."""
    table = with_codes(data, data.features[rows]).astype(dict.fromkeys(data.categorical, "category"))
    table = table.add_prefix("x")
    settings = {"task": "regression" if data.is_regression else "classification", "keep": list(table)}
    groups = None if data.groups is None else data.groups[rows]
    result = elmbench.compare(
        table, data.labels[rows], groups=groups, n_jobs=threads, cache=False, verbose=False, **settings
    )
    return partial(predictions, result.best_estimator)


MODELS = {
    OURS: adaptive_elm,
    CATBOOST: catboost,
    "CatBoost, encoded": encoded_catboost,
    "LightGBM": lightgbm,
    "xRFM": xrfm,
}


def with_codes(data, features):
    """Returns a frame whose categories are whole numbers, with 0 for a gap."""
    table = pd.DataFrame(features)
    for column in data.categorical:
        table[column] = table[column].fillna(-1).astype(int) + 1
    return table


def predictions(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def folds_of(data):
    units = sample_units(data.features, data.labels, data.groups)
    return assign_folds(None if data.is_regression else data.labels, units, N_FOLDS, np.random.default_rng(0))


def fold_score(fit, data, fold, threads):
    """Returns R² or the mean AUC of each class against the rest, in points."""
    is_tested = folds_of(data) == fold
    truth, predicted = data.labels[is_tested], fit(data, ~is_tested, threads)(data.features[is_tested])
    if data.is_regression:
        return 100 * r2_score(truth, predicted)
    return 100 * np.mean([roc_auc_score(truth == label, predicted[:, label]) for label in np.unique(truth)])


def print_scores(tables, n_folds, threads, cache):
    """Returns each table's scores. Those of the peers are kept in the file `cache`, and ours never are."""
    known, scores = json.loads(cache.read_bytes()) if cache and cache.exists() else {}, {}
    print_header(f"Mean score on {n_folds} of {N_FOLDS} folds", "Table", "Metric", *MODELS)
    for data in tables:
        row = scores["R²" if data.is_regression else "AUC", data.name] = {}
        for name, fit in MODELS.items():
            keys = [f"{data.digest} {name} {fold}" for fold in range(n_folds)]
            for fold, key in enumerate(keys):
                if name == OURS or key not in known:
                    known[key] = fold_score(fit, data, fold, threads)
            row[name] = np.mean([known[key] for key in keys])
        if cache:
            cache.write_text(json.dumps(known), "utf-8")
        print_row([data.name, "R²" if data.is_regression else "AUC", *(f"{row[name]:.1f}" for name in row)])
    scores = pd.DataFrame(scores).T
    for metric, part in scores.groupby(level=0):
        leads = part.rsub(part[OURS], axis=0)
        print_row([f"Mean of {len(part)}", metric, *part.mean().map("{:.2f}".format)])
        print_row(
            ["Our lead", metric, *(f"{leads[name].mean():.2f} ± {leads[name].sem():.2f}" for name in MODELS)]
        )
        print_row(["Our wins", metric, *(leads > 0).sum()])
    return scores


def friedman(n_rows):
    return Dataset(f"Friedman, {n_rows:,} × 20", *make_friedman1(n_rows, 20, noise=1, random_state=0), ())


def print_times(title, tables, models, threads, clock):
    """Returns each model's seconds for one fit to all rows, summed over the tables."""
    totals = dict.fromkeys(models, 0.0)
    for fit in models.values():  # the first call pays for imports
        fit(friedman(100), slice(None), threads)
    print_header(title, "Table", *models)
    for data in tables:
        cells = []
        for name, fit in models.items():
            time.sleep(0.1)  # for the last model's threads to stop spinning
            start = clock()
            fit(data, slice(None), threads)
            totals[name] += (seconds := clock() - start)
            cells.append(spelled(seconds))
        print_row([data.name, *cells])
    print_row(["Sum", *map(spelled, totals.values())])
    print_row(
        ["CatBoost's time over this", *(f"{totals[CATBOOST] / total:.2f}" for total in totals.values())]
    )
    return totals


def print_growth(clock):
    print_header("The adaptive ELM on many rows", "Table", "One fit", "Peak memory", "R² on new rows")
    X, y = make_friedman1(5000, 20, noise=1, random_state=1)
    for data in map(friedman, (20_000, 200_000)):
        tracemalloc.start()
        start = clock()
        model = elmbench.AdaptiveELMRegressor(random_state=0).fit(data.features, data.labels)
        seconds, peak = clock() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row([data.name, spelled(seconds), f"{peak / 1e6:.0f} MB", f"{model.score(X, y):.3f}"])


def draw(scores, seconds):
    """Draws each model's mean score less CatBoost's, with its standard error, against its time."""
    figure, (axes,) = panels(width=4.6, height=2.8)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for name, lead in scores.sub(scores[CATBOOST], axis=0).items():
        colour = COLOURS[0] if name == OURS else GREY
        axes.errorbar(seconds[name], lead.mean(), lead.sem(), fmt="o", color=colour, linewidth=0.8)
        offset = (5, -12 if MODELS[name] is encoded_catboost else 3)  # it lies close to CatBoost
        axes.annotate(name, (seconds[name], lead.mean()), offset, textcoords="offset points")
    times = [seconds[name] for name in scores]
    axes.set(xlim=(min(times) / 2, max(times) * 4), xlabel="seconds for one fit, on average")
    axes.set_ylabel("points of R² or AUC above CatBoost")
    logarithmic(axes, "x")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", type=Path)
    jobs = ["scores", "time", "growth"]
    parser.add_argument("--job", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--folds", type=int, choices=range(1, N_FOLDS + 1), default=N_FOLDS, help="to score")
    parser.add_argument("--quick", action="store_true", help="time every third table only")
    parser.add_argument("--cpu-time", action="store_true", help="use one thread, and count processor time")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peers' scores between runs")
    parser.add_argument("--figure", type=Path, help="a PNG file for the figure of score against time")
    arguments = parser.parse_args()
    if arguments.figure and not {"scores", "time"} <= {*arguments.job}:
        parser.error("--figure needs the jobs scores and time")
    threads, clock = (1, time.process_time) if arguments.cpu_time else (os.cpu_count(), time.perf_counter)
    listed = yaml.safe_load(arguments.targets.read_bytes())
    tables = [read_dataset(arguments.folder / file, **settings) for file, settings in listed.items()]

    with threadpool_limits(threads):
        if "scores" in arguments.job:
            scores = print_scores(tables, arguments.folds, threads, arguments.cache)
        if "time" in arguments.job:
            timed = tables[:: 3 if arguments.quick else 1]
            totals = print_times("One fit to all rows", timed, MODELS | {CHOOSE: choose}, threads, clock)
            pair = {name: MODELS[name] for name in (OURS, CATBOOST)}
            print_times(
                "Larger tables of numbers", map(friedman, (5000, 10_000, 20_000)), pair, threads, clock
            )
        if "growth" in arguments.job:
            print_growth(clock)
    if arguments.figure:
        seconds = {name: total / len(timed) for name, total in totals.items()}
        arguments.figure.write_bytes(Picture("", "", partial(draw, scores, seconds)).files["png"])


if __name__ == "__main__":
    main()
