"""The layout and the manual keep their word."""

import ast
import doctest
import graphlib
import importlib
import inspect
import pkgutil
import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

import elmbench
from tests.lab import Lab, set_home

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
LAYERS = [
    "cli",
    "api",
    "outputs",
    "driver",
    "winner",
    "papers",
    "report",
    "analysis",
    "study",
    "estimators",
    "data",
    "settings",
    "rivals",
    "engine",
    "core",
    "files",
    "shell",
    "wording",
    "errors",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    paths = [*ROOT.glob(f"elmbench/{layer}/**/*.py"), *ROOT.glob(f"elmbench/{layer}.py")]
    imported = [name for path in paths for name in imports(path)]
    libraries = {name[0] for name in imported} - sys.stdlib_module_names - {"elmbench"}
    assert paths
    assert not {name[1] for name in imported if name[0] == "elmbench"} & set(LAYERS[: LAYERS.index(layer)])
    assert layer in ("cli", "settings") or not libraries & {"hydra", "omegaconf"}
    assert layer != "core" or libraries <= {"numpy", "scipy", "threadpoolctl"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    """The site has no page for a folder."""
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).is_file()] == []


def test_no_files_import_each_other_in_a_circle():
    paths = {
        tuple(part for part in path.relative_to(ROOT).with_suffix("").parts if part != "__init__"): path
        for path in ROOT.glob("elmbench/**/*.py")
    }
    graph = {
        module: {next(filter(paths.get, (tuple(name), tuple(name[:-1]))), None) for name in imports(path)}
        for module, path in paths.items()
    }
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/*.py")), ids=lambda script: script.name)
def test_what_a_script_imports_from_the_package_exists(script):
    for name in imports(script):
        if name[0] == "elmbench":
            pkgutil.resolve_name(".".join(name))


DOCUMENTED = [
    *(f"elmbench.{name}" for name in elmbench.__all__),
    *(f"elmbench.winner.{name}" for name in importlib.import_module("elmbench.winner").__all__),
    "elmbench.api.Comparison",
    "elmbench.data.frames.dataset_from_arrays",
    "elmbench.cli.compose.compose_config",
    "elmbench.cli.study.compute",
]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_what_users_import_lists_its_parameters_and_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    set_home(monkeypatch, tmp_path)
    thing = pkgutil.resolve_name(name)
    listed = ", ".join(re.findall(r"^\**(\w[\w, ]*?)(?: : |$)", inspect.getdoc(thing), re.MULTILINE)).split(
        ", "
    )
    assert name.endswith("Comparison") or set(inspect.signature(thing).parameters) <= set(listed)
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(thing):
        runner.run(test)
    assert runner.tries and not runner.failures


@pytest.mark.slow
def test_the_examples_of_extending_run(tmp_path, monkeypatch):
    page, lab = (ROOT / "docs/extending.md").read_text(encoding="utf-8"), Lab(tmp_path, saves_models=False)
    for name, content in re.findall(r"```\w+\n# (mine/\S+)\n(.*?)```", page, re.DOTALL):
        lab.write(name, content)
    (command,) = re.findall(r"```sh\n(.*?)\n```", page)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    lab.run(*shlex.split(command)[1:], "cv.folds=2", "n_jobs=1")
    scores = pd.read_csv("run/summary.csv", index_col="model").corrected
    own = ["drop_varelm", "fourier", "fuzzy_rvfl", "huber_elm", "sparse_elm", "relaxed_elm", "knn"]
    assert list(scores.index) == ["relm", *own]
    assert (scores > 90).all()
    scripts = re.findall(r"```python\n(?!# mine)(.*?)```", page, re.DOTALL)
    set_home(monkeypatch, tmp_path)
    exec("".join(scripts), names := {})
    assert names["result"].summary.groupby("model").stored.all().tolist() == [False, True, True]
    assert names["search"].best_score_ > 0.9
