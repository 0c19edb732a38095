"""The adaptive ELM, which has no grid to search."""

from elmbench.core.arrays import Vector
from elmbench.engine.fitters.adaptive import N_CENTRES
from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, Regressor, arguments
from elmbench.estimators.learner import Learner


@arguments
class Adaptive(Learner):
    n_hidden: int = N_CENTRES

    def _model(self) -> Model:
        return Model(kind="adaptive", params={"n_hidden": self.n_hidden})

    @property
    def relevance_(self) -> Vector:
        """How much each feature matters, as shares that add up to 1."""
        return self._network.facts["relevance"]


@arguments
class AdaptiveELMClassifier(Classifier, Adaptive):
    """A kernel ELM for classes that learns its features' scales, its kernel and its ridge from the data.

    It has nothing to tune, and it standardises the features itself. Give it categories as 0/1 columns, and fill
    in missing values first. Sparse features are made dense.

    Parameters
    ----------
    n_hidden : int, default=1500
        The number of units on many rows, where time and memory then grow in proportion to the rows. With at most
        three times as many distinct rows, each of them gets a unit.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    random_state : int, RandomState or Generator, optional
        Draws the centres, and the samples from which the scales, the kernel and the ridge are learnt.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_features,)
        How much a fit's outputs change when a feature takes another row's value, as shares that add up to 1.
        Features that carry the same information divide a share between them.
    hidden_ : layer
        The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies.
    coef_ : ndarray of shape (n_classes, n_columns)
        The output weights, fitted to ±1 targets less their mean. `decision_function` takes the results for
        probabilities, and gives their logarithms.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    .. [1] A. Radhakrishnan, D. Beaglehole, P. Pandit and M. Belkin, "Mechanism for feature learning in neural
       networks and backpropagation-free machine learning models", Science 383, 2024.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from elmbench import AdaptiveELMClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AdaptiveELMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    0.9
    >>> sorted(X.columns[model.relevance_.argsort()[-2:]])
    ['petal length (cm)', 'petal width (cm)']
    """


@arguments
class AdaptiveELMRegressor(Regressor, Adaptive):
    """A kernel ELM for numeric targets that learns its features' scales, its kernel and its ridge from the data.

    It has nothing to tune, and it standardises the features itself. Give it categories as 0/1 columns, and fill
    in missing values first. Sparse features are made dense. Its predictions level off far from the training rows.

    Parameters
    ----------
    n_hidden : int, default=1500
        The number of units on many rows, where time and memory then grow in proportion to the rows. With at most
        three times as many distinct rows, each of them gets a unit.
    random_state : int, RandomState or Generator, optional
        Draws the centres, and the samples from which the scales, the kernel and the ridge are learnt.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_features,)
        How much a fit's outputs change when a feature takes another row's value, as shares that add up to 1.
        Features that carry the same information divide a share between them.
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
    .. [1] A. Radhakrishnan, D. Beaglehole, P. Pandit and M. Belkin, "Mechanism for feature learning in neural
       networks and backpropagation-free machine learning models", Science 383, 2024.

    Examples
    --------
    Only the first five of these ten features affect the target.

    >>> from sklearn.datasets import make_friedman1
    >>> from elmbench import AdaptiveELMRegressor
    >>> X, y = make_friedman1(600, random_state=0)
    >>> model = AdaptiveELMRegressor(random_state=0).fit(X[::2], y[::2])
    >>> round(model.score(X[1::2], y[1::2]), 1)
    1.0
    >>> sorted(model.relevance_.argsort()[-5:].tolist())
    [0, 1, 2, 3, 4]
    """
