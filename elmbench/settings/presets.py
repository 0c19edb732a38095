"""Hydra composes the files of `conf/`, and those of the user's config folder, into a `Config`."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from elmbench.engine.inheritance import inheriting
from elmbench.engine.model import Model
from elmbench.errors import UserError, check_known
from elmbench.files import expanded, shipped
from elmbench.settings.catalogue import GROUPS, NESTED, Catalogue, allow_imports
from elmbench.settings.config import Config
from elmbench.settings.schema import checked, convert, default_focus, honour_given
from elmbench.settings.trust import code_in_models, refuse_code

ROOT_FILE = "config.yaml"
PLAIN = r"(?!(?i:true|false|inf|nan|null)$)[A-Za-z/][A-Za-z0-9_./:-]*"  # Hydra reads this as the same text
# Hydra 1.3 warns without `version_base`, and 1.4 warns with it.
VERSION: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}

# Plain values, not the dataclass: `checked` checks them, and says more than OmegaConf would.
ConfigStore.instance().store(name="settings", node=asdict(Config()))
# In these experiments a typed model is its version in this folder of conf/model, whose scores ship.
STORED_VERSIONS = {
    "experiment=field": "field",
    "experiment=noise": "field",
    "experiment=imbalanced": "imbalanced",
}


def compose(overrides: list[str], catalogue: Catalogue, job_number: int = 0) -> DictConfig:
    """Returns the settings under overrides in Hydra's grammar, with Hydra's own in the key `hydra`."""
    with open_hydra(overrides, catalogue) as (_, completed):
        if entries := list(filter(None, map(_entry, overrides))):
            others = [override for override in overrides if not _entry(override)]
            chosen = hydra.compose(ROOT_FILE, _complete(others, catalogue))
            for group, name in entries:
                check_known(f"{group} of this run", [name], chosen[group].keys())
        composed = hydra.compose(ROOT_FILE, completed, return_hydra_config=True)
    composed.hydra.job.num, composed.hydra.job.id = job_number, str(job_number)
    return composed


def resolve(composed: DictConfig) -> dict[str, Any]:
    """Returns plain values, with every interpolation such as `${now:%Y}` or `${hydra:job.num}` filled in."""
    current = HydraConfig.instance()
    previous = current.cfg
    try:
        with _one_line_errors():
            current.set_config(composed)
            settings = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
            return cast(dict[str, Any], OmegaConf.to_container(settings, resolve=True))
    finally:
        current.cfg = previous


def to_config(values: dict[str, Any], overrides: list[str], catalogue: Catalogue) -> Config:
    """Returns the checked settings, with all that depends on which files are the user's own."""
    config = checked(values)
    if catalogue.allows_code:
        allow_imports(catalogue.config_dir)
    else:
        refuse_code(code_in_models(_with_bases(config.model, catalogue).values()))
    honour_given(config, list(map(key_of, overrides)))
    for name, model in config.model.items():
        if model.base is not None and model.base not in config.model:
            check_known(f"model.{name}.base", [model.base], config.model | dict.fromkeys(catalogue["model"]))
            with suppress(ValueError, TypeError):  # a later check names the model's fault
                model = config.model[name] = inheriting(name, _with_bases(config.model, catalogue))
        if model.only_on is not None:  # the user's other datasets are no typos, but no later check knows them
            absent = catalogue.own["dataset"].keys() - config.dataset.keys()
            config.model[name] = replace(
                model, only_on=[dataset for dataset in model.only_on if dataset not in absent]
            )
    unused = catalogue.namesakes("model") - preferred_namesakes(overrides, catalogue)["model"]
    if config.focus is None:
        config.focus = default_focus(config, list(catalogue.own["model"].keys() - unused))
    return replace(config, composed=config.model_settings())


def _with_bases(models: dict[str, Model], catalogue: Catalogue) -> dict[str, Model]:
    """Adds the bases that aren't in the run, and their bases, from their files."""
    models = dict(models)
    while absent := {model.base for model in models.values()} & (set(catalogue["model"]) - models.keys()):
        name = str(absent.pop())
        path = catalogue.own["model"].get(name) or shipped("conf") / "model" / f"{name}.yaml"
        with _one_line_errors():
            values = OmegaConf.to_object(cast(DictConfig, OmegaConf.load(path))[name])
        models[name] = convert(values, Model, "model")
    return models


