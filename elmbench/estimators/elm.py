"""The DropELM family, at one candidate or with its arguments chosen by cross-validation."""

from dataclasses import field, replace
from typing import Any, Self

from sklearn.utils.metaestimators import available_if

from elmbench.core.layers import Layer
from elmbench.core.layers.rbf import RADIAL
from elmbench.core.solvers.family import FAMILY
from elmbench.core.solvers.system import RIDGES
from elmbench.engine.definition import fitter_of
from elmbench.engine.grid import Point
from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, Regressor, arguments
from elmbench.estimators.learner import Learner
from elmbench.estimators.search import SearchCV

C = 10.0
RBF_WIDTH = 0.5
C_GRID = (1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5)
WIDTH_GRID = (0.25, 0.5, 1.0, 2.0)
MOST_LAPLACE_FEATURES = 100  # on more, city-block distances cost several times what Euclidean ones do
MOST_ROWS_FOR_BOTH_UNITS = 2000  # searching both kinds of radial unit takes twice as long


def layer_of(estimator: Any, random: str) -> tuple[Any, Point]:
    """Returns the layer that an estimator's arguments describe, and the layer's own arguments.

    `random` names the layer for the activations that aren't radial.
    """
    given = estimator.layer
    units = {name: getattr(estimator, name) for name in ("width", "n_hidden", "activation")}
    if isinstance(given, Layer):
        return given, {} if estimator.width is None else {"width": estimator.width}
    if given is not None:
        if not hasattr(given, "transform"):
            raise ValueError(f"layer must be a fitted model's hidden_ or a transformer, but is {given!r}.")
        if any(value != getattr(type(estimator)(), name) for name, value in units.items()):
            raise ValueError(
                "a transformer takes the place of width, n_hidden and activation. Set its own arguments instead."
            )
        return given, {}
    if estimator.activation in RADIAL:
        layer, units = "rbf", units | {"width": estimator.width or RBF_WIDTH}
    else:
        layer, units = random, units | {"width": estimator.width or 1.0}
    return layer, {name: value for name, value in units.items() if value is not None}


@arguments
class ELMArguments:
    """What the single estimators and their CV classes both take. In the latter, a list of values is searched."""

    variant: Any = field(default="relm", kw_only=False)
    c: Any = C
    lam: Any = 0.0
    p: Any = 0.5
    r: Any = 0.01
    activation: Any = "rbf"
    n_hidden: Any = 1000
    width: Any = None
    layer: Any = None
    row_weights: Any = None
    params: dict[str, Any] | None = None


@arguments
class ELM(Learner, ELMArguments):
    AXES = ("c", "lam", "p", "width", "r", "n_hidden", "n_neighbors", "variant", "activation")

    def _model(self) -> Model:
        layer, params = layer_of(self, "random")
        model = Model(layer=layer, penalty=self.variant, weights=self.row_weights, drop=True)
        names = ["c", "lam", "p", *([] if self.variant in RIDGES else ["r"])]
        params |= {name: getattr(self, name) for name in names}
        if self.variant not in FAMILY:
            params["n_neighbors"] = getattr(self, "n_neighbors", 5)
        if layer == "random":
            params["shrink_weights"] = True
        return replace(model, params=params | fitter_of(model).own_axes(self.params or {}))


def can_stream(model: ELM) -> bool:
    if model.variant not in FAMILY or model.row_weights is not None:
        raise AttributeError("a graph, your own penalty and row weights need all the rows at once.")
    return True


