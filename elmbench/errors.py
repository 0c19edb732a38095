"""Faults that the user can mend."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class UserError(Exception):
    """Bad input. The message is one line: the place, the value and the remedy."""


class Unavailable(UserError):
    """A dataset can't be had here. The message says how to supply it."""


def unknown(what: str, given: object, choices: Collection[str]) -> UserError:
    """The error for a typo: what was given, the nearest valid choice, and all of them."""
    nearest = difflib.get_close_matches(str(given).lower(), choices, n=1)
    guess = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UserError(f"unknown {what} '{given}'.{guess} Choose from: {', '.join(choices)}.")


def check_known(what: str, given: Iterable[object], choices: Collection[str]) -> None:
    """Raises for the first of the given names that is not among the choices."""
    for name in given:
        if name not in choices:
            raise unknown(what, name, choices)


def one_line(error: BaseException) -> str:
    """Returns the type and the text of an error that a model raised."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def misaligned(X: object, values: object, name: str) -> str | None:
    """Returns the fault, if `X` and `values` have pandas indexes with the same labels in another order."""
    rows: Any = getattr(X, "index", None)
    others: Any = getattr(values, "index", None)
    if not (hasattr(rows, "equals") and hasattr(others, "equals")) or rows.equals(others):
        return None
    if len(rows) != len(others) or Counter(rows) != Counter(others):
        return None
    return (
        f"X and {name} have the same index labels in another order, so their rows don't match. Reorder one, as "
        "in .loc[X.index], or pass .to_numpy() if they do match by position."
    )


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns a fault in a model's description into one line that names the model."""
    try:
        yield
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"model {name}: {' '.join(str(error).split())}") from None
