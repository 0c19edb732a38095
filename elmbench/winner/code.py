"""The lines of Python that rebuild a study's model."""

import re
from typing import Any

from sklearn import config_context

from elmbench.data.dataset import Dataset
from elmbench.data.reading import shipped_settings
from elmbench.settings.config import Config, DatasetConfig


def rebuild_code(dataset: Dataset, estimator: Any, scale: str, config: dict[str, Any]) -> str:
    """Returns a script that leaves the fitted pipeline in `model`. `config` is that of the results."""
    is_in_memory = dataset.origin == "Python"
    imports, reading = _reading_of_arrays(dataset) if is_in_memory else _reading_of_files(dataset, config)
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


def _reading_of_arrays(dataset: Dataset) -> tuple[list[str], str]:
    """Returns the imports and the call that make the dataset again from the user's variables."""
    options = dict(dataset.input_schema.options)
    options.pop("target", None)
    imports = ["from elmbench.winner import refit", "from elmbench.data.frames import dataset_from_arrays"]
    arguments = ["X", "y"]
    if options.pop("groups", "none") != "none":
        arguments.append("groups")
    if dataset.test_rows is not None:
        arguments.append("test=test")
    if options:
        imports.append("from elmbench.settings.config import DataOptions")
        arguments.append(f"spec={_call('DataOptions', **options)}")
    return imports, _call("dataset_from_arrays", *arguments)


def _reading_of_files(dataset: Dataset, config: dict[str, Any]) -> tuple[list[str], str]:
    """Returns the imports and the call that read the dataset again, with the settings that it was read with."""
    imports = ["from elmbench.winner import read_dataset, refit"]
    backbone = {"backbone": config["backbone"]} if dataset.input_schema.backbone else {}
    if data := config["data"]:
        source = repr(data if isinstance(data, str) else data[0])
        options = {key: config[key] for key in dataset.input_schema.options}
        return imports, _call("read_dataset", source, **options, **backbone)
    usual, spec = vars(DatasetConfig()) | shipped_settings(dataset.name), config["dataset"][dataset.name]
    options = {key: spec[key] for key in spec if spec[key] != usual[key] and key not in ("title", "source")}
    if dataset.origin != "snapshot" and config["data_dir"] != Config.data_dir:
        options["data_dir"] = config["data_dir"]
    return imports, _call("read_dataset", name=dataset.name, **options, **backbone)


def _call(function: str, /, *positional: str, **named: Any) -> str:
    return f"{function}({', '.join([*positional, *(f'{name}={value!r}' for name, value in named.items())])})"
