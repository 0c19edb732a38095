"""The published test splits are fitted at the chosen point alone."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from elmbench.cli import main
from elmbench.cli.compose import compose_config
from elmbench.driver import load_study
from elmbench.study.records import FAILED
from elmbench.study.task import fit_split

GLASS = ["experiment=delgado", "data=suite:uci/glass", "stored_baselines=false", "n_jobs=1"]


def summary(cache, *words):
    config = compose_config([*GLASS, f"cache_dir={cache}", "cv.resamples=20", *words])
    return load_study(config).run().summary.set_index("model")


@pytest.mark.parametrize(
    "name", ["delgado_elm", "delgado_kernel_elm", "drop_mcvelm", "rvfl", "edrvfl", "bls"]
)
def test_one_point_alone_predicts_as_it_does_in_its_grid(name):
    (case,) = load_study(compose_config([*GLASS, f"model={name}"])).cases
    job = case.dataset, case.splits[0], case.settings, case.models
    whole = fit_split(*job)[name].predictions
    for point in np.random.default_rng(0).choice(len(whole), 3):
        alone = fit_split(*job, {name: point})[name].predictions
        assert_array_equal(alone[point], whole[point])
        assert (np.delete(alone, point, axis=0) == FAILED).all()


def test_another_metric_does_not_take_the_stored_fits_of_a_point_that_it_would_not_choose(tmp_path):
    words = "model=delgado_elm", "metric=macro_f1", "class_weight=none"
    summary(tmp_path / "shared", "model=delgado_elm")
    resumed, fresh = (summary(tmp_path / cache, *words).given_splits.item() for cache in ("shared", "fresh"))
    assert resumed == fresh > 0


@pytest.mark.parametrize(("limit", "status"), [(213, "given_splits_only"), (214, "ok")])
def test_a_model_can_skip_our_folds_on_a_large_dataset_and_keep_its_published_score(tmp_path, limit, status):
    models = "model=[lda,delgado_elm]"
    whole = summary(tmp_path, models)
    limited = summary(tmp_path, models, f"cv.given_splits_only_above.delgado_elm={limit}")
    assert limited.status.tolist() == ["ok", status]
    assert limited.given_splits.equals(whole.given_splits)
    assert limited.corrected.isna().tolist() == [False, status != "ok"]


def test_a_limit_for_a_model_that_the_run_lacks_is_refused(capsys):
    assert main([*GLASS, "cv.given_splits_only_above.ldaa=100"]) == 1
    assert "Did you mean 'lda'" in capsys.readouterr().err
