"""From overrides as people type them to a checked `Config`."""

from collections.abc import Sequence
from dataclasses import dataclass

from omegaconf import DictConfig

from elmbench.cli.overrides import named_datasets, prepare
from elmbench.errors import UserError
from elmbench.settings.catalogue import Catalogue, read_catalogue
from elmbench.settings.config import Config
from elmbench.settings.presets import compose, key_of, resolve, to_config
from elmbench.study.usage import note_composed, refuse_unused


@dataclass(frozen=True)
class Job:
    """One run of the command, or one of a sweep."""

    overrides: list[str]  # in Hydra's grammar
    catalogue: Catalogue
    config: Config

    @property
    def typed_keys(self) -> list[str]:
        return list(map(key_of, self.overrides))


def compose_config(overrides: Sequence[str] = (), config_dir: str | None = None) -> Config:
    """The settings of `elmbench OVERRIDES --config-dir CONFIG_DIR`."""
    job = compose_job(overrides, config_dir)
    refuse_unused([(job.config, job.typed_keys)])
    note_composed(job.config)
    return job.config


def compose_job(typed: Sequence[str], config_dir: str | None) -> Job:
    catalogue = read_catalogue(config_dir)
    overrides = prepare(list(typed), catalogue)
    return checked_job(compose(overrides, catalogue), overrides, catalogue)


def checked_job(composed: DictConfig, overrides: list[str], catalogue: Catalogue) -> Job:
    config = to_config(resolve(composed), overrides, catalogue)
    if config.data is not None and (added := named_datasets(overrides)):
        raise UserError(
            f"+dataset={added[0]} can't join an experiment that sets data={','.join(config.sources)}. "
            f"List its file too, as in 'data=[{config.sources[0]},FILE]'."
        )
    return Job(overrides, catalogue, config)
