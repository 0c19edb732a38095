import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmbench.data.description import describe

N = 60
RANDOM = np.random.default_rng(0)
SORTED = pd.DataFrame({"x": RANDOM.normal(size=N).round(3), "label": np.repeat(["a", "b"], N // 2)})
ROW = np.arange(N)


@pytest.fixture
def load_frame(load_text):
    return lambda frame, **settings: load_text(frame.to_csv(index=False), **settings)


def beside(name, values):
    return pd.concat([pd.DataFrame({name: values}), SORTED], axis=1)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", ROW + 1),
        ("n", N - ROW),
        ("", ROW * 977),
        ("PatientID", ROW // 3),
        ("subject", ROW // 2),
        ("id", [f"{row}b" if row == 7 else str(row) for row in ROW]),
        ("Sample code number", 10**6 + ROW**3),
        ("file", [f"scan_{row}.png" for row in ROW]),
        ("who", [f"P{row // 3:03}" for row in ROW]),
        ("animal", [f"mouse {row // 3}" for row in ROW]),
    ],
)
def test_an_identifier_is_dropped(name, values, shuffled, load_frame):
    frame = beside(name, values).sample(frac=1, random_state=0) if shuffled else beside(name, values)
    dataset = load_frame(frame)
    assert_array_equal(dataset.features, frame[["x"]])
    assert f"dropped {name}" in describe(dataset)


@pytest.mark.parametrize("values", [ROW + (ROW > 30), np.where(ROW == 5, np.nan, ROW)])
def test_a_broken_row_counter_is_dropped_unless_kept(values, load_frame):
    assert load_frame(beside("t", values)).dropped == ("t",)
    assert load_frame(beside("t", values), keep=["t"]).features.shape == (N, 2)


@pytest.mark.parametrize(
    ("values", "shuffled"),
    [
        (np.cumsum(RANDOM.integers(1, 900, N)), False),
        (ROW * 0.25, False),
        (ROW * 0.25, True),
        (np.where(ROW < 30, 1000 + ROW, 200 + ROW), True),
        (1.7e9 + np.cumsum(RANDOM.random(N)), True),
        (pd.date_range("2024-01-01", periods=N), True),
        (pd.date_range("2024-01-01", periods=N, freq="3D").strftime("%Y%m%d"), True),
        (5_000_000 + ROW**3, True),
        (pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW // 15, "D"), True),
        (ROW % 10 * 6 + ROW // 30 * 3, True),
        ([f"{'xy'[row // 30]}{chr(97 + row % 10) * 3}" for row in ROW], True),
    ],
)
def test_a_clock_or_an_id_that_separates_the_classes_needs_a_choice(values, shuffled, load_frame, refusal):
    frame = beside("t", values).sample(frac=1, random_state=0) if shuffled else beside("t", values)
    assert '"ignore=[t]" to leave that out, or "keep=[t]"' in refusal(load_frame, frame)
    assert load_frame(frame, ignore=["t"]).features.shape == (N, 1)
    assert load_frame(frame, keep=["t"]).schema.features[0].name == "t"
    unrelated = beside("t", values).assign(label=np.random.default_rng(1).permutation(SORTED.label.tolist()))
    assert load_frame(unrelated).dropped == ()


def test_a_measurement_that_nearly_decides_the_class_is_kept_also_where_the_file_is_sorted_by_it(load_frame):
    assert load_frame(beside("age", 20 + ROW // 4).sample(frac=1, random_state=0)).features.shape == (N, 2)
    income = beside("income", 15_000 + ROW**3).assign(label=(ROW + 12 * np.sin(2 * ROW) > 30))
    assert load_frame(income).features.shape == (N, 2)


def test_a_sorted_file_does_not_make_a_harmless_date_suspect(load_frame):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW % 10, "D")
    assert load_frame(beside("day", days)).dropped == ()


def test_long_unnamed_serial_numbers_are_dropped(load_text):
    serials = np.random.default_rng(0).choice(10**6, N, replace=False) + 10**6
    assert load_text(beside("", serials).to_csv(index=False, header=False)).dropped == ("column1",)
    assert load_text(beside("", serials // 1000).to_csv(index=False, header=False)).features.shape == (N, 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("body mass index", RANDOM.normal(25, 3, N).round(1)),
        ("Reynolds number", RANDOM.choice(10**6, N, replace=False)),
        ("acid", RANDOM.integers(0, 50, N)),
        ("stamp", 1_700_000_000_000 + RANDOM.integers(0, 10**5, N)),
        ("patient age", RANDOM.integers(20, 45, N)),
        ("customers", RANDOM.integers(0, 25, N)),
        ("patient", ROW % 2),
        ("length", np.sort(RANDOM.normal(size=N)).round(4)),
        ("month", ROW % 12 + 1),
        ("email", RANDOM.integers(0, 500, N)),
        ("user", RANDOM.integers(0, 20, N) / 10),
        ("constant", np.ones(N)),
    ],
)
def test_a_measurement_is_kept_exactly(name, values, load_frame):
    frame = beside(name, values).assign(label=np.where(ROW % 10, SORTED.label, "b"))
    assert_array_equal(load_frame(frame).features[:, 0], values)


@pytest.mark.parametrize(
    ("name", "n_groups"),
    [
        ("patient_id", 20),
        ("Subject", 6),
        ("CustomerNo", 5),
        ("subject#", 4),
        ("device_id", 10),
        ("specimen", 12),
        ("patient_idx", 6),
        ("session", 12),
    ],
)
@pytest.mark.parametrize("spelled", [int, "no. {}a".format])
def test_the_rows_of_a_person_or_a_repeating_id_stay_together(name, n_groups, spelled, load_frame):
    frame = beside(name, [spelled(row % n_groups) for row in ROW])
    dataset = load_frame(frame)
    assert_array_equal(dataset.groups, ROW % n_groups)
    assert (dataset.group_column, dataset.features.shape) == (name, (N, 1))


def test_inferred_groups_can_be_overridden_but_not_lost_by_accident(load_frame):
    frame = beside("patient_id", ROW % 12)
    assert_array_equal(load_frame(frame, ignore=["patient_id"]).groups, ROW % 12)
    assert load_frame(frame, groups="none").groups is None
    kept = load_frame(frame, keep=["patient_id"])
    assert (kept.groups, kept.features.shape) == (None, (N, 2))


def test_several_ids_are_joined_where_they_nest_and_a_person_wins_where_they_cross(load_frame):
    nested = beside("patient_id", ROW // 2).assign(clinic_id=ROW // 6)
    assert_array_equal(load_frame(nested).groups, ROW // 6)
    crossed = beside("customer", ROW // 3).assign(product_id=ROW % 11)
    assert_array_equal(load_frame(crossed).groups, ROW // 3)
    stores = load_frame(crossed.rename(columns={"customer": "store_id"}))
    assert (stores.group_column, stores.categorical) == ("store_id", (1,))
    assert "the score is for new ones (keep= learns from them" in describe(stores)


def test_an_id_with_few_values_and_a_column_named_in_categorical_are_categories(load_frame):
    assert load_frame(beside("plan_id", ROW % 4)).categorical == (0,)
    frame = beside("zone", np.resize(["1.1", "1.10", "2"], N))
    assert load_frame(frame).categorical == ()
    assert_array_equal(load_frame(frame, categorical=["zone"]).features[:, 0], ROW % 3)


def test_missing_values_are_printed_by_column(load_frame):
    frame = beside("town", np.resize(["p", "q", ""], N)).assign(x=SORTED.x.mask(ROW < 2))
    assert "22 missing values, imputed within each fold: town (20), x (2)" in describe(load_frame(frame))


def test_order_is_read_as_time_and_is_no_feature(load_frame, refusal):
    frame = beside("day", pd.date_range("2024-01-01", periods=N)[::-1].strftime("%d.%m.%Y"))
    dataset = load_frame(frame, order="day")
    assert_array_equal(np.diff(dataset.order), -86400)
    assert (dataset.order_column, dataset.features.shape) == ("day", (N, 1))
    assert "a date in row 5" in refusal(load_frame, frame.assign(day=frame.day.mask(ROW == 3)), order="day")
    assert "needs a number or a date" in refusal(load_frame, frame.assign(day="soon"), order="day")


DAYS = pd.date_range("2024-01-01", periods=N)
WALK = np.random.default_rng(1).normal(size=N).cumsum().round(3)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_date_that_predicts_a_number_alone_needs_a_choice(shuffled, tmp_path, load_frame, refusal):
    frame = pd.DataFrame({"day": DAYS, "x": SORTED.x, "target": WALK})
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    assert '"order=day"' in refusal(load_frame, frame)
    assert load_frame(frame, keep=["day"]).features.shape == (N, 4)
    assert load_frame(frame, order="day").features.shape == (N, 1)
    frame[:10].to_csv(tmp_path / "test.csv", index=False)
    assert load_frame(frame[10:], test=str(tmp_path / "test.csv")).features.shape == (N, 4)


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("day", DAYS, np.random.default_rng(0).permutation(WALK)),
        ("day", DAYS, ROW / N + SORTED.x),  # a weak trend
        ("time", np.sqrt(ROW + 0.5).round(3), WALK),  # a measurement, such as the time of a fall
    ],
)
def test_a_harmless_date_or_time_is_a_feature_beside_a_number(name, values, target, load_frame):
    frame = pd.DataFrame({name: values, "z": np.sin(ROW).round(3), "target": np.round(target, 3)})
    assert load_frame(frame).dropped == ()


def test_a_test_file_is_read_as_the_training_file_was(tmp_path, load_text, refusal):
    train = "code;seen;weight;subject;label\n007;13/02/2024;1,5 kg;1;no\nA1;14/02/2024;2,5 kg;1;Yes\n"
    test = tmp_path / "new.csv"
    test.write_text("label;weight;subject;seen;code\nyes.;3,5 kg;2;01/03/2024;007\nmaybe;;1;02/03/2024;8\n")
    dataset = load_text(train, test=str(test), categorical=["code"], groups="subject")
    assert_array_equal(dataset.test_rows, [2, 3])
    assert_array_equal(dataset.features[:, [0, 3]], [[0, 1.5], [1, 2.5], [0, 3.5], [2, np.nan]])
    assert_array_equal(np.diff(dataset.features[:, 1]) / 86400, [1, 16, 1])
    assert (dataset.labels.tolist(), dataset.classes) == ([0, 1, 1, 2], ("no", "Yes", "maybe"))
    assert_array_equal(dataset.groups, [0, 0, 1, 0])

    for text, cause in {
        "code;weight;label\n007;1,5;no\n": "lacks the column 'seen'",
        "code;seen;weight\n007;01/03/2024;1,5\n": "elmbench predict",
        "code;seen;weight;label\n007;01/03/2024;1,5;0\n": "Spell them alike",
        "code;seen;weight;label\n007;01/03/2024;1,5 lb;no\n": "no number in kg (such as '1,5 lb' in row 2)",
    }.items():
        test.write_text(text)
        assert cause in refusal(load_text, train, test=str(test), categorical=["code"], groups="subject")


def test_groups_are_no_feature_and_a_row_without_one_stands_alone(load_text):
    dataset = load_text("x,kind,site\n1,a,p\n2,b,\n3,a,p\n5,b,\n", groups="site")
    assert (dataset.target, dataset.features.shape) == ("kind", (4, 1))
    assert_array_equal(dataset.groups, [0, 1, 0, 2])


@pytest.mark.parametrize(
    "levels",
    [["2", "3", "4", "5more"], ["1st", "2nd", "3rd"], ["1_1", "1_2"], ["Aa", "AA"], ["None", "mild"]],
)
def test_levels_that_resemble_numbers_or_gaps_are_categories(levels, load_frame):
    dataset = load_frame(beside("level", np.resize(levels, N)))
    assert dataset.categorical == (0,)
    assert set(dataset.features[:, 0]) == set(range(len(levels)))


def test_a_category_keeps_all_its_values(load_frame):
    towns = [f"town {town}" for town in range(150) for _ in range(4 if town < 99 else 2)]
    dataset = load_frame(pd.DataFrame({"town": towns, "label": np.resize(["a", "b"], len(towns))}))
    assert_array_equal(np.bincount(dataset.features[:, 0].astype(int)), [4] * 99 + [2] * 51)


@pytest.mark.parametrize("spelling", ["1001-{:02}", "1{:02}A", "7.{:02}", "90000000000000000{:02}"])
def test_an_id_that_looks_like_a_date_or_a_quantity_still_names_a_person(spelling, load_frame):
    dataset = load_frame(beside("patient_id", [spelling.format(row % 12 + 1) for row in ROW]))
    assert_array_equal(dataset.groups, ROW % 12)
    assert dataset.features.shape == (N, 1)


def test_email_addresses_are_ids_and_the_index_of_stacked_frames_is_dropped(load_frame):
    assert_array_equal(load_frame(beside("from", [f"u{row % 12}@a.org" for row in ROW])).groups, ROW % 12)
    stacked = load_frame(beside("", ROW % 20))
    assert (stacked.dropped, stacked.groups) == (("unnamed1",), None)
    assert "takes the rows to be independent" in describe(stacked)


@pytest.mark.parametrize("name", ["speed", "rpm"])
def test_the_name_of_a_measurement_plays_no_part(name, load_frame, refusal):
    frame = beside(name, 100 + ROW)
    assert load_frame(frame, target="x").features.shape == (N, 2)
    assert f'"keep=[{name}]"' in refusal(load_frame, frame)
    assert f'"keep=[{name}]"' in refusal(load_frame, frame.assign(label=None, y=WALK), target="y")
    sparse = beside(name, 100 + 3 * ROW).assign(y=WALK).sample(frac=1, random_state=0)
    assert load_frame(sparse, target="y").dropped == ()


@pytest.mark.parametrize("name", ["RatID", "file"])
def test_replicates_of_one_id_stay_together(name, load_frame):
    dataset = load_frame(beside(name, [f"{500 + row // 4}_{row % 4 + 1}" for row in ROW]))
    assert_array_equal(dataset.groups, ROW // 4)
    assert load_frame(beside(name, [f"scan_{row}" for row in ROW])).groups is None


@pytest.mark.parametrize("name", ["sample_id", "file"])
@pytest.mark.parametrize("stem", ["P{:03}", "P-{:03}"])
@pytest.mark.parametrize(
    "endings", [("-V1", "-V2", "-V10"), ("a", "b", "c"), ("", "b", " R2"), (".1", ".2", "_pre")]
)
def test_ids_with_one_stem_stay_together(name, stem, endings, load_frame):
    dataset = load_frame(beside(name, [stem.format(row // 3) + endings[row % 3] for row in ROW]))
    assert_array_equal(dataset.groups, ROW // 3)


@pytest.mark.parametrize(
    "ids",
    [
        [f"{7590 + row // 3}-VHVE{'GHK'[row % 3]}" for row in ROW],
        [f"{2000 + row // 3}-{row:04}" for row in ROW],
        [f"P{row // 10}-{row % 10}" for row in ROW],
        [f"P{min(row, 55)}-{row}" for row in ROW],
    ],
    ids=["long rest", "year and number", "few stems", "few share a stem"],
)
def test_ids_that_only_start_alike_repeat_nothing(ids, load_frame):
    dataset = load_frame(beside("sample_id", ids))
    assert (dataset.dropped, dataset.groups) == (("sample_id",), None)


@pytest.mark.parametrize("settings", [{}, {"ignore": ["patient"]}, {"groups": "patient"}])
def test_a_person_who_is_named_only_on_the_first_row_stops_the_run(settings, load_frame, refusal):
    frame = beside("patient", ["" if row % 3 else f"P{row}" for row in ROW])
    assert "blank cells, first in row 3" in refusal(load_frame, frame, **settings)
    assert load_frame(frame, groups="none").dropped == ("patient",)


def test_a_name_makes_groups_only_if_it_usually_repeats(load_frame):
    assert_array_equal(load_frame(beside("name", [f"Ann {row % 15}" for row in ROW])).groups, ROW % 15)
    cars = load_frame(beside("name", [f"car {row % 55}" for row in ROW]))
    assert (cars.dropped, cars.groups) == (("name",), None)


SIZES = [str(size) for size in np.random.default_rng(2).permutation(900)[:N] + 30]


@pytest.mark.parametrize(
    ("cells", "kind", "n_missing", "remark"),
    [
        ([*(f"{size} hp" for size in SIZES[1:]), "0"], "number", 0, "without the 'hp'"),
        (
            [*SIZES[2:], "50 - 60", "7 acres"],
            "number",
            2,
            "2 cells with no number (such as '50 - 60' in row 60",
        ),
        ([*(f"{size} kg" for size in SIZES[1:]), "5 lb"], "number", 1, "'5 lb'"),
        ([*DAYS[::-1][1:].strftime("%d.%m.%Y"), "31.02.2024"], "date", 1, "'31.02.2024'"),
        ([*map(str, ROW[1:] % 4), "3+"], "category", 0, "since it has 1 cell with no number"),
        (np.resize(["1Story", "2Story", "1Story", "1.5Fin"], N), "category", 0, "encoded t"),
        (np.resize(["1 Rm", "2 Rm", "2 Rooms", "1 Studio"], N), "category", 0, "encoded t"),
    ],
)
def test_a_few_stray_cells_dont_stop_a_run(cells, kind, n_missing, remark, load_frame):
    dataset = load_frame(beside("t", cells).assign(label=np.resize([*"abb"], N)))
    assert (dataset.schema.features[0].kind, np.isnan(dataset.features[:, 0]).sum()) == (kind, n_missing)
    assert remark in describe(dataset)


def test_many_strays_among_numbers_stop_the_run_but_codes_are_dropped(load_frame, refusal):
    frame = beside("t", ["too low"] * 12 + SIZES[12:]).sample(frac=1, random_state=0)
    assert '"keep=[t]" to take them as missing' in refusal(load_frame, frame)
    assert np.isnan(load_frame(frame, keep=["t"]).features).sum() == 12
    assert load_frame(beside("t", [f"PC {size}" for size in SIZES[:15]] + SIZES[15:])).dropped == ("t",)


def test_one_stop_names_every_column_and_its_remedy_works(load_frame, refusal):
    frame = beside("copy", ROW // 30).assign(clock=DAYS, old=1, day="01/02/2024")
    message = refusal(load_frame, frame, ignore=["old"])
    assert "'day' may have the day or the month first" in message and '"ignore=[old,copy,clock]"' in message
    assert load_frame(frame, ignore=["old", "copy", "clock", "day"]).features.shape == (N, 1)


def test_a_date_gives_the_parts_that_vary_in_its_own_time_zone(load_text):
    dataset = load_text("at,kind\n2024-03-04T23:30+05:00,a\n2024-03-09T01:00-08:00,b\n")
    assert [reading.name for reading in dataset.schema.features] == ["at", "at (weekday)", "at (hour)"]
    assert_array_equal(dataset.features, [[1709577000, 0, 23], [1709974800, 5, 1]])
