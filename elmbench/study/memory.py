"""How many workers fit in the memory that a run may use."""

import math
import sys
from pathlib import Path

import psutil

from elmbench.errors import UserError
from elmbench.settings.config import Config
from elmbench.study.cost import Needs, scoring_bytes, task_bytes
from elmbench.study.records import Case

GB = 2**30
IDLE_WORKER = 0.08 * GB  # Python, NumPy and SciPy
REPORT, REPORT_ADDRESSES = 0.12 * GB, 0.45 * GB  # pandas, Matplotlib and the figures
BLAS_BUFFERS = 0.07 * GB  # addresses that are reserved on first use, and mostly never touched
# For versions 2 and 1 of Linux's control groups: the controller, its mount, and the names of the limit,
# the usage and the part of the usage that the kernel can take back.
CONTROL_GROUPS = (
    ("", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    (
        "memory",
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
)


def workers_that_fit(cases: list[Case], wanted: int, config: Config) -> int:
    """`wanted`, or fewer if that makes the largest case fit. Raises if not even one worker would."""
    used = psutil.Process().memory_info()
    if config.memory_gb is None:
        room, limit = min(psutil.virtual_memory().available, control_group_room()), "are free"
    else:
        room, limit = config.memory_gb * GB - used.rss, f"are left of memory_gb={config.memory_gb:g}"
    addresses = _address_limit() - used.vms - BLAS_BUFFERS  # for each process, so fewer workers don't help
    fitting = {case: task_bytes(case) for case in cases}
    for left, which, report in (
        (room, limit, REPORT),
        (addresses, "are left under ulimit -v", REPORT_ADDRESSES),
    ):
        for case, needs in fitting.items():
            _refuse_above(left, which, case.name, needs)
        _refuse_above(left, which, "the report", {"": report})
        for case in cases:
            _refuse_above(left, which, f"scoring {case.name}", scoring_bytes(case, config.cv), report)
    largest = max((sum(needs.values()) for needs in fitting.values()), default=0)
    if len(cases) > 1:  # one case is scored while the others are fitted
        room -= max(sum(scoring_bytes(case, config.cv).values()) for case in cases)
    return max(1, min(wanted, int(room / (largest + IDLE_WORKER))))


def _refuse_above(left: float, which: str, what: str, needs: Needs, besides: float = 0) -> None:
    if (need := sum(needs.values()) + besides) > left:
        advice = max(needs, key=needs.__getitem__)
        raise UserError(
            f"{what} needs about {need / GB:.2f} GB, and {max(left, 0) / GB:.2f} GB {which}. "
            f"{f'{advice}, or give' if advice else 'Give'} the run more memory."
        )


def control_group_room(root: Path = Path("/")) -> float:
    """The bytes left under the tightest limit of a container or batch job around this process."""
    listing = root / "proc/self/cgroup"
    room = math.inf
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, path = line.split(":", 2)
        for controller, mount, limit, usage, reclaimable in CONTROL_GROUPS:
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    room = min(room, _room_in(root / mount / group, limit, usage, reclaimable))
    return room


def _room_in(group: Path, limit: str, usage: str, reclaimable: str) -> float:
    try:
        statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        used = int((group / usage).read_text()) - int(statistics.get(reclaimable, 0))
        return int((group / limit).read_text()) - used
    except (OSError, ValueError):  # this group isn't visible from here, or its limit reads "max"
        return math.inf


def _address_limit() -> float:
    if sys.platform != "linux":
        return math.inf
    limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
    return math.inf if limit == psutil.RLIM_INFINITY else limit
