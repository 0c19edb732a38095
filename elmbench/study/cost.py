"""Rough costs of a task. They order the tasks, fill the progress bar and size the pool, and move no result."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache

from elmbench.engine.models import Costs
from elmbench.settings.config import CrossValidationConfig
from elmbench.study.models import definition_for, fold_size
from elmbench.study.records import Case

FLOAT = 8

Needs = dict[str, float]  # bytes, under the advice that would lower them


@lru_cache(maxsize=256)
def model_costs(
    case: Case, name: str, n_train: int, n_test: int, point: int | None = None
) -> dict[Hashable, Costs]:
    """By layer, for the whole grid or for one point."""
    defined = definition_for(case.models[name], case.settings, case.dataset)
    size = fold_size(case.dataset, n_train, n_test)
    costs: dict[Hashable, Costs] = defaultdict(dict)
    for key, part in defined.model.by_layer(defined.grid if point is None else defined.grid.at(point)):
        costs[key] |= defined.model.costs(size, part, case.settings.solver)
    return costs


def task_seconds(
    case: Case, n_train: int, names: Iterable[str], chosen: Mapping[str, int] | None = None
) -> float:
    """Work that several models share counts once."""
    n_train = int(float(f"{n_train:.2g}"))  # so that a case's folds share the estimate
    pieces: Costs = {}
    for name in names:
        for costs in model_costs(case, name, n_train, n_train // 4, (chosen or {}).get(name)).values():
            pieces |= costs
    return sum(cost.seconds for cost in pieces.values())


def task_bytes(case: Case) -> Needs:
    """The peak of the case's largest task, beyond an idle worker. One layer's work is in memory at a time."""
    n_train, n_test = (max(len(getattr(split, part)) for split in case.splits) for part in ("train", "test"))
    pieces: dict[Hashable, Costs] = defaultdict(dict)
    users: dict[Hashable, list[str]] = defaultdict(list)
    for name in case.models:
        for key, costs in model_costs(case, name, n_train, n_test).items():
            pieces[key] |= costs
            users[key].append(name)
    entries = {key: sum(cost.entries for cost in costs.values()) for key, costs in pieces.items()}
    largest = max(entries, key=entries.__getitem__, default=None)
    n_inputs = fold_size(case.dataset, n_train, n_test).n_features
    fewer_inputs = "Lower image_size" if case.dataset.images else "Leave columns out with ignore="
    source = largest[0] if isinstance(largest, tuple) else None
    smaller_layer = {"rbf": f"Lower n_hidden from {case.settings.n_hidden}", "oelm": fewer_inputs}.get(
        str(source), f"Take {' and '.join(users[largest])} out of model="
    )
    needs: Needs = defaultdict(float)
    needs[smaller_layer] += FLOAT * entries.get(largest, 0)
    needs[fewer_inputs] += 2 * FLOAT * (case.dataset.features.size + (n_train + n_test) * n_inputs)
    needs["Give the models' grids fewer values"] = sum(_n_points(case)) * n_test * 2 * _answer_bytes(case)
    return dict(needs)


def scoring_bytes(case: Case, cv: CrossValidationConfig) -> Needs:
    """The peak while the parent scores the case, which it does one model at a time."""
    n_rows, each = (
        len(case.dataset.labels),
        _answer_bytes(case) * len({split.repeat for split in case.splits}),
    )
    return {
        "Lower cv.repeats, or give the grid fewer values": max(_n_points(case), default=0)
        * n_rows
        * (each + 12),
        f"Lower cv.resamples from {cv.resamples}": 3 * cv.resamples * n_rows,
    }


def _n_points(case: Case) -> list[int]:
    return [len(definition_for(model, case.settings, case.dataset).grid) for model in case.models.values()]


def _answer_bytes(case: Case) -> int:
    """Of one point's answer to one row."""
    if case.dataset.is_regression:
        return FLOAT
    return 2 + 4 * len(case.dataset.classes) * case.settings.keep_outputs
