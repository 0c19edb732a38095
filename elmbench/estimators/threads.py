"""Keeps SciPy's BLAS threads from fighting NumPy's.

Their wheels each bring an OpenBLAS, whose threads spin for a while after every call. A fit alternates between
the two, and a small factorisation then takes several times as long on all cores as on one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock

from threadpoolctl import ThreadpoolController

SMALL = 2000  # unknowns: a larger factorisation outlasts the spinning

_limiting = Lock()  # two overlapping limits could restore each other's setting for good


@cache
def scipy_pool() -> ThreadpoolController:
    """Empty where SciPy shares NumPy's BLAS."""
    pools = ThreadpoolController()
    paths = [Path(pool["filepath"]) for pool in pools.info()]
    own = [path for path in paths if path.parent.name == "scipy.libs" or path.parent.parent.name == "scipy"]
    return pools.select(filepath=[str(path) for path in own])


@contextmanager
def solver_threads(n_unknowns: int) -> Iterator[None]:
    if n_unknowns > SMALL or not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with scipy_pool().limit(limits=1):
            yield
    finally:
        _limiting.release()
