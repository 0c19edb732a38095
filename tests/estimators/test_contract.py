"""scikit-learn's own checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from elmbench import (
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
from elmbench.core.penalties.scatters import GRAPH_VARIANTS

MODELS = [
    ELMClassifier(),
    ELMRegressor(),
    OrthogonalELMClassifier(),
    ModelClassifier(),
    ModelRegressor(),
    AdaptiveELMClassifier(),
    AdaptiveELMRegressor(),
    ELMClassifierCV(c=[1, 100], width=[0.5, 1]),
    ELMRegressorCV(c=[1, 100], width=[0.5, 1]),
    RVFLClassifier(n_hidden=50),
    RVFLRegressor(n_hidden=20, n_layers=2, ensemble=False),
    RVFLClassifier(n_hidden=20, n_layers=2),
    RVFLClassifierCV(n_hidden=[10, 30], activation="relu", c=[1, 10]),
    RVFLRegressorCV(n_hidden=10, activation="tanh", c=[1, 10], n_layers=[1, 2]),
    ELMClassifier("elm", activation="tanh", n_hidden=30),
    ELMClassifier("mcvelm", lam=1.0),
    ELMClassifier("geelm", lam=1.0),
    ELMRegressor("mvelm", lam=0.1, activation="relu", n_hidden=100),
]


def cannot_apply(model):
    variant = getattr(model, "variant", None)
    if variant == "elm":
        return {"check_class_weight_classifiers": "without a penalty, the fit meets even the lightest rows"}
    if variant not in GRAPH_VARIANTS:
        return {}
    reason = "copies of a row are each other's nearest neighbours, and a weighted row has no copies"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@parametrize_with_checks(MODELS, expected_failed_checks=cannot_apply)
def test_scikit_learn_accepts_the_estimator(estimator, check):
    check(estimator)
