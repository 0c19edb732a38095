"""From composed YAML or Python values to a `Config` whose every key, type and range has been checked."""

import math
import os
import re
import reprlib
from collections.abc import Callable, Collection
from dataclasses import is_dataclass
from functools import cache, reduce
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from elmbench.errors import UserError, unknown
from elmbench.settings.config import CLASS_WEIGHTS, HEADLINES, METRICS, SCALES, SOLVERS, TASKS, Config

TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text, in quotes"}
CHOICES = {
    "metric": METRICS,
    "class_weight": CLASS_WEIGHTS,
    "solver": SOLVERS,
    "headline": HEADLINES,
    "task": TASKS,
}
RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "above 0": (lambda x: x > 0, "grid.c grid.width grid.r timing.c memory_gb download_seconds"),
    "in (0, 1]": (lambda x: 0 < x <= 1, "grid.p timing.p"),
    "0 or more": (lambda x: x >= 0, "grid.lam timing.lam seed cv.one_repeat_above"),
    "1 or more": (
        lambda x: x >= 1,
        "n_hidden neighbours image_size cv.repeats cv.resamples cv.train_per_class timing.repeats",
    ),
    "2 or more": (lambda x: x >= 2, "cv.folds cv.inner_folds"),
    "a number of workers, or -1 for all cores": (lambda x: x != 0, "n_jobs"),
}

_hints = cache(get_type_hints)


def checked(config: Config) -> Config:
    """A copy of settings that were built or changed by hand, held to the rules of the command."""
    return build_config(vars(config))


def build_config(values: dict[str, Any]) -> Config:
    config: Config = _convert(values, Config, "")
    _check_scales(config)
    for key, searched in vars(config.grid).items():
        if not searched or len(set(searched)) < len(searched):
            raise UserError(f"grid.{key} is {searched}. Give it at least one value, and none twice.")
    if not config.model:
        raise UserError("there is no model to run. Name some, as in 'model=[relm,drop_relm]'.")
    if config.focus is not None and config.focus not in config.model:
        raise unknown("focus", config.focus, list(config.model))
    if config.data == []:
        raise UserError("data lists nothing. Name some files, as in 'data=[a.csv,b.csv]'.")
    if config.data is not None:
        config.dataset = {}
    elif not config.dataset:
        raise UserError("there is no dataset to run on. Pass dataset=NAME or data=PATH.")
    return config


def honour_repeats(config: Config, given_keys: Collection[str]) -> None:
    """Repeats that the user asks for hold on large datasets too, whatever limit the experiment sets."""
    if "cv.repeats" in given_keys and "cv.one_repeat_above" not in given_keys:
        config.cv.one_repeat_above = None


def default_focus(config: Config, own_names: list[str]) -> str | None:
    """The first of the user's own models that is not the `base` of another, if it has rivals."""
    own = {name: model for name, model in config.model.items() if name in own_names}
    bases = {model.base for model in own.values()}
    return min(own, key=bases.__contains__) if own and len(config.model) > 1 else None


def type_of(key: str) -> Any:
    """The type of a dotted key, such as `grid.c` or `dataset.iris.target`. Raises if there is no such key."""
    parts = key.split(".")
    return reduce(lambda kind, at: _member(kind, parts[at], ".".join(parts[:at])), range(len(parts)), Config)


def _required(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind


def _member(kind: Any, name: str, place: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        if name not in _hints(kind):
            raise unknown(f"{place} key".strip(), name, _hints(kind))
        return _required(_hints(kind)[name])
    if kind is Any:
        return Any
    if get_origin(kind) is dict or (get_origin(kind) is list and name.isdigit()):
        return get_args(kind)[-1]
    raise UserError(f"{place} has no key '{name}'. Give it a value, as {place}=VALUE.")


def _convert(value: Any, kind: Any, place: str) -> Any:
    value = _plain(value)
    if kind is Any or (value is None and isinstance(kind, UnionType)):
        return value
    kind = list[str] if isinstance(value, list | tuple) and list[str] in get_args(kind) else _required(kind)
    if get_origin(kind) is list:
        items = value if isinstance(value, list | tuple) else [value]
        return [_convert(item, get_args(kind)[0], place) for item in items]
    if kind in TYPE_NAMES:
        return _scalar(value, kind, place)
    if is_dataclass(value):
        value = vars(value)
    if not isinstance(value, dict):
        raise UserError(f"{place} is {value!r}, but it holds other settings. Set one as {place}.KEY=VALUE.")
    members = {}
    for key, item in value.items():
        name = str(key)
        member = _member(kind, name, place)
        declared = member if get_origin(kind) is dict else _hints(kind)[name]
        members[name] = _convert(item, declared, f"{place}.{name}".lstrip("."))
    return members if get_origin(kind) is dict else kind(**members)


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers, ranges and paths, as the values that a YAML file would hold."""
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _scalar(value: Any, kind: type, place: str) -> Any:
    is_number = type(value) in (int, float)
    if is_number and math.isfinite(value) and (kind in (float, str) or (kind is int and value == int(value))):
        value = kind(value)
    elif is_number or type(value) is not kind:
        raise UserError(f"{place} can't be {reprlib.repr(value)}. It must be {TYPE_NAMES[kind]}.")
    key = re.sub(r"^dataset\..*\.", "", place)  # a dataset's own keys follow the rules of those for `data`
    if key in CHOICES and value not in CHOICES[key]:
        raise unknown(place, value, CHOICES[key])
    for wording, (allows, keys) in RANGES.items():
        if key in keys.split() and not allows(value):
            raise UserError(f"{place} can't be {value:g}. It must be {wording}.")
    return value


def _check_scales(config: Config) -> None:
    scales = config.scale if isinstance(config.scale, list | tuple) and config.scale else [config.scale]
    for scale in scales:
        if scale not in SCALES:
            raise unknown("scale", scale, SCALES)
    if len(set(scales)) < len(scales):
        raise UserError(f"scale is {scales}. Name each scale once.")
