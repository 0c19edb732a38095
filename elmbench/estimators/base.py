"""Reading `X` and `y`, and predicting: what every classifier and every regressor has in common."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.layers import Layer, dense
from elmbench.core.summary import Summary
from elmbench.estimators.arguments import checked_weights
from elmbench.estimators.outputs import FEW_ROWS, layer_outputs
from elmbench.estimators.sample import CLASS_VARIANTS, Sample
from elmbench.estimators.targets import Calibration, ClassCoding, MultilabelCoding, Targets, ValueCoding

# Any of these types is converted a block at a time, and never as a whole.
FEATURES: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32, np.int64, np.int32, np.uint8],
}


class Network(BaseEstimator):
    """A hidden layer and the weights on it."""

    hidden_: Layer
    coef_: Matrix
    _coding: Any
    _known: tuple[Any, Matrix] | None = None  # rows whose outputs a search has computed already

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keeps the arguments of `__init__` as they are, each under its own name."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _read(self, X: Any, y: Any, sample_weight: Any, reset: bool = True, classes: Any = None) -> Sample:
        X, y = validate_data(self, X, y, reset=reset, multi_output=True, **FEATURES)
        weights = checked_weights(sample_weight, X.shape[0])
        y = y if isinstance(y, np.ndarray) else y.toarray()
        return Sample(X, self._targets(y, reset, classes), weights)

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> Targets:
        raise NotImplementedError

    def _class_weighted(self, sample: Sample) -> Sample:
        return sample

    def _target_matrix(self, summary: Summary) -> Matrix:
        return self._coding.matrix(summary.class_weights)

    def _adopt(self, layer: Layer, summary: Summary, coefficients: Matrix) -> None:
        self.hidden_, self._summary, self.coef_ = layer, summary, coefficients

    def _outputs(self, X: Any) -> Matrix:
        """`H·W`, with one dimension if `coef_` has one."""
        if self._known is not None and X is self._known[0]:
            return self._known[1].copy()
        if self._is_ready(X):
            return self.hidden_.transform(X).dot(self.coef_.T)
        check_is_fitted(self)
        return layer_outputs(self.hidden_, validate_data(self, X, reset=False, **FEATURES), self.coef_)

    def _is_ready(self, X: Any) -> bool:
        """Whether scikit-learn's checks would pass `X` as it is. They take longer than a row's prediction."""
        return (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and hasattr(self, "coef_")
            and not hasattr(self, "feature_names_in_")
            and X.shape[1:] == (self.n_features_in_,)
            and 0 < len(X) <= FEW_ROWS
            and math.isfinite(np.vdot(X, X))
        )


class Classifier(ClassifierMixin, Network):
    class_weight: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        variant = getattr(self, "variant", None)
        tags.classifier_tags.multi_label = isinstance(variant, str) and variant not in CLASS_VARIANTS
        return tags

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> Targets:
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
            self._coding = ClassCoding(len(self.classes_))
        elif not isinstance(self._coding, ClassCoding):
            raise ValueError("y has one column, but had several in the first call.")
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes is {classes!r}, but was {self.classes_.tolist()} in the first call.")
        if len(unknown := y[~np.isin(y, self.classes_)]):
            raise ValueError(
                f"y has the class {unknown.tolist()[0]!r}, which isn't in {self.classes_.tolist()}."
            )
        return Targets(self._coding, np.searchsorted(self.classes_, y))

    def _multilabel_targets(self, y: NDArray[Any], reset: bool) -> Targets:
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
        return Targets(self._coding, dense(y))

    def _class_weighted(self, sample: Sample) -> Sample:
        if self.class_weight is None:
            return sample
        labels, classes = sample.targets.values, self.classes_.tolist()
        if self.class_weight == "balanced":
            sums = np.bincount(labels, sample.weights)
            return sample.weighted(
                (sums.sum() / np.count_nonzero(sums) / np.where(sums > 0, sums, 1.0))[labels]
            )
        unknown = [name for name in self.class_weight if name not in classes]
        if unknown and any(name not in self.class_weight for name in classes):
            raise ValueError(f"class_weight names {unknown[0]!r}, but the classes are {classes}.")
        weights = [self.class_weight.get(name, 1.0) for name in classes]
        return sample.weighted(checked_weights(weights, len(classes), "class_weight")[labels])

    def _adopt(self, layer: Layer, summary: Summary, coefficients: Matrix) -> None:
        super()._adopt(layer, summary, coefficients)
        self._calibration = Calibration(self._coding, summary, coefficients.T, self._target_matrix(summary))

    def _default_scores(self, outputs: Matrix, summary: Summary, truth: Any, weights: Vector) -> Vector:
        """`score` for many models at once: the accuracy of outputs of shape (n_rows, n_models, n_outputs)."""
        right = self._coding.decide(outputs) == truth[:, None]
        return weights @ (right if right.ndim == 2 else right.all(axis=2)) / weights.sum()

    def decision_function(self, X: Any) -> Matrix:
        """The outputs `H·W`, a column per class. For two classes, half the second's lead over the first."""
        outputs = self._outputs(X)
        is_binary = isinstance(self._coding, ClassCoding) and len(self.classes_) == 2
        return (outputs[:, 1] - outputs[:, 0]) / 2 if is_binary else outputs

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest output or, for several labels a row, their 0/1 matrix."""
        outputs = self._outputs(X)
        decided = self._coding.decide(outputs)
        return self.classes_[decided] if decided.ndim == 1 else decided.astype(self._label_type)

    def predict_proba(self, X: Any) -> Matrix:
        """A softmax of the outputs, scaled to the training rows. Its largest entry is the predicted class."""
        outputs = self._outputs(X)
        return self._calibration.probabilities(outputs)


class Regressor(RegressorMixin, Network):
    fit_intercept: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: NDArray[Any], reset: bool, classes: Any) -> Targets:
        values = check_array(y.reshape(len(y), -1).astype(np.float64), input_name="y")
        if reset:
            self._coding = ValueCoding(np.median(values, axis=0), self.fit_intercept, y.ndim == 1)
        elif values.shape[1] != len(self._coding.origin):
            raise ValueError(
                f"y has {values.shape[1]} columns, but had {len(self._coding.origin)} in the first call."
            )
        return Targets(self._coding, values)

    def _intercepts(self, summary: Summary) -> Vector:
        return self._coding.origin + self._coding.shift(summary.class_weights)

    def _adopt(self, layer: Layer, summary: Summary, coefficients: Matrix) -> None:
        outputs = 0 if self._coding.flat else slice(None)
        super()._adopt(layer, summary, coefficients[outputs])
        self.intercept_ = self._intercepts(summary)[outputs]

    def _default_scores(self, outputs: Matrix, summary: Summary, truth: Any, weights: Vector) -> Vector:
        """`score` for many models at once: the R² of outputs of shape (n_rows, n_models, n_outputs)."""
        if len(truth) < 2:
            raise ValueError("R² needs two rows in each test part. Pass scoring='neg_mean_squared_error'.")
        errors = np.tensordot(weights, (outputs - (truth - self._intercepts(summary))[:, None]) ** 2, 1)
        spread = weights @ (truth - np.average(truth, axis=0, weights=weights)) ** 2
        return np.where(spread > 0, 1 - errors / np.where(spread > 0, spread, 1.0), errors == 0).mean(axis=1)

    def predict(self, X: Any) -> Matrix:
        """`H·W + intercept_`, shaped as `y` was."""
        outputs = self._outputs(X) + self.intercept_
        return outputs.ravel() if self._coding.flat else outputs
