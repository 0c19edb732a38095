"""The memory that this process may still take, and what the number of classes alone asks of it."""

import math
import sys
from pathlib import Path

import psutil

GB, FLOAT = 2**30, 8
# For versions 2 and 1 of Linux's control groups: the controller, and the names of the limit,
# the usage and the part of the usage that the kernel can take back.
CONTROL_GROUPS = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def class_bytes(n_rows: int, n_classes: int) -> int:
    """Estimates the arrays with a column for each class: the targets, the outputs, their copies and their coding."""
    return FLOAT * n_classes * (3 * n_rows + 2 * n_classes)


def free_bytes() -> float:
    """Returns what the machine, and any container or batch job around this process, have left."""
    return min(psutil.virtual_memory().available, control_group_room())


def control_group_room(root: Path = Path("/")) -> float:
    """Returns the bytes left under the tightest limit of a container or batch job around this process."""
    listing = root / "proc/self/cgroup"
    rooms = [math.inf]
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, path = line.split(":", 2)
        for controller, *files in CONTROL_GROUPS:
            top, own = root / "sys/fs/cgroup" / controller, Path(path.lstrip("/"))
            if controller in controllers.split(","):
                rooms += [_room_in(top / group, *files) for group in (own, *own.parents)]
    return min(rooms)


def _room_in(group: Path, limit: str, usage: str, reclaimable: str) -> float:
    try:
        statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        used = int((group / usage).read_text()) - int(statistics.get(reclaimable, 0))
        return int((group / limit).read_text()) - used
    except (OSError, ValueError):  # this group isn't visible from here, or its limit reads "max"
        return math.inf


def address_limit() -> float:
    """Returns the limit of `ulimit -v`."""
    if sys.platform != "linux":
        return math.inf
    limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
    return math.inf if limit == psutil.RLIM_INFINITY else limit