@arguments
class ELMClassifier(Classifier, ELM):
    """An Extreme Learning Machine for classes, with a closed-form penalty.

    The output weights are fitted to ±1 targets. Scale the features first.

    Parameters
    ----------
    variant : str or function, default="relm"
        The penalty: "elm" for none, "relm" for the identity, "mvelm" and "mcvelm" for the total and the
        within-class scatter, "drelm", "geelm" and "geelm_published" for those of a neighbour graph, or your own
        function.
    c : float, default=10.0
        The weight of the training error. Smaller values regularise more.
    lam : float, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float, default=0.5
        The probability that Drop keeps a unit.
    r : float, default=0.01
        The multiple of the identity that is added to a scatter.
    n_neighbors : int, default=5
        How many neighbours each row has in the graphs of the "drelm" and "geelm" penalties.
    activation : str, default="rbf"
        "rbf" and "laplace" centre the units on training rows, with the Euclidean and the city-block distance.
        "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign" give random units.
    n_hidden : int, default=1000
        The number of units. An RBF layer has at most one for each distinct row.
    width : float, optional
        Multiplies the RBF radius, or divides the random weights. Larger values give a smoother model. The default
        is 0.5 for RBF units, 1 for random ones, and a given layer's own.
    layer : transformer or layer, optional
        Takes the place of a new layer. A fitted model's `hidden_` is used as it is, and a scikit-learn transformer
        is cloned and fitted to the training rows.
    row_weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    params : dict, optional
        The arguments of your own penalty, transformer or row weights.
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
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] A. Iosifidis, A. Tefas and I. Pitas, "DropELM: Fast neural network regularization with Dropout and
       DropConnect", Neurocomputing 162, 2015.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ELMClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = ELMClassifier("mcvelm", lam=0.1, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """

    n_neighbors: int = 5

    @available_if(can_stream)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows. The first call needs every class that will come in `classes`."""
        return self._partial_fit(X, y, sample_weight, classes)


@arguments
class ELMRegressor(Regressor, ELM):
    """An Extreme Learning Machine for one numeric target or several.

    Scale the features first.

    Parameters
    ----------
    variant : str or function, default="relm"
        The penalty: "elm" for none, "relm" for the identity, "mvelm" for the total scatter, or your own function.
    c : float, default=10.0
        The weight of the training error. Smaller values regularise more.
    lam : float, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float, default=0.5
        The probability that Drop keeps a unit.
    r : float, default=0.01
        The multiple of the identity that is added to a scatter.
    activation : str, default="rbf"
        "rbf" and "laplace" centre the units on training rows, with the Euclidean and the city-block distance.
        "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign" give random units.
    n_hidden : int, default=1000
        The number of units. An RBF layer has at most one for each distinct row.
    width : float, optional
        Multiplies the RBF radius, or divides the random weights. Larger values give a smoother model. The default
        is 0.5 for RBF units, 1 for random ones, and a given layer's own.
    layer : transformer or layer, optional
        Takes the place of a new layer. A fitted model's `hidden_` is used as it is, and a scikit-learn transformer
        is cloned and fitted to the training rows.
    row_weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    params : dict, optional
        The arguments of your own penalty, transformer or row weights.
    fit_intercept : bool, default=True
        Whether to fit the weights to `y` less its mean, which becomes `intercept_`.
    random_state : int, RandomState or Generator, optional
        Draws the centres or the random weights.

    Attributes
    ----------
    hidden_ : layer
        The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies.
    coef_ : ndarray of shape (n_columns,) or (n_targets, n_columns)
        The output weights.
    intercept_ : float or ndarray of shape (n_targets,)
        What is added to the outputs.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] A. Iosifidis, A. Tefas and I. Pitas, "DropELM: Fast neural network regularization with Dropout and
       DropConnect", Neurocomputing 162, 2015.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ELMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> X = scale(X)
    >>> model = ELMRegressor(c=1, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.4
    """

    fit_intercept: bool = True

    @available_if(can_stream)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Adds rows."""
        return self._partial_fit(X, y, sample_weight)


@arguments
class ELMSearch(SearchCV, ELMArguments):
    c: Any = C_GRID
    lam: Any = (0.0,)
    p: Any = (0.5,)
    activation: Any = None

    ALWAYS_REPORTED = ("c", "lam", "p", "width")

    def _given_axes(self, n_rows: int, n_features: int) -> dict[str, Any]:
        axes = super()._given_axes(n_rows, n_features)
        has_default_widths = self.width is None and self.layer is None
        if self.activation is None:  # a list is reported in `best_params_`
            searched = ["rbf", "laplace"] if n_rows <= MOST_ROWS_FOR_BOTH_UNITS else ["laplace"]
            suits_laplace = has_default_widths and n_features <= MOST_LAPLACE_FEATURES
            axes["activation"] = searched if suits_laplace else "rbf"
        return axes | ({"width": WIDTH_GRID} if has_default_widths else {})


@arguments
class ELMClassifierCV(Classifier, ELMSearch):
    """`ELMClassifier`, with the arguments that score best in cross-validation.

    All values of `c`, `lam` and `p` share one sweep, so they cost little.

    Parameters
    ----------
    variant : str, function or list, default="relm"
        The penalty: "elm" for none, "relm" for the identity, "mvelm" and "mcvelm" for the total and the
        within-class scatter, "drelm", "geelm" and "geelm_published" for those of a neighbour graph, or your own
        function.
    c : float or list, default=(0.01, 0.1, …, 100000)
        The weight of the training error. Smaller values regularise more.
    lam : float or list, default=(0.0,)
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float or list, default=(0.5,)
        The probability that Drop keeps a unit.
    r : float or list, default=0.01
        The multiple of the identity that is added to a scatter.
    n_neighbors : int, default=5
        How many neighbours each row has in the graphs of the "drelm" and "geelm" penalties.
    activation : str or list, optional
        "rbf" and "laplace" centre the units on training rows, with the Euclidean and the city-block distance.
        "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign" give random units.
        The default searches both radial kinds on up to 2,000 rows, and is "laplace" on more. It is "rbf" above 100
        features, or if you give `width` or `layer`.
    n_hidden : int or list, default=1000
        The number of units. An RBF layer has at most one for each distinct row.
    width : float or list, optional
        Multiplies the RBF radius, or divides the random weights. The default searches 0.25, 0.5, 1 and 2.
    layer : transformer or layer, optional
        Takes the place of a new layer. A fitted model's `hidden_` is used as it is, and a scikit-learn transformer
        is cloned and fitted to the training rows.
    row_weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    params : dict, optional
        The arguments of your own penalty, transformer or row weights. A list is searched.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    cv : int, splitter or iterable of splits, optional
        The default is five shuffled folds, stratified for classes, that keep groups and copies of a row together.
        An integer means unshuffled folds.
    scoring : str or callable, optional
        Any single scikit-learn scorer. The default is accuracy for classes, and R² for numbers.
    random_state : int, RandomState or Generator, optional
        Draws the centres or the random weights, and the default folds.

    Attributes
    ----------
    best_estimator_ : estimator
        The model at the best candidate, fitted to all rows.
    best_params_ : dict
        The best candidate. A tie goes to the smallest `c`.
    best_score_ : float
        Its mean score. It is the best of many, and so it is optimistic.
    best_index_ : int
        Its position in `cv_results_`.
    cv_results_ : dict
        Every candidate's scores, as in `GridSearchCV`.
    n_splits_ : int
        The number of splits.
    hidden_ : layer
        The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies.
    coef_ : ndarray of shape (n_classes, n_columns)
        The output weights.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] A. Iosifidis, A. Tefas and I. Pitas, "DropELM: Fast neural network regularization with Dropout and
       DropConnect", Neurocomputing 162, 2015.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ELMClassifierCV
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = ELMClassifierCV(random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """

    SINGLE = ELMClassifier

    n_neighbors: int = 5


@arguments
class ELMRegressorCV(Regressor, ELMSearch):
    """`ELMRegressor`, with the arguments that score best in cross-validation.

    All values of `c`, `lam` and `p` share one sweep, so they cost little.

    Parameters
    ----------
    variant : str, function or list, default="relm"
        The penalty: "elm" for none, "relm" for the identity, "mvelm" for the total scatter, or your own function.
    c : float or list, default=(0.01, 0.1, …, 100000)
        The weight of the training error. Smaller values regularise more.
    lam : float or list, default=(0.0,)
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float or list, default=(0.5,)
        The probability that Drop keeps a unit.
    r : float or list, default=0.01
        The multiple of the identity that is added to a scatter.
    activation : str or list, optional
        "rbf" and "laplace" centre the units on training rows, with the Euclidean and the city-block distance.
        "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign" give random units.
        The default searches both radial kinds on up to 2,000 rows, and is "laplace" on more. It is "rbf" above 100
        features, or if you give `width` or `layer`.
    n_hidden : int or list, default=1000
        The number of units. An RBF layer has at most one for each distinct row.
    width : float or list, optional
        Multiplies the RBF radius, or divides the random weights. The default searches 0.25, 0.5, 1 and 2.
    layer : transformer or layer, optional
        Takes the place of a new layer. A fitted model's `hidden_` is used as it is, and a scikit-learn transformer
        is cloned and fitted to the training rows.
    row_weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    params : dict, optional
        The arguments of your own penalty, transformer or row weights. A list is searched.
    fit_intercept : bool, default=True
        Whether to fit the weights to `y` less its mean, which becomes `intercept_`.
    cv : int, splitter or iterable of splits, optional
        The default is five shuffled folds, stratified for classes, that keep groups and copies of a row together.
        An integer means unshuffled folds.
    scoring : str or callable, optional
        Any single scikit-learn scorer. The default is accuracy for classes, and R² for numbers.
    random_state : int, RandomState or Generator, optional
        Draws the centres or the random weights, and the default folds.

    Attributes
    ----------
    best_estimator_ : estimator
        The model at the best candidate, fitted to all rows.
    best_params_ : dict
        The best candidate. A tie goes to the smallest `c`.
    best_score_ : float
        Its mean score. It is the best of many, and so it is optimistic.
    best_index_ : int
        Its position in `cv_results_`.
    cv_results_ : dict
        Every candidate's scores, as in `GridSearchCV`.
    n_splits_ : int
        The number of splits.
    hidden_ : layer
        The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies.
    coef_ : ndarray of shape (n_columns,) or (n_targets, n_columns)
        The output weights.
    intercept_ : float or ndarray of shape (n_targets,)
        What is added to the outputs.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] A. Iosifidis, A. Tefas and I. Pitas, "DropELM: Fast neural network regularization with Dropout and
       DropConnect", Neurocomputing 162, 2015.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ELMRegressorCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> X = scale(X)
    >>> model = ELMRegressorCV(random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.4
    """

    SINGLE = ELMRegressor

    fit_intercept: bool = True
