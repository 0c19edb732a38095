"""The progress bar. It fills by estimated cost, so that the time left holds when folds differ in size."""

import sys
import time
from collections.abc import Callable, Sequence

from tqdm import tqdm

LOG_INTERVAL = 30.0  # seconds between updates when the output goes to a file
LONG_RUN = 10.0  # a run that may take more seconds than this says so at once


class _Bar(tqdm):
    monitor_interval = 0  # tqdm would start a thread, and a process with threads can't fork its workers


class Progress:
    """`while_idle` is called once, when the run first has nothing to do but wait for its workers."""

    def __init__(self, shown: bool = False, while_idle: Callable[[], None] | None = None) -> None:
        self.shown, self.while_idle = shown, while_idle
        self.bar: tqdm | None = None

    def start(self, costs: Sequence[float], n_workers: int, unit: str) -> None:
        """`costs` are the estimated seconds of the tasks, in the order in which they start."""
        self.costs, self.n_workers, self.unit = costs, n_workers, unit
        self.started, self.n_done = time.monotonic(), 0
        self.total_cost, self.done_cost = sum(costs), 0.0
        self.pace = 1 / n_workers  # the seconds that pass for each second of estimated cost
        if self.shown and (seconds := self.seconds_left(0)) > LONG_RUN:
            self.say(f"Fitting {len(costs):,} {unit}, {n_workers} at a time: roughly {duration(seconds)}.")
        self.bar = _Bar(
            total=self.total_cost,
            desc=self._status(),
            bar_format="{percentage:3.0f}% |{bar:30}| {desc}",
            mininterval=0.1 if sys.stderr.isatty() else LOG_INTERVAL,
            miniters=0,
            disable=not self.shown,
        )

    def advance(self, cost: float) -> None:
        """Count a finished task."""
        self.n_done += 1
        self.done_cost = min(self.done_cost + cost, self.total_cost)  # rounding must not pass 100%
        # The pace is measured once as much is done as the workers began with. Before that, it would be far too slow.
        if self.done_cost >= 0.99 * sum(self.costs[: self.n_workers]):
            self.pace = (time.monotonic() - self.started) / self.done_cost
        self._draw()

    def wait(self) -> None:
        """Keep the clock running while no task ends."""
        self._draw()
        chore, self.while_idle = self.while_idle, None
        if chore is not None:
            chore()

    def seconds_left(self, elapsed: float) -> float:
        """Tasks that are still under way prove that the pace is no faster than if they ended now."""
        pace = max(self.pace, elapsed / sum(self.costs[: self.n_done + self.n_workers]))
        return max(pace * self.total_cost - elapsed, 0) if self.n_done < len(self.costs) else 0

    def say(self, line: str) -> None:
        if self.shown:
            _Bar.write(line, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def _draw(self) -> None:
        assert self.bar is not None
        self.bar.set_description_str(self._status(), refresh=False)
        self.bar.n = self.done_cost
        self.bar.update(0)

    def _status(self) -> str:
        elapsed = time.monotonic() - self.started
        gone, left = map(tqdm.format_interval, (elapsed, self.seconds_left(elapsed)))
        return f"{self.n_done}/{len(self.costs)} {self.unit}, {gone} gone, {left} left"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
