"""Where tasks run: in this process, or in workers that can't outlive it."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
import psutil
from joblib import parallel_config
from joblib.externals.loky import ProcessPoolExecutor

from elmbench.core.threads import ONE_THREAD, on_cores
from elmbench.data.dataset import Dataset
from elmbench.engine.model import Model
from elmbench.engine.splits import Split
from elmbench.errors import UserError, one_line
from elmbench.study.fingerprint import fingerprint, is_own
from elmbench.study.records import Case, Fit, FitSettings
from elmbench.study.task import fit_split

OTHER_CODE = "its worker has other code or library versions than this run started with"
SPAWN_SECONDS = 1.0  # what it takes to start workers that are not forked
SMALL_FOLD = 1000  # training rows
WAIT_SECONDS = 0.2  # between two looks at the clock and at the cluster


@dataclass(frozen=True, eq=False)
class Task:
    """Some of a case's models on one split."""

    case: Case
    split: Split
    models: tuple[str, ...]
    chosen: dict[str, int] | None = None  # each model's only grid point, on a published test split
    width_position: int | None = None  # the only position on the axis `width` to fit


@dataclass(frozen=True)
class Outcome:
    fits: dict[str, Fit | str]  # for each model its fit, or the reason why there is none
    seconds: float = 0.0  # by the clock


@dataclass(frozen=True)
class PackedModel:
    """A model that is unpickled apart from the others, so that a failure to do so is its own."""

    pickled: bytes
    fingerprint: str
    is_own: bool

    @classmethod
    def of(cls, name: str, model: Model) -> "PackedModel":
        try:
            return cls(cloudpickle.dumps(model), fingerprint(model), is_own(model))
        except (TypeError, pickle.PicklingError) as error:
            raise UserError(
                f"model {name} can't be sent to a worker ({error}). Create that object inside its fit method."
            ) from None


@dataclass(frozen=True, eq=False)
class WorkItem:
    """A task as it travels to a worker, without its data."""

    split: Split
    settings: FitSettings
    models: dict[str, PackedModel]
    chosen: dict[str, int] | None = None
    width_position: int | None = None

    def run(self, dataset: Dataset) -> Outcome:
        """Fit the models, but none whose code differs here: its fit would be stored under the wrong key."""
        start = time.perf_counter()
        models: dict[str, Model] = {}
        refused: dict[str, Fit | str] = {}
        for name, packed in self.models.items():
            try:
                model = pickle.loads(packed.pickled)
            except Exception as error:  # unpickling imports the user's modules, which may raise anything
                refused[name] = f"its worker can't load it ({one_line(error)})"
                continue
            if fingerprint(model) == packed.fingerprint:
                models[name] = model
            else:
                refused[name] = OTHER_CODE
        with parallel_config(backend="sequential"):  # the folds have the cores already
            fits = fit_split(dataset, self.split, self.settings, models, self.chosen, self.width_position)
        return Outcome(refused | fits, time.perf_counter() - start)


class Pool(ABC):
    """Runs tasks. `on_wait` is called whenever none has ended, a few times a second at least."""

    n_workers: int
    most_under_way: int  # when a worker dies, its task is among this many of the first unfinished ones

    def __init__(self, models: dict[str, PackedModel], on_wait: Callable[[], None]) -> None:
        self.models, self.on_wait = models, on_wait

    def run(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Start the tasks in order and yield each as it ends. Raises `BrokenExecutor` if a worker dies."""
        waiting = deque(tasks)
        submitted: dict[Any, Task] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        while waiting or submitted:
            for _ in range(min(len(waiting), self.capacity() - len(submitted))):
                task = waiting.popleft()
                future = self.submit(self.work_item(task), task.case.dataset)
                submitted[future] = task
                future.add_done_callback(finished.put)
            if finished.empty():
                self.on_wait()
            try:
                future = finished.get(timeout=WAIT_SECONDS)
            except Empty:
                continue
            yield submitted.pop(future), self.result(future)

    def work_item(self, task: Task) -> WorkItem:
        models = {name: self.models[name] for name in task.models}
        return WorkItem(task.split, task.case.settings, models, task.chosen, task.width_position)

    @abstractmethod
    def capacity(self) -> int:
        """Returns how many tasks may be submitted and unfinished now."""

    @abstractmethod
    def submit(self, item: WorkItem, dataset: Dataset) -> Any:
        """Returns the future of the item's outcome."""

    def result(self, future: Any) -> Any:
        """Returns the outcome of a future that has ended."""
        return future.result()

    @abstractmethod
    def stop(self) -> None:
        """Give up the tasks that are under way. The pool may run others afterwards."""


class LocalPool(Pool):
    """Worker processes on this machine, or this process itself where workers would gain nothing.

    The user's own code always gets a worker, so that its crash doesn't end the run.
    """

    def __init__(self, models: dict[str, PackedModel], on_wait: Callable[[], None], n_workers: int) -> None:
        super().__init__(models, on_wait)
        self.n_workers = self.most_under_way = n_workers
        self.executor: ProcessPoolExecutor | None = None

    def run(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Where workers are slow to start, small tasks run here until their times show that workers would pay."""
        is_small = all(len(task.split.train) < SMALL_FOLD for task in tasks)
        runs_here = self.n_workers == 1 or (is_small and not can_fork(self.models))
        # The user's code may crash, and unpickling a notebook's class here would cut it off from its globals.
        runs_here &= not any(model.is_own for model in self.models.values())
        waiting = deque(tasks)
        while waiting and runs_here:
            task = waiting.popleft()
            yield task, (outcome := self.work_item(task).run(task.case.dataset))
            runs_here = outcome.seconds * len(waiting) * (1 - 1 / self.n_workers) < SPAWN_SECONDS
        yield from super().run(list(waiting))

    def capacity(self) -> int:
        return sys.maxsize  # the workers go on while this process scores, and a task is pickled only when due

    def submit(self, item: Any, dataset: Dataset) -> Any:
        """Any item will do that has a method `run(dataset)`."""
        if self.executor is None:
            self.executor = ProcessPoolExecutor(
                self.n_workers,
                context=multiprocessing.get_context("fork") if can_fork(self.models) else None,
                initializer=_start_worker,
                initargs=(os.getpid(),),
                env=ONE_THREAD,
            )
        return self.executor.submit(item.run, dataset)

    def stop(self) -> None:
        if self.executor is not None:
            # Once loky's thread has killed the workers, it trips over the tasks that it dropped.
            hook, threading.excepthook = threading.excepthook, lambda _: None
            try:
                self.executor.shutdown(kill_workers=True)
            finally:
                threading.excepthook = hook
            self.executor = None


def can_fork(models: dict[str, PackedModel]) -> bool:
    """A forked worker imports nothing, which saves a second. Threads and unknown libraries can hang it."""
    runs_own_code = any(model.is_own for model in models.values())
    has_threads = threading.active_count() > 1 or "torch" in sys.modules  # Python doesn't see those of torch
    return sys.platform == "linux" and not has_threads and not runs_own_code


def _start_worker(parent: int) -> None:
    """In a worker: use one core, leave Ctrl-C to the parent, and end when it does, even by `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ.setdefault("PYTHONFAULTHANDLER", "")  # or joblib prints the stack at each crash and each retry
    os.environ.update(ONE_THREAD)
    on_cores(1)
    gc.freeze()  # joblib collects garbage every second, and would scan all the libraries' objects each time

    def exit_with_parent() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            time.sleep(WAIT_SECONDS)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
