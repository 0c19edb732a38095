"""From settings and datasets to the cases of a run. Whatever can't work is refused here, before any fit."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import resolve_scale
from elmbench.engine.metrics import METRICS
from elmbench.engine.model import Model
from elmbench.errors import UserError
from elmbench.settings.config import Config
from elmbench.study.memory import check_classes
from elmbench.study.models import fold_size, grid_points, runs_on
from elmbench.study.protocols import checked_splits, small_class_notes, units_of
from elmbench.study.records import Case, FitSettings
from elmbench.study.unused import refuse_unused_on

IMBALANCED = 0.8  # the largest class's share of the rows, above which accuracy misleads
TREE_OVERHEAD = 20  # growing a tree takes as long as searching so many more columns would


def plan_cases(config: Config, datasets: list[Dataset]) -> list[Case]:
    metric = resolve_metric(config, datasets)
    return [case for dataset in datasets for case in dataset_cases(config, dataset, metric)]


def resolve_metric(config: Config, datasets: list[Dataset]) -> str:
    """Returns the one metric of a run, so that its scores can be ranked and averaged across datasets."""
    examples = {
        "regression" if dataset.is_regression else "classification": dataset.name for dataset in datasets
    }
    if len(examples) > 1:
        raise UserError(
            f"{examples['regression']} has a numeric target and {examples['classification']} has classes, "
            "so no metric suits both. Run them apart, or pass task=classification or task=regression."
        )
    if config.metric == "auto":
        if "regression" in examples:
            return "r2"
        return "balanced_accuracy" if any(map(is_imbalanced, datasets)) else "accuracy"
    for task, name in examples.items():
        suitable = [metric for metric in METRICS if METRICS[metric].task == task]
        if config.metric not in suitable:
            raise UserError(
                f"metric={config.metric} doesn't suit {name}, which is read as {task}. "
                f"Choose from {', '.join(suitable)}, or set task=."
            )
    return config.metric


def is_imbalanced(dataset: Dataset) -> bool:
    """Counts only for the user's own data, since a benchmark set keeps the metric of its published scores."""
    return dataset.is_own and np.bincount(dataset.labels).max() > IMBALANCED * len(dataset.labels)


def dataset_cases(config: Config, dataset: Dataset, metric: str) -> Iterator[Case]:
    """Yields a case for each scale, size of the training part and level of noise."""
    refuse_unused_on(dataset, config)
    check_classes(dataset, config)
    scales = list(dict.fromkeys(resolve_scale(scale, dataset) for scale in config.scales))
    settings = fit_settings(config, dataset, metric, scales[0])
    notes = [] if config.cv.train_per_class else small_class_notes(dataset, config.cv.folds)
    models = models_for(dataset, config, settings, notes)
    if config.metric == "auto" and metric == "balanced_accuracy" and is_imbalanced(dataset):
        notes.append(
            f"the metric is balanced accuracy, since one class has over {IMBALANCED:.0%} of the rows"
        )

    units = units_of(dataset, config)
    sizes: list[int | None] = [*sorted(set(config.cv.train_per_class))] or [None]
    splits = {size: checked_splits(dataset, units, config, size, metric, notes) for size in sizes}
    limits = (config.cv.given_splits and config.cv.given_splits_only_above) or {}
    published_only = frozenset(name for name, most in limits.items() if len(dataset.labels) > most)
    fewer_splits = published_only, frozenset(config.cv.one_repeat_for), unsearched(models, dataset, config)
    axes: list[list] = [scales, sizes, config.label_noise, config.feature_noise]
    for scale, size, label_noise, feature_noise in product(*axes):
        parts = scale, str(size), f"labels-{label_noise:g}", f"features-{feature_noise:g}"
        name = "/".join([dataset.name, *(part for part, axis in zip(parts, axes, strict=True) if axis[1:])])
        own = replace(settings, scale=scale, label_noise=label_noise, feature_noise=feature_noise)
        yield Case(name, dataset, own, models, splits[size], units, size, metric, notes, *fewer_splits)


def unsearched(models: dict[str, Model], dataset: Dataset, config: Config) -> frozenset[str]:
    """Returns the models that learn nothing from the folds of a given split. Error bars may need those folds."""
    is_spared = config.cv.enough_tested and dataset.test_rows is not None and not dataset.is_regression
    return frozenset(
        name for name in models if is_spared and len(grid_points(models[name], config.grid)) == 1
    )


def fit_settings(config: Config, dataset: Dataset, metric: str, scale: str) -> FitSettings:
    """Returns the settings of the dataset's fits, without noise."""
    suits_weights = metric != "accuracy" and not dataset.is_regression
    return FitSettings(
        grid=config.grid,
        scale=scale,
        balance_classes=suits_weights if config.class_weight == "auto" else config.class_weight == "balanced",
        n_hidden=config.n_hidden,
        neighbours=config.neighbours,
        solver=config.solver,
        seed=config.seed,
        keep_outputs=METRICS[metric].needs == "outputs" or is_about_a_rare_class(dataset, metric),
    )


def is_about_a_rare_class(dataset: Dataset, metric: str) -> bool:
    """Returns whether the run also scores sensitivity, specificity, F1 and AUC, as papers that report G-mean do."""
    return metric == "g_mean" and len(dataset.classes) == 2


def models_for(dataset: Dataset, config: Config, settings: FitSettings, notes: list[str]) -> dict[str, Model]:
    """Returns the models that run on the dataset, and adds a note on those that can't."""
    models = config.model
    wanted = [
        name for name, model in models.items() if model.only_on is None or dataset.name in model.only_on
    ]
    if left_out := [name for name in wanted if not runs_on(name, models[name], dataset, settings)]:
        names = ", ".join(left_out)
        if len(left_out) == len(models):
            raise UserError(f"{dataset.name} has a numeric target, and {names} can only predict classes.")
        notes.append(f"left out the models that can only predict classes: {names}")
    kept = {name: models[name] for name in wanted if name not in left_out}
    return without_slow_trees(kept, dataset, config, notes)


def without_slow_trees(
    models: dict[str, Model], dataset: Dataset, config: Config, notes: list[str]
) -> dict[str, Model]:
    """Leaves out boosted trees where they would take several times as long as the adaptive ELM, and adds a note."""
    slow = [name for name in models if models[name].kind in ("trees", "blend") and name != config.focus]
    if not (0 < len(slow) < len(models) and tree_work(dataset) > (config.most_tree_work or np.inf)):
        return models
    notes.append(
        f"left out {' and '.join(slow)}, since trees are slow on so many columns or classes. "
        "most_tree_work=null keeps them"
    )
    return {name: model for name, model in models.items() if name not in slow}


def tree_work(dataset: Dataset) -> int:
    """Returns the columns that a round of boosting searches. Beyond two classes, it grows a tree for each."""
    size = fold_size(dataset, 0, 0)
    return (size.n_features + TREE_OVERHEAD) * (size.n_outputs if size.n_outputs > 2 else 1)
