"""A benchmark suite and library for Extreme Learning Machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elmbench.api import compare
    from elmbench.engine.model import Model
    from elmbench.estimators import (
        AdaptiveELMClassifier,
        AdaptiveELMRegressor,
        ELMClassifier,
        ELMClassifierCV,
        ELMRegressor,
        ELMRegressorCV,
        ModelClassifier,
        ModelRegressor,
        OrthogonalELMClassifier,
        RVFLClassifier,
        RVFLClassifierCV,
        RVFLRegressor,
        RVFLRegressorCV,
    )
    from elmbench.winner.code import load_dataset

__all__ = [
    "AdaptiveELMClassifier",
    "AdaptiveELMRegressor",
    "ELMClassifier",
    "ELMClassifierCV",
    "ELMRegressor",
    "ELMRegressorCV",
    "Model",
    "ModelClassifier",
    "ModelRegressor",
    "OrthogonalELMClassifier",
    "RVFLClassifier",
    "RVFLClassifierCV",
    "RVFLRegressor",
    "RVFLRegressorCV",
    "compare",
    "load_dataset",
]
HOMES = {
    "Model": "engine.model",
    "compare": "api",
    "load_dataset": "winner.code",
}  # the others are estimators


def __getattr__(name: str) -> Any:
    """Imports each name on first use: the benchmark's workers have no need of scikit-learn."""
    if name in __all__:
        return getattr(import_module(f"elmbench.{HOMES.get(name, 'estimators')}"), name)
    raise AttributeError(f"module 'elmbench' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
