"""What a run says about each dataset before it fits anything."""

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.wording import counted, listed


def describe(dataset: Dataset) -> str:
    """Returns what was read: a line of counts, then a line for the label and for each thing dropped or encoded."""
    n_rows, n_features = dataset.features.shape
    are_pixels = dataset.images and not dataset.input_schema.backbone
    features = counted(n_features, "feature") + (" (pixels)" if are_pixels else "")
    target = "a numeric target" if dataset.is_regression else f"{len(dataset.classes):,} classes"
    facts = [counted(n_rows, "row"), features, target, counted(dataset.n_repeated, "repeated row")]
    if dataset.groups is not None:
        facts.append(counted(int(dataset.groups.max()) + 1, "group"))
    lines = [f"{dataset.title or dataset.name} ({dataset.origin}): {', '.join(facts)}", _label(dataset)]
    lines += dataset.notes
    if dataset.test_rows is not None:
        n_test = len(dataset.test_rows)
        lines.append(f"a given split: {n_rows - n_test:,} training rows, {counted(n_test, 'test row')}")
    if dataset.order_column:
        lines.append(f"ordered by {dataset.order_column}: trains on the past and tests on what follows")
    elif dataset.is_own and dataset.groups is None:
        setting = "folder" if dataset.input_schema.image_shape else "NAME"
        lines.append(f"takes the rows to be independent: if some share a person, pass groups={setting}")
    if (gaps := np.isnan(dataset.features).sum(axis=0)).any():
        names = [reading.name for reading in dataset.input_schema.features]
        columns = listed([f"{names[column]} ({gaps[column]:,})" for column in np.flatnonzero(gaps)], 30)
        lines.append(f"{counted(int(gaps.sum()), 'missing value')}, imputed within each fold: {columns}")
    return "\n  ".join(lines)


def _label(dataset: Dataset) -> str:
    column, labels = f"label column {dataset.target}" if dataset.target else "classes", dataset.labels
    if dataset.is_regression:
        return f"{column}: from {labels.min():g} to {labels.max():g}; the task is regression"
    classes = [f"{name} ({np.sum(labels == code):,})" for code, name in enumerate(dataset.classes)]
    return f"{column}: {listed(classes, 5)}; the task is classification"
