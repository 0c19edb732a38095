import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from elmbench.data import table as tables
from elmbench.data.columns import read_features
from elmbench.data.frames import dataset_from_arrays, table_from_frame
from elmbench.settings.config import DataOptions
from elmbench.winner import refit
from elmbench.winner.new_rows import read_new_rows

N = 60
ROW = np.arange(N)
NOISE = np.random.default_rng(0).normal(size=N).round(3)
MINUTES = 37 * ROW + 5


def read(cells, label=NOISE, test=None, **settings):
    frame = pd.DataFrame({"t": cells, "x": NOISE[::-1], "y": label})
    return dataset_from_arrays(frame, "y", spec=DataOptions(**settings), test=test)


def read_new(dataset, cells):
    table = table_from_frame(pd.DataFrame({"t": cells, "x": 0.0}))
    return read_features(table, dataset.schema.features)[:, 0], table.notes


@pytest.mark.parametrize(
    "spelled",
    [
        lambda span: f"{span.days * 24 + span.seconds // 3600}h {span.seconds // 60 % 60}m".removeprefix(
            "0h "
        ),
        lambda span: f"{span.days} Days, {span.seconds // 3600} hrs {span.seconds // 60 % 60} mins",
        str,
        pd.Timedelta.isoformat,
    ],
)
def test_durations_are_seconds(spelled, refusal):
    spans = pd.to_timedelta(MINUTES, "min")
    dataset = read([spelled(span) for span in spans])
    assert_array_equal(dataset.features[:, 0], 60 * MINUTES)
    assert_array_equal(
        read_new(dataset, ["19h", "1 day, 0:00:30", "1 week", ""])[0], [68400, 86430, 604800, np.nan]
    )
    assert_array_equal(read_new(dataset, spans)[0], 60 * MINUTES)
    assert "3 cells with no duration" in refusal(read_new, dataset, ["27,3", "P007", "1,5 h"])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"{minutes} m" for minutes in MINUTES], "number"),
        ([f"{minutes},3" for minutes in MINUTES], "number"),
        (np.resize(["2D", "3D", "4S", "1M"], N), "category"),
        (np.resize(["1 day", "1 month", "2 days", "1 year"], N), "category"),
        ([f"{row % 24 + 1:03}" for row in ROW], "category"),
        ([f"{row % 24 + 1:04}" for row in ROW], "category"),
        (np.resize(["02134", "10001", "94110", "NA"], N), "category"),
        ([f"{row % 24:02}{row % 4 * 15:02}" for row in ROW], "number"),
        ([str(row % 24) for row in ROW], "number"),
        ([str(100 + row % 24) for row in ROW], "number"),
        ([f"{row % 24 + 0.5:04}" for row in ROW], "number"),
    ],
)
def test_padded_numbers_are_codes_and_what_resembles_codes_or_durations_keeps_its_type(cells, kind):
    assert read(cells).schema.features[0].kind == kind


def test_a_padded_code_is_known_after_a_spreadsheet_has_dropped_its_zeros():
    dataset = read([f"{row % 12 + 1:03}" for row in ROW])
    assert_array_equal(read_new(dataset, ["002", "2", "13"])[0], [1, 1, 12])


def test_a_column_that_varies_only_by_rounding_is_constant():
    assert np.ptp(read(np.resize([0.3, 0.1 + 0.2], N)).features[:, 0]) == 0
    assert np.ptp(read(np.resize([0.3, 0.3000001], N)).features[:, 0]) > 0


def test_a_far_value_gets_a_remark_whose_remedy_works():
    coded, slipped = np.where(ROW < 7, -200, NOISE[ROW - 1]), np.where(ROW == 9, 1000, NOISE)
    (remark,) = read(coded, slipped).notes
    assert "-200 in t (7 cells), 1000 in y (1 cell)" in remark and "missing=['-200']" in remark
    assert np.isnan(read(coded, missing=["-200"]).features).sum() == 7
    assert "-200 in t (7 cells), 200 in t (1 cell)" in read(np.where(ROW == 9, 200, coded)).notes[0]


@pytest.mark.parametrize("cells", [1.5**ROW, np.resize([1, 2, 3, 100], N), NOISE[ROW - 1] + 100 * (ROW < 30)])
def test_a_long_tail_a_scale_and_two_clusters_get_no_remark(cells):
    assert read(cells).notes == ()


DAY_FIRST = pd.date_range("2022-01-01", periods=N).strftime("%d/%m/%Y")


def days(seconds):
    return pd.to_datetime(seconds, unit="s").strftime("%b %d").tolist()


def test_dates_that_fit_only_the_other_order_are_read_in_it(refusal):
    dataset = read(DAY_FIRST)
    seconds, notes = read_new(dataset, ["4/1/2022", "3/27/2022"])
    assert days(seconds) == ["Apr 01", "Mar 27"] and "read t with the month first" in notes[0]
    seconds, notes = read_new(dataset, ["4/1/2022", "3/2/2022"])
    assert (days(seconds), notes) == (["Jan 04", "Feb 03"], [])
    assert "'3/27/2022'" in refusal(read_new, dataset, ["27/3/2022", "3/27/2022", "3/28/2022"])


@pytest.mark.parametrize("settings", [{}, {"order": "t"}, {"order": "t", "keep": ["t"]}])
def test_the_dates_of_test_rows_may_have_the_other_order(settings):
    test = pd.DataFrame({"t": ["4/1/2022", "3/27/2022"], "x": 0.0, "y": [1.0, 2.0]})
    dataset = read(DAY_FIRST, test=test, **settings)
    assert days((dataset.order if settings else dataset.features[:, 0])[N:]) == ["Apr 01", "Mar 27"]
    assert sum("month first" in note for note in dataset.notes) == 1


def test_the_order_of_dates_is_decided_for_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 100)
    (tmp_path / "new.csv").write_text("t,x\n" + "4/1/2022,0\n" * 3000 + "3/27/2022,0\n")
    pieces = list(read_new_rows([tmp_path / "new.csv"], read(DAY_FIRST).input_schema, {}))
    assert len(pieces) > 1 and "month first" in pieces[0].notes[0]
    assert set(days(np.concatenate([piece.features[:, 0] for piece in pieces]))) == {"Apr 01", "Mar 27"}


def test_a_fitted_model_and_its_clone_learn_from_gaps():
    rows = pd.DataFrame({"t": np.where(ROW % 2, 1, np.nan), "x": NOISE[::-1]})
    target = 20 + 8 * (ROW % 2) + 2 * rows.x
    model = refit(read(rows.t, target, keep=["t", "x"]), LinearRegression())
    assert model[0].get_feature_names_out().tolist() == ["t", "x", "t=missing"]
    assert_allclose(model.predict(rows), target)
    assert_allclose(clone(model).fit(rows, target).predict(rows), target)
