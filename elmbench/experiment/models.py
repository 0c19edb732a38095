"""Every kind of model, and the checks on a run's models."""

from elmbench.config import Config, GridConfig, ModelConfig
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment import closed_form, foreign, masked, orthogonal
from elmbench.experiment.fold import Kind
from elmbench.experiment.records import Point

KINDS: dict[str, Kind] = closed_form.KINDS | foreign.KINDS | masked.KINDS | orthogonal.KINDS


def kind_of(model: ModelConfig) -> str:
    return model.kind or ("sklearn" if model.estimator else "closed_form")


def grid_points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    """The model's grid, in the order of its predictions."""
    return KINDS[kind_of(model)].points(model, grid)


def complete_models(config: Config) -> None:
    """Names each model's kind, and adds OELM's ridge twin so that no table blames OELM for its layer."""
    if any(model.base == "oelm_ridge" for model in config.model.values()):
        config.model.setdefault("oelm_ridge", ModelConfig(title="Ridge ELM", kind="oelm_ridge"))
    for name, model in config.model.items():
        model.kind = kind_of(model)
        if model.kind not in KINDS:
            raise UserError(
                f"model {name} has the unknown kind '{model.kind}'. Choose from: {', '.join(KINDS)}."
            )


def check_model(name: str, model: ModelConfig, dataset: Dataset, balance_classes: bool) -> None:
    try:
        KINDS[kind_of(model)].check(model, dataset)
        if balance_classes and kind_of(model) == "sklearn":
            foreign.check_weights(model)
    except UserError as error:
        raise UserError(f"model {name}: {error}") from None
