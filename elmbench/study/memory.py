"""The memory that a run needs, and how many workers fit in what it may use."""

from collections import defaultdict
from collections.abc import Hashable

import psutil

from elmbench.data.dataset import Dataset
from elmbench.engine.free_memory import FLOAT, GB, address_limit, class_bytes, free_bytes
from elmbench.errors import UserError
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.models import definition_for, fold_size
from elmbench.study.records import Case

IDLE_WORKER = 0.08 * GB  # Python, NumPy and SciPy
REPORT, REPORT_ADDRESSES = 0.12 * GB, 0.45 * GB  # pandas, Matplotlib and the figures
BLAS_BUFFERS = 0.07 * GB  # addresses that are reserved on first use, and mostly never touched

Needs = dict[str, float]  # bytes, under the advice that would lower them


def check_classes(dataset: Dataset, config: Config) -> None:
    """Raises if the classes alone need too much memory. Even the folds are planned with a column for each."""
    needs = _class_needs(dataset)
    if sum(needs.values()) > REPORT:  # otherwise the full estimate comes soon enough, and has better advice
        for left, which, _ in _limits(config):
            _refuse_above(left, which, dataset.name, needs)


def _class_needs(dataset: Dataset) -> Needs:
    n_classes = len(dataset.classes)
    advice = f"Merge some of its {n_classes:,} classes, pass task=regression if they are amounts"
    return {advice: class_bytes(len(dataset.labels), n_classes)}


def _limits(config: Config) -> list[tuple[float, str, float]]:
    """Returns the bytes left under each limit, the words for that, and what the report takes of them."""
    used = psutil.Process().memory_info()
    if config.memory_gb is None:
        room, which = free_bytes(), "are free"
    else:
        room, which = config.memory_gb * GB - used.rss, f"are left of memory_gb={config.memory_gb:g}"
    addresses = address_limit() - used.vms - BLAS_BUFFERS  # for each process, so fewer workers don't help
    return [(room, which, REPORT), (addresses, "are left under ulimit -v", REPORT_ADDRESSES)]


def workers_that_fit(cases: list[Case], wanted: int, config: Config) -> int:
    """Returns `wanted`, or fewer if that makes the largest case fit. Raises if not even one worker would."""
    fitting = {case: task_bytes(case) for case in cases}
    scoring = {case: scoring_bytes(case, config.cv) for case in cases}
    limits = _limits(config)
    for left, which, report in limits:
        for case, needs in fitting.items():
            _refuse_above(left, which, case.name, needs)
        _refuse_above(left, which, "the report", {"": report})
        for case, needs in scoring.items():
            _refuse_above(left, which, f"scoring {case.name}", needs, report)
    room = limits[0][0]
    largest = max((sum(needs.values()) for needs in fitting.values()), default=0)
    if len(cases) > 1:  # one case is scored while the others are fitted
        room -= max(sum(needs.values()) for needs in scoring.values())
    return max(1, min(wanted, int(room / (largest + IDLE_WORKER))))


def task_bytes(case: Case) -> Needs:
    """Estimates the peak of the case's largest task. Only one layer's work is in memory at a time."""
    n_train, n_test = (max(len(getattr(split, part)) for split in case.splits) for part in ("train", "test"))
    size, n_points = fold_size(case.dataset, n_train, n_test), 0
    by_layer: dict[Hashable, dict[str, float]] = defaultdict(dict)
    for name, model in case.models.items():
        defined = definition_for(model, case.settings, case.dataset)
        n_points += len(defined.grid)
        for key, part in defined.fitter.by_layer(defined.grid):
            # A sweep holds the outputs of every `c` at once, and some copies of them.
            outputs = 4 * len(part.axes.get("c", [1])) * size.n_outputs * n_test
            by_layer[key][name] = defined.fitter.entries(size, part) + outputs
    key, largest = max(by_layer.items(), key=lambda item: max(item[1].values()), default=(None, {"": 0.0}))
    fewer_inputs = "Lower image_size" if case.dataset.images else "Leave columns out with ignore="
    advice = {"rbf": f"Lower n_hidden from {case.settings.n_hidden}", "oelm": fewer_inputs}
    source = key[0] if isinstance(key, tuple) else ""
    needs: Needs = defaultdict(float, _class_needs(case.dataset))
    needs[advice.get(source, f"Take {' and '.join(largest)} out of model=")] += FLOAT * max(largest.values())
    needs[fewer_inputs] += 2 * FLOAT * (case.dataset.features.size + (n_train + n_test) * size.n_features)
    needs["Give the models' grids fewer values"] = n_points * n_test * 2 * _answer_bytes(case)
    return needs


def scoring_bytes(case: Case, cv: CrossValidationConfig) -> Needs:
    """Estimates the peak while the main process scores the case, which it does one model at a time."""
    grids = (definition_for(model, case.settings, case.dataset).grid for model in case.models.values())
    n_rows, n_points = len(case.dataset.labels), max(map(len, grids), default=0)
    each = 12 + _answer_bytes(case) * len({split.repeat for split in case.splits})
    return _class_needs(case.dataset) | {
        "Lower cv.repeats, or give the grid fewer values": n_points * n_rows * each,
        f"Lower cv.resamples from {cv.resamples}": 3 * cv.resamples * n_rows,
    }


def _answer_bytes(case: Case) -> int:
    """Returns the size of one point's answer to one row."""
    outputs = 4 * len(case.dataset.classes) if case.settings.keep_outputs else 0
    return FLOAT if case.dataset.is_regression else 2 + outputs


def _refuse_above(left: float, which: str, what: str, needs: Needs, besides: float = 0) -> None:
    if (need := sum(needs.values()) + besides) > left:
        advice = max(needs, key=needs.__getitem__)
        raise UserError(
            f"{what} needs about {need / GB:.2f} GB, and {max(left, 0) / GB:.2f} GB {which}. "
            f"{f'{advice}, or give' if advice else 'Give'} the run more memory."
        )
