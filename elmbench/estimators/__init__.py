"""The models as scikit-learn estimators."""

from elmbench.estimators.elm import ELMClassifier, ELMRegressor
from elmbench.estimators.orthogonal import OrthogonalELMClassifier
from elmbench.estimators.search import ELMClassifierCV, ELMRegressorCV

__all__ = ["ELMClassifier", "ELMClassifierCV", "ELMRegressor", "ELMRegressorCV", "OrthogonalELMClassifier"]
