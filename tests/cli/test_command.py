import gzip
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from elmbench.analysis.results import FILE_NAME, load_results, save_results
from elmbench.report.report import HASHES
from elmbench.study.folders import CLAIM, OUTPUTS
from tests.lab import MINE, TINY, Lab, set_home

SMALL = ["model=[relm,drop_relm]", *TINY, "grid.p=0.5", "grid.lam=1", "n_jobs=1"]
DATA = "données (1), [final].csv"
OWN = [f"data=~/{DATA}", "target=état, [final]", *SMALL]
OUT = "sortie, été"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A lab that is also the home folder, after one run on a user's table into a folder with their notes."""
    lab = Lab(tmp_path_factory.mktemp("finished"))
    rng = np.random.default_rng(0)
    rows = [f"{'ab'[row % 2]},{rng.normal(row % 2):.3f},{rng.normal():.3f}" for row in range(60)]
    (lab.folder / DATA).write_text("\n".join(['"état, [final]",x,y', *rows]), encoding="utf-8")
    (lab.folder / OUT).mkdir()
    (lab.folder / OUT / "notes.txt").write_text("mine")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPLCONFIGDIR", pytest.importorskip("matplotlib").get_cachedir())
        set_home(patch, lab.folder)
        lab.printed = lab.run(*OWN, f"output_dir=~/{OUT}")
        lab.saves_models = False
        yield lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, saves_models=False)


def test_a_run_says_what_it_read_how_far_it_is_and_where_the_files_are(finished):
    assert "60 rows" in finished.printed.stdout
    assert "DropRELM" in finished.printed.stdout
    assert str(finished.folder / OUT / "report.html") in finished.printed.stdout
    assert "6/6 folds" in finished.printed.stderr
    assert [row["model"] for row in finished.rows(OUT)] == ["relm", "drop_relm"]


def test_a_run_writes_only_the_names_that_it_guards(finished):
    written = {path.name for path in (finished.folder / OUT).iterdir()}
    assert written == {*OUTPUTS, CLAIM, HASHES, "notes.txt"} - {"config_copy"}  # it has no config folder
    assert (finished.folder / OUT / "notes.txt").read_text() == "mine"
    assert not {"outputs", "multirun", ".hydra", "~"} & {path.name for path in finished.folder.iterdir()}


def test_the_stored_results_name_no_folder_that_was_not_typed(finished):
    text = json.dumps(json.loads(gzip.decompress((finished.folder / OUT / FILE_NAME).read_bytes())))
    assert str(finished.folder) not in text
    assert str(Path(__file__).parents[2]) not in text


def test_the_stored_command_repeats_the_run_and_may_reuse_its_folder(finished):
    before = finished.rows(OUT)
    program, *words = shlex.split(load_results(finished.folder / OUT).provenance["command"])
    again = finished.run(*words, f"output_dir={OUT}", "n_jobs=1")
    assert program == "elmbench"
    assert f""" "data='~/{DATA}'" """ in load_results(finished.folder / OUT).provenance["command"]
    assert f'elmbench predict "{(finished.folder / OUT).as_posix()}" new.csv' in finished.printed.stdout
    assert "6 of 6 folds were stored already" in again.stderr
    assert finished.rows(OUT) == before


def test_a_folder_with_another_run_is_refused_and_untouched(finished):
    before = snapshot(finished.folder / OUT)
    [line] = finished.run(*OWN, f"output_dir={OUT}", "seed=1", status=1).stderr.splitlines()
    assert "holds a run of other settings (seed)" in line
    assert snapshot(finished.folder / OUT) == before


def test_report_redraws_the_same_files_from_the_results_alone(finished, lab):
    (lab.folder / "runs/one").mkdir(parents=True)
    shutil.copy(finished.folder / OUT / FILE_NAME, lab.folder / "runs/one")
    lab.run("report", "runs")
    assert lab.rows("runs/one") == finished.rows(OUT)
    assert "one/report.html" in (lab.folder / "runs/index.html").read_text(encoding="utf-8")


def test_check_passes_on_a_true_reference_and_writes_nothing(finished):
    before = snapshot(finished.folder)
    assert "none moved" in finished.run("check", OUT).stdout
    assert snapshot(finished.folder) == before


def test_check_names_a_score_that_moved(finished, lab):
    results = load_results(finished.folder / OUT)
    results.summary.loc[results.summary.model == "drop_relm", "best_on_test"] -= 10
    save_results(results, lab.folder / "reference/study")
    [line] = [
        line for line in lab.run("check", "reference", status=1).stdout.splitlines() if "moved:" in line
    ]
    assert "drop_relm" in line


def test_check_fails_when_it_compares_nothing(finished, lab):
    (lab.folder / DATA).write_bytes((finished.folder / DATA).read_bytes() + b"\na,0,0\n")
    checked = lab.run("check", finished.folder / OUT, f"data={DATA}", status=1)
    assert "skipped:" in checked.stdout
    assert "nothing in" in checked.stderr


