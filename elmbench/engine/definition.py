"""From a `Model` to the fitter that solves it and its checked grid."""

import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices
from elmbench.core.layers import Layer
from elmbench.core.layers.rbf import RADIAL
from elmbench.core.solvers.family import POOLINGS
from elmbench.core.solvers.system import VARIANTS
from elmbench.engine.arguments import checked_values, own_parameters
from elmbench.engine.fitters import Fitter, Search
from elmbench.engine.fitters.adaptive import AdaptiveELM
from elmbench.engine.fitters.closed_form import ClosedForm
from elmbench.engine.fitters.ensemble import Ensemble
from elmbench.engine.fitters.kernel import KernelELM
from elmbench.engine.fitters.masks import IterativeMasks, SampledMasks
from elmbench.engine.fitters.orthogonal import Orthogonal
from elmbench.engine.fitters.reweighted import Reweighted
from elmbench.engine.fitters.scikit_learn import ScikitLearn
from elmbench.engine.grid import Grid, Point
from elmbench.engine.layers import FROM_GRID, FROM_SETTINGS, LAYERS
from elmbench.engine.model import Model
from elmbench.engine.problem import CLASS_SIZE, asks_for_residuals

# For each kind of model, its fitter and the parts that it takes.
KINDS: dict[str, tuple[Callable[..., Fitter], tuple[str, ...]]] = {
    "closed_form": (ClosedForm, ("layer", "weights", "penalty", "drop")),
    "ensemble": (Ensemble, ("weights", "penalty", "drop")),
    "kernel": (KernelELM, ("weights",)),
    "adaptive": (AdaptiveELM, ()),
    "sklearn": (ScikitLearn, ("estimator",)),
    "masks": (SampledMasks, ("layer", "weights")),
    "iterative": (IterativeMasks, ("layer", "weights")),
    "oelm": (Orthogonal, ("layer", "weights")),
    "oelm_completed": (partial(Orthogonal, completed=True), ("layer", "weights")),
    "oelm_iterative": (partial(Orthogonal, completed=True, iterative=True), ("layer", "weights")),
}
PARTS = ("layer", "penalty", "weights", "drop", "estimator")
NAMED = {"layer": tuple(LAYERS), "penalty": VARIANTS, "weights": (CLASS_SIZE,)}
N_GIVEN = {"layer": 0, "penalty": 2, "weights": 2}  # the arguments that the engine passes to the user's part

Values = Mapping[str, Sequence[Any]]  # the values of each argument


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
    params, grid = model.params, model.grid
    for name, values in grid.items():
        if name in params and model.kind != "sklearn":
            raise ValueError(f"{name} is in both its params and its grid. Give it once.")
        if not values:
            raise ValueError(f"grid.{name} is empty. List at least one value.")
    fitter = fitter_of(model, regression)
    arguments, given = fitter.arguments(), {name: [value] for name, value in params.items()} | grid
    if "gamma" in arguments and "gamma" in given:  # it takes the place of the width
        arguments = {name: arguments[name] for name in arguments if name not in ("width", "n_hidden")}
        if "width" in given:
            raise ValueError("width and gamma both set the kernel's radius. Give one of them.")

    axes: Point = {}
    searched: Point = {}
    for name, default in arguments.items():
        if name in given:
            axes[name] = checked_values(name, given[name])
        elif default in (FROM_GRID, FROM_SETTINGS) and name in shared:
            axes[name] = checked_values(name, shared[name], optional=True)
        elif isinstance(default, list) and default:
            axes[name] = default
        elif default is not None:
            raise ValueError(f"params.{name} is missing. Give it a value.")
        if name in grid or (name in axes and name not in given and default != FROM_SETTINGS):
            searched[name] = axes[name]
    is_radial = getattr(fitter, "layer", "kernel") in ("rbf", "kernel")
    for name in (name for name in axes.get("activation", ()) if (name in RADIAL) != is_radial):
        if is_radial:
            raise ValueError(
                f"its units are {' or '.join(RADIAL)}, not {name}. Choose one, or the layer random."
            )
        raise ValueError(f"a random layer has no {name} units. Choose another activation, or the layer rbf.")
    taken = {name for name in axes if name not in given and isinstance(arguments[name], str)}

    own = {name: values for name, values in given.items() if name not in arguments}
    searched |= {name: values for name, values in own.items() if name in grid}
    if isinstance(fitter, ScikitLearn):
        fitter = replace(fitter, params={name: params[name] for name in own if name in params})
        axes |= {f"estimator__{name}": values for name, values in own.items() if name in grid}
    else:
        axes |= own_axes(vars(fitter), own, list(arguments))
    # Models on the study's own grid share one sweep, which pays where several of them run.
    if type(fitter) is ClosedForm and fitter.layer == "rbf" and not given.keys() & {"c", "lam", "p", "r"}:
        fitter = replace(fitter, family_ridges=tuple(sorted(set(shared.get("r", ())))))
    elif type(fitter) is ClosedForm and fitter.layer == "rvfl" and fitter.penalty in POOLINGS:
        fitter = replace(fitter, family_ridges=tuple(axes["r"]) if len(axes["n_hidden"]) == 1 else ())
    if isinstance(fitter, ClosedForm | KernelELM) and asks_for_residuals(fitter.weights):
        fitter = Reweighted(fitter.layer, fitter.weights, fitter=fitter)
    return Definition(fitter, Grid.of(**axes), Grid.of(**searched), taken)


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
    parts = parts_of(model, regression)
    return KINDS[str(model.kind)][0](**parts | ({"params": model.params} if "estimator" in parts else {}))


