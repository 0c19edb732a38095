"""The default solver against `solver=direct` on the paper's grid: time, and agreement of every prediction.

Whole runs are the real command, one repeat, on all cores. The times by dataset are of its first fold, on one
core. A near tie is judged by the margin: the gap between the two disputed outputs of the direct solution,
over the root mean square of that grid point's outputs.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from elmbench.cli.compose import compose_config
from elmbench.core.threads import on_cores
from elmbench.driver import load_study
from elmbench.engine.definition import Definition
from elmbench.engine.fold import Fold
from elmbench.study.models import definition_for
from elmbench.study.records import Case
from elmbench.study.store import Store
from elmbench.study.task import open_fold

QUICK = ["dataset=[iris,heart]", "cv.folds=2"]


def seconds(work, *arguments, **keywords) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def with_solver(case: Case, solver: str) -> Case:
    return replace(case, settings=replace(case.settings, solver=solver))


def definitions(case: Case) -> dict[str, Definition]:
    return {name: definition_for(model, case.settings, case.dataset) for name, model in case.models.items()}


def refit(fold: Fold, defined: Definition, point: int) -> np.ndarray:
    """The test outputs of one grid point, by one direct solve."""
    grid = next(part for part in defined.grid.by_all_but() if part.numbers.item() == point)
    ((_, network),) = defined.fitter.networks(fold, grid)
    return network.outputs(fold.test)


def time_sweeps(fold: Fold, swept: list[Definition], solver: str) -> float:
    fold.solver = solver
    return sum(seconds(list, model.fitter.outputs(fold, model.grid)) for model in swept)


def time_fold(case: Case) -> dict[str, float]:
    """The work that both solvers share, each one's sweep, and refitting every point from scratch."""
    defined, split = definitions(case), case.splits[0]
    fold = open_fold(case.dataset, split, case.settings)
    swept = [one for name, one in defined.items() if name != "elm"]
    # One point of each model makes the fold compute and keep the layer, the graphs and the scatters. A second
    # round costs only the solves, which belong to the sweeps.
    first = [replace(model, grid=next(model.grid.by_all_but())) for model in swept]
    times = {"shared": time_sweeps(fold, first, "direct") - time_sweeps(fold, first, "direct")}
    times["shared"] += time_sweeps(fold, [defined["elm"]] if "elm" in defined else [], "direct")
    times |= {solver: time_sweeps(fold, swept, solver) for solver in ("direct", "auto")}
    times["scratch"] = sum(
        len(model.grid) * seconds(refit, open_fold(case.dataset, split, case.settings), model, 0)
        for model in defined.values()
    )
    return times


def agreement(case: Case, store: Store) -> dict[str, float]:
    fast, direct = with_solver(case, "auto"), with_solver(case, "direct")
    total, margins = 0, []
    for split in case.splits:
        fold = open_fold(case.dataset, split, direct.settings)
        for name, defined in definitions(case).items():
            ours, theirs = (store.load(side, split, name).predictions for side in (fast, direct))
            total += ours.size
            for point in np.flatnonzero((ours != theirs).any(axis=1)):
                outputs = refit(fold, defined, point)
                rows = np.flatnonzero(ours[point] != theirs[point])
                gaps = outputs[rows, ours[point, rows]] - outputs[rows, theirs[point, rows]]
                margins += list(np.abs(gaps) / np.sqrt(np.mean(outputs**2)))
    return {"predictions": total, "differ": len(margins), "margin": max(margins, default=0.0)}


def show(rows: pd.DataFrame) -> None:
    margin = rows.margin.max()
    rows.loc["**All**"] = rows.sum()
    rows.loc["**All**", "margin"] = margin
    print("| Dataset | Shared, s | Direct sweep, s | Fast sweep, s | Sweep | Fold ", end="")
    print("| Refitting, s (estimated) | Predictions that differ | Largest margin |\n|---" + "|--:" * 8 + "|")
    for name, row in rows.iterrows():
        whole = (row.shared + row.direct) / (row.shared + row.auto)
        print(
            f"| {name} | {row.shared:.2f} | {row.direct:.2f} | {row.auto:.2f} | {row.direct / row.auto:.1f}× "
            f"| {whole:.1f}× | {row.scratch:,.0f} | {row.differ:,.0f} of {row.predictions:,.0f} "
            f"| {f'{row.margin:.0e}' if row.differ else '–'} |"
        )


def bench(overrides: list[str]) -> None:
    whole = {}
    with tempfile.TemporaryDirectory() as scratch:
        for solver in ("direct", "auto"):
            places = [f"cache_dir={scratch}", f"output_dir={scratch}/{solver}"]
            command = [sys.executable, "-m", "elmbench", *overrides, f"solver={solver}", *places]
            whole[solver] = seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        store = Store(Path(scratch, "folds"))
        with on_cores(1):
            cases = load_study(compose_config(overrides)).cases
            rows = {case.dataset.title: time_fold(case) | agreement(case, store) for case in cases}
    print(f"\n## {overrides[0]}\n")
    if not rows:
        print("None of its datasets is present.")
        return
    show(pd.DataFrame(rows).T)
    ratio = whole["direct"] / whole["auto"]
    print(
        f"\nWhole run: {whole['direct']:.1f} s direct, {whole['auto']:.1f} s by default: {ratio:.1f}×.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", default="data")
    parser.add_argument("--experiment", nargs="+", default=["dropelm_uci", "dropelm_faces"])
    parser.add_argument("--quick", action="store_true", help="two folds of two small sets, in seconds")
    parser.add_argument("overrides", nargs="*", help="passed on to elmbench, such as dataset=iris")
    arguments = parser.parse_args()
    for experiment in arguments.experiment[: 1 if arguments.quick else None]:
        bench(
            [
                f"experiment={experiment}",
                f"data_dir={arguments.data_dir}",
                "cv.repeats=1",
                *(QUICK if arguments.quick else []),
                *arguments.overrides,
            ]
        )


if __name__ == "__main__":
    main()
