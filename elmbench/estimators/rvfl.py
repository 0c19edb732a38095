"""Random vector functional link networks (RVFL): shallow, deep and ensemble."""

from typing import Any

from sklearn.utils import Tags

from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, Regressor, arguments
from elmbench.estimators.learner import Learner
from elmbench.estimators.search import SearchCV


@arguments
class RVFLArguments:
    """What the single estimators and their CV classes both take. In the latter, a list of values is searched."""

    n_hidden: Any = 1000
    activation: Any = "relu"
    c: Any = 0.03
    n_layers: Any = 1
    ensemble: bool = True
    lam: Any = 0.0
    p: Any = 0.5
    width: Any = 0.5
    shrink_weights: bool = True


@arguments
class RVFLSearch(SearchCV, RVFLArguments):
    activation: Any = ("relu", "gaussian")
    c: Any = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)

    ALWAYS_REPORTED = ("c", "n_hidden", "activation")


@arguments
class RVFL(Learner, RVFLArguments):
    AXES = ("c", "lam", "p", "n_layers", "n_hidden", "width", "activation", "shrink_weights", "ensemble")

    def _model(self) -> Model:
        params = {name: getattr(self, name) for name in self.AXES if name not in ("n_layers", "ensemble")}
        if self.n_layers == 1:  # the classic RVFL, whose units are not standardised
            return Model(layer="rvfl", drop=True, params=params)
        params["n_layers"] = self.n_layers
        if self.ensemble:
            return Model(kind="ensemble", drop=True, params=params)
        return Model(layer="deep", drop=True, params=params)


