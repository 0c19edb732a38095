"""What a run was computed with. It names no folder, user or host, since results get published."""

import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is listed)
from threadpoolctl import threadpool_info

from elmbench.study.fingerprint import numerical_code

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "joblib", "hydra-core")


def provenance(command: str) -> dict[str, str]:
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = {f"{pool['internal_api']} {pool['version']} {pool.get('architecture') or ''}" for pool in pools}
    return {
        "command": command,
        "date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "elmbench": f"{version('elmbench')} (numerical code {numerical_code()[:12]})",
        "python": platform.python_version(),
        **{name: version(name) for name in LIBRARIES},
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": f"{_cpu_name()}, {joblib.cpu_count()} cores",
        "blas": ", ".join(sorted(map(str.strip, blas))) or "the system's own",
    }


def _cpu_name() -> str:
    listing = Path("/proc/cpuinfo")  # on Linux, `platform` knows only the architecture
    found = re.search(r"(?m)^model name\s*: *(.*)", listing.read_text() if listing.exists() else "")
    return found[1].strip() if found else platform.processor() or platform.machine()
