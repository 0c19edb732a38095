"""Scores and times the adaptive ELM beside CatBoost and ChimeraBoost, each with its default settings.

    python scripts/bench_adaptive.py --tables FOLDER [--models NAME ...] [--store results]
    python scripts/bench_adaptive.py --growth

FOLDER has an `index.csv` with the columns `name`, `task` (binary, multiclass or regression) and `train_rows`, and a
shuffled table `NAME.csv.xz` for each row, with the target in `y`. A table's first rows train, and the rest test.
Every model gets the same data frame and one core. Its time is the processor time of a fit with its predictions or
probabilities. `--store` writes `adaptive.csv` and `adaptive.png`.
"""

import argparse
import time
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from threadpoolctl import threadpool_limits
from timing import least_seconds, print_header, print_row, spelled

import elmbench
from elmbench.report.canvas import GREY, Picture, logarithmic, panels, series

OURS, CATBOOST, CHIMERA, CHOOSE = "Adaptive ELM", "CatBoost", "ChimeraBoost", "All of choose"
SMALL = 4500  # training rows
SIZES = 500, 1000, 2000, 5000, 10_000, 20_000  # the figure's ticks


def adaptive(X, y, is_regression):
    kind = elmbench.AdaptiveELMRegressor if is_regression else elmbench.AdaptiveELMClassifier
    return kind(random_state=0).fit(X, y)


def catboost(X, y, is_regression):
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if is_regression else CatBoostClassifier
    return kind(verbose=0, thread_count=1, allow_writing_files=False).fit(X, y, cat_features=categories(X))


def chimeraboost(X, y, is_regression):
    from chimeraboost import ChimeraBoostClassifier, ChimeraBoostRegressor

    kind = ChimeraBoostRegressor if is_regression else ChimeraBoostClassifier
    return kind(thread_count=1, random_state=0).fit(X, y, cat_features=categories(X) or None)


def choose(X, y, is_regression):
    task = {"task": "regression"} if is_regression else {"task": "classification", "metric": "roc_auc"}
    quietly = {"n_jobs": 1, "cache": False, "verbose": False}
    return elmbench.compare(X, y, groups="none", keep=list(X), **task, **quietly).best_estimator


MODELS = {OURS: adaptive, CATBOOST: catboost, CHIMERA: chimeraboost, CHOOSE: choose}


def categories(X):
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


def answers(name, X, y, new, is_regression):
    model = MODELS[name](X, y, is_regression)
    return model.predict(new) if is_regression else model.predict_proba(new)


@cache
def warm_up(name):
    """Pays for the model's imports and compilation, on each kind of target."""
    X, y = make_friedman1(3000 if name == CHIMERA else 100, noise=3, random_state=0)
    X = pd.DataFrame(X).add_prefix("x").assign(kind=np.resize(list("abc"), len(y)))
    for target in (y, np.digitize(y, [14]), np.digitize(y, [12, 16])):
        answers(name, X, target, X, target is y)


def measure(folder, table, names):
    """Returns a row for each model: its error on the table, which is 1 − AUC, log loss or RMSE, and its time."""
    X = pd.read_csv(folder / f"{table['name']}.csv.xz", keep_default_na=False, na_values=[""])
    X, y, n_train = X.fillna(dict.fromkeys(categories(X), "missing")), X["y"].to_numpy(), table["train_rows"]
    X, errors = X.drop(columns="y"), {"multiclass": log_loss, "regression": root_mean_squared_error}
    error = errors.get(table["task"], lambda truth, found: 1 - roc_auc_score(truth, found[:, 1]))
    rows = []
    for name in names:
        with threadpool_limits(1):
            warm_up(name)
            start = time.process_time()
            found = answers(name, X[:n_train], y[:n_train], X[n_train:], table["task"] == "regression")
            seconds = time.process_time() - start
        rows.append(table | {"model": name, "error": error(y[n_train:], found), "seconds": seconds})
    return rows


