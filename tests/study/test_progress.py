from types import SimpleNamespace

import pytest

from elmbench.study import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_long_run_gives_its_time_before_any_fold_ends(clock, capsys):
    progress.Progress(shown=True).start([60.0] * 10, 2, "folds")
    printed = capsys.readouterr().err
    assert "roughly 5 minutes" in printed
    assert "0/10 folds, 00:00 gone, 05:00 left" in printed


def test_the_estimate_follows_the_measured_pace(clock):
    shown = progress.Progress()
    shown.start([60.0] * 10, 2, "folds")
    assert shown.seconds_left(90) == pytest.approx(4 * 90)  # the first two folds are overdue
    clock.now = 120.0
    shown.advance(60)
    shown.advance(60)
    assert shown.seconds_left(130) == pytest.approx(4 * 120 - 10)


def test_short_folds_that_end_beside_a_long_one_do_not_inflate_the_estimate(clock):
    shown = progress.Progress()
    shown.start([100.0, 1.0, 1.0, 1.0, 100.0], 2, "folds")
    clock.now = 20.0
    shown.advance(1)
    shown.advance(1)
    assert shown.seconds_left(20) == pytest.approx(203 / 2 - 20)
