import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from elmbench.analysis.bootstrap import unseen_loss
from elmbench.analysis.results import load_results
from elmbench.data.suites import suite_members
from tests.analysis.neighbours import numeric, row
from tests.samples import blobs, dataset

ROOT = Path(__file__).parents[2]
simulate = runpy.run_path(str(ROOT / "scripts" / "check_coverage.py"))["simulate"]


@pytest.mark.parametrize(
    ("data", "metric", "has_test_set", "least"),
    [
        ("rare class", "roc_auc", False, 0.9),
        ("rare class", "balanced_accuracy", True, 0.9),
        ("easy classes", "accuracy", False, 0.9),
        ("easy groups", "macro_f1", True, 0.9),
        ("lognormal target", "rmse", True, 0.9),
        ("lognormal noise", "r2", True, 0.9),
    ],
)
def test_the_interval_holds_the_truth(data, metric, has_test_set, least):
    low, _, high, truth = simulate(data, metric, has_test_set, 50)
    assert np.mean((low <= truth) & (truth <= high)) >= least


@pytest.mark.parametrize(
    ("data", "metric"), [("small lognormal target", "rmse"), ("small normal target", "r2")]
)
def test_the_interval_holds_the_truth_on_a_few_dozen_rows(data, metric):
    low, _, high, truth = simulate(data, metric, False, 200)  # as many runs as the script makes
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9


def test_normal_errors_keep_the_textbook_width():
    low, score, high, _ = simulate("normal target", "rmse", True, 20)
    assert_allclose(np.median((high - low) / score), 2 * 1.96 / np.sqrt(2 * 200), rtol=0.15)


def test_the_unseen_loss_is_the_typical_one_beyond_the_largest_of_a_pareto_sample():
    losses = 1 + np.random.default_rng(0).pareto(2, 1_000_000)
    sample = np.quantile(losses, np.arange(1, 901) / 901)
    beyond = losses[losses > sample.max()]
    assert_allclose(unseen_loss(sample, 900, 1), np.exp(np.log(beyond).mean()), rtol=0.05)
    assert unseen_loss(np.zeros(9), 9, 2) == 0


@pytest.mark.parametrize(("groups", "n_samples"), [(None, 60), (np.arange(60) // 3, 20)])
def test_a_perfect_score_has_the_binomial_interval_of_its_samples(groups, n_samples):
    labels = np.arange(60) // 30
    found = row(dataset(blobs(60)[0] + 100 * labels[:, None], labels, groups=groups))
    expected = 100 * binomtest(n_samples, n_samples).proportion_ci().low
    assert_allclose([found.low, found.corrected, found.high], [expected, 100, 100])


def test_a_class_that_is_never_found_leaves_the_g_mean_open():
    labels = 1 * (np.arange(100) < 5)
    found = row(
        dataset(np.where(labels, 10 * np.arange(100) + 20.4, np.arange(100))[:, None], labels),
        metric="g_mean",
    )
    assert found.corrected == 0
    assert_allclose(found.high, 100 * np.sqrt(binomtest(0, 5).proportion_ci().high))


def test_a_huge_error_on_a_training_row_widens_the_interval_of_the_test_rows():
    rng = np.random.default_rng(0)
    data = numeric(rng.normal(size=(200, 2)), rng.normal(size=200), test_rows=np.arange(100, 200))
    data.features[0] = 100  # no other row has it as a neighbour
    plain, wild = (
        row(replace(data, labels=np.r_[first, data.labels[1:]]), metric="mae") for first in (0, 50)
    )
    assert (wild.low, wild.corrected) == (plain.low, plain.corrected) and wild.high > 1.5 * plain.high


def test_the_shipped_baselines_have_the_binomial_bound():
    n_rows = len(suite_members("uci")["acute-inflammation"]().labels)
    perfect = load_results(ROOT / "results" / "field").summary.query(
        "case == 'acute-inflammation' and corrected == 100"
    )
    assert len(perfect) and (perfect.low <= 100 * binomtest(n_rows, n_rows).proportion_ci().low + 1e-9).all()