@arguments
class RVFLClassifier(Classifier, RVFL):
    """A random vector functional link network (RVFL) for classes.

    It is ridge regression on a column of ones, the features and random units of them, `[1, X, H]`. In an ensemble,
    `coef_` has a matrix for each layer. Scale the features first.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of units in each layer.
    activation : str, default="relu"
        One of "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign".
    c : float, default=0.03
        The weight of the training error. Smaller values regularise more.
    n_layers : int, default=1
        With more than one layer, each reads the one before it and standardises its units.
    ensemble : bool, default=True
        With several layers, whether each has its own output weights and their outputs are averaged (edRVFL).
        Otherwise one ridge regression takes them all (dRVFL).
    lam : float, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float, default=0.5
        The probability that Drop keeps a unit.
    width : float, default=0.5
        Divides the random weights. Larger values give a smoother model.
    shrink_weights : bool, default=True
        Whether the weights shrink with the square root of the number of inputs, so that no unit saturates.
        Otherwise they come from U(−1, 1) and the biases from U(0, 1), as in the field's papers.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    random_state : int, RandomState or Generator, optional
        Draws the random weights.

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
    .. [1] Y.-H. Pao, G.-H. Park and D. J. Sobajic, "Learning and generalization characteristics of the random vector
       functional-link net", Neurocomputing 6, 1994.
    .. [2] Q. Shi, R. Katuwal, P. N. Suganthan and M. Tanveer, "Random vector functional link neural network based
       ensemble deep learning", Pattern Recognition 117, 2021.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import RVFLClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = RVFLClassifier(n_hidden=100, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@arguments
class RVFLRegressor(Regressor, RVFL):
    """A random vector functional link network (RVFL) for one numeric target or several.

    It is ridge regression on `[1, X, H]`, fitted to `y` less its mean. Scale the features first.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of units in each layer.
    activation : str, default="relu"
        One of "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign".
    c : float, default=0.1
        The weight of the training error. Smaller values regularise more.
    n_layers : int, default=1
        With more than one layer, each reads the one before it and standardises its units.
    ensemble : bool, default=True
        With several layers, whether each has its own output weights and their outputs are averaged (edRVFL).
        Otherwise one ridge regression takes them all (dRVFL).
    lam : float, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float, default=0.5
        The probability that Drop keeps a unit.
    width : float, default=0.5
        Divides the random weights. Larger values give a smoother model.
    shrink_weights : bool, default=True
        Whether the weights shrink with the square root of the number of inputs, so that no unit saturates.
        Otherwise they come from U(−1, 1) and the biases from U(0, 1), as in the field's papers.
    random_state : int, RandomState or Generator, optional
        Draws the random weights.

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
    .. [1] Y.-H. Pao, G.-H. Park and D. J. Sobajic, "Learning and generalization characteristics of the random vector
       functional-link net", Neurocomputing 6, 1994.
    .. [2] Q. Shi, R. Katuwal, P. N. Suganthan and M. Tanveer, "Random vector functional link neural network based
       ensemble deep learning", Pattern Recognition 117, 2021.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import RVFLRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> X = scale(X)
    >>> model = RVFLRegressor(n_hidden=100, random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.4
    """

    c: Any = 0.1


@arguments
class RVFLClassifierCV(Classifier, RVFLSearch):
    """`RVFLClassifier`, with the arguments that score best in cross-validation.

    All sizes of a single layer share one factorisation for each `c`, and all depths share their layers.

    Parameters
    ----------
    n_hidden : int or list, default=1000
        The number of units in each layer.
    activation : str or list, default=("relu", "gaussian")
        One of "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign".
    c : float or list, default=(0.001, 0.003, …, 10, 100)
        The weight of the training error. Smaller values regularise more.
    n_layers : int or list, default=1
        With more than one layer, each reads the one before it and standardises its units.
    ensemble : bool, default=True
        With several layers, whether each has its own output weights and their outputs are averaged (edRVFL).
        Otherwise one ridge regression takes them all (dRVFL).
    lam : float or list, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float or list, default=0.5
        The probability that Drop keeps a unit.
    width : float or list, default=0.5
        Divides the random weights. Larger values give a smoother model.
    shrink_weights : bool, default=True
        Whether the weights shrink with the square root of the number of inputs, so that no unit saturates.
        Otherwise they come from U(−1, 1) and the biases from U(0, 1), as in the field's papers.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    cv : int, splitter or iterable of splits, optional
        The default is five shuffled folds, stratified for classes, that keep groups and copies of a row together.
        An integer means unshuffled folds.
    scoring : str or callable, optional
        Any single scikit-learn scorer. The default is accuracy for classes, and R² for numbers.
    random_state : int, RandomState or Generator, optional
        Draws the random weights, and the default folds.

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
    .. [1] Y.-H. Pao, G.-H. Park and D. J. Sobajic, "Learning and generalization characteristics of the random vector
       functional-link net", Neurocomputing 6, 1994.
    .. [2] Q. Shi, R. Katuwal, P. N. Suganthan and M. Tanveer, "Random vector functional link neural network based
       ensemble deep learning", Pattern Recognition 117, 2021.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import RVFLClassifierCV
    >>> X, y = load_wine(return_X_y=True)
    >>> X = scale(X)
    >>> model = RVFLClassifierCV(n_hidden=[20, 100], random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    """

    SINGLE = RVFLClassifier


@arguments
class RVFLRegressorCV(Regressor, RVFLSearch):
    """`RVFLRegressor`, with the arguments that score best in cross-validation.

    All sizes of a single layer share one factorisation for each `c`, and all depths share their layers.

    Parameters
    ----------
    n_hidden : int or list, default=1000
        The number of units in each layer.
    activation : str or list, default=("relu", "gaussian")
        One of "sigmoid", "tanh", "relu", "selu", "sine", "gaussian", "triangular", "hardlim" and "sign".
    c : float or list, default=(0.001, 0.003, …, 10, 100)
        The weight of the training error. Smaller values regularise more.
    n_layers : int or list, default=1
        With more than one layer, each reads the one before it and standardises its units.
    ensemble : bool, default=True
        With several layers, whether each has its own output weights and their outputs are averaged (edRVFL).
        Otherwise one ridge regression takes them all (dRVFL).
    lam : float or list, default=0.0
        The weight λ of the Drop penalty. 0 gives the base model.
    p : float or list, default=0.5
        The probability that Drop keeps a unit.
    width : float or list, default=0.5
        Divides the random weights. Larger values give a smoother model.
    shrink_weights : bool, default=True
        Whether the weights shrink with the square root of the number of inputs, so that no unit saturates.
        Otherwise they come from U(−1, 1) and the biases from U(0, 1), as in the field's papers.
    cv : int, splitter or iterable of splits, optional
        The default is five shuffled folds, stratified for classes, that keep groups and copies of a row together.
        An integer means unshuffled folds.
    scoring : str or callable, optional
        Any single scikit-learn scorer. The default is accuracy for classes, and R² for numbers.
    random_state : int, RandomState or Generator, optional
        Draws the random weights, and the default folds.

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
    .. [1] Y.-H. Pao, G.-H. Park and D. J. Sobajic, "Learning and generalization characteristics of the random vector
       functional-link net", Neurocomputing 6, 1994.
    .. [2] Q. Shi, R. Katuwal, P. N. Suganthan and M. Tanveer, "Random vector functional link neural network based
       ensemble deep learning", Pattern Recognition 117, 2021.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.preprocessing import scale
    >>> from elmbench import RVFLRegressorCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> X = scale(X)
    >>> model = RVFLRegressorCV(n_hidden=[20, 100], random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.4
    """

    SINGLE = RVFLRegressor
