"""One job of the command: from its settings to its report."""

import re
import shlex
import sys
from pathlib import Path

from elmbench.cli.folders import HOW_IT_RUNS, check_folder, new_folder, reserved
from elmbench.cli.overrides import key_of, named_datasets
from elmbench.cli.study import load_study, report_failures, report_skipped
from elmbench.config import Config
from elmbench.data.description import describe
from elmbench.errors import UserError
from elmbench.experiment.models import complete_models
from elmbench.files import expanded


def repeating_command(overrides: list[str], config_dir: str | None) -> str:
    """The command that repeats a job, on any machine and into a new folder."""
    keys = zip(overrides, map(key_of, overrides), strict=True)
    words = [override for override, key in keys if key not in HOW_IT_RUNS and not re.match("hydra[./]", key)]
    return shlex.join(["elmbench", *words, *(["--config-dir", config_dir] if config_dir else [])])


def run_job(config: Config, overrides: list[str], config_dir: str | None, folder: Path | None) -> bool:
    """Run, write and print. Returns whether every model finished on every fold."""
    complete_models(config)
    folder = folder or (expanded(config.output_dir) if config.output_dir else None)
    if folder:
        check_folder(folder, config)
    named = named_datasets(overrides)
    study = load_study(config, required=config.dataset.keys() <= set(named))
    if lacking := [name for name in named if name in study.unavailable]:  # added by `+dataset=`
        raise UserError(f"{lacking[0]}: {study.unavailable[lacking[0]]}")
    for dataset in study.datasets:
        print(describe(dataset), flush=True)
    folder = folder or new_folder(re.sub(r"\W+", "_", config.name))
    with reserved(folder, config, {dataset.name: dataset.digest for dataset in study.datasets}):
        results = study.run(repeating_command(overrides, config_dir), show_progress=True)

    from elmbench.analysis.results import save_results
    from elmbench.papers import build_report

    save_results(results, folder)
    report = build_report(results)
    kept = report.write(folder)
    print(f"\n{report.terminal_summary().strip()}\n", *kept, sep="\n")
    print(f"Report: {folder / 'report.html'}\nTables, figures and summary.csv are beside it.")
    report_skipped(study.unavailable)
    sys.stdout.flush()
    return report_failures(results)
