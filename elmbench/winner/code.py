"""The lines of Python that rebuild a study's model, and the reader that they call."""

import sys
import textwrap
from collections import defaultdict
from inspect import signature
from os import PathLike
from typing import Any

import numpy as np
import yaml

from elmbench.data.dataset import Dataset
from elmbench.data.load import load_datasets
from elmbench.files import shipped
from elmbench.settings.config import Config, DatasetConfig

WIDTH = 100


def read_dataset(
    data: str | PathLike[str] | None = None, name: str = "data", data_dir: str = "data", **settings: Any
) -> Dataset:
    """What the command reads for `data=` or, without it, for `dataset=name`, under the same settings."""
    if data is not None:
        config = Config(data=str(data), data_dir=data_dir, **settings)
    else:
        config = Config(
            dataset={name: DatasetConfig(**_shipped_settings(name) | settings)}, data_dir=data_dir
        )
    return load_datasets(config, required=True)[0][0]


def rebuild_code(dataset: Dataset, estimator: Any, scale: str, config: dict[str, Any]) -> str:
    """A script that leaves the fitted pipeline in `model`. `config` is that of the results, free of folders."""
    imports: dict[str, set[str]] = defaultdict(set)
    imports["elmbench.winner"].add("refit")
    reading = _reading(dataset, config, imports)
    statements = [
        f"data = {reading}",
        f"estimator = {_source(estimator, imports)}",
        f"model = refit(data, estimator, scale={scale!r})",
    ]
    lines = [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(imports.items())]
    return "\n".join([*lines, "", *(_wrapped(statement) for statement in statements)]).replace("\0", " ")


def _reading(dataset: Dataset, config: dict[str, Any], imports: dict[str, set[str]]) -> str:
    """The call that reads the dataset again, with the settings that it was read with."""
    options = dict(dataset.input_schema.options)
    if dataset.origin == "Python":
        imports["elmbench.data.frames"].add("dataset_from_arrays")
        arguments = ["X", "y", *(["groups"] if options.pop("groups", "none") != "none" else [])]
        arguments += ["test=test"] * (dataset.test_rows is not None)
        options.pop("target", None)
        if options:
            imports["elmbench.settings.config"].add("DataOptions")
            arguments.append(f"spec={_call('DataOptions', options, imports)}")
        return _call("dataset_from_arrays", {}, imports, *arguments)

    imports["elmbench.winner"].add("read_dataset")
    if data := config["data"]:
        source = _source(data if isinstance(data, str) else data[0], imports)
        return _call("read_dataset", {key: config[key] for key in options}, imports, source)
    usual = vars(DatasetConfig()) | _shipped_settings(dataset.name)
    spec = config["dataset"][dataset.name]
    options = {
        key: value for key, value in spec.items() if value != usual[key] and key not in ("title", "source")
    }
    if dataset.origin != "snapshot" and config["data_dir"] != Config.data_dir:
        options["data_dir"] = config["data_dir"]
    return _call("read_dataset", {"name": dataset.name} | options, imports)


def _shipped_settings(name: str) -> dict[str, Any]:
    """The settings of a named set that ships with elmbench, and none for any other name."""
    files = {file.stem: file for file in (shipped("conf") / "dataset").glob("*.yaml")}
    return dict(yaml.safe_load(files[name].read_bytes())[name]) if name in files else {}


def _source(value: Any, imports: dict[str, set[str]]) -> str:
    """An expression for the value. The names that it needs are entered in `imports`."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if hasattr(value, "get_params") and not isinstance(value, type):
        defaults = {name: own.default for name, own in signature(type(value)).parameters.items()}
        arguments = value.get_params(deep=False)
        changed = {
            name: arguments[name]
            for name in defaults
            if name in arguments and repr(arguments[name]) != repr(defaults[name])
        }
        return _call(_source(type(value), imports), changed, imports)
    if hasattr(value, "__qualname__"):
        imports[_public_module(value)].add(value.__qualname__.partition(".")[0])
        return str(value.__qualname__)
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{_source(key, imports)}: {_source(own, imports)}" for key, own in value.items())
            + "}"
        )
    if isinstance(value, list | tuple):
        items = ", ".join(_source(item, imports) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value).replace(" ", "\0")  # so that no line is broken inside a string


def _call(function: str, arguments: dict[str, Any], imports: dict[str, set[str]], *positional: str) -> str:
    named = (f"{name}={_source(value, imports)}" for name, value in arguments.items())
    return f"{function}({', '.join([*positional, *named])})"


def _public_module(value: Any) -> str:
    """The shortest module that offers the class or function, such as `sklearn.svm` for `sklearn.svm._classes`."""
    parts = value.__module__.split(".")
    modules = (".".join(parts[:length]) for length in range(1, len(parts)))
    offering = (name for name in modules if getattr(sys.modules[name], value.__name__, None) is value)
    return next(offering, value.__module__)


def _wrapped(statement: str) -> str:
    return textwrap.fill(
        statement, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
