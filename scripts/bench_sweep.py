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
from elmbench.cli.study import load_study
from elmbench.config import ModelConfig
from elmbench.experiment import closed_form
from elmbench.experiment.fold import Fold
from elmbench.experiment.records import Case, Point
from elmbench.experiment.store import Store
from elmbench.experiment.task import thread_pools
from elmbench.experiment.timing import fit_once


def seconds(work, *arguments, **keywords) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def with_solver(case: Case, solver: str) -> Case:
    return replace(case, settings=replace(case.settings, solver=solver))


def grid(case: Case, model: ModelConfig) -> list[Point]:
    return closed_form.points(model, case.settings.grid)


def refit(fold: Fold, model: ModelConfig, point: Point) -> np.ndarray:
    """The test outputs of one grid point, by one direct solve."""
    weights = fit_once(fold, model, point.get("c", 1.0), point.get("lam", 0.0), point.get("p", 1.0))
    return fold.test_hidden(point["width"]) @ weights


def time_fold(case: Case) -> dict[str, float]:
    """The work that both solvers share, each one's sweep, and refitting every point from scratch."""
    split, (width,), (r,) = case.splits[0], case.settings.grid.width, case.settings.grid.r
    swept = [model for name, model in case.models.items() if name != "elm"]
    fold = Fold(case.dataset, split, case.settings)
    times = {"shared": seconds(closed_form.fit, fold, case.models["elm"], grid(case, case.models["elm"]))}
    for model in swept:
        times["shared"] += seconds(closed_form.shared_system, fold, model, width, r)
    for solver in ("direct", "auto"):
        fold.settings = replace(case.settings, solver=solver)
        times[solver] = sum(seconds(closed_form.fit, fold, model, grid(case, model)) for model in swept)
    times["scratch"] = 0.0
    for model in case.models.values():
        points = grid(case, model)
        sample = seconds(refit, Fold(case.dataset, split, case.settings), model, points[len(points) // 2])
        times["scratch"] += sample * len(points)
    return times


def agreement(case: Case, store: Store) -> dict[str, float]:
    fast, direct = with_solver(case, "auto"), with_solver(case, "direct")
    total, margins = 0, []
    for split in case.splits:
        fold = Fold(case.dataset, split, case.settings)
        for name, model in case.models.items():
            ours, theirs = (store.load(side, split, name).predictions for side in (fast, direct))
            total += ours.size
            for point in np.flatnonzero((ours != theirs).any(axis=1)):
                outputs = refit(fold, model, grid(case, model)[point])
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
        with thread_pools().limit(limits=1):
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
    parser.add_argument("overrides", nargs="*", help="passed on to elmbench, such as dataset=iris")
    arguments = parser.parse_args()
    for experiment in arguments.experiment:
        bench(
            [
                f"experiment={experiment}",
                f"data_dir={arguments.data_dir}",
                "cv.repeats=1",
                *arguments.overrides,
            ]
        )


if __name__ == "__main__":
    main()
