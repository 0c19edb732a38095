import random
import re
import shlex
from dataclasses import asdict, replace

import pytest

from elmbench import Model
from elmbench.cli.compose import compose_config, compose_job
from elmbench.cli.overrides import expand, prepare
from elmbench.cli.study import compute
from elmbench.driver import completed_config
from elmbench.errors import UserError
from elmbench.settings.catalogue import read_catalogue

SMALL = ["dataset=iris", "model=relm"]
BASES = ["elm", "relm", "mvelm", "mcvelm", "drelm", "geelm"]
TWELVE = [name for base in BASES for name in (base, f"drop_{base}")]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", read_catalogue(None)["experiment"])
def test_every_experiment_composes_under_its_own_name(name):
    config = compose_config([f"experiment={name}", "dataset=iris"])
    config = completed_config(config)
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


@pytest.mark.parametrize(
    "typed", [["model=[relm,elm]", "+model=svm"], ["+model=elm", "+model=svm", "model=relm"]]
)
def test_no_addition_is_lost(typed):
    assert list(compose_config(typed).model) == ["relm", "elm", "svm"]


def test_typed_repeats_lift_the_experiments_limit_but_not_a_typed_one():
    typed = ([], ["cv.repeats=3"], ["cv.repeats=3", "cv.one_repeat_above=50"])
    limits = [compose_config(["experiment=choose", *SMALL, *more]).cv.one_repeat_above for more in typed]
    assert limits == [500, None, 50]


def test_a_scalar_stands_for_a_list_of_one():
    config = compose_config([*SMALL, "model=drop_relm", "grid.c=1", "grid.lam=1e-3", "cv.train_per_class=4"])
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
        ("focus=rlem", "unknown focus 'rlem'. Did you mean 'relm'"),
        ("task=regress", "Did you mean 'regression'"),
        ("dataset.iris.task=x", "unknown dataset.iris.task 'x'"),
        ("neighbours=3", "neighbours would have no effect"),
        ("cv.given_splits_only_above.relm=9", "because cv.given_splits is false"),
        ("solver=fast", "auto, direct"),
        ("grid.p=[0.5,0]", r"grid.p can't be 0. It must be above 0 and at most 1"),
        ("grid.p=1.5", "above 0 and at most 1"),
        ("grid.c=-1", "grid.c can't be -1. It must be a positive number"),
        ("grid.c=inf", "finite"),
        ("grid.c=[]", "at least one"),
        ("grid.c=1,10", r'"grid.c=\[1,10\]" for a list, or add -m'),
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
    texts = ["~/données (1), [final].csv", "my\\data\\", "1e3", "007", "true", "a=b", 'it\'s "so"', "50%"]
    texts += ["${price}", "cost in ${", "a\\${b}", "???"]
    texts += ["x" + "".join(rng.choices("aé ,[]{}()~=:\\/'\"*?#;.1", k=8)) for _ in range(6)]
    for text in texts:
        job = compose_job(["model=relm", f"data={text}", f"target={text}", f"ignore={text}"], None)
        for config in (job.config, compose_config(shlex.split(job.command())[1:])):
            assert (config.data, config.target, config.ignore) == (text, text, [text])


def test_a_list_of_columns_may_hold_spaces_brackets_and_quoted_commas():
    config = compose_config(["model=relm", "data=a.csv", 'ignore=[Patient ID, größe [cm],"a,b",7]'])
    assert config.ignore == ["Patient ID", "größe [cm]", "a,b", "7"]


def test_prepared_overrides_mean_the_same_when_typed_again():
    typed = ["data=a b,é.csv", "ignore=[x y,z]", "model=[relm,elm]", "target=${a}", "output_dir=null"]
    again = prepare(typed, read_catalogue(None))
    assert asdict(compose_config(again)) == asdict(compose_config(typed))
    assert compose_config(typed).output_dir is None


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
        ("model/mine.yaml", "mine:\n  base: rlem\n", "Did you mean 'relm'"),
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


def test_null_and_interpolations_are_text_only_in_the_names_of_columns_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLACE", "there")
    write(tmp_path / "null", "")
    write(tmp_path / "${seed}.csv", "")
    typed = ["data=[null,${seed}.csv]", "target=null", "ignore=[null,${seed}]", "test=null"]
    config = compose_config(["model=relm", *typed, "output_dir=${oc.env:PLACE}/${seed}", "focus=null"])
    assert (config.data, config.test) == (["null", "${seed}.csv"], "null")
    assert (config.target, config.ignore) == ("null", ["null", "${seed}"])
    assert (config.output_dir, config.focus) == ("there/0", None)


def test_a_users_file_with_a_built_in_name_serves_only_where_they_ask_for_it(tmp_path):
    write(tmp_path / "model/relm.yaml", "relm:\n  title: Mine\n")
    write(tmp_path / "dataset/iris.yaml", "iris:\n  title: Mine\n")
    write(
        tmp_path / "experiment/own.yaml", "# @package _global_\ndefaults:\n  - override /model: [elm, relm]\n"
    )

    def whose(*typed):
        config = compose_config(typed, str(tmp_path))
        return config.model["relm"].title == "Mine", config.dataset["iris"].title == "Mine", config.focus

    assert whose() == (False, False, None)
    assert whose("dataset=iris") == (False, True, None)
    assert whose("model=[elm,relm]", "model.relm.drop=true") == (True, False, "relm")
    assert whose("experiment=own", "dataset=iris") == (True, True, "relm")


def test_the_focus_is_the_users_model_and_not_its_ablation(tmp_path):
    write(tmp_path / "model/plain.yaml", "plain:\n  penalty: relm\n")
    write(tmp_path / "model/full.yaml", "full:\n  penalty: relm\n  drop: true\n  base: plain\n")
    typed = ["dataset=iris", "model=[relm,plain,full]"]
    assert compose_config(typed, str(tmp_path)).focus == "full"
    assert compose_config([*typed, "focus=relm"], str(tmp_path)).focus == "relm"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda config: setattr(config, "metric", "auc"), "unknown metric 'auc'"),
        (lambda config: setattr(config, "sede", 1), "unknown key 'sede'"),
        (lambda config: setattr(config.cv, "folds", 1), "cv.folds can't be 1"),
        (lambda config: setattr(config.grid, "lam", [0.123]), "grid.lam would have no effect"),
        (lambda config: config.model["relm"].params.update(nonsense=3), "nonsense"),
        (lambda config: config.grid.p.append(2), "grid.p can't be 2"),
        (lambda config: config.model.update(relm=Model(only_on=["irs"])), "Did you mean 'iris'"),
    ],
)
def test_settings_changed_by_hand_meet_the_commands_checks(change, message):
    config = compose_config(SMALL)
    change(config)
    with pytest.raises(UserError, match=message):
        compute(config)


def test_a_setting_is_refused_whatever_was_composed_before():
    compose_config(["dataset=iris", "model=drop_relm", "grid.lam=[0.123]"])
    config = compose_config([*SMALL, "cache=false"])
    assert not compute(replace(config, seed=1)).failures  # the grid's file has a `lam` too, which is no fault
    config.grid.lam = [0.123]
    with pytest.raises(UserError, match=r"grid\.lam would have no effect"):
        compute(config)
