"""Compares the time and the memory of reading a table, on this checkout and on an earlier one.

    git worktree add ../before 9c5b0a3
    python scripts/bench_reading.py ../before

Each file is generated, and is read in a process of its own. The time is CPU time, after the imports. The memory is
the peak of the whole process, so this needs a system with the `resource` module.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_header, print_row, spelled

READ = """
import re, resource, sys, time
from pathlib import Path
from elmbench.winner import read_dataset
times = []
while sum(times) < 3:
    start = time.process_time()
    read_dataset(sys.argv[1], target="label")
    times.append(time.process_time() - start)
status = Path("/proc/self/status")  # on Linux, getrusage would count the parent's memory too
peak = re.search(r"VmHWM:\\s*(\\d+)", status.read_text()) if status.exists() else None
print(min(times), int(peak[1]) / 1e3 if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


def messy_table(rng: np.random.Generator, n_rows: int = 200_000) -> pd.DataFrame:
    """Returns twenty columns, with an ID, gaps, categories, units, thousands marks and dates."""
    numbers = pd.DataFrame(rng.normal(50, 20, (n_rows, 10)).round(3)).add_prefix("x")
    towns = [f"town {number}" for number in range(40)]
    moments = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, n_rows), "s")
    return numbers.mask(rng.random(numbers.shape) < 0.02).assign(
        id=[f"row{number}" for number in range(n_rows)],
        town=rng.choice(towns, n_rows),
        smoker=rng.choice(["yes", "No", "no", "?"], n_rows),
        plan=rng.choice(["basic", "plus", "pro"], n_rows),
        visits=rng.integers(0, 30, n_rows),
        weight=[f"{value:.1f} kg" for value in rng.normal(70, 10, n_rows)],
        income=[f"${value:,.2f}" for value in rng.lognormal(10, 1, n_rows)],
        seen=moments,
        joined=rng.permutation(moments.strftime("%d/%m/%Y")),
        label=rng.choice(["ill", "well"], n_rows),
    )


def matrix(values: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x").assign(label=rng.integers(0, 10, len(values)))


TABLES = {
    "200,000 × 20 messy cells": messy_table,
    "2,000 × 785 whole numbers": lambda rng: matrix(rng.integers(0, 256, (2000, 784)), rng),
    "2,000 × 785 fractions": lambda rng: matrix(rng.normal(size=(2000, 784)).round(5), rng),
}


def measure(checkout: Path, file: Path) -> list[float]:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    printed = subprocess.check_output([sys.executable, "-c", READ, file], cwd=file.parent, env=environment)
    return list(map(float, printed.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("before", type=Path, help="the earlier checkout")
    checkouts = parser.parse_args().before, Path(__file__).parent.parent
    print_header("Reading a CSV file", "Table", "Time before", "Time now", "Memory before", "Memory now")
    with tempfile.TemporaryDirectory() as scratch:
        for title, make in TABLES.items():
            make(np.random.default_rng(0)).to_csv(
                file := Path(scratch, "table.csv"), index=False, na_rep="NA"
            )
            seconds, megabytes = zip(*(measure(checkout, file) for checkout in checkouts), strict=True)
            print_row([title, *map(spelled, seconds), *(f"{peak:.0f} MB" for peak in megabytes)])


if __name__ == "__main__":
    main()
