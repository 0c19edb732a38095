"""From overrides as people type them to a checked `Config`."""

from collections.abc import Sequence
from dataclasses import dataclass

from omegaconf import DictConfig

from elmbench.cli.overrides import named_datasets, prepare
from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.settings.catalogue import Catalogue, read_catalogue
from elmbench.settings.presets import compose, resolve, to_config


@dataclass(frozen=True)
class Job:
    """One run of the command, or one of a sweep."""

    overrides: list[str]  # in Hydra's grammar
    catalogue: Catalogue
    config: Config


def compose_config(overrides: Sequence[str] = (), config_dir: str | None = None) -> Config:
    """The settings of `elmbench OVERRIDES --config-dir CONFIG_DIR`."""
    catalogue = read_catalogue(config_dir)
    prepared = prepare(list(overrides), catalogue)
    return checked_job(compose(prepared, catalogue), prepared, catalogue).config


def checked_job(composed: DictConfig, overrides: list[str], catalogue: Catalogue) -> Job:
    config = to_config(resolve(composed), overrides, catalogue)
    if config.data is not None and (added := named_datasets(overrides)):
        raise UserError(
            f"+dataset={added[0]} can't join an experiment that sets data={','.join(config.sources)}. "
            f"List its file too, as in 'data=[{config.sources[0]},FILE]'."
        )
    return Job(overrides, catalogue, config)
