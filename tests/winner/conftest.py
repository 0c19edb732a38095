import pytest

from tests.lab import Lab
from tests.samples import messy_table

SMALL = ["grid.c=[1,100]", "grid.width=1", "n_hidden=60", "cv.repeats=1", "cv.resamples=200", "n_jobs=1"]


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A lab with the runs `churn` and `spend` on a messy table, which has since been moved away."""
    lab = Lab(tmp_path_factory.mktemp("runs"))
    for target, other in (("churn", "spend"), ("spend", "churn")):
        messy_table(300, seed=0).drop(columns=other).to_csv(lab.folder / "my data.csv", index=False)
        weights = ["class_weight=balanced"] if target == "churn" else []
        lab.run(
            "data=my data.csv",
            f"target={target}",
            "model=[elm,relm]",
            f"output_dir={target}",
            *SMALL,
            *weights,
        )
        (lab.folder / "my data.csv").rename(lab.folder / f"{target}_training.csv")
    return lab


@pytest.fixture
def small():
    return SMALL
