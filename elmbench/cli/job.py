"""One job of the command: from its settings to its report."""

import re
import shlex
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from elmbench.cli.compose import Job
from elmbench.cli.overrides import named_datasets
from elmbench.cli.repeating import local_command, portable_command
from elmbench.cli.study import report_failures, report_skipped
from elmbench.data.dataset import Dataset
from elmbench.data.description import describe
from elmbench.driver import Study, completed_config, load_study
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.catalogue import NESTED
from elmbench.settings.presets import preferred_namesakes
from elmbench.study.folders import check_folder, new_folder, reserved
from elmbench.study.progress import Progress

REPORT_MODULES = ("pandas", "elmbench.outputs", "matplotlib.figure", "matplotlib.backends.backend_pdf")


def run_job(job: Job, folder: Path | None) -> bool:
    """Run, write and print. Returns whether every model finished on every fold."""
    config = completed_config(job.config)
    folder = folder or (expanded(config.output_dir) if config.output_dir else None)
    if folder:
        check_folder(folder, config)
    _print_namesakes(job)
    named = named_datasets(job.overrides)
    study = load_study(config, required=config.dataset.keys() <= set(named), on_read=_print_dataset)
    if lacking := [name for name in named if name in study.unavailable]:  # added by `+dataset=`
        raise UserError(f"{lacking[0]}: {study.unavailable[lacking[0]]}")
    if "focus" in job.typed_keys:
        study.check_focus()
    for line in study.notes():
        print(line, flush=True)
    folder = folder or new_folder(re.sub(r"\W+", "_", config.name))
    progress = Progress(shown=True, while_idle=partial(_import_for_outputs, study))
    with reserved(folder, config, study.digests), study.running(portable_command(job), progress) as results:
        from elmbench.outputs import write_outputs

        report, remarks = write_outputs(study, results, folder, local_command(job, folder))
    print(f"\n{report.terminal_summary().strip()}\n", *remarks, sep="\n")
    print(f"Report: {folder / 'report.html'}\nTables, figures and summary.csv are beside it.")
    if any(case.code for case in report.view.cases.values()):
        print(f"To use the best model: {shlex.join(['elmbench', 'predict', str(folder), 'new.csv'])}")
    report_skipped(study.unavailable)
    sys.stdout.flush()
    return report_failures(results)


def _print_dataset(dataset: Dataset) -> None:
    """Nothing about a suite's dataset was guessed, so its counts are enough."""
    description = describe(dataset)
    print(description.partition("\n")[0] if dataset.origin.startswith("suite:") else description, flush=True)


def _print_namesakes(job: Job) -> None:
    preferred = preferred_namesakes(job.overrides, job.catalogue)
    for group in NESTED:
        for name in job.catalogue.namesakes(group):
            if name not in getattr(job.config, group):
                continue
            path = job.catalogue.own[group][name]
            if name in preferred[group]:
                print(f"The {group} {name} is yours, from {path}, and not the built-in one.")
            else:
                print(f"The {group} {name} is the built-in one. To run {path}, name it in {group}=.")


def _import_for_outputs(study: Study) -> None:
    """These imports take over a second, which passes unnoticed while the workers fit."""
    for name in (*REPORT_MODULES, *(["elmbench.winner.saving"] if study.saves_models else [])):
        import_module(name)
