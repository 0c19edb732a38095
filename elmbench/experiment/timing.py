"""The time of one fit from scratch, with nothing shared and nothing else running (the paper's Table 5)."""

import statistics
import time
from collections.abc import Callable
from typing import Any

from elmbench.config import ModelConfig, TimingConfig
from elmbench.core.arrays import Matrix
from elmbench.core.solvers.system import solve_point, variant_system
from elmbench.core.training import signs
from elmbench.errors import UserError
from elmbench.experiment.closed_form import plain_weights, variant_of
from elmbench.experiment.fold import Fold
from elmbench.experiment.models import kind_of
from elmbench.experiment.records import Case
from elmbench.experiment.task import thread_pools


def fit_once(fold: Fold, model: ModelConfig, c: float, lam: float, p: float) -> Matrix:
    """`W` from the training rows: the layer, the sums, any graph, and one solve."""
    width, r = fold.settings.grid.width[0], fold.settings.grid.r[0]
    to_signs = signs(fold.n_classes)
    if model.penalty == "elm" and not model.drop:
        return plain_weights(fold, width, to_signs)
    train = fold.training_set(width)
    system = variant_system(variant_of(model), train, r)
    return solve_point(system, train.moments.class_sums @ to_signs, c, lam if model.drop else 0.0, p)


def time_models(cases: list[Case], timing: TimingConfig, advance: Callable[[], None]) -> list[dict[str, Any]]:
    """On each case's first split, on one thread. The models take turns, so a drift in speed hits all alike."""
    rows = []
    for case in cases:
        others = [name for name, model in case.models.items() if kind_of(model) != "closed_form"]
        if others:
            raise UserError(f"experiment=timing times the closed-form models only. Leave out {others[0]}.")
        split = case.splits[0]
        seconds: dict[str, list[float]] = {name: [] for name in case.models}
        for repeat in range(timing.repeats):
            for position, (name, model) in enumerate(case.models.items(), 1):
                fold = Fold(case.dataset, split, case.settings)
                with thread_pools().limit(limits=1):
                    start = time.perf_counter()
                    n_hidden = len(fit_once(fold, model, timing.c, timing.lam, timing.p))
                    seconds[name].append(time.perf_counter() - start)
                if (repeat * len(case.models) + position) % timing.repeats == 0:
                    advance()
        rows += [
            {"case": case.name, "model": name, "n_train": len(split.train), "n_hidden": n_hidden}
            | {"seconds": statistics.median(times), "fastest": min(times), "slowest": max(times)}
            for name, times in seconds.items()
        ]
    return rows
