"""A user's working folder, and the real command run in it."""

import csv
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

COMMAND = Path(sys.executable).with_name("elmbench")
TINY = ["grid=paper", "grid.c=[1,100]", "grid.lam=1", "grid.p=0.5", "cv.repeats=2", "cv.resamples=50"]
PROBED = ["--config-dir=mine", "dataset=iris", "model=[relm,probe]", *TINY]
N_FOLDS = 10


class Lab:
    def __init__(self, folder):
        self.folder, self.mine = folder, folder / "mine"
        (self.mine / "model").mkdir(parents=True)
        (self.mine / "model/probe.yaml").write_text("probe:\n  penalty: probe.scatter\n")
        shutil.copy(Path(__file__).with_name("probe.py"), self.mine)

    def start(self, *words, **options):
        cache = [] if words[0] == "report" else ["cache_dir=cache"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([COMMAND, *words, *cache], cwd=self.folder, **pipes, **options)

    def run(self, *words, status=0, **options):
        return finish(self.start(*words, **options), status)

    def take_calls(self):
        """The process of each call of the probe since the last look."""
        path = self.mine / "calls"
        calls = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return list(map(int, calls))

    def held(self, count):
        """Waits until this many workers are stuck in the probe, and returns their ids."""
        wait_until(lambda: len(list(self.mine.glob("held-*"))) >= count)
        return [int(path.name.removeprefix("held-")) for path in self.mine.glob("held-*")]

    def stored(self):
        return sorted((self.folder / "cache/folds").rglob("*.npz"))

    def scores(self, output):
        """summary.csv without its one column that is a measured time."""
        with (self.folder / output / "summary.csv").open(encoding="utf-8-sig") as file:
            return [
                {key: value for key, value in row.items() if key != "seconds"} for row in csv.DictReader(file)
            ]


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == status, err
    assert "Traceback" not in err
    return subprocess.CompletedProcess(process.args, status, out, err)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
