"""The one description of a model, for YAML files, `compare` and the estimators."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np

COSMETIC = ("title", "base", "only_on")  # the fields of a model that change none of its predictions
# Built-in models name these packages, which are imported only for a fit, so that stored scores don't need them.
OPTIONAL_LIBRARIES = ("catboost",)


@dataclass(frozen=True, kw_only=True)
class Model:
    """A model: its parts, the arguments that are fixed, and the values to search for the others.

    The fields are the keys of a model's YAML file. A part of your own is the object itself or its import path,
    such as `"weights.membership"`.

    Parameters
    ----------
    title : str, optional
        The model's name in tables and figures.
    kind : str, optional
        How the output weights are found, such as "closed_form", "adaptive" or "kernel". The default is
        "sklearn" if there is an `estimator`, "readout" if there is a `readout`, and otherwise "closed_form".
    layer : str or transformer, optional
        The hidden layer: "rbf" (the default), "random", "rvfl", "deep", "broad", or a scikit-learn transformer.
    penalty : str or function, optional
        "relm" (the default), another variant's name, or a function from the training set and `r` to a matrix.
    weights : "class_size" or function, optional
        A function from the training features and targets to a weight for each row.
    readout : function or scikit-learn regressor, optional
        Your own way to find the output weights, in the place of the penalty and the ridge solve: a function from the
        training set to an L×C matrix, or a linear regressor such as `Lasso()`.
    drop : bool, default=False
        Whether to add the Drop penalty.
    class_weight : "none", optional
        Fits the model without the class weights that a run gives its other models, to show what they are worth.
    base : str, optional
        The name of the model that this one claims to improve. It takes the base's values for the arguments that
        it doesn't name. A part of your own takes them only from the same part. If the model changes a value and a
        part, the run adds a control: the base with the same values.
    estimator : scikit-learn estimator, optional
        A whole estimator, which takes the place of the layer and the penalty.
    regressor : scikit-learn estimator, optional
        The counterpart of `estimator` for a numeric target.
    params : dict, optional
        The arguments that are fixed, by name.
    grid : dict, optional
        The values to search for each argument. Ties go to the first, so list the simplest value first.
    only_on : list of str, optional
        The datasets to run on. By default the model runs on all of them.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> import elmbench
    >>> def near_the_centre(X, y, softness):
    ...     return np.exp(-np.linalg.norm(X, axis=1) / softness)
    >>> mine = elmbench.Model(weights=near_the_centre, grid={"softness": [10, 1]})
    >>> X, y = load_iris(return_X_y=True)
    >>> result = elmbench.compare(X, y, {"Mine": mine}, cache=False, verbose=False)
    >>> bool(result.summary["corrected"][0] > 90)
    True
    """

    title: str | None = None
    kind: str | None = None
    layer: Any = None
    penalty: Any = None
    weights: Any = None
    readout: Any = None
    drop: bool = False
    class_weight: str | None = field(default=None, metadata={"rule": ("none",)})
    base: str | None = None
    estimator: Any = None
    regressor: Any = None
    params: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    only_on: list[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.kind or self._usual_kind())
        object.__setattr__(self, "grid", {name: as_list(values) for name, values in self.grid.items()})

    def _usual_kind(self) -> str:
        if self.estimator is not None:
            return "sklearn"
        return "closed_form" if self.readout is None else "readout"


def optional_library(estimator: Any) -> str | None:
    """Returns the optional package that an estimator's import path names, if it names one."""
    package = estimator.partition(".")[0] if isinstance(estimator, str) else None
    return package if package in OPTIONAL_LIBRARIES else None


def missing_library(estimator: Any) -> str | None:
    """Returns the optional package that an estimator needs, if it isn't installed."""
    package = optional_library(estimator)
    return package if package and find_spec(package) is None else None


def control_name(name: str) -> str:
    """Returns the name under which a run holds the model's control, if it has one."""
    return f"{name}_control"


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | dict)


def as_list(values: Any) -> list[Any]:
    """Returns the values as a list of plain Python objects. A single value stands for a list of one."""
    items = values if is_list(values) else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in items]
