"""Writes gfdl.json: the weights and outputs of gfdl's RVFL and its ensemble. It needs gfdl, and so Python 3.12."""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
from gfdl.model import EnsembleGFDLClassifier, GFDLClassifier

rng = np.random.default_rng(0)
X, y = rng.normal(size=(40, 3)).round(2), np.arange(40) % 3
with_ones = np.column_stack([np.ones(40), X])  # gfdl adds no column of ones itself
record = {"gfdl": version("gfdl"), "X": X.tolist(), "y": y.tolist()}
for name, kind, sizes in [("rvfl", GFDLClassifier, (6,)), ("ensemble", EnsembleGFDLClassifier, (6, 6, 6))]:
    model = kind(sizes, "tanh", "normal", seed=0, reg_alpha=0.25).fit(with_ones[:30], y[:30])
    record[name] = {
        "weights": [weights.tolist() for weights in model.W_],
        "biases": [biases.tolist() for biases in model.b_],
        "probabilities": model.predict_proba(with_ones[30:]).tolist(),
    }
Path(__file__).with_name("gfdl.json").write_text(json.dumps(record) + "\n")
