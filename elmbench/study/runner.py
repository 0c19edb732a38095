"""Fits whatever the store lacks, and stores each fold as it ends."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from operator import attrgetter
from typing import Any

from joblib import effective_n_jobs

from elmbench.core.threads import on_cores
from elmbench.engine.splits import TIMED
from elmbench.errors import UserError
from elmbench.settings.config import Config
from elmbench.study.fingerprint import is_own
from elmbench.study.memory import workers_that_fit
from elmbench.study.progress import Progress
from elmbench.study.records import Case, Failure, Fit
from elmbench.study.store import Store
from elmbench.study.widths import divide_by_width, joined
from elmbench.study.workers import LocalPool, Outcome, PackedModel, Pool, Task

DIVIDED_ROWS = 3000  # a fold with fewer training rows is not worth dividing
MOST_DEATHS = 2  # then a model is left out of the case's other folds: it can have no score there anyway
DIED = "its worker died, also when the model ran alone. It crashed, or was killed for lack of memory"


Wanted = Mapping[Case, Sequence[str]]  # the models to fit
Failures = dict[Case, list[Failure]]
Choose = Callable[[Case, Fit], int]  # the grid point that a fit on the published tuning split chooses


def run_cases(
    wanted: Wanted, config: Config, store: Store, progress: Progress, choose: Choose
) -> Generator[tuple[Case, list[Failure]], None, None]:
    """Yields each case once the store holds every split of its wanted models, but for the failures."""
    failures: Failures = {case: [] for case in wanted}
    tasks = _missing_tasks(wanted, store, progress)
    if config.cv.given_splits:  # the published test splits must wait for the tuning split's choice
        list(_fit_and_store(tasks, config, store, progress, failures))
        tasks = _published_test_tasks(wanted, store, choose)
    unfinished = Counter(task.case for task in tasks)
    with closing(_fit_and_store(tasks, config, store, progress, failures)) as ended:
        for case in ended:
            unfinished[case] -= 1
            if not unfinished[case] and unfinished.total():  # the last case waits until the workers have gone
                with on_cores(1):  # the workers have the other cores
                    yield case, _in_order(failures.pop(case))
    for case, of_case in failures.items():
        yield case, _in_order(of_case)


def _fit_and_store(
    tasks: list[Task], config: Config, store: Store, progress: Progress, failures: Failures
) -> Generator[Case, None, None]:
    """Yields the case of each task that has ended, and adds to `failures`."""
    with closing(_fit(tasks, config, progress)) as outcomes:
        for task, outcome in outcomes:
            case, split = task.case, task.split
            for name, fit in outcome.fits.items():
                if isinstance(fit, Fit):
                    store.save(case, split, name, fit)
                else:
                    failures[case].append(Failure(case.name, name, split.repeat, split.fold, fit))
            yield case
    progress.close()


def discard_stale_folds(cases: list[Case], config: Config, store: Store, progress: Progress) -> None:
    """Fits one stored fold of each of the user's own models again, and discards its folds unless that agrees."""
    digests = {}
    for case in cases:
        for name in (name for name, model in case.models.items() if is_own(model)):
            for split in case.splits:
                if not split.is_published_test and (fit := store.load(case, split, name)):
                    digests[Task(case, split, (name,))] = fit.digest
                    break
    for task, outcome in _fit(list(digests), config, Progress()):
        [name] = task.models
        if not (isinstance(fresh := outcome.fits.get(name), Fit) and fresh.digest == digests[task]):
            progress.say(f"{name} no longer gives its stored fold on {task.case.name}, so it starts afresh.")
            store.discard(task.case, name)


def fit_trial_folds(on_trial: Wanted, config: Config, store: Store) -> None:
    """Stores each of these models' fit on its trial split. One that fails here is named when it is fitted in full."""
    tasks = [Task(case, case.trial_split(name), (name,)) for case in on_trial for name in on_trial[case]]
    _fit_quietly(tasks, config, store)


def _fit_quietly(tasks: list[Task], config: Config, store: Store) -> None:
    """Fits those of these tasks, each of one model, that the store lacks."""
    missing = [task for task in tasks if store.load(task.case, task.split, *task.models) is None]
    list(_fit_and_store(missing, config, store, Progress(), defaultdict(list)))


def time_points(chosen: Mapping[Case, dict[str, int]], config: Config, store: Store) -> list[dict[str, Any]]:
    """Times one fit of each model at its chosen point, with its predictions, on the case's first split."""
    tasks = [
        Task(case, replace(case.scored_splits[0], repeat=TIMED, fold=point), (name,), {name: point})
        for case, points in chosen.items()
        for name, point in points.items()
    ]
    _fit_quietly(tasks, config, store)
    rows = []
    for task in tasks:
        if fit := store.load(task.case, task.split, *task.models):
            about = {"case": task.case.name, "model": task.models[0], "n_train": len(task.split.train)}
            rows.append(about | {"seconds": fit.seconds})
    return rows


