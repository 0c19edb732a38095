import os
import re
import resource
import signal

import psutil
import pytest

from tests.runner.lab import N_FOLDS, PROBED, finish, has_ended, wait_until

RUN = [*PROBED, "n_jobs=2", "output_dir=out"]
STOPS = {
    "ctrl-c": (lambda pid: os.killpg(pid, signal.SIGINT), 130),
    "sigterm": (lambda pid: os.kill(pid, signal.SIGTERM), 130),
    "kill-9": (lambda pid: os.kill(pid, signal.SIGKILL), -9),
}


@pytest.mark.parametrize("how", STOPS)
def test_a_stopped_run_leaves_no_worker_and_goes_on_to_the_same_scores(lab, undisturbed, how):
    stop, status = STOPS[how]
    (lab.mine / "hold").touch()
    process = lab.start(
        *RUN, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    lab.held(2)
    n_finished = len(lab.take_calls()) - 2
    wait_until(lambda: len(lab.stored()) == 2 * n_finished)
    children = psutil.Process(process.pid).children(recursive=True)
    stop(process.pid)
    finish(process, status)
    wait_until(lambda: all(map(has_ended, children)))

    (lab.mine / "hold").unlink()
    lab.run(*RUN)
    assert 0 < len(lab.take_calls()) == N_FOLDS - n_finished < N_FOLDS
    assert lab.scores("out") == undisturbed


def test_a_failed_write_is_one_line_and_the_run_goes_on_afterwards(lab, undisturbed, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or the limit would leave cut-off bytecode behind

    def no_room_for_the_results():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    stopped = lab.run(*RUN, status=1, preexec_fn=no_room_for_the_results)
    assert re.fullmatch("error: .*File too large.*same command.*", stopped.stderr.splitlines()[-1])
    assert not list(lab.folder.rglob("*.partial"))
    lab.run(*RUN)
    assert len(lab.take_calls()) == N_FOLDS
    assert lab.scores("out") == undisturbed


@pytest.mark.parametrize(("fault", "reason"), [("raise", "asked to raise"), ("die", "its worker died")])
def test_a_failing_model_is_named_and_tried_again_while_the_rest_finishes(lab, undisturbed, fault, reason):
    (lab.mine / fault).touch()
    failed = lab.run(*RUN, status=1)
    [line] = re.findall("^failed: .*", failed.stderr, re.MULTILINE)
    assert all(word in line for word in ("iris", "probe", "fold", reason))
    relm, probe = lab.scores("out")
    assert (relm["status"], relm["corrected"]) == ("ok", undisturbed[0]["corrected"])
    assert (probe["status"], probe["best_on_test"], probe["corrected"]) == ("failed", "", "")

    (lab.mine / fault).unlink()
    lab.take_calls()
    lab.run(*RUN)
    assert len(lab.take_calls()) == 1
    assert lab.scores("out") == undisturbed


def test_two_runs_at_once_share_a_cache_and_get_a_folder_each(lab, undisturbed):
    for process in [lab.start(*PROBED, "n_jobs=1") for _ in range(2)]:
        finish(process)
    assert [lab.scores(folder) for folder in (lab.folder / "outputs").iterdir()] == [undisturbed] * 2
    assert len(lab.stored()) == 2 * N_FOLDS
