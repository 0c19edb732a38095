"""What the benchmark scripts have in common. It imports nothing of elmbench, so that a peer's Python can run it."""

import time
from collections.abc import Callable, Iterable


def least_seconds(call: Callable[[], object], budget: float = 1.5) -> float:
    """The least time of as many calls as fit in the budget. A short call runs at least twice, to warm up."""
    time.sleep(0.25)  # for the threads of the last contestant's BLAS to stop spinning
    times: list[float] = []
    while sum(times) < budget or (len(times) == 1 and times[0] < 3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def spelled(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---{'|--:' * (len(columns) - 1)}|", flush=True)


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
