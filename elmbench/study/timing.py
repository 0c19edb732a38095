"""The time of one fit from scratch, with nothing shared and nothing else running (the paper's Table 5)."""

import statistics
import time
from typing import Any

from elmbench.core.arrays import Matrix
from elmbench.core.threads import on_cores
from elmbench.engine.model import Model
from elmbench.errors import UserError
from elmbench.settings.config import TimingConfig
from elmbench.study.models import definition_for
from elmbench.study.progress import Progress
from elmbench.study.records import Case
from elmbench.study.task import open_fold


def fit_once(case: Case, model: Model, timing: TimingConfig) -> Matrix:
    """Returns `Wᵀ` from the first split's training rows: the layer, the sums, any graph, and one solve."""
    defined = definition_for(model, case.settings, case.dataset)
    grid = next(defined.grid.by_all_but())
    for name in grid.axes.keys() & {"c", "lam", "p"}:
        grid = grid.with_values(name, getattr(timing, name))
    for _, network in defined.fitter.networks(open_fold(case.dataset, case.splits[0], case.settings), grid):
        return network.weights
    raise UserError(f"at timing.c={timing.c:g} the system is singular on {case.name}. Use a smaller value.")


def time_cases(cases: list[Case], timing: TimingConfig, progress: Progress) -> list[dict[str, Any]]:
    """Times each case's first split on one thread. The models take turns, so a drift in speed hits all alike."""
    progress.start([case for case in cases for _ in range(len(case.models) * timing.repeats)], 1, "fits")
    rows = []
    for case in cases:
        others = [name for name, model in case.models.items() if model.kind != "closed_form"]
        if others:
            raise UserError(f"experiment=timing times the closed-form models only. Leave out {others[0]}.")
        split = case.splits[0]
        seconds: dict[str, list[float]] = {name: [] for name in case.models}
        for _ in range(timing.repeats):
            for name, model in case.models.items():
                with on_cores(1):
                    start = time.perf_counter()
                    n_hidden = fit_once(case, model, timing).shape[1]
                    seconds[name].append(time.perf_counter() - start)
                progress.advance(case, seconds[name][-1])
        rows += [
            {"case": case.name, "model": name, "n_train": len(split.train), "n_hidden": n_hidden}
            | {"seconds": statistics.median(times), "fastest": min(times), "slowest": max(times)}
            for name, times in seconds.items()
        ]
    return rows
