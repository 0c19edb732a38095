"""Rough costs of a task. They order the tasks, fill the progress bar and size the pool.

The factors were fitted to times and peaks measured on one core, from Iris to 56,200 rows. They move no result.
"""

from collections.abc import Iterable

from elmbench.config import CrossValidationConfig, ModelConfig
from elmbench.core.arrays import BLOCK_ENTRIES
from elmbench.core.penalties.scatters import GRAPH_VARIANTS
from elmbench.core.solvers.basis import capacity
from elmbench.core.solvers.system import RIDGES
from elmbench.experiment.foreign import takes_kernel
from elmbench.experiment.models import grid_points, kind_of
from elmbench.experiment.orthogonal import KINDS as ORTHOGONAL
from elmbench.experiment.orthogonal import layer_shape
from elmbench.experiment.records import Case

FLOAT = 8
SCIKIT_LEARN = 100e6  # bytes that its import takes

Needs = dict[str, float]  # bytes, under the advice that would lower them


def task_seconds(case: Case, n_train: int, names: Iterable[str]) -> float:
    models = [case.models[name] for name in names]
    seconds = sum(_model_seconds(case, n_train, model) for model in models)
    if any(map(_is_radial, models)):
        units, n_features = min(n_train, case.settings.n_hidden), case.dataset.features.shape[1]
        graphs = n_train * any(model.penalty in GRAPH_VARIANTS for model in models)
        per_entry = 5e-11 * (units + n_features + 300) + 3e-11 * graphs
        seconds += len(case.settings.grid.width) * n_train * units * per_entry
    return seconds


def _is_radial(model: ModelConfig) -> bool:
    return not model.estimator and kind_of(model) not in ORTHOGONAL


def _model_seconds(case: Case, n_train: int, model: ModelConfig) -> float:
    grid, kind = case.settings.grid, kind_of(model)
    n_features, n_classes = case.dataset.features.shape[1], len(case.dataset.classes)
    units, points = min(n_train, case.settings.n_hidden), grid_points(model, grid)
    if model.estimator:
        each = 3e-3 + 4e-8 * n_train**2 if takes_kernel(model) else 0.05 + 1e-6 * n_train * n_features
        return len(points) * each
    if kind in ORTHOGONAL:
        return 0.02 + 4e-10 * min(n_train, 3 * n_features) ** 2 * n_features
    n_systems = len({(point.get("width"), point.get("r")) for point in points})
    if kind != "closed_form":
        passes = model.params.get("n_masks", 0) * 3e-11 * units + model.params.get("epochs", 0) * 4e-9
        n_masked = n_classes if model.params.get("method") == "dropconnect" else 1
        return n_systems * len(grid.p) * n_masked * (0.01 + passes * n_train * units)
    if case.settings.solver == "direct":
        return len(points) * (5e-5 + 1e-11 * units**3)
    return n_systems * (len(points) / n_systems) ** 0.3 * (3e-4 + 3.8e-8 * units**2 * n_classes**0.55)


def task_bytes(case: Case) -> Needs:
    """The peak of the case's largest task, beyond an idle worker."""
    settings, models = case.settings, case.models.values()
    n_train = max(len(split.train) for split in case.splits)
    n_test = max(len(split.test) for split in case.splits)
    n_rows, n_classes = n_train + n_test, len(case.dataset.classes)
    n_inputs, n_sigmoids = layer_shape(case.dataset)
    n_points = [len(grid_points(model, settings.grid)) for model in models]

    inputs = 2 * (case.dataset.features.size + n_rows * n_inputs)
    if any(kind_of(model) in ORTHOGONAL for model in models):
        inputs += n_sigmoids * (n_inputs + 2 * n_rows) + 4 * min(n_train, n_sigmoids) ** 2
        inputs += 42 * n_classes * (n_sigmoids + n_rows)
    layer, outputs = 0, sum(n_points) * n_test / 2
    if radial := list(filter(_is_radial, models)):
        units = min(n_train, settings.n_hidden)
        n_systems = len({model.penalty for model in radial} - {*RIDGES, None}) * len(settings.grid.r)
        if any(kind_of(model) == "masks" for model in radial):
            n_systems += len(settings.grid.p)
            outputs += 3 * BLOCK_ENTRIES + n_classes * max(n_points) * n_test
        layer = 2 * n_rows * units + (5 + 2 * n_systems) * units**2
        if any(model.drop for model in radial) and settings.solver == "auto":
            layer += 3 * capacity(units, n_classes - 1) * units * (n_classes - 1)
    kernels = [name for name, model in case.models.items() if takes_kernel(model)]
    foreign = SCIKIT_LEARN * any(model.estimator for model in models) + 3 * FLOAT * n_rows**2 * bool(kernels)
    fewer_inputs = "Lower image_size" if case.dataset.images else "Leave columns out with ignore="
    return {
        f"Lower n_hidden from {settings.n_hidden}": FLOAT * layer,
        fewer_inputs: FLOAT * inputs,
        "Give grid.c, grid.lam and grid.p fewer values": FLOAT * outputs,
        f"Take {' and '.join(kernels) or 'the scikit-learn estimators'} out of model=": foreign,
    }


def scoring_bytes(case: Case, cv: CrossValidationConfig) -> Needs:
    """The peak while the parent scores the case, which it does one model at a time."""
    n_rows = len(case.dataset.labels)
    n_points = max(len(grid_points(model, case.settings.grid)) for model in case.models.values())
    return {
        "Lower cv.repeats, or give the grid fewer values": n_points * n_rows * (2 * cv.repeats + 12),
        f"Lower cv.resamples from {cv.resamples}": 3 * cv.resamples * n_rows,
    }
