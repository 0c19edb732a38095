"""The lines that the command prints about errors, failures and what it skipped."""

import io
import sys
from typing import TYPE_CHECKING

from elmbench.errors import UserError

if TYPE_CHECKING:
    from elmbench.analysis.results import Results

FAULTS = (UserError, OSError, MemoryError)  # these are not bugs, so they get no traceback
MOST_LINES = 12  # of one kind of remark


def print_error(error: BaseException) -> None:
    """Prints the error as one line that ends with a remedy."""
    text = str(error)
    if isinstance(error, OSError):
        text += ". Mend that and run the same command to go on."
    elif isinstance(error, MemoryError):
        text = f"out of memory ({text or 'no details'}). Lower n_hidden or n_jobs, or use fewer candidates."
    print("error:", " ".join(line.strip() for line in text.splitlines()), file=sys.stderr)


def print_skipped(unavailable: dict[str, str]) -> None:
    """Prints how to supply each dataset that couldn't be had."""
    for name, remedy in unavailable.items():
        print(f"Skipped {name}: {remedy}")


def report_failures(results: "Results") -> bool:
    """Prints the failures, and returns whether there were none."""
    for line in shortened([f"failed: {failure}" for failure in results.failures]):
        print(line, file=sys.stderr)
    return not results.failures and not (results.summary.status == "failed").any()


def shortened(lines: list[str]) -> list[str]:
    """Returns a long list as one line for each distinct ending, such as a failure's reason, and a count."""
    if len(lines) <= MOST_LINES:
        return lines
    kept = list({line.split(": ", 2)[-1]: line for line in lines}.values())[:MOST_LINES]
    return [*kept, f"... and {len(lines) - len(kept):,} more."]


def prepare_output() -> None:
    """Makes each line appear at once, and `λ` as an escape where the encoding lacks it, as on Windows."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
