"""One-line errors."""

import io
import sys

from elmbench.errors import UserError

FAULTS = (UserError, OSError, MemoryError)  # not bugs, so they get no traceback


def print_error(error: BaseException) -> None:
    text = str(error)
    if isinstance(error, OSError):
        text += ". Mend that and run the same command to go on."
    elif isinstance(error, MemoryError):
        text = f"out of memory ({text or 'no details'}). Lower n_hidden or n_jobs, or use fewer grid points."
    print("error:", " ".join(line.strip() for line in text.splitlines()), file=sys.stderr)


def replace_unprintable() -> None:
    """Print `λ` as an escape where the output's encoding lacks it, as a file on Windows does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
