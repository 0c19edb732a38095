"""Checks on the estimators' arguments."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state

from elmbench.core.arrays import Vector
from elmbench.core.layers import ACTIVATIONS, Layer
from elmbench.core.solvers.system import VARIANTS

Rule = tuple[Callable[[Any], bool], str]  # a test, and what passes it


def one_of(*names: str) -> Rule:
    return lambda value: isinstance(value, str) and value in names, f"one of {', '.join(names)}"


POSITIVE: Rule = (lambda value: isinstance(value, Real) and 0 < float(value) < inf, "a positive number")
COUNT: Rule = (lambda value: isinstance(value, Integral) and int(value) > 0, "a positive whole number")
RULES: dict[str, Rule] = {
    "variant": one_of(*VARIANTS),
    "c": POSITIVE,
    "lam": (lambda value: isinstance(value, Real) and 0 <= float(value) < inf, "0 or a positive number"),
    "p": (lambda value: isinstance(value, Real) and 0 < float(value) <= 1, "above 0 and at most 1"),
    "r": POSITIVE,
    "n_neighbors": COUNT,
    "activation": one_of("rbf", *ACTIVATIONS),
    "n_hidden": COUNT,
    "width": POSITIVE,
    "layer": (lambda value: value is None or isinstance(value, Layer), "None or a fitted model's hidden_"),
    "class_weight": (
        lambda value: value is None or isinstance(value, Mapping) or one_of("balanced")[0](value),
        "None, 'balanced' or a dict from class to weight",
    ),
    "fit_intercept": (lambda value: isinstance(value, bool | np.bool_), "True or False"),
}


def check_arguments(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        if name in RULES and not RULES[name][0](value):
            raise ValueError(f"{name} must be {RULES[name][1]}, but is {value!r}.")


def checked_weights(weights: Any, n_rows: int, name: str = "sample_weight") -> Vector:
    if weights is None or isinstance(weights, Real):
        weights = np.full(n_rows, 1.0 if weights is None else weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but needs one value for each of {n_rows} rows.")
    if weights.min() < 0:
        raise ValueError(f"Negative values in data passed to {name}: every weight must be 0 or more.")
    return weights


def generator(random_state: Any) -> np.random.Generator:
    """A new one, even from a generator, which other models may hold too."""
    if not isinstance(random_state, Integral | np.random.Generator):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    return np.random.default_rng(deepcopy(random_state))
