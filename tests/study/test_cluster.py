import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from elmbench.analysis.results import load_results
from elmbench.errors import UserError
from tests.lab import MINE, N_FOLDS, PROBED, TINY, needs_posix, scores, wait_until

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A scheduler in this process, and workers in processes of their own."""

    def __init__(self, lab):
        self.lab, self.workers = lab, []
        self.scheduler = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={
                "allowed_failures": 0,
                "dashboard": False,
            },  # it gives a killed worker's fold up
        )
        self.address = self.scheduler.scheduler_address
        self.run = [*PROBED, f"scheduler={self.address}"]

    def add_worker(self):
        paths = {"PYTHONPATH": os.pathsep.join([str(self.lab.mine), *sys.path])}
        command = [sys.executable, "-m", "dask", "worker", self.address, "--no-nanny", "--nthreads", "1"]
        command += [*LOOPBACK, "--local-directory", self.lab.folder]
        self.workers.append(subprocess.Popen(command, env=os.environ | paths, stderr=subprocess.DEVNULL))


@pytest.fixture
def cluster(lab):
    cluster = Cluster(lab)
    cluster.add_worker()
    (lab.mine / "hold").touch()
    yield cluster
    for worker in cluster.workers:
        worker.kill()
        worker.wait()
    cluster.scheduler.close()


@pytest.mark.slow
def test_a_cluster_uses_a_late_worker_survives_a_killed_one_and_sees_an_edit(lab, cluster, undisturbed):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(lab.compute, *cluster.run)
        try:
            [first] = lab.held(1)
            cluster.add_worker()
            [late] = set(lab.held(2)) - {first}
            psutil.Process(first).kill()
        finally:
            (lab.mine / "hold").unlink()
        assert scores(running.result()) == scores(undisturbed)
    calls = lab.take_calls()
    assert set(calls) == {first, late}
    assert len(calls) > N_FOLDS

    lab.write("mine/probe.py", "def scatter(train, r):\n    raise ValueError('the edit arrived')\n")
    assert "the edit arrived" in lab.compute(*cluster.run).failures[0]


@pytest.mark.slow
def test_losing_every_worker_or_the_scheduler_ends_the_run_with_one_line(lab, cluster, monkeypatch):
    monkeypatch.setattr("elmbench.study.cluster.NEXT_WORKER_SECONDS", 0.5)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(lab.compute, *cluster.run)
        [only] = lab.held(1)
        wait_until(lab.stored)
        psutil.Process(only).kill()
        with pytest.raises(UserError, match=r"lost all its workers.*run the same command"):
            running.result()
        assert lab.stored()

        running = thread.submit(lab.compute, *cluster.run)
        wait_until(lambda: len(cluster.scheduler.scheduler.clients) > 1)
        cluster.scheduler.close()
        with pytest.raises(UserError, match="Dask scheduler"):
            running.result()


def test_an_unreachable_scheduler_is_one_line(lab, monkeypatch):
    monkeypatch.setattr("elmbench.study.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        [line] = lab.run(MINE, *PROBED, f"scheduler={address}", status=1).stderr.splitlines()
    assert line.startswith(f"error: no Dask scheduler answers at {address}")


@needs_posix  # submitit does
@pytest.mark.slow
def test_a_launcher_in_an_experiment_file_runs_the_job_and_keeps_its_log(lab):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    launcher = "defaults:\n  - override /hydra/launcher: submitit_local\n  - override /model: [relm]\n"
    lab.write("mine/experiment/launched.yaml", f"# @package _global_\n{launcher}")
    words = ["data=suite:uci/iris", *TINY, "n_jobs=1", "cache=false"]  # a suite's run saves no models
    lab.run(MINE, "-m", "experiment=launched", *words, "output_dir=out")
    assert scores(load_results(lab.folder / "out/study")) == scores(lab.compute(*words, "model=relm"))
    assert (lab.folder / "out/index.html").exists()
    assert any("150 rows" in log.read_text() for log in lab.folder.glob("out/*_logs/.submitit/*/*.out"))
