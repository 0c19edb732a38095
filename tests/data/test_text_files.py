import bz2
import gzip
import lzma
import re
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from elmbench.data import cells, formats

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
    "decimal commas and spaces": GERMAN.replace(";", "  "),
    "decimal commas, spaces and no header": GERMAN.replace(";", " ").partition("\n")[2],
    "a doubled tab": CLEAN.replace(",", "\t").replace("8.5", "8.5\t"),
    "spaces and one tab": re.sub(r",(\w+\n)", r"\t\1", CLEAN).replace(",", "   "),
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
    "totals and means": CLEAN + "Total,23,,\nAverage,4,,\n",
    "footnote": CLEAN + "Source: the lab\n",
    "letter case": CLEAN.replace("Oslo", "OSLO", 1),
}


@pytest.fixture
def load(load):
    """The label is the last column, which the text column before it would put in doubt."""
    return lambda data, **settings: load(data, **{"target": "last"} | settings)


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(form, load_text):
    dataset = load_text(SAME_TABLE[form])
    assert_array_equal(dataset.features, FEATURES)
    assert_array_equal(dataset.labels, [0, 1, 0, 1, 0, 1])
    assert dataset.categorical == (2,)


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "groß", "5 €", "“so”"])
def test_an_encoding_changes_no_name_and_no_value(saved_as, text, load_text):
    dataset = load_text(CLEAN.replace("b1", f"b{text}").replace("\n", "\r\n"), saved_as=saved_as)
    assert_array_equal(dataset.features, FEATURES)
    assert dataset.classes == ("a1", f"b{text}")


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16", "cp1252"])
def test_the_first_accent_may_come_late(saved_as, load_text, monkeypatch):
    monkeypatch.setattr(formats, "_BLOCK", 41)
    assert load_text(CLEAN + "2,2,Bern,cß\n" * 2, saved_as=saved_as).classes[-1] == "cß"


def test_another_code_page_keeps_its_values_and_can_be_named(load_text, refusal):
    text = CLEAN.replace("b1", "bťž")
    assert_array_equal(load_text(text, saved_as="cp1250").features, FEATURES)
    assert load_text(text, saved_as="cp1250", encoding="cp1250").classes[1] == "bťž"
    assert "encoding=utf-16-le" in refusal(load_text, CLEAN, saved_as="utf-16-le")
    assert_array_equal(load_text(CLEAN, saved_as="utf-16-le", encoding="utf-16-le").features, FEATURES)
    assert "not all in one encoding" in refusal(load_text, text, saved_as="cp1250", encoding="utf-8")
    assert "is no encoding" in refusal(load_text, CLEAN, encoding="klingon")


@pytest.mark.parametrize("name", ["table", "table.tra", "table.all-data", "table.xls", "table.csv.gz"])
def test_text_is_read_under_any_name(name, load_text):
    dataset = load_text(CLEAN, name)
    assert_array_equal(dataset.features, FEATURES)
    assert dataset.name == "table"


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_and_a_cut_one_is_named(suffix, library, tmp_path, load, refusal):
    path, content = tmp_path / f"table.csv.{suffix}", library.compress(GERMAN.encode("utf-16"))
    path.write_bytes(content)
    assert_array_equal(load(path).features, FEATURES)
    path.write_bytes(content[:-20])
    assert refusal(load, path).startswith(f"{path.name} can't be read")


def test_a_zip_file_holds_one_table_among_its_notes(tmp_path, load, refusal):
    with ZipFile(tmp_path / "set.zip", "w") as archive:
        for name in ("set/set.data", "set/set.names", "set/Index", "__MACOSX/set/._set.data"):
            archive.writestr(name, CLEAN if name == "set/set.data" else "About the data")
    assert_array_equal(load(tmp_path / "set.zip").features, FEATURES)
    with ZipFile(tmp_path / "set.zip", "a") as archive:
        archive.writestr("other.csv", CLEAN)
    assert "not one table. Unpack it" in refusal(load, tmp_path / "set.zip")


@pytest.mark.parametrize(("mark", "setting"), [(":", ":"), ("::", "::"), ("\t", "tab"), ("~", "~")])
def test_the_separator_can_be_named(mark, setting, load_text, refusal):
    assert_array_equal(load_text(CLEAN.replace(",", mark), separator=setting).features, FEATURES)
    assert "doesn't hold the separator" in refusal(load_text, CLEAN, separator=setting)


