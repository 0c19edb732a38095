"""The names that `experiment=`, `dataset=`, `model=` and `grid=` take: those shipped, and the user's own."""

import re
import sys
from pathlib import Path

import yaml

from elmbench.errors import UserError
from elmbench.files import expanded, shipped

GROUPS = ("experiment", "dataset", "model", "grid")
NESTED = ("dataset", "model")  # a run takes several of these, so each file nests under its own name

Catalogue = dict[str, list[str]]


def read_catalogue(config_dir: str | None) -> Catalogue:
    """The names in each group. Raises for a file of the user's that Hydra would misread or pass over."""
    builtin = shipped("conf")
    names = {group: sorted(path.stem for path in (builtin / group).glob("*.yaml")) for group in GROUPS}
    if config_dir is None:
        return names
    folder = expanded(config_dir)
    if not any((folder / group).is_dir() for group in GROUPS):
        raise UserError(
            f"--config-dir {config_dir} has no subfolder called {', '.join(GROUPS)}. "
            "A model goes in its model/NAME.yaml, and a dataset in its dataset/NAME.yaml."
        )
    if not folder.samefile(builtin):
        for group in GROUPS:
            for path in sorted((folder / group).glob("[!.]*.y*ml")):
                _check_file(path, group, names[group])
                names[group].append(path.stem)
    return names


def allow_imports(config_dir: str | None) -> None:
    """Let a model's file name a module that lies in the config folder or the current one."""
    for folder in (config_dir or ".", "."):
        path = str(expanded(folder).resolve())
        if path not in sys.path:
            sys.path.append(path)


def _check_file(path: Path, group: str, taken: list[str]) -> None:
    if path.suffix != ".yaml":
        raise UserError(f"{path} would not be read. Rename it to {path.stem}.yaml.")
    if path.stem in taken:
        raise UserError(f"{path} has the name of the built-in {group} '{path.stem}'. Give it another name.")
    text = path.read_bytes()
    try:
        content = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if group in NESTED and not (isinstance(content, dict) and list(map(str, content)) == [path.stem]):
        raise UserError(
            f"{path} must nest under its own name. Start it with '{path.stem}:' and indent the rest."
        )
    if group == "experiment" and not re.search(rb"#\s*@package\s+_global_", text):
        raise UserError(f"{path} must start with the line '# @package _global_'.")
