"""`elmbench report` and `elmbench check`: what can be done with finished runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from elmbench.analysis.check import check_scores
from elmbench.analysis.results import FILE_NAME, Results, load_results
from elmbench.cli.compose import compose_job, read_command
from elmbench.cli.messages import print_skipped, report_failures, shortened
from elmbench.cli.overrides import unquoted_items
from elmbench.data.suites import suite_members
from elmbench.driver import load_study
from elmbench.engine.model import control_name
from elmbench.errors import UserError, check_known, unknown
from elmbench.files import expanded
from elmbench.papers import for_index, with_papers
from elmbench.report.report import Report, write_index
from elmbench.settings.config import Config
from elmbench.settings.presets import key_of
from elmbench.study.folders import CONFIG_COPY, check_index, claimed_command
from elmbench.study.progress import Progress

REPORT_SETTINGS = ("model", "data", "focus")


def redraw(words: list[str]) -> bool:
    """Writes the report of a run again, or those of a folder of runs and its index."""
    if not words or not all("=" in word for word in words[1:]):
        raise UserError("report takes a run's folder, as in: elmbench report outputs/NAME")
    settings = {key: unquoted_items(value) for key, value in (word.split("=", 1) for word in words[1:])}
    check_known("setting of report", settings, REPORT_SETTINGS)
    runs = _load_runs(folder := expanded(words[0]))
    for path, results in {path: _selected(results, settings) for path, results in runs.items()}.items():
        print(*with_papers(Report(results)).write(path), f"Report: {path / 'report.html'}", sep="\n")
    if folder not in runs:
        draw_index(folder)
    return True


def _selected(results: Results, settings: dict[str, list[str]]) -> Results:
    """Returns the part of a run that `model=` and `data=` name, with the `focus`. A model keeps its control."""
    models, datasets = list(results.config["model"]), [case.dataset for case in results.cases.values()]
    wanted, kept = [*settings.get("model", models), *settings.get("focus", ())], []
    check_known("model of this run", wanted, models)
    for entry in settings.get("data", datasets):
        stem = Path(entry).name.partition(".")[0]
        names = suite_members(entry.removeprefix("suite:")) if entry.startswith("suite:") else (entry, stem)
        if not (found := [name for name in names if name in datasets]):
            raise unknown("dataset of this run", entry, dict.fromkeys(datasets))
        kept += found
    focus = settings.get("focus", [results.config["focus"]])
    if len(focus) != 1:
        raise UserError("a report has one focus. Name one model.")
    wanted = [name for name in models if name in wanted or name in map(control_name, wanted)]
    return replace(results, config=results.config | {"focus": focus[0]}).subset(wanted, kept)


def draw_index(folder: Path, first: Sequence[str] = ()) -> None:
    """Writes the page over the runs in the subfolders, if there are any, with those named `first` on top."""
    check_index(folder)
    found = {path.name: load_results(path) for path in _subfolders(folder)}
    if runs := {name: found[name] for name in first if name in found} | found:
        reports = {name: with_papers(Report(results)) for name, results in runs.items()}
        write_index(reports, folder, **for_index(reports.values()))
        cases = [case for run in runs.values() for case in run.cases.values()]
        print(f"\nAll reports: {folder / 'index.html'}")
        print_skipped({case.dataset: case.unavailable for case in cases if case.unavailable})


def check(words: list[str], config_dir: str | None) -> bool:
    """Recomputes the runs in the folders among the words. Returns whether all of their scores held."""
    folders = [word for word in words if "=" not in word or expanded(word).is_dir()]
    overrides = [word for word in words if word not in folders]
    if not folders:
        raise UserError("check takes a run's folder, as in: elmbench check outputs/NAME")
    found = {path: run for folder in folders for path, run in _load_runs(expanded(folder)).items()}
    runs = {path: run for path, run in found.items() if not run.config["timing"]}
    configs = {path: _repeat(path, run, overrides, config_dir) for path, run in runs.items()}
    compared, moved, whole = 0, 0, True
    for path, config in configs.items():
        print(f"Checking {path}")
        fresh = load_study(config).run(progress=Progress(shown=True))
        comparison = check_scores(fresh, runs[path])
        skipped = shortened([f"skipped: {line}" for line in comparison.skipped])
        for line in (*skipped, *(f"moved: {line}" for line in comparison.moved)):
            print(f"  {line}")
        whole &= report_failures(fresh)
        compared += comparison.compared
        moved += len(comparison.moved)
    if not compared:
        raise UserError(
            f"nothing in {', '.join(folders)} could be compared. Supply its data, with data_dir=."
        )
    print(f"Compared {compared} scores: {moved or 'none'} moved.")
    return whole and not moved


def _repeat(folder: Path, run: Results, overrides: list[str], config_dir: str | None) -> Config:
    """Returns the settings that the run's own command gives today, under further overrides."""
    if not run.provenance["command"]:
        raise UserError("a run that was saved from Python has no command to repeat. Name another.")
    words, stored_dir = read_command(claimed_command(folder) or run.provenance["command"], folder)
    if stored_dir and not config_dir and not Path(stored_dir).is_dir() and (folder / CONFIG_COPY).is_dir():
        print(
            f"There is no {stored_dir} here, so the check runs the files and the code in {folder / CONFIG_COPY}."
        )
        stored_dir = str(folder / CONFIG_COPY)
    keys = set(map(key_of, overrides))
    if keys & {"data", "dataset"}:
        words = [word for word in words if key_of(word) not in ("data", "dataset")]
    afresh = ["cache=false", "stored_baselines=false"]
    config = compose_job([*words, *overrides, *afresh], config_dir or stored_dir).config
    if config.metric == "auto":  # in version 0.1.0 the default was accuracy
        config.metric = run.config["metric"]
    if "dataset" in keys:
        config.dataset = {key: spec for key, spec in config.dataset.items() if key in run.config["dataset"]}
    return config


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{FILE_NAME}"))


def _load_runs(folder: Path) -> dict[Path, Results]:
    """Returns the run in the folder, or else those in its subfolders."""
    paths = [] if (folder / FILE_NAME).exists() else _subfolders(folder)
    return {path: load_results(path) for path in paths or [folder]}