def beside_catboost(results):
    """Returns each model's change in error from CatBoost's, in percent, with a row for each table."""
    errors = results.pivot(index=["train_rows", "name", "set_aside"], columns="model", values="error")
    return 100 * (errors.div(errors.pop(CATBOOST), axis=0) - 1)


def print_summary(results):
    changes = beside_catboost(results)
    is_small = changes.index.get_level_values("train_rows") <= SMALL
    is_aside = changes.index.get_level_values("set_aside").to_numpy(bool)
    parts = {"All": changes, f"Up to {SMALL:,} rows": changes[is_small], "Larger": changes[~is_small]}
    parts |= {"Tuned on": changes[~is_aside], "Set aside": changes[is_aside]}
    print_header("Tables won against CatBoost, and the median change in error", "Tables", *changes)
    for title, part in parts.items():
        cells = (f"{(part[name] < 0).sum()} of {len(part)}, {part[name].median():+.1f}%" for name in part)
        print_row([title, *cells])
    print_row(["The worst table", *(f"{worst:+.0f}%" for worst in changes.max())])
    seconds = results.pivot(index="name", columns="model", values="seconds")
    print_row(
        ["Speed, summed", *(f"{seconds[CATBOOST].sum() / seconds[name].sum():.1f}×" for name in changes)]
    )
    print_row(
        ["Speed, median", *(f"{(seconds[CATBOOST] / seconds[name]).median():.1f}×" for name in changes)]
    )


def draw(results):
    """Draws the change in error on each table against its size. Changes beyond 30% lie on the edge."""
    changes, (figure, (axes,)) = beside_catboost(results), panels(width=4.6, height=2.8)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for index, name in enumerate((OURS, CHIMERA)):
        look = series(index) | {"linestyle": "none", "markersize": 4, "clip_on": False}
        axes.plot(changes.index.get_level_values("train_rows"), changes[name].clip(-30, 30), gid=name, **look)
    axes.set(xlabel="training rows", ylabel="error beside CatBoost's (%)", ylim=(-30, 30))
    logarithmic(axes, "x")
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    return figure


def print_growth():
    """Prints the cost of a fit on one core, and of predicting 10,000 rows, for tables of 20 features."""
    print_header("The adaptive ELM on many rows", "Rows", "Fit", "Peak memory", "Predicting", "R²")
    new, truth = make_friedman1(10_000, 20, noise=1, random_state=1)
    warm_up(OURS)
    for n_rows in (20_000, 200_000, 1_000_000):
        X, y = make_friedman1(n_rows, 20, noise=1, random_state=0)
        tracemalloc.start()
        start = time.process_time()
        model = adaptive(X, y, True)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        predicting = least_seconds(partial(model.predict, new), 1)
        cells = (
            spelled(seconds),
            f"{peak / 1e6:,.0f} MB",
            spelled(predicting),
            f"{model.score(new, truth):.3f}",
        )
        print_row([f"{n_rows:,}", *cells])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--store", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="how many tables are measured at once")
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.tables or arguments.growth):
        parser.error("give --tables or --growth")
    if arguments.growth:
        with threadpool_limits(1):
            print_growth()
    if arguments.tables:
        index = pd.read_csv(arguments.tables / "index.csv")[["name", "task", "train_rows"]]
        index["set_aside"] = index.index % 3 == 2  # the recipe was not tuned on these
        tables, names = index.to_dict("records")[::-1], list(dict.fromkeys([*arguments.models, CATBOOST]))
        each = Parallel(arguments.jobs, "multiprocessing", batch_size=1)(
            delayed(measure)(arguments.tables, table, names) for table in tables
        )
        results = pd.DataFrame([row for rows in each[::-1] for row in rows])
        print_summary(results)
        if arguments.store:
            results.to_csv(arguments.store / "adaptive.csv", index=False, float_format="%.5g")
            picture = Picture("", "", partial(draw, results))
            (arguments.store / "adaptive.png").write_bytes(picture.files["png"])


if __name__ == "__main__":
    main()
