"""Tasks on a Dask cluster, through joblib's back end."""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from joblib import Parallel
from joblib._dask import DaskDistributedBackend

from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.workers import Order, Outcome, Task, collect

CONNECT_SECONDS = 3
WORKER_SECONDS = 60  # for the first worker to join


class Datasets(WorkerPlugin):
    """The scheduler hands this to each worker once, late ones too. Scattered data would die with a worker."""

    def __init__(self, datasets: list[Dataset]) -> None:
        self.by_digest = {dataset.digest: dataset for dataset in datasets}


class Backend(DaskDistributedBackend):
    """joblib's own waits for ever on a task that the scheduler gave up. This one raises."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # given 1, joblib would run the tasks here. `pre_dispatch` says how many are under way

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future:
        def pass_on_failure(done: Future) -> None:
            if done.exception() is not None:
                callback(done.exception())

        future = super().submit(func, callback)
        future.add_done_callback(pass_on_failure)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, KilledWorker):
            raise BrokenExecutor
        if isinstance(out, BaseException):
            raise UserError(
                f"the Dask cluster dropped a fold ({out!r}). Mend it and run the same command to go on."
            )
        return super().retrieve_result_callback(out)


@dataclass(frozen=True)
class Cluster:
    client: Client
    plugin: str
    in_flight: int

    def run(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        parallel = Parallel(
            backend=Backend(client=self.client),
            n_jobs=-1,
            pre_dispatch=self.in_flight,
            batch_size=1,
            return_as="generator_unordered",
        )
        return collect(
            parallel, tasks, lambda order, dataset: partial(_fill, order, self.plugin, dataset.digest)
        )


@contextmanager
def open_cluster(address: str, datasets: list[Dataset], say: Callable[[str], None]) -> Iterator[Cluster]:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # its faults come back as errors
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"no Dask scheduler answers at {address}. Start one with 'dask scheduler' and pass the address "
            "that it prints, or leave scheduler= out to run here."
        ) from None
    plugin = f"elmbench-{uuid.uuid4().hex}"
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}.")
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError:
                raise UserError(
                    f"{address} has no workers. Start some with 'dask worker {address}'."
                ) from None
        try:
            client.register_plugin(Datasets(datasets), name=plugin)
        except ImportError as error:
            raise UserError(
                f"the cluster at {address} lacks {error.name}. Install elmbench on each machine."
            ) from None
        try:
            yield Cluster(client, plugin, in_flight=2 * sum(client.nthreads().values()))
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(plugin)


def _fill(order: Order, plugin: str, digest: str) -> tuple[int, Outcome]:
    datasets = get_worker().plugins[plugin]
    assert isinstance(datasets, Datasets)
    return order.fill(datasets.by_digest[digest])
