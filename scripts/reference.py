"""Rewrite the stored numbers in results/, among them the baselines that ship with the package.

    reference.py fair oelm                         run these experiments whole, and replace their results
    reference.py field field_regression            the shipped baselines of suite:uci and suite:regression
    reference.py imbalanced                        those of suite:uci-imbalanced
    reference.py field "model=[rvfl,drop_rvfl]"    run some models or datasets, and merge them into the rest
    reference.py field --from outputs/run          merge a finished run, and fit nothing

Finished folds are kept in the cache, so an interrupted run resumes. A run that fails, or that lacks a stored
dataset, replaces nothing. Paired differences exist only between models of one run, so run a model with its base.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from elmbench.analysis.baselines import FOLDERS
from elmbench.analysis.check import checked_scores
from elmbench.analysis.frames import COLUMNS
from elmbench.analysis.results import FILE_NAME, Results, load_results, save_results
from elmbench.cli.compose import compose_config
from elmbench.data.load import iterate_datasets
from elmbench.data.suites import whole_suite
from elmbench.engine.model import missing_library
from elmbench.settings.config import CrossValidationConfig
from elmbench.shell import command_line
from elmbench.study.models import completed_models, shared_values
from elmbench.study.searches import searches_of

RESULTS = Path(__file__).resolve().parent.parent / "results"
# `elmbench report` redraws the rest. The last file holds the hashes by which it knows an edited table.
KEPT_FRAMES = ("summary", "choices", "confusion", "pairs")  # of the baselines that ship
KEPT = (FILE_NAME, "summary.csv", "provenance.json", "tables", ".elmbench-files.json")
README_FIGURES = {"field": "ranks.png", "noise": "noise.png"}
COMMANDS = {"field_regression": ["experiment=field", "data=suite:regression"]}  # otherwise experiment=NAME
PROTOCOL = ("cv", "grid", "n_hidden", "neighbours", "scale", "class_weight", "nested", "solver", "seed")
PLACES = ("data", "data_dir", "cache", "cache_dir", "n_jobs", "memory_gb", "scheduler", "stored_baselines")


def command_of(name: str) -> list[str]:
    return COMMANDS.get(name, [f"experiment={name}"])


def elmbench(words: list[str], folder: Path) -> None:
    if subprocess.run([sys.executable, "-m", "elmbench", *words], cwd=folder, check=False).returncode:
        sys.exit(f"error: `{command_line('elmbench', *words)}` failed, so its stored results are unchanged.")


def require_everything(name: str, data_dir: Path) -> None:
    config = replace(compose_config(command_of(name)), data_dir=str(data_dir))
    for model in config.model.values():
        if library := missing_library(model.estimator):
            sys.exit(f"error: the scores of {model.title} would be lost. Run `pip install {library}` first.")
    list(iterate_datasets(config, False, missing := {}))
    if (RESULTS / name / FILE_NAME).exists():
        cases = load_results(RESULTS / name).cases.values()
        for dataset in missing.keys() & {case.dataset for case in cases if not case.unavailable}:
            sys.exit(f"error: results/{name} holds {dataset}, which would be lost. {missing[dataset]}")


def run(name: str, overrides: list[str], data_dir: Path) -> Results:
    with tempfile.TemporaryDirectory() as scratch:
        words = [
            *command_of(name),
            f"data_dir='{data_dir}'",
            *overrides,
            "stored_baselines=false",
            "output_dir=run",
        ]
        elmbench(words, Path(scratch))
        return load_results(Path(scratch, "run"))


def as_baselines(results: Results) -> Results:
    """Drops each point's score and each row's prediction. Of the pairs, a model and its base remain."""
    bases = {(name, model["base"]) for name, model in results.config["model"].items()}
    pairs = zip(results.pairs["first"], results.pairs["second"], strict=True)
    is_kept = [pair in bases or pair[::-1] in bases for pair in pairs]
    emptied = {name: getattr(results, name)[COLUMNS[name]][:0] for name in COLUMNS if name not in KEPT_FRAMES}
    return replace(results, pairs=results.pairs.loc[is_kept].reset_index(drop=True), **emptied)


def merge(old: Results, new: Results) -> Results:
    """`new`, and what `old` has of the other models and cases."""
    finished = new.summary[new.summary["status"] != "unavailable"]
    redone = {*zip(finished["case"], finished["model"], strict=True)}
    redone |= {*zip(new.timings["case"], new.timings["model"], strict=True)}

    def is_redone(table: pd.DataFrame) -> pd.Series:
        names = [name for name in ("model", "first", "second") if name in table]
        found = {name: pd.MultiIndex.from_frame(table[["case", name]]).isin(redone) for name in names}
        return pd.DataFrame(found, index=table.index).any(axis=1)

    frames = {}
    for name in COLUMNS:
        before, after = getattr(old, name), getattr(new, name)
        parts = [part for part in (before[~is_redone(before)], after[is_redone(after)]) if len(part)]
        frames[name] = pd.concat(parts or [after], ignore_index=True)
    failures = [line for line in old.failures if tuple(line.split(":")[0].split(", ")[:2]) not in redone]
    return replace(
        new,
        config=new.config | {key: old.config[key] | new.config[key] for key in ("model", "dataset")},
        cases=old.cases | {name: case for name, case in new.cases.items() if not case.unavailable},
        failures=failures + new.failures,
        **frames,
    )


def protocol_for(models: dict, settings: dict) -> dict:
    """The settings as they bear on these models. A stored run lacks newer settings, which then had their defaults."""
    cv = asdict(CrossValidationConfig()) | settings["cv"]
    return settings | {"cv": cv | {"one_repeat_for": set(cv["one_repeat_for"]) & set(models)}}


def as_reference(name: str, results: Results) -> Results:
    """The results as the experiment's own command would give them, so that `elmbench check` can repeat it."""
    config = compose_config(command_of(name))
    config.model = completed_models(config)
    settings = asdict(config)
    ran, wanted = (protocol_for(results.config["model"], own) for own in (results.config, settings))
    if differing := [key for key in PROTOCOL if ran[key] != wanted[key]]:
        sys.exit(
            f"error: the run differs from results/{name} in {', '.join(differing)}, so it can't be stored."
        )
    origins = set(map(whole_suite, config.sources))  # a part of a suite has the suite's
    if origins and {case.origin for case in results.cases.values()} != origins:
        sys.exit(f"error: results/{name} is for {config.data}, and the run has other data.")
    models = {
        model: results.config["model"][model] for model in config.model if model in results.config["model"]
    }
    cases = (
        dict(sorted(results.cases.items(), key=lambda item: item[1].dataset)) if origins else results.cases
    )
    frames, shared = {}, shared_values(config.grid, config.n_hidden, config.neighbours)
    for frame in COLUMNS:
        table = getattr(results, frame)
        table = table[table.filter(["model", "first", "second"]).isin([*models]).all(axis=1)]
        places = {"case": [*cases], "model": [*models], "first": [*models]}
        keys = [column for column in places if column in table]
        frames[frame] = table.sort_values(keys, key=lambda cells: cells.map(places[cells.name].index))
    frames["summary"] = frames["summary"].assign(stored=False)
    reference = replace(
        results,
        config=results.config | {key: settings[key] for key in ("cv", *PLACES)} | {"model": models},
        provenance=results.provenance | {"command": command_line("elmbench", *command_of(name))},
        cases=cases,
        searches=searches_of({model: config.model[model] for model in models}, shared),
        **frames,
    )
    return as_baselines(reference) if origins & FOLDERS.keys() else reference


