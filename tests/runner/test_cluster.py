import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.runner.lab import N_FOLDS, PROBED, finish, wait_until

pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(lab):
    """A scheduler and two workers, in a folder of their own. Yields the address and the scheduler."""
    home = lab.folder / "cluster"
    home.mkdir()
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(lab.mine), *sys.path]),
        "DASK_TEMPORARY_DIRECTORY": str(home),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",  # so that it gives a killed worker's fold up
    }
    card = home / "scheduler.json"
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *LOOPBACK, "--scheduler-file", card],
            cwd=home,
            env=environment,
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("\n}"))
        address = json.loads(card.read_text())["address"]
        with pytest.importorskip("distributed").Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_scores_although_a_worker_is_killed_halfway(lab, cluster, undisturbed):
    (lab.mine / "hold").touch()
    process = lab.start(*PROBED, f"scheduler={cluster[0]}", "output_dir=out")
    killed, survivor = lab.held(2)
    os.kill(killed, signal.SIGKILL)
    (lab.mine / "hold").unlink()
    finish(process)
    calls = lab.take_calls()
    assert set(calls) == {killed, survivor}
    assert len(calls) > N_FOLDS
    assert lab.scores("out") == undisturbed


def test_a_scheduler_that_dies_ends_the_run_with_one_line_and_its_folds_kept(lab, cluster):
    address, scheduler = cluster
    (lab.mine / "hold").touch()
    process = lab.start(*PROBED, f"scheduler={address}")
    lab.held(2)
    wait_until(lab.stored)
    scheduler.kill()
    assert "run the same command" in finish(process, 1).stderr.splitlines()[-1]


def test_an_unreachable_scheduler_is_one_line(lab):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        [line] = lab.run(*PROBED, f"scheduler={address}", status=1).stderr.splitlines()
    assert line.startswith(f"error: no Dask scheduler answers at {address}")


def test_the_submitit_launcher_runs_a_sweep_in_its_local_mode(lab, undisturbed):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    lab.run("-m", *PROBED, "seed=0,1", "n_jobs=1", "output_dir=out", "hydra/launcher=submitit_local")
    assert lab.scores("out/seed-0") == undisturbed != lab.scores("out/seed-1")
    assert (lab.folder / "out/index.html").exists()
