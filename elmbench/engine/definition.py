"""From a `Model` to the fitter that solves it and its checked grid."""

import pkgutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices
from elmbench.engine.arguments import PART_RULES, Values, checked_values
from elmbench.engine.fitters import Fitter, Search
from elmbench.engine.fitters.adaptive import AdaptiveELM
from elmbench.engine.fitters.blend import Blend, Trees
from elmbench.engine.fitters.closed_form import ClosedForm
from elmbench.engine.fitters.ensemble import Ensemble
from elmbench.engine.fitters.kernel import KernelELM
from elmbench.engine.fitters.masks import IterativeMasks, SampledMasks
from elmbench.engine.fitters.orthogonal import CompletedOrthogonal, IterativeOrthogonal, Orthogonal
from elmbench.engine.fitters.readout import Readout
from elmbench.engine.fitters.scikit_learn import ScikitLearn
from elmbench.engine.grid import Grid, Point
from elmbench.engine.layers import FROM_GRID, FROM_SETTINGS, Arguments
from elmbench.engine.model import Model, optional_library

KINDS: dict[str, type[Fitter]] = {
    "closed_form": ClosedForm,
    "ensemble": Ensemble,
    "kernel": KernelELM,
    "readout": Readout,
    "adaptive": AdaptiveELM,
    "sklearn": ScikitLearn,
    "trees": Trees,
    "blend": Blend,
    "masks": SampledMasks,
    "iterative": IterativeMasks,
    "oelm": Orthogonal,
    "oelm_completed": CompletedOrthogonal,
    "oelm_iterative": IterativeOrthogonal,
}
PARTS = ("layer", "penalty", "weights", "readout", "drop", "estimator")


@dataclass(frozen=True, eq=False)
class Definition:
    fitter: Fitter
    grid: Grid  # has the fixed arguments too, and the arguments of the user's parts as `part__argument`
    searched: Grid  # has the same points, with only the searched arguments and under the user's names
    shared: set[str]  # the arguments that took the study's values


def define(model: Model, shared: Values, regression: bool = False) -> Definition:
    """Checks the model, and raises `ValueError` for anything that it would not use.

    `shared` has the study's values, for the arguments that the model doesn't name.
    """
    fitter = fitter_of(model, regression)
    given = _given_values(model)
    arguments = _engine_arguments(fitter, given)
    axes = _engine_axes(arguments, given, shared)
    own = {name: values for name, values in given.items() if name not in arguments}
    grid = Grid.of(**axes | fitter.own_axes(own, list(arguments)))
    fitter.check(grid)

    by_default = axes.keys() - given.keys()
    varied = model.grid.keys() | {name for name in by_default if arguments[name] != FROM_SETTINGS}
    searched = Grid.of(**{name: values for name, values in (axes | own).items() if name in varied})
    from_study = {name for name in by_default if arguments[name] in (FROM_GRID, FROM_SETTINGS)}
    return Definition(fitter.prepared(grid, given.keys(), shared), grid, searched, from_study)


def _given_values(model: Model) -> Values:
    """Returns the values of each argument that the model names. A fixed argument has one value."""
    for name, values in model.grid.items():
        if not values:
            raise ValueError(f"grid.{name} is empty. List at least one value.")
    return {name: [value] for name, value in model.params.items()} | model.grid


def _engine_arguments(fitter: Fitter, given: Values) -> Arguments:
    """Returns the fitter's arguments. A kernel's `gamma` takes the place of the two that would set its radius."""
    arguments, replaced = fitter.arguments(), ("width", "n_hidden")
    if "gamma" not in arguments or "gamma" not in given:
        return arguments
    for name in replaced:
        if name in given:
            raise ValueError(f"{name} and gamma both set the kernel's radius. Give one of them.")
    return {name: default for name, default in arguments.items() if name not in replaced}


def _engine_axes(arguments: Arguments, given: Values, shared: Values) -> Point:
    """Returns each argument's values: the model's, or else the study's, or else the fitter's defaults."""
    axes: Point = {}
    for name, default in arguments.items():
        if name in given:
            axes[name] = checked_values(name, given[name])
        elif default in (FROM_GRID, FROM_SETTINGS) and name in shared:
            axes[name] = checked_values(name, shared[name], optional=True)
        elif isinstance(default, list) and default:
            axes[name] = default
        elif default is not None:
            raise ValueError(f"params.{name} is missing. Give it a value.")
    return axes


def define_together(models: Sequence[Model], shared: Values) -> tuple[list[Search], Indices]:
    """Returns few searches that cover these single points, and the number that each point has in them.

    Models that have the same parts and the same names in `params` make up one grid.
    """
    alike = defaultdict(list)
    for position, model in enumerate(models):
        parts = (getattr(model, name) for name in ("kind", *PARTS))
        key = *(part if isinstance(part, str) else id(part) for part in parts), *model.params
        alike[key].append(position)
    searches: list[Search] = []
    numbers = np.empty(len(models), dtype=np.intp)
    for positions in alike.values():
        first, points = models[positions[0]], [models[position].params for position in positions]
        axes = {name: {id(point[name]): point[name] for point in points}.values() for name in first.params}
        defined = define(replace(first, params={}, grid={name: list(axes[name]) for name in axes}), shared)
        start = sum(len(grid) for _, grid in searches)
        searches.append((defined.fitter, defined.grid.numbered_from(start)))
        numbers[positions] = [start + defined.searched.number_of(point) for point in points]
    return searches, numbers


def fitter_of(model: Model, regression: bool = False) -> Fitter:
    """Returns the fitter of the model's kind, which holds the parts that the model names."""
    if model.kind not in KINDS:
        raise ValueError(f"its kind must be one of {', '.join(KINDS)}, but is {model.kind!r}.")
    kind, parts = KINDS[model.kind], parts_of(model, regression)
    for name in parts:
        if name not in kind.PARTS:
            raise ValueError(f"a model of the kind {model.kind} takes no {name}. Leave it out.")
    return kind.of({name: _resolved(name, part) for name, part in parts.items()}, model)


def parts_of(model: Model, regression: bool = False) -> Point:
    """Returns the parts that the model names. On a numeric target its regressor stands for its estimator."""
    parts = {name: part for name in PARTS if (part := getattr(model, name)) is not None and part is not False}
    if model.regressor is None:
        return parts
    if model.estimator is None:
        raise ValueError("it needs an estimator beside its regressor.")
    return parts | {"estimator": model.regressor} if regression else parts


def _resolved(name: str, part: Any) -> Any:
    """Returns a part once it is checked. An import path gives the object that it names."""
    if name == "estimator" and optional_library(part):
        return part
    if isinstance(part, str) and (name == "estimator" or "." in part or ":" in part):
        part = _imported(part)
    if name in PART_RULES:
        PART_RULES[name].check(name, part)
    return part


def _imported(path: str) -> Any:
    """Returns the function or class at a path such as `sklearn.svm.SVC`."""
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        remedy = " Is its folder on PYTHONPATH?" if isinstance(error, ImportError) else ""
        raise ValueError(f"'{path}' can't be imported ({type(error).__name__}: {error}).{remedy}") from None
