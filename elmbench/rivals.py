"""The parts of recent RVFL variants, written as a user's own would be. docs/models.md has the equations."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans

from elmbench.core.arrays import Labels, Matrix, Vector, blocks
from elmbench.core.distances import dense, squared_distances
from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.core.layers.broad import BIAS_INPUT


def intuitionistic_fuzzy(X: Matrix, y: Labels, mu: float = 1.0) -> Vector:
    """Row weights that distrust a row far from its class's mean, and more so among other classes.

    Parameters
    ----------
    X : array of shape (n_rows, n_features)
        The training rows.
    y : array of shape (n_rows,)
        Their classes.
    mu : float, default=1.0
        The radius of the kernel `exp(−‖x − z‖²/μ²)`, in whose space all distances are taken.

    Returns
    -------
    weights : array of shape (n_rows,)
        The squared scores. If every score is zero, which would leave nothing to fit, all rows weigh 1.

    References
    ----------
    Sajid, Malik and Tanveer, "Intuitionistic fuzzy broad learning system: enhancing robustness against noise and
    outliers", IEEE Transactions on Fuzzy Systems 32(8), 2024.

    Examples
    --------
    >>> X, y = np.array([[0.0], [1.0], [3.0], [8.0], [9.0], [12.0]]), np.array([0, 0, 0, 1, 1, 1])
    >>> intuitionistic_fuzzy(X, y, mu=10.0).round(2).tolist()
    [0.04, 0.6, 0.0, 0.09, 0.48, 0.0]
    """
    X = dense(X)
    X, membership, radius = X - X.mean(axis=0), np.empty(len(y)), 0.0
    for label in np.unique(y):
        distances = _distances_to_mean(X[y == label], mu)
        membership[y == label] = 1 - distances / (distances.max() + 1e-4)
        radius = max(radius, distances.max())
    # Two rows are √(2 − 2k) apart in the kernel's space, so the radius there is one among the features too.
    reach, strangers = -(mu**2) * np.log1p(-(radius**2) / 2), np.empty(len(y))
    for block in blocks(len(y), len(y)):
        is_near = squared_distances(X[block], X) <= reach
        np.fill_diagonal(is_near[:, block], True)
        strangers[block] = (is_near & (y[block, None] != y)).sum(axis=1) / is_near.sum(axis=1)
    against = (1 - membership) * strangers
    mixed = (1 - against) / np.maximum(2 - membership - against, 1.0)
    scores = np.select([against == 0, membership <= against], [membership, 0.0], mixed)
    return scores**2 if scores.any() else np.ones(len(y))


intuitionistic_fuzzy.needs_classes = True  # type: ignore[attr-defined]


def _distances_to_mean(rows: Matrix, mu: float) -> Vector:
    """Returns each row's distance to the mean of all these rows, in the kernel's space."""
    kernels = (
        np.exp(squared_distances(rows[block], rows) / -(mu**2)) for block in blocks(len(rows), len(rows))
    )
    means = np.concatenate([kernel.mean(axis=1) for kernel in kernels])
    return np.sqrt(np.maximum(1 - 2 * means + means.mean(), 0.0))


def correntropy(X: Matrix, y: Any, residuals: Matrix, sigma: float = 1.0) -> Vector:
    """Row weights `exp(−‖e‖²/2σ²)` of each row's residual `e`, with which ridge regression ignores outliers.

    Parameters
    ----------
    X, y : arrays with a row for each training row
        The features and targets, which these weights don't need.
    residuals : array of shape (n_rows, n_outputs)
        The targets less the outputs of the last fit.
    sigma : float, default=1.0
        σ, as a multiple of the root mean square of `‖e‖`, so that it suits a target in any unit.

    Returns
    -------
    weights : array of shape (n_rows,)
        They lie between 0 and 1.

    References
    ----------
    Liu, Pokharel and Príncipe, "Correntropy: properties and applications in non-Gaussian signal processing",
    IEEE Transactions on Signal Processing 55(11), 2007.

    Examples
    --------
    >>> correntropy(None, None, np.array([[0.0], [1.0], [-1.0], [10.0]])).round(2).tolist()
    [1.0, 0.98, 0.98, 0.14]
    """
    squared = (residuals**2).sum(axis=1)
    return np.exp(-squared / (2 * sigma**2 * (squared.mean() or 1.0)))


class NeuroFuzzyLayer(TransformerMixin, BaseEstimator):
    """The columns `[F, H, X]` of neuro-fuzzy RVFL: fuzzy rules, random units on them, and the features.

    Parameters
    ----------
    n_rules : int, default=10
        How many k-means centres there are, each with a rule. There are never more than distinct rows.
    n_hidden : int, default=100
        How many random units read the rules.
    activation : str, default="sigmoid"
        The units' activation function.
    width : float, default=1.0
        It divides the units' random weights.
    random_state : int, default=None
        The seed of the centres and of the weights.

    Attributes
    ----------
    centres_, slopes_, weights_ : arrays
        The rules' centres, their linear functions of the features, and the units' weights with a last row of biases.

    References
    ----------
    Sajid, Malik, Tanveer and Suganthan, "Neuro-fuzzy random vector functional link neural network for
    classification and regression problems", IEEE Transactions on Fuzzy Systems 32(5), 2024.

    Examples
    --------
    >>> NeuroFuzzyLayer(n_rules=2, n_hidden=5, random_state=0).fit_transform(np.eye(4)).shape
    (4, 11)
    """

    def __init__(
        self,
        n_rules: int = 10,
        n_hidden: int = 100,
        activation: str = "sigmoid",
        width: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.n_hidden = n_hidden
        self.activation = activation
        self.width = width
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Places the centres and draws the weights."""
        X, rng = dense(X), np.random.default_rng(self.random_state)
        n_rules = min(self.n_rules, len(np.unique(X, axis=0)))
        self.centres_ = KMeans(n_rules, n_init=1, random_state=self.random_state).fit(X).cluster_centers_
        self.slopes_ = rng.random((X.shape[1], n_rules))
        self.weights_ = rng.random((n_rules + 1, self.n_hidden)) / self.width
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Returns `[F, H, X]`."""
        X = dense(X)
        rules = softmax(-squared_distances(X, self.centres_), axis=1) * (X @ self.slopes_)
        hidden = ACTIVATIONS[self.activation](rules @ self.weights_[:-1] + BIAS_INPUT * self.weights_[-1])
        return np.hstack([rules, hidden, X])
