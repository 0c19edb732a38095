"""Any model of the benchmark as an estimator, described as in its file."""

from typing import Any

from elmbench.engine.definition import define
from elmbench.engine.grid import Grid
from elmbench.engine.models import Model
from elmbench.estimators.base import Classifier, Regressor
from elmbench.estimators.learner import Learner

PARTS = ("layer", "penalty", "weights", "drop", "estimator")


class AnyModel(Learner):
    kind: str
    params: dict[str, Any] | None

    def _point(self) -> tuple[Model, Grid]:
        parts = {name: getattr(self, name) for name in PARTS}
        defined = define(self.kind, parts, self.params or {}, {}, {"n_hidden": [1000], "n_neighbors": [5]})
        if missing := list(defined.searched.axes):
            raise ValueError(f"params needs a value for {', '.join(missing)}.")
        return defined.model, defined.grid


class ModelClassifier(Classifier, AnyModel):
    """The benchmark's model of this `kind` with these parts, at the grid point `params`.

    A study returns this for the models that have no class of their own, such as
    `ModelClassifier("kernel", params={"c": 10, "width": 0.5})`. The parts are objects or names, not import paths.
    """

    def __init__(
        self,
        kind: str = "closed_form",
        *,
        layer: Any = None,
        penalty: Any = None,
        weights: Any = None,
        drop: bool = False,
        estimator: Any = None,
        params: dict[str, Any] | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class ModelRegressor(Regressor, AnyModel):
    """`ModelClassifier` for a numeric target."""

    def __init__(
        self,
        kind: str = "closed_form",
        *,
        layer: Any = None,
        penalty: Any = None,
        weights: Any = None,
        drop: bool = False,
        estimator: Any = None,
        params: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
