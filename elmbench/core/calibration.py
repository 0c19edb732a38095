"""Class probabilities as `softmax(sharpness · outputs)`, which never changes the winning class.

The sharpness is fitted to the outputs that the training rows would get if each were left out, as estimated
from their summary. So it needs no refit, and a stream gives the same value as one batch.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.summary import Factor, Summary

N_DRAWS = 2048
LOG_RANGE = 7.0  # the sharpness stays within a factor of e⁷ of the outputs' own scale


def output_products(summary: Summary, weights: Matrix) -> tuple[Matrix, Matrix]:
    """`ZᵀO` and `OᵀO` for the training outputs `O = H·W`."""
    if isinstance(summary, Factor):
        outputs = summary.hidden @ weights
        return summary.targets.T @ outputs, outputs.T @ outputs
    return summary.class_sums.T @ weights, weights.T @ summary.gram @ weights


def mean_leverage(summary: Summary, weights: Matrix, coding: Matrix, n_rows: float) -> float:
    """The share of its output that a training row owes to its own target, for the targets `Z·coding`.

    Any penalty is taken for the ridge that costs the same at these weights, `tr Wᵀ(B − G·W) / ‖W‖²`. A fit
    that interpolates leaves no residual to judge by, and gets 0.
    """
    sums, squares = output_products(summary, weights)
    ridge = (np.vdot(coding, sums) - np.trace(squares)) / (np.vdot(weights, weights) or 1.0)
    ridge = max(ridge, 1e-12 * summary.eigenvalues[-1]) or 1.0
    leverage = float((summary.eigenvalues / (summary.eigenvalues + ridge)).sum() / n_rows)
    return leverage if leverage < 1 - 1e-6 else 0.0


def fit_sharpness(
    sums: Matrix, squares: Matrix, class_weights: Vector, coding: Matrix, leverage: float
) -> float:
    """The least log loss on Gaussian outputs with the class means and pooled covariance of left-out rows.

    `sums` and `coding` have a row for each class: the sum of its outputs, and its target. `squares` is `OᵀO`.
    Left out, a row's output is `(o − leverage·t) / (1 − leverage)`. As in Platt's method, n rows vouch for
    their class only up to (n + 1)/(n + 2), so a perfect fit claims no certainty.
    """
    n_classes, seen = len(class_weights), np.flatnonzero(class_weights > 0)
    counts = class_weights[seen]
    means = sums[seen] / counts[:, None]
    variances, axes = np.linalg.eigh((squares - means.T @ sums[seen]) / counts.sum())
    noise = np.random.default_rng(0).standard_normal((max(1, N_DRAWS // (2 * len(seen))), n_classes))
    noise = noise @ (axes * np.sqrt(np.maximum(variances, 0.0))) @ axes.T
    outputs = ((means - leverage * coding[seen])[:, None] + np.vstack([noise, -noise])) / (1 - leverage)
    outputs -= outputs.mean(axis=2, keepdims=True)
    scale = float(outputs.std()) or 1.0

    doubt = 1 / (counts[:, None] + 2)
    targets = np.where(seen[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))[:, None]

    def slope(log_sharpness: float) -> float:
        errors = softmax(outputs * (np.exp(log_sharpness) / scale), axis=2) - targets
        return counts @ (errors * outputs).sum(axis=(1, 2))

    if slope(-LOG_RANGE) >= 0:
        return np.exp(-LOG_RANGE) / scale
    return np.exp(LOG_RANGE if slope(LOG_RANGE) <= 0 else brentq(slope, -LOG_RANGE, LOG_RANGE)) / scale
