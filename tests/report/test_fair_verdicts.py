"""No placebo beats its base, and a page gives each pair one verdict."""

from itertools import combinations

import pytest

from elmbench.analysis.statistics import rank_models
from tests.report.runs import (
    build_report,
    cells,
    classes,
    invented,
    numbers,
    printed,
    rescored,
    stored,
    subset,
    tables,
    tree,
)

SETS = [classes(f"set{number}") for number in range(9)]
RIVALS = {f"rival{number}": 0.3 for number in range(10)}


def with_leads(over_base, over_control):
    models = {"mine": tree(base="base")}
    results = invented(
        {"base": 0.3, "mine": 0.3, "mine_control": 0.3} | RIVALS, *SETS, models=models, focus="mine"
    )
    leads = {"base": over_base, "mine_control": over_control}
    return rescored(results, lambda place, model: 80 - leads.get(model, 0) * (1 + place / 10))


@pytest.mark.parametrize(
    ("over_base", "over_control", "verdict"),
    [
        (1, 1, "better"),
        (1, 0, "no clear difference"),
        (1, -1, "no clear difference"),
        (0, 9, "no clear difference"),
        (-1, 1, "worse"),
    ],
)
def test_a_model_beats_its_base_only_if_it_beats_the_control_too(over_base, over_control, verdict):
    results = with_leads(over_base, over_control)
    found = tables(results)
    row = cells(found["focus"])["base"]
    assert row["Verdict"] == verdict
    assert cells(found["against_base"])["mine − base"]["Holm p"] == row["Holm p"]
    assert rank_models(results).differ("base", "mine") == (verdict != "no clear difference")
    assert ("mine beats" in printed(results)) == (verdict == "better")


def test_the_planned_comparison_is_not_corrected_for_the_other_rivals():
    row = cells(tables(with_leads(1, 1))["focus"])["base"]
    assert row["Holm p"] == row["Wilcoxon p"] == "0.004"


def test_no_bar_joins_a_pair_that_the_focus_table_separates():
    sets = [classes(f"set{number}") for number in range(14)]
    results = invented({"mine": 0.3} | RIVALS, *sets, focus="mine")
    # It loses 13 of 14 sets, which survives a correction for ten rivals and not one for 55 pairs.
    results = rescored(results, lambda place, model: 80 + (model == "mine") * (4.5 if place == 0 else -place))
    verdicts = {row["Verdict"] for row in cells(tables(results)["focus"]).values()}
    joined = {pair for clique in rank_models(results).cliques() for pair in combinations(clique, 2)}
    assert verdicts == {"worse"}
    assert joined and not any("mine" in pair for pair in joined)


def test_on_one_dataset_the_control_counts_too():
    errors, models = {"base": 0.6, "mine": 0.1, "mine_control": 0.1}, {"mine": tree(base="base")}
    placebo = invented(errors, classes(n_rows=300), models=models, focus="mine")
    real = invented(errors | {"mine_control": 0.6}, classes(n_rows=300), models=models, focus="mine")
    assert [cells(tables(one)["focus"])["base"]["Verdict"] for one in (placebo, real)] == [
        "no clear difference",
        "better",
    ]


def test_an_exploding_score_is_marked_and_leaves_the_median_alone():
    errors = {"steady": 0.5, "wild": lambda name: 3.0 if name == "set0" else 0.3}
    table = tables(invented(errors, *(numbers(f"set{number}") for number in range(5))))["scores"]
    marked = [
        row[0].text
        for row in table.rows
        for cell in row[1:]
        if any("far worse" in note for note in cell.notes)
    ]
    assert marked == ["set0"]
    assert cells(table)["Mean"]["wild"].startswith("−")
    assert float(cells(table)["Median"]["wild"]) > 0.85


def test_noise_gets_one_table_across_its_levels():
    errors = {"brittle": lambda name: 0.5 if "0.4" in name else 0.0, "steady": 0.0}
    results = invented(errors, *SETS[:3], label_noise=[0, 0.4])
    table = cells(build_report(results).main_table)
    assert table["steady"] == {"Model": "steady", "no noise": "100.00", "40% label noise": "100.00"}
    assert float(table["brittle"]["40% label noise"]) < 65


def test_a_page_about_one_model_carries_no_verdict_on_drop():
    assert build_report(stored("fair")).rulings
    assert not build_report(subset(stored("fair"), focus="svm")).rulings
