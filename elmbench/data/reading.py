"""Reading one dataset from Python, as the command reads it."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import Encoder
from elmbench.data.load import only_dataset
from elmbench.errors import check_known
from elmbench.files import shipped
from elmbench.settings.config import Config, DataOptions
from elmbench.settings.schema import convert

_ABOUT_DOWNLOADS = ("backbone", "cache_dir", "offline", "force_openml", "download_seconds")


def read_dataset(
    data: str | PathLike[str] | None = None, name: str = "data", data_dir: str = "data", **settings: Any
) -> Dataset:
    """Read a dataset exactly as the command does.

    Parameters
    ----------
    data : path, optional
        What the command's `data=` takes: a file, a folder of images, `suite:NAME/SET` or `openml:ID`.
    name : str, default="data"
        Without `data`, the name of a dataset, as the command's `dataset=` takes it.
    data_dir : str, default="data"
        The folder that holds the named datasets that don't ship.
    **settings
        The command's settings for reading, such as `target="diagnosis"` or `ignore=["note"]`.

    Returns
    -------
    Dataset
        Its `features` and `labels` are arrays, and its `notes` say what the reader decided.

    Examples
    --------
    >>> from elmbench.winner import read_dataset
    >>> read_dataset(name="iris").features.shape
    (150, 4)
    """
    values: dict[str, Any] = {key: settings.pop(key) for key in _ABOUT_DOWNLOADS if key in settings}
    if data is None:
        values["dataset"] = {name: shipped_settings(name) | settings}
    else:
        check_known("setting for reading", settings, [*vars(DataOptions()), "data_dir", *_ABOUT_DOWNLOADS])
        values |= {"data": data, **settings}
    return only_dataset(convert(values | {"data_dir": data_dir}, Config, ""))


def load_dataset(data: str | PathLike[str], **settings: Any) -> tuple[np.ndarray, np.ndarray]:
    """Load one dataset as the arrays that an estimator takes.

    Parameters
    ----------
    data : str or path
        A set of a suite, such as "suite:uci/glass", a named set, such as "iris", a file, a folder of images, or
        "openml:ID".
    **settings
        The command's settings for reading, such as `target="diagnosis"` or `ignore=["note"]`, and `data_dir`.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
        The numbers, unscaled and with NaN for a gap, and then a 0/1 column for each category. IDs and names
        are left out, as the command leaves them out. A text gives up to 100 components of its TF-IDF weights. They are
        learnt from all the rows, without the labels, where `compare` learns them from each training part.
    y : ndarray of shape (n_rows,)
        The classes, or the values of a numeric target.

    Warns
    -----
    UserWarning
        If the dataset has groups, a time order or a given split, since arrays can't carry those.

    Examples
    --------
    >>> import elmbench
    >>> X, y = elmbench.load_dataset("suite:uci/glass")
    >>> X.shape, y.shape
    ((214, 9), (214,))
    """
    is_named = isinstance(data, str) and shipped_settings(data) and not Path(data).is_file()
    dataset = read_dataset(name=str(data), **settings) if is_named else read_dataset(data, **settings)
    if any(rows is not None for rows in (dataset.groups, dataset.order, dataset.test_rows)):
        warnings.warn(
            f"{data} has groups, a time order or a given split, which X and y don't show, so shuffled folds may "
            "flatter a model. elmbench.compare keeps them if it is given the dataset's name.",
            stacklevel=2,
        )
    encoder = Encoder.fit(dataset.features, dataset.categorical, "none", texts=dataset.texts)
    X, numbers = encoder.transform(dataset.features, dataset.texts), dataset.features[:, dataset.numeric]
    X[:, : numbers.shape[1]] = numbers  # the gaps stay, since each training part must fill its own
    classes = np.array(dataset.input_schema.class_values)
    return X, dataset.labels if dataset.is_regression else classes[dataset.labels]


def shipped_settings(name: str) -> dict[str, Any]:
    """Returns the settings of a named set that ships with elmbench, and none for any other name."""
    files = {file.stem: file for file in (shipped("conf") / "dataset").glob("*.yaml")}
    return dict(yaml.safe_load(files[name].read_bytes())[name]) if name in files else {}
