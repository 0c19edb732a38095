"""From overrides as people type them to a checked job, and back to the command that repeats it."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from omegaconf import DictConfig

from elmbench.cli.overrides import map_paths, prepare, unquoted_items, with_single_quotes
from elmbench.errors import UserError
from elmbench.settings.catalogue import Catalogue, read_catalogue
from elmbench.settings.config import Config
from elmbench.settings.presets import compose, key_of, resolve, to_config
from elmbench.shell import command_line
from elmbench.study.folders import HOW_IT_RUNS
from elmbench.study.portable import portable_path
from elmbench.study.unused import refuse_unused

RUN_FOLDER = "RUN_FOLDER:"  # this starts a path that is relative to the run's folder


@dataclass(frozen=True)
class Job:
    """One run of the command, or one of a sweep."""

    overrides: list[str]  # in Hydra's grammar
    catalogue: Catalogue
    config: Config

    @property
    def typed_keys(self) -> list[str]:
        return list(map(key_of, self.overrides))

    @property
    def datasets(self) -> list[str]:
        """Returns the datasets that the overrides ask for by name."""
        values = [word.partition("=")[2] for word in self.overrides if re.match(r"\+?dataset=", word)]
        return [name for value in values for name in unquoted_items(value)]

    def command(self, folder: Path | None = None) -> str:
        """Returns the command that repeats the job. It holds no absolute path, so that it can be mailed.

        Given the run's folder, it is for `check` on this machine, and leads from there to each such path.
        """

        def shorten(text: str) -> str:
            if folder and Path(text).is_absolute() and Path(text).anchor == folder.resolve().anchor:
                return RUN_FOLDER + os.path.relpath(text, folder.resolve())
            return portable_path(text)

        words = [with_single_quotes(map_paths(override, shorten)) for override in _repeatable(self.overrides)]
        if self.catalogue.config_dir:
            words += ["--config-dir", shorten(self.catalogue.config_dir)]
        return command_line("elmbench", *words)


def _repeatable(overrides: list[str]) -> list[str]:
    """Returns the overrides without those that only say how and where a job runs."""
    left_out = (*HOW_IT_RUNS, "hydra")
    return [override for override in overrides if re.split("[./]", key_of(override))[0] not in left_out]


def read_command(command: str, folder: Path) -> tuple[list[str], bool]:
    """Returns the overrides of a job's command, and whether it had a config folder.

    If the run has moved, the last name of each path must do.
    """

    def locate(text: str) -> str:
        if not text.startswith(RUN_FOLDER):
            return text
        path = Path(os.path.normpath(folder.resolve() / text.removeprefix(RUN_FOLDER)))
        return str(path) if path.parent.exists() and (path.exists() or "*" in path.name) else path.name

    words = shlex.split(command)[1:]
    had_config_dir = "--config-dir" in words
    overrides = _repeatable(words[:-2] if had_config_dir else words)
    return [map_paths(override, locate) for override in overrides], had_config_dir


def compose_config(overrides: Sequence[str] = (), config_dir: str | None = None) -> Config:
    """Compose the settings that the command would run with.

    Parameters
    ----------
    overrides : sequence of str, default=()
        The settings as they are typed after `elmbench`, each as "KEY=VALUE".
    config_dir : str, default=None
        A folder of your own config files, as `--config-dir` takes it.

    Returns
    -------
    config : Config
        The checked settings, with an attribute for each key. You may change them and pass them to `compute`.

    Examples
    --------
    >>> config = compose_config(["dataset=iris", "model=[relm,drop_relm]", "cv.repeats=2"])
    >>> list(config.model), config.cv.repeats
    (['relm', 'drop_relm'], 2)
    """
    job = compose_job(overrides, config_dir)
    refuse_unused([(job.config, job.typed_keys)])
    return job.config


def compose_job(typed: Sequence[str], config_dir: str | None, allows_code: bool = True) -> Job:
    """Returns the job that these typed overrides describe."""
    catalogue = replace(read_catalogue(config_dir), allows_code=allows_code)
    overrides = prepare(list(typed), catalogue)
    return checked_job(compose(overrides, catalogue), overrides, catalogue)


def checked_job(composed: DictConfig, overrides: list[str], catalogue: Catalogue) -> Job:
    """Returns the job for the settings that Hydra composed from these overrides."""
    job = Job(overrides, catalogue, to_config(resolve(composed), overrides, catalogue))
    if job.config.data is not None and job.datasets:
        example = command_line(f"data=[{','.join(job.config.sources)},FILE]")
        raise UserError(
            f"+dataset= can't join an experiment that sets data=. List its file, as in {example}."
        )
    return job
