import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from elmbench.analysis.bootstrap import out_of_bag, resample, winners
from elmbench.analysis.scores import edges, summarise
from elmbench.engine.grid import Grid
from elmbench.engine.metrics import Tally, best_point, tally
from elmbench.settings.config import Config, CrossValidationConfig, GridConfig
from elmbench.study.plan import plan_cases
from elmbench.study.records import FAILED
from tests.analysis import neighbours
from tests.samples import blobs, closed_form, dataset, fit_all

REFERENCE = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": lambda truth, predicted: metrics.f1_score(truth, predicted, average="macro"),
}
GRID = GridConfig(c=[1e-3, 0.1, 10, 1e3, 1e5], lam=[1e-3, 0.1, 10], p=[0.5], width=[0.25, 1])


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("metric", REFERENCE)
def test_the_corrected_score_equals_a_loop_over_resamples(metric):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat([0, 1, 2], [25, 10, 5]))
    tests = [(rng.choice(40, 30, replace=False), rng.integers(0, 3, (6, 30))) for _ in range(3)]
    draws = resample(labels, np.arange(40) // 2, 12, rng)
    rows, predicted = np.concatenate([t[0] for t in tests]), np.hstack([t[1] for t in tests])

    def score(times, point):
        return 100 * REFERENCE[metric](
            np.repeat(labels[rows], times[rows]), np.repeat(predicted[point], times[rows])
        )

    expected = [
        score(1 * (draw == 0), max(range(6), key=lambda at: round(score(draw, at), 9))) for draw in draws
    ]
    counted = tally(metric, labels, tests)
    assert_allclose(100 * out_of_bag(counted, draws, winners(counted, draws), True).resampled, expected)


def test_resamples_keep_class_sizes_and_draw_units_whole():
    labels, units = np.repeat([0, 1], [30, 10]), np.arange(40) // 2
    draws = resample(labels, units, 50, np.random.default_rng(0))
    assert (draws[:, ::2] == draws[:, 1::2]).all()
    assert (draws[:, :30].sum(axis=1) == 30).all()
    assert (draws[:, 30:].sum(axis=1) == 10).all()
    assert 0.3 < (draws == 0).mean() < 0.4


def test_best_on_test_and_nested_equal_loops_over_the_predictions():
    config = Config(
        model=closed_form("drop_relm"), grid=GRID, nested=True, cv=CrossValidationConfig(3, 2, inner_folds=3)
    )
    (case,) = cases = plan_cases(config, [dataset(*blobs(80))])
    fits = fit_all(cases)
    accuracy = {
        (split.repeat, split.fold, split.inner): 100
        * (fits[case, split]["drop_relm"].predictions == case.dataset.labels[split.test]).mean(axis=1)
        for split in case.splits
    }
    outer = np.array([[accuracy[repeat, fold, None] for fold in range(3)] for repeat in range(2)])
    best = outer.mean(axis=(0, 1)).round(9).argmax()
    nested = [
        outer[repeat, fold, sum(accuracy[repeat, fold, inner] for inner in range(3)).round(8).argmax()]
        for repeat, fold in np.ndindex(2, 3)
    ]
    results = summarise(config, cases, lambda case, split, name: fits[case, split][name], {}, [], {})
    row = results.summary.iloc[0]
    assert_allclose([row.best_on_test, row.nested], [outer[..., best].mean(), np.mean(nested)])
    assert_allclose(row["std"], outer[..., best].mean(axis=1).std(ddof=1))
    assert row.low < row.corrected < row.high
    assert results.confusion["count"].sum() == 160


def test_no_score_rests_on_fewer_folds_than_the_others():
    config = Config(model=closed_form("relm", "mvelm"), grid=GRID, cv=CrossValidationConfig(repeats=1))
    (case,) = cases = plan_cases(config, [dataset(*blobs(80))])
    fits = fit_all(cases)
    fits[case, case.splits[1]]["relm"].predictions[1:] = FAILED
    fits[case, case.splits[2]]["mvelm"] = None
    results = summarise(config, cases, lambda case, split, name: fits[case, split][name], {}, [], {})
    relm, mvelm = results.summary.itertuples()
    assert (relm.n_failed_points, relm.c, relm.width) == (9, 1e-3, 0.25)
    assert mvelm.status == "failed"
    assert np.isnan([mvelm.best_on_test, mvelm.corrected]).all()
    assert "mvelm" in results.failures[0]


@pytest.mark.parametrize("n_copies", [0, 30])
def test_on_noise_the_honest_scores_are_at_chance_and_the_papers_is_above(n_copies):
    rng = np.random.default_rng(0)
    scores = []
    for seed in range(100):
        rows = np.concatenate([np.arange(100 - n_copies), np.arange(n_copies)])
        noise = dataset(rng.normal(size=(100, 6))[rows], rows % 2)
        found = neighbours.row(noise, nested=True, cv={"inner_folds": 2}, seed=seed)
        scores.append(found[["best_on_test", "corrected", "nested"]])
    best_on_test, corrected, nested = np.mean(scores, axis=0)
    assert best_on_test > 53
    assert abs(corrected - 50) < 1.5
    assert abs(nested - 50) < 1.5


def test_an_edge_is_flagged_only_where_no_inner_point_ties():
    points = Grid.of(c=[1, 2, 3], r=[1, 2]).points()
    assert list(edges(points, np.array([0, 0, 1, 0, 2, 0.0]), 4)) == ["c"]
    assert list(edges(points, np.array([2, 0, 2, 0, 0, 0.0]), 0)) == []


@pytest.mark.parametrize("metric", [*REFERENCE, "g_mean", "rmse"])
def test_leaving_out_hopeless_points_changes_no_winner(metric, monkeypatch):
    rng = np.random.default_rng(0)
    labels = 1 * (rng.random(1500) < 0.1)
    predictions = labels ^ (rng.random((200, 1500)) < np.linspace(0.1, 0.5, 200)[:, None])
    counted = tally(metric, labels, [(np.arange(1500), predictions)])
    draws = resample(labels, np.arange(1500), 300, rng)
    kept = []
    of = Tally.of
    monkeypatch.setattr(Tally, "of", lambda self, points: kept.append(len(points)) or of(self, points))
    assert (winners(counted, draws) == best_point(counted.merit(draws.astype(float)))).all()
    assert kept[0] < 180


def test_the_only_row_of_a_class_is_left_out_as_often_as_any():
    labels = np.repeat([0, 1, 2], [20, 10, 1])
    assert 0.3 < (resample(labels, np.arange(31), 500, np.random.default_rng(0))[:, -1] == 0).mean() < 0.45
