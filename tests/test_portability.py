"""What we print and document works in cmd.exe, PowerShell and a POSIX shell, and in a checkout with CRLF."""

import ast
import re
import shutil
from pathlib import Path

import pytest

from elmbench.cli.arguments import HELP
from elmbench.study.fingerprint import _hash_files

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# Outside double quotes, one of the shells would act on any other character.
PORTABLE_WORD = r"""[\w./:=+-]+|"[^"$`\\]*\""""
COMMAND = r"(?:elmbench|python|pip|dask) [a-z\"'+-].*"
SINGLE_QUOTED_SETTING = r"(?:^|[ `])'\+?[\w.]+=.*?'"


def is_portable(command):
    words = re.findall(r'(?:"[^"]*"|\S)+', command)
    return words[0] not in ("source", "export") and all(re.fullmatch(PORTABLE_WORD, word) for word in words)


@pytest.mark.parametrize(
    "command",
    [
        "elmbench 'model=[a,b]'",
        "elmbench model=[a,b]",
        "elmbench -m seed=0,1",
        "elmbench predict run *.csv",
        "elmbench dataset=iris  # a comment",
        "elmbench dataset=iris \\",
        'elmbench "output_dir=${now:%Y}"',
        "source .venv/bin/activate",
        "export ELMBENCH_OFFLINE=1",
    ],
)
def test_a_command_that_needs_one_shell_is_noticed(command):
    assert not is_portable(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands_suit_every_shell(page):
    text = page.read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    commands = [line for block in blocks for line in block.splitlines() if line.strip()]
    commands += re.findall(rf"`({COMMAND}?|(?:source|export) .*?)`", text)
    assert [command for command in commands if not is_portable(command)] == []
    assert re.findall(SINGLE_QUOTED_SETTING, text) == []


def test_the_examples_of_the_help_suit_every_shell():
    commands = re.findall(rf"^  ({COMMAND}?)(?:  |$)", HELP, re.MULTILINE)
    assert commands
    assert [command for command in commands if "[KEY" not in command and not is_portable(command)] == []


def test_no_message_spells_a_setting_for_one_shell():
    trees = [ast.parse(path.read_bytes()) for path in ROOT.glob("elmbench/**/*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    texts += [path.read_text(encoding="utf-8") for path in ROOT.glob("elmbench/report/templates/*.html")]
    unquoted_list = r" [\w.]+=\[[\w.]+,"
    assert [text for text in texts if re.search(f"{SINGLE_QUOTED_SETTING}|{unquoted_list}", text)] == []


def with_crlf(source, target):
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(source.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    return target


def test_the_hash_of_the_code_sees_an_edit_and_not_the_line_ends(tmp_path):
    source = ROOT / "elmbench/rivals.py"
    copy = with_crlf(source, tmp_path / source.name)
    assert _hash_files([copy]) == _hash_files([source])
    copy.write_bytes(copy.read_bytes() + b"pass")
    assert _hash_files([copy]) != _hash_files([source])


def test_shipped_data_with_crlf_uses_the_stored_baselines(lab, monkeypatch):
    shutil.copytree(ROOT / "datasets/suite", suite := lab.folder / "datasets/suite")
    for path in suite.rglob("*.csv"):
        with_crlf(path, path)
    monkeypatch.setattr("elmbench.data.suites.shipped", lambda folder: lab.folder / folder)
    results = lab.compute("experiment=field", "data=suite:regression/servo", "model=relm")
    assert results.summary.stored.tolist() == [True]
