from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

from elmbench import Model
from elmbench.engine.design import Design
from elmbench.engine.layers import LayerSpec
from elmbench.errors import UserError
from elmbench.settings.config import Config, GridConfig, TimingConfig
from elmbench.study.models import grid_points
from elmbench.study.plan import plan_cases
from elmbench.study.progress import Progress
from elmbench.study.task import fit_split, open_fold
from elmbench.study.timing import fit_once, time_cases
from elmbench.study.unused import refuse_unused
from tests import literal
from tests.samples import blobs, closed_form, dataset, twelve

GRID = GridConfig(c=[100, 0.01, 1], lam=[0, 0.01, 10], p=[0.2, 0.9, 1], width=[0.5, 1], r=[0.01, 1])


def first_fold(models, n_rows=50, grid=GRID, **settings):
    config = Config(model=models, grid=grid, scale="none", **settings)
    (case,) = plan_cases(config, [dataset(*blobs(n_rows))])
    return case, case.splits[0]


def fits(case, split):
    return fit_split(case.dataset, split, case.settings, case.models)


@pytest.mark.parametrize("solver", ["auto", "direct"])
def test_every_model_predicts_what_the_papers_equations_do(solver):
    case, split = first_fold(twelve() | closed_form("drop_geelm_published"), solver=solver)
    features, labels = case.dataset.features, case.dataset.labels
    layers = {width: literal.hidden_layer(features[split.train], features, width) for width in GRID.width}
    for name, fit in fits(case, split).items():
        model = case.models[name]
        pairs = list(zip(grid_points(model, GRID), fit.predictions, strict=True))
        for point, predicted in pairs[:: 1 + 4 * model.drop]:
            phi = layers[point.pop("width")]
            weights = literal.output_weights(model.penalty, phi[:, split.train], labels[split.train], **point)
            assert_array_equal(predicted, (weights.T @ phi[:, split.test]).argmax(axis=0), f"{name} {point}")


@pytest.mark.parametrize("n_rows", [50, 400])
@pytest.mark.parametrize(
    "layer", [{}, {"layer": "random", "grid": {"n_hidden": [5, 60], "activation": ["sine"]}}]
)
def test_the_direct_solver_bypasses_plain_elms_shortcuts_and_agrees_with_them(n_rows, layer, monkeypatch):
    models = {"elm": Model(penalty="elm", weights="class_size", **layer)}
    fast = fits(*first_fold(models, n_rows, n_hidden=20))["elm"]
    refuse_unused([(Config(model=models, solver="direct"), ["solver"])])
    monkeypatch.delattr(Design, "summary")  # every shortcut starts from it
    direct = fits(*first_fold(models, n_rows, n_hidden=20, solver="direct"))["elm"]
    assert_array_equal(direct.predictions, fast.predictions)


def test_a_models_predictions_do_not_depend_on_the_other_models():
    case, split = first_fold(twelve(), n_rows=300, n_hidden=150)
    together = fits(case, split)
    for name in ["elm", "drop_elm", "drop_mcvelm", "drop_geelm"]:
        alone = fits(replace(case, models=closed_form(name)), split)
        assert_array_equal(alone[name].predictions, together[name].predictions)


def identity_scatter(train, r):
    return (1 - r) * np.eye(len(train.moments.gram))


def broken_scatter(train, r):
    raise RuntimeError("out of\nluck")


def test_a_users_penalty_is_one_function_and_one_that_raises_spares_the_others():
    own = Model(penalty=f"{__name__}.identity_scatter", drop=True)
    broken = Model(penalty=f"{__name__}.broken_scatter")
    result = fits(
        *first_fold({"broken": broken, "own": own} | closed_form("drop_relm"), grid=replace(GRID, r=[0.3]))
    )
    assert result["broken"] == "RuntimeError: out of luck"
    assert_array_equal(result["own"].predictions, result["drop_relm"].predictions)


def test_kernel_models_equal_scikit_learns_own_rbf_kernel_with_class_weights():
    kernel = {"kernel": "precomputed"}
    models = {
        "svm": Model(estimator="sklearn.svm.SVC", params=kernel, grid={"C": [3.0]}),
        "ridge": Model(estimator="sklearn.kernel_ridge.KernelRidge", params=kernel, grid={"alpha": [0.1]}),
        "own": Model(kind="kernel", grid={"c": [10.0]}),
    }
    features, labels = blobs(200)
    config = Config(model=models, grid=GridConfig(width=[0.5]), scale="none", metric="macro_f1")
    (case,) = plan_cases(config, [dataset(features, (labels == 0).astype(int))])
    split = case.splits[0]
    fold = open_fold(case.dataset, split, case.settings)
    train, test, labels = fold.train.features, fold.test, fold.train.targets
    gamma = (
        0.5 / Design(fold, fold.train, LayerSpec("rbf", {"width": 0.5, "n_hidden": 1000})).layer.radius ** 2
    )
    svm = SVC(C=3.0, gamma=gamma, class_weight="balanced").fit(train, labels)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=gamma).fit(train, 2 * labels - 1, fold.train.weights)
    result = fits(case, split)
    assert_array_equal(result["svm"].predictions[0], svm.predict(test))
    assert_array_equal(result["ridge"].predictions[0], ridge.predict(test) > 0)
    assert_array_equal(result["own"].predictions[0], ridge.predict(test) > 0)


