"""Times the models on random layers beside plain loops and beside other libraries, and measures their memory.

    python scripts/bench_rvfl.py [--gfdl PYTHON] [--graforvfl PYTHON] [--job grids|peers|memory]

A grid is timed on the first fold of each set, on one thread. The peers get all threads, as our estimators do.
"""

import argparse
import os
import subprocess
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits
from time_rvfl_peer import LAYER_SIZE, N_HIDDEN, N_LAYERS, SEARCH, fit_and_predict
from timing import least_seconds, print_header, print_row, spelled

from elmbench import Model, RVFLClassifier, RVFLClassifierCV
from elmbench.cli.compose import compose_config
from elmbench.core.layers.deep import DeepLayer
from elmbench.core.layers.random import uniform_layer, with_direct_links
from elmbench.driver import load_study
from elmbench.engine.layers import stages
from elmbench.study.models import definition_for
from elmbench.study.task import fit_fold, open_fold

SETS = ["glass", "ionosphere", "statlog-vehicle", "yeast", "statlog-image", "spambase"]
PEER_SETS = ["ionosphere", "statlog-image"]
ON_DEFAULT_LAYERS = {  # whose sizes and activations are those of the papers
    "edrvfl": Model(kind="ensemble", grid={"c": [2.0**power for power in range(-12, 7, 2)]}),
    "random_elm": Model(layer="random", penalty="elm"),
}


def first_fold(name: str, model: str = "rvfl_classic"):
    (case,) = load_study(compose_config([f"data=suite:uci/{name}", "model=rvfl_classic"])).cases
    defined = definition_for((case.models | ON_DEFAULT_LAYERS)[model], case.settings, case.dataset)
    return open_fold(case.dataset, case.splits[0], case.settings), defined


def ridge(gram, cross, c):
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += 1 / c
    return linalg.cho_solve(
        linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False), cross, check_finite=False
    )


def random_columns(fold, n_hidden, activation, direct_links=True):
    layer = uniform_layer(fold.test.shape[1], n_hidden, activation, fold.rng("random layer"))
    layer = replace(layer, direct_links=direct_links)
    return layer.transform(fold.train.features), layer.transform(fold.test)


def refit_rvfl(fold, grid, targets):
    for point in grid.points():
        train, test = random_columns(fold, point["n_hidden"], point["activation"])
        yield test @ ridge(train.T @ train, train.T @ targets, point["c"])


def shared_gram_rvfl(fold, grid, targets):
    """One Gram matrix for each activation. Each point factorises its leading block."""
    sums = {}
    for activation in grid.axes["activation"]:
        train, test = random_columns(fold, max(grid.axes["n_hidden"]), activation)
        sums[activation] = train.T @ train, train.T @ targets, test
    for point in grid.points():
        (gram, cross, test), size = sums[point["activation"]], 1 + fold.test.shape[1] + point["n_hidden"]
        yield test[:, :size] @ ridge(gram[:size, :size], cross[:size], point["c"])


def refit_random_elm(fold, grid, targets):
    for point in grid.points():
        train, test = random_columns(fold, point["n_hidden"], point["activation"], direct_links=False)
        yield test @ np.linalg.lstsq(train, targets)[0]


def refit_edrvfl(fold, grid, targets):
    for point in grid.points():
        c, drawn, weights = point.pop("c"), [], []
        for stage, hidden in stages(fold, fold.train, True, **point):
            train = with_direct_links(fold.train.features, hidden)
            drawn.append(stage)
            weights.append(ridge(train.T @ train, train.T @ targets, c))
        tested = zip(DeepLayer(tuple(drawn), True).each_stage(fold.test), weights, strict=True)
        yield sum(softmax(with_direct_links(fold.test, hidden) @ one, axis=1) for hidden, one in tested)


LOOPS = [
    ("rvfl_classic", "refitting each point by Cholesky", refit_rvfl),
    ("rvfl_classic", "a Cholesky loop on a shared Gram matrix", shared_gram_rvfl),
    ("edrvfl", "refitting each point", refit_edrvfl),
    ("random_elm", "a least-squares solve for each point", refit_random_elm),
]


