import doctest
import gzip
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

from elmbench.analysis.frames import COLUMNS
from elmbench.analysis.results import FILE_NAME, FORMAT, load_results, save_results
from elmbench.analysis.scores import summarise
from elmbench.errors import UserError
from elmbench.settings.config import Config
from tests.analysis import neighbours
from tests.report.runs import build_report
from tests.samples import blobs, closed_form, dataset, run


def test_the_examples_in_the_docstrings_run():
    failed, tried = doctest.testmod(sys.modules[load_results.__module__])
    assert tried and not failed


def test_results_come_back_whole(tmp_path):
    results = run(Config(model=closed_form("relm", "drop_relm")), dataset(*blobs(40), name="=1+1"))
    save_results(results, tmp_path)
    loaded = load_results(tmp_path)
    assert (loaded.config, loaded.cases) == (results.config, results.cases)
    for name in ("summary", "points", "choices", "pairs", "confusion"):
        expected = getattr(results, name).map(lambda value: float("nan") if value is None else value)
        pd.testing.assert_frame_equal(getattr(loaded, name), expected, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_file_of_every_released_format_opens_and_draws(version, tmp_path):
    results = load_results(Path(__file__).parent / "formats" / str(version))
    assert all(list(getattr(results, name)) == columns for name, columns in COLUMNS.items())
    build_report(results).write(tmp_path)
    assert list(pd.read_csv(tmp_path / "summary.csv").model) == ["relm", "drop_relm"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x1f\x8b", "can't be read"),
        (gzip.compress(json.dumps({"format": FORMAT + 1}).encode(), mtime=0), "newer"),
    ],
)
def test_a_damaged_or_newer_file_gets_one_line(content, message, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_results(tmp_path)


def test_format_1_gives_up_every_parameter_and_loses_no_cell():
    folder = Path(__file__).parent / "formats" / "1_other_axes"
    results, content = load_results(folder), json.loads(gzip.decompress((folder / FILE_NAME).read_bytes()))
    for name in "summary", "points", "pairs", "confusion", "details":
        old = pd.DataFrame(content[name]).replace({None: np.nan})
        pd.testing.assert_frame_equal(getattr(results, name)[old.columns], old, check_dtype=False)
    for row in results.summary.itertuples():
        point = results.parameters(row.case, row.model)
        spelt = {name: value if isinstance(value, str) else f"{value:g}" for name, value in point.items()}
        assert ", ".join(map("=".join, spelt.items())) == row.point
        grid = results.points[results.points.model == row.model].set_index(results.axes(row.model))
        assert grid.index.is_unique
        assert grid.score.loc[tuple(point.values()) if len(point) > 1 else point["C"]] == row.best_on_test
    assert results.axes("svm") == ["width", "C"]
    assert results.axes("dropout_iterative") == ["rate", "p", "width"]
    assert (results.cases["iris"].repeats, results.cases["iris"].n_predictions) == (1, 150)


def test_parameters_of_any_name_and_type_come_back(tmp_path):
    config, (case,) = neighbours.plan(dataset(*blobs(60)))
    grid = {"score": [None], "sizes": [[3, 2]], "n": neighbours.SIZES, "flag": [True]}
    case = replace(case, models={"knn": replace(neighbours.MODEL, grid=grid)})
    save_results(summarise(config, [case], neighbours.fit, {}, [], {}), tmp_path)
    results = load_results(tmp_path)
    point = results.parameters("made_up", "knn")
    assert repr(point) == repr({"score": None, "sizes": [3, 2], "n": int(results.summary.n[0]), "flag": True})
    assert results.axes("knn") == ["param_score", "sizes", "n", "flag"]
    assert results.points.score.max() == results.summary.best_on_test[0]


def test_each_class_has_its_precision_and_recall():
    results = neighbours.run(dataset(*blobs(60, n_features=1)))
    cells = results.confusion
    expected = precision_recall_fscore_support(
        cells["true"], cells["predicted"], average=None, sample_weight=cells["count"]
    )
    np.testing.assert_allclose(results.class_scores("made_up", "knn").T, 100 * np.array(expected[:2]))
