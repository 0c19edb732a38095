from types import SimpleNamespace

import pytest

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
