import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import elmbench
from elmbench.data.suites import suite_members
from elmbench.papers import delgado, for_index
from elmbench.report.report import write_index
from elmbench.settings.config import CrossValidationConfig
from tests.report.runs import RESULTS, build_report, cells, invented, rescored, stored, subset, tables


def accuracy_tables(results):
    return [table for name, table in tables(results).items() if re.fullmatch("table[2-8]", name)]


def draw_index(runs, folder):
    reports = {name: build_report(results) for name, results in runs.items()}
    write_index(reports, folder, **for_index(reports.values()))


def test_cells_have_the_papers_form():
    second, third, fourth = accuracy_tables(stored("dropelm_uci"))
    (row,) = stored("dropelm_uci").summary.query("case == 'abalone' and model == 'drop_relm'").itertuples()
    shown = cells(second)["Abalone"]
    assert (
        shown["DropRELM"] == f"{row.best_on_test:.2f} ± {row.std:.2f} ({row.p:g})"
        and "(" not in shown["RELM"]
    )
    assert [second.name, third.name, fourth.name] == ["table2", "table3", "table4"]
    assert list(cells(fourth)["Abalone"])[1:] == ["DRELM", "DropDRELM", "GEELM", "DropGEELM"]
    assert "optimistic" in second.caption and not second.remarks


def test_a_subset_of_models_gets_only_its_tables():
    (table,) = accuracy_tables(subset(stored("dropelm_faces"), models=["drop_mcvelm"]))
    assert (table.name, table.full_titles) == ("table7", ["Dataset", "DropMCVELM"])
    assert cells(table)["AR"]["DropMCVELM"] == "no data"


def test_a_changed_protocol_is_named():
    (table,) = accuracy_tables(subset(stored("dropelm_uci"), 1, ["elm"], scale="standard", n_hidden=50))
    assert table.remarks == [
        "This run differs from the paper: n_hidden is 50, not 1000; scale is standard, not none."
    ]


def test_the_page_opens_with_the_distance_from_the_paper_without_plain_elm():
    results = stored("dropelm_uci")
    paper = pd.read_csv(RESULTS / "published/dropelm_accuracy.csv", index_col=["dataset", "model"]).accuracy
    names = list(results.cases)

    def score(at, model):
        return paper[names[at], model] + (30 if model == "elm" else 1.5 if "drop" in model else -0.4)

    results = rescored(results, score, "best_on_test")
    (answer,) = build_report(results).answers
    assert "by 1.00 points on average, without plain ELM" in answer.headline
    assert [fact.figure for fact in answer.facts[::2]] == ["50 of 110", "23 of 60"]
    assert answer.picture and "win by one score and lose by the other" in answer.explanation
    abalone = cells(tables(results)["table2_published"])["Abalone"]
    assert [abalone[f"RELM {part}"] for part in ("ours", "paper", "diff.")] == ["53.87", "54.27", "−0.40"]


@pytest.mark.parametrize("setting", [{"metric": "macro_f1"}, {"data": "orl.mat"}])
def test_another_metric_or_a_users_namesake_is_not_compared_with_the_paper(setting):
    results = subset(stored("dropelm_faces"), 1, **setting)
    assert not {"table6_published", "table10"} & tables(results).keys()
    assert not any("paper" in answer.headline for answer in build_report(results).answers)


def test_quoted_methods_are_marked_beside_our_best():
    results = rescored(stored("dropelm_faces"), lambda at, model: 90 + (model == "mvelm"), "best_on_test")
    rows = cells(tables(results)["table10"])
    assert list(rows["Method [47]"].values())[1:] == ["quoted", "94.35", "94.76", "–"]
    assert list(rows["Our best, best on test"].values())[1:] == ["this run", "91.00", "91.00", "no data"]
    assert rows["That model"]["ORL"] == "MVELM"


