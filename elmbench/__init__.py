"""A benchmark suite and library for Extreme Learning Machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# ruff: noqa: F401
if TYPE_CHECKING:  # for editors and type checkers, which don't run `__getattr__`
    from elmbench.api import compare
    from elmbench.data.reading import load_dataset
    from elmbench.engine.model import Model
    from elmbench.estimators.adaptive import AdaptiveELMClassifier, AdaptiveELMRegressor
    from elmbench.estimators.any_model import ModelClassifier, ModelRegressor
    from elmbench.estimators.elm import ELMClassifier, ELMClassifierCV, ELMRegressor, ELMRegressorCV
    from elmbench.estimators.orthogonal import OrthogonalELMClassifier
    from elmbench.estimators.rvfl import RVFLClassifier, RVFLClassifierCV, RVFLRegressor, RVFLRegressorCV

HOMES = {  # the public names, by the module that has them
    "api": ["compare"],
    "data.reading": ["load_dataset"],
    "engine.model": ["Model"],
    "estimators.adaptive": ["AdaptiveELMClassifier", "AdaptiveELMRegressor"],
    "estimators.any_model": ["ModelClassifier", "ModelRegressor"],
    "estimators.elm": ["ELMClassifier", "ELMClassifierCV", "ELMRegressor", "ELMRegressorCV"],
    "estimators.orthogonal": ["OrthogonalELMClassifier"],
    "estimators.rvfl": ["RVFLClassifier", "RVFLClassifierCV", "RVFLRegressor", "RVFLRegressorCV"],
}
__all__ = sorted(name for names in HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    """Imports each name on first use: the benchmark's workers have no need of scikit-learn."""
    for home, names in HOMES.items():
        if name in names:
            return getattr(import_module(f"elmbench.{home}"), name)
    raise AttributeError(f"module 'elmbench' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
