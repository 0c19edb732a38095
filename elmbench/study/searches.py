"""What each model of a run searches once its base and the study have had their say, and which controls that takes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from elmbench.engine.arguments import Values, short_name
from elmbench.engine.definition import define, fitter_of
from elmbench.engine.inheritance import control_for
from elmbench.engine.model import COSMETIC, Model, control_name
from elmbench.errors import blaming
from elmbench.study.fingerprint import content_hash
from elmbench.study.portable import portable_value


def controls_of(models: Mapping[str, Model], shared: Values) -> dict[str, tuple[str, Model]]:
    """Returns the name and the description of the control of each model that needs one.

    A control that would equal the base or the model itself is not needed. Equal controls share a name.
    """
    controls, users = {}, dict[str, list[str]]()
    for name, model in models.items():
        if model.base is None or model.base not in models:
            continue
        with blaming(control_name(name)):
            control = control_for(model, models[model.base], shared)
            identity = _identity(control, shared)
        if identity not in (_identity(model, shared), _identity(models[model.base], shared)):
            controls[name] = replace(control, base=None, only_on=model.only_on)
            users.setdefault(f"{identity} on {model.only_on}", []).append(name)
    named: dict[str, tuple[str, Model]] = {}
    for names in users.values():
        title = f"Control for {' and '.join(models[name].title or name for name in names)}"
        named |= dict.fromkeys(names, (control_name(names[0]), replace(controls[names[0]], title=title)))
    return named


def searches_of(models: Mapping[str, Model], shared: Values) -> dict[str, dict[str, Any]]:
    """Returns `Results.searches`."""
    controls, searches = controls_of(models, shared), {}
    for name, model in models.items():
        values, base = _values(model, shared), models.get(model.base or "")
        search: dict[str, Any] = {"ranges": {key: _in_words(own) for key, own in values.items()}}
        if name in controls:
            search["control"] = controls[name][0]
        if base and _parts(base) == _parts(model):
            of_base = _values(base, shared)
            differing = (key for key in values if content_hash(values[key]) != content_hash(of_base.get(key)))
            search["other_settings"] = list(differing)
        searches[name] = search
    return searches


def _in_words(values: list[Any]) -> str:
    return ", ".join(
        f"{value:g}" if isinstance(value, float) else str(value) for value in portable_value(values)
    )


def _values(model: Model, shared: Values) -> dict[str, list[Any]]:
    """Returns the values of each argument, fixed or searched, under the shortest name that is clear."""
    axes = define(model, shared).grid.axes
    if model.estimator is not None:  # it is built with its fixed arguments, which so have no axis
        axes = {f"estimator__{key}": [model.params[key]] for key in model.params if key not in axes} | axes
    short = {key: short_name(key) or key for key in axes}
    counts = Counter(short.values())
    return {short[key] if counts[short[key]] == 1 else key: list(axes[key]) for key in axes}


def _parts(model: Model) -> str:
    """Returns a hash of what the model is, apart from the values of its arguments."""
    fitter = fitter_of(model)
    fields = {key: value for key, value in vars(model).items() if key not in (*COSMETIC, "params", "grid")}
    return content_hash(fields | {part: getattr(fitter, part) for part in fitter.PARTS})


def _identity(model: Model, shared: Values) -> str:
    """Returns a hash that is equal for models that search the same candidates."""
    return content_hash([_parts(model), sorted(_values(model, shared).items())])
