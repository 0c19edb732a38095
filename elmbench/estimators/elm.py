"""The DropELM family at one grid point."""

from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from elmbench.core.layers import Layer
from elmbench.core.penalties.scatters import GRAPH_VARIANTS
from elmbench.core.solvers.solutions import Solved, is_plain, n_unknowns, solutions
from elmbench.core.solvers.system import Points, grid_points
from elmbench.core.summary import Summary
from elmbench.estimators.base import Classifier, Regressor
from elmbench.estimators.learner import Learner
from elmbench.estimators.sample import Sample
from elmbench.estimators.threads import solver_threads


class ClosedForm(Learner):
    """Solves `(G + (λ/c)·R + S̃/c) W = B`."""

    variant: str
    c: float
    lam: float
    p: float
    r: float

    def _point(self) -> Points:
        return grid_points(self.c, self.lam, self.p)

    def _needs_factor(self) -> bool:
        return bool(is_plain(self.variant, self._point())[0])

    def _solutions(self, sample: Sample, layer: Layer, summary: Summary, points: Points) -> Solved:
        sample.check(self.variant)
        training_set = sample.training_set(layer, self.variant, getattr(self, "n_neighbors", 0))
        with solver_threads(n_unknowns(self.variant, summary)):
            yield from solutions(
                self.variant, summary, self._target_matrix(summary), training_set, self.r, points
            )

    def _solve(self, sample: Sample, layer: Layer, summary: Summary) -> None:
        solved = [weights[0] for _, weights in self._solutions(sample, layer, summary, self._point())]
        if not solved or not np.isfinite(solved[0]).all():
            raise np.linalg.LinAlgError(
                f"At c={self.c:g} the system is singular to working precision. "
                "Standardise the features, or use a smaller c or a larger lam."
            )
        self._adopt(layer, summary, solved[0].copy())


def can_stream(model: ClosedForm) -> bool:
    if model.variant in GRAPH_VARIANTS:
        raise AttributeError(f"variant '{model.variant}' can't stream: its graph needs all the rows at once.")
    return True


class ELMClassifier(Classifier, ClosedForm):
    """An Extreme Learning Machine with a closed-form penalty, fitted to ±1 targets.

    Parameters
    ----------
    variant : {"elm", "relm", "mvelm", "mcvelm", "drelm", "geelm", "geelm_published"}
        The penalty: none, the identity, the total or within-class scatter, or a neighbour graph's.
    c : float
        The weight of the training error. Smaller values regularise more.
    lam : float
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float
        The probability that Drop keeps a unit.
    r : float
        The multiple of the identity that is added to a scatter.
    n_neighbors : int
        Of the graphs.
    activation : {"rbf", "sigmoid", "tanh", "relu", "sine", "gaussian", "hardlim"}
        RBF units are centred on training rows. The others are random, and expect standardised features.
    n_hidden : int
        The number of units. An RBF layer has at most one for each distinct row.
    width : float
        Multiplies the RBF radius, or divides the random weights. Larger values give a smoother model.
    layer : a fitted model's `hidden_`, optional
        Used in place of a new layer.
    class_weight : "balanced" or dict, optional
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    hidden_ : the layer. `hidden_.transform(X)` gives `H`.
    coef_ : `Wᵀ`, shape (n_classes, n_units).
    classes_ : the sorted labels.
    """

    def __init__(
        self,
        variant: str = "relm",
        *,
        c: float = 1.0,
        lam: float = 0.0,
        p: float = 0.5,
        r: float = 0.01,
        n_neighbors: int = 5,
        activation: str = "rbf",
        n_hidden: int = 1000,
        width: float = 1.0,
        layer: Layer | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    @available_if(can_stream)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows. The first call fixes the layer, and needs every class that will come in `classes`."""
        return self._partial_fit_classes(X, y, classes, sample_weight)


class ELMRegressor(Regressor, ClosedForm):
    """An Extreme Learning Machine for one numeric target or several.

    The parameters are those of `ELMClassifier`, with `variant` one of "elm", "relm" and "mvelm". With
    `fit_intercept`, the weights are fitted to `y` less its mean, which becomes `intercept_`.
    """

    def __init__(
        self,
        variant: str = "relm",
        *,
        c: float = 1.0,
        lam: float = 0.0,
        p: float = 0.5,
        r: float = 0.01,
        activation: str = "rbf",
        n_hidden: int = 1000,
        width: float = 1.0,
        layer: Layer | None = None,
        fit_intercept: bool = True,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows. The first call fixes the layer."""
        return self._partial_fit(X, y, sample_weight)
