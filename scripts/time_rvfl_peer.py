"""Times one job of `bench_rvfl.py` with gfdl or graforvfl, each of which needs a Python of its own.

time_rvfl_peer.py PEER DATA.npz JOB    prints the seconds; JOB is rvfl, edrvfl or search
"""

import sys

import numpy as np
from sklearn.model_selection import GridSearchCV
from timing import least_seconds

N_HIDDEN, N_LAYERS, LAYER_SIZE = 1000, 5, 256
SEARCH = {
    "n_hidden": [3, 43, 83, 123, 163, 203],
    "c": [10.0**power for power in range(-5, 6)],
    "activation": ["relu", "tanh"],
}


def peer_model(peer: str, job: str) -> object:
    if peer == "gfdl":
        from gfdl.model import EnsembleGFDLClassifier, GFDLClassifier

        if job == "edrvfl":
            return EnsembleGFDLClassifier(
                (LAYER_SIZE,) * N_LAYERS, "relu", "he_uniform", seed=0, reg_alpha=1.0
            )
        model = GFDLClassifier((N_HIDDEN,), "relu", "he_uniform", seed=0, reg_alpha=1.0)
        grid = {
            "hidden_layer_sizes": [(size,) for size in SEARCH["n_hidden"]],
            "activation": SEARCH["activation"],
        }
    else:
        from graforvfl import RvflClassifier

        model = RvflClassifier(N_HIDDEN, "relu", "he_uniform", reg_alpha=1.0, seed=0)
        grid = {"size_hidden": SEARCH["n_hidden"], "act_name": SEARCH["activation"]}
    grid["reg_alpha"] = [1 / c for c in SEARCH["c"]]
    return GridSearchCV(model, grid, cv=5, scoring="accuracy") if job == "search" else model


def fit_and_predict(model, data) -> float:
    return least_seconds(lambda: model.fit(data["train"], data["labels"]).predict(data["test"]), 1.0)


if __name__ == "__main__":
    print(fit_and_predict(peer_model(sys.argv[1], sys.argv[3]), dict(np.load(sys.argv[2]))))