def test_a_random_estimator_is_seeded():
    tree = Model(estimator="sklearn.tree.ExtraTreeClassifier")
    case, split = first_fold({"tree": tree}, n_rows=300)
    assert_array_equal(fits(case, split)["tree"].predictions, fits(case, split)["tree"].predictions)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Model(penalty="rlem"), "penalty must be one of elm, relm.*'rlem'"),
        (
            Model(penalty="relm", params={"nonsense": 3}),
            "no argument 'nonsense'. Its arguments are: c, width",
        ),
        (Model(penalty="relm", grid={"lam": [1]}), "no argument 'lam'"),
        (Model(penalty="relm", grid={"c": [1]}, params={"c": 1}), "both its params and its grid"),
        (Model(layer="rvfl", grid={"activation": ["gelu"]}), "activation must be one of .*sigmoid"),
        (Model(kind="kernel", grid={"width": [1], "gamma": [1]}), "Give one of them"),
        (Model(kind="masks"), "params.method is missing"),
        (Model(estimator="sklearn.svm.SVC", drop=True), "takes no drop"),
        (Model(kind="sklearn"), "needs an estimator"),
        (Model(layer="rvfl", params={"activation": "rbf"}), "no rbf units"),
        (Model(estimator="sklearn.svm.SVM"), "can't be imported"),
        (Model(estimator="sklearn.svm.SVC", grid={"c": [1]}), "Invalid parameter 'c'"),
    ],
)
def test_a_bad_model_is_refused_before_any_fit(model, message):
    with pytest.raises(UserError, match=f"model mine: .*{message}"):
        first_fold({"mine": model}, metric="balanced_accuracy")


def test_shared_work_is_done_once_and_charged_to_each_user(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("elmbench.engine.fold.read_clock", lambda: clock[0])
    case, split = first_fold({})
    fold = open_fold(case.dataset, split, case.settings)

    def work(seconds, *needs):
        for need in needs:
            fold.shared(need, lambda: work(10))
        clock[0] += seconds

    fold.shared("first", lambda: work(1, "layer"))
    fold.shared("second", lambda: work(2, "layer", "graph", "layer"))
    assert (clock[0], fold.seconds("first"), fold.seconds("second")) == (23, 11, 22)


def test_the_timed_fit_is_the_real_model():
    case, split = first_fold(twelve(), grid=GridConfig(width=[0.3]))
    features, labels = case.dataset.features[split.train], case.dataset.labels[split.train]
    phi = literal.hidden_layer(features, features, 0.3)
    for model in case.models.values():
        weights = fit_once(case, model, TimingConfig(2.0, 0.5, 0.7)).T
        expected = literal.output_weights(model.penalty, phi, labels, 2.0, 0.5 * model.drop, 0.7)
        np.testing.assert_allclose(weights, expected, atol=1e-5)
    rows = time_cases([case], TimingConfig(repeats=2), progress := Progress())
    assert [row["model"] for row in rows] == list(case.models)
    assert len(progress.durations[case]) == 24


def test_a_models_own_grid_replaces_the_studys():
    own = {"own": Model(penalty="mcvelm", grid={"c": [1]}, params={"r": 1})}
    case, split = first_fold(own | closed_form("mcvelm"))
    points, result = grid_points(case.models["mcvelm"], GRID), fits(case, split)
    assert grid_points(own["own"], GRID) == [{"c": 1, "width": 0.5}, {"c": 1, "width": 1}]
    same = [point["c"] == 1 and point["r"] == 1 for point in points]
    assert_array_equal(result["own"].predictions, result["mcvelm"].predictions[same])


def test_a_setting_that_no_model_reads_is_refused():
    config = Config(model={"rvfl": Model(layer="rvfl", grid={"c": [1]})})
    for key, remedy in [
        ("grid.c", "model.rvfl.grid.c"),
        ("n_hidden", "grid.n_hidden"),
        ("grid.p", "Leave it out"),
    ]:
        with pytest.raises(UserError, match=remedy):
            refuse_unused([(config, [key])])
    config.model |= closed_form("drop_drelm")
    refuse_unused([(config, ["grid", "grid.c", "grid.p", "n_hidden", "neighbours", "solver", "seed"])])
