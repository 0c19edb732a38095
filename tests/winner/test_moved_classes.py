import pkgutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from elmbench.errors import UserError
from elmbench.winner import load_model, loading
from elmbench.winner.loading import MOVED, TRUSTED

STORED = Path(__file__).parent / "formats" / "1"
SAVED_TYPES = {name for path in STORED.parent.glob("*/types.txt") for name in path.read_text().split()}
SAVED_NAME = "elmbench.data.encoder.Encoder"


class Relocated(pkgutil.resolve_name(MOVED.get(SAVED_NAME, SAVED_NAME))):
    pass


@pytest.mark.parametrize("saved", sorted(SAVED_TYPES))
def test_each_class_that_a_saved_model_may_hold_is_trusted_where_it_is_now_defined(saved):
    current = MOVED.get(saved, saved)
    found = pkgutil.resolve_name(current)
    assert current in TRUSTED
    assert f"{found.__module__}.{found.__name__}" == current


def test_a_moved_class_loads_under_its_new_name_which_must_be_trusted(monkeypatch):
    current = f"{__name__}.Relocated"
    monkeypatch.setitem(MOVED, SAVED_NAME, current)
    with pytest.raises(UserError, match="Relocated"):
        load_model(STORED / "spend", "relm")
    monkeypatch.setattr(loading, "TRUSTED", (*TRUSTED, current))
    model = load_model(STORED / "spend", "relm")
    assert type(model["encoder"].encoder_) is Relocated
    expected = pd.read_csv(STORED / "spend" / "expected.csv").relm
    assert_allclose(model.predict(pd.read_csv(STORED / "rows.csv")), expected, rtol=1e-6)
