"""Fitting one model, from a batch or from a stream."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Self

import numpy as np

from elmbench.core.layers import Layer, radial_layer, scaled_layer
from elmbench.core.summary import Summary
from elmbench.estimators.arguments import check_arguments, generator
from elmbench.estimators.base import Network
from elmbench.estimators.sample import Sample

FEW_UNITS = 20


class Learner(Network):
    """Draws a layer, sums the rows up on it, and leaves the solving to its subclass."""

    activation: str
    n_hidden: Any
    width: float
    layer: Layer | None
    random_state: Any

    _random_layer = staticmethod(scaled_layer)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits from scratch. A row's weight counts it that many times."""
        with self._fitting():
            return self._learn(self._read(X, y, sample_weight))

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """A fit that fails leaves the model as it was, and never the old weights with the new classes."""
        self._check_arguments()
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        with self._fitting():
            if self.__sklearn_is_fitted__():
                sample = self._class_weighted(self._read(X, y, sample_weight, reset=False, classes=classes))
                self._solve(
                    sample, self.hidden_, sample.summary(self.hidden_, self._needs_factor(), self._summary)
                )
                return self
            self._learn(self._read(X, y, sample_weight, classes=classes))
        n_units = self.hidden_.shape[1]
        if self.layer is None and n_units < min(FEW_UNITS, self._layer_size()):
            warnings.warn(
                f"The first batch fixes the RBF layer, and gave it only {n_units} units. "
                "Start with more rows, or use a random layer such as activation='tanh'.",
                stacklevel=3,
            )
        return self

    def _partial_fit_classes(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        if classes is None and not self.__sklearn_is_fitted__():
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if self.class_weight == "balanced":
            raise ValueError("class_weight='balanced' needs all the rows at once. Give partial_fit a dict.")
        return self._partial_fit(X, y, sample_weight, classes)

    def _check_arguments(self) -> None:
        check_arguments(vars(self))

    def _learn(self, sample: Sample) -> Self:
        sample = self._class_weighted(sample)
        layer = self._draw_layer(sample, generator(self.random_state)).widened(self.width)
        self._solve(sample, layer, sample.summary(layer, self._needs_factor()))
        return self

    def _draw_layer(self, sample: Sample, rng: np.random.Generator) -> Layer:
        """The layer at width 1. It draws from a copy of `rng`, so that every split gets the same numbers."""
        if not sample.weights.any():
            raise ValueError("Every row's weight is zero. Give at least one a positive weight.")
        n_features = sample.features.shape[1]
        if self.layer is not None:
            if self.layer.shape[0] != n_features:
                raise ValueError(f"layer takes {self.layer.shape[0]} features, but X has {n_features}.")
            return self.layer
        if self.activation == "rbf":
            return radial_layer(sample.features, self._layer_size(), deepcopy(rng), sample.weights)
        return self._random_layer(n_features, self._layer_size(), self.activation, deepcopy(rng))

    def _layer_size(self) -> int:
        return self.n_hidden

    def _needs_factor(self) -> bool:
        return False

    def _solve(self, sample: Sample, layer: Layer, summary: Summary) -> None:
        raise NotImplementedError
