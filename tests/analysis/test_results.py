import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from elmbench.analysis.frames import COLUMNS
from elmbench.analysis.results import FILE_NAME, FORMAT, load_results, save_results
from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.papers import build_report
from tests.samples import blobs, closed_form, dataset, run


def test_results_come_back_whole(tmp_path):
    results = run(Config(model=closed_form("relm", "drop_relm")), dataset(*blobs(40), name="=1+1"))
    save_results(results, tmp_path)
    loaded = load_results(tmp_path)
    assert (loaded.config, loaded.cases) == (results.config, results.cases)
    for name in ("summary", "points", "pairs", "confusion"):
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
    [(b"\x1f\x8b", "can't be read"), (gzip.compress(json.dumps({"format": FORMAT + 1}).encode()), "newer")],
)
def test_a_damaged_or_newer_file_gets_one_line(content, message, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_results(tmp_path)
