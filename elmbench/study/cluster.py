"""Tasks on a Dask cluster."""

import logging
import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from weakref import WeakSet

from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, get_worker

from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.study.fingerprint import forget_own_code, own_modules
from elmbench.study.progress import Progress
from elmbench.study.records import Case
from elmbench.study.workers import Outcome, PackedModel, Pool, WorkItem

CONNECT_SECONDS = 3
FIRST_WORKER_SECONDS = 60
NEXT_WORKER_SECONDS = 20  # after the last worker was lost. Dask restarts a crashed one within a few
RESUME = "run the same command to go on."


class Datasets(WorkerPlugin):
    """The scheduler hands this to each worker once, late ones too. Scattered data would die with a worker."""

    def __init__(self, cases: list[Case]) -> None:
        self.by_digest = {case.dataset.digest: case.dataset for case in cases}
        self.modules = set(own_modules(model for case in cases for model in case.models.values()).values())

    def setup(self, worker: Worker) -> None:
        """The user may have edited their code since this worker's last run."""
        for name in [name for name in sys.modules if name.partition(".")[0] in self.modules]:
            del sys.modules[name]
        forget_own_code()


class Cluster(Pool):
    def __init__(
        self, models: dict[str, PackedModel], progress: Progress, client: Client, address: str
    ) -> None:
        super().__init__(models, progress.wait)
        self.progress, self.client, self.address = progress, client, address
        self.plugin = f"elmbench-{uuid.uuid4().hex}"
        self.futures: WeakSet[Future] = WeakSet()
        self.most_under_way = 0
        self.wait_for_workers(FIRST_WORKER_SECONDS, "has no workers")

    def wait_for_workers(self, seconds: float, otherwise: str) -> None:
        """Count the cluster's threads, and wait for one if there is none."""
        deadline = None
        while not (n_threads := self._count_threads()):
            if deadline is None:
                self.progress.say(f"Waiting {seconds:g} seconds for a worker to join {self.address}.")
                deadline = time.monotonic() + seconds
            if time.monotonic() > deadline:
                raise UserError(
                    f"the Dask cluster {otherwise}. Start some with 'dask worker {self.address}', and {RESUME}"
                )
            time.sleep(0.2)
        self.n_workers = n_threads

    def capacity(self) -> int:
        """Two tasks a thread: workers never idle, and most tasks stay here for workers that join later."""
        self.wait_for_workers(NEXT_WORKER_SECONDS, "lost all its workers")
        self.most_under_way = max(self.most_under_way, 2 * self.n_workers)
        return 2 * self.n_workers

    def submit(self, item: WorkItem, dataset: Dataset) -> Future:
        future = self.client.submit(_run, item, self.plugin, dataset.digest, pure=False)
        self.futures.add(future)
        return future

    def result(self, future: Future) -> Outcome:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:  # its worker was lost with the outcome, and another must fit the fold again
                self.capacity()
            except KilledWorker:
                raise BrokenExecutor from None
            except (CancelledError, OSError) as error:
                raise UserError(
                    f"the Dask cluster dropped a fold ({error!r}). Mend it and {RESUME}"
                ) from None

    def stop(self) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(list(self.futures))

    def _count_threads(self) -> int:
        with suppress(OSError):
            if self.client.status == "running":
                return sum(self.client.nthreads().values())
        raise UserError(f"the Dask scheduler at {self.address} stopped answering. Restart it and {RESUME}")


@contextmanager
def open_cluster(
    address: str, cases: list[Case], models: dict[str, PackedModel], progress: Progress
) -> Iterator[Cluster]:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # its faults come back as errors
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"no Dask scheduler answers at {address}. Start one with 'dask scheduler' and pass the address "
            "that it prints, or leave scheduler= out to run here."
        ) from None
    with client:
        cluster = Cluster(models, progress, client, address)
        try:
            client.register_plugin(Datasets(cases), name=cluster.plugin)
        except ImportError as error:
            raise UserError(
                f"the cluster at {address} lacks {error.name}. Install elmbench on each machine."
            ) from None
        try:
            yield cluster
        finally:
            cluster.stop()
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(cluster.plugin)


def _run(item: WorkItem, plugin: str, digest: str) -> Outcome:
    datasets = get_worker().plugins[plugin]
    assert isinstance(datasets, Datasets)
    return item.run(datasets.by_digest[digest])
