"""Any model of the benchmark as an estimator, described as in its file."""

from dataclasses import field
from typing import Any, ClassVar

from elmbench.core.adaptive.columns import Layout
from elmbench.engine.definition import PARTS
from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, Regressor, arguments
from elmbench.estimators.elm import RBF_WIDTH, C
from elmbench.estimators.learner import Learner


@arguments
class AnyModel(Learner):
    kind: str | None = field(default=None, kw_only=False)
    layer: Any = None
    penalty: Any = None
    weights: Any = None
    readout: Any = None
    drop: bool = False
    estimator: Any = None
    params: dict[str, Any] | None = None
    layout: Layout | None = None

    DEFAULTS: ClassVar = {"c": [C], "width": [RBF_WIDTH], "r": [0.01], "n_hidden": [1000], "n_neighbors": [5]}

    def _model(self) -> Model:
        parts = {name: getattr(self, name) for name in PARTS}
        return Model(kind=self.kind, params=self.params or {}, **parts)

    @property
    def _layout(self) -> Layout | None:
        return self.layout


@arguments
class ModelClassifier(Classifier, AnyModel):
    """Any model of the benchmark at one candidate, for classes.

    The parts are those of `Model`: names, objects or import paths. A study returns its models as this class.

    Parameters
    ----------
    kind : str, optional
        How the output weights are found, such as "closed_form", "adaptive" or "kernel". The default is "sklearn" if
        there is an `estimator`, "readout" if there is a `readout`, and otherwise "closed_form".
    layer : str or transformer, optional
        The hidden layer: "rbf" (the default), "random", "rvfl", "deep", "broad", or a scikit-learn transformer.
    penalty : str or function, optional
        "relm" (the default), another variant's name, or your own function.
    weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    readout : function or scikit-learn regressor, optional
        Your own way to find the output weights, in the place of the penalty and the ridge solve: a function from the
        training set to an L×C matrix, or a linear regressor such as `Lasso()`.
    drop : bool, default=False
        Whether to add the Drop penalty, whose `lam` and `p` go in `params`.
    estimator : scikit-learn estimator, optional
        A whole estimator, which takes the place of the layer and the penalty.
    params : dict, optional
        A value for each argument of the model. `c`, `r`, `n_neighbors` and an RBF layer's `width` and `n_hidden`
        have the defaults of `ELMClassifier`.
    layout : Layout, optional
        Says which columns of `X` hold categories, and allows gaps. A study sets it for the kind "adaptive".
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

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ModelClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = ModelClassifier("kernel", params={"c": 10, "width": 0.5}, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """


@arguments
class ModelRegressor(Regressor, AnyModel):
    """Any model of the benchmark at one candidate, for a numeric target.

    The parts are those of `Model`: names, objects or import paths. A study returns its models as this class.

    Parameters
    ----------
    kind : str, optional
        How the output weights are found, such as "closed_form", "adaptive" or "kernel". The default is "sklearn" if
        there is an `estimator`, "readout" if there is a `readout`, and otherwise "closed_form".
    layer : str or transformer, optional
        The hidden layer: "rbf" (the default), "random", "rvfl", "deep", "broad", or a scikit-learn transformer.
    penalty : str or function, optional
        "relm" (the default), another variant's name, or your own function.
    weights : "class_size" or function, optional
        Further weights for the rows: 1 / the size of a row's class, or a function of `X` and `y`.
    readout : function or scikit-learn regressor, optional
        Your own way to find the output weights, in the place of the penalty and the ridge solve: a function from the
        training set to an L×C matrix, or a linear regressor such as `Lasso()`.
    drop : bool, default=False
        Whether to add the Drop penalty, whose `lam` and `p` go in `params`.
    estimator : scikit-learn estimator, optional
        A whole estimator, which takes the place of the layer and the penalty.
    params : dict, optional
        A value for each argument of the model. `c`, `r`, `n_neighbors` and an RBF layer's `width` and `n_hidden`
        have the defaults of `ELMClassifier`.
    layout : Layout, optional
        Says which columns of `X` hold categories, and allows gaps. A study sets it for the kind "adaptive".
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

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import ModelRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> X = scale(X)
    >>> model = ModelRegressor("kernel", params={"c": 1, "width": 1}, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.4
    """
