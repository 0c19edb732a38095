"""Hashes of the code that predictions depend on."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import all_suffixes
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from elmbench.files import PACKAGE, is_installed
from elmbench.settings.config import ModelConfig

NUMERICAL = ("core/**/*.py", "engine/**/*.py", "estimators/*.py", "study/*.py", "data/**/*.py")
KNOWN = ("elmbench", "numpy", "scipy", "sklearn")  # `numerical_code` and their versions stand for these
LIBRARIES = ("numpy", "scipy", "scikit-learn")


@cache
def numerical_code() -> str:
    """A hash of the part of elmbench that predictions depend on."""
    return _hash_files(path for pattern in NUMERICAL for path in sorted(PACKAGE.glob(pattern)))


def is_own(model: ModelConfig) -> bool:
    """Whether the model runs the user's own code, which any object may hold."""
    settings = [model.estimator, model.params, model.grid]
    return bool(_own_modules(model)) or not _is_plain_data(settings)


def fingerprint(model: ModelConfig) -> str:
    """Changes whenever the code behind the model does: ours, the libraries' or the user's."""
    return _hash_text([_shared_code(), *map(_module_hash, _own_modules(model))])


def forget_own_code() -> None:
    """Read the user's files again. A process that runs several studies calls this before each."""
    _module_hash.cache_clear()
    invalidate_caches()


def _own_modules(model: ModelConfig) -> list[str]:
    """The top-level modules in the model's import paths, which are `module.name` or `module:name`."""
    paths = (model.estimator, model.regressor, model.layer, model.penalty, model.weights)
    found = [re.match(r"(\w+)[.:]", path) for path in paths if isinstance(path, str)]
    return sorted({match[1] for match in found if match} - set(KNOWN))


def _is_plain_data(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain_data, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


@cache
def _shared_code() -> str:
    return _hash_text([numerical_code(), *map(version, LIBRARIES)])


@cache
def _module_hash(package: str) -> str:
    return _hash_files(_sources(package, set()))


def _hash_text(parts: list[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(hashlib.sha256(path.name.encode() + path.read_bytes()).digest())
    return digest.hexdigest()


def _sources(package: str, seen: set[str]) -> Iterator[Path]:
    """The files of a top-level module and, unless it is installed, of all that it imports."""
    if package in (*seen, *KNOWN, "__main__") or package in sys.stdlib_module_names:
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
        is_local = not is_installed(path)
        # An installed package's Python files hold its version, and its binaries can run to gigabytes.
        if path.suffix == ".py" or (path.suffix != ".pyc" and path.suffix in all_suffixes() and is_local):
            yield path
        if path.suffix == ".py" and is_local:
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
