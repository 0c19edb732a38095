import pytest

from elmbench.analysis.claims import judge
from tests.report.made_up import MASKS, OELM, TWELVE, UCI, made_up, made_up_timing


def favouring(models, by):
    """Scores that put `models` ahead by about `by`, a little more on each next dataset."""
    return lambda dataset, model: 70 + (model in models) * by * (1 + UCI.index(dataset) / 20)


def verdicts(results):
    return [claim.verdict for claim in judge(results)]


DROPS = TWELVE[1::2]


@pytest.mark.parametrize(
    ("n_datasets", "by", "verdict"),
    [(8, 1, "holds"), (7, 1, "inconclusive"), (8, -1, "fails"), (7, -1, "inconclusive"), (8, 0, "fails")],
)
def test_drop_needs_a_significant_gain(n_datasets, by, verdict):
    assert verdicts(made_up("dropelm_uci", UCI[:n_datasets], score=favouring(DROPS, by))) == [verdict]


def test_mixed_gains_are_inconclusive():
    results = made_up("fair", UCI, score=lambda d, m: 70 + (m in DROPS) * (UCI.index(d) - 4.3))
    assert verdicts(results) == ["inconclusive"]


def test_one_variant_that_loses_refutes_the_claim():
    (claim,) = judge(made_up("fair", UCI, score=favouring([*DROPS[:-1], "geelm"], 1)))
    assert [finding.verdict for finding in claim.findings] == ["holds"] * 5 + ["fails"]
    assert claim.verdict == "fails"


def test_the_claim_on_each_variant_needs_each_variant():
    (claim,) = judge(made_up("fair", UCI, TWELVE[:4], favouring(DROPS, 1)))
    assert claim.verdict == "inconclusive" and "drop_geelm" in claim.lacks


def test_best_on_test_never_decides_a_verdict():
    results = made_up("dropelm_uci", UCI, score=favouring(DROPS, -1))
    results.summary.loc[results.summary["model"].isin(DROPS), "best_on_test"] += 10
    assert verdicts(results) == ["fails"]


@pytest.mark.parametrize(
    ("overhead", "spread", "verdict"),
    [(0.05, 0.01, "holds"), (0.3, 0.01, "fails"), (0.15, 0.1, "inconclusive")],
)
def test_cost_fails_only_beyond_the_noise(overhead, spread, verdict):
    assert verdicts(made_up_timing(overhead, spread)) == [verdict]


def test_plain_elm_does_not_count_towards_the_cost():
    results = made_up_timing()
    results.timings.loc[results.timings["model"] == "drop_elm", ["seconds", "fastest", "slowest"]] = 9.0
    assert verdicts(results) == ["holds"]


@pytest.mark.parametrize(
    ("models", "by", "expected"),
    [
        (["dropout_100", "dropout_1000"], -0.1, ["holds", "holds"]),
        (["dropout_100"], -2, ["fails", "holds"]),
        (["dropconnect_1000"], 2, ["holds", "fails"]),
        (["dropout_100", "dropout_1000"], -0.47, ["inconclusive", "inconclusive"]),
    ],
)
def test_masks_are_judged_by_equivalence(models, by, expected):
    assert verdicts(made_up("masks", UCI[:4], MASKS, favouring(models, by))) == expected


@pytest.mark.parametrize(
    ("n_datasets", "by", "verdict"), [(3, 2, "holds"), (3, -2, "fails"), (2, 2, "inconclusive")]
)
def test_oelm_is_judged_over_datasets_not_splits(n_datasets, by, verdict):
    results = made_up("oelm", UCI[:n_datasets], OELM, favouring(["oelm"], by), sizes=[2, 4, 6])
    assert verdicts(results) == [verdict]


def test_a_study_has_no_claims():
    assert judge(made_up("study", UCI)) == []
