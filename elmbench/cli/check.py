"""`elmbench check`: recompute finished runs. A run may come from anyone, so its code runs only when asked."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from elmbench.analysis.check import Check, check_scores
from elmbench.analysis.results import Results
from elmbench.cli.compose import compose_job, read_command
from elmbench.cli.messages import report_failures, shortened
from elmbench.cli.stored import load_runs
from elmbench.driver import load_study
from elmbench.errors import UserError, check_known
from elmbench.files import expanded
from elmbench.settings.catalogue import GROUPS, allow_imports
from elmbench.settings.config import Config
from elmbench.settings.presets import key_of
from elmbench.settings.trust import UntrustedCode, foreign_files, refuse_code
from elmbench.study.folders import CONFIG_COPY, HOW_IT_RUNS, claimed_command
from elmbench.study.progress import Progress

AFRESH = ("cache=false", "stored_baselines=false")


@dataclass(frozen=True)
class CheckOptions:
    """What the reader typed beside the folders."""

    overrides: list[str]
    config_dir: str | None
    trusts_copy: bool

    @property
    def keys(self) -> set[str]:
        return set(map(key_of, self.overrides))

    @property
    def allows_code(self) -> bool:
        return self.trusts_copy or self.config_dir is not None


def check(words: list[str], config_dir: str | None) -> bool:
    """Recomputes the runs in the folders among the words. Returns whether all of their scores held."""
    folders = [word for word in words if "=" not in word or expanded(word).is_dir()]
    if not folders:
        raise UserError("check takes a run's folder, as in: elmbench check outputs/NAME")
    request = _request([word for word in words if word not in folders], config_dir)
    found = {path: run for folder in folders for path, run in load_runs(expanded(folder)).items()}
    runs = {path: run for path, run in found.items() if not run.config["timing"]}
    configs = {path: _settings(path, run, request) for path, run in runs.items()}
    compared, moved, has_no_failures = 0, 0, True
    for path, config in configs.items():
        print(f"Checking {path}")
        with _modules_of(path, request):
            fresh = load_study(config).run(progress=Progress(shown=True))
        comparison = check_scores(fresh, runs[path])
        _print_changes(comparison)
        has_no_failures &= report_failures(fresh)
        compared += comparison.compared
        moved += len(comparison.moved)
    if not compared:
        raise UserError(
            f"nothing in {', '.join(folders)} could be compared. Supply its data, with data_dir= or data=, "
            "or the files that lead to it, with --config-dir."
        )
    print(f"Compared {compared} scores: {moved or 'none'} moved.")
    return has_no_failures and not moved


def _request(settings: list[str], config_dir: str | None) -> CheckOptions:
    answers = [word.partition("=")[2].lower() for word in settings if key_of(word) == "trust"]
    check_known("value of trust", answers, ("true", "false"))
    return CheckOptions(
        [word for word in settings if key_of(word) != "trust"], config_dir, answers[-1:] == ["true"]
    )


def _print_changes(comparison: Check) -> None:
    for line in shortened([f"skipped: {line}" for line in comparison.skipped]):
        print(f"  {line}")
    for line in comparison.moved:
        print(f"  moved: {line}")


def _settings(folder: Path, run: Results, request: CheckOptions) -> Config:
    """Returns the settings that the run's own command gives today, under the reader's overrides."""
    if not run.provenance["command"]:
        raise UserError("a run that was saved from Python has no command to repeat. Name another.")
    words, had_config_dir = read_command(claimed_command(folder) or run.provenance["command"], folder)
    if request.keys & {"data", "dataset"}:
        words = [word for word in words if key_of(word) not in ("data", "dataset")]
    try:
        config = _composed(words, folder, request)
    except UntrustedCode as code:
        raise _refusal(folder, code) from None
    except UserError as error:
        if had_config_dir and request.config_dir is None:
            raise UserError(f"{error} The run had a config folder, which --config-dir can supply.") from None
        raise
    if request.config_dir is None:
        # A run's files choose neither the cluster to call nor the folders to write.
        local = set(HOW_IT_RUNS) - request.keys - {"cache"}
        vars(config).update({key: getattr(Config, key) for key in local})
    _check_backbone(folder, config, request)
    if config.metric == "auto":  # in version 0.1.0 the default was accuracy
        config.metric = run.config["metric"]
    if "dataset" in request.keys:
        config.dataset = {key: spec for key, spec in config.dataset.items() if key in run.config["dataset"]}
    return config


def _check_backbone(folder: Path, config: Config, request: CheckOptions) -> None:
    """A run's command may name any download or folder, so the reader must name the backbone or trust the run."""
    if config.backbone and "backbone" not in request.keys and not request.allows_code:
        raise UserError(
            f"checking {folder} needs a pretrained network. To load it, add backbone={config.backbone}."
        )


def _refusal(folder: Path, code: UntrustedCode) -> UserError:
    """Returns the error that names what a check would run, and the copied modules in which to read it."""
    modules = [path.relative_to(folder).as_posix() for path in sorted((folder / CONFIG_COPY).rglob("*.py"))]
    return UserError(
        f"checking {folder} would run code: {', '.join([str(code), *modules])}. Add trust=true if you trust "
        "all of that, or pass your own files with --config-dir."
    )


def _composed(words: list[str], folder: Path, request: CheckOptions) -> Config:
    """Composes the stored words with the reader's config folder, or else with the run's copy of its own."""
    copy, config_dir = folder / CONFIG_COPY, request.config_dir
    if config_dir is None and any((copy / group).is_dir() for group in GROUPS):
        config_dir = str(copy)
    if not request.allows_code and (files := list(foreign_files(copy))):
        refuse_code([*map(str, files), *(word for word in words if key_of(word).startswith("model."))])
    with _modules_of(folder, request):
        return compose_job([*words, *request.overrides, *AFRESH], config_dir, request.allows_code).config


@contextmanager
def _modules_of(folder: Path, request: CheckOptions) -> Iterator[None]:
    """Makes a run's modules importable if they are trusted, and keeps them from the next run, which has its own."""
    copy, search_path = (folder / CONFIG_COPY).resolve(), list(sys.path)
    was_safe = os.environ.get("PYTHONSAFEPATH", "")
    if request.allows_code:
        allow_imports(request.config_dir or str(copy))
    else:  # or a worker would start by importing from the current folder, which may be the run's
        os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        sys.path[:], os.environ["PYTHONSAFEPATH"] = search_path, was_safe
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__file__", "")).startswith(f"{copy}{os.sep}"):
                del sys.modules[name]
