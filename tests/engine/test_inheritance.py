"""A variant searches its base's values, and gets a control where it names others."""

import sys

import pytest
from sklearn.base import BaseEstimator

from elmbench import Model
from elmbench.cli.compose import compose_config
from elmbench.driver import completed_config
from elmbench.settings.config import Config
from elmbench.study.searches import searches_of

BASE = Model(layer="rvfl", params={"width": 2.0}, grid={"c": [0.1, 10], "n_hidden": [5, 20]})


def nearness(X, y, softness=1.0):
    return 1 / (1 + abs(X[:, 0]) / softness)


def farness(X, y, softness=1.0):
    return 1 + abs(X[:, 0]) / softness


class Units(BaseEstimator):
    def __init__(self, activation="swish", n_hidden=10):
        self.activation, self.n_hidden = activation, n_hidden

    def transform(self, X):
        return X


def completed(**models):
    return completed_config(Config(data="any", model={"base": BASE} | models)).model


def test_a_variant_takes_the_values_that_its_parts_use_and_that_it_does_not_name():
    models = completed(
        mine=Model(layer="rvfl", weights=nearness, base="base", grid={"softness": [1, 2]}),
        further=Model(layer="rvfl", weights=nearness, penalty="mvelm", base="mine"),
        plain=Model(layer="random", penalty="elm", base="base"),
        trees=Model(estimator="sklearn.tree.DecisionTreeClassifier", base="base"),
    )
    assert list(models) == ["base", "mine", "further", "plain", "trees"]  # no control is needed
    assert (models["mine"].params, models["mine"].grid) == (BASE.params, BASE.grid | {"softness": [1, 2]})
    assert models["further"].grid == models["mine"].grid
    assert models["plain"].grid == {"n_hidden": [5, 20]}
    assert models["trees"].grid == models["trees"].params == {}


@pytest.mark.parametrize(
    "changed",
    [
        {"grid": {"c": [1]}},
        {"params": {"c": 1e5}},
        {"grid": {"width": [1, 3]}},
        {"params": {"shrink_weights": True}},
    ],
)
def test_other_values_for_an_argument_of_the_base_bring_a_control(changed):
    models = completed(mine=Model(layer="rvfl", weights=nearness, base="base", **changed))
    control, mine = models["mine_control"], models["mine"]
    assert (control.weights, control.params, control.grid) == (None, mine.params, mine.grid)
    assert completed(**models) == models


def test_the_same_values_in_another_order_bring_none():
    assert "mine_control" not in completed(mine=Model(layer="rvfl", base="base", grid={"c": [10, 0.1]}))


def test_a_users_part_inherits_only_from_the_same_part():
    models = completed(
        layer=Model(layer=Units(), base="base"),
        sized=Model(layer=Units(), grid={"layer__n_hidden": [3]}),
        same=Model(layer=Units(), drop=True, base="sized"),
        respelt=Model(layer=Units(), params={"n_hidden": 7}, base="sized"),
        near=Model(weights=nearness, grid={"softness": [5]}),
        far=Model(weights=farness, base="near"),
    )
    assert models["layer"].grid == {"c": [0.1, 10]}
    assert models["same"].grid == {"layer__n_hidden": [3]}
    assert models["respelt"].grid == models["far"].grid == {}


def test_a_control_gets_the_values_of_a_users_part_that_the_base_accepts():
    mine = Model(layer=Units(), params={"activation": "swish", "n_hidden": 1000}, base="base")
    assert completed(mine=mine)["mine_control"].params == {"width": 2.0, "n_hidden": 1000}


@pytest.mark.parametrize("penalty", [None, "relm"])
def test_a_control_that_would_equal_the_model_is_not_fitted(penalty):
    assert list(completed(mine=Model(layer="rvfl", penalty=penalty, base="base", grid={"c": [1]}))) == [
        "base",
        "mine",
    ]


def test_equal_controls_are_fitted_once():
    values = {"near": (nearness, 1), "far": (farness, 1), "other": (farness, 2)}
    variants = {
        name: Model(layer="rvfl", weights=weights, base="base", grid={"c": [c]})
        for name, (weights, c) in values.items()
    }
    models = completed(**variants)
    assert [name for name in models if "control" in name] == ["near_control", "other_control"]
    assert models["near_control"].title == "Control for near and far"
    assert searches_of(models, {})["far"]["control"] == "near_control"
    assert completed(**models) == models


def test_an_ablation_leads_with_the_first_model_that_the_user_listed():
    full = Model(layer=Units(), weights=nearness)
    models = {"full": full, "unweighted": Model(layer=Units(), base="full")}
    models["narrow"] = Model(layer=Units(), weights=nearness, params={"n_hidden": 1}, base="full")
    for names in (["full", "unweighted", "narrow"], ["narrow", "full"]):
        assert (
            completed_config(Config(data="any", model={name: models[name] for name in names})).focus
            == names[0]
        )


def test_a_base_that_is_not_in_the_run_still_gives_its_values(lab):
    lab.write("mine/model/variant.yaml", "variant: {layer: rvfl, penalty: mvelm, base: drop_rvfl}\n")
    with lab.entered():
        alone, beside = (
            completed_config(compose_config(["dataset=iris", f"model=[{names}]"], str(lab.mine))).model
            for names in ("variant", "variant,drop_rvfl,rvfl")
        )
    assert list(alone) == ["variant"]
    assert alone["variant"] == beside["variant"]
    assert alone["variant"].grid["c"] == beside["rvfl"].grid["c"]


def test_a_base_of_an_optional_library_needs_no_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    base = Model(estimator="catboost.CatBoostClassifier", params={"verbose": 0})
    config = Config(data="rows.csv", model={"boosted": base, "mine": Model(layer="rvfl", base="boosted")})
    models = completed_config(config).model
    assert list(models) == ["boosted", "mine"]
    assert models["mine"].params == {}
