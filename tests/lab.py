"""A user's working folder, and the real command run in it."""

import csv
import gc
import io
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import psutil
import pytest
from PIL import Image

from elmbench.cli import main
from elmbench.cli.compose import compose_config
from elmbench.cli.study import compute

TINY = ["grid.c=[1,100]", "grid.width=1", "cv.folds=3", "cv.repeats=2", "cv.resamples=50"]
PROBED = ["dataset=iris", "model=[relm,probe]", *TINY, "grid.r=0.01"]
MINE = "--config-dir=mine"
N_FOLDS = 6
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs the signals of POSIX")


def set_home(patch, folder):
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(folder))


class Lab:
    def __init__(self, folder, saves_models=True):
        self.saves_models = saves_models
        self.folder, self.mine = folder, folder / "mine"
        self.write("mine/model/probe.yaml", "probe:\n  penalty: probe.scatter\n")
        shutil.copy(Path(__file__).with_name("probe.py"), self.mine)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    @contextmanager
    def entered(self):
        """Work in the folder, as a new process would: no other test's folder or modules are in reach."""
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            patch.setattr(sys, "path", [path for path in sys.path if Path(path).name != self.mine.name])
            self.forget_modules()
            try:
                yield patch
            finally:
                self.forget_modules()

    def forget_modules(self):
        for path in self.mine.glob("*.py"):
            sys.modules.pop(path.stem, None)

    def run(self, *words, status=0, draws=False, encoding="utf-8"):
        """The command, in this process. Figures take most of a small run's time, so each is one pixel."""
        out = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        err, handler = io.StringIO(), signal.getsignal(signal.SIGTERM)
        with self.entered() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setattr(gc, "freeze", lambda: None)
            if not self.saves_models:
                patch.setattr("elmbench.driver.Study.saves_models", False)
            if not draws:
                patch.setattr("matplotlib.figure.Figure.savefig", save_one_pixel)
            try:
                returned = main(with_cache(words))
            finally:
                signal.signal(signal.SIGTERM, handler)
        assert returned == status, err.getvalue()
        return subprocess.CompletedProcess(
            words, status, out.buffer.getvalue().decode(encoding), err.getvalue()
        )

    def compute(self, *words):
        with self.entered():
            return compute(compose_config(with_cache(words), "mine"))

    def start(self, *words, **options):
        """The command, in a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "elmbench", *with_cache(words)]
        return subprocess.Popen(command, cwd=self.folder, **pipes | options)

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

    def rows(self, output):
        """summary.csv without its one column that is a measured time."""
        with (self.folder / output / "summary.csv").open(encoding="utf-8-sig") as file:
            return [{key: row[key] for key in row if key != "seconds"} for row in csv.DictReader(file)]


def save_one_pixel(figure, file, **_):
    Image.new("L", (1, 1)).save(file, "PNG")


def with_cache(words):
    return [*map(str, words), *([] if words[0] in ("report", "predict") else ["cache_dir=cache"])]


def scores(results):
    """Each grid point's score and each model's corrected one."""
    return results.points.score.tolist() + results.summary.corrected.tolist()


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == status, err
    assert "Traceback" not in err
    return subprocess.CompletedProcess(process.args, status, out, err)


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
