"""Sharing out the BLAS's threads. A fit uses no more of them than `threadpoolctl` or the environment allows."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from math import inf
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

SMALL_SYSTEM = 2000  # unknowns

Result = TypeVar("Result")

_limiting = Lock()  # two overlapping limits could restore each other's setting for good


@cache
def blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    return min((pool.num_threads for pool in blas_pools().lib_controllers), default=1)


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


def map_blocks(
    work: Callable[[slice], Result], blocks: Sequence[slice], most_at_once: float = inf
) -> Generator[Result, None, None]:
    """In order. Given enough blocks, each thread takes whole ones, so that the activations run in parallel too."""
    n_threads = allowed_threads() if len(blocks) > 3 else 1
    return map_in_threads(work, blocks, n_threads if n_threads <= min(most_at_once, len(blocks) // 2) else 1)


def map_in_threads(
    work: Callable[[Any], Result], items: Sequence[Any], n_threads: int
) -> Generator[Result, None, None]:
    """Yields the results in order. Where there are several threads, the BLAS starts none of its own."""
    with one_thread(n_threads > 1) as limited:
        if not limited:
            yield from map(work, items)
            return
        with ThreadPoolExecutor(n_threads) as executor:
            running = deque(executor.submit(work, item) for item in items[:n_threads])
            for item in items[n_threads:]:
                running.append(executor.submit(work, item))
                yield running.popleft().result()
            yield from (future.result() for future in running)
