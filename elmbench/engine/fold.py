"""One split as the models see it: training rows, test rows, and the work that the models share."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.core.solvers.sweep import winners
from elmbench.core.summary import Summary
from elmbench.core.training import contrasts
from elmbench.engine.coding import ClassCoding
from elmbench.engine.problem import Problem

Value = TypeVar("Value")
# A thread's processor time doesn't depend on other programs, but Windows counts it only in steps of 16 ms.
read_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


@dataclass(eq=False)
class Fold:
    """Work that several models need is done once, and its time is charged to each of them."""

    train: Problem
    test: Features | None
    rng: Callable[..., np.random.Generator]  # equal names give equal random numbers
    wants_classes: bool = False  # only each test row's winning class is needed, and not the outputs
    solver: str = "auto"
    holds_layers: bool = True  # keep `H` for the next model, instead of computing it block by block
    earlier: Summary | None = None  # of the rows that a stream brought before these
    wants_details: bool = False  # a study reports them. Otherwise a solver skips those that take time.
    details: dict[str, list[float]] = field(default_factory=dict)  # the last solver's own measurements

    def __post_init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lasting: set[Hashable] = set()
        self._seconds: dict[Hashable, float] = defaultdict(float)  # of each piece, without those that it used
        self._uses: dict[Hashable, set[Hashable]] = {}
        self._open: list[Hashable] = []
        self._total_seconds = 0.0

    def shared(self, key: Hashable, compute: Callable[[], Value], lasting: bool = False) -> Value:
        """Returns the value called `key`, computed by the first model that asks. `release` keeps lasting ones."""
        if key not in self._values:
            self._seconds[key] = 0.0
            with self.timed(key):
                self._values[key] = compute()
            if lasting:
                self._lasting.add(key)
        for user in self._open:
            self._uses[user] |= self._uses[key]
        return self._values[key]

    def holds(self, key: Hashable) -> bool:
        return key in self._values

    def release(self) -> None:
        """Frees the work on one layer."""
        self._values = {key: self._values[key] for key in self._lasting}

    @contextmanager
    def timed(self, key: Hashable) -> Iterator[None]:
        """Charges the time of the block to `key`, apart from the time of the timed blocks inside it."""
        self._uses.setdefault(key, {key})
        self._open.append(key)
        start, counted = read_clock(), self._total_seconds
        try:
            yield
        finally:
            self._open.pop()
            own = read_clock() - start - (self._total_seconds - counted)
            self._seconds[key] += own
            self._total_seconds += own

    def seconds(self, key: Hashable) -> float:
        """Returns what the work called `key` would cost alone."""
        return sum(self._seconds[used] for used in self._uses[key])

    def target_matrix(self, sums: Vector) -> Matrix:
        """Turns `Z` into the targets. To find the winning class, each class's lead over the first is enough."""
        coding = self.train.coding
        is_short = self.wants_classes and isinstance(coding, ClassCoding)
        return contrasts(len(sums)) if is_short else coding.matrix(sums)

    def answers(self, outputs: Matrix, sums: Vector) -> NDArray[Any]:
        """Turns outputs of shape (n_points, n_outputs, n_test) into the winning classes, or adds their intercept."""
        if not self.wants_classes:
            return outputs + self.train.coding.intercept(sums)[:, None]
        return winners(outputs if outputs.shape[1] < len(sums) else outputs[:, 1:] - outputs[:, :1])
