import pytest

from tests.runner.lab import PROBED, Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The scores of the probed study on one worker, with nothing in its way."""
    lab = Lab(tmp_path_factory.mktemp("undisturbed"))
    lab.run(*PROBED, "n_jobs=1", "output_dir=out")
    scores = lab.scores("out")
    assert [row["status"] for row in scores] == ["ok", "ok"]
    return scores
