"""One model fitted at one point, from a batch or from a stream of batches."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmbench.core.arrays import Vector
from elmbench.engine.calibration import Calibration, KeptRows, joined
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.models import Model
from elmbench.engine.network import Network
from elmbench.engine.problem import ClassWeight, Problem, ValueCoding

KEPT_ROWS = 4000  # or four for each unit, if that is more
LAYER_DRAWS = ("centres", "random layer", "sigmoid layer")


@dataclass(frozen=True, eq=False)
class Draws:
    """Gives every fold the same random numbers for its layer, and independent ones for anything else."""

    generator: np.random.Generator

    def __call__(self, *names: object) -> np.random.Generator:
        generator = deepcopy(self.generator)
        return generator if names[0] in LAYER_DRAWS else generator.spawn(1)[0]


def rows_to_keep(problem: Problem, model: Model, grid: Grid) -> KeptRows:
    """A model that can't estimate a row's leverage from a summary keeps every row."""
    n_units = max(filter(None, grid.axes.get("n_hidden", [])), default=0) * max(
        grid.axes.get("n_layers", [1])
    )
    return KeptRows.of(problem, max(KEPT_ROWS, 4 * n_units) if model.keeps_summary else len(problem.rows))


def solve_point(fold: Fold, model: Model, grid: Grid) -> Network:
    for _, network in model.networks(fold, grid):
        return network
    raise np.linalg.LinAlgError(
        f"At c={grid.get('c', 1):g} the system is singular to working precision. "
        "Standardise the features, or use a smaller c or a larger lam."
    )


@dataclass(eq=False)
class Fitted:
    """The network and the sharpness of its probabilities, each computed when first needed."""

    calibration: Calibration | None
    number: int = 0  # of its point, in the calibration's grid
    _network: Network | None = None
    _sharpness: Vector | None = None
    is_open: bool = False  # its RBF layer has room for more centres, so that further rows draw it again

    @classmethod
    def to(
        cls,
        problem: Problem,
        class_weight: ClassWeight,
        model: Model,
        grid: Grid,
        rng: Callable[..., np.random.Generator],
        fold: Fold | None = None,
    ) -> "Fitted":
        """Fits a grid of one point. `fold` is one on all these rows that may have done some of the work."""
        fold = fold or Fold(problem.class_weighted(class_weight), None, rng, holds_layers=False)
        network, kept = solve_point(fold, model, grid), rows_to_keep(problem, model, grid)
        has_room = getattr(model, "layer", None) == "rbf" and network.layer.shape[1] < (
            grid.get("n_hidden") or np.inf
        )
        calibration = Calibration(kept, class_weight, [(model, grid)], rng)
        return cls(calibration, grid.numbers.item(), network, is_open=has_room and kept.is_complete)

    @property
    def network(self) -> Network:
        if self._network is None:
            rows = self.calibration
            assert rows is not None
            fold = Fold(rows.kept.problem.class_weighted(rows.class_weight), None, rows.rng)
            self._network = solve_point(fold, *rows.searches[0])
        return self._network

    @property
    def sharpness(self) -> Vector:
        if self._sharpness is None:
            assert self.calibration is not None
            self._sharpness = self.calibration.sharpness(self.number, self.network)
        return self._sharpness

    def compact(self) -> "Fitted":
        has_classes = self.calibration is not None and not isinstance(
            self.calibration.kept.problem.coding, ValueCoding
        )
        return Fitted(None, 0, self.network.compact(), self.sharpness if has_classes else self._sharpness)

    def extended(self, problem: Problem, class_weight: ClassWeight, model: Any, grid: Grid) -> "Fitted":
        """The fit to the earlier rows and these."""
        if self.calibration is None:
            raise ValueError("a compact model can't take more rows. Call fit to start afresh.")
        kept, rng = self.calibration.kept, self.calibration.rng
        if self.is_open and model.layer == "rbf":
            if kept.n_seen + len(problem.rows) >= min(grid.get("n_hidden") or 0, kept.capacity):
                return Fitted.to(joined(kept.problem, problem), class_weight, model, grid, rng)
            return Fitted(
                Calibration(kept.extended(problem), class_weight, [(model, grid)], rng), is_open=True
            )
        model, grid = replace(model, layer=self.network.layer), grid.with_values("width", None)
        fold = Fold(
            problem.class_weighted(class_weight), None, rng, holds_layers=False, earlier=self.network.summary
        )
        calibration = Calibration(kept.extended(problem), class_weight, [(model, grid)], rng)
        return Fitted(calibration, 0, solve_point(fold, model, grid))
