"""Output folders. A run writes only where it can destroy nothing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from elmbench.engine.model import COSMETIC
from elmbench.errors import UserError
from elmbench.files import write_atomically
from elmbench.settings.config import Config, DataOptions
from elmbench.study.portable import portable_settings

CLAIM = ".elmbench-run.json"  # the settings and data of the run that owns the folder
FILES = ("results.json.gz", "summary.csv", "provenance.json", "report.html")
CONFIG_COPY = "config_copy"
OUTPUTS = (*FILES, "tables", "figures", "saved_models", CONFIG_COPY)
INDEX_MARK = b'<meta name="generator" content="elmbench">'

HOW_IT_RUNS = ("n_jobs", "scheduler", "memory_gb", "cache", "resume", "cache_dir", "output_dir")
WHERE_DATA_IS = ("data", "dataset", "data_dir", "offline", "force_openml", "download_seconds")
# The data's hash stands for where it is and how it is read, and the last two settings change no score.
MAY_CHANGE = (*HOW_IT_RUNS, *WHERE_DATA_IS, *vars(DataOptions()), "focus", "stored_baselines")
REDEFINED = ("kernel_elm", "oelm_ridge")  # version 0.1.0 described these same models by other keys


def new_folder(name: str, parent: Path = Path("outputs")) -> Path:
    """Makes a folder that no other run has, even one started in the same second."""
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name}"
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / (stem if number == 1 else f"{stem}_{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def check_folder(folder: Path, config: Config, digests: dict[str, str] | None = None) -> None:
    """Raise unless the folder is free, or holds this same run. `digests` are those of the loaded datasets."""
    remedy = "Pass another output_dir, or leave it out for a new folder."
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder. {remedy}")
    if not (owner := _owner(folder)):
        if found := _outputs_in(folder):
            raise UserError(f"{folder} already holds {found[0]}, which this run would overwrite. {remedy}")
        return
    if changed := _changed_settings(owner["settings"], _settings(config)):
        raise UserError(f"{folder} holds a run of other settings ({', '.join(changed)}). {remedy}")
    loaded = owner["data"] if digests is None else digests
    if changed := [name for name, old in owner["data"].items() if loaded.get(name) != old]:
        raise UserError(f"{folder} holds a run on other data ({', '.join(changed)}). {remedy}")


def claim(folder: Path, config: Config, digests: dict[str, str], command: str = "") -> None:
    """Make the folder this run's. It is checked again, since two runs may both have found it free."""
    check_folder(folder, config, digests)
    owner = {"settings": _settings(config), "data": digests, "command": command}
    write_atomically(folder / CLAIM, json.dumps(owner).encode())


def claimed_command(folder: Path) -> str:
    """Returns the command that repeats the folder's run on this machine, if it is known."""
    return str(_owner(folder).get("command", ""))


@contextmanager
def reserved(folder: Path, config: Config, digests: dict[str, str]) -> Iterator[None]:
    """Hold the folder while the run fits, and give it back if the run stops with nothing to show."""
    check_folder(folder, config, digests)
    if not _outputs_in(folder):  # earlier outputs stay under their own claim until they are replaced
        claim(folder, config, digests)
    try:
        yield
    except BaseException:
        if not _outputs_in(folder):
            (folder / CLAIM).unlink(missing_ok=True)
            if config.output_dir is None:
                with suppress(OSError):
                    folder.rmdir()
        raise


def check_index(folder: Path) -> None:
    index = folder / "index.html"
    if index.exists() and INDEX_MARK not in index.read_bytes():
        raise UserError(f"{index} would be overwritten, and elmbench didn't write it. Use another folder.")


def _owner(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / CLAIM).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _outputs_in(folder: Path) -> list[str]:
    return [name for name in OUTPUTS if (folder / name).exists()]


def _changed_settings(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Returns the settings that differ. A run may gain models, and keys that an earlier version lacked."""
    if "one_repeat_above" not in old["cv"]:  # the folder is from version 0.1.0
        old["model"] |= {name: {} for name in REDEFINED if name in old["model"]}
        if (old["metric"], new["metric"]) == ("accuracy", "auto"):  # its default, and today's
            old["metric"] = "auto"
    changed = [key for key in new if key not in ("cv", "model") and old.get(key, new[key]) != new[key]]
    changed += [f"cv.{key}" for key in new["cv"] if old["cv"].get(key, new["cv"][key]) != new["cv"][key]]
    for name, model in old["model"].items():
        now = new["model"].get(name)
        if now is None or any(now[key] != value for key, value in model.items() if key not in COSMETIC):
            changed.append(f"model.{name}")
    return changed


def _settings(config: Config) -> dict[str, Any]:
    return {key: value for key, value in portable_settings(config).items() if key not in MAY_CHANGE}
