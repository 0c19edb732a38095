"""Times everyday jobs on this checkout and on an earlier one, each in a process of its own.

    git worktree add ../before 7d63e8e
    python scripts/bench_release.py ../before [--job NAME ...]

The data is generated: four classes unless a job says otherwise, with half of the features informative. A job that
is stopped at the time limit gives a bound on the ratio. `choose_photos` takes a folder of images as --photos.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from timing import print_header, print_row, spelled

SETUP = """
import os, subprocess, sys
import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from timing import least_seconds
from elmbench import *

def data(n_rows, n_features, n_classes=4):
    X, y = make_classification(n_rows, n_features, n_informative=n_features // 2, n_classes=n_classes, random_state=0)
    return np.ascontiguousarray(scale(X)), y

def fit(model, n_rows, n_features):
    X, y = data(n_rows, n_features)
    return lambda: model.fit(X, y)

def command(*words):
    run = [sys.executable, "-m", "elmbench", *words, "cache=false"]
    return lambda: subprocess.run(run, check=True, capture_output=True)

def study(n_rows, n_features, setting="cv.repeats=1", n_classes=4):
    header = ",".join([*(f"x{column}" for column in range(n_features)), "label"])
    table = np.column_stack(data(n_rows, n_features, n_classes))
    np.savetxt("table.csv", table, "%.6g", ",", header=header, comments="")
    return command("data=table.csv", setting)

def variant():
    os.makedirs("mine/model")
    with open("mine/model/mine.yaml", "w") as file:
        file.write("mine: {layer: rvfl, base: rvfl, grid: {activation: [tanh]}}")
    return command("--config-dir", "mine", "experiment=field", "+model=mine")
"""
SAME = "c=1, width=1, random_state=0"
SEARCH = "ELMClassifierCV(activation='rbf', random_state=0)"
JOBS = {
    "study": ("The default study on 19,000 × 10, one repeat", "study(19_000, 10)"),
    "iris": ("`elmbench dataset=iris`", "command('dataset=iris')"),
    "dropelm_uci": (
        "`experiment=dropelm_uci`, one repeat",
        "command('experiment=dropelm_uci', 'cv.repeats=1')",
    ),
    "variant": ("`experiment=field` with RVFL on tanh units", "variant()"),
    "choose_small": ("`experiment=choose` on 1,000 × 20", "study(1_000, 20, 'experiment=choose')"),
    "choose": ("`experiment=choose` on 20,000 × 20", "study(20_000, 20, 'experiment=choose')"),
    "choose_10": (
        "`experiment=choose` on 20,000 × 20, 10 classes",
        "study(20_000, 20, 'experiment=choose', 10)",
    ),
    "choose_100": (
        "`experiment=choose` on 20,000 × 20, 100 classes",
        "study(20_000, 20, 'experiment=choose', 100)",
    ),
    "choose_large": ("`experiment=choose` on 200,000 × 20", "study(200_000, 20, 'experiment=choose')"),
    "choose_photos": (
        "`experiment=choose` on the pixels of photos",
        "command('experiment=choose', 'data=' + os.environ['PHOTOS'])",
    ),
    "drelm": ("`drelm` fit, 20,000 × 16", f"fit(ELMClassifier('drelm', {SAME}), 20_000, 16)"),
    "geelm": ("`geelm` fit, 20,000 × 16", f"fit(ELMClassifier('geelm', {SAME}), 20_000, 16)"),
    "search": ('`ELMClassifierCV(activation="rbf")`, 18,000 × 30', f"fit({SEARCH}, 18_000, 30)"),
    "search_small": ('`ELMClassifierCV(activation="rbf")`, 500 × 30', f"fit({SEARCH}, 500, 30)"),
    "fit": ("`ELMClassifier` fit, 20,000 × 30", f"fit(ELMClassifier({SAME}), 20_000, 30)"),
    "fit_small": ("`ELMClassifier` fit, 500 × 30", f"fit(ELMClassifier({SAME}), 500, 30)"),
    "plain": ("Plain ELM fit, 20,000 × 30", f"fit(ELMClassifier('elm', {SAME}), 20_000, 30)"),
}


def seconds(checkout: Path, job: str, limit: float, photos: Path) -> float:
    """Returns the job's time, or infinity if it is stopped."""
    paths = os.pathsep.join(str(path.resolve()) for path in (checkout, Path(__file__).parent))
    environment = os.environ | {"PYTHONPATH": paths, "PHOTOS": str(photos.resolve())}
    command = [sys.executable, "-c", f"{SETUP}\ncall = {job}\nprint(flush=True)\nprint(least_seconds(call))"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, cwd=scratch, env=environment, stdout=subprocess.PIPE) as process,
    ):
        os.read(process.stdout.fileno(), 1)  # the limit counts from here, when the data is ready
        try:
            return float(process.communicate(timeout=limit + 1)[0])  # a second is for the pause before a call
        except subprocess.TimeoutExpired:
            for child in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            return math.inf


def cells(before: float, now: float, limit: float) -> list[str]:
    times = [spelled(time) if time < math.inf else f"over {spelled(limit)}" for time in (before, now)]
    ratio = f"{before / now:.1f}×" if before < math.inf else f"over {limit / now:.1f}×"
    return [*times, ratio if now < math.inf else ""]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("before", type=Path, help="the earlier checkout")
    parser.add_argument("--job", choices=JOBS, nargs="+", help="by default all")
    parser.add_argument("--limit", type=float, default=300.0, help="the seconds after which a job is stopped")
    parser.add_argument("--photos", type=Path, help="a folder of images with a subfolder for each class")
    arguments = parser.parse_args()
    if "choose_photos" in (arguments.job or ()) and not arguments.photos:
        parser.error("choose_photos needs --photos")
    names = arguments.job or [name for name in JOBS if arguments.photos or name != "choose_photos"]
    print_header("Beside the earlier checkout", "Job", "Before", "Now", "Ratio")
    for title, job in map(JOBS.__getitem__, names):
        checkouts = arguments.before, Path(__file__).parent.parent
        before, now = (seconds(path, job, arguments.limit, arguments.photos or Path()) for path in checkouts)
        print_row([title, *cells(before, now, arguments.limit)])


if __name__ == "__main__":
    main()
