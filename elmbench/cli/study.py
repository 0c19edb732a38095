"""Running one study: quietly from Python, or as a job of the command that writes its report."""

import re
from importlib import import_module
from pathlib import Path

from elmbench.analysis.results import Results
from elmbench.cli.compose import Job
from elmbench.cli.config_copy import copy_config
from elmbench.cli.messages import print_skipped, report_failures
from elmbench.data.dataset import Dataset
from elmbench.data.description import describe
from elmbench.driver import Study, completed_config, load_study
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.catalogue import NESTED
from elmbench.settings.config import Config
from elmbench.settings.presets import preferred_namesakes
from elmbench.settings.schema import checked
from elmbench.shell import command_line
from elmbench.study.folders import CONFIG_COPY, check_folder, new_folder, reserved
from elmbench.study.progress import Progress
from elmbench.study.unused import refuse_unused

REPORT_MODULES = ("elmbench.outputs", "matplotlib.backends.backend_pdf")


def compute(config: Config) -> Results:
    """Check the settings and run their study, quietly. Only `cache_dir` is written to.

    Parameters
    ----------
    config : Config
        The settings, as `compose_config` gives them. They may have been changed since.

    Returns
    -------
    results : Results
        The scores. Its `summary` is a data frame with a row for each dataset and model.

    Examples
    --------
    >>> from elmbench.cli.compose import compose_config
    >>> config = compose_config(["dataset=iris", "model=ridge", "cv.repeats=1", "cache=false", "n_jobs=1"])
    >>> compute(config).summary.model.tolist()
    ['ridge']
    """
    refuse_unused([(checked(config), config.keys_set_by_hand())])
    return load_study(config, verbose=False).run()


def run_job(job: Job, folder: Path | None) -> bool:
    """Runs the job and writes its report. Returns whether every model finished on every fold and was refitted."""
    config = completed_config(job.config)
    folder = folder or (expanded(config.output_dir) if config.output_dir else None)
    if folder:
        check_folder(folder, config)
    _print_namesakes(job)
    study = load_study(config, required=config.dataset.keys() <= set(job.datasets), on_read=_print_dataset)
    if lacking := [name for name in job.datasets if name in study.unavailable]:  # added by `+dataset=`
        raise UserError(f"{lacking[0]}: {study.unavailable[lacking[0]]}")
    if "focus" in job.typed_keys:
        study.check_focus()
    for line in study.notes():
        print(line)
    folder = folder or new_folder(re.sub(r"\W+", "_", config.name))
    progress = Progress(shown=True, while_idle=map(import_module, _output_modules(study)))
    with reserved(folder, config, study.digests), study.running(job.command(), progress) as results:
        from elmbench.outputs import write_outputs

        report, remarks = write_outputs(study, results, folder, progress, job.command(folder))
        copy_config(job, folder / CONFIG_COPY)
    print(f"\n{report.terminal_summary().strip()}\n", *remarks, sep="\n")
    print(f"Report: {folder / 'report.html'}\nTables, figures and summary.csv are beside it.")
    if any(case.code for case in report.view.cases.values()):
        new = "new_images" if study.datasets[0].input_schema.image_shape else "new.csv"
        print("To use the best model:", command_line("elmbench", "predict", folder.as_posix(), new))
    print_skipped(study.unavailable)
    return report_failures(report.view.results)


def _print_dataset(dataset: Dataset) -> None:
    """Prints how a dataset was read. Nothing about a suite's was guessed, so its counts are enough."""
    print(describe(dataset).partition("\n")[0] if dataset.origin.startswith("suite:") else describe(dataset))


def _print_namesakes(job: Job) -> None:
    """Says which file is used where one of the user's has the name of a built-in one."""
    preferred = preferred_namesakes(job.overrides, job.catalogue)
    for group in NESTED:
        for name in sorted(job.catalogue.namesakes(group) & getattr(job.config, group).keys()):
            path = job.catalogue.own[group][name]
            if name in preferred[group]:
                print(f"The {group} {name} is yours, from {path}, and not the built-in one.")
            else:
                print(f"The {group} {name} is the built-in one. To run {path}, name it in {group}=.")


def _output_modules(study: Study) -> list[str]:
    """Lists what the outputs import. That takes over a second, which passes unnoticed while the workers fit."""
    for_saving = ["elmbench.winner.saving", "skops.io"] if study.saves_models else []
    return [*REPORT_MODULES, "scipy.stats", *for_saving]
