"""From the parts and arguments that a model's file or an estimator names, to a model and its checked grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from elmbench.core.layers import Layer
from elmbench.core.solvers.system import VARIANTS
from elmbench.engine.arguments import checked_values, own_parameters
from elmbench.engine.grid import Grid, Point
from elmbench.engine.layers import FROM_GRID, FROM_SETTINGS, LAYERS
from elmbench.engine.models import Model
from elmbench.engine.models.closed_form import ClosedForm
from elmbench.engine.models.ensemble import Ensemble
from elmbench.engine.models.kernel import KernelELM
from elmbench.engine.models.masks import IterativeMasks, SampledMasks
from elmbench.engine.models.orthogonal import Orthogonal
from elmbench.engine.models.sklearn_model import SklearnModel
from elmbench.engine.weights import CLASS_SIZE

# How to make each kind of model, and the parts that it takes.
KINDS: dict[str, tuple[Callable[..., Model], tuple[str, ...]]] = {
    "closed_form": (ClosedForm, ("layer", "weights", "penalty", "drop")),
    "ensemble": (Ensemble, ("weights", "penalty", "drop")),
    "kernel": (KernelELM, ("weights",)),
    "sklearn": (SklearnModel, ("estimator",)),
    "masks": (SampledMasks, ("layer", "weights")),
    "iterative": (IterativeMasks, ("layer", "weights")),
    "oelm": (Orthogonal, ("layer", "weights")),
    "oelm_completed": (partial(Orthogonal, completed=True), ("layer", "weights")),
    "oelm_iterative": (partial(Orthogonal, completed=True, iterative=True), ("layer", "weights")),
}
FIELDS = {"penalty": "variant", "weights": "row_weights"}  # where a model calls a part by another name
NAMED = {"layer": tuple(LAYERS), "penalty": VARIANTS, "weights": (CLASS_SIZE,)}
OTHERWISE = {"layer": "a scikit-learn transformer", "penalty": "a function", "weights": "a function"}
N_GIVEN = {"layer": 0, "penalty": 2, "weights": 2}  # the arguments that the engine passes to the user's part


@dataclass(frozen=True, eq=False)
class Definition:
    model: Model
    grid: Grid  # with the fixed arguments too, and under the engine's names
    searched: Grid  # the same points as the user knows them
    shared: set[str] = field(default_factory=set)  # the arguments that took the study's values


def check_part(name: str, part: Any, called: str | None = None) -> None:
    is_own = not isinstance(part, str) and (callable(part) or hasattr(part, "fit") or isinstance(part, Layer))
    if not is_own and not (isinstance(part, str) and part in NAMED[name]):
        raise ValueError(
            f"{called or name} must be one of {', '.join(NAMED[name])}, or {OTHERWISE[name]}, but is {part!r}."
        )


def own_axes(parts: Point, given: Mapping[str, Sequence[Any]], others: Sequence[str] = ()) -> Point:
    """The arguments of the user's own parts, each named `part__argument`. The part may be left out if it is clear."""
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
            raise ValueError(
                f"its {full.replace('__', ' needs a value for ', 1)}. Give one in params or grid."
            )
    return axes


def define(
    kind: str, parts: Point, params: Point, grid: Mapping[str, Sequence[Any]], study: Point
) -> Definition:
    """`params` are fixed and `grid` is searched. `study` has the values for arguments that neither names.

    Raises `ValueError` for whatever the model would not use.
    """
    if kind not in KINDS:
        raise ValueError(f"its kind must be one of {', '.join(KINDS)}, but is {kind!r}.")
    make, takes = KINDS[kind]
    parts = {name: part for name, part in parts.items() if part is not None and part is not False}
    for name, part in parts.items():
        if name not in takes:
            raise ValueError(f"a model of the kind {kind} takes no {name}. Leave it out.")
        if name in NAMED:
            check_part(name, part)
    for name, values in grid.items():
        if name in params and kind != "sklearn":
            raise ValueError(f"{name} is in both its params and its grid. Give it once.")
        if not len(values):
            raise ValueError(f"grid.{name} is empty. List at least one value.")
    fields = {FIELDS.get(name, name): part for name, part in parts.items()}
    model = make(**fields, **{"params": params} if kind == "sklearn" else {})

    arguments, given = model.arguments(), {name: [value] for name, value in params.items()} | dict(grid)
    if "gamma" in arguments and "gamma" in given:  # it takes the place of the width
        arguments = {
            name: default for name, default in arguments.items() if name not in ("width", "n_hidden")
        }
        if "width" in given:
            raise ValueError("width and gamma both set the kernel's radius. Give one of them.")
    axes: Point = {}
    searched: Point = {}
    shared = set()
    for name, default in arguments.items():
        if name in given:
            axes[name] = checked_values(f"{'grid' if name in grid else 'params'}.{name}", given[name])
        elif default in (FROM_GRID, FROM_SETTINGS) and name in study:
            axes[name] = checked_values(name, study[name])
            shared.add(name)
        elif isinstance(default, list) and default:
            axes[name] = default
        elif default is not None:
            raise ValueError(f"params.{name} is missing. Give it a value.")
        if name in grid or (name in axes and name not in given and default != FROM_SETTINGS):
            searched[name] = axes[name]

    own = {name: values for name, values in given.items() if name not in arguments}
    searched |= {name: values for name, values in own.items() if name in grid}
    if kind == "sklearn":
        model = make(**fields, params={name: params[name] for name in own if name in params})
        axes |= {f"estimator__{name}": values for name, values in own.items() if name in grid}
    else:
        axes |= own_axes(parts, own, list(arguments))
    return Definition(model, Grid.of(**axes), Grid.of(**searched), shared)
