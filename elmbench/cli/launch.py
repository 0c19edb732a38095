"""The Hydra application: one job, or a sweep of them."""

import os
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from elmbench.cli.catalogue import allow_imports, read_catalogue
from elmbench.cli.compose import (
    CONF,
    VERSION,
    check_entries,
    compose_config,
    for_hydra,
    hydra_errors,
    to_config,
)
from elmbench.cli.folders import check_folder, check_index, new_folder
from elmbench.cli.job import Job, run_job
from elmbench.cli.messages import FAULTS, print_error
from elmbench.cli.overrides import expand, key_of, prepare, quote
from elmbench.errors import UserError
from elmbench.experiment.models import complete_models


class JobFailed(Exception):
    """Takes a failure that has been printed out through Hydra, which drops what a job returns."""


def launch(arguments: Namespace) -> int:
    config_dir = arguments.config_dir
    overrides = prepare(arguments.words, read_catalogue(config_dir), arguments.multirun)
    shown = {"--cfg": arguments.cfg, "--info": arguments.info, "--hydra-help": arguments.hydra_help}
    if any(shown.values()):
        compose_config(overrides, config_dir)
        shown |= {"--package": arguments.package, "--resolve": arguments.resolve and bool(arguments.cfg)}
        flags = [flag if value is True else f"{flag}={value}" for flag, value in shown.items() if value]
        return _call_hydra(print, overrides, config_dir, flags)
    if arguments.multirun:
        return _sweep(overrides, config_dir)
    check_entries(overrides, config_dir)
    return _call_hydra(lambda composed: _run(composed, Job(overrides, config_dir)), overrides, config_dir, [])


def _run(composed: DictConfig, job: Job) -> None:
    allow_imports(job.config_dir)
    try:
        succeeded = run_job(to_config(composed), job)
    except FAULTS as error:
        print_error(error)
        succeeded = False
    if not succeeded:
        raise JobFailed


def _call_hydra(
    task: Callable[[DictConfig], None], overrides: list[str], config_dir: str | None, flags: list[str]
) -> int:
    if config_dir is not None:
        flags = [*flags, f"--config-dir={Path(config_dir).expanduser()}"]
    sys.argv[1:] = for_hydra(overrides) + flags
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, instead of printing a traceback and exiting

    @hydra.main(config_path=CONF, config_name="config", **VERSION)
    def application(composed: DictConfig) -> None:
        task(composed)

    try:
        with hydra_errors():
            application()
    except JobFailed:
        return 1
    return 0


def _sweep(overrides: list[str], config_dir: str | None) -> int:
    """Check every job, let Hydra's launcher run them, and write the page that leads to them."""
    from elmbench.cli.stored import draw_index

    combinations = expand(overrides)
    configs = [compose_config(combination, config_dir) for combination in combinations]
    for config in configs:
        complete_models(config)
    names = _folder_names(combinations, [config.name for config in configs])
    if configs[0].output_dir is None:
        root = new_folder("sweep")
    else:
        root = Path(configs[0].output_dir).expanduser()
        check_index(root)
        for name, config in zip(names, configs, strict=True):
            check_folder(root / name, config)
    jobs = [Job(job, config_dir, root / name) for job, name in zip(combinations, names, strict=True)]

    def run_numbered(composed: DictConfig) -> None:
        number = HydraConfig.get().job.num
        print(f"\nJob {number + 1} of {len(jobs)}: {names[number]}", flush=True)
        _run(composed, jobs[number])

    # Another launcher's jobs need Hydra's folder on the shared disk, and keep their logs in it.
    elsewhere = "hydra/launcher" in map(key_of, overrides)
    scratch = nullcontext(str(new_folder("logs", root))) if elsewhere else tempfile.TemporaryDirectory()
    try:
        with scratch as folder:
            if elsewhere:
                print(f"Launching {len(jobs)} jobs. Their output goes to {folder}", flush=True)
            flags = [f"hydra.sweep.dir={quote(folder)}", "--multirun"]
            status = _call_hydra(run_numbered, overrides, config_dir, flags)
    finally:
        if configs[0].output_dir is None:
            with suppress(OSError):
                root.rmdir()  # only if no job left anything
    draw_index(root, names)
    if status:
        raise UserError(
            f"not every job succeeded. The reasons are {f'in {folder}' if elsewhere else 'above'}."
        )
    return 0


def _folder_names(combinations: list[list[str]], experiments: list[str]) -> list[str]:
    """A job's folder is named for the values that set it apart, such as `dropelm_uci` or `iris_seed-1`."""
    names = []
    for combination, experiment in zip(combinations, experiments, strict=True):
        own = [item for item in combination if not all(item in other for other in combinations)]
        text = "_".join(re.sub("^(experiment|dataset|model)=", "", item) for item in own) or experiment
        names.append(re.sub(r"[^\w.-]+", "-", text).strip("-.")[-60:])
    if len({name.lower() for name in names}) < len(names):
        return [f"{number}_{name}" for number, name in enumerate(names)]
    return names
