"""What a run says about each dataset before it fits anything."""

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.data.table import counted, listed


def describe(dataset: Dataset) -> str:
    """Returns what was read: a line of counts, then a line for the label and for each thing dropped or encoded."""
    n_rows, n_features = dataset.features.shape
    facts = [
        counted(n_rows, "row"),
        counted(n_features, "feature") + (" (pixels)" if dataset.images else ""),
        "a numeric target" if dataset.is_regression else f"{len(dataset.classes):,} classes",
        counted(dataset.n_repeated, "repeated row"),
    ]
    if dataset.groups is not None:
        facts.append(counted(int(dataset.groups.max()) + 1, "group"))
    lines = [f"{dataset.title or dataset.name} ({dataset.origin}): {', '.join(facts)}", _label(dataset)]
    lines += dataset.notes
    if dataset.test_rows is not None:
        lines += _given_split(dataset, dataset.test_rows)
    if dataset.order_column:
        lines.append(f"ordered by {dataset.order_column}: trains on the past and tests on what follows")
    elif dataset.is_own and dataset.groups is None:
        setting = "folder" if dataset.input_schema.image_shape else "NAME"
        lines.append(f"takes the rows to be independent: if some share a person, pass groups={setting}")
    gaps = np.isnan(dataset.features).sum(axis=0)
    if gaps.any():
        names = [reading.name for reading in dataset.input_schema.features]
        columns = listed([f"{names[column]} ({gaps[column]:,})" for column in np.flatnonzero(gaps)], 30)
        lines.append(f"{counted(int(gaps.sum()), 'missing value')}, imputed within each fold: {columns}")
    return "\n  ".join(lines)


def _label(dataset: Dataset) -> str:
    if dataset.is_regression:
        values = f"from {dataset.labels.min():g} to {dataset.labels.max():g}"
        task = "regression"
    else:
        sizes = np.bincount(dataset.labels, minlength=len(dataset.classes))
        values = listed([f"{name} ({size:,})" for name, size in zip(dataset.classes, sizes, strict=True)], 5)
        task = "classification"
    column = f"label column {dataset.target}" if dataset.target else "classes"
    return f"{column}: {values}; the task is {task}"


def _given_split(dataset: Dataset, test_rows: np.ndarray) -> list[str]:
    is_test = np.isin(np.arange(len(dataset.labels)), test_rows)
    n_train = int((~is_test).sum())
    lines = [f"a given split: {counted(n_train, 'training row')}, {counted(len(test_rows), 'test row')}"]
    groups = dataset.groups
    if groups is not None and (shared := np.intersect1d(groups[is_test], groups[~is_test]).size):
        lines.append(f"the split puts {counted(shared, 'group')} in both parts, which may flatter the score")
    return lines
