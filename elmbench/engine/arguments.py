"""What each argument of a model may be. The benchmark and the estimators check by these same rules."""

from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from math import inf
from numbers import Integral, Real
from typing import Any

from elmbench.core.layers.activations import ACTIVATIONS
from elmbench.core.penalties.masks import METHODS

Rule = tuple[Callable[[Any], bool], str]  # a test, and what passes it


def one_of(*names: str) -> Rule:
    return lambda value: isinstance(value, str) and value in names, f"one of {', '.join(names)}"


def number(test: Callable[[Any], bool], wording: str, kind: type = Real) -> Rule:
    return lambda value: isinstance(value, kind) and not isinstance(value, bool) and test(value), wording


POSITIVE = number(lambda value: 0 < value < inf, "a positive number")
COUNT = number(lambda value: value > 0, "a positive whole number", Integral)
FLAG: Rule = (lambda value: value in (True, False), "true or false")
RULES: dict[str, Rule] = {
    "c": POSITIVE,
    "lam": number(lambda value: 0 <= value < inf, "0 or a positive number"),
    "p": number(lambda value: 0 < value <= 1, "above 0 and at most 1"),
    "r": POSITIVE,
    "n_neighbors": COUNT,
    "activation": one_of(*ACTIVATIONS),
    "n_hidden": COUNT,
    "n_layers": COUNT,
    "n_groups": COUNT,
    "group_size": COUNT,
    "width": POSITIVE,
    "gamma": POSITIVE,
    "to_range": FLAG,
    "shrink_weights": FLAG,
    "method": one_of(*METHODS),
    "n_masks": COUNT,
    "epochs": COUNT,
    "rate": number(lambda value: 0 < value < 2, "above 0 and under 2, or the steps diverge"),
    "max_steps": COUNT,
}


def checked_values(name: str, values: Iterable[Any], rule: Rule | None = None) -> list[Any]:
    """The values of one axis, each once. Numbers rise, so that a tie goes to the strongest penalty."""
    listed = list(values)
    if not listed:
        raise ValueError(f"{name} is empty. List at least one value.")
    allows, wording = rule or RULES[name.rpartition(".")[2]]
    for value in listed:
        if not allows(value):
            raise ValueError(f"{name} must be {wording}, but is {value!r}.")
    return (
        sorted(set(listed))
        if all(isinstance(value, Real) for value in listed)
        else list(dict.fromkeys(listed))
    )


def own_parameters(part: Any, n_given: int = 0) -> dict[str, bool]:
    """Whether each parameter of the user's transformer, class or function is required, after the first few."""
    if hasattr(part, "get_params") and not isinstance(part, type):
        return dict.fromkeys(part.get_params(), False)
    if isinstance(part, str) or not callable(part):
        return {}
    return {
        name: parameter.default is Parameter.empty
        for name, parameter in list(signature(part).parameters.items())[n_given:]
        if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    }
