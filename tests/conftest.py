import gc
import pickle

import hydra
import pytest

gc.set_threshold(50_000)  # as the command does: scanning the libraries' objects for garbage is slow


@pytest.fixture(autouse=True, scope="session")
def offline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ELMBENCH_OFFLINE", "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def composed_once():
    """Hydra takes up to 0.2 s to compose the built-in files, and many tests ask for the same settings."""
    compose, pickled = hydra.compose, {}

    def compose_once(name, overrides, **options):
        key = repr((overrides, options))
        if key not in pickled or key.count("file://") > 1:  # the second folder is a user's, which may change
            pickled[key] = pickle.dumps(compose(name, overrides, **options))
        return pickle.loads(pickled[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hydra, "compose", compose_once)
        yield


@pytest.fixture
def lab(tmp_path):
    from tests.lab import Lab

    return Lab(tmp_path)
