"""From composed YAML or Python values to a `Config` whose every key, type and range has been checked."""

import math
import os
import reprlib
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from functools import cache, reduce
from types import UnionType
from typing import Any, get_args, get_origin

from elmbench.engine.arguments import Rule
from elmbench.engine.definition import PARTS
from elmbench.engine.model import Model
from elmbench.errors import UserError, check_known, unknown
from elmbench.settings.config import Config

TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text, in quotes"}


def checked(values: dict[str, Any] | Config) -> Config:
    """Returns composed values, or a copy of settings that were changed by hand, held to the rules of the command."""
    config: Config = convert(values, Config, "")
    axes = {f"grid.{axis}": searched for axis, searched in vars(config.grid).items()}
    noise = {"label_noise": config.label_noise, "feature_noise": config.feature_noise}
    for key, items in {**axes, "scale": config.scales, **noise}.items():
        if not items or len(set(items)) < len(items):
            raise UserError(f"{key} is {items}. Give it at least one value, and none twice.")
    if not config.model:
        raise UserError('there is no model to run. Name some, as in "model=[relm,drop_relm]".')
    if config.focus is not None and config.focus not in config.model:
        raise unknown("focus", config.focus, list(config.model))
    if config.data == []:
        raise UserError('data lists nothing. Name some files, as in "data=[a.csv,b.csv]".')
    if config.data is not None:
        config.dataset = {}
    elif not config.dataset:
        raise UserError("there is no dataset to run on. Pass dataset=NAME or data=PATH.")
    return config


def honour_given(config: Config, given_keys: Collection[str]) -> None:
    """Models, folds and repeats that the user asks for are run in full, whatever the experiment would spare."""
    names_models = any(key.partition(".")[0] == "model" for key in given_keys)
    if names_models and "most_tree_work" not in given_keys:
        config.most_tree_work = None
    if (names_models or {"cv.folds", "cv.repeats"} & {*given_keys}) and "cv.enough_tested" not in given_keys:
        config.cv.enough_tested = None
    if "cv.repeats" in given_keys and "cv.one_repeat_above" not in given_keys:
        config.cv.one_repeat_above = None
    if "cv.repeats" in given_keys and "cv.one_repeat_for" not in given_keys:
        config.cv.one_repeat_for = []


def default_focus(config: Config, own_names: list[str]) -> str | None:
    """Returns the first of the user's own models, if it has rivals in the run or among the stored scores.

    One that another of them extends by a part is passed over. The base of ablations, which add nothing, is not.
    """
    own = {name: model for name, model in config.model.items() if name in own_names}
    bases = {
        model.base
        for model in own.values()
        if model.base in own and _named_parts(model) > _named_parts(own[model.base])
    }
    has_rivals = len(config.model) > 1 or any(source.startswith("suite:") for source in config.sources)
    return min(own, key=bases.__contains__) if own and has_rivals else None


def _named_parts(model: Model) -> set[str]:
    return {part for part in PARTS if getattr(model, part) not in (None, False, "rbf", "relm")}


def type_of(key: str) -> Any:
    """Returns the type of a dotted key, such as `dataset.iris.target`. Raises if there is no such key."""
    parts = key.split(".")
    return reduce(lambda kind, at: _member(kind, parts[at], ".".join(parts[:at])), range(len(parts)), Config)


@cache
def _hints(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)}


def _required(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind


def _member(kind: Any, name: str, place: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        check_known(f"{place} key".strip(), [name], _hints(kind))
        return _required(_hints(kind)[name])
    if kind is Any:
        return Any
    if get_origin(kind) is dict or (get_origin(kind) is list and name.isdigit()):
        return get_args(kind)[-1]
    raise UserError(f"{place} has no key '{name}'. Give it a value, as {place}=VALUE.")


def convert(value: Any, kind: Any, place: str, rule: Rule | tuple[str, ...] | None = None) -> Any:
    """Returns the value of the setting `place` in its declared type, once it has been checked."""
    value = _plain(value)
    if kind is Any or (value is None and isinstance(kind, UnionType)):
        return value
    is_list = isinstance(value, list | tuple) or (isinstance(value, str) and bool in get_args(kind))
    kind = list[str] if is_list and list[str] in get_args(kind) else _required(kind)
    if get_origin(kind) is list:
        items = value if isinstance(value, list | tuple) else [value]
        return [convert(item, get_args(kind)[0], place, rule) for item in items]
    if kind in TYPE_NAMES:
        return _scalar(value, kind, place, rule)
    return _converted_members(value, kind, place)


def _converted_members(value: Any, kind: Any, place: str) -> Any:
    """Returns a dataclass or a dictionary of settings, with each member converted."""
    if is_dataclass(value):
        value = {name: item for name, item in vars(value).items() if name != "composed"}
    if not isinstance(value, dict):
        raise UserError(f"{place} is {value!r}, but it holds other settings. Set one as {place}.KEY=VALUE.")
    rules = {field.name: field.metadata.get("rule") for field in fields(kind)} if is_dataclass(kind) else {}
    members = {}
    for key, item in value.items():
        name = str(key)
        member = _member(kind, name, place)
        declared = member if get_origin(kind) is dict else _hints(kind)[name]
        members[name] = convert(item, declared, f"{place}.{name}".lstrip("."), rules.get(name))
    return members if get_origin(kind) is dict else kind(**members)


def _plain(value: Any) -> Any:
    """Turns NumPy's arrays and numbers, ranges and paths into the values that a YAML file would hold."""
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _scalar(value: Any, kind: type, place: str, rule: Rule | tuple[str, ...] | None) -> Any:
    is_number = type(value) in (int, float)
    if is_number and math.isfinite(value) and (kind in (float, str) or (kind is int and value == int(value))):
        value = kind(value)
    elif is_number or type(value) is not kind:
        raise UserError(f"{place} can't be {reprlib.repr(value)}. It must be {TYPE_NAMES[kind]}.")
    if isinstance(rule, tuple) and value not in rule:
        raise unknown(place, value, rule)
    if isinstance(rule, Rule) and not rule.allows(value):
        raise UserError(f"{place} can't be {value:g}. It must be {rule.wording}.")
    return value
