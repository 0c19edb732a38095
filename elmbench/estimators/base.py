"""Reading `X` and `y`, and predicting: what every classifier and every regressor has in common."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from elmbench.core.adaptive.columns import Layout
from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import dense
from elmbench.core.layers import Layer
from elmbench.engine.coding import ClassCoding, MultilabelCoding, ValueCoding
from elmbench.engine.fitted import Fitted
from elmbench.engine.free_memory import GB, address_limit, class_bytes, free_bytes
from elmbench.engine.network import FEW_ROWS, Network
from elmbench.engine.problem import BALANCED, ClassWeight, Problem
from elmbench.errors import misaligned

FEW_CLASSES = 1000  # their arrays are small, and asking for the free memory would slow a small fit
# Any of these types is converted a block at a time, and never as a whole.
FEATURES: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.int64, np.int32, np.uint8],
}


def checked_weights(weights: Any, n_rows: int, name: str = "sample_weight") -> Vector:
    if weights is None or isinstance(weights, Real):
        weights = np.full(n_rows, 1.0 if weights is None else weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but needs one value for each of {n_rows} rows.")
    if weights.min() < 0:
        raise ValueError(f"Negative values in data passed to {name}: every weight must be 0 or more.")
    return weights


def check_aligned(X: Any, **others: Any) -> None:
    """Raises if pandas' indexes show that one of the other arguments has the rows of `X` in another order."""
    for name, values in others.items():
        if problem := misaligned(X, values, name):
            raise ValueError(problem)


def check_room_for_classes(n_classes: int) -> None:
    """The rows may come in blocks, but each class has at least one, and the coding has a row for each class."""
    need = class_bytes(n_classes, n_classes)
    if n_classes > FEW_CLASSES and need > (free := min(free_bytes(), address_limit())):
        raise ValueError(
            f"y has {n_classes:,} classes, which need about {need / GB:.1f} GB, and {free / GB:.1f} GB are free. "
            "Merge some, or use a regressor if they are amounts."
        )


Class = TypeVar("Class")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def arguments(cls: type[Class]) -> type[Class]:
    """Makes the class's annotated attributes, and those of its bases, the keyword arguments of its constructor."""
    return dataclass(cls, kw_only=True, eq=False, repr=False)


class Estimator(BaseEstimator):
    _fitted: Fitted
    _coding: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.allow_nan = True, self._layout is not None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    @property
    def _network(self) -> Network:
        check_is_fitted(self)
        return self._fitted.network

    @property
    def hidden_(self) -> Layer:
        """The fitted layer. `hidden_.transform(X)` gives the columns that `coef_` multiplies."""
        return self._network.layer

    @property
    def coef_(self) -> Matrix:
        """The output weights, with a row for each output."""
        return self._network.weights

    def compact(self) -> Self:
        """Returns a copy that predicts alike, without the rows and sums that only `partial_fit` needs."""
        check_is_fitted(self)
        smaller = copy(self)
        smaller._fitted = self._fitted.compact()
        if hasattr(self, "best_estimator_"):
            smaller.__dict__["best_estimator_"] = self.best_estimator_.compact()
        return smaller

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """A fit that fails leaves the model as it was, and never the old weights with the new classes."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _read(
        self, X: Any, y: Any, sample_weight: Any, reset: bool = True, classes: Any = None, groups: Any = None
    ) -> Problem:
        check_aligned(X, y=y, sample_weight=sample_weight, groups=groups)
        X, y = self._validated(X, y=y, reset=reset, multi_output=True)
        weights = checked_weights(sample_weight, X.shape[0])
        targets = self._targets(y if isinstance(y, np.ndarray) else y.toarray(), reset, classes)
        if groups is not None:
            if len(groups) != len(weights):
                raise ValueError(
                    f"groups has {len(groups)} values, but needs one for each of {len(weights)} rows."
                )
            groups = np.unique(groups, return_inverse=True)[1]
        problem = Problem(X, targets, self._coding, weights, groups, layout=self._layout)
        if reset and not (weights.any() and problem.class_weighted(self._class_weights()).weights.any()):
            raise ValueError("Every row's weight is zero. Give at least one a positive weight.")
        return problem

    @property
    def _layout(self) -> Layout | None:
        """Only a model that takes gaps and categories has one."""
        return None

    def _validated(self, X: Any, reset: bool, **checks: Any) -> Any:
        """Returns `X` as a matrix, with `y` if that is among the arguments."""
        finite = "allow-nan" if self._layout else True
        try:
            return validate_data(self, X, reset=reset, ensure_all_finite=finite, **FEATURES, **checks)
        except (ValueError, TypeError) as error:
            if self._layout or not hasattr(X, "select_dtypes"):
                raise
            is_raw = X.isna().any().to_numpy() | [kind.kind not in "biuf" for kind in X.dtypes]
            if not is_raw.any():
                raise
            raise ValueError(
                f"{type(self).__name__} takes only numbers without NaN, which the column {X.columns[is_raw][0]!r} is "
                "not. AdaptiveELMClassifier and AdaptiveELMRegressor take a table as it is, and elmbench.compare "
                "encodes it for any model."
            ) from error

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> NDArray[Any]:
        raise NotImplementedError

    def _class_weights(self) -> ClassWeight:
        return None

    def _outputs(self, X: Any) -> Matrix:
        if self._is_ready(X):
            return self._fitted.network.outputs(X)
        return self._network.outputs(self._validated(X, reset=False))

    def _is_ready(self, X: Any) -> bool:
        """Returns whether scikit-learn's checks would pass `X` as it is. They take longer than a prediction."""
        return (
            type(X) is np.ndarray
            and X.dtype.char in "df"
            and hasattr(self, "_fitted")
            and not hasattr(self, "feature_names_in_")
            and X.shape[1:] == (self.n_features_in_,)
            and 0 < len(X) <= FEW_ROWS
            and math.isfinite(np.vdot(X, X))
        )


