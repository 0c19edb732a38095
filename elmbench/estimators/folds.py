"""The splits of a search, and the summary of each training part."""

from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from elmbench.core.arrays import Indices, Labels, Vector
from elmbench.core.layers import Layer
from elmbench.core.summary import Summary, combine
from elmbench.estimators.sample import MOST_HELD, Sample

N_FOLDS = 5

Split = tuple[Indices, Indices]


def list_splits(cv: Any, sample: Sample, y: Any, groups: Any, rng: np.random.Generator) -> list[Split]:
    """Row numbers of the training and test parts, without the rows of weight zero."""
    has_classes = sample.targets.values.ndim == 1
    if groups is not None and (cv is None or isinstance(cv, int | np.integer)):
        n_folds = min(N_FOLDS, len(np.unique(groups))) if cv is None else cv
        cv = (StratifiedGroupKFold if has_classes else GroupKFold)(n_folds)
    elif cv is None:
        cv = dealt_splits(sample, sample.targets.values if has_classes else None, rng)
    rows = np.arange(len(sample.weights))
    splits = []
    for parts in check_cv(cv, y, classifier=has_classes).split(sample.features, y, groups):
        train, test = (rows[part][sample.weights[part] > 0] for part in map(np.asarray, parts))
        if len(train) and len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError("cv gives no split with rows of a weight above zero on both sides.")
    return splits


def dealt_splits(sample: Sample, labels: Labels | None, rng: np.random.Generator) -> list[Split]:
    """Shuffled folds, stratified if there are classes, however few rows a class has."""
    rows = rng.permutation(np.flatnonzero(sample.weights))
    if len(rows) < 2:
        raise ValueError(
            f"Cross-validation needs two rows of a weight above zero, but n_samples={len(rows)}."
        )
    if labels is not None:
        rows = rows[np.argsort(labels[rows], kind="stable")]
    folds = np.arange(len(rows)) % np.clip(len(rows) // 2, 2, N_FOLDS)  # R² needs two rows in a fold
    return [(np.sort(rows[folds != fold]), np.sort(rows[folds == fold])) for fold in range(folds.max() + 1)]


def counts(rows: Indices, sample: Sample) -> Vector:
    """How often each row of the sample is among `rows`."""
    return np.bincount(rows, minlength=len(sample.weights)).astype(np.float64)


class Cells:
    """Summaries on one layer of the sets of rows that no split divides: for k folds, the folds.

    Every training part is a sum of these, and so is the whole sample. A search thus passes over the rows once.
    """

    def __init__(self, sample: Sample, cell_of: Labels, layer: Layer, keep_factor: bool) -> None:
        self.cell_of, self.keep_factor = cell_of, keep_factor
        self.parts = {
            cell: sample.weighted(1.0 * (cell_of == cell)).summary(layer, keep_factor)
            for cell in np.unique(cell_of[sample.weights > 0])
        }

    def summary(self, rows: Indices | slice) -> Summary:
        cells = [cell for cell in np.unique(self.cell_of[rows]) if cell in self.parts]
        return combine((self.parts[cell] for cell in cells), self.keep_factor)


def find_cells(sample: Sample, splits: list[Split], n_hidden: int) -> Labels | None:
    """Each row's cell, or None where a split repeats a row or the cells' summaries would take too much room."""
    cell_of = np.zeros(len(sample.weights), dtype=np.intp)
    for train, _ in splits:
        times = counts(train, sample)
        cells, cell_of = np.unique(2 * cell_of + (times > 0), return_inverse=True)
        too_large = len(cells) * n_hidden**2 > 2 * MOST_HELD and len(cell_of) * n_hidden > 2 * MOST_HELD
        if times.max() > 1 or len(cells) > 32 or too_large:
            return None
    return cell_of
