"""Reading a dataset from Python, and the lines of Python that rebuild a study's model."""

import re
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from sklearn import config_context

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import Encoder
from elmbench.data.load import only_dataset
from elmbench.files import shipped
from elmbench.settings.config import Config, DatasetConfig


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
    if data is not None:
        config = Config(data=str(data), data_dir=data_dir, **settings)
    else:
        spec = DatasetConfig(**_shipped_settings(name) | settings)
        config = Config(dataset={name: spec}, data_dir=data_dir)
    return only_dataset(config)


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
        The numbers, unscaled and with NaN for a gap, and then a 0/1 column for each category. IDs and free text
        are left out, as the command leaves them out.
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
    is_named = isinstance(data, str) and _shipped_settings(data) and not Path(data).is_file()
    dataset = read_dataset(name=str(data), **settings) if is_named else read_dataset(data, **settings)
    if any(rows is not None for rows in (dataset.groups, dataset.order, dataset.test_rows)):
        warnings.warn(
            f"{data} has groups, a time order or a given split, which X and y don't show, so shuffled folds may "
            "flatter a model. elmbench.compare keeps them if it is given the dataset's name.",
            stacklevel=2,
        )
    X = Encoder.fit(dataset.features, dataset.categorical, "none").transform(dataset.features)
    numbers = np.delete(dataset.features, dataset.categorical, axis=1)
    X[:, : numbers.shape[1]] = numbers  # the gaps stay, since each training part must fill its own
    classes = np.array(dataset.input_schema.class_values)
    return X, dataset.labels if dataset.is_regression else classes[dataset.labels]


def rebuild_code(dataset: Dataset, estimator: Any, scale: str, config: dict[str, Any]) -> str:
    """Returns a script that leaves the fitted pipeline in `model`. `config` is that of the results."""
    imports, reading = _reading(dataset, config)
    for part in (estimator, *estimator.get_params().values()):
        named = part if hasattr(part, "__qualname__") or not hasattr(part, "get_params") else type(part)
        if callable(named) and hasattr(named, "__qualname__"):
            module = re.sub(r"\._.*|(?<=^elmbench)\.estimators.*", "", named.__module__)  # its public name
            imports.append(f"from {module} import {named.__qualname__.partition('.')[0]}")
    with config_context(print_changed_only=True):
        source = estimator.__repr__(N_CHAR_MAX=10**6)
    source = re.sub(r"<function (\S+) at 0x\w+>|<class '(?:[\w.]+\.)?(\w+)'>", r"\1\2", source)
    source = source.replace("\n", "\n" + " " * len("estimator = "))
    statements = f"data = {reading}\nestimator = {source}\nmodel = refit(data, estimator, scale={scale!r})"
    return "\n".join([*sorted(set(imports)), "", statements])


def _reading(dataset: Dataset, config: dict[str, Any]) -> tuple[list[str], str]:
    """Returns the imports and the call that read the dataset again, with the settings that it was read with."""
    options = dict(dataset.input_schema.options)
    if dataset.origin == "Python":
        imports = ["from elmbench.winner import refit"]
        imports.append("from elmbench.data.frames import dataset_from_arrays")
        arguments = ["X", "y", *(["groups"] if options.pop("groups", "none") != "none" else [])]
        arguments += ["test=test"] * (dataset.test_rows is not None)
        options.pop("target", None)
        if options:
            imports.append("from elmbench.settings.config import DataOptions")
            arguments.append(f"spec={_call('DataOptions', **options)}")
        return imports, _call("dataset_from_arrays", *arguments)
    imports = ["from elmbench.winner import read_dataset, refit"]
    if data := config["data"]:
        source = repr(data if isinstance(data, str) else data[0])
        return imports, _call("read_dataset", source, **{key: config[key] for key in options})
    usual, spec = vars(DatasetConfig()) | _shipped_settings(dataset.name), config["dataset"][dataset.name]
    options = {key: spec[key] for key in spec if spec[key] != usual[key] and key not in ("title", "source")}
    if dataset.origin != "snapshot" and config["data_dir"] != Config.data_dir:
        options["data_dir"] = config["data_dir"]
    return imports, _call("read_dataset", name=dataset.name, **options)


def _shipped_settings(name: str) -> dict[str, Any]:
    """Returns the settings of a named set that ships with elmbench, and none for any other name."""
    files = {file.stem: file for file in (shipped("conf") / "dataset").glob("*.yaml")}
    return dict(yaml.safe_load(files[name].read_bytes())[name]) if name in files else {}


def _call(function: str, /, *positional: str, **named: Any) -> str:
    return f"{function}({', '.join([*positional, *(f'{name}={value!r}' for name, value in named.items())])})"