def parts_of(model: Model, regression: bool = False) -> Point:
    """Returns the parts that the model names, checked against its kind, with the user's own imported."""
    if model.kind not in KINDS:
        raise ValueError(f"its kind must be one of {', '.join(KINDS)}, but is {model.kind!r}.")
    if model.estimator is None and (model.kind == "sklearn" or model.regressor is not None):
        raise ValueError("it needs an estimator.")
    parts = {name: part for name in PARTS if (part := getattr(model, name)) is not None and part is not False}
    if regression and model.regressor is not None:
        parts["estimator"] = model.regressor
    for name, part in parts.items():
        if name not in KINDS[model.kind][1]:
            raise ValueError(f"a model of the kind {model.kind} takes no {name}. Leave it out.")
        if isinstance(part, str) and (name == "estimator" or "." in part or ":" in part):
            parts[name] = part = _imported(part)
        is_layer = hasattr(part, "transform") or isinstance(part, Layer)
        is_own = callable(part) or (name == "layer" and is_layer)
        if name in NAMED and not is_own and not (isinstance(part, str) and part in NAMED[name]):
            otherwise = "a scikit-learn transformer" if name == "layer" else "a function"
            raise ValueError(
                f"{name} must be one of {', '.join(NAMED[name])}, or {otherwise}, but is {part!r}."
            )
    if asks_for_residuals(parts.get("weights")) and model.kind not in ("closed_form", "kernel"):
        raise ValueError("weights can ask for the residuals only under the kinds closed_form and kernel.")
    return parts


def own_axes(parts: Point, given: Values, others: Sequence[str] = ()) -> Point:
    """Returns the values for the user's own parts, each under its full name, `part__argument`.

    `given` may leave the part out of a name where that is clear. `others` are the engine's own arguments.
    """
    takes = {
        f"{part}__{name}": is_required
        for part, n_given in N_GIVEN.items()
        for name, is_required in own_parameters(parts.get(part), n_given).items()
    }
    axes = {}
    for name, values in given.items():
        matches = [full for full in takes if name in (full, full.partition("__")[2])]
        if len(matches) > 1:
            raise ValueError(f"'{name}' could mean {' or '.join(matches)}. Write the one that you mean.")
        if not matches:
            choices = ", ".join([*others, *(full.partition("__")[2] for full in takes)]) or "none"
            raise ValueError(f"it has no argument '{name}'. Its arguments are: {choices}.")
        axes[matches[0]] = values
    if len(axes) < len(given):
        raise ValueError(f"two of {', '.join(given)} name the same argument. Give it once.")
    for full, is_required in takes.items():
        if is_required and full not in axes:
            part, _, name = full.partition("__")
            raise ValueError(f"its {part} needs a value for {name}. Give one in params or grid.")
    return axes


def _imported(path: str) -> Any:
    """Returns the function or class at a path such as `sklearn.svm.SVC`."""
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        remedy = " Is its folder on PYTHONPATH?" * isinstance(error, ImportError)
        raise ValueError(f"'{path}' can't be imported ({type(error).__name__}: {error}).{remedy}") from None