def store(name: str, results: Results, is_part: bool) -> None:
    stored = RESULTS / name
    results = as_reference(name, results)
    if is_part and (stored / FILE_NAME).exists():
        results = as_reference(name, merge(as_reference(name, load_results(stored)), results))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)  # the LaTeX labels hold its name
        save_results(results, folder)
        elmbench(["report", "."], folder)
        shutil.rmtree(stored / "tables", ignore_errors=True)
        stored.mkdir(exist_ok=True)
        for kept in KEPT:
            shutil.move(folder / kept, stored / kept)
        if name in README_FIGURES and (figure := folder / "figures" / README_FIGURES[name]).exists():
            shutil.move(figure, stored / figure.name)
    n_scores, size = len(checked_scores(results)), (stored / FILE_NAME).stat().st_size
    print(f"results/{name}: {n_scores} scores on {len(results.cases)} cases, in {size / 1000:.0f} kB.")
    for line in results.failures:
        print(f"failed: {line}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="+", help="folders of results/, then settings such as model=relm")
    parser.add_argument("--from", dest="finished", type=Path, help="the output folder of a finished run")
    parser.add_argument("--data-dir", type=Path, default=Path("data"))
    arguments = parser.parse_intermixed_args()
    names = [word for word in arguments.words if "=" not in word]
    overrides = [word for word in arguments.words if "=" in word]
    if not names or (arguments.finished and len(arguments.words) > 1):
        parser.error("name a folder of results/, and with --from nothing else")
    if arguments.finished:
        store(names[0], load_results(arguments.finished), is_part=True)
        return
    data_dir = arguments.data_dir.expanduser().resolve()
    is_part = any(word.partition("=")[0] in ("model", "data", "dataset") for word in overrides)
    for name in () if is_part else names:
        require_everything(name, data_dir)
    for name in names:
        store(name, run(name, overrides, data_dir), is_part)


if __name__ == "__main__":
    main()
