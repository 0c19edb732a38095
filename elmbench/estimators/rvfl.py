"""Random vector functional link networks (RVFL): shallow, deep and ensemble."""

from typing import Any, ClassVar

from sklearn.utils import Tags

from elmbench.engine.arguments import FLAG
from elmbench.engine.grid import Grid
from elmbench.engine.models.closed_form import ClosedForm
from elmbench.engine.models.ensemble import Ensemble
from elmbench.estimators.base import Classifier, Regressor
from elmbench.estimators.learner import Learner, Searches
from elmbench.estimators.search import Search

C_GRID = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
ACTIVATION_GRID = ("relu", "gaussian")


class RVFL(Learner):
    AXES: ClassVar = dict.fromkeys(
        ["c", "lam", "p", "n_layers", "n_hidden", "width", "activation", "shrink_weights"]
    ) | {"ensemble": FLAG}

    def _searches(self, grid: Grid) -> Searches:
        """A single layer is the classic RVFL, whose units are not standardised."""
        depths, searches = grid.axes["n_layers"], Searches()
        if depths[0] == 1:
            searches.append((ClosedForm("rvfl", drop=True), grid.select("n_layers", [0])))
        if deeper := [position for position, depth in enumerate(depths) if depth > 1]:
            for part in grid.select("n_layers", deeper).by("ensemble"):
                searches.append(((Ensemble if part.get("ensemble") else ClosedForm)("deep", drop=True), part))
        return searches


class RVFLClassifier(Classifier, RVFL):
    """Ridge regression on the features and on random units of them, `[1, X, H]`. Standardise the features first.

    Parameters
    ----------
    n_hidden : int
        The number of units in each layer.
    activation : {"sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim", "sign"}
    c : float
        The weight of the training error. Smaller values regularise more.
    n_layers : int
        With more than one, each layer reads the one before it and standardises its units.
    ensemble : bool
        With several layers: each has its own output weights and their outputs are averaged (edRVFL), or else
        one ridge regression takes them all (dRVFL).
    lam, p : float
        The weight of the Drop penalty, and the probability that Drop keeps a column.
    width : float
        Divides the random weights. Larger values give a smoother model.
    shrink_weights : bool
        The weights shrink with the square root of the number of inputs, so that no unit saturates. Otherwise
        they come from U(−1, 1) and the biases from U(0, 1), as in the field's papers.
    class_weight : "balanced" or dict, optional
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    hidden_ : the layers. `hidden_.transform(X)` gives `[1, X, H₁ … H_k]`.
    coef_ : shape (n_classes, n_columns). In an ensemble, each layer's weights on `[1, X, Hₗ]` are stacked.
    classes_ : the sorted labels.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        activation: str = "relu",
        c: float = 0.03,
        n_layers: int = 1,
        ensemble: bool = True,
        lam: float = 0.0,
        p: float = 0.5,
        width: float = 0.5,
        shrink_weights: bool = True,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class RVFLRegressor(Regressor, RVFL):
    """`RVFLClassifier` for one numeric target or several. The weights are fitted to `y` less its mean."""

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        activation: str = "relu",
        c: float = 0.1,
        n_layers: int = 1,
        ensemble: bool = True,
        lam: float = 0.0,
        p: float = 0.5,
        width: float = 0.5,
        shrink_weights: bool = True,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class RVFLClassifierCV(Classifier, Search):
    """`RVFLClassifier`, searched as in `ELMClassifierCV`. Each of its own arguments is one value or a list.

    All sizes of a single layer share one factorisation for each `c`, and all depths share their layers.
    """

    SINGLE = RVFLClassifier
    ALWAYS_REPORTED = ("c", "n_hidden", "activation")

    def __init__(
        self,
        *,
        n_hidden: Any = 1000,
        activation: Any = ACTIVATION_GRID,
        c: Any = C_GRID,
        n_layers: Any = 1,
        ensemble: bool = True,
        lam: Any = 0.0,
        p: Any = 0.5,
        width: Any = 0.5,
        shrink_weights: bool = True,
        class_weight: Any = None,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class RVFLRegressorCV(Regressor, Search):
    """`RVFLRegressor`, searched as in `RVFLClassifierCV`. By default, by R² on five shuffled folds."""

    SINGLE = RVFLRegressor
    ALWAYS_REPORTED = RVFLClassifierCV.ALWAYS_REPORTED

    def __init__(
        self,
        *,
        n_hidden: Any = 1000,
        activation: Any = ACTIVATION_GRID,
        c: Any = C_GRID,
        n_layers: Any = 1,
        ensemble: bool = True,
        lam: Any = 0.0,
        p: Any = 0.5,
        width: Any = 0.5,
        shrink_weights: bool = True,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
