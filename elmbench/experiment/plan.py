"""From settings and datasets to the cases of a run. Whatever can't work is refused here, before any fit."""

from elmbench.config import Config
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.models import check_model
from elmbench.experiment.records import Case, FitSettings
from elmbench.experiment.scaling import resolve_scale
from elmbench.experiment.splits import check_splittable, inner_splits, outer_splits, units_of


def plan_cases(config: Config, datasets: list[Dataset]) -> list[Case]:
    return [case for dataset in datasets for case in dataset_cases(config, dataset)]


def dataset_cases(config: Config, dataset: Dataset) -> list[Case]:
    models = {
        name: model
        for name, model in config.model.items()
        if model.only_on is None or dataset.name in model.only_on
    }
    for name, model in models.items():
        check_model(name, model, dataset, config.balances_classes)
    units = units_of(dataset, config.cv.keep_identical_together)
    sizes: list[int | None] = [*sorted(set(config.cv.train_per_class))] or [None]
    scales = list(dict.fromkeys(resolve_scale(scale, dataset) for scale in config.scales))

    splits = {}
    for size in sizes:
        check_splittable(dataset, units, config.cv.folds, size)
        splits[size] = list(outer_splits(dataset.labels, units, config.cv, size, config.seed))
        if config.nested:
            for outer in tuple(splits[size]):
                splits[size] += inner_splits(outer, dataset.labels, units, config.cv.inner_folds, config.seed)
        if not all(len(split.train) and len(split.test) for split in splits[size]):
            raise UserError(f"{dataset.name} has too few groups or distinct rows: a split would be empty.")

    cases = []
    for scale in scales:
        settings = FitSettings(
            grid=config.grid,
            scale=scale,
            balance_classes=config.balances_classes,
            n_hidden=config.n_hidden,
            neighbours=config.neighbours,
            solver=config.solver,
            seed=config.seed,
        )
        for size in sizes:
            name = (
                dataset.name
                + (f"/{scale}" if len(scales) > 1 else "")
                + (f"/{size}" if len(sizes) > 1 else "")
            )
            cases.append(Case(name, dataset, settings, models, splits[size], units, size))
    return cases
