from dataclasses import replace

import pytest

from tests.report.runs import build_report, cells, rescored, stored, subset

DROPS = [f"drop_{variant}" for variant in ("elm", "relm", "mvelm", "mcvelm", "drelm", "geelm")]


def favouring(results, models, by):
    """Scores that put `models` ahead by about `by`, a little more on each next dataset."""
    return rescored(results, lambda at, model: 70 + (model in models) * by * (1 + at / 20))


def drop_ruling(results):
    (ruling,) = build_report(results).rulings
    return ruling


def verdicts(ruling):
    return [row["Verdict"] for row in cells(ruling.evidence).values()]


@pytest.mark.parametrize(
    ("n_datasets", "by", "verdict"),
    [
        (8, 1, "holds"),
        (7, 1, "inconclusive"),
        (8, -1, "fails"),
        (7, -1, "inconclusive"),
        (8, 0, "fails"),
        (7, 0, "inconclusive"),
    ],
)
def test_drop_needs_a_p_value_and_its_rule_says_so(n_datasets, by, verdict):
    ruling = drop_ruling(favouring(subset(stored("fair"), n_datasets), DROPS, by))
    assert ruling.verdict == verdict
    assert "only if it has a p-value, which takes 8 datasets" in ruling.evidence.caption


def test_mixed_gains_are_inconclusive():
    results = rescored(stored("fair"), lambda at, model: 70 + (model in DROPS) * (at - 4.3))
    assert drop_ruling(results).verdict == "inconclusive"


def test_one_variant_that_loses_refutes_the_claim():
    ruling = drop_ruling(favouring(stored("fair"), [*DROPS[:-1], "geelm"], 1))
    assert (verdicts(ruling), ruling.verdict) == (["holds"] * 5 + ["fails"], "fails")


def test_the_claim_on_each_variant_needs_each_variant():
    ruling = drop_ruling(favouring(subset(stored("fair"), models=["relm", "drop_relm"]), DROPS, 1))
    assert ruling.verdict == "inconclusive" and "drop_geelm" in ruling.summary


def test_best_on_test_never_decides_a_verdict():
    results = rescored(favouring(stored("fair"), DROPS, -1), lambda at, m: 80 + (m in DROPS), "best_on_test")
    assert drop_ruling(results).verdict == "fails"


def test_the_fields_benchmark_judges_drop_on_rvfl_too():
    fair, names = stored("fair"), {"svm": "rvfl", "forest": "drop_rvfl"}
    models = {names.get(name, name): model | {"title": None} for name, model in fair.config["model"].items()}
    summary = fair.summary.replace({"model": names})
    field = replace(fair, config=fair.config | {"name": "field", "model": models}, summary=summary)
    ruling = drop_ruling(favouring(field, [*DROPS, "rvfl"], 1))
    assert cells(ruling.evidence)["drop_rvfl − rvfl"]["Verdict"] == ruling.verdict == "fails"
    assert verdicts(ruling).count("holds") == 6 and "RVFL" in ruling.statement


def timed(overhead, spread):
    """Base models take a second and Drop models `overhead` more, but for DropELM. Runs vary by `spread`."""
    timings = stored("timing").timings
    seconds = 1 + overhead * timings.model.isin(DROPS) + 8 * (timings.model == "drop_elm")
    timings = timings.assign(seconds=seconds, fastest=seconds - spread, slowest=seconds + spread)
    return replace(stored("timing"), timings=timings)


@pytest.mark.parametrize(
    ("overhead", "spread", "verdict"),
    [(0.05, 0.01, "holds"), (0.3, 0.01, "fails"), (0.15, 0.1, "inconclusive")],
)
def test_cost_fails_only_beyond_the_noise_and_plain_elm_does_not_count(overhead, spread, verdict):
    assert [ruling.verdict for ruling in build_report(timed(overhead, spread)).rulings] == [verdict]


def test_timings_give_the_overhead_and_name_the_grid_point():
    table = build_report(timed(0.25, 0)).main_table
    assert list(cells(table)["DropMVELM"].values())[1:5] == ["1.2500", "+25.0%", "1.1897", "+1.0%"]
    assert "c = 1, λ = 1 and p = 0.5" in table.caption and "i7-4790" in table.remarks[-1]
    assert [row[0].text for row in table.rows if row[0].notes] == ["DropELM"]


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
    rulings = build_report(favouring(stored("masks"), models, by)).rulings
    assert [ruling.verdict for ruling in rulings] == expected


@pytest.mark.parametrize(
    ("n_datasets", "by", "verdict"), [(3, 2, "holds"), (3, -2, "fails"), (2, 2, "inconclusive")]
)
def test_oelm_is_judged_over_datasets_not_splits(n_datasets, by, verdict):
    results = favouring(subset(stored("oelm"), n_datasets), ["oelm"], by)
    assert [ruling.verdict for ruling in build_report(results).rulings] == [verdict]


def test_a_study_has_no_claims():
    assert build_report(subset(stored("fair"), 2, name="study")).rulings == []
