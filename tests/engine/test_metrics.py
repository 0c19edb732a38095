import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gmean
from sklearn import metrics

from elmbench.engine.metrics import METRICS, score, tally


def g_mean(truth, predicted, sample_weight):
    return gmean(metrics.recall_score(truth, predicted, average=None, sample_weight=sample_weight))


def roc_auc(truth, outputs, sample_weight):
    return metrics.roc_auc_score(np.eye(outputs.shape[1])[truth], outputs, sample_weight=sample_weight)


PLAIN = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": lambda *pair, sample_weight: metrics.f1_score(
        *pair, average="macro", sample_weight=sample_weight
    ),
    "g_mean": g_mean,
    "roc_auc": roc_auc,
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_outputs", [1, 3])
def test_scores_equal_scikit_learns(metric, is_weighted, n_outputs):
    rng = np.random.default_rng(0)
    weights = rng.random(60) if is_weighted else None
    if METRICS[metric].task == "regression":
        truth = rng.normal(size=(60, n_outputs)).squeeze() + 1e6
        predictions = truth + rng.normal(size=(4, *truth.shape))
    else:
        truth = rng.integers(n_outputs + 1, size=60)
        outputs = (
            np.eye(n_outputs + 1)[truth] + rng.normal(size=(4, 60, n_outputs + 1))
        ).round()  # with ties
        if n_outputs == 1:
            outputs[..., 0] = -outputs[..., 1]
        predictions = outputs if metric == "roc_auc" else outputs.argmax(axis=2)
    expected = [PLAIN[metric](truth, predicted, sample_weight=weights) for predicted in predictions]
    assert_allclose(score(metric, truth, predictions, weights), expected)


def test_r2_of_a_constant_target_is_1_or_0():
    assert score("r2", np.full(3, 0.1), np.array([[0.1] * 3, [0.2] * 3])).tolist() == [1, 0]


def test_the_auc_of_a_resample_is_close_to_ranking_it_afresh():
    rng = np.random.default_rng(0)
    truth = (rng.random(400) < 0.25).astype(int)
    outputs, weights = truth + rng.normal(size=400), rng.poisson(size=(50, 400)).astype(float)
    exact = [metrics.roc_auc_score(truth, outputs, sample_weight=weight) for weight in weights]
    found = tally("roc_auc", truth, [(np.arange(400), outputs[None])]).score(weights)[:, 0]
    assert np.std(found - exact) < 0.15 * np.std(exact)
