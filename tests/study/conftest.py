import pytest

from tests.lab import PROBED, Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, saves_models=False)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The results of the probed study on one worker, with nothing in its way."""
    results = Lab(tmp_path_factory.mktemp("undisturbed")).compute(*PROBED, "n_jobs=1")
    assert list(results.summary.status) == ["ok", "ok"]
    return results
