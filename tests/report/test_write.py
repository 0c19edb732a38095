import csv
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from elmbench.analysis.results import load_results, save_results
from elmbench.report.canvas import Picture
from elmbench.report.report import HASHES, write_unless_edited
from elmbench.report.wording import slug
from scripts.reference import as_baselines
from tests.lab import TINY
from tests.report.runs import build_report, classes, invented, numbers, stored, subset, tree
from tests.samples import messy_table

MINE = {"mine": tree(max_depth=[1, 3], splitter=["best", "random"], max_features=[None, 1])}
RUNS = {
    "no c": (
        lambda: subset(stored("dropelm_uci"), 1, ["drop_elm"]),
        {"table2", "table2_published", "sensitivity"},
    ),
    "heat map": (
        lambda: subset(stored("fair"), 1, ["drop_relm"]),
        {"scores", "grid-abalone", "classes-abalone"},
    ),
    "no data": (
        lambda: replace(
            stored("dropelm_faces"),
            cases={"ar": stored("dropelm_faces").cases["ar"]},
            summary=stored("dropelm_faces").summary.query("case == 'ar'"),
        ),
        {"table6", "table10"},
    ),
    "all failed": (lambda: invented({"one": None}), {"scores"}),
    "each failed once": (
        lambda: invented(
            {"a": {"x": None, "y": 0.1}.get, "b": {"x": 0.1, "y": None}.get}, *map(classes, "xy"), focus="a"
        ),
        {"scores", "best_on_test", "focus"},
    ),
    "100 classes": (
        lambda: invented({"one": 0.1}, classes(names=list(map(str, range(100))), n_rows=500)),
        {"confusion-data"},
    ),
    "focus": (
        lambda: invented(
            {"mine": 0.1, "other": 0.2}, *map(classes, "abcd"), models=MINE, focus="mine", nested=True
        ),
        {"focus", "ranks", "best_rival", "score_against_time", "sensitivity", "nested", "datasets"},
    ),
    "regression": (
        lambda: invented({"mine": 0.1, "wild": 1e6}, numbers(), models=MINE, metric="rmse", focus="mine"),
        {"predicted-data", "sensitivity", "score_against_time"},
    ),
    "stored scores": (
        lambda: as_baselines(invented({"one": 0.1, "two": 0.2}, numbers(), focus="one")),
        {"focus"},
    ),
    "timing one model": (lambda: subset(stored("timing"), models=["drop_relm"]), {"table5"}),
    "oelm": (lambda: stored("oelm"), {"oelm", "oelm_certificate", "samples_per_class", "oelm_convergence"}),
    "oelm without oelm": (lambda: subset(stored("oelm"), 4, ["oelm_ridge"]), {"samples_per_class"}),
    "masks": (lambda: stored("masks"), {"masks", "masks_penalty", "masks_time"}),
    "masks without limit": (lambda: subset(stored("masks"), models=["dropout_10"]), {"masks"}),
}


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def unrendered(monkeypatch):
    """Figures are drawn but not turned into files, which takes most of the time."""

    def blank(picture):
        picture.figure()
        return {"png": bytes(24), "pdf": b""}

    monkeypatch.setattr(Picture, "files", property(blank))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("run", RUNS)
def test_any_run_is_drawn_from_its_stored_results(run, tmp_path, unrendered):
    make, expected = RUNS[run]
    save_results(make(), tmp_path)
    report = build_report(load_results(tmp_path))
    assert report.write(tmp_path) == []
    assert expected <= {path.stem for path in tmp_path.glob("*/*")}
    page = (tmp_path / "report.html").read_text("utf-8")
    linked = set(re.findall(r'href="((?:tables|figures)/[^"]*)"', page))
    assert linked == {name for name in files(tmp_path) if "/" in name}
    page = re.sub(r"(?s)<strong>Chosen parameters.*?</table>", "", page)  # a parameter may well be None
    assert not re.search(r"(?<!=)\b(nan|None|inf)\b", page + report.terminal_summary() + report.table_html())


def test_many_datasets_get_no_figures_of_their_own():
    def names(n_datasets):
        sections = build_report(subset(stored("fair"), n_datasets, ["relm", "svm"])).sections
        return [item.name for section in sections for item in section.files()]

    assert "confusion-abalone" in names(3) and "confusion-abalone" not in names(4)


def test_the_rank_diagram_is_legible_with_25_models():
    errors = {f"A model with a long name, {index}": index / 50 for index in range(25)}
    figure = build_report(invented(errors, classes("a"), classes("b"))).plot()
    boxes = [text.get_window_extent() for text in figure.axes[0].get_yticklabels()]
    assert figure.get_figwidth() <= 3.4
    assert len(boxes) == 25 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.padded(3).contains(*corner) for box in boxes for corner in box.corners())
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_summary_is_unrounded_and_empty_where_nothing_was_computed(tmp_path, unrendered):
    results = invented({"only": 0.2}, classes("=NOW()"))
    build_report(results).write(tmp_path)
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["dataset"], row["nested"], row["lam"]) == ("'=NOW()", "", "")
    assert float(row["corrected"]) == results.summary.corrected[0]
    provenance = json.loads((tmp_path / "provenance.json").read_text("utf-8"))
    assert provenance["data"]["=NOW()"]["sha256"] == classes().digest
    assert provenance["config"]["cv"]["folds"] == 5 and provenance["numpy"] == "2.0"


