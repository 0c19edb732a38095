"""Scores the estimators' defaults beside scikit-learn's support vector machines, on the shipped suites.

    python scripts/compare_defaults.py [--job untuned|tuned|shared]

Features are standardised, and so is a numeric target, as SVR needs. Each set is scored on the benchmark's first
five folds, or on the first alone above 1,000 rows. A tuned model chooses its arguments inside each training part.
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist, squareform
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.svm import SVC, SVR
from timing import print_header, print_row

from elmbench import (
    ELMClassifier,
    ELMClassifierCV,
    ELMRegressor,
    ELMRegressorCV,
    OrthogonalELMClassifier,
    RVFLClassifier,
    RVFLClassifierCV,
    RVFLRegressor,
    RVFLRegressorCV,
)
from elmbench.cli.compose import compose_config
from elmbench.data.encoder import prepare
from elmbench.driver import load_study
from elmbench.engine.coding import ClassCoding
from elmbench.engine.problem import Problem
from elmbench.engine.splits import assign_folds, default_splits
from elmbench.estimators.learner import seeds_of

SVM_C = (0.1, 1.0, 10.0, 100.0)
SVM_GAMMA = (1 / 16, 1 / 4, 1.0, 4.0)  # divided by the number of features
MOST_TUNED_ROWS = 5000  # on more, the search of a support vector machine takes too long


def tuned(svm, features, targets):
    """What a grid search over five folds finds, with each kernel matrix computed only once."""
    distances, scores = squareform(pdist(features, "sqeuclidean")), {}
    folds = assign_folds(
        None if is_regressor(svm) else targets, np.arange(len(targets)), 5, np.random.default_rng(0)
    )
    for gamma in np.divide(SVM_GAMMA, features.shape[1]):
        kernel = np.exp(-gamma * distances)
        for train in (folds != fold for fold in range(5)):
            on_train, on_test = kernel[np.ix_(train, train)], kernel[np.ix_(~train, train)]
            for c in SVM_C:
                with config_context(assume_finite=True):
                    model = type(svm)(C=c, kernel="precomputed").fit(on_train, targets[train])
                    scores[c, gamma] = scores.get((c, gamma), 0) + model.score(on_test, targets[~train])
    c, gamma = max(sorted(scores), key=scores.__getitem__)
    return type(svm)(C=c, gamma=gamma)


def case_scores(case, svm, models, is_tuned):
    """The SVM's mean score in points of accuracy or R², then each model's."""
    scores, targets = [], case.dataset.labels
    targets = (targets - targets.mean()) / targets.std() if is_regressor(svm) else targets
    for split in case.splits[: 1 if len(targets) > 1000 else 5]:
        train, test = prepare(case.dataset, split, "standard")
        each = [tuned(svm, train, targets[split.train]) if is_tuned else svm, *models]
        scores.append(
            [clone(model).fit(train, targets[split.train]).score(test, targets[split.test]) for model in each]
        )
    return 100 * np.mean(scores, axis=0)


def compare(suite, svm, estimators, is_tuned) -> None:
    cases = load_study(compose_config([f"data=suite:{suite}", "model=relm", "cv.repeats=1"])).cases
    cases = [case for case in cases if not is_tuned or len(case.dataset.labels) <= MOST_TUNED_ROWS]
    models = [clone(estimator).set_params(random_state=0) for estimator in estimators]
    scores = np.array(Parallel(-1)(delayed(case_scores)(case, svm, models, is_tuned) for case in cases))
    rival = f"{'tuned ' * is_tuned}`{svm}`"
    for estimator, gains in zip(estimators, (scores[:, 1:] - scores[:, :1]).T, strict=True):
        print_gains(f"`{estimator}`", rival, gains)


def shared_layer_gain(case) -> float:
    """In points of test accuracy, of one RBF layer for all folds over a layer for each, on the same folds."""
    split, labels = case.splits[0], case.dataset.labels
    (train, test), search = (
        prepare(case.dataset, split, "standard"),
        ELMClassifierCV(activation="rbf", n_hidden=250, random_state=0),
    )
    problem = Problem(train, labels[split.train], ClassCoding(len(case.dataset.classes)), np.ones(len(train)))
    folds = [(fold.train, fold.test) for fold in default_splits(problem, seeds_of(0)("splits"))]
    shared, own = (
        search.set_params(cv=cv).fit(train, problem.targets).score(test, labels[split.test])
        for cv in (None, folds)
    )
    return 100 * (shared - own)


def compare_shared_layer() -> None:
    cases = load_study(compose_config(["data=suite:uci", "model=relm", "cv.repeats=1"])).cases
    gains = Parallel(-1)(
        delayed(shared_layer_gain)(case) for case in cases if len(case.dataset.labels) > 1400
    )
    print_gains(
        '`ELMClassifierCV(activation="rbf", n_hidden=250)`',
        "the same with a layer for each fold",
        np.array(gains),
    )


def print_gains(name, rival, gains) -> None:
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    print_row([name, rival, len(gains), f"{gains.mean():+.2f} ± {error:.2f}", f"{gains.min():+.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--job", choices=["untuned", "tuned", "shared"], action="append", help="by default all"
    )
    jobs = parser.parse_args().job or ["untuned", "tuned", "shared"]
    print_header("Defaults", "Estimator", "Beside", "Sets", "Mean gain ± standard error", "Worst set")
    if "untuned" in jobs:
        orthogonal = [OrthogonalELMClassifier(), OrthogonalELMClassifier(n_hidden=1000, width=2)]
        compare("uci", SVC(), [ELMClassifier(), RVFLClassifier(), *orthogonal], False)
        compare("regression", SVR(), [ELMRegressor(), RVFLRegressor()], False)
    if "tuned" in jobs:
        compare("uci-small", SVC(), [ELMClassifierCV(activation="rbf"), RVFLClassifierCV()], True)
        compare("regression", SVR(), [ELMRegressorCV(activation="rbf"), RVFLRegressorCV()], True)
    if "shared" in jobs:
        compare_shared_layer()


if __name__ == "__main__":
    main()