def _missing_tasks(wanted: Wanted, store: Store, progress: Progress) -> list[Task]:
    """Returns the tasks that fit whole grids, which is on every split but the published test splits."""
    tasks, n_splits = [], 0
    for case, names in wanted.items():
        splits_of = {name: set(case.splits_of(name)) for name in names}
        for split in case.splits:
            needed = [name for name in names if not split.is_published_test and split in splits_of[name]]
            n_splits += bool(needed)
            if missing := tuple(name for name in needed if store.load(case, split, name) is None):
                tasks.append(Task(case, split, missing))
    if len(tasks) < n_splits:
        progress.say(f"{n_splits - len(tasks)} of {n_splits} folds were stored already.")
    if store.left_behind:
        progress.say(
            "An unfinished run left folds of your own code. To keep them, stop now and add resume=true."
        )
    return tasks


def _published_test_tasks(wanted: Wanted, store: Store, choose: Choose) -> list[Task]:
    """Returns the tasks that fit each model at the one point that its stored fit on the tuning split chooses."""
    tasks = []
    for case, names in wanted.items():
        tuned = {name: store.load(case, case.tuning_split, name) for name in names}
        chosen = {name: choose(case, fit) for name, fit in tuned.items() if fit is not None}
        for split in (split for split in case.splits if split.is_published_test):
            if missing := tuple(name for name in chosen if store.load(case, split, name) is None):
                tasks.append(Task(case, split, missing, chosen))
    return tasks


def _in_order(failures: list[Failure]) -> list[Failure]:
    return sorted(set(failures), key=attrgetter("model", "repeat", "fold", "reason"))


def _fit(
    tasks: list[Task], config: Config, progress: Progress
) -> Generator[tuple[Task, Outcome], None, None]:
    """Yields each task's outcome.

    One task of each case runs first, which tells how long the run will take. The others follow case by case, the
    largest first, so that the workers end together.
    """
    if not tasks:
        return
    first = set({task.case: task for task in reversed(tasks)}.values())
    tasks = sorted(tasks, key=lambda task: (task not in first, -len(task.case.units) * len(task.models)))
    with _open_pool(tasks, config, progress) as pool:
        progress.start([task.case for task in tasks], pool.n_workers, "folds")
        last = tasks[len(tasks) - len(tasks) % pool.n_workers :]  # too few to keep every worker busy
        parts = {task: [task] for task in tasks}
        parts |= {task: divide_by_width(task) for task in last if len(task.split.train) > DIVIDED_ROWS}
        whole = {part: task for task in tasks for part in parts[task]}
        ended: dict[Task, Outcome] = {}
        for part, outcome in run_with_retries(pool, list(whole), progress):
            ended[part], task = outcome, whole[part]
            if all(other in ended for other in parts[task]):
                outcome = joined({other: ended.pop(other) for other in parts[task]})
                progress.advance(task.case, outcome.seconds)
                yield task, outcome


@contextmanager
def _open_pool(tasks: list[Task], config: Config, progress: Progress) -> Iterator[Pool]:
    cases = list(dict.fromkeys(task.case for task in tasks))
    needed = {name: task.case.models[name] for task in tasks for name in task.models}
    models = {name: PackedModel.of(name, model) for name, model in needed.items()}
    if config.scheduler is not None:
        if find_spec("distributed") is None:
            raise UserError('scheduler= needs Dask. Install elmbench with its extra: pip install ".[dask]".')
        from elmbench.study.cluster import open_cluster

        with open_cluster(config.scheduler, cases, models, progress) as cluster:
            yield cluster
        return
    wanted = min(effective_n_jobs(config.n_jobs), len(tasks))
    n_workers = workers_that_fit(cases, wanted, config)
    if n_workers < wanted:
        progress.say(f"Using {n_workers} of {wanted} workers, so that the run fits in memory.")
    pool = LocalPool(models, progress.wait, n_workers)
    try:
        yield pool
    finally:
        pool.stop()


def run_with_retries(pool: Pool, tasks: list[Task], progress: Progress) -> Iterator[tuple[Task, Outcome]]:
    """Yields every task's outcome. A pool can't say which task killed a worker, so those under way run again."""
    waiting = dict.fromkeys(tasks)
    deaths: Counter[tuple[Case, str]] = Counter()

    def without_crashing_models(task: Task) -> Task:
        names = tuple(name for name in task.models if deaths[task.case, name] < MOST_DEATHS)
        return replace(task, models=names)

    while waiting:
        sent = {without_crashing_models(task): task for task in waiting}
        try:
            for part, outcome in pool.run(list(sent)):
                del waiting[sent[part]]
                yield sent[part], outcome
        except BrokenExecutor:
            pool.stop()
            for task in list(waiting)[: pool.most_under_way]:
                del waiting[task]
                place = f"{task.case.name}, repeat {task.split.repeat}, fold {task.split.fold}"
                progress.say(f"A worker died while {place} was under way. Running that fold again, alone.")
                outcome = _run_alone(pool, without_crashing_models(task))
                deaths.update((task.case, name) for name, fit in outcome.fits.items() if fit == DIED)
                yield task, outcome


def _run_alone(pool: Pool, task: Task) -> Outcome:
    """Halve the task's models until each has either finished or killed a worker by itself."""
    try:
        [(_, outcome)] = pool.run([task])
        return outcome
    except BrokenExecutor:
        pool.stop()
        if len(task.models) <= 1:
            return Outcome(dict.fromkeys(task.models, DIED))
    half = len(task.models) // 2
    halves = task.models[:half], task.models[half:]
    first, second = (_run_alone(pool, replace(task, models=models)) for models in halves)
    return Outcome(first.fits | second.fits, first.seconds + second.seconds)
