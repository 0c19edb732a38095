import threading
from types import SimpleNamespace

import pytest
from sklearn.datasets import load_iris

import elmbench
from elmbench.study import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_the_estimate_waits_until_every_dataset_has_a_finished_fold(clock, capsys):
    shown = progress.Progress(shown=True)
    shown.start(["small"] * 5 + ["large"] * 5, 2, "folds")
    shown.advance("small", 1.0)
    shown.advance("small", 1.0)
    assert "left" not in capsys.readouterr().err
    shown.advance("large", 150.0)
    assert "7 folds are left: roughly 5 minutes" in capsys.readouterr().err


def test_one_slow_fold_does_not_inflate_the_estimate(clock):
    shown = progress.Progress()
    shown.start(["only"] * 9, 2, "folds")
    for seconds in (30.0, 2.0, 2.0):
        shown.advance("only", seconds)
    assert shown.expected_end == pytest.approx(6 * 2.0 / 2)


def test_a_quick_step_says_nothing_and_leaves_no_thread(capsys):
    n_threads = threading.active_count()
    with progress.Progress(shown=True).step("Reading"):
        pass
    assert capsys.readouterr().err == ""
    assert threading.active_count() == n_threads


@pytest.mark.parametrize("verbose", [True, False])
def test_a_slow_refit_is_named_while_it_runs(verbose, monkeypatch, capsys):
    settings = {"cv": {"repeats": 1, "folds": 2, "resamples": 20}, "cache": False, "n_jobs": 1}
    result = elmbench.compare(*load_iris(return_X_y=True), ["ridge"], verbose=verbose, **settings)
    has_spoken, say = threading.Event(), progress.Progress.say
    monkeypatch.setattr(progress, "LONG_STEP", 0.01)
    monkeypatch.setattr(progress.Progress, "say", lambda *arguments: (say(*arguments), has_spoken.set()))
    monkeypatch.setattr("elmbench.winner.refitting.refit", lambda *_: has_spoken.wait(10))
    assert result.estimator("ridge") is True
    assert ("Refitting ridge on all rows: 00:00 gone" in capsys.readouterr().err) == verbose
