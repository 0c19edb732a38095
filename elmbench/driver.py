"""From a `Config` to `Results`, with no command line and no output folder."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from elmbench.analysis.baselines import check_earlier_runs, models_on_trial, stored_rows
from elmbench.analysis.field import blocking_settings
from elmbench.analysis.frames import Rows
from elmbench.analysis.model_scores import choose_on_tuning_split
from elmbench.analysis.results import Results
from elmbench.analysis.scores import describe, score_case, summarise
from elmbench.data.dataset import Dataset
from elmbench.data.load import iterate_datasets
from elmbench.data.suites import suite_members
from elmbench.engine.model import missing_library
from elmbench.errors import UserError, check_known
from elmbench.settings.catalogue import read_catalogue
from elmbench.settings.config import Config
from elmbench.settings.schema import checked, default_focus
from elmbench.study.fingerprint import forget_own_code, is_own
from elmbench.study.memory import workers_that_fit
from elmbench.study.models import completed_models, grid_points, shared_values
from elmbench.study.plan import plan_cases
from elmbench.study.portable import portable_settings, without_folders
from elmbench.study.progress import Progress
from elmbench.study.provenance import provenance
from elmbench.study.records import Case
from elmbench.study.runner import discard_stale_folds, fit_trial_folds, run_cases, time_points
from elmbench.study.searches import searches_of
from elmbench.study.store import Store, open_store
from elmbench.study.timing import time_cases
from elmbench.wording import counted

READING = "Reading and splitting the data"


@dataclass(frozen=True)
class Study:
    """A run whose data is loaded and whose folds are planned."""

    config: Config
    datasets: list[Dataset]
    unavailable: dict[str, str]  # how to supply each dataset that can't be had
    cases: list[Case]

    @property
    def digests(self) -> dict[str, str]:
        return {dataset.name: dataset.digest for dataset in self.datasets}

    @property
    def saves_models(self) -> bool:
        """Only a run on one dataset has models to use. Suites and added noise serve to compare them."""
        has_noise = any(self.config.label_noise + self.config.feature_noise)
        is_alone = len(self.datasets) == 1 and not self.unavailable and not has_noise
        return is_alone and self.config.timing is None and not self.datasets[0].origin.startswith("suite:")

    @cached_property
    def searches(self) -> dict[str, dict[str, Any]]:
        config = self.config
        return searches_of(config.model, shared_values(config.grid, config.n_hidden, config.neighbours))

    def run(self, command: str = "", progress: Progress | None = None) -> Results:
        with self.running(command, progress) as results:
            return results

    @contextmanager
    def running(self, command: str = "", progress: Progress | None = None) -> Iterator[Results]:
        """Yields the results. Until the block ends without an error, the run counts as unfinished."""
        forget_own_code()
        progress = progress or Progress()
        with open_store(self.config, progress) as store:
            with closing(progress):
                results = self._score(store, progress, command)
            yield self._portable(results)

    def check_focus(self) -> None:
        """Raises if a focus that the user named runs nowhere. The default one may be left out, like any model."""
        focus = self.config.focus
        if focus is not None and self.cases and not any(focus in case.models for case in self.cases):
            raise UserError(
                f"focus={focus} runs on none of this data, since it needs classes or has only_on."
            )

    def notes(self) -> list[str]:
        """Returns what planning decided. A note that all datasets share comes once, and a suite's own not at all."""
        datasets_of: dict[str, dict[str, Dataset]] = {}
        for case in self.cases:
            for note in case.notes:
                datasets_of.setdefault(note, {})[case.dataset.name] = case.dataset
        lines = []
        for note, datasets in datasets_of.items():
            if len(datasets) == len(self.datasets):
                lines.append(note)
            elif named := [
                name for name, dataset in datasets.items() if not dataset.origin.startswith("suite:")
            ]:
                lines.append(f"{', '.join(named)}: {note}")
        return lines + self._own_grids()

    def _own_grids(self) -> list[str]:
        """Returns the grid of each of the user's models, with what it took from its base and from the study."""
        built_in, lines = read_catalogue(None)["model"], []
        for name, model in self.config.model.items():
            is_users = is_own(model) or name not in built_in or (name == self.config.focus and model.base)
            if is_users and (ranges := self.searches[name]["ranges"]):
                lines.append(f"{name} searches {' '.join(f'{key}=[{ranges[key]}]' for key in ranges)}")
        return lines

    def _score(self, store: Store, progress: Progress, command: str) -> Results:
        config = self.config
        failures, timings, scored = [], [], {}
        if config.timing is None:
            wanted = self._to_fit(store, progress)
            with closing(run_cases(wanted, config, store, progress, choose_on_tuning_split)) as finished:
                for case, of_case in finished:
                    with progress.step(f"Scoring {case.name}"):
                        scored[case] = score_case(config, case, store.load)
                    failures += of_case
                    store.release(case)
            if config.focus:  # A new model's paper needs these times. They would add a quarter to other runs.
                chosen = {case: _chosen_points(case, scored[case], wanted[case]) for case in self.cases}
                timings = time_points(chosen, config, store)
        else:
            workers_that_fit(self.cases, 1, config)
            timings = time_cases(self.cases, config.timing, progress)

        places = {case.name: place for place, case in enumerate(self.cases)}
        failures.sort(key=lambda failure: places[failure.case])
        origin = provenance(without_folders(command, config))
        return summarise(config, self.cases, store.load, self.unavailable, failures, origin, timings, scored)

    def _to_fit(self, store: Store, progress: Progress) -> dict[Case, list[str]]:
        """Returns each case's models, without those whose scores are stored and still hold."""
        config = self.config
        check_earlier_runs(config, self.cases)
        if config.resume:
            discard_stale_folds(self.cases, config, store, progress)
        on_trial = {case: models_on_trial(config, case) for case in self.cases}
        fit_trial_folds(on_trial, config, store)
        stored = {case: stored_rows(config, case, store.load) for case in self.cases}
        for name in sorted(
            {name for case in self.cases for name in on_trial[case] if name not in stored[case]}
        ):
            progress.say(f"A fresh fold of {name} doesn't confirm its stored scores, so it is fitted again.")
        if n_stored := sum(map(len, stored.values())):
            n_scores = sum(len(case.models) for case in self.cases)
            progress.say(f"{n_stored:,} of {n_scores:,} scores are stored, and are not fitted again.")
        wanted = {case: [name for name in case.models if name not in stored[case]] for case in self.cases}
        if config.stored_baselines is not False:
            self._announce_refits(wanted, progress)
        return wanted

    def _announce_refits(self, wanted: dict[Case, list[str]], progress: Progress) -> None:
        """Names the settings under which stored scores don't hold, and counts what is fitted."""
        settings, blocking = portable_settings(self.config), []
        for case, names in wanted.items():
            if names and case.dataset.origin.startswith("suite:"):
                info = describe(case)
                blocking += [key for name in names for key in blocking_settings(settings, info, name)]
        if blocking:
            models = {name for names in wanted.values() for name in names}
            datasets = {case.dataset.name for case, names in wanted.items() if names}
            changed = ", ".join(dict.fromkeys(blocking))
            progress.say(
                f"Stored scores can't be used where this run differs from them in {changed}. "
                f"It will fit {counted(len(models), 'model')} on {counted(len(datasets), 'dataset')}."
            )

    def _portable(self, results: Results) -> Results:
        cases = {}
        for name, case in results.cases.items():
            remedy = case.unavailable and without_folders(case.unavailable, self.config)
            notes = [without_folders(note, self.config) for note in case.notes]
            cases[name] = replace(case, unavailable=remedy, notes=notes)
        failures = [without_folders(line, self.config) for line in results.failures]
        config = portable_settings(self.config) | {"metric": results.config["metric"]}
        return replace(results, config=config, cases=cases, failures=failures, searches=self.searches)


