"""From overrides to a checked `Config`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from elmbench.cli.catalogue import NESTED, allow_imports, read_catalogue
from elmbench.cli.messages import unknown
from elmbench.cli.overrides import key_of, prepare, quote
from elmbench.cli.schema import build_config
from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.files import expanded, shipped

CONF = str(shipped("conf"))
# Hydra 1.3 warns without `version_base`, and 1.4 warns with it.
VERSION: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}

# Plain values, not the dataclass: `build_config` checks them, and says more than OmegaConf would.
ConfigStore.instance().store(name="settings", node=asdict(Config()))


def compose_config(overrides: Sequence[str] = (), config_dir: str | None = None) -> Config:
    """The settings of `elmbench OVERRIDES --config-dir CONFIG_DIR`."""
    prepared = prepare(list(overrides), read_catalogue(config_dir))
    allow_imports(config_dir)
    check_entries(prepared, config_dir)
    return to_config(_compose(prepared, config_dir))


def to_config(composed: DictConfig) -> Config:
    with hydra_errors():
        values = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
    return build_config(cast(dict[str, Any], values))


def for_hydra(overrides: list[str]) -> list[str]:
    """Let an override set a key that a file leaves out, and `dataset=` replace an experiment's `data`."""
    cleared = ["data=null"] if any(override.startswith("dataset=") for override in overrides) else []
    return [f"++{override}" if _entry(override) else override for override in overrides] + cleared


def check_entries(overrides: list[str], config_dir: str | None) -> None:
    """Refuse `model.NAME.KEY=VALUE` where the run has no such model, and likewise for a dataset."""
    if entries := list(filter(None, map(_entry, overrides))):
        composed = _compose([override for override in overrides if not _entry(override)], config_dir)
        for group, name in entries:
            if name not in composed[group]:
                raise unknown(f"{group} of this run", name, list(composed[group]))


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Turn what Hydra has to say about a config into one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = str(error) or str(error.__cause__)
        if reason.startswith("Could not override 'timing."):
            reason = "the timing keys belong to experiment=timing. Add that, or leave them out."
        for tail in ("Config search path:", "full_key:", "To append to your config"):
            reason = reason.partition(tail)[0]
        raise UserError(" ".join(reason.split())) from None


def _entry(override: str) -> tuple[str, str] | None:
    group, *rest = key_of(override).split(".")
    return (group, rest[0]) if group in NESTED and rest and override[0] not in "+~" else None


def _compose(overrides: list[str], config_dir: str | None) -> DictConfig:
    search = []
    if config_dir is not None:
        search = [f"hydra.searchpath=[{quote(f'file://{expanded(config_dir).resolve()}')}]"]
    with hydra_errors(), hydra.initialize_config_dir(CONF, **VERSION):
        return hydra.compose("config", for_hydra(overrides) + search)