def test_the_index_gathers_claims_and_points_to_the_fair_run(tmp_path):
    runs = {"timing": stored("timing"), "a b#": subset(stored("dropelm_faces"), 1)}
    draw_index(runs, tmp_path)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert re.findall(r'class="verdict">(.*?)<', page) == ["holds", "inconclusive", "not run"]
    assert "<h1>The papers, rerun" in page and page.index("points on average") < page.index('id="claims"')
    assert "make fair" in page and 'href="./a%20b%23/report.html"' in page
    draw_index({"timing": stored("timing"), "fair": subset(stored("fair"), 1)}, tmp_path)
    assert "make fair" not in (tmp_path / "index.html").read_text("utf-8")


def test_a_sweep_over_a_users_files_speaks_of_no_paper(tmp_path):
    draw_index({name: invented({"mine": 0.1}, data=name) for name in ("a.csv", "b.csv")}, tmp_path)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "b.csv" in page and not re.search("paper|verdict is|Drop", page)


def test_nothing_below_the_papers_looks_at_an_experiments_name():
    package = Path(elmbench.__file__).parent
    for path in [
        *package.glob("report/**/*.py"),
        *package.glob("report/templates/*"),
        *package.glob("analysis/*.py"),
    ]:
        assert not re.search(
            r"""config(\["name"\]|\.name)\b|config\["name"\]|dropelm_""", path.read_text("utf-8")
        ), path


@pytest.fixture(scope="module")
def rerun():
    """Our LDA scores 2 points above the published one, and 3 above its own corrected score."""
    names = ["balloons", "lenses", "trains"]
    datasets = [suite_members("uci")[name]() for name in names]
    cv = CrossValidationConfig(repeats=1, resamples=50, given_splits=True)
    results = invented({"lda": 0.2, "mine": 0.2}, *datasets, name="delgado", cv=cv, stored_baselines=False)
    lda = delgado.published().loc[names, "lda_R"].to_numpy()
    results = rescored(results, lambda at, model: lda[at] + 2 if model == "lda" else 101, "given_splits")
    return rescored(results, lambda at, model: lda[at] - 1), names


def test_the_published_table_is_whole():
    table = delgado.published()
    assert table.shape == (85, 179) and set(table.index) == set(suite_members("uci"))
    assert set(delgado.PUBLISHED_COLUMNS.values()) <= set(table.columns)


def test_our_models_stand_beside_the_studys_columns(rerun, tmp_path):
    results, names = rerun
    rows = cells(tables(results)["delgado"])
    assert [rows["lda"][title] for title in ("Mean difference", "Ours minus corrected")] == ["+2.00", "+3.00"]
    assert (rows["mine"]["Published"], rows["mine"]["Place"]) == ("–", "1")

    scores = delgado.published().loc[names].to_numpy()
    scores = np.c_[scores, (delgado.published().loc[names, "lda_R"] + 2).round(1)]
    ahead = [[np.sum(row > own) + (np.sum(row == own) - 1) / 2 for own in row] for row in scores]
    shares = np.where(np.isnan(scores), np.nan, ahead / (np.isfinite(scores).sum(axis=1, keepdims=True) - 1))
    shares = np.nanmean(shares[:, np.isfinite(shares).any(axis=0)], axis=0)
    assert int(rows["lda"]["Place"]) == 1 + np.sum(shares < shares[-1] - 1e-12)

    build_report(results).write(tmp_path)
    assert "published mean for 0 of 1 model." in (tmp_path / "report.html").read_text("utf-8")


def test_a_users_namesake_is_not_set_beside_the_study(rerun):
    results, _ = rerun
    cases = {case: replace(info, origin="lenses.csv") for case, info in results.cases.items()}
    assert "delgado" not in tables(replace(results, cases=cases))


@pytest.mark.parametrize("others", [[], ["lenses", "trains"]])
def test_results_that_hold_a_withdrawn_dataset_open_whole(rerun, others):
    results, _ = rerun
    summary = results.summary.replace("balloons", "pima").query("case in @others or case == 'pima'")
    cases = {name: results.cases[name] for name in others}
    cases["pima"] = replace(results.cases["balloons"], dataset="pima", title="pima")
    results = replace(results, cases=cases, summary=summary)
    found = tables(results)
    assert "pima" in "".join([found["scores"].title, *cells(found["scores"])])
    if others:
        assert cells(found["delgado_published"])["pima"]["lda published"] == "–"
        assert cells(found["delgado"])["lda"]["Mean difference"] == "+2.00"
