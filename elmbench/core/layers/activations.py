"""The activation functions of random units. Each overwrites its argument."""

from collections.abc import Callable

import numpy as np

from elmbench.core.arrays import Matrix

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772  # Klambauer et al., 2017


def sigmoid(values: Matrix) -> Matrix:
    values *= 0.5
    np.tanh(values, out=values)
    values += 1.0
    values *= 0.5
    return values


def gaussian(values: Matrix) -> Matrix:
    values *= values
    np.minimum(values, 80.0, out=values)  # smaller outputs count for nothing, and their products are slow
    return np.exp(np.negative(values, out=values), out=values)


def triangular(values: Matrix) -> Matrix:
    np.subtract(1.0, np.abs(values, out=values), out=values)
    return np.maximum(values, 0.0, out=values)


def selu(values: Matrix) -> Matrix:
    below = np.minimum(values, 0.0)
    values -= below
    np.expm1(below, out=below)
    below *= SELU_ALPHA
    values += below
    values *= SELU_SCALE
    return values


ACTIVATIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "sigmoid": sigmoid,
    "tanh": lambda values: np.tanh(values, out=values),
    "relu": lambda values: np.maximum(values, 0.0, out=values),
    "selu": selu,
    "sine": lambda values: np.sin(values, out=values),
    "gaussian": gaussian,
    "triangular": triangular,
    "hardlim": lambda values: np.greater_equal(values, 0.0, out=values),
    "sign": lambda values: np.sign(values, out=values),
}
# The standard deviation of `x·w` on standardised features at which each function starts to bend.
GAINS = {
    "sigmoid": 1.0,
    "tanh": 0.5,
    "relu": 0.25,
    "selu": 0.25,
    "sine": 0.5,
    "gaussian": 0.35,
    "triangular": 0.25,
    "hardlim": 1.0,
    "sign": 1.0,
}
