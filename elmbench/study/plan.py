"""From settings and datasets to the cases of a run. Whatever can't work is refused here, before any fit."""

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import resolve_scale
from elmbench.engine.metrics import METRICS
from elmbench.errors import UserError
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.models import applies_to, check_model
from elmbench.study.protocols import (
    check_splittable,
    list_splits,
    protocol_of,
    small_class_notes,
    units_of,
)
from elmbench.study.records import Case, FitSettings

IMBALANCED = 0.8  # the largest class's share of the rows, above which accuracy misleads


def plan_cases(config: Config, datasets: list[Dataset]) -> list[Case]:
    metric = resolve_metric(config, datasets)
    return [case for dataset in datasets for case in dataset_cases(config, dataset, metric)]


def resolve_metric(config: Config, datasets: list[Dataset]) -> str:
    """The one metric of a run, so that its scores can be ranked and averaged across datasets."""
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
    """Only of the user's own data: a benchmark set keeps the metric that its published scores have."""
    return dataset.is_own and np.bincount(dataset.labels).max() > IMBALANCED * len(dataset.labels)


def dataset_cases(config: Config, dataset: Dataset, metric: str) -> list[Case]:
    refuse_unused_settings(config, dataset)
    weighs_classes = config.class_weight == "balanced"
    if config.class_weight == "auto":
        weighs_classes = metric != "accuracy" and not dataset.is_regression
    scales = list(dict.fromkeys(resolve_scale(scale, dataset) for scale in config.scales))
    settings = [
        FitSettings(
            grid=config.grid,
            scale=scale,
            balance_classes=weighs_classes,
            n_hidden=config.n_hidden,
            neighbours=config.neighbours,
            solver=config.solver,
            seed=config.seed,
            keep_outputs=METRICS[metric].needs == "outputs",
        )
        for scale in scales
    ]
    models = {
        name: model
        for name, model in config.model.items()
        if model.only_on is None or dataset.name in model.only_on
    }
    notes = [] if config.cv.train_per_class else small_class_notes(dataset, config.cv.folds)
    if left_out := [name for name, model in models.items() if not applies_to(model, dataset)]:
        if len(left_out) == len(config.model):
            raise UserError(
                f"{dataset.name} has a numeric target, and {', '.join(left_out)} can only predict classes."
            )
        notes.append(f"left out the models that can only predict classes: {', '.join(left_out)}")
        models = {name: model for name, model in models.items() if name not in left_out}
    if config.metric == "auto" and metric == "balanced_accuracy" and is_imbalanced(dataset):
        notes.append(
            f"the metric is balanced accuracy, since one class has over {IMBALANCED:.0%} of the rows"
        )
    for name, model in models.items():
        check_model(name, model, dataset, settings[0])

    units = units_of(dataset, config)
    sizes: list[int | None] = [*sorted(set(config.cv.train_per_class))] or [None]
    splits = {}
    for size in sizes:
        check_splittable(dataset, units, config.cv.folds, size)
        splits[size] = list_splits(dataset, units, config, size)
        if not all(len(split.train) and len(split.test) for split in splits[size]):
            raise UserError(f"{dataset.name} has too few groups or distinct rows: a split would be empty.")
        tested = (dataset.labels[split.test] for split in splits[size] if split.inner is None)
        if metric == "roc_auc" and not any(map(np.ptp, tested)):
            raise UserError(
                f"{dataset.name}: no test part has two classes for roc_auc to rank. Use another metric."
            )

    limits = (config.cv.given_splits and config.cv.given_splits_only_above) or {}
    published_only = frozenset(name for name, most in limits.items() if len(dataset.labels) > most)
    cases = []
    for setting in settings:
        for size in sizes:
            name = dataset.name + (f"/{setting.scale}" if len(scales) > 1 else "")
            name += f"/{size}" if len(sizes) > 1 else ""
            protocol = protocol_of(dataset, size)
            cases.append(
                Case(
                    name,
                    dataset,
                    setting,
                    models,
                    splits[size],
                    units,
                    size,
                    metric,
                    protocol,
                    notes,
                    published_only,
                )
            )
    return cases


def refuse_unused_settings(config: Config, dataset: Dataset) -> None:
    cv, default = config.cv, CrossValidationConfig()
    is_split, has_order = dataset.test_rows is not None, dataset.order is not None
    how = f"{dataset.name} is split {'as given' if is_split else 'by time'}"
    is_fixed, is_few = is_split or has_order, bool(cv.train_per_class)
    groups = dataset.schema.options.get("groups") if dataset.schema else config.groups
    no_classes = f"{dataset.name} has a numeric target"
    unused = [
        (
            "nested",
            config.nested and is_fixed,
            f"{how}, and its point is chosen without the test rows already",
        ),
        ("cv.train_per_class", is_few and is_fixed, how),
        ("cv.given_splits", cv.given_splits and is_fixed, how),
        ("cv.keep_identical_together", not cv.keep_identical_together and has_order, how),
        ("groups", groups not in (None, "null") and has_order, f"{dataset.name} is split by time"),
        ("cv.train_per_class", is_few and dataset.is_regression, no_classes),
        ("class_weight", config.class_weight == "balanced" and dataset.is_regression, no_classes),
        ("cv.folds", cv.folds != default.folds and is_few, "cv.train_per_class replaces the folds"),
        (
            "cv.inner_folds",
            cv.inner_folds != default.inner_folds and not config.nested,
            f"{how}, and cv.folds sets the folds that choose its point" if is_fixed else "nested is false",
        ),
    ]
    for key, is_unused, reason in unused:
        if is_unused:
            raise UserError(f"{key} would have no effect, because {reason}. Leave it out.")
