"""Any scikit-learn estimator on a fold.

A regressor that meets classes is fitted to ±1 targets, and its largest output wins. An estimator with
`kernel="precomputed"` gets the fold's RBF kernel, and searches its width as the ELMs do.
"""

import pkgutil
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.core.layers import Columns
from elmbench.core.training import indicators
from elmbench.engine.arguments import Values
from elmbench.engine.fitters import Answers, Fitter
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid, Point
from elmbench.engine.layers import Arguments, Size, new_estimator
from elmbench.engine.model import Model
from elmbench.engine.network import Network, transform_in_blocks
from elmbench.engine.seeds import Seeds

KERNEL = LinearFitter("kernel")
SCIKIT_LEARN = 12e6  # its import takes the memory of this many numbers


@dataclass(frozen=True, eq=False)
class EstimatorNetwork(Network):
    """A fitted estimator in the place of the weights. Its layer gives the kernel, or passes the features on."""

    estimator: Any = None
    scale: float = 1.0  # of a numeric target that was standardised

    @property
    def has_classes(self) -> bool:
        """CatBoost's regressor has `classes_` too, but they are empty."""
        return len(getattr(self.estimator, "classes_", ())) > 0

    def outputs(self, features: Features) -> Matrix:
        """The largest output is the estimator's own prediction, also where its votes tie."""
        inputs = transform_in_blocks(self.layer, features)
        outputs = self.read(inputs)
        if self.has_classes:
            outputs[np.arange(len(outputs)), self.classes(inputs)] = outputs.max(axis=1) + 1e-9
        return outputs

    def classes(self, inputs: Features) -> Labels:
        """Returns a classifier's own predictions as a vector. CatBoost gives them as a column."""
        predicted = np.ravel(self.estimator.predict(inputs))
        if len(predicted) != inputs.shape[0] or not np.isin(predicted, np.arange(len(self.intercept))).all():
            raise ValueError("its predict must return one of the training classes for each row.")
        return predicted.astype(np.intp)

    def read(self, inputs: Matrix) -> Matrix:
        """Returns a column for each output. A class that training lacked gets less than any other."""
        estimator = self.estimator
        if not self.has_classes:
            values = np.asarray(estimator.predict(inputs), float).reshape(inputs.shape[0], -1)
            if values.shape[1] != len(self.intercept):
                raise ValueError(f"its predict must return {len(self.intercept)} value(s) for each row.")
            return self.scale * values + self.intercept
        if hasattr(estimator, "predict_proba"):
            known = estimator.predict_proba(inputs)
        elif hasattr(estimator, "decision_function"):
            known = estimator.decision_function(inputs)
        else:
            return indicators(self.classes(inputs), len(self.intercept))
        known = np.column_stack([-known, known]) if known.ndim == 1 else known
        outputs = np.repeat(known.min(axis=1, keepdims=True) - 1, len(self.intercept), axis=1)
        outputs[:, estimator.classes_] = known
        return outputs


