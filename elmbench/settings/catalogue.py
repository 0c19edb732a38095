"""The names that `experiment=`, `dataset=`, `model=` and `grid=` take: those shipped, and the user's own."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from elmbench.errors import UserError
from elmbench.files import expanded, shipped

GROUPS = ("experiment", "dataset", "model", "grid")
NESTED = ("dataset", "model")  # a run takes several of these, so each file nests under its own name


@dataclass(frozen=True)
class Catalogue:
    config_dir: str | None
    builtin: dict[str, list[str]]  # the names in each group
    own: dict[str, dict[str, Path]]  # the user's files in each group, by name
    allows_code: bool = True  # False for a received run, whose models may import nothing of their own

    def __getitem__(self, group: str) -> list[str]:
        return list(dict.fromkeys([*self.builtin[group], *self.own[group]]))

    def namesakes(self, group: str) -> set[str]:
        """The user's files that have the name of a built-in one."""
        return self.own[group].keys() & self.builtin[group]


def read_catalogue(config_dir: str | None) -> Catalogue:
    """Raises for a file of the user's that Hydra would misread or pass over."""
    conf = shipped("conf")
    builtin = {group: sorted(path.stem for path in (conf / group).glob("*.yaml")) for group in GROUPS}
    own: dict[str, dict[str, Path]] = {group: {} for group in GROUPS}
    if config_dir is not None:
        folder = expanded(config_dir)
        if not any((folder / group).is_dir() for group in GROUPS):
            raise UserError(
                f"--config-dir {config_dir} has no subfolder called {', '.join(GROUPS)}. "
                "A model goes in its model/NAME.yaml, and a dataset in its dataset/NAME.yaml."
            )
        for group in () if folder.samefile(conf) else GROUPS:
            for path in sorted((folder / group).glob("[!.]*.y*ml")):
                _check_file(path, group)
                own[group][path.stem] = path
    return Catalogue(config_dir, builtin, own)


def allow_imports(config_dir: str | None) -> None:
    """Let a model's file name a module that lies in the config folder or the current one."""
    for folder in (config_dir or ".", "."):
        path = str(expanded(folder).resolve())
        if path not in sys.path:
            sys.path.append(path)


def _check_file(path: Path, group: str) -> None:
    if path.suffix != ".yaml":
        raise UserError(f"{path} would not be read. Rename it to {path.stem}.yaml.")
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
