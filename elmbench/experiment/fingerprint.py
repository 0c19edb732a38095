"""Hashes of the code that predictions depend on. Each is taken once per process, as its import is."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from elmbench.config import ModelConfig
from elmbench.files import PACKAGE

NUMERICAL = ("core/**/*.py", "engine/**/*.py", "experiment/*.py", "data/dataset.py")
KNOWN = ("elmbench", "numpy", "scipy", "sklearn")  # `own_code` and their versions stand for these


@cache
def own_code() -> str:
    return _hash_files(path for pattern in NUMERICAL for path in sorted(PACKAGE.glob(pattern)))


def outside_package(model: ModelConfig) -> str | None:
    """The top-level module of the user's penalty or estimator, if the model has one."""
    package, dot, _ = (model.estimator or model.penalty or "").partition(".")
    return package if dot and package not in KNOWN else None


def fingerprint(model: ModelConfig) -> str:
    """Changes whenever the code behind the model does: ours, the libraries' or the user's."""
    return _fingerprint(outside_package(model), model.estimator is not None)


@cache
def _fingerprint(package: str | None, is_estimator: bool) -> str:
    parts = [own_code(), version("numpy"), version("scipy")]
    if package or is_estimator:
        parts += [version("scikit-learn"), _hash_files(sorted(PACKAGE.glob("estimators/*.py")))]
    if package:
        parts.append(_hash_files(_sources(package, set())))
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.name.encode() + path.read_bytes()).digest())
    return digest.hexdigest()


def _sources(package: str, seen: set[str]) -> Iterator[Path]:
    """The files of a top-level module and, unless it is installed, of all that it imports."""
    if package in seen or package in KNOWN or package in sys.stdlib_module_names:
        return
    seen.add(package)
    if (spec := find_spec(package)) is None:
        return
    folders = spec.submodule_search_locations
    files = (
        [path for folder in folders for path in Path(folder).rglob("*")]
        if folders
        else [Path(spec.origin or "")]
    )
    for path in sorted(files):
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        # An installed package's Python files hold its version, and its binaries can run to gigabytes.
        if path.suffix == ".py" or (
            path.suffix != ".pyc" and path.suffix in all_suffixes() and not is_installed
        ):
            yield path
        if path.suffix == ".py" and not is_installed:
            for imported in _imports(path):
                yield from _sources(imported.partition(".")[0], seen)


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # then nothing can import this file, and what it names doesn't matter
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
