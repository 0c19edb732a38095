"""Checks on the `params` and `grid` of a model whose kind has a fixed set of arguments."""

import math
from collections.abc import Callable
from typing import Any

from elmbench.config import ModelConfig
from elmbench.errors import UserError

Rule = tuple[Callable[[Any], bool], str]  # a test, and what it asks for

COUNT: Rule = (lambda value: type(value) is int and value >= 1, "a whole number, 1 or more")
POSITIVE: Rule = (lambda value: type(value) in (int, float) and 0 < value < math.inf, "a number above 0")


def check_arguments(model: ModelConfig, params: dict[str, Rule], grid: dict[str, Rule]) -> None:
    """Every one of `params` must be given. An argument of `grid` may be left out."""
    fixed = {name: [value] for name, value in (dict.fromkeys(params) | model.params).items()}
    for place, given, rules in (("params", fixed, params), ("grid", model.grid, grid)):
        for name, values in given.items():
            if name not in rules:
                raise UserError(
                    f"its {place} can't hold '{name}'. It takes: {', '.join(rules) or 'nothing'}."
                )
            allows, wording = rules[name]
            for value in values or [None]:
                if not allows(value):
                    found = "missing" if value is None else repr(value)
                    raise UserError(f"its {place}.{name} is {found}. It must be {wording}.")
