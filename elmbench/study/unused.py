"""Refusing settings that would have no effect.

A setting that the user gives must reach some model. One that a config file gives to many models need not.
"""

from collections.abc import Collection, Sequence

from elmbench.data.dataset import Dataset
from elmbench.engine.definition import Definition, define
from elmbench.errors import UserError, check_known
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.models import completed_models, shared_values

FOR_SCORING = ("nested", "focus", "headline", "label_noise", "feature_noise")
GIVEN_ONLY = "cv.given_splits_only_above"
SETTINGS = {"n_hidden": "n_hidden", "n_neighbors": "neighbours"}  # the setting behind each argument

Verdict = tuple[str, bool, str]  # a setting, whether it is given to no effect, and why it would have none


def refuse_unused(runs: Sequence[tuple[Config, Collection[str]]]) -> None:
    """Raises for a key that is given to these runs, and that has no effect in any of them."""
    for key in dict.fromkeys(key for _, given in runs for key in given):
        reasons = [_why_unused(config, key) for config, given in runs if key in given]
        if all(reasons):
            raise UserError(f"{key} would have no effect, because {reasons[0]}.")


def _why_unused(config: Config, key: str) -> str | None:
    if key in FOR_SCORING and config.timing is not None:
        return "a timing run scores nothing. Leave it out"
    if key == "resume" and not config.cache:
        return "cache=false keeps no folds. Leave it out"
    if key == "cv.one_repeat_for":
        check_known("model of this run", config.cv.one_repeat_for, config.model)
    if key.startswith(GIVEN_ONLY):
        check_known("model of this run", key.split(".", 2)[2:], config.model)
        return None if config.cv.given_splits else "cv.given_splits is false. Leave it out"
    if key.partition(".")[0] not in ("grid", "solver", *SETTINGS.values()):
        return None
    return _why_no_model_takes(config, key)


def _why_no_model_takes(config: Config, key: str) -> str | None:
    shared = shared_values(config.grid, config.n_hidden, config.neighbours)
    definitions = {name: define(model, shared) for name, model in completed_models(config).items()}
    if any(key in _keys_taken(definition) for definition in definitions.values()):
        return None
    argument = "n_neighbors" if key == "neighbours" else key.removeprefix("grid.")
    for name, definition in definitions.items():
        if argument in definition.fitter.arguments():
            return f"no model of this run takes it. Set model.{name}.grid.{argument} instead"
    return "no model of this run takes it. Leave it out"


def _keys_taken(definition: Definition) -> set[str]:
    """Returns the settings of the run that reach a model. `grid.c` counts for `grid` too."""
    keys = {SETTINGS.get(argument, f"grid.{argument}") for argument in definition.shared}
    keys |= {key.partition(".")[0] for key in keys}
    return keys | {"solver"} if definition.fitter.has_shortcuts else keys


def refuse_unused_on(dataset: Dataset, config: Config) -> None:
    """Raises for a setting that the dataset's target, or its way of being split, leaves without effect."""
    for key, is_unused, reason in [*_rules_for_splits(dataset, config), *_rules_for_values(dataset, config)]:
        if is_unused:
            raise UserError(f"{key} would have no effect, because {reason}. Leave it out.")


def _rules_for_splits(dataset: Dataset, config: Config) -> list[Verdict]:
    cv, default = config.cv, CrossValidationConfig()
    is_split, has_order = dataset.test_rows is not None, dataset.order is not None
    how = f"{dataset.name} is split {'as given' if is_split else 'by time'}"
    is_fixed, is_few = is_split or has_order, bool(cv.train_per_class)
    groups = dataset.schema.options.get("groups") if dataset.schema else config.groups
    not_nested = (
        f"{how}, and cv.folds sets the folds that choose its candidate" if is_fixed else "nested is false"
    )
    return [
        ("nested", config.nested and is_fixed, f"{how}, and its candidate is chosen without the test rows"),
        ("cv.train_per_class", is_few and is_fixed, how),
        ("cv.given_splits", cv.given_splits and is_fixed, how),
        ("cv.keep_identical_together", not (cv.keep_identical_together or is_split) and has_order, how),
        ("groups", groups not in (None, "null") and has_order, f"{dataset.name} is split by time"),
        ("cv.folds", cv.folds != default.folds and is_few, "cv.train_per_class replaces the folds"),
        ("cv.inner_folds", cv.inner_folds != default.inner_folds and not config.nested, not_nested),
    ]


def _rules_for_values(dataset: Dataset, config: Config) -> list[Verdict]:
    no_classes = f"{dataset.name} has a numeric target"
    has_numbers = len(dataset.numeric) > 0
    return [
        ("cv.train_per_class", bool(config.cv.train_per_class) and dataset.is_regression, no_classes),
        ("class_weight", config.class_weight == "balanced" and dataset.is_regression, no_classes),
        ("label_noise", any(config.label_noise) and dataset.is_regression, no_classes),
        (
            "feature_noise",
            any(config.feature_noise) and not has_numbers,
            "every feature is a category or a text",
        ),
    ]
