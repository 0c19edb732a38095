"""Rough costs of a task. They order the tasks, fill the progress bar and size the pool."""

from collections.abc import Iterable

from elmbench.experiment.models import grid_points
from elmbench.experiment.records import Case, Split


def task_seconds(case: Case, split: Split, models: Iterable[str]) -> float:
    n_rows = len(split.train)
    units = min(n_rows, case.settings.n_hidden)
    n_points = sum(len(grid_points(case.models[name], case.settings.grid)) for name in models)
    return 0.01 + 4e-10 * n_rows * units**2 + n_points * (1e-5 + 5e-10 * units**2)


def task_bytes(case: Case) -> float:
    n_rows, n_features = case.dataset.features.shape
    units = min(n_rows, case.settings.n_hidden)
    return 8 * (4 * n_rows * n_features + 3 * n_rows * units + 16 * units**2)
