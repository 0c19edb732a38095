"""Where tasks run: in this process, or in workers that can't outlive it."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import psutil
from joblib import Parallel, delayed, parallel_config

from elmbench.config import ModelConfig
from elmbench.data.dataset import Dataset
from elmbench.experiment.fingerprint import fingerprint
from elmbench.experiment.records import Case, Fit, FitSettings, Split
from elmbench.experiment.task import fit_split

Outcome = dict[str, Fit | str]  # for each model its fit, or the reason why there is none

OTHER_CODE = "its worker has other code or library versions than this run started with"


@dataclass(frozen=True, eq=False)
class Task:
    """Some of a case's models on one split."""

    case: Case
    split: Split
    models: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Order:
    """A task as it travels to a worker, without its data."""

    number: int
    split: Split
    settings: FitSettings
    models: dict[str, ModelConfig]
    fingerprints: dict[str, str]

    @classmethod
    def of(cls, number: int, task: Task) -> "Order":
        models = {name: task.case.models[name] for name in task.models}
        fingerprints = {name: fingerprint(model) for name, model in models.items()}
        return cls(number, task.split, task.case.settings, models, fingerprints)

    def fill(self, dataset: Dataset) -> tuple[int, Outcome]:
        """Fit the models, but none whose code differs here: its fit would be stored under the wrong key."""
        same = {
            name: model
            for name, model in self.models.items()
            if fingerprint(model) == self.fingerprints[name]
        }
        with parallel_config(backend="sequential"):  # the folds have the cores already
            fits = fit_split(dataset, self.split, self.settings, same)
        return self.number, dict.fromkeys(self.models, OTHER_CODE) | fits


class Pool(Protocol):
    @property
    def in_flight(self) -> int:
        """The most tasks that are under way at once."""

    def run(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Start the tasks in order and yield each as it ends. Raises `BrokenExecutor` if a worker dies."""


def collect(
    parallel: Parallel, tasks: list[Task], bind: Callable[[Order, Dataset], Callable[[], tuple[int, Outcome]]]
) -> Iterator[tuple[Task, Outcome]]:
    calls = (delayed(bind(Order.of(number, task), task.case.dataset))() for number, task in enumerate(tasks))
    with closing(parallel(calls)) as finished:
        for number, outcome in finished:
            yield tasks[number], outcome


@dataclass(frozen=True)
class LocalPool:
    in_flight: int
    in_process: bool

    def run(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        with parallel_config("loky", inner_max_num_threads=1, initializer=_follow, initargs=(os.getpid(),)):
            parallel = Parallel(
                n_jobs=1 if self.in_process else max(self.in_flight, 2),  # joblib starts no worker for 1
                pre_dispatch=self.in_flight,
                batch_size=1,
                max_nbytes=None,  # no memory maps: they are read-only, and stay on disk after a kill
                return_as="generator_unordered",
            )
        return collect(parallel, tasks, lambda order, dataset: partial(order.fill, dataset))


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and end when it does, even by `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("PYTHONFAULTHANDLER", "")  # or joblib prints the stack at each crash and each retry

    def watch() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
