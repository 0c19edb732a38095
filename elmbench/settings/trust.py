"""What the files and the models of a received run would import or call, found without doing so."""

import re
from collections.abc import Iterable, Iterator
from inspect import signature
from pathlib import Path
from typing import Any

import yaml

from elmbench.engine.model import COSMETIC, OPTIONAL_LIBRARIES, Model, optional_library
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.catalogue import GROUPS

WHOLE_ESTIMATORS = ("estimator", "regressor")  # these are always import paths, even without a dot
SWEEP_KEYS = {"mode", "launcher", "sweeper"}  # of Hydra's own keys. A single job acts on none of these.
PLAIN_DEFAULT = r"(override |optional )*/?\w[\w-]*(/[\w-]+)*"  # it stays in the folder, and moves no keys


class UntrustedCode(UserError):
    """The message lists what would run."""


def refuse_code(names: Iterable[str]) -> None:
    if listed := ", ".join(dict.fromkeys(names)):
        raise UntrustedCode(listed)


def foreign_files(folder: Path) -> Iterator[Path]:
    """Yields the links, and the YAML files that are more than plain settings. Hydra is never given these."""
    for path in sorted(folder.rglob("[!.]*")):
        is_in_group = str(path.parent.relative_to(folder)) in GROUPS
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        if path.is_symlink() or (is_yaml and not (is_in_group and _holds_plain_settings(path))):
            yield path


def _holds_plain_settings(path: Path) -> bool:
    """Returns whether the file leaves Hydra's callbacks and search path alone, and includes no foreign file."""
    text = path.read_bytes()
    try:
        content = dict(yaml.safe_load(text) or {})
        hydra_keys = set(content.get("hydra", {}).keys())
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        return False
    moves_keys = re.search(rb"@package(?![ \t]+_global_\s)", text)
    defaults = _texts(content.get("defaults"))
    return (
        not moves_keys and hydra_keys <= SWEEP_KEYS and all(re.fullmatch(PLAIN_DEFAULT, d) for d in defaults)
    )


def _texts(value: Any) -> Iterator[str]:
    """Yields every key and every value of nested lists and mappings, as text."""
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield str(value)


def code_in_models(models: Iterable[Model]) -> list[str]:
    """Returns the import paths that are neither in a built-in model's file nor estimators of scikit-learn.

    CatBoost's arguments can make it write files anywhere, so another library is taken only with its built-in arguments.
    """
    files = (shipped("conf") / "model").rglob("*.yaml")
    contents = [(file.stem, yaml.safe_load(file.read_bytes())) for file in files]
    built_in = {text for text in _texts(contents) if "." in text and not optional_library(text)}
    whole = [Model(**content[name]) for name, content in contents if name in OPTIONAL_LIBRARIES]
    others = [model for model in models if model not in whole]
    paths = [path for model in others for path in _import_paths(model) if path not in built_in]
    harmless = _harmless_estimators() if paths else set()
    return [path for path in paths if path not in harmless]


def _import_paths(model: Model) -> Iterator[str]:
    for part, value in vars(model).items():
        if (
            isinstance(value, str)
            and part not in COSMETIC
            and (part in WHOLE_ESTIMATORS or not value.isidentifier())
        ):
            yield value


def _harmless_estimators() -> set[str]:
    """Returns the public paths of scikit-learn's estimators, but for those whose `memory` loads and writes pickles."""
    from sklearn.utils.discovery import all_estimators

    return {
        f"sklearn.{estimator.__module__.split('.')[1]}.{name}"
        for name, estimator in all_estimators()
        if "memory" not in signature(estimator).parameters
    }