@dataclass(frozen=True, eq=False)
class ScikitLearn(Fitter):
    """The estimator's own axes are called `estimator__name`."""

    estimator: Any  # a class, an example to clone, or the import path of an optional library's class
    params: Point = field(default_factory=dict)  # its fixed arguments

    PARTS: ClassVar = ("estimator",)
    keeps_summary: ClassVar = False

    @classmethod
    def of(cls, parts: Point, model: Model) -> Fitter:
        """A value in the grid takes the place of a fixed one, as in scikit-learn's own search."""
        if "estimator" not in parts:
            raise ValueError("it needs an estimator.")
        return cls(
            parts["estimator"], {name: model.params[name] for name in model.params if name not in model.grid}
        )

    @property
    def is_named(self) -> bool:
        """Such an estimator is neither imported nor checked until it is fitted."""
        return isinstance(self.estimator, str)

    @property
    def takes_kernel(self) -> bool:
        """An example that was given a precomputed kernel counts too."""
        return self.params.get("kernel", getattr(self.estimator, "kernel", None)) == "precomputed"

    @property
    def takes_sparse(self) -> bool:
        """Only the linear models do. Others that accept a sparse matrix, such as forests, are slow on a wide one."""
        from sklearn.utils import get_tags

        if self.is_named or not type(example := self.build({})).__module__.startswith("sklearn.linear_model"):
            return False
        return bool(get_tags(example).input_tags.sparse)

    @property
    def needs_standard_target(self) -> bool:
        """A kernel machine's C and margin suit standard units, and so do a perceptron's first weights and steps."""
        from sklearn.neural_network import MLPRegressor

        return self.takes_kernel or isinstance(self.build({}), MLPRegressor)

    @property
    def needs_classes(self) -> bool:
        from sklearn.base import is_classifier

        return self.estimator.endswith("Classifier") if self.is_named else is_classifier(self.build({}))

    def build(self, arguments: Point, rng: Any = lambda name: np.random.default_rng(0)) -> Any:
        """Returns the unfitted estimator with these arguments, and with the fixed ones that are not the kernel's."""
        fixed = {name: value for name, value in self.params.items() if name not in self.arguments()}
        source = pkgutil.resolve_name(self.estimator) if self.is_named else self.estimator
        example = new_estimator(source, self._renamed(fixed), None)
        return new_estimator(example, self._renamed(arguments), rng)

    def _renamed(self, arguments: Point) -> Point:
        """From scikit-learn 1.10 on, logistic regression takes `alpha = 1/C`. A model's file may say `C` under both."""
        if "C" not in arguments:
            return arguments
        from sklearn.linear_model import LogisticRegression

        if self.estimator is not LogisticRegression or not hasattr(LogisticRegression(), "alpha"):
            return arguments
        if not arguments["C"] > 0:
            raise ValueError(f"C must be a positive number, but is {arguments['C']!r}.")
        return {name: value for name, value in arguments.items() if name != "C"} | {
            "alpha": 1 / arguments["C"]
        }

    def _for_labels(self, point: Grid, rng: Any, labels: Labels | None) -> Any:
        """Returns the unfitted estimator at one point, for training rows of these classes.

        Boosting stops early by itself above 10,000 rows, on a stratified split that a class of one row doesn't allow.
        """
        estimator = self.build(point.arguments_of("estimator"), rng)
        if labels is not None and (np.bincount(labels) == 1).any():
            settings = estimator.get_params()
            automatic = [
                name for name in settings if name.endswith("early_stopping") and settings[name] == "auto"
            ]
            estimator.set_params(**dict.fromkeys(automatic, False))
        return estimator

    def arguments(self) -> Arguments:
        return KERNEL.arguments() if self.takes_kernel else {}

    def own_axes(self, given: Values, others: Sequence[str] = ()) -> Point:
        """The estimator checks the names itself. It is built with the fixed values, so they need no axis."""
        return {f"estimator__{name}": values for name, values in given.items() if name not in self.params}

    def check(self, grid: Grid) -> None:
        KERNEL.check(grid)

    def check_dataset(self, name: str, size: Size, grid: Grid) -> None:
        if not self.is_named:
            self.build(grid.arguments_of("estimator"))

    def plain_estimator(self, grid: Grid, rng: Seeds, labels: Labels | None) -> Any:
        is_wrapped = self.needs_standard_target if labels is None else self.takes_kernel
        return None if is_wrapped else self._for_labels(grid, rng, labels)

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        return KERNEL.by_layer(grid) if self.takes_kernel else iter([("features", grid)])

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        test = KERNEL.design(fold, grid).test_hidden if self.takes_kernel else fold.test
        assert test is not None
        for number, network in self.networks(fold, grid):
            inputs = test if self.takes_kernel else test.copy()
            if fold.wants_classes and network.has_classes:
                yield np.array([number]), network.classes(inputs)[None]
            else:
                outputs = network.read(inputs).T[None]
                yield np.array([number]), outputs.argmax(axis=1) if fold.wants_classes else outputs

    def networks(self, fold: Fold, grid: Grid) -> Iterator[tuple[int, EstimatorNetwork]]:
        from sklearn import config_context
        from sklearn.base import is_regressor

        train, design = fold.train, KERNEL.design(fold, grid)
        features, targets, weights = train.taking_part()
        layer = design.layer if self.takes_kernel else Columns(features.shape[1])
        intercept: Vector = np.zeros(train.coding.n_groups)
        scale = 1.0
        if train.labels is None and self.needs_standard_target:
            intercept, scale = train.coding.intercept(design.sums), float(targets.std()) or 1.0
            targets = (targets - intercept) / scale
        for part in grid.by_all_but():
            estimator = self._for_labels(part, fold.rng, None if train.labels is None else targets)
            needs_signs = train.labels is not None and is_regressor(estimator)
            fitted_to = design.targets if needs_signs else targets.copy()
            if self.takes_kernel and np.ptp(weights) and not weights_argument(estimator):
                raise ValueError("an estimator on a precomputed kernel must take sample_weight.")
            with config_context(assume_finite=self.takes_kernel):  # our own kernel needs no check
                fit_weighted(
                    estimator, design.hidden if self.takes_kernel else features.copy(), fitted_to, weights
                )
            network = EstimatorNetwork(layer, np.empty((0, 0)), intercept, estimator=estimator, scale=scale)
            yield part.numbers.item(), network

    def entries(self, size: Size, grid: Grid) -> float:
        return SCIKIT_LEARN + (size.n_train * (2 * size.n_train + size.n_test) if self.takes_kernel else 0)


def fit_weighted(estimator: Any, inputs: Features, targets: NDArray[Any], weights: Vector) -> None:
    """Fits the estimator under the row weights. If it takes none, the heavier rows are repeated."""
    from sklearn.exceptions import ConvergenceWarning

    weighting = {}
    if (weights != 1).any() and (argument := weights_argument(estimator)):
        weighting = {argument: weights}
    elif np.ptp(weights):
        rows = repeated_in_proportion(weights)
        inputs, targets = inputs[rows], targets[rows]
    # The ends of a wide grid are bound to converge poorly.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "Only one sample available")  # LDA, on a class of one row
        estimator.fit(inputs, targets, **weighting)


def weights_argument(estimator: Any) -> str | None:
    """Returns the name under which `fit` takes row weights, if it does. A pipeline passes them to its last step."""
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return (inner := weights_argument(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def repeated_in_proportion(weights: Vector) -> Indices:
    """Returns the lightest rows once each, and the others as much more often as they are heavier."""
    order = np.argsort(weights, kind="stable")
    ends = np.round(np.cumsum(weights[order] / weights.min()))
    return np.sort(np.repeat(order, np.diff(ends, prepend=0).astype(np.intp)))
