"""One task: every model's grid on one split."""

from collections import defaultdict
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from elmbench.config import ModelConfig
from elmbench.data.dataset import Dataset
from elmbench.experiment.fold import Details, Fold
from elmbench.experiment.models import KINDS, grid_points, kind_of
from elmbench.experiment.records import FAILED, Fit, FitSettings, Split


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit_split(
    dataset: Dataset, split: Split, settings: FitSettings, models: dict[str, ModelConfig]
) -> dict[str, Fit | str]:
    """Each model's fit, or the reason why it has none. One BLAS thread, so that `n_jobs` changes no digit."""
    points = {name: grid_points(model, settings.grid) for name, model in models.items()}
    by_width: dict[float | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for name in models:
        for row, point in enumerate(points[name]):
            by_width[point.get("width")][name].append(row)

    smallest = np.min_scalar_type(-len(dataset.classes))
    predictions = {name: np.empty((len(points[name]), len(split.test)), smallest) for name in models}
    seconds = dict.fromkeys(models, 0.0)
    details: dict[str, Details] = {}
    reasons: dict[str, str] = {}
    with thread_pools().limit(limits=1):
        for rows_of in by_width.values():
            fold = Fold(dataset, split, settings)  # one layer's work is in memory at a time
            for name, rows in rows_of.items():
                if name in reasons:
                    continue
                model = models[name]
                fit = partial(KINDS[kind_of(model)].fit, fold, model, [points[name][row] for row in rows])
                try:
                    predictions[name][rows], details[name] = fold.shared(("model", name), fit)
                    seconds[name] += fold.seconds(("model", name))
                except Exception as error:  # a user's model may raise anything, and the others go on
                    reasons[name] = " ".join(f"{type(error).__name__}: {error}".split())
    for name in models.keys() - reasons.keys():
        if (predictions[name] == FAILED).all():
            reasons[name] = "no grid point could be solved: the system is singular or not finite"
    return {
        name: reasons.get(name) or Fit(predictions[name], seconds[name], details[name]) for name in models
    }
