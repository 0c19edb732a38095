from dataclasses import replace

import numpy as np
import pytest

from elmbench.analysis.check import check_scores
from elmbench.analysis.results import load_results
from elmbench.cli.compose import compose_config
from elmbench.cli.study import compute
from elmbench.core.solvers import system
from elmbench.engine.fitters import closed_form
from elmbench.files import shipped
from tests.analysis import neighbours

REFERENCE = shipped("results") / "dropelm_uci"


def fresh():
    overrides = ["dataset=tae", "model=[relm,drop_relm,drop_geelm]", "cache=false", "n_jobs=1"]
    return compute(compose_config(["experiment=dropelm_uci", *overrides]))


@pytest.fixture(scope="module")
def right():
    return fresh()


def test_a_fresh_run_matches_the_reference_and_says_what_it_skipped(right):
    comparison = check_scores(right, load_results(REFERENCE))
    assert (comparison.compared, comparison.moved) == (9, [])
    assert "madelon: this run doesn't have its data" in comparison.skipped


def test_the_check_fails_with_the_papers_slip_in_the_drop_penalty(monkeypatch):
    def slipped(c, lam, p):
        """Eq. A.3 has q²·D where eq. 25 has p·q·D."""
        points = system.grid_points(c, lam, p)
        return replace(points, a=points.a * (1 - p) / p)

    monkeypatch.setattr(closed_form, "grid_points", slipped)
    moved = check_scores(fresh(), load_results(REFERENCE)).moved
    assert {line.split(":")[0] for line in moved} == {"tae, drop_relm", "tae, drop_geelm"}


def test_other_data_is_never_compared(right):
    other = replace(right, cases={"tae": replace(right.cases["tae"], digest="other")})
    comparison = check_scores(other, load_results(REFERENCE))
    assert comparison.compared == 0
    assert "tae: its data differs from the reference's" in comparison.skipped


def test_a_score_that_went_missing_counts_as_moved(right):
    failed = replace(right, summary=right.summary.assign(status=["failed", "ok", "ok"]))
    assert [line[:9] for line in check_scores(failed, right).moved] == ["tae, relm"] * 3


@pytest.mark.parametrize(("metric", "unit"), [("r2", 1), ("rmse", 1e-6), ("mae", 1e6)])
def test_a_regression_score_may_move_by_rounding_and_not_by_a_percent(metric, unit):
    features = np.random.default_rng(0).normal(size=(60, 2))
    stored = neighbours.run(neighbours.numeric(features, unit * features.sum(axis=1)), metric=metric)
    stored.config["model"]["knn"] = {}
    for factor, n_moved in (1 + 1e-6, 0), (1.01, 1):
        moved = replace(stored, summary=stored.summary.assign(corrected=factor * stored.summary.corrected))
        assert len(check_scores(moved, stored).moved) == n_moved
