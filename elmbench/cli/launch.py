"""One job, or a sweep of them through Hydra's launcher."""

import re
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from elmbench.cli.compose import Job, checked_job, compose_job
from elmbench.cli.messages import FAULTS, prepare_output, print_error
from elmbench.cli.overrides import expand, map_paths, prepare
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.settings.catalogue import Catalogue, allow_imports, read_catalogue
from elmbench.settings.presets import ROOT_FILE, compose, key_of, open_hydra, quote
from elmbench.study.folders import check_folder, check_index, new_folder
from elmbench.study.portable import portable_path
from elmbench.study.unused import refuse_unused


def launch(arguments: Namespace, parser: ArgumentParser) -> bool:
    """Runs the job or the sweep, or shows its settings. Returns whether everything was done."""
    catalogue = read_catalogue(arguments.config_dir)
    overrides = prepare(arguments.words, catalogue, arguments.multirun)
    if arguments.cfg or arguments.info or arguments.hydra_help:
        _show(arguments, parser, compose_job(expand(overrides)[0], arguments.config_dir))
        return True
    shared = [override for override in overrides if len(expand([override])) == 1]
    about_hydra = [override for override in shared if re.match("experiment$|hydra[./]", key_of(override))]
    composed = compose(about_hydra if arguments.multirun else shared, catalogue)
    if arguments.multirun or composed.hydra.mode == RunMode.MULTIRUN:
        return _sweep(arguments.words, composed.hydra, catalogue)
    if any(re.match("hydra[./](launcher|sweeper)", key_of(override)) for override in overrides):
        raise UserError("Hydra's launcher and sweeper serve only a sweep. Add -m.")
    job = checked_job(composed, overrides, catalogue)
    refuse_unused([(job.config, job.typed_keys)])
    if not (composed.hydra.callbacks or composed.hydra.job.env_set):  # then Hydra has nothing more to do
        return _run(job)
    with open_hydra(overrides, catalogue) as (hydra, completed):
        return bool(hydra.run(ROOT_FILE, lambda _: _run(job), completed).return_value)


def _show(arguments: Namespace, parser: ArgumentParser, job: Job) -> None:
    """Prints the page of Hydra's that the flags ask for."""
    with open_hydra(job.overrides, job.catalogue) as (hydra, completed):
        if arguments.hydra_help:
            hydra.hydra_help(ROOT_FILE, parser, Namespace(overrides=[]))
        elif arguments.cfg:
            hydra.show_cfg(ROOT_FILE, completed, arguments.cfg, arguments.package, arguments.resolve)
        else:
            hydra.show_info(arguments.info, ROOT_FILE, completed)


def _run(job: Job, folder: Path | None = None) -> bool:
    """Returns whether the job did everything. A launcher may call this in another process."""
    prepare_output()
    allow_imports(job.catalogue.config_dir)
    try:
        from elmbench.cli.study import run_job  # only now, so that a typo doesn't wait for SciPy

        return run_job(job, folder)
    except FAULTS as error:
        print_error(error)
    except SystemExit as stop:
        print_error(UserError(f"a model's code called sys.exit({stop.code!r}). Take that call out."))
    return False


def _sweep(typed: list[str], settings: DictConfig, catalogue: Catalogue) -> bool:
    """Checks every job, runs them, and writes the page that leads to them. `settings` are Hydra's own."""
    if not settings.sweeper._target_.endswith("BasicSweeper"):
        raise UserError("a study has no single score for a sweeper to optimise. Use hydra/sweeper=basic.")
    from_file = [f"{key}={value}" for key, value in (settings.sweeper.params or {}).items()]
    overrides = prepare(from_file + typed, catalogue, sweep=True)
    jobs = [_sweep_job(words, number, settings, catalogue) for number, words in enumerate(expand(overrides))]
    refuse_unused([(job.config, job.typed_keys) for job in jobs])
    names = _folder_names(jobs)
    root = _sweep_folder(names, jobs)

    def run_numbered(_: DictConfig) -> bool:
        number = HydraConfig.get().job.num
        print(f"\nJob {number + 1} of {len(jobs)}: {names[number]}")
        return _run(jobs[number], root / names[number])

    # Another launcher's jobs need Hydra's folder on the shared disk, and keep their logs in it.
    runs_here = settings.launcher._target_.endswith("BasicLauncher")
    for_logs = tempfile.TemporaryDirectory() if runs_here else nullcontext(str(new_folder("logs", root)))
    with for_logs as logs, open_hydra(overrides, catalogue, logs) as (hydra, completed):
        if not runs_here:
            print(f"Launching {len(jobs)} jobs. Their output goes to {logs}")
        completed += [f"hydra.sweep.dir={quote(logs)}", "hydra.sweeper.params=null"]
        try:
            batches = hydra.multirun(ROOT_FILE, run_numbered, completed)
        except RuntimeError as error:  # submitit raises this for a job that it can't start, or lost
            if runs_here:
                raise
            raise UserError(f"the launcher failed: {str(error).strip().splitlines()[0]}") from None

    from elmbench.cli.stored import draw_index

    draw_index(root, names)
    succeeded = [finished.return_value for batch in batches for finished in batch]
    if failed := [name for name, is_done in zip(names, succeeded, strict=True) if not is_done]:
        reasons = "above" if runs_here else f"in {logs}"
        raise UserError(f"these jobs failed: {', '.join(failed)}. The reasons are {reasons}.")
    return True


def _sweep_job(overrides: list[str], number: int, settings: DictConfig, catalogue: Catalogue) -> Job:
    """Returns the job of this number. A sweep has one launcher and one sweeper for all its jobs."""
    composed = compose(overrides, catalogue, number)
    for key in ("launcher", "sweeper"):
        if OmegaConf.to_container(composed.hydra[key]) != OmegaConf.to_container(settings[key]):
            raise UserError(f"job {number + 1} sets its own hydra.{key}. Give its experiment its own sweep.")
    return checked_job(composed, overrides, catalogue)


def _sweep_folder(names: list[str], jobs: list[Job]) -> Path:
    """Returns the folder over the jobs' own, once none of them would be refused."""
    from elmbench.driver import completed_config

    configs = [completed_config(job.config) for job in jobs]
    if configs[0].output_dir is None:
        return new_folder("sweep")
    root = expanded(configs[0].output_dir)
    check_index(root)
    for name, config in zip(names, configs, strict=True):
        check_folder(root / name, config)
    return root


def _folder_names(jobs: list[Job]) -> list[str]:
    """Names each job's folder for the values that set it apart, such as `dropelm_uci` or `iris_seed-1`."""
    names = []
    for job in jobs:
        own = [word for word in job.overrides if not all(word in other.overrides for other in jobs)]
        shown = [re.sub("^(experiment|dataset|model)=", "", map_paths(word, portable_path)) for word in own]
        names.append(re.sub(r"[^\w.-]+", "-", "_".join(shown) or job.config.name)[-60:].strip("-.") or "job")
    if len({name.lower() for name in names}) < len(names):
        return [f"{number}_{name}" for number, name in enumerate(names)]
    return names