def test_redrawing_changes_nothing_and_spares_other_files(tmp_path):
    results = invented({"only": 0.2})
    build_report(results).write(tmp_path)
    (tmp_path / "tables" / "mine.tex").write_text("mine")
    before = files(tmp_path)
    save_results(results, tmp_path / "stored")
    build_report(load_results(tmp_path / "stored")).write(tmp_path)
    assert before.items() <= files(tmp_path).items()


def test_an_edited_table_stays_and_the_others_are_replaced(tmp_path, unrendered):
    build_report(invented({"first": 0.2})).write(tmp_path)
    (tmp_path / "tables/scores.tex").write_text("my caption")
    for model in ("second", "third"):
        (line,) = build_report(invented({model: 0.2})).write(tmp_path)
        written = files(tmp_path)
        assert written["tables/scores.tex"] == b"my caption"
        assert all(model.encode() in written[f"tables/scores.{end}"] for end in ("new.tex", "md"))
        assert (
            "tables/scores.tex" in line
            and "tables/scores.new.tex" in line
            and b"scores.new" in written["report.html"]
        )


def test_a_file_of_unknown_history_or_an_edited_new_version_stays_too(tmp_path):
    write_unless_edited(tmp_path, {"a.tex": b"1", "b.tex": b"same"})
    (tmp_path / HASHES).unlink()
    (tmp_path / "a.new.tex").write_text("mine")
    (line,) = write_unless_edited(tmp_path, {"a.tex": b"2", "b.tex": b"same"})
    assert [files(tmp_path)[name] for name in ("a.tex", "a.new.tex", "a.new.new.tex")] == [
        b"1",
        b"mine",
        b"2",
    ]
    assert "b.tex" not in line


@pytest.mark.filterwarnings("error")
def test_names_never_steer_a_path_or_a_figure(tmp_path):
    datasets = [classes(name, ["$\\a$", "數"]) for name in ("../../up", "$\\nonsense$")]
    build_report(invented({"$\\frac$": 0.1}, *datasets)).write(tmp_path / "a/b")
    assert {name.rsplit("/", 1)[0] for name in files(tmp_path)} == {"a/b", "a/b/tables", "a/b/figures"}
    alike = ["a b", "a-b", "A-b", "a/b", "é", "è", "", "x" * 300, "x" * 301]
    assert len(set(map(slug, alike))) == len(alike)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,50}", slug(name)) for name in alike)


def test_a_wild_model_does_not_flatten_the_plot():
    figure = build_report(invented({"good": 0.3, "wild": 1e6}, numbers())).plot()
    assert np.ptp(figure.axes[0].get_xlim()) < 2


def mailed(folder):
    return "".join((folder / name).read_text("utf-8") for name in ("report.html", "provenance.json"))


def test_the_report_on_a_users_file_names_its_columns_and_no_folder(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private") / "my secrets"
    folder.mkdir()
    messy_table(80, 0).assign(patient=np.arange(80) // 4).to_csv(folder / "my.csv", index=False)
    lab.run(f"data={folder / 'my.csv'}", "target=churn", "model=relm", *TINY, f"output_dir={folder / 'run'}")
    text = mailed(folder / "run")
    assert "secrets" not in text and str(folder.parents[1]) not in text
    assert "The label is “churn”. Rows are grouped by “patient”. Dropped columns: “customer_id”" in text


def test_a_missing_dataset_is_reported_without_its_folder(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    lab.run(
        "experiment=dropelm_faces",
        "+dataset=iris",
        "model=relm",
        *TINY,
        f"data_dir={folder}",
        "output_dir=run",
    )
    text = mailed(lab.folder / "run")
    assert "were not available" in text and str(folder.parent) not in text


def test_a_rerun_and_a_redraw_both_keep_an_edited_table_and_say_so(lab):
    words = ["dataset=iris", "model=relm", *TINY, "output_dir=run"]
    assert "edited" not in lab.run(*words).stdout
    lab.write("run/tables/scores.tex", "my caption")
    for again in (words, ["report", "run"]):
        assert "tables/scores.new.tex" in lab.run(*again).stdout
        assert (lab.folder / "run/tables/scores.tex").read_text() == "my caption"


def test_the_page_shows_how_to_use_a_saved_model_only(tmp_path, unrendered):
    results = invented({"only": 0.1})
    build_report(results).write(tmp_path)
    assert "elmbench predict" not in mailed(tmp_path)
    results.cases["data"] = replace(results.cases["data"], code="model = Tree() if 1 < 2 else None")
    build_report(results).write(tmp_path)
    assert "elmbench predict RUN new.csv" in mailed(tmp_path) and "Tree() if 1 &lt; 2" in mailed(tmp_path)


def test_drawing_loads_no_slow_library():
    script = "import sys, elmbench.papers; print({'scipy.stats', 'matplotlib.pyplot', 'sklearn'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_files_that_a_rerun_no_longer_writes_are_kept_and_named(tmp_path):
    assert write_unless_edited(tmp_path, {"tables/focus.tex": b"1", "tables/scores.tex": b"2"}) == []
    [line] = write_unless_edited(tmp_path, {"tables/scores.tex": b"3"})
    assert line.endswith("no part of this one: tables/focus.")
    assert (tmp_path / "tables/focus.tex").exists()
