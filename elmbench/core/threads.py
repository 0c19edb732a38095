"""The whole policy on threads. No other file sets a limit or starts a thread for computing.

A study gives each fold one core, and runs folds in several processes. An estimator uses as many threads as the BLAS
is allowed, by `threadpoolctl` or the environment: either the BLAS's own, or ours with the BLAS held to one.

A limit on the BLAS may hold for the whole process or, with MKL and OpenMP, only for the thread that set it. So each
of our threads sets it again. Where `threadpoolctl` sees no BLAS, as with macOS's Accelerate, nothing can hold the
BLAS back, and we start no threads beside it.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache, lru_cache
from itertools import chain
from math import inf
from threading import Event, Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from elmbench.core.interrupts import IS_ABANDONED, stop_if_abandoned

SMALL_SYSTEM = 2000  # unknowns
MOST_LAYERS_AT_ONCE = 4  # each thread holds a layer's outputs
# The environment of a worker process. It also reaches libraries that load later, or that `threadpoolctl` can't see.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"

Result = TypeVar("Result")

_limiting = Lock()  # two overlapping limits could restore each other's setting for good


@lru_cache(maxsize=1)
def _find_pools(n_modules: int) -> ThreadpoolController:
    """The search is slow, so it is repeated only after an import, which may have brought a new pool."""
    return ThreadpoolController()


@cache
def blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    return min((pool.num_threads for pool in blas_pools().lib_controllers), default=1)


def on_cores(n_cores: int) -> AbstractContextManager[Any]:
    """Gives every library's pool this many threads, from the call until the end of its `with` block, if any."""
    return _find_pools(len(sys.modules)).limit(limits=n_cores)


def on_cores_after_fork(n_cores: int) -> AbstractContextManager[Any]:
    """Like `on_cores`, but only for a BLAS that runs on pthreads, since OpenMP's threads can hang a forked worker."""
    return blas_pools().select(threading_layer="pthreads").limit(limits=n_cores)


def shorten_spinning() -> None:
    """Keeps OpenBLAS's idle threads from spinning for a tenth of a second, on the cores that the workers need.

    It must be called before NumPy is imported.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")


@contextmanager
def one_thread(wanted: bool) -> Iterator[bool]:
    """Limits the BLAS, if that is wanted and no other fit is doing so, and says whether it did."""
    if not wanted or not _limiting.acquire(blocking=False):
        yield False
        return
    try:
        with blas_pools().limit(limits=1):
            yield True
    finally:
        _limiting.release()


def solver_threads(n_unknowns: int) -> AbstractContextManager[bool]:
    """Keeps SciPy's threads from fighting NumPy's.

    Their wheels each bring an OpenBLAS, whose threads spin for a while after every call. A fit alternates
    between the two, and a small factorisation then takes longer on all cores than on one.
    """
    return one_thread(n_unknowns <= SMALL_SYSTEM and allowed_threads() > 1)


def threads_for_layers(n_layers: int) -> int:
    """Returns how many layers to search at once. If they are too few for the cores, the BLAS keeps its threads."""
    n_threads = min(allowed_threads(), MOST_LAYERS_AT_ONCE)
    return n_threads if n_threads <= n_layers else 1


def map_blocks(
    work: Callable[[slice], Result], blocks: Sequence[slice], most_at_once: float = inf
) -> Generator[Result, None, None]:
    """Yields the results in order. Given enough blocks, each thread takes whole ones, activations and all."""
    n_threads = allowed_threads() if len(blocks) > 3 else 1
    return _map_in_threads(work, blocks, n_threads if n_threads <= min(most_at_once, len(blocks) // 2) else 1)


def chain_in_threads(iterators: Sequence[Iterator[Result]]) -> Iterator[Result]:
    """Runs each iterator in a thread of its own. After an error or Ctrl-C, each stops at its next step."""
    is_abandoned = Event()

    def collect(items: Iterator[Result]) -> list[Result]:
        context = copy_context()  # this may be the caller's own thread, which must not keep the event
        context.run(IS_ABANDONED.set, is_abandoned)
        return context.run(list, _until_abandoned(items))

    try:
        return chain(*_map_in_threads(collect, iterators, len(iterators)))
    finally:
        is_abandoned.set()


def _until_abandoned(results: Iterator[Result]) -> Iterator[Result]:
    for result in results:
        stop_if_abandoned()
        yield result


def _map_in_threads(
    work: Callable[[Any], Result], items: Sequence[Any], n_threads: int
) -> Generator[Result, None, None]:
    """Yields the results in order. Where there are several threads, the BLAS starts none of its own."""
    with one_thread(n_threads > 1) as is_limited:
        if not is_limited:
            yield from _until_abandoned(map(work, items))
            return
        executor = ThreadPoolExecutor(n_threads, initializer=lambda: blas_pools().limit(limits=1))
        try:
            running = deque(executor.submit(work, item) for item in items[:n_threads])
            for item in items[n_threads:]:
                running.append(executor.submit(work, item))
                yield running.popleft().result()
            yield from (future.result() for future in running)
            executor.shutdown()
        finally:  # an error or Ctrl-C doesn't wait for the work that is under way
            executor.shutdown(wait=False, cancel_futures=True)
