"""Time the whole job that each optional shortcut serves best, with the shortcut and without it."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from math import inf
from unittest.mock import patch

from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from timing import print_header, print_row, spelled

from elmbench import ELMClassifier, ELMClassifierCV, compare
from elmbench.core.penalties.sketch import sketch


def on_table(job: Callable[..., object], n_rows: int, n_features: int) -> Callable[[], object]:
    informative = max(3, n_features // 2)
    X, y = make_classification(
        n_rows, n_features, n_informative=informative, n_redundant=0, n_classes=4, random_state=0
    )
    return partial(job, scale(X), y)


def sketch_on_all_units(hidden, gram, n_neighbours, map_parts):
    return sketch(hidden, hidden[:2048].mean(axis=0), None, map_parts)


def main() -> None:
    search = partial(ELMClassifierCV, activation="rbf", random_state=0)
    study = partial(compare, models=["drop_geelm"], cv={"folds": 3, "repeats": 1}, cache=False, verbose=False)
    shortcuts = {
        "Layers in threads": (
            on_table(search().fit, 18_000, 30),
            patch("elmbench.core.threads.MOST_LAYERS_AT_ONCE", 1),
        ),
        "Low rank": (
            on_table(search("drelm", width=[1, 3], lam=[0.001, 0.1, 10]).fit, 2000, 4),
            patch("elmbench.core.solvers.sweep.LARGE_SIZE", inf),
        ),
        "Principal components in the neighbour search": (
            on_table(ELMClassifier("geelm", c=1, width=1, random_state=0).fit, 20_000, 8),
            patch("elmbench.core.penalties.training_set.cheapest_sketch", sketch_on_all_units),
        ),
        "Last folds divided by width": (
            on_table(study, 8000, 10),
            patch("elmbench.study.runner.DIVIDED_ROWS", inf),
        ),
    }
    print_header("What each shortcut gains", "Shortcut", "With", "Without", "Gain")
    for name, (job, switched_off) in shortcuts.items():
        seconds = []
        for setting in [nullcontext(), switched_off] * 2:
            with setting:
                start = time.perf_counter()
                job()
                seconds.append(time.perf_counter() - start)
        with_it, without = min(seconds[::2]), min(seconds[1::2])
        print_row([name, spelled(with_it), spelled(without), f"{without / with_it:.2f}×"])


if __name__ == "__main__":
    main()
