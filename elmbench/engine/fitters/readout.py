"""The user's own way to find the output weights on any layer: a function, or a linear regressor of scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.training import Moments
from elmbench.engine.design import Design
from elmbench.engine.fitters import Answers, Networks
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fitters.scikit_learn import SCIKIT_LEARN, fit_weighted, weights_argument
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import FROM_SETTINGS, Arguments, Size, new_estimator
from elmbench.engine.network import Network

CHECKED_ROWS = 20  # on which a regressor must predict what its coefficients give


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadoutSet(TrainingSet):
    """The argument of a readout: what a penalty gets, with the targets and the row weights."""

    targets: Matrix  # T, which is ±1 for classes, and numbers less their mean
    weights: Vector  # of the rows
    cross: Matrix  # B = HᵀT, with the row weights


@dataclass(frozen=True)
class Readout(LinearFitter):
    """Its points are solved one at a time, and share the layer, its sums and the row weights."""

    # A function from a `ReadoutSet` to `W`, or a regressor's class, or an example to clone.
    readout: Any = None

    PARTS: ClassVar = ("layer", "weights", "readout")
    # A row's share in its own output is unknown, so it is calibrated on folds.
    keeps_summary: ClassVar = False

    @property
    def is_regressor(self) -> bool:
        return hasattr(self.readout, "fit")

    @property
    def needs_classes(self) -> bool:
        return getattr(self.readout, "needs_classes", False) or super().needs_classes

    def arguments(self) -> Arguments:
        """A function may ask for the neighbour graphs, as a penalty may."""
        return super().arguments() | ({} if self.is_regressor else {"n_neighbors": FROM_SETTINGS})

    def check(self, grid: Grid) -> None:
        if self.readout is None:
            raise ValueError("it needs a readout.")
        super().check(grid)
        if self.is_regressor:
            self._check_regressor(new_estimator(self.readout, grid.arguments_of("readout"), None))

    def _check_regressor(self, regressor: Any) -> None:
        from sklearn.base import is_regressor

        name = type(regressor).__name__
        if not is_regressor(regressor):
            raise ValueError(f"its readout {name} is no regressor. Use one such as Lasso, also for classes.")
        if self.weights is not None and not weights_argument(regressor):
            raise ValueError(f"its readout {name} takes no sample_weight, so it can't use weights.")

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        design = self.design(fold, grid)
        for number, weights, offsets in self._solutions(design, grid):
            outputs = weights @ design.test_hidden.T + offsets[:, None]
            if np.isfinite(outputs).all():
                yield np.array([number]), fold.answers(outputs[None], design.sums)

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        design = self.design(fold, grid)
        for number, weights, offsets in self._solutions(design, grid):
            if not np.isfinite(weights).all():
                raise ValueError("the readout returned weights that are not finite.")
            yield number, Network(design.layer, weights, design.train.coding.intercept(design.sums) + offsets)

    def _solutions(self, design: Design, grid: Grid) -> Iterator[tuple[int, Matrix, Vector]]:
        """Yields each point's number with `Wᵀ`, and with what a regressor adds to each output."""
        solve = self._by_regressor if self.is_regressor else self._by_function
        for point in grid.by_all_but():
            yield point.numbers.item(), *solve(design, point)

    def _by_function(self, design: Design, point: Grid) -> tuple[Matrix, Vector]:
        train = readout_set(design, point.get("n_neighbors"))
        weights = np.array(self.readout(train, **point.arguments_of("readout")), dtype=np.float64)
        weights = weights[:, None] if weights.ndim == 1 else weights
        if weights.shape != train.cross.shape:
            raise ValueError(
                f"a readout must return a row for each column of the layer and a column for each target, "
                f"which is the shape {train.cross.shape}, but this one returned {weights.shape}."
            )
        return weights.T, np.zeros(weights.shape[1])

    def _by_regressor(self, design: Design, point: Grid) -> tuple[Matrix, Vector]:
        """A regressor that takes only one target is fitted to each in turn."""
        from sklearn.base import clone
        from sklearn.utils import get_tags

        regressor = new_estimator(self.readout, point.arguments_of("readout"), design.fold.rng)
        targets, row_weights = design.targets, design.train.weights[design.train.rows]
        takes_several = get_tags(regressor).target_tags.multi_output
        solved = []
        for columns in [targets] if takes_several else targets.T:
            fitted = clone(regressor)
            fit_weighted(fitted, design.hidden.copy(), columns.copy(), row_weights)
            solved.append(coefficients(fitted, design.hidden[:CHECKED_ROWS].copy()))
        weights, offsets = zip(*solved, strict=True)
        return np.vstack(weights), np.concatenate(offsets)

    def entries(self, size: Size, grid: Grid) -> float:
        """The readout gets `H` as an array, and may be expected to copy it."""
        n_columns = self.n_columns(size, grid)
        held = (
            (2 * size.n_train + size.n_test) * n_columns
            + 3 * n_columns**2
            + 2 * size.n_train * size.n_outputs
        )
        return super().entries(size, grid) + held + (SCIKIT_LEARN if self.is_regressor else 0)


def readout_set(design: Design, n_neighbors: int) -> ReadoutSet:
    """Returns the argument of a function. Its arrays are read-only, since other points and models share them."""

    def build() -> ReadoutSet:
        hidden, train, problem = read_only(design.hidden), design.training_set(n_neighbors), design.train
        sums = train.moments.gram, train.moments.class_sums, train.moments.class_weights
        return ReadoutSet(
            hidden=hidden,
            labels=read_only(train.labels),
            moments=Moments(*map(read_only, sums)),
            neighbours=n_neighbors,
            targets=read_only(design.targets),
            weights=read_only(problem.weights[problem.rows]),
            cross=read_only(design.moments.class_sums @ problem.coding.matrix(design.sums)),
        )

    return design.shared(("readout set", n_neighbors), build)


def read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def coefficients(regressor: Any, rows: Matrix) -> tuple[Matrix, Vector]:
    """Returns `Wᵀ` and the intercepts of a fitted regressor, which must predict these rows as they do."""
    if hasattr(regressor, "coef_"):
        offsets = np.ravel(regressor.predict(np.zeros_like(rows[:1])))
        weights = np.array(regressor.coef_, dtype=np.float64).reshape(len(offsets), -1)
        errors = rows @ weights.T + offsets - regressor.predict(rows.copy()).reshape(len(rows), -1)
        if not (np.abs(errors) > 1e-6 * (np.abs(rows) @ np.abs(weights.T) + np.abs(offsets))).any():
            return weights, offsets
    raise ValueError(
        f"a readout must be linear, with its weights in coef_, and {type(regressor).__name__} is not. "
        "Name it as the model's estimator instead."
    )
