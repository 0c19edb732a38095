"""The DropELM family, at one grid point or with its arguments chosen by cross-validation."""

from typing import Any, ClassVar, Self

from sklearn.utils.metaestimators import available_if

from elmbench.core.layers import Layer
from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.core.solvers.family import FAMILY
from elmbench.core.solvers.system import VARIANTS
from elmbench.engine.arguments import POSITIVE, Rule, one_of
from elmbench.engine.definition import check_part, own_axes
from elmbench.engine.grid import Grid
from elmbench.engine.models.closed_form import ClosedForm
from elmbench.estimators.base import Classifier, Regressor
from elmbench.estimators.learner import Learner, Searches, optional
from elmbench.estimators.search import Search

C = 10.0
RBF_WIDTH = 0.5
C_GRID = (1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5)
WIDTH_GRID = (0.25, 0.5, 1.0, 2.0)

VARIANT: Rule = (
    lambda value: callable(value) or value in VARIANTS,
    f"one of {', '.join(VARIANTS)}, or a function",
)
LAYER_AXES: dict[str, Rule | None] = {"width": optional(POSITIVE), "activation": one_of("rbf", *ACTIVATIONS)}


def layer_source(given: Any, grid: Grid, random: str) -> tuple[Any, Grid]:
    """The engine's layer for a grid of one activation, and the grid with the default width filled in."""
    if isinstance(given, Layer):
        return given, grid
    if given is not None:
        if not hasattr(given, "transform"):
            raise ValueError(f"layer must be a fitted model's hidden_ or a transformer, but is {given!r}.")
        defaults = [[None], [1000], ["rbf"]] if random == "random" else [[None], [None], ["sigmoid"]]
        if [list(grid.axes[name]) for name in ("width", "n_hidden", "activation")] != defaults:
            raise ValueError(
                "a transformer takes the place of width, n_hidden and activation. Set its own arguments instead."
            )
        return given, grid
    is_rbf = grid.get("activation") == "rbf"
    widths = [width or (RBF_WIDTH if is_rbf else 1.0) for width in grid.axes["width"]]
    return "rbf" if is_rbf else random, grid.with_values("width", *widths)


class ELM(Learner):
    variant: Any
    layer: Any
    row_weights: Any

    AXES: ClassVar = (
        dict.fromkeys(["c", "lam", "p", "width", "r", "n_hidden", "n_neighbors"])
        | {"variant": VARIANT}
        | LAYER_AXES
    )

    def _grid(self, values: dict[str, list[Any]], own: dict[str, list[Any]]) -> Grid:
        if self.row_weights is not None:
            check_part("weights", self.row_weights, "row_weights")
        parts = {"layer": self.layer, "weights": self.row_weights}
        each = [own_axes(parts | {"penalty": variant}, own) for variant in values["variant"]]
        return super()._grid(values, each[0] if each else own)

    def _searches(self, grid: Grid) -> Searches:
        searches: Searches = []
        for part in grid.by("variant", "activation"):
            layer, part = layer_source(self.layer, part.with_fixed(shrink_weights=True), "random")
            searches.append((ClosedForm(layer, self.row_weights, part.get("variant"), drop=True), part))
        return searches


def can_stream(model: ELM) -> bool:
    if model.variant not in FAMILY or model.row_weights is not None:
        raise AttributeError("a graph, your own penalty and row weights need all the rows at once.")
    return True


