"""The command's study without its output folder, and the lines that it prints about one."""

import sys
from typing import TYPE_CHECKING

from elmbench.driver import load_study
from elmbench.settings.config import Config
from elmbench.study.usage import keys_set_by_hand, refuse_unused

if TYPE_CHECKING:
    from elmbench.analysis.results import Results

MOST_LINES = 12  # of one kind of remark


def compute(config: Config) -> "Results":
    """Check the settings and run their study, quietly. Only `cache_dir` is written to."""
    refuse_unused([(config, keys_set_by_hand(config))])
    return load_study(config).run()


def report_skipped(unavailable: dict[str, str]) -> None:
    for name, remedy in unavailable.items():
        print(f"Skipped {name}: {remedy}")


def report_failures(results: "Results") -> bool:
    """Print the failures. Returns whether there were none."""
    for line in shortened([f"failed: {failure}" for failure in results.failures]):
        print(line, file=sys.stderr)
    return not results.failures and not (results.summary.status == "failed").any()


def shortened(lines: list[str]) -> list[str]:
    """A long list keeps the first line of each distinct ending, such as a failure's reason, and a count."""
    if len(lines) <= MOST_LINES:
        return lines
    first_by_ending: dict[str, str] = {}
    for line in lines:
        first_by_ending.setdefault(line.split(": ", 2)[-1], line)
    kept = list(first_by_ending.values())[:MOST_LINES]
    return [*kept, f"... and {len(lines) - len(kept):,} more."]
