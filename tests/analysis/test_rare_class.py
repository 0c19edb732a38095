"""Sensitivity, specificity, G-mean, F1 and AUC side by side."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from elmbench import Model
from elmbench.analysis.bootstrap import resample
from elmbench.analysis.frames import RARE_CLASS_SCORES
from elmbench.analysis.scores import summarise
from elmbench.engine.inheritance import inheriting
from elmbench.engine.seeds import named_rng
from elmbench.report.imbalance import rare_class_table
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.settings.config import Config, CrossValidationConfig, GridConfig
from elmbench.study.plan import plan_cases
from elmbench.study.records import Fit
from elmbench.winner.refitting import estimator_at
from tests.analysis import neighbours
from tests.samples import blobs, dataset, run


def rare_and_common(rare_class, seed=0, n_rows=200):
    rng = np.random.default_rng(seed)
    is_rare = np.arange(n_rows) % 5 == 0
    features = rng.normal(size=(n_rows, 3)) + is_rare[:, None]
    return dataset(features, np.where(is_rare, rare_class, 1 - rare_class), name=f"made_up_{seed}")


@pytest.mark.parametrize("rare_class", [0, 1])
def test_the_scores_equal_a_loop_that_chooses_on_each_resample_and_scores_the_other_rows(rare_class):
    data = rare_and_common(rare_class)
    config, (case,) = neighbours.plan(data, metric="g_mean", cv={"resamples": 20})
    is_rare, called = data.labels == rare_class, np.empty((len(neighbours.SIZES), 200), bool)
    for split in case.splits:
        called[:, split.test] = neighbours.fit(case, split).predictions == rare_class

    truth, answers = [], []
    for draw in resample(data.labels, case.units, 20, named_rng(0, "bootstrap")):
        products = [int(draw[own & is_rare].sum()) * int(draw[~own & ~is_rare].sum()) for own in called]
        truth += list(is_rare[draw == 0])
        answers += list(called[np.argmax(products), draw == 0])
    specificity, sensitivity = 100 * metrics.recall_score(truth, answers, average=None)
    row = summarise(config, [case], neighbours.fit, {}, [], {}).summary.iloc[0]
    assert_allclose([row.sensitivity, row.specificity], [sensitivity, specificity])
    assert_allclose(row.corrected, np.sqrt(sensitivity * specificity))
    assert_allclose(row.f1, 100 * metrics.f1_score(truth, answers))


def test_the_auc_of_one_candidate_is_the_mean_over_the_folds():
    data = rare_and_common(1)
    config, (case,) = neighbours.plan(data, metric="g_mean", cv={"resamples": 1000})

    def fit(case, split, name):
        whole = neighbours.fit(case, split)
        return Fit(whole.predictions[[2] * 4], outputs=whole.outputs[[2] * 4])

    by_fold = [
        metrics.roc_auc_score(data.labels[split.test], fit(case, split, "").outputs[0, 1])
        for split in case.splits
    ]
    row = summarise(config, [case], fit, {}, [], {}).summary.iloc[0]
    assert row.roc_auc == pytest.approx(100 * np.mean(by_fold), abs=0.3)


def test_the_best_of_many_guesses_gets_the_scores_of_a_guess():
    rng, guesser = np.random.default_rng(0), replace(neighbours.MODEL, grid={"n_neighbors": range(1, 51)})
    config, cases = neighbours.plan(*(rare_and_common(1, seed) for seed in range(12)), metric="g_mean")

    def guess(case, split, name):
        outputs = rng.random((50, 2, len(split.test)))
        return Fit(outputs.argmax(axis=1), outputs=outputs)

    cases = [replace(case, models={"knn": guesser}) for case in cases]
    means = summarise(config, cases, guess, {}, [], {}).summary.mean(numeric_only=True)
    assert means.best_on_test > 58
    assert_allclose(means[["sensitivity", "specificity", "corrected", "roc_auc"]], 50, atol=4)


@pytest.mark.parametrize(("metric", "n_classes"), [("balanced_accuracy", 2), ("g_mean", 3)])
def test_other_runs_have_neither_the_scores_nor_the_table(metric, n_classes):
    results = neighbours.run(dataset(*blobs(90, n_classes=n_classes)), metric=metric)
    results.config["model"]["knn"] = {"title": None}
    assert not set(RARE_CLASS_SCORES) & set(results.summary)
    assert rare_class_table(View(results)) is None


CONFIG = Config(
    model={"weighted": Model(), "plain": Model(class_weight="none")},
    metric="g_mean",
    grid=GridConfig(c=[0.01]),
    cv=CrossValidationConfig(repeats=1, resamples=50),
)


def test_a_model_without_class_weights_scores_as_in_a_run_without_them_and_is_refitted_so():
    data = rare_and_common(1)
    weighted, plain = run(CONFIG, data).summary.sensitivity
    assert run(replace(CONFIG, class_weight="none"), data).summary.sensitivity.tolist() == [plain, plain]
    assert weighted > plain + 20
    (case,) = plan_cases(CONFIG, [data])
    point = {"c": 0.01, "width": 1.0}
    refitted = [estimator_at(model, point, case.settings, data) for model in CONFIG.model.values()]
    assert [estimator.class_weight for estimator in refitted] == ["balanced_decisions", None]


def test_a_variant_of_an_unweighted_base_gains_nothing_from_class_weights():
    for base, expected in ("plain", "none"), ("weighted", None):
        assert inheriting("mine", CONFIG.model | {"mine": Model(base=base)}).class_weight == expected


def test_the_table_has_the_means_over_the_datasets_that_every_model_finished():
    results = run(CONFIG, *(rare_and_common(1, seed, 100) for seed in range(3)))
    results.summary.loc[5, ["status", "corrected"]] = "failed", np.nan
    table = Report(results).main_table
    assert table.full_titles == ["Model", "Sensitivity", "Specificity", "G-mean", "F1", "AUC"]
    means = results.summary.loc[[0, 2], ["sensitivity", "specificity", "corrected", "f1", "roc_auc"]].mean()
    assert [cell.text for cell in table.rows[0]] == ["weighted", *(f"{mean:.2f}" for mean in means)]
    assert "over 2 datasets" in table.caption