def test_the_header_can_be_declared(read_text):
    years = "2020,2010,2030\n1,2,0\n3,4,1\n5,6,0\n"
    assert (len(read_text(years)), len(read_text(years, header=True))) == (4, 3)
    assert list(read_text(years, header=True)) == ["2020", "2010", "2030"]
    words = "red,flat,yes\nblue,round,no\ngreen,round,no\n"
    assert (len(read_text(words)), len(read_text(words, header=False))) == (2, 3)


def test_the_decimal_mark_can_be_named(load_text, refusal):
    text = "x\tkind\n1,234\ta\n567\tb\n"
    assert_array_equal(load_text(text, decimal="comma").features.ravel(), [1.234, 567])
    assert_array_equal(load_text(text, decimal=".").features.ravel(), [1234, 567])
    assert "no decimal mark" in refusal(load_text, text, decimal=";")


def test_the_missing_values_can_be_named(load_text):
    text = CLEAN.replace("-2.25", "-999.0").replace(",4,", ",refused,").replace("0.75,1,Bern", "0.75,1,-999")
    features = load_text(text, missing=["-999", "refused"]).features
    assert np.argwhere(np.isnan(features)).tolist() == [[1, 0], [2, 1], [3, 2]]


@pytest.mark.parametrize("total", ["", "Total,7,\n"])
def test_a_column_of_numbers_keeps_its_text(total, read_text):
    table = read_text("name,size,code\np,1,1.1\nq,2,1.10\nr,4,NA\n" + total)
    assert list(table.code) == ["1.1", "1.10", "NA"]


