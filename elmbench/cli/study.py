"""From a `Config` to `Results`, with no Hydra and no output folder."""

import sys
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from elmbench.cli.progress import ProgressBar
from elmbench.config import Config
from elmbench.data.dataset import Dataset
from elmbench.data.load import load_datasets
from elmbench.experiment.models import complete_models
from elmbench.experiment.plan import plan_cases
from elmbench.experiment.provenance import provenance
from elmbench.experiment.records import Case, Failure
from elmbench.experiment.runner import run_cases, time_cases
from elmbench.experiment.store import open_store

if TYPE_CHECKING:
    from elmbench.analysis.results import Results


@dataclass(frozen=True)
class Study:
    """A run whose data is loaded and whose folds are planned."""

    config: Config
    datasets: list[Dataset]
    unavailable: dict[str, str]
    cases: list[Case]

    def run(self, command: str = "", show_progress: bool = False) -> "Results":
        config = self.config
        failures: list[Failure] = []
        timings = []
        with open_store(config) as store, closing(ProgressBar(show_progress)) as progress:
            if config.timing is None:
                failures = run_cases(self.cases, config, store, progress)
            else:
                timings = time_cases(self.cases, config, progress)
            progress.close()

            from elmbench.analysis.scores import summarise

            stored = replace(config, output_dir=None)  # results move, so they don't say where they lie
            return summarise(
                stored, self.cases, store.load, self.unavailable, failures, provenance(command), timings
            )


def load_study(config: Config, required: bool = False) -> Study:
    """With `required`, a dataset that can't be had is an error instead of a row that says so."""
    complete_models(config)
    datasets, unavailable = load_datasets(config, required)
    return Study(config, datasets, unavailable, plan_cases(config, datasets))


def compute(config: Config) -> "Results":
    """Run the study that `config` describes, quietly. Only `cache_dir` is written to."""
    return load_study(config).run()


def report_skipped(unavailable: dict[str, str]) -> None:
    for name, remedy in unavailable.items():
        print(f"Skipped {name}: {remedy}")


def report_failures(results: "Results") -> bool:
    """Print a line for each failure. Returns whether there were none."""
    for failure in results.failures:
        print(f"failed: {failure}", file=sys.stderr)
    return not results.failures and not (results.summary.status == "failed").any()
