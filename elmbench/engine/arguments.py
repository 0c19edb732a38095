"""What each argument may be. Models, estimators and settings are all checked by these rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter, signature
from math import inf
from numbers import Integral, Real
from typing import Any

from elmbench.core.layers import Layer
from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.core.layers.rbf import RADIAL
from elmbench.core.penalties.masks import METHODS
from elmbench.core.solvers.system import VARIANTS
from elmbench.engine.grid import Point
from elmbench.engine.layers import LAYERS
from elmbench.engine.problem import CLASS_SIZE

Values = Mapping[str, Sequence[Any]]  # the values of each argument


@dataclass(frozen=True)
class Rule:
    allows: Callable[[Any], bool]
    wording: str  # completes the sentence "It must be …"

    def check(self, name: str, value: Any) -> None:
        if not self.allows(value):
            raise ValueError(f"{name} must be {self.wording}, but is {value!r}.")


def one_of(*names: str) -> Rule:
    return Rule(lambda value: isinstance(value, str) and value in names, f"one of {', '.join(names)}")


def named_or_own(names: Iterable[str], is_own: Callable[[Any], bool], wording: str) -> Rule:
    """Returns the rule for a part that is built in or the user's own."""
    named = one_of(*names)
    return Rule(lambda part: is_own(part) or named.allows(part), f"{named.wording}, or {wording}")


def is_layer(part: Any) -> bool:
    return callable(part) or hasattr(part, "transform") or isinstance(part, Layer)


def number(test: Callable[[Any], bool], wording: str, kind: type = Real) -> Rule:
    return Rule(lambda value: isinstance(value, kind) and type(value) is not bool and test(value), wording)


POSITIVE = number(lambda value: 0 < value < inf, "a positive number")
NOT_NEGATIVE = number(lambda value: 0 <= value < inf, "0 or a positive number")
PROBABILITY = number(lambda value: 0 < value <= 1, "above 0 and at most 1")
COUNT = number(lambda value: value > 0, "a positive whole number", Integral)
FLAG = Rule(lambda value: value in (True, False), "true or false")

PART_RULES = {
    "layer": named_or_own(LAYERS, is_layer, "a scikit-learn transformer"),
    "penalty": named_or_own(VARIANTS, callable, "a function"),
    "weights": named_or_own([CLASS_SIZE], callable, "a function"),
    "readout": Rule(
        lambda part: callable(part) or hasattr(part, "fit"),
        "a function or a linear regressor of scikit-learn",
    ),
}
RULES = {
    "c": POSITIVE,
    "lam": NOT_NEGATIVE,
    "p": PROBABILITY,
    "r": POSITIVE,
    "n_neighbors": COUNT,
    "activation": one_of(*RADIAL, *ACTIVATIONS),
    "n_hidden": COUNT,
    "n_layers": COUNT,
    "n_groups": COUNT,
    "group_size": COUNT,
    "width": POSITIVE,
    "gamma": POSITIVE,
    "to_range": FLAG,
    "shrink_weights": FLAG,
    "ensemble": FLAG,
    "variant": PART_RULES["penalty"],
    "method": one_of(*METHODS),
    "n_rounds": COUNT,
    "n_masks": COUNT,
    "epochs": COUNT,
    "rate": number(lambda value: 0 < value < 2, "above 0 and under 2, or the steps diverge"),
    "max_steps": COUNT,
}


def checked_values(name: str, values: Iterable[Any], optional: bool = False) -> list[Any]:
    """Returns the values of one axis, each once. Numbers rise, so that a tie goes to the strongest penalty.

    With `optional`, None may stand for the default.
    """
    listed = list(values)
    if not listed:
        raise ValueError(f"{name} is empty. List at least one value.")
    for value in listed:
        if name in RULES and not (optional and value is None):
            RULES[name].check(name, value)
    are_numbers = all(isinstance(value, Real) for value in listed)
    return sorted(set(listed)) if are_numbers else list(dict.fromkeys(listed))


def own_parameters(part: Any, n_given: int = 0) -> dict[str, bool]:
    """Returns whether each parameter of the user's estimator or function is required.

    A function's first `n_given` parameters are left out, and so is `residuals`, since the engine passes them.
    """
    if hasattr(part, "get_params") and not isinstance(part, type):
        return dict.fromkeys(part.get_params(), False)
    if isinstance(part, str) or not callable(part):
        return {}
    first = 0 if hasattr(part, "fit") else n_given
    return {
        name: parameter.default is Parameter.empty
        for name, parameter in list(signature(part).parameters.items())[first:]
        if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD) and name != "residuals"
    }


def under_full_names(given: Values, takes: Mapping[str, bool], others: Sequence[str]) -> Point:
    """Returns the values for the user's own parts, each under its full name, `part__argument`.

    `takes` says of each full name whether it needs a value. `given` may leave the part out of a name where that is
    clear. `others` are the engine's own arguments, which a message lists too.
    """
    axes = {_full_name(name, list(takes), others): values for name, values in given.items()}
    if len(axes) < len(given):
        raise ValueError(f"two of {', '.join(given)} name the same argument. Give it once.")
    for full_name, is_required in takes.items():
        if is_required and full_name not in axes:
            part, _, name = full_name.partition("__")
            raise ValueError(f"its {part} needs a value for {name}. Give one in params or grid.")
    return axes


def short_name(full_name: str) -> str:
    """Returns `argument` for `part__argument`."""
    return full_name.partition("__")[2]


def _full_name(name: str, full_names: Sequence[str], others: Sequence[str]) -> str:
    matches = [full_name for full_name in full_names if name in (full_name, short_name(full_name))]
    if len(matches) > 1:
        raise ValueError(f"'{name}' could mean {' or '.join(matches)}. Write the one that you mean.")
    if not matches:
        choices = ", ".join([*others, *map(short_name, full_names)]) or "none"
        raise ValueError(f"it has no argument '{name}'. Its arguments are: {choices}.")
    return matches[0]
