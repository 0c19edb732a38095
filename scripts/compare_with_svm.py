"""Compares `ELMClassifierCV()` with a grid-searched RBF SVM on the UCI sets, with standardised features.

    python scripts/compare_with_svm.py [--data-dir FOLDER] [--dataset NAME ...]

Both choose their arguments by five-fold cross-validation inside each of five outer training parts.
"""

import argparse
import time

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from elmbench import ELMClassifierCV
from elmbench.cli.compose import compose_config
from elmbench.core.arrays import Labels, Matrix
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import prepare
from elmbench.data.load import load_datasets
from elmbench.experiment.records import Split

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SVM_C = (0.1, 1.0, 10.0, 100.0, 1000.0)
SVM_GAMMA = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0)  # divided by the number of features


def searched_svm(features: Matrix, labels: Labels) -> SVC:
    """What `GridSearchCV` over `SVC` finds, with each kernel matrix computed only once."""
    distances = squareform(pdist(features, "sqeuclidean"))
    scores = {}
    for gamma in np.divide(SVM_GAMMA, features.shape[1]):
        kernel = np.exp(-gamma * distances)
        for c in SVM_C:
            scores[c, gamma] = cross_val_score(
                SVC(C=c, kernel="precomputed"), kernel, labels, cv=FOLDS
            ).mean()
    c, gamma = max(sorted(scores), key=scores.__getitem__)
    return SVC(C=c, gamma=gamma).fit(features, labels)


def one_fold(dataset: Dataset, split: Split) -> list[float]:
    """Our accuracy and seconds, then the SVM's."""
    train, test = prepare(dataset, split, "standard")
    figures = []
    for fit in (ELMClassifierCV(random_state=0).fit, searched_svm):
        start = time.perf_counter()
        model = fit(train, dataset.labels[split.train])
        seconds = time.perf_counter() - start
        figures += [100 * model.score(test, dataset.labels[split.test]), seconds]
    return figures


def print_row(title: str, figures: Matrix) -> None:
    ours, our_time, svm, svm_time = figures.mean(axis=0)
    print(
        f"| {title} | {ours:.1f} | {svm:.1f} | {ours - svm:+.2f} | {our_time:.2f} | {svm_time:.2f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data-dir", default="data", help="holds the sets that aren't shipped")
    parser.add_argument("--dataset", nargs="+", help="by default all ten")
    arguments = parser.parse_args()
    chosen = [f"dataset=[{','.join(arguments.dataset)}]"] if arguments.dataset else []
    config = compose_config(["experiment=dropelm_uci", *chosen])
    config.data_dir = arguments.data_dir
    datasets, unavailable = load_datasets(config, required=False)

    print("| Dataset | `ELMClassifierCV()` | SVM | Difference | Seconds, ours | Seconds, SVM |")
    print("|---|--:|--:|--:|--:|--:|")
    jobs = [
        delayed(one_fold)(dataset, Split(0, fold, *rows))
        for dataset in datasets
        for fold, rows in enumerate(FOLDS.split(dataset.features, dataset.labels))
    ]
    figures = np.reshape(Parallel(-1)(jobs), (len(datasets), FOLDS.n_splits, 4))
    for dataset, folds in zip(datasets, figures, strict=True):
        print_row(dataset.title, folds)
    print_row("Mean", figures.mean(axis=1))
    for name, remedy in unavailable.items():
        print(f"\nSkipped {name}: {remedy}")


if __name__ == "__main__":
    main()