class ELMClassifier(Classifier, ELM):
    """An Extreme Learning Machine with a closed-form penalty, fitted to ±1 targets.

    Parameters
    ----------
    variant : {"elm", "relm", "mvelm", "mcvelm", "drelm", "geelm", "geelm_published"} or function
        The penalty: none, the identity, the total or within-class scatter, a neighbour graph's, or your own.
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
    activation : {"rbf", "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim", "sign"}
        RBF units are centred on training rows. The others are random, and expect standardised features.
    n_hidden : int
        The number of units. An RBF layer has at most one for each distinct row.
    width : float, optional
        Multiplies the RBF radius, or divides the random weights. Larger values give a smoother model.
        By default 0.5 for RBF units, 1 for random ones, and a given layer's own.
    layer : a fitted model's `hidden_` or a scikit-learn transformer, optional
        Used in place of a new layer. A transformer is cloned and fitted to the training rows.
    row_weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    params : dict, optional
        The arguments of your own penalty, transformer or row weights.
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
        variant: Any = "relm",
        *,
        c: float = C,
        lam: float = 0.0,
        p: float = 0.5,
        r: float = 0.01,
        n_neighbors: int = 5,
        activation: str = "rbf",
        n_hidden: int = 1000,
        width: float | None = None,
        layer: Any = None,
        row_weights: Any = None,
        params: dict[str, Any] | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    @available_if(can_stream)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows. The first call needs every class that will come in `classes`."""
        return self._partial_fit(X, y, sample_weight, classes)


class ELMRegressor(Regressor, ELM):
    """An Extreme Learning Machine for one numeric target or several.

    The parameters are those of `ELMClassifier`, with `variant` one of "elm", "relm" and "mvelm", or your own. With
    `fit_intercept`, the weights are fitted to `y` less its mean, which becomes `intercept_`.
    """

    def __init__(
        self,
        variant: Any = "relm",
        *,
        c: float = C,
        lam: float = 0.0,
        p: float = 0.5,
        r: float = 0.01,
        activation: str = "rbf",
        n_hidden: int = 1000,
        width: float | None = None,
        layer: Any = None,
        row_weights: Any = None,
        params: dict[str, Any] | None = None,
        fit_intercept: bool = True,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    @available_if(can_stream)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows."""
        return self._partial_fit(X, y, sample_weight)


class ELMSearch(Search):
    width: Any
    layer: Any

    ALWAYS_REPORTED = ("c", "lam", "p", "width")

    def _given_axes(self) -> dict[str, Any]:
        has_default_widths = self.width is None and self.layer is None
        return super()._given_axes() | ({"width": WIDTH_GRID} if has_default_widths else {})


class ELMClassifierCV(Classifier, ELMSearch):
    """`ELMClassifier`, with the arguments that score best in cross-validation.

    Each of `variant`, `c`, `lam`, `p`, `r`, `activation`, `n_hidden`, `width` and the entries of `params` is one
    value or a list to search. By default `width` is 0.25, 0.5, 1 and 2. A tie goes to the smallest `c`.

    Parameters
    ----------
    cv : int, splitter or iterable of splits, optional
        By default five shuffled, stratified folds that keep copies of a row together.
    scoring : str or callable, optional
        Any scikit-learn scorer. By default accuracy.

    Attributes
    ----------
    cv_results_, best_params_, best_score_, best_index_, best_estimator_, n_splits_ : as in `GridSearchCV`.
    hidden_, coef_, classes_ : those of `best_estimator_`.
    """

    SINGLE = ELMClassifier

    def __init__(
        self,
        variant: Any = "relm",
        *,
        c: Any = C_GRID,
        lam: Any = (0.0,),
        p: Any = (0.5,),
        r: Any = 0.01,
        n_neighbors: int = 5,
        activation: Any = "rbf",
        n_hidden: Any = 1000,
        width: Any = None,
        layer: Any = None,
        row_weights: Any = None,
        params: dict[str, Any] | None = None,
        class_weight: Any = None,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class ELMRegressorCV(Regressor, ELMSearch):
    """`ELMRegressor`, searched as in `ELMClassifierCV`. By default, by R² on five shuffled folds."""

    SINGLE = ELMRegressor

    def __init__(
        self,
        variant: Any = "relm",
        *,
        c: Any = C_GRID,
        lam: Any = (0.0,),
        p: Any = (0.5,),
        r: Any = 0.01,
        activation: Any = "rbf",
        n_hidden: Any = 1000,
        width: Any = None,
        layer: Any = None,
        row_weights: Any = None,
        params: dict[str, Any] | None = None,
        fit_intercept: bool = True,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
