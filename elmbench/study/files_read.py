"""The files that the user's own code reads in a worker, so that an edit to one of them is noticed.

Python reports each file that it opens, modules included. What a compiled library opens goes unreported, so a
binary file also counts as read if the user's modules or the model's arguments name it.
"""

import ast
import os
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from itertools import product
from pathlib import Path
from typing import Any

from elmbench.files import PACKAGE, is_installed
from elmbench.settings.config import ModelConfig

Stamps = dict[str, list[int]]  # each file's size and time of change, or nothing if it is missing

NOT_THE_USERS = tuple(
    f"{Path(root)}{os.sep}" for root in (PACKAGE, sysconfig.get_path("stdlib"), "/proc", "/sys", "/dev")
)

_read: Stamps = {}
_written: set[str] = set()


@cache
def start_watching() -> None:
    sys.addaudithook(_note_opened_file)


def texts_in(models: Iterable[ModelConfig]) -> set[str]:
    """The models' arguments that could be the names of files."""
    values = (
        value for model in models for each in (model.params.values(), *model.grid.values()) for value in each
    )
    return {str(value) for value in values if isinstance(value, str | Path)}


def files_read(names: set[str]) -> Stamps:
    """Each file as it was when first read. A file that the code also writes is its log or its cache."""
    for module in [path for path in _read if path.endswith(".py")]:
        for name, folder in product(names | _texts_in_module(module), (Path.cwd(), Path(module).parent)):
            _note_if_binary(folder / name)
    return {path: stamp for path, stamp in _read.copy().items() if path not in _written}


def are_unchanged(stamps: Stamps) -> bool:
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


def forget_modules() -> None:
    """Make a worker that outlives a run import the user's modules afresh in the next."""
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in _read:
            del sys.modules[name]
    _read.clear()
    _texts_in_module.cache_clear()


@cache
def _texts_in_module(path: str) -> frozenset[str]:
    try:
        nodes = ast.walk(ast.parse(Path(path).read_bytes()))
    except (OSError, SyntaxError):
        return frozenset()
    return frozenset(
        node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def _note_if_binary(path: Path) -> None:
    """Opening a file notes it, so a text file's entry is taken back."""
    with suppress(OSError, ValueError):
        if str(path) not in _read and path.is_file():
            with path.open("rb") as file:
                if b"\0" not in file.read(4096):
                    _read.pop(str(path), None)


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    with suppress(OSError, ValueError):  # an error here would be raised in the code that opens the file
        path = str(Path(os.fsdecode(arguments[0])).absolute())
        if path.startswith(NOT_THE_USERS) or is_installed(Path(path)):
            return
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(path)
        else:
            source = source_from_cache(path) if path.endswith(".pyc") else path
            _read.setdefault(source, _stamp(source))


def _stamp(path: str) -> list[int]:
    try:
        status = Path(path).stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]
