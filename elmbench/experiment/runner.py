"""Fits whatever the store lacks, and stores each fold as it ends."""

import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Protocol

from joblib import effective_n_jobs

from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.experiment.cost import task_seconds
from elmbench.experiment.fingerprint import outside_package
from elmbench.experiment.memory import workers_that_fit
from elmbench.experiment.records import Case, Failure, Fit
from elmbench.experiment.store import Store
from elmbench.experiment.timing import time_models
from elmbench.experiment.workers import LocalPool, Outcome, Pool, Task

WORKER_START_SECONDS = 1.0
MOST_DEATHS = 2  # then a model is left out of the case's other folds: it can have no score there anyway
DIED = "its worker died, also when the model ran alone. It crashed, or was killed for lack of memory"


class Progress(Protocol):
    def start(self, count: int, cost: float, unit: str) -> None: ...
    def advance(self, count: int, cost: float) -> None: ...
    def say(self, line: str) -> None: ...


def run_cases(cases: list[Case], config: Config, store: Store, progress: Progress) -> list[Failure]:
    """Afterwards the store holds every split of every model, but for the failures returned."""
    tasks = []
    for case in cases:
        for split in case.splits:
            if missing := tuple(name for name in case.models if store.load(case, split, name) is None):
                tasks.append(Task(case, split, missing))
    n_splits = sum(len(case.splits) for case in cases)
    if len(tasks) < n_splits:
        progress.say(f"{n_splits - len(tasks)} of {n_splits} folds were stored already.")
    if not tasks:
        return []
    costs = {task: task_seconds(task.case, len(task.split.train), task.models) for task in tasks}
    tasks.sort(key=lambda task: -costs[task])  # the longest first, so that the workers end together
    failures = []
    with (
        _open_pool(tasks, sum(costs.values()), config, progress) as pool,
        warnings.catch_warnings(),
        closing(_survive(pool, tasks, progress)) as outcomes,
    ):
        warnings.filterwarnings("ignore", module="joblib")  # about the tasks that an interruption cancels
        progress.start(len(tasks), sum(costs.values()), "folds")
        for task, outcome in outcomes:
            for name, fit in outcome.items():
                if isinstance(fit, Fit):
                    store.save(task.case, task.split, name, fit)
                else:
                    failures.append(Failure(task.case.name, name, task.split.repeat, task.split.fold, fit))
            progress.advance(1, costs[task])
    return sorted(set(failures), key=lambda one: (one.case, one.model, one.repeat, one.fold, one.reason))


def time_cases(cases: list[Case], config: Config, progress: Progress) -> list[dict[str, Any]]:
    """Time each model's single fit in this process, with nothing beside it and nothing from the store."""
    assert config.timing is not None
    workers_that_fit(cases, 1, config)
    if count := sum(len(case.models) for case in cases):
        progress.start(count, count, "models")
    return time_models(cases, config.timing, lambda: progress.advance(1, 1))


@contextmanager
def _open_pool(tasks: list[Task], seconds: float, config: Config, progress: Progress) -> Iterator[Pool]:
    cases = list(dict.fromkeys(task.case for task in tasks))
    if config.scheduler is not None:
        if find_spec("distributed") is None:
            raise UserError("scheduler= needs Dask. Install elmbench with its extra: pip install '.[dask]'.")
        from elmbench.experiment.cluster import open_cluster

        with open_cluster(config.scheduler, [case.dataset for case in cases], progress.say) as cluster:
            yield cluster
        return
    wanted = min(effective_n_jobs(config.n_jobs), len(tasks))
    workers = workers_that_fit(cases, wanted, config)
    if workers < wanted:
        progress.say(f"Using {workers} of {wanted} workers, so that the run fits in memory.")
    # The user's own code always gets a worker, so that its crash doesn't end the run.
    trusted = not any(outside_package(task.case.models[name]) for task in tasks for name in task.models)
    yield LocalPool(workers, in_process=trusted and seconds - seconds / workers < WORKER_START_SECONDS)


def _survive(
    pool: Pool, tasks: list[Task], progress: Progress
) -> Generator[tuple[Task, Outcome], None, None]:
    """Every task's outcome. joblib can't say which one killed a worker, so those under way run again."""
    waiting = dict.fromkeys(tasks)
    deaths: Counter[tuple[Case, str]] = Counter()

    def spared(task: Task) -> Task:
        return replace(
            task, models=tuple(name for name in task.models if deaths[task.case, name] < MOST_DEATHS)
        )

    while waiting:
        sent = {spared(task): task for task in waiting}
        try:
            for part, outcome in pool.run(list(sent)):
                del waiting[sent[part]]
                yield sent[part], outcome
        except BrokenExecutor:
            for task in list(waiting)[: pool.in_flight]:
                del waiting[task]
                place = f"{task.case.name}, repeat {task.split.repeat}, fold {task.split.fold}"
                progress.say(f"A worker died while {place} was under way. Running that fold again, alone.")
                outcome = _alone(pool, spared(task))
                deaths.update((task.case, name) for name, fit in outcome.items() if fit == DIED)
                yield task, outcome


def _alone(pool: Pool, task: Task) -> Outcome:
    """Halve the task's models until each has either finished or killed a worker by itself."""
    try:
        [(_, outcome)] = pool.run([task])
        return outcome
    except BrokenExecutor:
        if len(task.models) <= 1:
            return dict.fromkeys(task.models, DIED)
    half = len(task.models) // 2
    first, second = (replace(task, models=part) for part in (task.models[:half], task.models[half:]))
    return _alone(pool, first) | _alone(pool, second)
