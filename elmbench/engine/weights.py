"""A model's own row weights, which multiply those of the rows and of the classes."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from elmbench.engine.grid import Point
from elmbench.engine.problem import Problem

CLASS_SIZE = "class_size"  # each row weighs 1 / the size of its class (Zong, Huang and Chen, 2013)


def asks_for_residuals(rule: Any) -> bool:
    """Returns whether the weights are a function with a parameter called `residuals`."""
    return callable(rule) and "residuals" in signature(rule).parameters


def reweighted(train: Problem, rule: Any, arguments: Point) -> Problem:
    """Returns the rows under a model's weights.

    `rule` is `CLASS_SIZE`, or the user's function from the features and targets to weights.
    """
    if isinstance(rule, str):
        sizes = np.bincount(train.targets, train.weights)
        return train.class_weighted(1 / np.where(sizes > 0, sizes, 1.0))
    features, targets, weights = train.taking_part()
    factors = np.asarray(rule(features, targets, **arguments), dtype=np.float64)
    are_usable = np.isfinite(factors).all() and (factors >= 0).all() and factors.any()
    if factors.shape != weights.shape or not are_usable:
        raise ValueError(
            f"row weights must be {len(weights)} finite numbers, none negative and not all zero."
        )
    combined = np.zeros(len(train.weights))
    combined[train.rows] = weights * factors
    return replace(train, weights=combined)
