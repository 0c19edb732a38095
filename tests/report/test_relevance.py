"""The report's figure of the user's own columns."""

import numpy as np
import pandas as pd
import pytest

import elmbench
from elmbench.analysis.results import load_results, save_results
from elmbench.report.fit_figures import relevance
from elmbench.report.view import View


def compared(noise):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"shop": rng.choice(list("abc"), 150), "colour": rng.choice(["red", "tan"], 150)})
    table.loc[0, "shop"] = "rare"  # so that the folds have different numbers of encoded features
    table[["age", "size"]] = rng.normal(size=(150, 2))
    y = 4 * (table["colour"] == "red") + table["size"] + rng.normal(0, noise, 150)
    settings = {"cv": {"repeats": 1, "resamples": 50}, "n_jobs": 1, "cache": False, "verbose": False}
    return elmbench.compare(table, y, ["adaptive_elm"], **settings).results


def test_a_category_is_one_column_and_stored_results_can_draw_it(tmp_path):
    save_results(compared(0.1), tmp_path)
    [axes] = relevance(View(load_results(tmp_path)), "data").figure().axes
    assert [label.get_text() for label in axes.get_yticklabels()][:2] == ["colour", "size"]
    shares = [bar.get_width() for bar in axes.patches]
    assert len(shares) == 4 and sum(shares) == pytest.approx(100) and sum(shares[:2]) > 95


def test_a_model_that_has_learnt_nothing_names_no_columns():
    assert relevance(View(compared(1000)), "data") is None
