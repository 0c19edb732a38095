"""Runs whose grid is the nearest-neighbour rule at several sizes. It is quick, and it exploits every leak."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from elmbench import Model
from elmbench.analysis.scores import summarise
from elmbench.data.dataset import Dataset
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.plan import plan_cases
from elmbench.study.records import Fit

SIZES = [1, 3, 9, 27]
MODEL = Model(
    estimator="sklearn.neighbors.KNeighborsClassifier",
    regressor="sklearn.neighbors.KNeighborsRegressor",
    grid={"n_neighbors": SIZES},
)


def numeric(features, target, **more):
    return Dataset("made_up", features, target, (), **more)


def fit(case, split, name=None):
    data = case.dataset
    distances = cdist(data.features[split.test], data.features[split.train])
    nearest = data.labels[split.train][np.argsort(distances, axis=1, kind="stable")[:, : max(SIZES)]]
    values = nearest if data.is_regression else np.eye(len(data.classes))[nearest]
    means = np.array([values[:, :size].mean(axis=1) for size in SIZES])
    return Fit(means) if data.is_regression else Fit(means.argmax(axis=2), outputs=means.transpose(0, 2, 1))


def plan(*datasets, cv=None, **settings):
    """The models join the cases after planning, so that none is refused for lacking class weights."""
    config = Config(cv=CrossValidationConfig(**{"repeats": 1, "resamples": 200} | (cv or {})), **settings)
    return config, [replace(case, models={"knn": MODEL}) for case in plan_cases(config, list(datasets))]


def run(*datasets, **settings):
    config, cases = plan(*datasets, **settings)
    return summarise(config, cases, fit, {}, [], {})


def row(dataset, **settings):
    return run(dataset, **settings).summary.iloc[0]