def test_a_header_may_leave_out_the_name_of_a_first_column_of_classes(load_text, refusal):
    dataset = load_text(";;; a note\n\nA,B\n\n" + "calm,1.5,2\nwindy,3.5,1\n" * 3, target="first")
    assert (dataset.features.shape, dataset.classes) == ((6, 2), ("calm", "windy"))
    assert "3 cells where the table has 2" in refusal(load_text, "size,kind\n1,5,a\n1,7,b\n2,5,a\n")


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
        ('"January 2, 1970"', '"Jan 31, 1970 12:00 AM"'),
        ("19700102T000000", "19700131T000000"),
        ("01-02-1970", "1/31/1970 00:00"),
        ("1970-01-02T05:30:00+05:30", "1970-01-31 00:00:00Z"),
    ],
)
def test_dates_become_seconds(days, load_text):
    dataset = load_text(f"seen,kind\n{days[0]},a\n{days[1]},b\n,a\n")
    assert_array_equal(dataset.features[:, 0], [86400, 30 * 86400, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\n\n", "no rows of data"),
        (HEADER, "no rows of data"),
        ("kind\na\nb\na\n", "1 column to use"),
        (CLEAN.replace("8.5", "inf"), "'weight' is infinite in row 6"),
        (CLEAN.replace("8.5", "1e200"), "too large"),
        (CLEAN.replace("8.5", "8,5"), "row 6 has 5 cells where the table has 4"),
        (CLEAN[:-9], "row 7 has 2 cells"),
        (CLEAN.replace("Bern", '"Bern', 1), "row 3: a quote is out of place"),
        ("x\tkind\n1,234\ta\n567\tb\n", "decimal comma or a thousands comma"),
        ("seen,kind\n01/02/2024,a\n03/04/2024,b\n", "day or the month first"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, cause, load_text, refusal):
    assert cause in refusal(load_text, text)


@pytest.mark.parametrize("seed", range(12))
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
    monkeypatch.setattr(cells, "bare_numbers", lambda *_: None)
    assert_array_equal(quick.features, values)
    assert load_text(text).digest == quick.digest


def test_a_column_may_be_named_as_one_of_its_values(load_text):
    dataset = load_text("sex,smoker,kind\n" + "m,smoker,a\nf,never,b\nf,smoker,b\nm,never,b\nf,never,a\n")
    assert (len(dataset.labels), dataset.target) == (5, "kind")


def test_tabs_stay_the_separator_of_cells_with_spaces(read_text):
    assert list(read_text("1\tNew York\t\t2\n", header=False).iloc[0]) == ["1", "New York", "", "2"]


def test_a_dash_in_the_accounting_format_is_zero(load_text):
    dataset = load_text('paid,kind\n" $1,200.50 ",a\n $-   ,b\n $3.00 ,a\n')
    assert_array_equal(dataset.features.ravel(), [1200.5, 0, 3])


@pytest.mark.parametrize("width", [1, 3, 120])
def test_lines_without_quotes_are_read_as_the_parser_reads_quoted_ones(width, read_text):
    header, rows = [f"x{at}" for at in range(width)], [[str(row * 7 % 13)] * width for row in range(150)]
    gap, remark = [*rows[0][1:], ""], ["Source:survey"] if width > 1 else []
    rows = [header, *rows, header, [], gap, [""] * width, remark, *rows[:5]]
    plain = read_text("\n".join(",".join(row) for row in rows))
    assert len(plain) == 155 + (width > 1)
    assert plain.equals(read_text("\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)))


@pytest.mark.parametrize(
    ("header", "target"), [("town,2021-01,2021-03", "2021-03"), ("town,2030,1990", "1990"), ("7,40,9", "40")]
)
@pytest.mark.parametrize("title", ["", "{},,\n"])
def test_the_row_with_the_name_of_the_target_is_the_header(header, target, title, read_text):
    text = title.format(target) + header + "\n" + "".join(f"town,{n + 50},{n * n + 50}\n" for n in range(9))
    assert list(read_text(text, target=target)) == header.split(",")
    assert "column1" in read_text(text, target=target, header=False)


@pytest.mark.parametrize("target", ["3", "last", "0", "yes"])
def test_a_position_or_a_value_as_the_target_makes_no_header(target, read_text):
    text = "3,last,yes\n" + "".join(f"{n % 2},{kind},yes\n" for n, kind in enumerate(["last", "next"] * 5))
    assert len(read_text(text, target=target)) == 11


@pytest.mark.parametrize("word", ["Totale", "合計", ""])
@pytest.mark.parametrize("spell", ["{:.0f}", "{:.2f}", '"${:,.2f}"'])
@pytest.mark.parametrize("seed", range(3))
def test_a_last_row_of_sums_is_a_total_in_any_language(word, spell, seed, read_text):
    values = np.random.default_rng(seed).uniform(-20, 900, (30, 3)).round(0 if ".0f" in spell else 5)
    rows = [(f"zone{n}", row) for n, row in enumerate(values)]
    rows.append((word, [*values.sum(axis=0)[:2], values[:, 2].mean()]))
    lines = [",".join([name, *map(spell.format, row)]) for name, row in rows]
    assert len(read_text("\n".join(["zone,a,b,rate", *lines]))) == 30
    assert len(read_text("\n".join(["zone,a,b,rate", *lines[:-1]]))) == 30


@pytest.mark.parametrize(
    "column", [[0, 1, 2, 3], [0] * 9, [0, 0, 1, 0, 0, 0, 1], [2, -1, 1, -2, 1, 0, 1], 2 ** np.arange(20)]
)
def test_a_last_row_that_adds_up_by_chance_is_data(column, read_text):
    assert len(read_text("kind,size\n" + "".join(f"a,{value}\n" for value in column))) == len(column)


def test_a_total_may_be_the_only_number_with_a_mark_between_thousands(read_text):
    assert len(read_text("zone\tsize\n" + "a\t200\n" * 6 + "Totale\t1.200\n")) == 6


def test_a_nearly_empty_column_is_margin_only_if_it_has_no_name(read_text):
    rows = "".join(f"{n},{n % 3},,{'check' if n in (3, 4) else ''}\n" for n in range(20))
    assert list(read_text("a,b,,\n" + rows)) == ["a", "b"]
    assert read_text("a,b,,\n" + rows, keep=["unnamed4"]).unnamed4.eq("check").sum() == 2
    assert read_text("a,b,,remark\n" + rows).remark.eq("check").sum() == 2
    assert read_text("a,,c,\n" + rows).unnamed2.ne("").all()


def test_a_long_cell_is_read_whole(read_text):
    essay = "word, " * 30_000
    assert read_text(f'essay,grade\n"{essay}",1\nshort,2\nbrief,1\n').essay.iloc[0] == essay
