"""Times everyday jobs on this checkout and on an earlier one, each in a process of its own.

    git worktree add ../before 9c5b0a3
    python scripts/bench_release.py ../before [--job NAME ...]

The data is generated: four classes, with half of the features informative.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import print_header, print_row, spelled

SETUP = """
import subprocess, sys
import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from timing import least_seconds
from elmbench import *

def data(n_rows, n_features):
    X, y = make_classification(n_rows, n_features, n_informative=n_features // 2, n_classes=4, random_state=0)
    return np.ascontiguousarray(scale(X)), y

def fit(model, n_rows, n_features):
    X, y = data(n_rows, n_features)
    return lambda: model.fit(X, y)

def command(*words):
    run = [sys.executable, "-m", "elmbench", *words, "cache=false"]
    return lambda: subprocess.run(run, check=True, capture_output=True)

def study(n_rows, n_features, setting="cv.repeats=1"):
    header = ",".join([*(f"x{column}" for column in range(n_features)), "label"])
    np.savetxt("table.csv", np.column_stack(data(n_rows, n_features)), "%.6g", ",", header=header, comments="")
    return command("data=table.csv", setting)
"""
SAME = "c=1, width=1, random_state=0"
SEARCH = "ELMClassifierCV(activation='rbf', random_state=0)"
JOBS = {
    "study": ("The default study on 19,000 × 10, one repeat", "study(19_000, 10)"),
    "iris": ("`elmbench dataset=iris`", "command('dataset=iris')"),
    "choose_small": ("`experiment=choose` on 1,000 × 20", "study(1_000, 20, 'experiment=choose')"),
    "choose": ("`experiment=choose` on 20,000 × 20", "study(20_000, 20, 'experiment=choose')"),
    "drelm": ("`drelm` fit, 20,000 × 16", f"fit(ELMClassifier('drelm', {SAME}), 20_000, 16)"),
    "geelm": ("`geelm` fit, 20,000 × 16", f"fit(ELMClassifier('geelm', {SAME}), 20_000, 16)"),
    "search": ('`ELMClassifierCV(activation="rbf")`, 18,000 × 30', f"fit({SEARCH}, 18_000, 30)"),
    "search_small": ('`ELMClassifierCV(activation="rbf")`, 500 × 30', f"fit({SEARCH}, 500, 30)"),
    "fit": ("`ELMClassifier` fit, 20,000 × 30", f"fit(ELMClassifier({SAME}), 20_000, 30)"),
    "fit_small": ("`ELMClassifier` fit, 500 × 30", f"fit(ELMClassifier({SAME}), 500, 30)"),
    "plain": ("Plain ELM fit, 20,000 × 30", f"fit(ELMClassifier('elm', {SAME}), 20_000, 30)"),
}


def seconds(checkout: Path, job: str) -> float:
    paths = os.pathsep.join(str(path.resolve()) for path in (checkout, Path(__file__).parent))
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-c", f"{SETUP}\nprint(least_seconds({job}))"]
        return float(subprocess.check_output(command, cwd=scratch, env=os.environ | {"PYTHONPATH": paths}))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("before", type=Path, help="the earlier checkout")
    parser.add_argument("--job", choices=JOBS, nargs="+", help="by default all")
    arguments = parser.parse_args()
    print_header("Beside the earlier checkout", "Job", "Before", "Now", "Ratio")
    for title, job in map(JOBS.__getitem__, arguments.job or JOBS):
        before, now = (
            seconds(checkout, job) for checkout in (arguments.before, Path(__file__).parent.parent)
        )
        print_row([title, spelled(before), spelled(now), f"{before / now:.1f}×"])


if __name__ == "__main__":
    main()
