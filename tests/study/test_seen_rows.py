"""Test rows that training has seen, as copies or through their group."""

import numpy as np
import pandas as pd
import pytest

from elmbench import compare
from elmbench.errors import UserError
from tests.samples import blobs

QUIET = {"cache": False, "verbose": False, "n_jobs": 1}
FEW = {"repeats": 1, "resamples": 20}


def case_of(result):
    [case] = result.results.cases.values()
    return case


def test_copies_of_training_rows_are_left_out_of_the_test():
    X, y = blobs(150)
    fresh = compare(X[:100], y[:100], "relm", test=(X[100:], y[100:]), cv=FEW, **QUIET)
    mixed = compare(X[:100], y[:100], "relm", test=(X[70:], y[70:]), cv=FEW, **QUIET)
    assert mixed.summary.corrected[0] == fresh.summary.corrected[0]
    assert "left out 30 of 80 test rows, which copy training rows" in case_of(mixed).notes
    assert not any("left out" in note for note in case_of(fresh).notes)
    with pytest.raises(UserError, match="every test row is a copy"):
        compare(X, y, "relm", test=(X[:40], y[:40]), cv=FEW, **QUIET)
    samples = compare(
        X, y, "relm", test=(X[:40], y[:40]), cv=FEW | {"keep_identical_together": False}, **QUIET
    )
    assert case_of(samples).n_test == 40


def test_rows_that_are_equal_by_chance_stay_in_the_test():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(300, 3))
    y = (X.sum(axis=1) + rng.normal(size=300) > 3).astype(int)
    assert case_of(compare(X[:200], y[:200], "relm", test=(X[200:], y[200:]), cv=FEW, **QUIET)).n_test == 100


@pytest.mark.parametrize("returns", [True, False])
def test_a_time_order_says_how_many_tested_rows_are_of_known_patients(returns):
    X, y = blobs(140)
    patient = np.arange(140) % 20 if returns else np.arange(140) // 4
    table = pd.DataFrame(X).add_prefix("x").assign(patient=[f"P{n:03}" for n in patient], day=np.arange(140))
    notes = " ".join(case_of(compare(table, y, "relm", order="day", cv=FEW, **QUIET)).notes)
    assert ("100 of 100 tested rows belong to a patient that training has seen" in notes) == returns
    assert ("has seen" in notes) == returns
    assert "one fold" not in notes