def files_used(overrides: list[str], catalogue: Catalogue, config: Config) -> dict[str, Path]:
    """Returns the user's files that these settings were composed from, by their place in the config folder."""
    if catalogue.config_dir is None:
        return {}
    with open_hydra(overrides, catalogue) as (_, completed):
        loader = GlobalHydra.instance().config_loader()
        included = loader.compute_defaults_list(ROOT_FILE, completed, RunMode.RUN).defaults
    names = {f"{entry.config_path}.yaml" for entry in included}
    preferred = preferred_namesakes(overrides, catalogue)
    names -= {
        f"{group}/{name}.yaml" for group in GROUPS for name in catalogue.namesakes(group) - preferred[group]
    }
    names |= {f"model/{name}.yaml" for name in _with_bases(config.model, catalogue).keys() - config.model}
    folder = expanded(catalogue.config_dir)
    return {name: folder / name for name in names if ".." not in name and (folder / name).is_file()}


def preferred_namesakes(overrides: list[str], catalogue: Catalogue) -> dict[str, set[str]]:
    """Returns the user's files that replace built-in ones, since an override or their experiment names them.

    A built-in experiment keeps its built-in models and datasets, since its scores are compared with others'.
    """
    named: dict[str, set[str]] = {group: set() for group in GROUPS}
    for override in overrides:
        if match := re.match(rf"\+?({'|'.join(GROUPS)})=(.*)", override):
            named[match[1]].update(re.split(r"""[][,"']""", match[2]))
    if named["experiment"] & catalogue.own["experiment"].keys():
        named |= {group: set(catalogue.own[group]) for group in GROUPS if group != "experiment"}
    return {group: catalogue.namesakes(group) & named[group] for group in GROUPS}


@contextmanager
def open_hydra(
    overrides: list[str], catalogue: Catalogue, scratch: str | None = None
) -> Iterator[tuple[Any, list[str]]]:
    """Yields Hydra itself, and the overrides to give it. Another Hydra application may be running around this one."""
    # Hydra takes the first file of a name on its search path, so the preferred ones are copied to its front.
    with tempfile.TemporaryDirectory(dir=scratch) as front, _one_line_errors():
        shutil.copy(shipped("conf") / ROOT_FILE, front)
        for group, names in preferred_namesakes(overrides, catalogue).items():
            for name in names:
                Path(front, group).mkdir(exist_ok=True)
                shutil.copy(catalogue.own[group][name], Path(front, group))
        surrounding = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_dir(str(Path(front).absolute()), job_name="elmbench", **VERSION):
                yield GlobalHydra.instance().hydra, _complete(overrides, catalogue)
        finally:
            GlobalHydra.instance().hydra = surrounding


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def quote(text: str) -> str:
    """Returns text in the form that Hydra's grammar reads back unchanged."""
    return text if re.fullmatch(PLAIN, text) else QuotedString(text, Quote.double).with_quotes()


def choice(group: str, names: list[str], catalogue: Catalogue) -> str:
    """Returns the names of a group's files in Hydra's grammar, once each is known to exist."""
    check_known(group, names, catalogue[group])
    quoted = list(dict.fromkeys(map(quote, names)))
    if group not in NESTED and len(quoted) != 1:
        raise UserError(f'a run has one {group}. For several, write -m "{group}=A,B".')
    return quoted[0] if len(quoted) == 1 else f"[{','.join(quoted)}]"


def _complete(overrides: list[str], catalogue: Catalogue) -> list[str]:
    """Let an override set a key that a file leaves out, and `dataset=` replace an experiment's `data`."""
    completed = [f"++{override}" if _entry(override) else override for override in overrides]
    for folder in {STORED_VERSIONS[override] for override in overrides if override in STORED_VERSIONS}:
        versions = {path.stem for path in (shipped("conf") / "model" / folder).iterdir()}
        for name in versions - catalogue.own["model"].keys():
            typed = rf"(^model=(?:.*[\[,])?){name}\b"
            completed = [re.sub(typed, rf"\1{folder}/{name}", override) for override in completed]
    if any(override.startswith("dataset=") for override in overrides):
        completed.append("data=null")
    folders = [shipped("conf"), *([expanded(catalogue.config_dir)] if catalogue.config_dir else [])]
    return [
        *completed,
        f"hydra.searchpath=[{','.join(quote(f'file://{folder.resolve()}') for folder in folders)}]",
    ]


def _entry(override: str) -> tuple[str, str] | None:
    """Returns the group and name in an override such as `model.svm.grid.C=[1]`."""
    group, *rest = key_of(override).split(".")
    return (group, rest[0]) if group in NESTED and rest and override[0] not in "+~" else None


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = str(error) or str(error.__cause__)
        if reason.startswith("Could not override 'timing."):
            reason = "the timing keys belong to experiment=timing. Add that, or leave them out."
        for tail in ("Config search path:", "full_key:", "To append to your config"):
            reason = reason.partition(tail)[0]
        raise UserError(" ".join(reason.split())) from None
