"""Earlier runs serve again: as stored scores, as a smaller report, and for a co-author's check."""

import shutil

import pytest

from elmbench.analysis.results import load_results
from elmbench.cli.compose import compose_config
from tests.lab import MINE, N_FOLDS, TINY, Lab

RUN = [MINE, "dataset=[iris,tae]", *TINY, "grid.r=0.01", "cache=false", "n_jobs=1"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("reuse"))
    lab.write("mine/private.csv", "a,b\n1,2\n")
    lab.run(*RUN, "model=[relm,drop_relm,probe]", "output_dir=first run")
    assert len(lab.take_calls()) > 2 * N_FOLDS
    return lab


def test_an_earlier_run_lends_the_scores_whose_data_splits_and_code_match(lab):
    words = [*RUN[1:], "model=[probe,relm,mvelm]", "stored_baselines=[first run]"]
    later, first = lab.compute(*words), load_results(lab.folder / "first run")
    assert len(lab.take_calls()) == 2  # one fold of each dataset
    assert later.summary.groupby("model").stored.all().to_dict() == {
        "mvelm": False,
        "probe": True,
        "relm": True,
    }
    assert (
        later.points.query("model == 'probe'").score.tolist()
        == first.points.query("model == 'probe'").score.tolist()
    )
    assert later.timings.query("model == 'mvelm'").seconds.gt(0).tolist() == [True, True]
    assert "no effect" in lab.run(MINE, *words, "seed=1", status=1).stderr

    source = (lab.mine / "probe.py").read_text()
    lab.write("mine/probe.py", source.replace("/ 10", "/ 20"))
    assert not lab.compute(*words).summary.query("model == 'probe'").stored.any()
    lab.write("mine/probe.py", source)


def test_report_shows_a_part_of_a_run_and_loses_nothing(lab):
    def shown(*words):
        lab.run("report", "first run", *words)
        return [(row["dataset"], row["model"]) for row in lab.rows("first run")]

    assert shown("model=[relm,drop_relm]", "data=tae", "focus=drop_relm") == [
        ("tae", "relm"),
        ("tae", "drop_relm"),
    ]
    assert r"\caption[DropRELM against each rival]" in (lab.folder / "first run/tables/focus.tex").read_text(
        "utf-8"
    )
    assert r"\label{tab:first-run:focus}" in (lab.folder / "first run/tables/focus.tex").read_text("utf-8")
    assert len(shown()) == 6
    for word in ("model=rlem", "data=heart", "focus=svm", "seed=1"):
        assert "unknown" in lab.run("report", "first run", word, status=1).stderr


def test_a_page_about_the_users_model_has_what_reviewers_ask_for(lab):
    lab.run("report", "first run")
    names = {path.stem for path in (lab.folder / "first run").glob("*/*")}
    assert {"parameters", "fit_times", "surface-drop_relm", "best_rival"} <= names


def test_a_co_author_can_check_a_run_without_the_config_folder(lab, tmp_path):
    other = Lab(tmp_path)
    shutil.rmtree(other.mine)
    copy = shutil.copytree(lab.folder / "first run", tmp_path / "mailed") / "config_copy"
    assert sorted(path.name for path in copy.rglob("*.*")) == ["probe.py", "probe.yaml"]
    other.mine = copy
    assert "config_copy/probe.py" in other.run("check", "mailed", status=1).stderr
    assert not other.take_calls()
    assert "none moved" in other.run("check", "mailed", "n_jobs=1", "trust=true").stdout
    assert other.take_calls()


def test_typed_names_find_the_fields_stored_versions():
    field, typed = (
        compose_config(["experiment=field", *more]).model for more in ([], ["model=[svm,forest]"])
    )
    assert typed == {name: field[name] for name in ("svm", "forest")}
    assert compose_config(["model=svm"]).model["svm"] != field["svm"]
