"""Settings and messages as they are stored. Results get mailed, so they name no folder of this machine."""

import os
import re
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from elmbench.engine.model import Model
from elmbench.settings.config import TEXT_KEYS, Config

QUOTED_FOLDER = re.compile(r"""(?<=['"])(?:[A-Za-z]:\\|/)[^'"\n]*[/\\]""")
BARE_FOLDER = re.compile(r"""(?<![^\s=(\[,'"])(?:[A-Za-z]:\\|/)(?:[^\s'"/\\,]+[/\\])+(?=[^\s/\\])""")


def portable_path(text: str) -> str:
    """Returns an absolute path as seen from the current folder if it lies there, and otherwise its last name."""
    path, here = Path(text), Path.cwd()
    if not path.is_absolute():
        return text
    return str(path.relative_to(here)) if path.is_relative_to(here) and here.name else path.name


def portable_settings(config: Config) -> dict[str, Any]:
    """Returns the settings as plain JSON values, without the places that only this machine knows."""
    local = {key: getattr(Config, key) for key in ("output_dir", "cache_dir", "scheduler")}
    return portable_value(replace(config, **local))


def without_folders(message: str, config: Config) -> str:
    """Returns the message with each absolute path cut to its last name."""
    # A pattern can't tell where a path with spaces ends, so the folders that are known go first.
    paths = [config.data_dir, config.cache_dir, config.test, *config.sources]
    paths += [spec.path for spec in config.dataset.values()]
    known = {Path.cwd(), *(Path(os.path.expanduser(path)).parent for path in paths if path)}  # noqa: PTH111
    folders = [str(folder) for folder in known if folder.is_absolute() and folder.name]
    for folder in sorted(folders, key=len, reverse=True):
        message = re.sub(rf"(?<![\w./]){re.escape(folder + os.sep)}", "", message)
    return BARE_FOLDER.sub("", QUOTED_FOLDER.sub("", message))


def portable_value(value: Any) -> Any:
    """Returns a setting as plain JSON values, with each absolute path cut as `portable_path` cuts it."""
    if is_dataclass(value) and type(value).__module__ in (Config.__module__, Model.__module__):
        items = {field.name: getattr(value, field.name) for field in fields(value)}
        return {key: item if key in TEXT_KEYS else portable_value(item) for key, item in items.items()}
    if isinstance(value, dict):
        return {str(key): portable_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [portable_value(item) for item in value]
    if isinstance(value, str):
        return portable_path(value)
    if value is None or isinstance(value, int | float):
        return value
    description = re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))  # of an estimator or another object
    return QUOTED_FOLDER.sub("", description)
