import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from scripts import bench_oelm
from tests.lab import set_home


def test_the_baseline_is_a_ridge_fit():
    hidden, targets = np.random.default_rng(0).random((6, 20)), np.eye(6)[:, :2]
    assert_allclose(
        bench_oelm.ridge(hidden, targets), Ridge(fit_intercept=False).fit(hidden, targets).coef_.T
    )


def test_optdigits_runs_alone_and_a_capped_iteration_is_a_lower_bound(tmp_path, monkeypatch, capsys):
    set_home(monkeypatch, tmp_path)
    monkeypatch.setattr("sys.argv", ["bench_oelm.py", "--data-dir", str(tmp_path), "--cap", "0"])
    bench_oelm.main()
    lines = capsys.readouterr().out.splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| optdigits")]
    assert len(rows) == 4
    assert all(float(row[2]) < 1e-6 and float(row[3]) < 1e-10 and row[-1].startswith("≥") for row in rows)
    assert lines[-1].endswith("umist, coil20, orl, usps.")
