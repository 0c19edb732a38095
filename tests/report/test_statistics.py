import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from elmbench.analysis.statistics import compare_drop_pairs, fewest_for_wilcoxon, gain, holm, rank_models
from tests.report.made_up import TWELVE, UCI, made_up

PAIR = ["relm", "drop_relm"]


def with_gains(gains, **settings):
    """DropRELM scores `gains[i]` above RELM on dataset i."""
    datasets = UCI[: len(gains)]
    return made_up(
        "fair", datasets, PAIR, lambda d, m: 70 + gains[datasets.index(d)] * (m == "drop_relm"), **settings
    )


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_p_is_the_share_of_sign_patterns_as_extreme(seed):
    rng = np.random.default_rng(seed)
    gains = rng.permutation(np.arange(1, 9) / 4) * rng.choice([-1, 1], 8, p=[0.3, 0.7])
    ranks = stats.rankdata(abs(gains))
    observed = np.sign(gains) @ ranks
    (test,) = compare_drop_pairs(with_gains(gains))
    assert_allclose(test.p, np.mean([abs(s @ ranks) >= abs(observed) for s in product([-1, 1], repeat=8)]))
    assert test.favours_model == (observed > 0)


@pytest.mark.parametrize("seed", range(20))
def test_holm_rejects_what_the_stepwise_procedure_rejects(seed):
    p_values = np.random.default_rng(seed).random(6) ** 4
    for alpha in (0.01, 0.05, 0.3):
        rejected = set()
        for step, index in enumerate(np.argsort(p_values)):
            if p_values[index] >= alpha / (6 - step):
                break
            rejected.add(index)
        assert set(np.flatnonzero(holm(p_values) < alpha)) == rejected


@pytest.mark.parametrize("n_pairs", [1, 2, 6, 7])
def test_the_fewest_datasets_are_those_on_which_a_clean_sweep_passes(n_pairs):
    fewest = fewest_for_wilcoxon(n_pairs)
    short, enough = (n_pairs * stats.wilcoxon(np.arange(1, n + 1)).pvalue for n in (fewest - 1, fewest))
    assert enough < 0.05 <= short


def test_gain_counts_ties_and_gives_students_interval():
    gains = [1.0, 0.001, -0.5, 2.0]
    found = gain(with_gains(gains), "drop_relm", "relm")
    assert (found.wins, found.ties, found.losses) == (2, 1, 1)
    assert_allclose((found.low, found.high), stats.ttest_1samp([1, 0, -0.5, 2], 0).confidence_interval())


def test_cases_of_one_dataset_count_once():
    results = with_gains([1, 2], sizes=[2, 4, 6], scales=["range", "unit"])
    (test,) = compare_drop_pairs(results)
    assert test.gain.n_datasets == rank_models(results).n_datasets == 2
    assert math.isnan(test.p) and math.isnan(test.gain.low)


def test_ranks_and_critical_difference_match_demsars_table():
    models = TWELVE[:4]
    ranking = rank_models(made_up("study", UCI, models, lambda d, m: 60 + UCI.index(d) + models.index(m)))
    assert ranking.ranks.to_dict() == dict(zip(models, [4, 3, 2, 1], strict=True))
    assert_allclose(ranking.p, stats.chi2.sf(10 * 3, 3))
    assert_allclose(ranking.critical_difference, 2.569 * math.sqrt(4 * 5 / 60), rtol=1e-3)
    assert ranking.level_with_best() == ["relm"]


def test_equal_models_are_not_separated():
    results = made_up("study", UCI, TWELVE[:4], lambda d, m: 70.0)
    assert rank_models(results).p == 1
    assert [test.p for test in compare_drop_pairs(results)] == [1, 1]


def test_a_model_that_failed_somewhere_is_not_ranked():
    ranking = rank_models(made_up("study", UCI[:3], TWELVE[:3], failed=[("german", "elm")]))
    assert set(ranking.ranks.index) == {"drop_elm", "relm"}
    assert ranking.n_datasets == 3
