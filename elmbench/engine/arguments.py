"""What each argument may be. Models, estimators and settings are all checked by these rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import Parameter, signature
from math import inf
from numbers import Integral, Real
from typing import Any

from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.core.layers.rbf import RADIAL
from elmbench.core.penalties.masks import METHODS
from elmbench.core.solvers.system import VARIANTS


@dataclass(frozen=True)
class Rule:
    allows: Callable[[Any], bool]
    wording: str  # completes the sentence "It must be …"

    def check(self, name: str, value: Any) -> None:
        if not self.allows(value):
            raise ValueError(f"{name} must be {self.wording}, but is {value!r}.")


def one_of(*names: str) -> Rule:
    return Rule(lambda value: isinstance(value, str) and value in names, f"one of {', '.join(names)}")


def number(test: Callable[[Any], bool], wording: str, kind: type = Real) -> Rule:
    return Rule(lambda value: isinstance(value, kind) and type(value) is not bool and test(value), wording)


POSITIVE = number(lambda value: 0 < value < inf, "a positive number")
NOT_NEGATIVE = number(lambda value: 0 <= value < inf, "0 or a positive number")
PROBABILITY = number(lambda value: 0 < value <= 1, "above 0 and at most 1")
COUNT = number(lambda value: value > 0, "a positive whole number", Integral)
FLAG = Rule(lambda value: value in (True, False), "true or false")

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
    "variant": Rule(
        lambda value: callable(value) or value in VARIANTS, f"{one_of(*VARIANTS).wording}, or a function"
    ),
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
    """Returns whether each parameter of the user's transformer or function is required.

    The first `n_given` parameters are left out, and so is `residuals`, since the engine passes them.
    """
    if hasattr(part, "get_params") and not isinstance(part, type):
        return dict.fromkeys(part.get_params(), False)
    if isinstance(part, str) or not callable(part):
        return {}
    return {
        name: parameter.default is Parameter.empty
        for name, parameter in list(signature(part).parameters.items())[n_given:]
        if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD) and name != "residuals"
    }
