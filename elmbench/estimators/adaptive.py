"""The adaptive ELM, which has no grid to search."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from elmbench.core.adaptive.columns import Layout
from elmbench.core.arrays import Indices, Vector
from elmbench.data.encoder import TABLE, Encoder, layout_of
from elmbench.data.texts import NO_TEXTS
from elmbench.engine.fitters.adaptive import N_CENTRES, AdaptiveNetwork
from elmbench.engine.model import Model
from elmbench.estimators.base import Classifier, Regressor, arguments
from elmbench.estimators.learner import Learner

if TYPE_CHECKING:
    from elmbench.data.schema import Reading


@arguments
class Adaptive(Learner):
    n_hidden: int = N_CENTRES

    def _model(self) -> Model:
        return Model(kind="adaptive", params={"n_hidden": self.n_hidden})

    @property
    def _layout(self) -> Layout:
        texts = self._positions("text")
        categorical = self._positions("category") - texts.searchsorted(self._positions("category"))
        return layout_of(tuple(categorical.tolist()), len(texts))

    def _positions(self, kind: str) -> Indices:
        readings = getattr(self, "_readings", {})
        return np.array([position for position in readings if readings[position].kind == kind], np.intp)

    @property
    def _texts_last(self) -> Indices:
        """The positions of the features, in the order in which the network has them."""
        return np.argsort(np.isin(np.arange(self.n_features_in_), self._positions("text")), kind="stable")

    def _validated(self, X: Any, reset: bool, **checks: Any) -> Any:
        """Reads a data frame's categories and dates as numbers first, and its texts as sparse blocks."""
        texts = NO_TEXTS
        if reset:
            self._readings: dict[int, Reading] = {}
        if self._readings or (reset and hasattr(X, "columns")):
            from elmbench.data.coded_frames import coded, readings_of  # arrays need no pandas

            self._readings = self._readings or readings_of(X)
            X, texts = coded(X, self._readings)
        checked = super()._validated(X, reset, **checks)
        if not texts.n_columns:
            return checked
        rows = (checked[0] if "y" in checks else checked)[:, self._texts_last]
        if reset:
            self._encoder = Encoder.fit(rows, (), TABLE, texts=texts)
        features = self._encoder.transform(rows, texts)
        return (features, checked[1]) if "y" in checks else features

    def _is_ready(self, X: Any) -> bool:
        return super()._is_ready(X) and not self._readings

    @property
    def relevance_(self) -> Vector:
        """How much each feature matters, as shares that add up to 1."""
        return cast(AdaptiveNetwork, self._network).relevance()[self._texts_last.argsort()]


@arguments
class AdaptiveELMClassifier(Classifier, Adaptive):
    """A kernel ELM for classes that learns its metric and its ridge from the data.

    It has nothing to tune, and takes a table as it is: numbers on any scale, gaps as NaN and, in a data frame,
    categories, dates and text. Strings of several words with many values count by the TF-IDF weights of their words,
    as one feature. Sparse features are made dense. The fitted model holds its training rows.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of centres, through which rows that are far apart act on each other. Time and memory then grow in
        proportion to the rows. At most three times as many distinct rows are solved exactly, without centres.
    class_weight : dict, "balanced" or "balanced_decisions", optional
        Weights the classes as in scikit-learn. "balanced_decisions" predicts as "balanced" does, and takes the
        weights out of the probabilities.
    random_state : int, RandomState or Generator, optional
        Draws the centres, and the batches from which the metric and the ridge are learnt.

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
    .. [1] E. Snelson and Z. Ghahramani, "Local and global sparse Gaussian process approximations", AISTATS, 2007.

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
    """A kernel ELM for numeric targets that learns its metric and its ridge from the data.

    It has nothing to tune, and takes a table as it is: numbers on any scale, gaps as NaN and, in a data frame,
    categories, dates and text. Strings of several words with many values count by the TF-IDF weights of their words,
    as one feature. Sparse features are made dense. The fitted model holds its training rows.
    Its predictions level off far from the training rows.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of centres, through which rows that are far apart act on each other. Time and memory then grow in
        proportion to the rows. At most three times as many distinct rows are solved exactly, without centres.
    random_state : int, RandomState or Generator, optional
        Draws the centres, and the batches from which the metric and the ridge are learnt.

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
    .. [1] E. Snelson and Z. Ghahramani, "Local and global sparse Gaussian process approximations", AISTATS, 2007.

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
