import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from elmbench.analysis.statistics import (
    PairTest,
    Ranking,
    compare_pairs,
    fewest_for_wilcoxon,
    friedman,
    holm,
    rank_models,
    wilcoxon,
)
from tests.report.runs import invented, numbers, rescored, stored, subset

FOUR = ["elm", "drop_elm", "relm", "drop_relm"]


@pytest.mark.parametrize("seed", range(10))
def test_wilcoxon_p_is_the_share_of_sign_patterns_as_extreme(seed):
    differences = np.random.default_rng(seed).integers(-2, 5, 9) / 4  # with ties and zeros
    untied = differences[differences != 0]
    ranks = stats.rankdata(abs(untied))
    observed = np.sign(untied) @ ranks
    p, favours = wilcoxon(differences)
    assert_allclose(
        p, np.mean([abs(signs @ ranks) >= abs(observed) for signs in product([-1, 1], repeat=len(ranks))])
    )
    assert favours == (observed > 0)


def test_wilcoxon_is_scipys_exact_test_where_nothing_ties():
    differences = np.random.default_rng(0).normal(0.3, size=86)
    assert_allclose(wilcoxon(differences)[0], stats.wilcoxon(differences, method="exact").pvalue)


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


def test_a_comparison_counts_ties_and_gives_students_interval():
    gains = [1.0, 0.001, -0.5, 2.0]
    results = rescored(subset(stored("fair"), 4), lambda at, model: 70 + gains[at] * (model == "drop_relm"))
    (found,) = compare_pairs(results, [("drop_relm", "relm")])
    assert (found.wins, found.ties, found.losses, found.is_tested) == (2, 1, 1, False)
    assert_allclose((found.low, found.high), stats.ttest_1samp([1, 0, -0.5, 2], 0).confidence_interval())


def test_cases_of_one_dataset_count_once():
    results = subset(stored("oelm"), 2)
    (test,) = compare_pairs(results, [("oelm", "oelm_ridge")])
    assert len(results.cases) == 16 and test.n_datasets == rank_models(results).n_datasets == 2
    assert math.isnan(test.p) and math.isnan(test.low)


@pytest.mark.parametrize("seed", range(3))
def test_friedman_is_scipys_with_ties(seed):
    points = pd.DataFrame(np.random.default_rng(seed).integers(4, size=(12, 5)))
    assert_allclose(friedman(points)["chi2_p"], stats.friedmanchisquare(*points.to_numpy().T).pvalue)


def test_a_clean_order_gives_whole_ranks_and_separates_every_pair():
    ranking = rank_models(
        rescored(subset(stored("fair"), models=FOUR), lambda at, m: 60 + at + FOUR.index(m))
    )
    assert ranking.ranks.to_dict() == dict(zip(FOUR, [4, 3, 2, 1], strict=True))
    for (model, rival), test in ranking.tests.items():  # two pairs of Drop and its base, and four others
        assert (
            test.p_holm
            == (2 if model.removeprefix("drop_") == rival.removeprefix("drop_") else 4) * 2 / 2**10
        )
    assert ranking.level_with_best() == ranking.cliques() == []


def test_equal_models_are_not_separated():
    ranking = rank_models(rescored(subset(stored("fair"), models=FOUR), lambda at, model: 70))
    assert ranking.cliques() == [FOUR]


@pytest.mark.parametrize("seed", range(10))
def test_cliques_are_the_longest_runs_without_a_significant_pair(seed):
    rng, models = np.random.default_rng(seed), list("abcdefg")
    tests = {
        pair: PairTest(*pair, 0, 0, 0, 0.0, p_holm=float(rng.random() > 0.2))
        for pair in combinations(models, 2)
    }
    ranking = Ranking(pd.Series(range(7), models), pd.Series(), 0, tests)
    runs = ["".join(models[start:end]) for start, end in combinations(range(8), 2) if end > start + 1]
    runs = [run for run in runs if not any(ranking.differ(*pair) for pair in combinations(run, 2))]
    longest = [run for run in runs if not any(run in other and run != other for other in runs)]
    assert list(map("".join, ranking.cliques())) == longest


@pytest.mark.parametrize(("n_failures", "is_ranked"), [(1, True), (5, True), (6, False)])
def test_a_model_that_fails_on_some_datasets_keeps_its_place_on_the_others(n_failures, is_ranked):
    def score(at, model):
        return math.nan if model == "drop_relm" and at < n_failures else 60 + FOUR.index(model)

    ranking = rank_models(rescored(subset(stored("fair"), models=FOUR), score))
    assert ranking.ranks.get("drop_relm") == (1 if is_ranked else None)
    assert ranking.ranks["elm"] == len(ranking.ranks) and ranking.counts["elm"] == 10


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_the_targets_unit_moves_no_comparison(metric):
    def compared(unit):
        results = invented(
            {"good": 0.2, "bad": 0.6}, numbers("a"), numbers("b"), numbers("c", unit), metric=metric
        )
        assert list(rank_models(results).ranks.index) == ["good", "bad"]
        return compare_pairs(results, [("good", "bad")])[0]

    plain, scaled = compared(1), compared(1e6)
    assert plain.wins == scaled.wins == 3
    assert_allclose((plain.mean, plain.low), (scaled.mean, scaled.low), atol=0.02)


def test_the_rank_statistics_follow_demsars_formulas():
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(14, 4)) + np.arange(4) / 3)
    found, ranks = friedman(points), points.rank(axis="columns").mean()
    chi2 = 12 * 14 / (4 * 5) * ((ranks**2).sum() - 4 * 25 / 4)
    f = 13 * chi2 / (14 * 3 - chi2)
    assert_allclose([found["chi2"], found["f"], found["f_p"]], [chi2, f, stats.f.sf(f, 3, 39)])
    assert found["critical_difference"] == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