def time_grid(model, loop, name):
    """Our seconds, the loop's, and how many predictions differ and how many there are."""
    fold, defined = first_fold(name, model)
    targets, found = fold.train.columns(fold.train.rows), {}

    def ours():
        found["ours"] = fit_fold(replace(fold), {model: defined})[model].predictions

    def theirs():
        found["theirs"] = np.array(
            [outputs.argmax(axis=1) for outputs in loop(fold, defined.searched, targets)]
        )

    times = least_seconds(ours, 0.3), least_seconds(theirs, 0.3)
    return *times, np.count_nonzero(found["ours"] != found["theirs"]), found["ours"].size


def grids(arguments) -> None:
    print_header("Grids", "Model", "Beside", *SETS, "All", "Ours", "Predictions that differ")
    with threadpool_limits(1):
        for model, title, loop in LOOPS:
            rows = np.array([time_grid(model, loop, name) for name in SETS])
            total = rows.sum(axis=0)
            ratios = [f"{row[1] / row[0]:.1f}×" for row in (*rows, total)]
            print_row(
                [f"`{model}`", title, *ratios, spelled(total[0]), f"{total[2]:,.0f} of {total[3]:,.0f}"]
            )


def peer_seconds(python: str, peer: str, path: Path, job: str) -> float:
    command = [
        python,
        "-W",
        "ignore",
        str(Path(__file__).with_name("time_rvfl_peer.py")),
        peer,
        str(path),
        job,
    ]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": ""}))


def peers(arguments) -> None:
    pythons = {peer: python for peer in ("gfdl", "graforvfl") if (python := getattr(arguments, peer))}
    single = partial(RVFLClassifier, activation="relu", c=1.0, random_state=0)
    jobs = {
        "rvfl": single(n_hidden=N_HIDDEN),
        "edrvfl": single(n_hidden=LAYER_SIZE, n_layers=N_LAYERS),
        "search": RVFLClassifierCV(**SEARCH, cv=5, random_state=0),
    }
    print_header("A fit and its predictions, beside other libraries", "Job", "Set", "Ours", *pythons)
    for name in PEER_SETS:
        fold = first_fold(name)[0]
        data = {"train": fold.train.features, "labels": fold.train.targets, "test": fold.test}
        with tempfile.TemporaryDirectory() as scratch:
            np.savez(path := Path(scratch, "data.npz"), **data)
            for job, model in jobs.items():
                ours = fit_and_predict(model, data)
                theirs = [
                    "no such model"
                    if (peer, job) == ("graforvfl", "edrvfl")
                    else f"{peer_seconds(python, peer, path, job) / ours:.1f}×"
                    for peer, python in pythons.items()
                ]
                print_row([job, name, spelled(ours), *theirs])


def memory(arguments) -> None:
    models = [
        RVFLClassifier(),
        RVFLClassifier(n_hidden=256, n_layers=4, ensemble=False),
        RVFLClassifier(n_hidden=256, n_layers=4),
        RVFLClassifierCV(n_hidden=[50, 200], activation="relu"),
    ]
    print_header(
        "Peak memory of a fit beyond its input, with 30 features", "Model", "10,000 rows", "100,000 rows"
    )
    for model in models:
        peaks = []
        for n_rows in (10_000, 100_000):
            features, labels = make_classification(n_rows, 30, random_state=0)
            tracemalloc.start()
            model.fit(features, labels)
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()
        print_row([f"`{model}`", *peaks])


def main() -> None:
    jobs = {job.__name__: job for job in (grids, peers, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--job", choices=jobs, action="append", help="by default all")
    parser.add_argument("--gfdl", help="a Python, 3.12 or later, that has gfdl")
    parser.add_argument("--graforvfl", help="a Python that has graforvfl")
    arguments = parser.parse_args()
    for job in arguments.job or jobs:
        jobs[job](arguments)


if __name__ == "__main__":
    main()
