import random
import re
from dataclasses import asdict

import pytest

from elmbench.cli.catalogue import read_catalogue
from elmbench.cli.compose import compose_config
from elmbench.cli.overrides import expand, prepare
from elmbench.errors import UserError
from elmbench.experiment.models import complete_models

SMALL = ["dataset=iris", "model=relm"]
BASES = ["elm", "relm", "mvelm", "mcvelm", "drelm", "geelm"]
TWELVE = [name for base in BASES for name in (base, f"drop_{base}")]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", read_catalogue(None)["experiment"])
def test_every_experiment_composes_under_its_own_name(name):
    config = compose_config([f"experiment={name}"])
    complete_models(config)
    assert config.name == name


def test_the_default_is_the_twelve_on_the_shipped_sets():
    config = compose_config()
    assert list(config.model) == TWELVE
    assert len(config.dataset) == 8
    assert (config.headline, config.scale, config.cv.keep_identical_together) == ("corrected", "auto", True)


def test_the_papers_experiment_follows_its_protocol():
    config = compose_config(["experiment=dropelm_uci"])
    assert (config.headline, config.scale, config.cv.keep_identical_together) == (
        "best_on_test",
        "none",
        False,
    )
    assert len(config.grid.c) * len(config.grid.lam) * len(config.grid.p) == 441
    assert len(config.dataset) == 10


def test_names_keep_the_order_typed():
    config = compose_config(["dataset=[tae,iris,heart]", "model=[relm, elm]"])
    assert (list(config.dataset), list(config.model)) == (["tae", "iris", "heart"], ["relm", "elm"])


def test_a_plus_adds_to_the_experiments_own():
    assert set(compose_config(["+model=[svm,oelm]"]).model) == {*TWELVE, "svm", "oelm"}


def test_a_scalar_stands_for_a_list_of_one():
    config = compose_config([*SMALL, "grid.c=1", "grid.lam=1e-3", "cv.train_per_class=4"])
    assert (config.grid.c, config.grid.lam, config.cv.train_per_class) == ([1.0], [0.001], [4])


def test_an_override_reaches_a_key_that_the_file_leaves_out():
    config = compose_config([*SMALL, "dataset.iris.target=petal width (cm)", "model.relm.only_on=iris"])
    assert (config.dataset["iris"].target, config.model["relm"].only_on) == ("petal width (cm)", ["iris"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sede=1", "unknown key 'sede'. Did you mean 'seed'.*n_jobs"),
        ("+typo=1", "unknown key 'typo'.*seed"),
        ("++cv.fold=3", "unknown cv key 'fold'.*folds, repeats"),
        ("seed.x=1", "seed has no key 'x'"),
        ("dataset=[iris,hart]", "unknown dataset 'hart'. Did you mean 'heart'.*abalone"),
        ("model=RELM", "Did you mean 'relm'"),
        ("experiment=uci", "unknown experiment 'uci'.*dropelm_uci"),
        ("grid=big", "unknown grid 'big'.*paper, tuned, wide"),
        ("grid=[paper,wide]", "a run has one grid"),
        ("model=[]", "no model"),
        ("model.svm.params.C=1", "unknown model of this run 'svm'.*relm"),
        ("dataset.iris.tagret=x", "Did you mean 'target'"),
        ("metric=f1", "unknown metric 'f1'.*macro_f1"),
        ("scale=[none,minmax]", "unknown scale 'minmax'.*standard"),
        ("solver=fast", "auto, direct"),
        ("grid.p=[0.5,0]", r"grid.p can't be 0. It must be in \(0, 1\]"),
        ("grid.p=1.5", r"in \(0, 1\]"),
        ("grid.c=-1", "grid.c can't be -1. It must be above 0"),
        ("grid.c=inf", "finite"),
        ("grid.c=[]", "at least one"),
        ("grid.c=1,10", r"'grid.c=\[1,10\]' for a list, or add -m"),
        ("grid.c=[1,", "can't read"),
        ("seed=1,2", "Give one, or add -m"),
        ("timing.repeats=1", "belong to experiment=timing"),
        ("cv.folds=1", "2 or more"),
        ("cv.folds=2.5", "whole number"),
        ("cv=3", "cv.KEY=VALUE"),
        ("nested=maybe", "true or false"),
        ("n_jobs=0", "-1 for all cores"),
        ("seed=", "no value"),
        ("seed=null", "whole number"),
        ("seed=${nowhere}", "nowhere"),
        ("my.csv", "data=PATH"),
        ("data=my.csv", "can't go with dataset="),
        ("hydra.run.dir=here", "output_dir="),
    ],
)
def test_a_typo_gets_one_line_with_the_choices(override, message):
    with pytest.raises(UserError, match=message) as caught:
        compose_config([*SMALL, override])
    assert "\n" not in str(caught.value)


