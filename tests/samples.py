"""Small made-up problems, and a run on them that needs no files."""

import numpy as np

from elmbench import Model
from elmbench.analysis.scores import summarise
from elmbench.core.layers.rbf import radial_layer
from elmbench.core.penalties.scatters import SCATTERS
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.solvers.least_squares import compress, solve_compressed
from elmbench.core.solvers.procrustes import solve_spectrum
from elmbench.core.solvers.procrustes_spectrum import layer_spectrum
from elmbench.core.solvers.system import RIDGES, System, grid_points
from elmbench.core.summary import as_moments, weighted_factor
from elmbench.core.training import weighted_rows
from elmbench.data.dataset import Dataset
from elmbench.data.load import iterate_datasets
from elmbench.study.plan import plan_cases
from elmbench.study.task import fit_split

BASES = ["elm", "relm", "mvelm", "mcvelm", "drelm", "geelm"]


def closed_form(*names):
    return {name: Model(penalty=name.removeprefix("drop_"), drop=name.startswith("drop_")) for name in names}


def twelve():
    return closed_form(*BASES, *(f"drop_{name}" for name in BASES))


def blobs(n_rows, n_features=5, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n_rows) % n_classes
    return rng.normal(size=(n_classes, n_features))[labels] + rng.normal(size=(n_rows, n_features)), labels


def dataset(features, labels, name="made_up", **more):
    return Dataset(name, features, labels, tuple(map(str, range(labels.max() + 1))), **more)


def training_set(n_rows, n_hidden, n_features=5, n_classes=3, seed=0, weights=None):
    """A training set on an RBF layer, and the hidden outputs of 50 test rows."""
    features, labels = blobs(n_rows + 50, n_features, n_classes, seed)
    hidden = radial_layer(features[50:], n_hidden, np.random.default_rng(seed)).transform(features)
    return TrainingSet(
        hidden[50:], labels[50:], moments(hidden[50:], labels[50:], n_classes, weights)
    ), hidden[:50]


def fit_all(cases):
    return {
        (case, split): fit_split(case.dataset, split, case.settings, case.models)
        for case in cases
        for split in case.splits
    }


def run(config, *datasets):
    cases = plan_cases(config, list(datasets))
    fits = fit_all(cases)
    return summarise(config, cases, lambda case, split, name: fits[case, split][name], {}, [], {})


def messy_table(n_rows, seed):
    """Customers with an ID, a date, categories and gaps. `churn` is a class and `spend` a number."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    usage, age = rng.normal(size=n_rows).round(3), rng.integers(18, 80, n_rows)
    plan = rng.choice(["basic", "plus", "pro"], n_rows)
    signal = usage + (plan == "pro") + (age - 50) / 30
    days = pd.to_timedelta(rng.integers(0, 900, n_rows), "D")
    return pd.DataFrame(
        {
            "customer_id": [f"{seed}{row:06}" for row in range(n_rows)],
            "joined": (pd.Timestamp("2021-01-01") + days).strftime("%Y-%m-%d"),
            "plan": np.where(rng.random(n_rows) < 0.05, None, plan),
            "age": age,
            "usage": np.where(rng.random(n_rows) < 0.05, np.nan, usage),
            "churn": np.where(signal + rng.normal(0, 0.7, n_rows) > 0.5, "yes", "no"),
            "spend": (100 + 20 * signal + rng.normal(0, 10, n_rows)).round(2),
        }
    )


def variant_system(variant, train, r):
    if variant in RIDGES:
        return System(train.moments.gram, None, RIDGES[variant])
    return System(train.moments.gram, np.ascontiguousarray(SCATTERS[variant](train, r)), r)


def solve_point(system, cross, c, lam, p):
    """`W` at one grid point, by one factorisation."""
    point = grid_points(c, lam, p)
    return point.scale[0] * system.factorise(point.a[0], point.b[0])(cross)


def moments(hidden, labels, n_classes, weights=None):
    weights = np.ones(len(labels)) if weights is None else weights
    return as_moments(weighted_factor(hidden, np.eye(n_classes)[labels], weights))


def minimum_norm(hidden, targets):
    return solve_compressed(compress(hidden, targets), hidden.shape[1], len(hidden))


def solve_orthogonal(hidden, targets, weights=None):
    return solve_spectrum(layer_spectrum(weighted_rows(hidden, weights), weighted_rows(targets, weights)))


def load_datasets(config, required):
    unavailable = {}
    return list(iterate_datasets(config, required, unavailable)), unavailable
