"""Hashes of the code that predictions depend on."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import cloudpickle

from elmbench.engine.model import OPTIONAL_LIBRARIES, Model
from elmbench.files import PACKAGE, is_installed

NUMERICAL = ("core/**/*.py", "engine/**/*.py", "estimators/*.py", "study/*.py", "data/**/*.py", "rivals.py")
KNOWN = ("elmbench", "numpy", "scipy", "sklearn")  # `numerical_code` and their versions stand for these
# The fields of a model that can hold code.
CODE = ("estimator", "regressor", "layer", "penalty", "weights", "readout", "params", "grid")
LIBRARIES = ("numpy", "scipy", "scikit-learn")


@cache
def numerical_code() -> str:
    """Returns a hash of the part of elmbench that predictions depend on."""
    return _hash_files(path for pattern in NUMERICAL for path in sorted(PACKAGE.glob(pattern)))


def is_own(model: Model) -> bool:
    """Returns whether the model runs the user's own code, which any object may hold."""
    return bool(set(_named_modules(model)) - set(OPTIONAL_LIBRARIES)) or not _is_plain_data(vars(model))


def fingerprint(model: Model) -> str:
    """Returns a hash of the code behind the model: ours, the libraries' or the user's."""
    return content_hash([_shared_code(), *map(_module_hash, _named_modules(model))])


def own_code(model: Model) -> str:
    """Returns a hash of the user's own modules and objects in the model."""
    # An absent readout takes no place, so that the signatures in runs of version 0.3.0 still match.
    parts = [getattr(model, name) for name in CODE if name != "readout" or model.readout is not None]
    return content_hash([*map(_module_hash, _named_modules(model)), *parts])


def content_hash(content: object) -> str:
    """An object counts by its pickle, which holds the code of a class that was defined in a notebook."""
    text = json.dumps(content, default=lambda thing: hashlib.sha256(cloudpickle.dumps(thing)).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()


def own_modules(models: Iterable[Model]) -> dict[Path, str]:
    """Returns the files that the models run and that are not installed, each with its top-level module."""
    names = {name for model in models for name in _named_modules(model)}
    return {path: name for root in names for name, path in _sources(root, set()) if not is_installed(path)}


def forget_own_code() -> None:
    """Read the user's files again. A process that runs several studies calls this before each."""
    _module_hash.cache_clear()
    invalidate_caches()


def _named_modules(model: Model) -> list[str]:
    """Returns the top-level modules in the model's import paths, which are `module.name` or `module:name`."""
    paths = [getattr(model, part) for part in CODE]
    found = [re.match(r"(\w+)[.:]", path) for path in paths if isinstance(path, str)]
    return sorted({match[1] for match in found if match} - set(KNOWN))


def _is_plain_data(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain_data, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


@cache
def _shared_code() -> str:
    return content_hash([numerical_code(), *map(version, LIBRARIES)])


@cache
def _module_hash(package: str) -> str:
    return _hash_files(path for _, path in _sources(package, set()))


def _hash_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        content = path.read_bytes().replace(b"\r\n", b"\n")  # a checkout on Windows holds the same code
        digest.update(hashlib.sha256(path.name.encode() + content).digest())
    return digest.hexdigest()


def _sources(package: str, seen: set[str]) -> Iterator[tuple[str, Path]]:
    """Yields a top-level module's name with each of its files. Unless it is installed, its imports follow."""
    if package in (*seen, *KNOWN, "__main__") or package in sys.stdlib_module_names:
        return
    seen.add(package)
    for path in _code_files(package):
        yield package, path
        if path.suffix == ".py" and not is_installed(path):
            for imported in _imports(path):
                yield from _sources(imported.partition(".")[0], seen)


def _code_files(package: str) -> Iterator[Path]:
    """Yields the Python files of a top-level module and, unless it is installed, its compiled extensions."""
    if (spec := find_spec(package)) is None:
        return
    files = [path for folder in spec.submodule_search_locations or () for path in Path(folder).rglob("*")]
    for path in sorted(files) or [Path(spec.origin or "")]:
        # An installed package's Python files hold its version, and its binaries can run to gigabytes.
        if path.suffix == ".py" or (path.suffix in EXTENSION_SUFFIXES and not is_installed(path)):
            yield path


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
