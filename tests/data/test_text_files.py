import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from elmbench.data import columns
from elmbench.data.formats import delimited

HEADER = "weight,count,city,kind\n"
ROWS = "1.5,3,Oslo,a1\n-2.25,1,Bern,b1\n1234.5,4,Oslo,a1\n0.75,1,Bern,b1\n8.5,5,Oslo,a1\n3.5,9,Oslo,b1\n"
CLEAN = HEADER + ROWS
FEATURES = [[1.5, 3, 1], [-2.25, 1, 0], [1234.5, 4, 1], [0.75, 1, 0], [8.5, 5, 1], [3.5, 9, 1]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and no header": GERMAN.partition("\n")[2],
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u00a0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "one decimal comma": CLEAN.replace("8.5", '"8,5"'),
    "accountant's minus": CLEAN.replace("-2.25", "(2.25)"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "units": re.sub(r"(\.\d+)", r"\1 kg", CLEAN),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "separator hint": "sep=;\n" + GERMAN,
    "title": "Trial, spring 2024\n\n" + CLEAN,
    "padded title": "Trial,,,\n,,,\n" + CLEAN,
    "comments": "# exported today\n# by the lab\n" + CLEAN + "# end\n",
    "group names above the header": "Body,,Other,\n" + CLEAN,
    "units row": HEADER + "kg,n,,\n" + ROWS,
    "row of dashes": HEADER + "-,-,-,-\n" + ROWS,
    "no header": ROWS,
    "numbered header": "0,1,2,3\n" + ROWS,
    "savetxt header": "# " + CLEAN.replace(",", " "),
    "repeated header": CLEAN.replace("0.75", HEADER + "0.75"),
    "R's row names": HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS.splitlines(True), 1)),
    "pandas' index": "," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS.splitlines(True))),
    "empty rows": CLEAN.replace("0.75", "\n,,,\n0.75") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,23,,\n",
    "footnote": CLEAN + "Source: the lab\n",
    "letter case": CLEAN.replace("Oslo", "OSLO", 1),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(form, load_text):
    dataset = load_text(SAME_TABLE[form])
    assert_array_equal(dataset.features, FEATURES)
    assert_array_equal(dataset.labels, [0, 1, 0, 1, 0, 1])
    assert dataset.categorical == (2,)


def test_a_windows_code_page_changes_no_value(load_text):
    assert_array_equal(load_text(CLEAN.replace("Bern", "Genève"), encoding="cp1252").features, FEATURES)


def test_numbers_can_be_column_names(load_text):
    dataset = load_text("400,450,500,kind\n0.3,0.1,0.2,a\n0.2,0.4,0.1,b\n0.5,0.1,0.3,a\n")
    assert (len(dataset.labels), dataset.target) == (3, "kind")


@pytest.mark.parametrize("header", ["", "colour,shape,kind\n"])
def test_a_table_of_words_keeps_its_rows_with_or_without_a_header(header, load_text):
    assert len(load_text(header + "red,flat,yes\nblue,round,no\nred,round,no\nblue,flat,yes\n").labels) == 4


@pytest.mark.parametrize("gap", ["?", " ? ", "", "NA", "n/a", "NaN", "-", "#DIV/0!", "None"])
@pytest.mark.parametrize("text", [CLEAN, GERMAN])
def test_a_gap_leaves_a_number_column_a_number_column(gap, text, load_text):
    dataset = load_text(re.sub("1[.,]5", gap, text))
    assert_array_equal(dataset.features[:, 0], [np.nan, -2.25, 1234.5, 0.75, 8.5, 3.5])
    assert dataset.categorical == (2,)


def test_points_between_thousands_need_no_decimal_comma_beside_them(load_text):
    assert_array_equal(load_text("pay;kind\n950;a\n1.200;b\n12.000;a\n").features.ravel(), [950, 1200, 12000])


@pytest.mark.parametrize(
    "days",
    [
        ("1970-01-02", "1970-01-31"),
        ("02/01/1970", "31/01/1970"),
        ("1/2/1970", "1/31/1970"),
        ("02.01.1970 00:00", "31.01.1970 00:00"),
        ("2 Jan 1970", "31 Jan 1970"),
        ("1970-01-02T05:30:00+05:30", "1970-01-31 00:00:00Z"),
    ],
)
def test_dates_become_seconds(days, load_text):
    dataset = load_text(f"seen,kind\n{days[0]},a\n{days[1]},b\n,a\n")
    assert_array_equal(dataset.features.ravel(), [86400, 30 * 86400, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\n\n", "no rows of data"),
        (HEADER, "no rows of data"),
        ("kind\na\nb\na\n", "1 column to use"),
        (CLEAN.replace("8.5", "inf"), "row 6, column 'weight': inf is infinite"),
        (CLEAN.replace("8.5", "1e200"), "too large"),
        (CLEAN.replace("8.5", "about 8"), "row 6, column 'weight': 'about 8' is not a number"),
        (CLEAN.replace("8.5", "8,5"), "row 6 has 5 cells where the table has 4"),
        (CLEAN[:-9], "row 7 has 2 cells"),
        (CLEAN.replace("Bern", '"Bern', 1), "row 3: a quote is out of place"),
        ("x\tkind\n1,234\ta\n567\tb\n", "decimal comma or a thousands comma"),
        ("seen,kind\n01/02/2024,a\n03/04/2024,b\n", "day or the month first"),
        ("seen,kind\n2024-01-02,a\n2024-01-05,b\n2024-13-45,a\n", "'2024-13-45' is not a date"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, cause, load_text, refusal):
    assert cause in refusal(load_text, text)


def test_utf16_is_refused_with_the_remedy(load_text, refusal):
    assert "Save it as CSV UTF-8" in refusal(load_text, CLEAN, encoding="utf-16")


@pytest.mark.parametrize("seed", range(24))
def test_the_shortcuts_agree_with_reading_cell_by_cell(seed, load_text, monkeypatch):
    random = np.random.default_rng(seed)
    values = (random.normal(size=(40, 5)) * 10.0 ** random.integers(-3, 7, 5)).round(seed % 5)
    values[random.random(values.shape) < 0.05 * (seed % 2)] = np.nan
    gap, label = random.choice(["", "?", "n/a"]), random.choice(["{}", '"{}"'])
    text = "a,b,c,d,e,kind\n" + "".join(
        ",".join([*map(repr, row), label.format(random.choice(["x", "y z"]))]) + "\n"
        for row in values.tolist()
    )
    text = text.replace("nan", gap)
    text = text.replace(",", ";").replace(".", ",") if seed % 3 == 0 else text
    quick = load_text(text)
    monkeypatch.setattr(delimited, "_regular_columns", lambda *_: None)
    monkeypatch.setattr(columns, "plain_reader", lambda _: lambda cell: float("refused"))
    assert_array_equal(quick.features, values)
    assert load_text(text).digest == quick.digest
