"""The orthogonal ELM."""

from typing import Any, Self

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.core.layers import Layer, uniform_layer
from elmbench.core.solvers.procrustes import default_layer_size, solve_orthogonal, solve_orthogonal_gram
from elmbench.core.summary import Factor, Summary
from elmbench.errors import UserError
from elmbench.estimators.arguments import check_arguments, generator
from elmbench.estimators.base import Classifier
from elmbench.estimators.learner import Learner
from elmbench.estimators.sample import Sample


class OrthogonalELMClassifier(Classifier, Learner):
    """Minimises `‖HW − Y‖²` subject to `WᵀW = I`, for 0/1 targets `Y`.

    The parameters are those of `ELMClassifier`. A random layer has weights from U(−1, 1) and biases from
    U(0, 1), so scale the features first. `n_hidden` defaults to three units a feature, and at least 100 and
    two a class.

    Attributes
    ----------
    hidden_ : the layer. `hidden_.transform(X)` gives `H`.
    coef_ : the weights that predict, as `Wᵀ`: the part of the solution in the row space of `H`.
    orthonormal_coef_ : `coef_` completed to orthonormal rows, with the same outputs on the training rows.
    loss_, loss_curve_ : `‖HW − Y‖²` at the end, and after each step.
    gap_ : the global optimum is at most this far below `loss_`, as a share of `‖Y‖²`.
    """

    _random_layer = staticmethod(uniform_layer)

    def __init__(
        self,
        *,
        activation: str = "sigmoid",
        n_hidden: int | None = None,
        width: float = 1.0,
        layer: Layer | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows, as `ELMClassifier.partial_fit` does."""
        return self._partial_fit_classes(X, y, classes, sample_weight)

    def _check_arguments(self) -> None:
        check_arguments(vars(self) | ({"n_hidden": 1} if self.n_hidden is None else {}))

    def _layer_size(self) -> int:
        return self.n_hidden or default_layer_size(self.n_features_in_, len(self.classes_))

    def _target_matrix(self, summary: Summary) -> Matrix:
        return np.eye(len(self.classes_))

    def _solve(self, sample: Sample, layer: Layer, summary: Summary) -> None:
        if sample.targets.values.ndim > 1:
            raise ValueError("OELM needs one class for each row. Use ELMClassifier for several labels.")
        try:
            if isinstance(summary, Factor):
                fit = solve_orthogonal(summary.hidden, summary.targets)
            else:
                fit = solve_orthogonal_gram(summary.gram, summary.class_sums, summary.class_weights.sum())
        except UserError as error:
            raise ValueError(str(error)) from None
        # A child generator, whose draws are independent of the layer's.
        self.orthonormal_coef_ = fit.completed(generator(self.random_state).spawn(1)[0]).T
        self.loss_, self.loss_curve_, self.gap_ = fit.loss, fit.losses, fit.gap
        self._adopt(layer, summary, fit.weights.T)
