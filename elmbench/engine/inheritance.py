"""What a model takes from its base, and the control that it must beat as well.

The corrected score charges a model for the size of its grid, so a smaller or a luckier grid alone can pass for a
better model. A variant therefore searches its base's values. Where it names others, the base is fitted again
with those, as a control.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from elmbench.engine.arguments import Values, short_name
from elmbench.engine.definition import define, fitter_of
from elmbench.engine.fitters.scikit_learn import ScikitLearn
from elmbench.engine.grid import Point
from elmbench.engine.model import Model

Meaning = tuple[str, Any]  # an argument's full name, and the user's function or class that takes it, if any


def inheriting(name: str, models: Mapping[str, Model]) -> Model:
    """Returns the model with its base's values for each argument that it doesn't name.

    A part of the user's own takes values only from the same part, since `activation` may mean anything in another.
    """
    model, others = models[name], {other: models[other] for other in models if other != name}
    if model.base not in others:
        return model
    base = inheriting(model.base, others)
    model = replace(model, class_weight=model.class_weight or base.class_weight)
    if not (base.params or base.grid):
        return model
    named = {*model.params, *model.grid}
    taken = set(_same_arguments(model, base).values())  # under the base's names
    if {"gamma", "width"} & named and "gamma" in fitter_of(model).arguments():
        taken |= {"gamma", "width"}  # both set the kernel's radius
    names = {given: own for given, own in _same_arguments(base, model).items() if given not in taken}
    return _with_values(model, base, names)


def control_for(model: Model, base: Model, shared: Values) -> Model:
    """Returns the base with the model's values for the arguments that both take.

    Those of another part count too where the base accepts them, so that a larger layer is set against one as large.
    """
    names, accepted = _same_arguments(model, base), _meanings(base)
    for name in [*model.params, *model.grid]:
        if name in accepted and name not in names:
            with suppress(ValueError, TypeError):
                define(_with_values(base, model, {name: name}), shared)
                names[name] = name
    return _with_values(base, model, names)


def _meanings(model: Model) -> dict[str, Meaning]:
    """Returns the argument that each name would mean in the model's `params` or `grid`."""
    fitter = fitter_of(model)

    def taker(part: str) -> Any:
        found = getattr(fitter, part)
        return type(found) if hasattr(found, "get_params") and not isinstance(found, type) else found

    meanings = {name: (name, taker(name.partition("__")[0])) for name in fitter.own_arguments()}
    counts = Counter(map(short_name, meanings))
    meanings |= {short_name(name): meanings[name] for name in meanings if counts[short_name(name)] == 1}
    if isinstance(fitter, ScikitLearn):
        # An optional library may be absent, and then only the model itself can tell the names.
        names = [*model.params, *model.grid] if fitter.is_named else fitter.build({}).get_params()
        meanings = {name: (name, taker("estimator")) for name in names}
    return meanings | {name: (name, None) for name in fitter.arguments()}


def _same_arguments(source: Model, target: Model) -> dict[str, str]:
    """Returns the names that `source` gives values to, each with the name of that very argument in `target`."""
    in_source, in_target, names = _meanings(source), _meanings(target), {}
    for name in [*source.params, *source.grid]:
        if spellings := [other for other, meaning in in_target.items() if meaning == in_source.get(name)]:
            preferred = [other for other in [*target.params, *target.grid, name] if other in spellings]
            names[name] = [*preferred, *spellings][0]
    return names


def _with_values(model: Model, source: Model, names: Mapping[str, str]) -> Model:
    """Returns the model with the values of `source` in place of its own. `names` leads from the source's to its own."""

    def merged(own: Point, given: Point) -> Point:
        taken = {names[name]: value for name, value in given.items() if name in names}
        return {name: own[name] for name in own if name not in names.values() or name in taken} | taken

    return replace(model, params=merged(model.params, source.params), grid=merged(model.grid, source.grid))