def test_a_sweep_has_a_folder_per_job_and_an_index_even_with_no_faces(lab):
    swept = lab.run("-m", "experiment=dropelm_faces,timing", *SMALL, "n_hidden=20")
    [root] = (lab.folder / "outputs").iterdir()
    assert {path.name for path in root.iterdir()} == {"dropelm_faces", "timing", "index.html"}
    assert {row["status"] for row in lab.rows(root / "dropelm_faces")} == {"unavailable"}
    assert "Skipped orl" in swept.stdout.partition("All reports")[2]
    assert len(load_results(root / "timing").timings) == 4
    assert not lab.stored()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-m", "dataset=iris", "model=relm", "grid.p=0.5,2"], "grid.p can't be 2"),
        (["dataset=iris", "+typo=1"], "unknown key 'typo'"),
        (["dataset=orl"], "orl: Unpack"),
        (["experiment=dropelm_faces", "+dataset=usps"], "error: usps:"),
        (["experiment=timing", "hydra/launcher=basic"], "Add -m"),
        (["dataset=iris", "model=relm", "model.relm.only_on=irs"], "Did you mean 'iris'"),
        (["dataset=iris", "model=relm", "model.relm.only_on=heart"], "no model to run on iris"),
        (["experiment=timing", "nested=true"], "a timing run scores nothing"),
        (["data=suite:regression/servo", "model=[relm,mcvelm]", "focus=mcvelm"], "runs on none of this data"),
        (["--multi"], "unrecognized arguments: --multi"),
        (["hydra/launcher=none_such", "-m", "model=relm"], "submitit|basic"),
    ],
)
def test_a_fault_is_one_line_before_any_work(lab, words, message):
    [line] = lab.run(*words, status=1).stderr.splitlines()
    assert line.startswith("error: ")
    assert any(part in line for part in message.split("|"))
    assert [path.name for path in lab.folder.iterdir()] == ["mine"]


def test_help_lists_examples_and_every_name(lab):
    text = lab.run("--help", "--config-dir", "mine").stdout
    assert all(word in text for word in ("data=my.csv", "dropelm_uci", "optdigits", "drop_geelm", "probe"))


def test_cfg_prints_the_settings_and_runs_nothing(lab):
    settings = yaml.safe_load(lab.run("experiment=dropelm_uci", "seed=3", "--cfg", "job").stdout)
    assert (settings["name"], settings["seed"], settings["cv"]["folds"]) == ("dropelm_uci", 3, 5)
    assert [path.name for path in lab.folder.iterdir()] == ["mine"]


def test_a_sweep_takes_its_values_and_resolvers_from_an_experiment_file(lab):
    hydra = "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      seed: 3,4\n"
    lab.write("mine/experiment/swept.yaml", f"# @package _global_\ntitle: Job ${{hydra:job.num}}\n{hydra}")
    typed = list(sys.argv)
    lab.run(MINE, "experiment=swept", "dataset=iris", *SMALL, "output_dir=out")
    configs = [load_results(lab.folder / "out" / name).config for name in ("seed-3", "seed-4")]
    assert [(config["seed"], config["title"]) for config in configs] == [(3, "Job 0"), (4, "Job 1")]
    assert sys.argv == typed
    [line] = lab.run(MINE, "-m", "experiment=swept,study", status=1).stderr.splitlines()
    assert "sets its own hydra.sweeper" in line


def test_absolute_paths_are_not_stored_and_check_still_finds_the_data(finished, lab):
    lab.write("mine/model/broken.yaml", "broken:\n  penalty: broken.scatter\n")
    lab.write(
        "mine/broken.py",
        f"def scatter(train, r):\n    open({str(finished.folder / 'my files/lost.txt')!r})\n",
    )
    words = [f"--config-dir={lab.mine}", f"data={finished.folder / DATA}", *OWN[1:], "+model=broken"]
    lab.run(*words, "output_dir=out", status=1)
    written = snapshot(lab.folder / "out")
    assert written[lab.folder / "out/config_copy/broken.py"].split()[-1] == b"open('lost.txt')"
    written[FILE_NAME] = gzip.decompress(written[lab.folder / "out" / FILE_NAME])
    assert not [path for path in written if str(lab.folder.parent).encode() in written[path]]
    assert "lost.txt'" in load_results(lab.folder / "out").failures[0]
    assert "none moved" in lab.run("check", "out", "model=relm", MINE).stdout


def test_a_run_may_gain_a_model_and_a_dataset_in_its_folder(lab):
    lab.run("dataset=iris", *SMALL, "output_dir=out")
    lab.run("dataset=[iris,tae]", *SMALL, "+model=elm", "output_dir=out")
    assert len(lab.rows("out")) == 6


def test_output_in_a_windows_code_page_is_no_crash(lab):
    assert "Report: \\u03bb" in lab.run("dataset=iris", *SMALL, "output_dir=λ", encoding="cp1252").stdout


def test_hydras_own_pages_and_job_settings_work(lab):
    assert "hydra/launcher" in lab.run("--hydra-help").stdout
    assert "model/relm" in lab.run("dataset=iris", "model=relm", "--info", "defaults").stdout
    lab.run("dataset=iris", *SMALL, "+hydra.job.env_set.COLOUR=red", "output_dir=out")
    assert len(lab.rows("out")) == 2
