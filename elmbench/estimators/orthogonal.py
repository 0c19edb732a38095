"""The orthogonal ELM."""

from typing import Any, ClassVar, Self

from elmbench.core.arrays import Matrix, Vector
from elmbench.engine.arguments import COUNT
from elmbench.engine.grid import Grid
from elmbench.engine.models.orthogonal import Orthogonal
from elmbench.estimators.base import Classifier
from elmbench.estimators.elm import LAYER_AXES, layer_source
from elmbench.estimators.learner import Learner, Searches, optional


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

    layer: Any

    AXES: ClassVar = {"n_hidden": optional(COUNT)} | LAYER_AXES

    def __init__(
        self,
        *,
        activation: str = "sigmoid",
        n_hidden: int | None = None,
        width: float | None = None,
        layer: Any = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows, as `ELMClassifier.partial_fit` does."""
        return self._partial_fit(X, y, sample_weight, classes)

    def _searches(self, grid: Grid) -> Searches:
        layer, grid = layer_source(self.layer, grid, "oelm")
        return [(Orthogonal(layer), grid)]

    @property
    def orthonormal_coef_(self) -> Matrix:
        return self._network.facts["orthonormal weights"]

    @property
    def loss_curve_(self) -> Vector:
        return self._network.facts["losses"]

    @property
    def loss_(self) -> float:
        return float(self.loss_curve_[-1])

    @property
    def gap_(self) -> float:
        return self._network.facts["gap"]
