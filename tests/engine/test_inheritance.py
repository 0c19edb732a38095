"""A variant searches its base's values, and gets a control where it names others."""

import pytest

from elmbench import Model
from elmbench.cli.compose import compose_config
from elmbench.driver import completed_config
from elmbench.settings.config import Config

BASE = Model(layer="rvfl", params={"width": 2.0}, grid={"c": [0.1, 10], "n_hidden": [5, 20]})


def nearness(X, y, softness=1.0):
    return 1 / (1 + abs(X[:, 0]) / softness)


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


def test_a_base_that_is_not_in_the_run_still_gives_its_values(lab):
    lab.write("mine/model/variant.yaml", "variant: {layer: rvfl, penalty: mvelm, base: drop_rvfl}\n")
    alone, beside = (
        completed_config(compose_config(["dataset=iris", f"model=[{names}]"], str(lab.mine))).model
        for names in ("variant", "variant,drop_rvfl,rvfl")
    )
    assert list(alone) == ["variant"]
    assert alone["variant"] == beside["variant"]
    assert alone["variant"].grid["c"] == beside["rvfl"].grid["c"]
