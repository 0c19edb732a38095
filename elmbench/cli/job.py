"""One job of the command: from its settings to its report."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from elmbench.cli.folders import HOW_IT_RUNS, check_folder, new_folder, reserved
from elmbench.cli.overrides import key_of
from elmbench.cli.study import load_study, report_failures
from elmbench.config import Config
from elmbench.data.load import describe
from elmbench.experiment.models import complete_models


@dataclass(frozen=True)
class Job:
    overrides: list[str]
    config_dir: str | None
    folder: Path | None = None  # set in a sweep

    @property
    def command(self) -> str:
        """The command that repeats this job, on any machine and into a new folder."""
        words = [
            override
            for override in self.overrides
            if key_of(override) not in HOW_IT_RUNS and not re.match("hydra[./]", key_of(override))
        ]
        return shlex.join(
            ["elmbench", *words, *(["--config-dir", self.config_dir] if self.config_dir else [])]
        )


def run_job(config: Config, job: Job) -> bool:
    """Run, write and print. Returns whether every model finished on every fold."""
    complete_models(config)
    folder = job.folder or (Path(config.output_dir).expanduser() if config.output_dir else None)
    if folder:
        check_folder(folder, config)
    study = load_study(config, required=config.data is not None or "dataset" in map(key_of, job.overrides))
    for dataset in study.datasets:
        print(describe(dataset), flush=True)
    folder = folder or new_folder(re.sub(r"\W+", "_", config.name))
    with reserved(folder, config, {dataset.name: dataset.digest for dataset in study.datasets}):
        results = study.run(job.command, show_progress=True)

    from elmbench.analysis.results import save_results
    from elmbench.report.terminal import terminal_summary
    from elmbench.report.write import write_report

    save_results(results, folder)
    write_report(results, folder)
    print(f"\n{terminal_summary(results).strip()}\n")
    print(f"Report: {folder / 'report.html'}\nTables, figures and summary.csv are beside it.")
    for name, remedy in study.unavailable.items():
        print(f"Skipped {name}: {remedy}")
    sys.stdout.flush()
    return report_failures(results)