def test_any_path_or_column_name_arrives_unchanged():
    rng = random.Random(0)
    texts = ["~/données (1), [final].csv", "C:\\data\\", "1e3", "007", "true", "a=b", 'it\'s "so"', "50%"]
    texts += ["x" + "".join(rng.choices("aé ,[]{}()~=:\\/'\"*?#;.1", k=8)) for _ in range(12)]
    for text in texts:
        config = compose_config(["model=relm", f"data={text}", f"target={text}", f"ignore={text}"])
        assert (config.data, config.target, config.ignore) == (text, text, [text])


def test_a_list_of_columns_may_hold_spaces_brackets_and_quoted_commas():
    config = compose_config(["model=relm", "data=a.csv", 'ignore=[Patient ID, größe [cm],"a,b",7]'])
    assert config.ignore == ["Patient ID", "größe [cm]", "a,b", "7"]


def test_prepared_overrides_mean_the_same_when_typed_again():
    typed = ["data=a b,é.csv", "ignore=[x y,z]", "model=[relm,elm]", "groups=null"]
    again = prepare(typed, read_catalogue(None))
    assert asdict(compose_config(again)) == asdict(compose_config(typed))
    assert compose_config(typed).groups is None


def test_a_sweep_splits_at_commas_but_not_inside_an_existing_path(tmp_path):
    write(path := tmp_path / "a,b.csv", "")
    typed = [f"data={path}", "target=é,b c", "model=[elm,relm],mvelm", "output_dir=x,y"]
    jobs = [compose_config(job) for job in expand(prepare(typed, read_catalogue(None), sweep=True))]
    assert {(job.data, job.output_dir) for job in jobs} == {(str(path), "x,y")}
    assert [(job.target, list(job.model)) for job in jobs] == [
        (target, models) for target in ("é", "b c") for models in (["elm", "relm"], ["mvelm"])
    ]


def test_a_users_folder_adds_names(tmp_path):
    folder = tmp_path / "mes réglages, 2"
    write(folder / "dataset/été.yaml", "été:\n  path: a.csv\n  target: 2020\n  ignore: id\n")
    write(folder / "grid/one.yaml", "c: 1e-3\n")
    config = compose_config(["dataset=[été,iris]", "grid=one"], str(folder))
    assert (config.dataset["été"].target, config.dataset["été"].ignore) == ("2020", ["id"])
    assert config.grid.c == [0.001]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("model/mine.yaml", "penalty: relm\n", "must nest under its own name. Start it with 'mine:'"),
        ("model/relm.yaml", "relm:\n  drop: true\n", "name of the built-in model 'relm'"),
        ("model/mine.yml", "mine:\n  drop: true\n", "Rename it to mine.yaml"),
        ("model/mine.yaml", "mine: [\n", "not valid YAML"),
        ("model/mine.yaml", "mine:\n  penality: relm\n", "unknown model.mine key 'penality'"),
        ("experiment/mine.yaml", "seed: 1\n", "# @package _global_"),
        ("mine.yaml", "mine:\n  drop: true\n", "goes in its model/NAME.yaml"),
    ],
)
def test_a_users_file_that_hydra_would_misread_is_refused(tmp_path, name, text, message):
    write(tmp_path / name, text)
    with pytest.raises(UserError, match=re.escape(message)):
        compose_config(["dataset=iris", "model=mine"], str(tmp_path))


def test_data_takes_a_list_and_an_experiments_data_gives_way_to_what_is_typed(tmp_path):
    write(tmp_path / "experiment/mine.yaml", "# @package _global_\ndata: suite:uci\n")

    def composed(*typed):
        config = compose_config(["experiment=mine", "model=relm", *typed], str(tmp_path))
        return config.sources, list(config.dataset)

    assert composed() == (["suite:uci"], [])
    assert composed("dataset=iris") == ([], ["iris"])
    assert composed("data=[a b.csv,~/é.dat]") == (["a b.csv", "~/é.dat"], [])
