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
from elmbench.cli.messages import FAULTS, print_error
from elmbench.cli.overrides import expand, key_of, prepare, quote
from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.files import expanded


def launch(arguments: Namespace) -> int:
    config_dir = arguments.config_dir
    overrides = prepare(arguments.words, read_catalogue(config_dir), arguments.multirun)
    shown = {"--cfg": arguments.cfg, "--info": arguments.info, "--hydra-help": arguments.hydra_help}
    if any(shown.values()):
        overrides = [] if arguments.hydra_help else expand(overrides)[0]
        compose_config(overrides, config_dir)
        shown |= {"--package": arguments.package, "--resolve": arguments.resolve and bool(arguments.cfg)}
        flags = [flag if value is True else f"{flag}={value}" for flag, value in shown.items() if value]
        _call_hydra(print, overrides, config_dir, flags)
        return 0
    if arguments.multirun:
        _sweep(overrides, config_dir)
        return 0
    check_entries(overrides, config_dir)
    succeeded: list[bool] = []  # Hydra drops what a job returns, and adds lines to what it raises
    _call_hydra(
        lambda composed: succeeded.append(_run(composed, overrides, config_dir)), overrides, config_dir, []
    )
    return 0 if all(succeeded) else 1


def _run(
    composed: DictConfig, overrides: list[str], config_dir: str | None, folder: Path | None = None
) -> bool:
    allow_imports(config_dir)
    try:
        config = to_config(composed)
        from elmbench.cli.job import run_job  # only now, so that a typo doesn't wait for SciPy

        return run_job(config, overrides, config_dir, folder)
    except FAULTS as error:
        print_error(error)
        return False


def _call_hydra(
    task: Callable[[DictConfig], None], overrides: list[str], config_dir: str | None, flags: list[str]
) -> None:
    if config_dir is not None:
        flags = [*flags, f"--config-dir={expanded(config_dir)}"]
    sys.argv[1:] = for_hydra(overrides) + flags
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, instead of printing a traceback and exiting

    @hydra.main(config_path=CONF, config_name="config", **VERSION)
    def application(composed: DictConfig) -> None:
        task(composed)

    with hydra_errors():
        application()


def _sweep(overrides: list[str], config_dir: str | None) -> None:
    """Check every job, run them, and write the page that leads to them."""
    jobs = expand(overrides)
    configs = [compose_config(job, config_dir) for job in jobs]
    names = _folder_names(jobs, [config.name for config in configs])
    root = _sweep_folder(names, configs)
    # Another launcher's jobs need Hydra's folder on the shared disk, and keep their logs in it.
    elsewhere = "hydra/launcher" in map(key_of, overrides)
    try:
        with (
            nullcontext(str(new_folder("logs", root)))
            if elsewhere
            else tempfile.TemporaryDirectory() as scratch
        ):

            def run_numbered(composed: DictConfig) -> None:
                number = HydraConfig.get().job.num
                print(f"\nJob {number + 1} of {len(jobs)}: {names[number]}", flush=True)
                if _run(composed, jobs[number], config_dir, root / names[number]):
                    Path(scratch, f"{names[number]}.done").touch()

            if elsewhere:
                print(f"Launching {len(jobs)} jobs. Their output goes to {scratch}", flush=True)
            try:
                _call_hydra(run_numbered, overrides, config_dir, [f"hydra.sweep.dir={quote(scratch)}", "-m"])
            except RuntimeError as error:  # what submitit raises for a job that it can't start, or lost
                if not elsewhere:
                    raise
                print_error(UserError(f"the launcher failed: {str(error).strip().splitlines()[0]}"))
            failed = [name for name in names if not Path(scratch, f"{name}.done").exists()]
    finally:
        if configs[0].output_dir is None:
            with suppress(OSError):
                root.rmdir()  # only if no job left anything

    from elmbench.cli.stored import draw_index

    draw_index(root, names)
    if failed:
        reasons = f"in {scratch}" if elsewhere else "above"
        raise UserError(f"these jobs failed: {', '.join(failed)}. The reasons are {reasons}.")


def _sweep_folder(names: list[str], configs: list[Config]) -> Path:
    """The folder over the jobs' own, once none of them would be refused."""
    from elmbench.experiment.models import complete_models

    for config in configs:
        complete_models(config)
    if configs[0].output_dir is None:
        return new_folder("sweep")
    root = expanded(configs[0].output_dir)
    check_index(root)
    for name, config in zip(names, configs, strict=True):
        check_folder(root / name, config)
    return root


def _folder_names(jobs: list[list[str]], experiments: list[str]) -> list[str]:
    """A job's folder is named for the values that set it apart, such as `dropelm_uci` or `iris_seed-1`."""
    names = []
    for job, experiment in zip(jobs, experiments, strict=True):
        own = [override for override in job if not all(override in other for other in jobs)]
        text = (
            "_".join(re.sub("^(experiment|dataset|model)=", "", override) for override in own) or experiment
        )
        names.append(re.sub(r"[^\w.-]+", "-", text)[-60:].strip("-.") or "job")
    if len({name.lower() for name in names}) < len(names):
        return [f"{number}_{name}" for number, name in enumerate(names)]
    return names