def _chosen_points(case: Case, rows: Rows, names: list[str]) -> dict[str, int]:
    """Returns the number of the best grid point of each of these models that has one."""
    best = {row["model"]: row["parameters"] for row in rows["choices"] if row["model"] in names}
    return {name: grid_points(case.models[name], case.settings.grid).index(best[name]) for name in best}


def completed_config(config: Config) -> Config:
    """Returns a checked copy of the settings, with every model that the run adds and with its focus."""
    config = checked(config)
    config.model = completed_models(config)
    if config.focus is None:
        config.focus = default_focus(config, [name for name, model in config.model.items() if is_own(model)])
    return config


def load_study(
    config: Config,
    required: bool = False,
    on_read: Callable[[Dataset], object] = lambda dataset: None,
    verbose: bool = True,
) -> Study:
    """With `required`, a dataset that can't be had is an error instead of a row that says so."""
    config = completed_config(config)
    datasets = []
    unavailable: dict[str, str] = {}
    with Progress(shown=verbose).step(READING):
        for dataset in iterate_datasets(config, required, unavailable, verbose):
            on_read(dataset)
            datasets.append(dataset)
        return plan_study(config, datasets, unavailable)


def plan_study(config: Config, datasets: list[Dataset], unavailable: dict[str, str]) -> Study:
    """`config` comes from `completed_config`."""
    _check_only_on(config, [*(dataset.name for dataset in datasets), *unavailable])
    cases = [_without_missing_libraries(config, case) for case in plan_cases(config, datasets)]
    return Study(config, datasets, unavailable, cases)


def _without_missing_libraries(config: Config, case: Case) -> Case:
    """Leaves out each model whose optional package isn't installed, unless its scores are stored."""
    for name, model in case.models.items():
        if (library := missing_library(model.estimator)) and name not in stored_rows(config, case):
            reason = f"{name} has no stored score for this run, and fitting it needs `pip install {library}`"
            others = {other: case.models[other] for other in case.models if other != name}
            if not others or name == config.focus:
                raise UserError(f"{reason}.")
            case = replace(case, models=others, notes=[*case.notes, f"{reason}, so it is left out"])
    return case


def _check_only_on(config: Config, in_run: list[str]) -> None:
    """An experiment's models may name a shipped dataset that this run leaves out. Any other name is a typo."""
    limited = {name: model.only_on for name, model in config.model.items() if model.only_on is not None}
    if not limited:
        return
    shipped = {*read_catalogue(None)["dataset"], *suite_members("uci"), *suite_members("regression")}
    for name, wanted in limited.items():
        check_known(f"dataset in model.{name}.only_on", sorted(set(wanted) - shipped), in_run)
    named = {dataset for wanted in limited.values() for dataset in wanted}
    if len(limited) == len(config.model) and named.isdisjoint(in_run):
        raise UserError(
            f"only_on leaves no model to run on {', '.join(in_run)}. Add a dataset of this run to it."
        )
