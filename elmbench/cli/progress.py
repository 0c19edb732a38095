"""The progress bar. It fills by estimated cost, so that the time left holds when folds differ in size."""

import sys

from tqdm import tqdm

LOG_INTERVAL = 30.0  # seconds between updates when the output goes to a file


class ProgressBar:
    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.bar: tqdm | None = None

    def start(self, count: int, cost: float, unit: str) -> None:
        self.done, self.of = 0, f"/{count} {unit}"
        self.bar = tqdm(
            total=cost,
            desc=f"0{self.of}",
            bar_format="{percentage:3.0f}% |{bar:30}| {desc}, {elapsed} gone, {remaining} left",
            mininterval=0.1 if sys.stderr.isatty() else LOG_INTERVAL,
            maxinterval=2 * LOG_INTERVAL,
            miniters=0,
            smoothing=0,
            disable=not self.shown,
        )

    def advance(self, count: int, cost: float) -> None:
        assert self.bar is not None
        self.done += count
        self.bar.set_description_str(f"{self.done}{self.of}", refresh=False)
        self.bar.update(min(cost, self.bar.total - self.bar.n))  # rounding must not pass 100%

    def say(self, line: str) -> None:
        if self.shown:
            tqdm.write(line, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
