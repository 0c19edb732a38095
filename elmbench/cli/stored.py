"""`elmbench report`: redraw finished runs, and the page over them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from elmbench.analysis.results import FILE_NAME, Results, load_results
from elmbench.cli.messages import print_skipped
from elmbench.cli.overrides import unquoted_items
from elmbench.data.suites import suite_members
from elmbench.errors import UserError, check_known, unknown
from elmbench.files import expanded
from elmbench.papers import for_index, with_papers
from elmbench.report.report import Report, write_index
from elmbench.settings.presets import quote
from elmbench.shell import command_line
from elmbench.study.folders import check_index
from elmbench.study.portable import portable_path

REPORT_SETTINGS = ("model", "data", "focus")


def redraw(words: list[str]) -> None:
    """Writes the report of a run again, or those of a folder of runs and its index."""
    if not words or not all("=" in word for word in words[1:]):
        raise UserError("report takes a run's folder, as in: elmbench report outputs/NAME")
    settings = {key: unquoted_items(value) for key, value in (word.split("=", 1) for word in words[1:])}
    check_known("setting of report", settings, REPORT_SETTINGS)
    runs = load_runs(folder := expanded(words[0]))
    for written in (path / name for path in runs for name in ("tables", "figures")):
        if not written.resolve().is_relative_to(folder.resolve()):  # a received folder may hold any link
            raise UserError(f"{written} leads out of {folder}, to {written.resolve()}. Remove the link.")
    for path, part in {path: _selected(results, settings) for path, results in runs.items()}.items():
        is_cut = (part.cases.keys(), part.config["model"]) != (
            runs[path].cases.keys(),
            runs[path].config["model"],
        )
        whole = replace(runs[path], config=runs[path].config | {"focus": part.config["focus"]})
        report = with_papers(Report(part, whole if is_cut else None, _command(settings)))
        if settings:
            print(report.terminal_summary().strip(), end="\n\n")
        print(*report.write(path), f"Report: {path / 'report.html'}", sep="\n")
    if folder not in runs:
        draw_index(folder)


def _command(settings: dict[str, list[str]]) -> str:
    """Returns the command that makes these choices, if there are any. It names no folder of this machine."""
    words = []
    for key, values in settings.items():
        names = [quote(portable_path(value)) for value in values]
        words.append(f"{key}={names[0]}" if len(names) == 1 else f"{key}=[{','.join(names)}]")
    return command_line("elmbench", "report", "RUN", *words) if words else ""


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
    wanted = [name for name in models if name in wanted or name in map(results.control_of, wanted)]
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


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{FILE_NAME}"))


def load_runs(folder: Path) -> dict[Path, Results]:
    """Returns the run in the folder, or else those in its subfolders."""
    paths = [] if (folder / FILE_NAME).exists() else _subfolders(folder)
    return {path: load_results(path) for path in paths or [folder]}
