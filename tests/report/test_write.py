import csv
import json
import re
import subprocess
import sys

import pytest

from elmbench.analysis.results import load_results, save_results
from elmbench.report.answer import answer
from elmbench.report.canvas import slug
from elmbench.report.score_figures import grid_picture
from elmbench.report.terminal import terminal_summary
from elmbench.report.view import View
from elmbench.report.write import write_index, write_report
from tests.report.made_up import MASKS, OELM, PAPER_GRID, TWELVE, UCI, made_up, made_up_timing

ONE_POINT = {name: values[:1] for name, values in PAPER_GRID.items()}
RUNS = {
    "one point": (lambda: made_up(models=["drop_relm"], grid=ONE_POINT), {"scores", "grid-iris"}),
    "foreign model": (lambda: made_up("fair", models=["svm"]), {"scores", "confusion-iris"}),
    "no c": (
        lambda: made_up("dropelm_uci", models=["drop_elm"]),
        {"table2", "table2_published", "grid-iris"},
    ),
    "no data": (
        lambda: made_up("dropelm_faces", ["ar", "bu"], unavailable=["ar", "bu"]),
        {"table6", "table9"},
    ),
    "all failed": (lambda: made_up(models=["elm"], failed=[("iris", "elm")]), {"scores"}),
    "each failed once": (
        lambda: made_up("study", ["a", "b"], ["elm", "svm"], failed=[("a", "elm"), ("b", "svm")]),
        {"scores", "best_on_test"},
    ),
    "100 classes": (lambda: made_up(models=["elm"], classes=list(map(str, range(100)))), {"confusion-iris"}),
    "ranks": (lambda: made_up("study", UCI[:5], ["elm", "relm", "svm"], nested=True), {"ranks", "nested"}),
    "timing": (made_up_timing, {"table5"}),
    "timing one model": (lambda: made_up_timing(models=["drop_relm"]), {"table5"}),
    "oelm": (
        lambda: made_up(
            "oelm", ["orl", "usps"], OELM, unavailable=["usps"], sizes=[2, 4], scales=["range", "unit"]
        ),
        {"oelm", "oelm_certificate", "samples_per_class", "oelm_convergence"},
    ),
    "oelm without oelm": (lambda: made_up("oelm", models=["relm"], sizes=[2]), {"samples_per_class"}),
    "masks": (lambda: made_up("masks", models=MASKS), {"masks", "masks_penalty", "masks_time"}),
    "masks without limit": (lambda: made_up("masks", models=["dropout_10"]), {"masks"}),
}


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("run", RUNS)
def test_any_run_is_drawn_from_its_stored_results(run, tmp_path):
    make, expected = RUNS[run]
    save_results(make(), tmp_path)
    results = load_results(tmp_path)
    write_report(results, tmp_path)
    assert expected <= {path.stem for path in tmp_path.glob("*/*")}
    page = (tmp_path / "report.html").read_text("utf-8")
    linked = set(re.findall(r'href="((?:tables|figures)/[^"]*)"', page))
    assert linked == {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")}
    text = re.sub(r'src="[^"]*"', "", page) + terminal_summary(results)
    assert not re.search(r"\b(nan|None)\b", text)


def test_summary_is_unrounded_and_empty_where_nothing_was_computed(tmp_path):
    write_report(made_up(datasets=["=1+1"], models=["relm"], score=lambda d, m: 200 / 3), tmp_path)
    with (tmp_path / "summary.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["dataset"], float(row["corrected"]), row["nested"], row["lam"]) == ("'=1+1", 200 / 3, "", "")
    provenance = json.loads((tmp_path / "provenance.json").read_text("utf-8"))
    assert provenance["data"]["=1+1"]["sha256"] == "ab12" * 16
    assert provenance["config"]["cv"]["folds"] == 5 and provenance["numpy"] == "2.0"


def test_redrawing_changes_nothing_and_spares_other_files(tmp_path):
    results = made_up("dropelm_uci", models=TWELVE[:2])
    write_report(results, tmp_path)
    (tmp_path / "tables" / "mine.tex").write_text("mine")
    before = files(tmp_path)
    save_results(results, tmp_path / "stored")
    write_report(load_results(tmp_path / "stored"), tmp_path)
    assert before.items() <= files(tmp_path).items()


def test_names_never_steer_a_path_or_a_figure(tmp_path):
    names = ["../../up", "$\\nonsense$"]
    write_report(
        made_up(datasets=names, models=["drop_relm", "$\\frac$"], classes=["$\\a$", "數"]), tmp_path / "a/b"
    )
    assert {name.rsplit("/", 1)[0] for name in files(tmp_path)} == {"a/b", "a/b/tables", "a/b/figures"}
    alike = ["a b", "a-b", "A-b", "a/b", "é", "è", "", "x" * 300, "x" * 301]
    assert len(set(map(slug, alike))) == len(alike)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,50}", slug(name)) for name in alike)


def test_the_answer_names_the_best_its_equals_and_a_cheaper_one():
    scores = {"elm": 70, "relm": 79.5, "drop_relm": 80}
    found = answer(View(made_up(models=list(scores), score=lambda d, m: scores[m])))
    expect, sure, cost = found.facts
    assert found.headline == "Use DropRELM with c=1, lam=1, p=0.5."
    assert (expect.figure, sure.figure, cost.figure) == ("80.0%", "1 of 2", "882 ms")
    assert "from RELM." in sure.text and "RELM takes 14 ms" in cost.text


@pytest.mark.parametrize("datasets", [UCI[:1], UCI[:2]])
def test_no_model_is_recommended_at_the_majority_rate(datasets):
    summary = terminal_summary(made_up(datasets=datasets, score=lambda d, m: 34.0))
    assert "No model clearly beats" in summary and "Use " not in summary


def test_few_datasets_are_said_to_be_too_few():
    assert "Too few datasets to conclude anything" in answer(View(made_up(datasets=UCI[:3]))).facts[1].text


def test_the_index_gathers_claims_and_points_to_the_fair_run(tmp_path):
    runs = {"timing": made_up_timing(overhead=0.5), "a b#": made_up("masks", models=MASKS)}
    write_index(runs, tmp_path)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert re.findall(r'class="verdict">(.*?)<', page) == ["fails", "inconclusive", "inconclusive", "not run"]
    assert "make fair" in page and 'href="./a%20b%23/report.html"' in page
    write_index(runs | {"fair": made_up("fair")}, tmp_path)
    assert "make fair" not in (tmp_path / "index.html").read_text("utf-8")


def test_one_dataset_loads_no_slow_library(tmp_path):
    save_results(made_up(), tmp_path)
    script = (
        "import sys, pathlib\n"
        "from elmbench.analysis.results import load_results\n"
        "from elmbench.report.write import write_report\n"
        "write_report(load_results(pathlib.Path()), pathlib.Path())\n"
        "print({'scipy.stats', 'scikit_posthocs', 'matplotlib.pyplot', 'sklearn'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"


@pytest.mark.filterwarnings("error")
def test_points_that_could_not_be_solved_are_noted_and_left_blank(tmp_path):
    results = made_up(models=["drop_relm"])
    results.points.loc[results.points["c"] == 1000, "score"] = float("nan")
    results.summary["n_failed_points"] = 63
    write_report(results, tmp_path)
    assert "could not be solved" in (tmp_path / "tables" / "scores.md").read_text("utf-8")
    assert (tmp_path / "figures" / "grid-iris.pdf").exists()


def test_another_estimators_p_is_not_drawn_as_a_keep_probability():
    results = made_up(models=["neighbours"])
    results.config["model"]["neighbours"]["estimator"] = "sklearn.neighbors.KNeighborsClassifier"
    results.summary["p"] = results.points["p"] = 2.0
    assert grid_picture(View(results), "iris") is None
