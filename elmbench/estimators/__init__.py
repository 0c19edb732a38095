"""The models as scikit-learn estimators."""

from elmbench.estimators.adaptive import AdaptiveELMClassifier, AdaptiveELMRegressor
from elmbench.estimators.any_model import ModelClassifier, ModelRegressor
from elmbench.estimators.elm import ELMClassifier, ELMClassifierCV, ELMRegressor, ELMRegressorCV
from elmbench.estimators.orthogonal import OrthogonalELMClassifier
from elmbench.estimators.rvfl import RVFLClassifier, RVFLClassifierCV, RVFLRegressor, RVFLRegressorCV

__all__ = [
    "AdaptiveELMClassifier",
    "AdaptiveELMRegressor",
    "ELMClassifier",
    "ELMClassifierCV",
    "ELMRegressor",
    "ELMRegressorCV",
    "ModelClassifier",
    "ModelRegressor",
    "OrthogonalELMClassifier",
    "RVFLClassifier",
    "RVFLClassifierCV",
    "RVFLRegressor",
    "RVFLRegressorCV",
]
