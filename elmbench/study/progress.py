"""The progress bar. It takes the time left from finished tasks, and gives none until each kind has had one."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from tqdm import tqdm

LOG_INTERVAL = 30.0  # seconds between updates when the output goes to a file
LONG_RUN = 10.0  # a run that has more seconds left than this says so, as soon as that is known
LONG_STEP = 2.0  # a step without a bar is named once it has taken so many seconds


class _Bar(tqdm):
    monitor_interval = 0  # tqdm would start a thread, and a process with threads can't fork its workers


class Progress:
    """`while_idle` takes a step whenever the run has nothing to do but wait for its workers."""

    def __init__(self, shown: bool = False, while_idle: Iterable[object] = ()) -> None:
        self.shown, self.while_idle = shown, iter(while_idle)
        self.bar: tqdm | None = None

    def start(self, kinds: Sequence[Hashable], n_workers: int, unit: str) -> None:
        """`kinds` has an entry for each task. Tasks of one kind, such as a dataset's folds, take about as long."""
        self.left, self.n_workers, self.unit = Counter(kinds), n_workers, unit
        self.durations: dict[Hashable, list[float]] = {kind: [] for kind in kinds}
        self.expected_end = 0.0
        self.bar = _Bar(
            total=len(kinds),
            bar_format="{percentage:3.0f}% |{bar:30}| {n}/{total} " + unit + ", {elapsed} gone{desc}",
            mininterval=0.1 if sys.stderr.isatty() else LOG_INTERVAL,
            miniters=0,
            disable=not self.shown,
        )

    def advance(self, kind: Hashable, seconds: float) -> None:
        """Counts a task that took this long."""
        self.left[kind] -= 1
        self.durations[kind].append(seconds)
        if all(self.durations.values()):
            work = sum(count * median(self.durations[kind]) for kind, count in self.left.items() if count)
            seconds_left = work / self.n_workers
            if not self.expected_end and seconds_left > LONG_RUN:
                self.say(f"{self.left.total():,} {self.unit} are left: roughly {duration(seconds_left)}.")
            self.expected_end = time.monotonic() + seconds_left
        self._draw(1)

    def wait(self) -> None:
        """Keeps the clock running while no task ends."""
        self._draw(0)
        next(self.while_idle, None)

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        """Says what the block is doing if it takes long, and then again at doubling intervals.

        That takes a thread, so workers that start within the block can't be forked.
        """
        start, is_over = time.monotonic(), threading.Event()

        def tell() -> None:
            while not is_over.wait(min(max(time.monotonic() - start, LONG_STEP), LOG_INTERVAL)):
                self.say(f"{doing}: {tqdm.format_interval(time.monotonic() - start)} gone")

        teller = threading.Thread(target=tell, daemon=True)
        teller.start()
        try:
            yield
        finally:
            is_over.set()
            teller.join()

    def say(self, line: str) -> None:
        if self.shown:
            _Bar.write(line, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def _draw(self, n_finished: int) -> None:
        assert self.bar is not None
        if self.expected_end:
            left = tqdm.format_interval(max(self.expected_end - time.monotonic(), 0))
            self.bar.set_description_str(f", {left} left", refresh=False)
        self.bar.update(n_finished)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
