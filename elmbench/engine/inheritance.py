"""What a model takes from its base, and the control that it must beat as well.

The corrected score charges a model for the size of its grid, so a smaller or a luckier grid alone can pass for a
better model. A variant therefore searches its base's values. Where it names others, the base is fitted again
with those, as a control.
"""

from collections.abc import Mapping
from dataclasses import replace

from elmbench.engine.arguments import own_parameters
from elmbench.engine.definition import N_GIVEN, Values, define, fitter_of, parts_of
from elmbench.engine.fitters.scikit_learn import ScikitLearn
from elmbench.engine.model import Model


def inheriting(name: str, models: Mapping[str, Model]) -> Model:
    """Returns the model with its base's values for each argument that its parts take and that it doesn't name."""
    model, others = models[name], {other: models[other] for other in models if other != name}
    if model.base not in others:
        return model
    base = inheriting(model.base, others)
    if not (base.params or base.grid):
        return model
    wanted = arguments_of(model) - {*model.params, *model.grid}
    if {"gamma", "width"} & {*model.params, *model.grid} and "gamma" in fitter_of(model).arguments():
        wanted -= {"gamma", "width"}  # both set the kernel's radius
    return with_values(model, base, wanted)


def control_for(model: Model, base: Model, shared: Values) -> Model | None:
    """Returns the base with the model's values for the arguments that both take, if any of them differ."""
    named = {*model.params, *model.grid} & arguments_of(base)
    control = with_values(base, model, named)
    if define(control, shared).grid.axes == define(base, shared).grid.axes and control.params == base.params:
        return None
    return control


def arguments_of(model: Model) -> set[str]:
    """Returns every name under which the model's `params` or `grid` could give a value."""
    parts, fitter = parts_of(model), fitter_of(model)
    names = set(fitter.build({}).get_params()) if isinstance(fitter, ScikitLearn) else set()
    for part, n_given in N_GIVEN.items():
        own = own_parameters(parts.get(part), n_given)
        names |= {*own, *(f"{part}__{name}" for name in own)}
    return names | set(fitter.arguments())


def with_values(model: Model, source: Model, names: set[str]) -> Model:
    """Returns the model with the values that `source` gives to these arguments, in place of its own."""

    def merged(own: dict, given: dict) -> dict:
        taken = {name: value for name, value in given.items() if name in names}
        return {name: value for name, value in own.items() if name not in names or name in taken} | taken

    return replace(model, params=merged(model.params, source.params), grid=merged(model.grid, source.grid))
