"""The command that repeats a job, as the report shows it and as `elmbench check` runs it."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from elmbench.cli.arguments import make_parser
from elmbench.cli.compose import Job
from elmbench.cli.overrides import map_paths
from elmbench.settings.presets import key_of
from elmbench.study.folders import HOW_IT_RUNS
from elmbench.study.portable import portable_path

RUN_FOLDER = "RUN_FOLDER:"  # starts a path that is relative to the run's folder


def portable_command(job: Job) -> str:
    """For any machine and a new folder. It holds no absolute path."""
    return _command(job, portable_path)


def local_command(job: Job, folder: Path) -> str:
    """For this machine: each absolute path is given as the way there from the run's folder."""

    def from_folder(text: str) -> str:
        if not Path(text).is_absolute() or Path(text).anchor != folder.resolve().anchor:
            return portable_path(text)
        return RUN_FOLDER + os.path.relpath(text, folder.resolve())

    return _command(job, from_folder)


def read_command(command: str, folder: Path) -> tuple[list[str], str | None]:
    """The overrides and the config folder of either command. If the run has moved, names must do."""

    def locate(text: str) -> str:
        if not text.startswith(RUN_FOLDER):
            return text
        path = Path(os.path.normpath(folder.resolve() / text.removeprefix(RUN_FOLDER)))
        return str(path) if path.parent.exists() and (path.exists() or "*" in path.name) else path.name

    stored = make_parser().parse_intermixed_args(shlex.split(command)[1:])
    return [map_paths(word, locate) for word in stored.words], stored.config_dir and locate(stored.config_dir)


def _command(job: Job, shorten: Callable[[str], str]) -> str:
    words = [
        map_paths(override, shorten)
        for override in job.overrides
        if key_of(override) not in HOW_IT_RUNS and not re.match("hydra[./]", key_of(override))
    ]
    if job.catalogue.config_dir:
        words += ["--config-dir", shorten(job.catalogue.config_dir)]
    return shlex.join(["elmbench", *words])
