import errno
import os
import re
import signal
from pathlib import Path

import psutil
import pytest

from elmbench.analysis.results import FILE_NAME, load_results
from tests.lab import MINE, N_FOLDS, PROBED, finish, has_ended, needs_posix, scores, wait_until

RUN = [*PROBED, "n_jobs=1"]
STOPS = {
    "ctrl-c": (lambda pid: os.killpg(pid, signal.SIGINT), 130),
    "sigterm": (lambda pid: os.kill(pid, signal.SIGTERM), 130),
    "kill-9": (lambda pid: psutil.Process(pid).kill(), -9 if os.name == "posix" else signal.SIGTERM),
}
N_FITS = N_FOLDS + 1  # the chosen point is fitted once more, to time it


def start_in_session(lab, *words):
    def obey_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return lab.start(*words, start_new_session=True, preexec_fn=obey_ctrl_c)


def stop(process, how):
    send, status = STOPS[how]
    children = psutil.Process(process.pid).children(recursive=True)
    assert children
    send(process.pid)
    finish(process, status)
    wait_until(lambda: all(map(has_ended, children)))


def test_a_killed_run_leaves_no_worker_and_goes_on_to_the_same_scores(lab, undisturbed):
    (lab.mine / "hold").touch()
    process = lab.start(MINE, *RUN)
    lab.held(1)
    n_finished = len(lab.take_calls()) - 1
    wait_until(lambda: len(lab.stored()) == 2 * n_finished)
    stop(process, "kill-9")

    (lab.mine / "hold").unlink()
    assert scores(lab.compute(*RUN, "resume=true")) == scores(undisturbed)
    assert 1 < len(lab.take_calls()) == N_FITS - n_finished + 1 < N_FITS  # one fold is fitted again


@needs_posix
@pytest.mark.parametrize("how", ["ctrl-c", "sigterm"])
def test_an_interrupted_run_stops_its_workers_and_keeps_its_folds(lab, how):
    process = start_in_session(lab, "data=suite:uci/glass", "model=drop_relm", "cv.repeats=200", "n_jobs=2")
    wait_until(lab.stored)
    stop(process, how)
    assert lab.stored()


def test_a_failed_write_is_one_line_and_the_run_goes_on_afterwards(lab, undisturbed, monkeypatch):
    rename = Path.replace

    def no_room_for_the_results(path, target):
        if target.name == FILE_NAME:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", no_room_for_the_results)
        stopped = lab.run(MINE, *RUN, "output_dir=out", status=1)
    assert re.fullmatch("error: .*No space left.*same command.*", stopped.stderr.splitlines()[-1])
    assert not list(lab.folder.rglob("*.partial"))
    assert "add resume=true" in stopped.stderr
    lab.run(MINE, *RUN, "output_dir=out", "resume=true")
    assert len(lab.take_calls()) == N_FITS + 1
    assert scores(load_results(lab.folder / "out")) == scores(undisturbed)


@pytest.mark.parametrize(
    ("fault", "reason"), [("raise", "asked to raise"), ("exit", "SystemExit"), ("die", "its worker died")]
)
def test_a_failing_model_is_named_while_the_rest_finishes(lab, undisturbed, fault, reason):
    (lab.mine / fault).touch()
    failed = lab.run(MINE, *RUN, "output_dir=out", status=1)
    [line] = re.findall("^failed: .*", failed.stderr, re.MULTILINE)
    assert all(word in line for word in ("iris", "probe", "fold", reason))
    relm, probe = lab.rows("out")
    assert (relm["status"], float(relm["corrected"])) == ("ok", undisturbed.summary.corrected[0])
    assert (probe["status"], probe["best_on_test"], probe["corrected"]) == ("failed", "", "")
    assert len(lab.stored()) == N_FITS  # those of relm: the next run tries the probe again


def test_a_module_that_exits_when_imported_is_no_success(lab):
    lab.write("mine/probe.py", "import sys\nsys.exit(0)\n")
    assert "exit" in lab.run(MINE, *RUN, status=1).stderr.lower()
