import gc

import pytest

gc.set_threshold(50_000)  # as the command does: scanning the libraries' objects for garbage is slow


@pytest.fixture(autouse=True, scope="session")
def offline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ELMBENCH_OFFLINE", "1")
        yield


@pytest.fixture
def lab(tmp_path):
    from tests.lab import Lab

    return Lab(tmp_path)
