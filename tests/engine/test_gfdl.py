"""Given gfdl's weights, RVFL and its ensemble give gfdl's outputs, which `record_gfdl.py` recorded."""

import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from scipy.special import softmax

from elmbench import ELMClassifier, RVFLClassifier
from elmbench.core.layers.deep import Stage, stage_inputs
from elmbench.core.layers.random import RandomLayer
from elmbench.engine.fitters import ensemble

RECORD = json.loads(Path(__file__).with_name("gfdl.json").read_text())
X, y = np.array(RECORD["X"]), np.array(RECORD["y"])


def layers(name, **more):
    """gfdl's layers read `[H, 1, X]`, and ours `[X, H]`."""
    for weights, biases in zip(RECORD[name]["weights"], RECORD[name]["biases"], strict=True):
        on_hidden, on_ones, on_features = np.split(np.transpose(weights), [-4, -3])
        yield RandomLayer(np.vstack([on_features, on_hidden]), np.ravel(biases) + on_ones[0], "tanh", **more)


def test_rvfl():
    model = ELMClassifier(c=4, layer=next(layers("rvfl", direct_links=True))).fit(X[:30], y[:30])
    halved = model.decision_function(X[30:]) / 2  # gfdl's targets are 0/1, and ours ±1
    assert_allclose(softmax(halved, axis=1), RECORD["rvfl"]["probabilities"], atol=1e-10)


def test_the_ensemble_without_standardised_units(monkeypatch):
    def unstandardised(fold, train, *_, **__):
        hidden = None
        for units in layers("ensemble"):
            hidden = units.transform(stage_inputs(train.features, hidden, True))
            yield Stage(units, np.zeros(6), np.ones(6)), hidden

    monkeypatch.setattr(ensemble, "stages", unstandardised)
    model = RVFLClassifier(n_hidden=6, n_layers=3, c=4).fit(X[:30], y[:30])
    assert_allclose(model.decision_function(X[30:]), RECORD["ensemble"]["probabilities"], atol=1e-10)
