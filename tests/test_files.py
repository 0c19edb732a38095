import csv
import io
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from elmbench.errors import UserError
from elmbench.files import apostrophe_notes, csv_text
from elmbench.report.report import write_unless_edited
from elmbench.shell import command_line

HARMLESS = [
    "+",
    "-",
    "-ve",
    "-3",
    "−3",
    "+/-",
    "@home",
    "<=50K",
    "+1 (555) 010",
    "+ (weak)",
    "f(x)",
    "'x",
]
CALLS = ["=SUM(A1)", "@SUM(1,2)", "-2+3+cmd|' /C calc'!A0", "+LOG10 (1)", '\t=HYPERLINK("a")', "=1+\nNOW()"]
CALLS += ["=", "=<50K", "=1+1", "=A1", " =B2*2", "＝1"]


@pytest.mark.parametrize("cell", HARMLESS + CALLS)
def test_only_text_that_could_be_a_formula_gets_an_apostrophe_and_a_note(cell):
    text = csv_text([["first"], [cell, -0.5]])
    assert list(csv.reader(io.StringIO(text)))[1] == ["'" * (cell in CALLS) + cell, "-0.5"]
    assert len(apostrophe_notes("a.csv", text)) == (cell in CALLS)


def test_a_carriage_return_in_a_cell_starts_no_row():
    assert csv_text([["a\r=NOW()", 1]]) == '"a\n=NOW()",1\n'


def test_the_report_says_where_it_added_an_apostrophe(tmp_path):
    files = {"a.csv": csv_text([["=NOW()"]]).encode("utf-8-sig"), "b.csv": csv_text([["-ve"]]).encode()}
    [line] = write_unless_edited(tmp_path, files)
    assert line.startswith("In a.csv")


def test_tables_written_before_one_that_excel_holds_are_still_known_as_ours(tmp_path, monkeypatch):
    def replace(partial, path, real=Path.replace):
        if path.name == "b.csv":
            raise PermissionError(13, "Access is denied")
        return real(partial, path)

    write_unless_edited(tmp_path, {"a.csv": b"1", "b.csv": b"1"})
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"b\.csv is open.*Close it"):
        patch.setattr(Path, "replace", replace)
        write_unless_edited(tmp_path, {"a.csv": b"2", "b.csv": b"2"})
    assert write_unless_edited(tmp_path, {"a.csv": b"3", "b.csv": b"3"}) == []
    assert [path.read_bytes() for path in tmp_path.glob("*.csv")] == [b"3", b"3"]


def test_a_command_has_double_quotes_and_only_where_they_are_needed():
    words = [
        "elmbench",
        "seed=1",
        "model=[a,b]",
        "target=price ($)",
        "data=C:\\my files\\é.csv",
        "keep=['a,b']",
    ]
    assert command_line(*words) == "elmbench seed=1 " + " ".join(f'"{word}"' for word in words[2:])


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_any_word_arrives_unchanged():
    rng = random.Random(0)
    words = ["".join(rng.choices("aé1 ,[]{}()~=:\\/'\"*?#$`!%", k=rng.randrange(6))) for _ in range(2000)]
    assert shlex.split(command_line(*words)) == words
    # The script goes by standard input, since Git's sh on Windows cuts its arguments at 8,186 characters.
    script = command_line("printf", "%s\\n", *words).encode()
    assert subprocess.check_output(["sh"], input=script).decode().splitlines() == words