@arguments
class Classifier(ClassifierMixin, Estimator):
    class_weight: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = getattr(self, "variant", None) in ("elm", "relm", "mvelm")
        return tags

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> NDArray[Any]:
        if y.ndim == 2 and y.shape[1] > 1:
            return self._multilabel_targets(y, reset)
        y = column_or_1d(y, warn=True)
        if reset:
            if classes is None:
                check_classification_targets(y)
            self.classes_ = np.unique(y if classes is None else classes)
            if len(self.classes_) < 2:
                raise ValueError(
                    f"y has only one class, {self.classes_.tolist()}. A classifier needs two or more."
                )
            check_room_for_classes(len(self.classes_))
            self._coding = ClassCoding(len(self.classes_))
        elif not isinstance(self._coding, ClassCoding):
            raise ValueError("y has one column, but had several in the first call.")
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes is {classes!r}, but was {self.classes_.tolist()} in the first call.")
        if (classes is not None or not reset) and len(unknown := y[~np.isin(y, self.classes_)]):
            raise ValueError(
                f"y has the class {unknown.tolist()[0]!r}, which isn't in {self.classes_.tolist()}."
            )
        return np.searchsorted(self.classes_, y)

    def _multilabel_targets(self, y: NDArray[Any], reset: bool) -> NDArray[Any]:
        if not np.isin(y, (0, 1)).all():
            raise ValueError(
                "a y of several columns must hold only 0 and 1. Use MultiOutputClassifier for others."
            )
        if self.class_weight is not None:
            raise ValueError("class_weight needs one class for each row. Pass sample_weight instead.")
        if reset:
            self.classes_, self._coding, self._label_type = np.arange(y.shape[1]), MultilabelCoding(), y.dtype
        elif isinstance(self._coding, ClassCoding) or y.shape[1] != len(self.classes_):
            raise ValueError(f"y has {y.shape[1]} columns, but had another number in the first call.")
        return dense(y)

    def _class_weights(self) -> ClassWeight:
        given, classes = self.class_weight, self.classes_.tolist()
        if given is None or (isinstance(given, str) and given in BALANCED):
            return given
        if not isinstance(given, Mapping):
            raise ValueError(
                f"class_weight must be None, a dict from class to weight, or one of {BALANCED}, but is {given!r}."
            )
        unknown = [name for name in given if name not in classes]
        if unknown and any(name not in given for name in classes):
            raise ValueError(f"class_weight names {unknown[0]!r}, but the classes are {classes}.")
        return checked_weights([given.get(name, 1.0) for name in classes], len(classes), "class_weight")

    def decision_function(self, X: Any) -> Matrix:
        """Returns the outputs, a column per class. For two classes, half the second's lead over the first."""
        outputs = self._outputs(X)
        is_binary = isinstance(self._coding, ClassCoding) and len(self.classes_) == 2
        return (outputs[:, 1] - outputs[:, 0]) / 2 if is_binary else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the class with the largest output or, for several labels a row, their 0/1 matrix."""
        outputs = self._outputs(X)
        decided = self._coding.decide(outputs)
        return self.classes_[decided] if decided.ndim == 1 else decided.astype(self._label_type)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the share of the rows that are predicted rightly."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict_proba(self, X: Any) -> Matrix:
        """Returns the probability of each class: a softmax of the outputs, calibrated on held-out rows."""
        outputs = self._outputs(X)
        return self._fitted.probabilities(outputs, isinstance(self._coding, MultilabelCoding))


class Regressor(RegressorMixin, Estimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> NDArray[Any]:
        values = check_array(y.reshape(len(y), -1).astype(np.float64), input_name="y")
        if reset:
            if (centred := getattr(self, "fit_intercept", True)) not in (True, False):
                raise ValueError(f"fit_intercept must be True or False, but is {centred!r}.")
            self._coding, self._is_flat = ValueCoding(np.median(values, axis=0), bool(centred)), y.ndim == 1
        elif values.shape[1] != len(self._coding.origin):
            raise ValueError(
                f"y has {values.shape[1]} columns, but had {len(self._coding.origin)} in the first call."
            )
        return values

    @property
    def coef_(self) -> Matrix:
        """The output weights, with a row for each target if `y` had several columns."""
        weights = self._network.weights
        return weights[..., 0, :] if self._is_flat else weights

    @property
    def intercept_(self) -> Any:
        """What is added to the outputs: the mean of each target."""
        intercept = self._network.intercept
        return intercept[0] if self._is_flat else intercept

    def predict(self, X: Any) -> Matrix:
        """Returns the outputs plus `intercept_`, shaped as `y` was."""
        outputs = self._outputs(X)
        return outputs.ravel() if self._is_flat else outputs

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the R² of the predictions."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)
