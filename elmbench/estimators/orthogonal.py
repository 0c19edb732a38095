"""The orthogonal ELM."""

from typing import Any, ClassVar, Self

from elmbench.core.arrays import Matrix, Vector
from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, arguments
from elmbench.estimators.elm import layer_of
from elmbench.estimators.learner import Learner


@arguments
class OrthogonalELMClassifier(Classifier, Learner):
    """An Extreme Learning Machine whose output weights are orthonormal.

    It minimises `‖HW − Y‖²` subject to `WᵀW = I`, for 0/1 targets `Y`. It predicts with the part of the solution in
    the row space of `H`. Scale the features first.

    Parameters
    ----------
    activation : str, default="sigmoid"
        The activation of the random units, as in `ELMClassifier`, or "rbf" or "laplace".
    n_hidden : int, optional
        The number of units. The default is three for each feature, and at least 100 and two for each class.
    width : float, optional
        Multiplies the RBF radius, or divides the random weights. Larger values give a smoother model. The default
        is 0.5 for RBF units, 1 for random ones, and a given layer's own.
    layer : transformer or layer, optional
        Takes the place of a new layer. A fitted model's `hidden_` is used as it is, and a scikit-learn transformer
        is cloned and fitted to the training rows.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    random_state : int, RandomState or Generator, optional
        Draws the centres or the random weights.

    Attributes
    ----------
    hidden_ : layer
        The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies.
    coef_ : ndarray of shape (n_classes, n_columns)
        The output weights.
    orthonormal_coef_ : ndarray of shape (n_classes, n_columns)
        `coef_`, completed to orthonormal rows with the same outputs on the training rows.
    loss_ : float
        `‖HW − Y‖²` at the end.
    loss_curve_ : ndarray
        The loss after each step.
    gap_ : float
        The global optimum is at most this far below `loss_`, as a share of `‖Y‖²`.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import OrthogonalELMClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = OrthogonalELMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """

    AXES = ("n_hidden", "width", "activation")
    DEFAULTS: ClassVar = {"n_hidden": [None]}  # an RBF layer then has as many units as a random one

    activation: str = "sigmoid"
    n_hidden: int | None = None
    width: float | None = None
    layer: Any = None

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows, as `ELMClassifier.partial_fit` does."""
        return self._partial_fit(X, y, sample_weight, classes)

    def _model(self) -> Model:
        layer, params = layer_of(self, "oelm")
        return Model(kind="oelm", layer=layer, params=params)

    @property
    def orthonormal_coef_(self) -> Matrix:
        """`coef_`, completed to orthonormal rows."""
        return self._network.facts["orthonormal weights"]

    @property
    def loss_curve_(self) -> Vector:
        """The loss after each step."""
        return self._network.facts["losses"]

    @property
    def loss_(self) -> float:
        """The final loss, `‖HW − Y‖²`."""
        return float(self.loss_curve_[-1])

    @property
    def gap_(self) -> float:
        """How far the global optimum may be below `loss_`, as a share of `‖Y‖²`."""
        return self._network.facts["gap"]
