"""What a model takes from its base, and the control that it must beat as well.

The corrected score charges a model for the size of its grid, so a smaller or a luckier grid alone can pass for a
better model. A variant therefore searches its base's values. Where it names others, the base is fitted again
with those, as a control.
"""

from collections.abc import Mapping
from dataclasses import replace

from elmbench.engine.arguments import Values
from elmbench.engine.definition import define, fitter_of
from elmbench.engine.grid import Point
from elmbench.engine.model import Model


def inheriting(name: str, models: Mapping[str, Model]) -> Model:
    """Returns the model with its base's values for each argument that its parts take and that it doesn't name."""
    model, others = models[name], {other: models[other] for other in models if other != name}
    if model.base not in others:
        return model
    base = inheriting(model.base, others)
    if not (base.params or base.grid):
        return model
    fitter, named = fitter_of(model), {*model.params, *model.grid}
    wanted = fitter.argument_names() - named
    if {"gamma", "width"} & named and "gamma" in fitter.arguments():
        wanted -= {"gamma", "width"}  # both set the kernel's radius
    return with_values(model, base, wanted)


def control_for(model: Model, base: Model, shared: Values) -> Model | None:
    """Returns the base with the model's values for the arguments that both take, if any of them differ."""
    named = {*model.params, *model.grid} & fitter_of(base).argument_names()
    control = with_values(base, model, named)
    if define(control, shared).grid.axes == define(base, shared).grid.axes and control.params == base.params:
        return None
    return control


def with_values(model: Model, source: Model, names: set[str]) -> Model:
    """Returns the model with the values that `source` gives to these arguments, in place of its own."""

    def merged(own: Point, given: Point) -> Point:
        taken = {name: value for name, value in given.items() if name in names}
        return {name: value for name, value in own.items() if name not in names or name in taken} | taken

    return replace(model, params=merged(model.params, source.params), grid=merged(model.grid, source.grid))
