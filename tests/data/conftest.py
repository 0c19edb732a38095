import pytest
from omegaconf import OmegaConf

from elmbench.data.formats import read_table
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.config import Config, DataOptions, DatasetConfig
from tests.samples import load_datasets


@pytest.fixture
def load(tmp_path):
    """Loads `data` as `elmbench data=…` does."""

    def load(data, **settings):
        config = Config(data=str(data), cache_dir=str(tmp_path / "cache"), **settings)
        (dataset,), _ = load_datasets(config, required=True)
        return dataset

    return load


@pytest.fixture
def load_text(tmp_path, load):
    def load_text(text, name="table.csv", saved_as="utf-8", **settings):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return load(tmp_path / name, **settings)

    return load_text


@pytest.fixture
def read_text(tmp_path):
    """Reads the data frame of cells in a text, before its columns are given a meaning."""

    def read_text(text, name="table.csv", like=None, **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_table(tmp_path / name, DataOptions(**options), like).frame

    return read_text


@pytest.fixture
def named_config(tmp_path):
    """The config for shipped names, with `tmp_path/data` as its data_dir."""

    def named_config(*names, **settings):
        files = {name: OmegaConf.load(shipped("conf") / "dataset" / f"{name}.yaml") for name in names}
        specs = {name: DatasetConfig(**OmegaConf.to_container(file[name])) for name, file in files.items()}
        return Config(
            dataset=specs, data_dir=str(tmp_path / "data"), cache_dir=str(tmp_path / "cache"), **settings
        )

    return named_config


@pytest.fixture
def load_named(named_config):
    return lambda name, **settings: load_datasets(named_config(name, **settings), required=True)[0][0]


@pytest.fixture
def refusal():
    """The message with which a call is refused, checked to be one line."""

    def refusal(call, *arguments, **settings):
        with pytest.raises(UserError) as caught:
            call(*arguments, **settings)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
