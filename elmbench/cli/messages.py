"""One-line errors."""

import difflib
import sys
from collections.abc import Collection

from elmbench.errors import UserError

FAULTS = (UserError, OSError, MemoryError)  # not bugs, so they get no traceback


def print_error(error: BaseException) -> None:
    text = str(error)
    if isinstance(error, OSError):
        text += ". Mend that and run the same command to go on."
    elif isinstance(error, MemoryError):
        text = f"out of memory ({text or 'no details'}). Lower n_hidden or n_jobs, or use fewer grid points."
    print("error:", " ".join(line.strip() for line in text.splitlines()), file=sys.stderr)


def unknown(what: str, given: object, choices: Collection[str]) -> UserError:
    """The error for a typo: what was given, the nearest valid choice, and all of them."""
    nearest = difflib.get_close_matches(str(given).lower(), choices, n=1)
    guess = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UserError(f"unknown {what} '{given}'.{guess} Choose from: {', '.join(choices)}.")
