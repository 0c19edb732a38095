"""Models that are fitted to all their rows, from a batch or from a stream of batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from elmbench.core.arrays import Matrix, Vector
from elmbench.engine.calibration import Calibration
from elmbench.engine.coding import ValueCoding
from elmbench.engine.fitters import Search
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.network import Network
from elmbench.engine.problem import ClassWeight, Problem
from elmbench.engine.search import search
from elmbench.engine.seeds import Seeds


@dataclass(eq=False)
class Fitted:
    """A network and the calibration of its probabilities, each computed when first needed."""

    calibration: Calibration | None
    number: int = 0  # of its point, among the calibration's searches
    _network: Network | None = None
    _sharpness: Vector | None = None
    _offsets: Vector | float = 0.0
    is_open: bool = False  # its RBF layer has room for more centres, so that further rows draw it again

    @property
    def network(self) -> Network:
        if self._network is None:
            rows = self.calibration
            assert rows is not None
            fold = Fold(rows.kept.problem.class_weighted(rows.class_weight), None, rows.rng)
            [self._network] = solve_points(fold, rows.searches)
        return self._network

    def probabilities(self, outputs: Matrix, is_multilabel: bool) -> Matrix:
        logits = outputs * self._calibrated_sharpness() + self._offsets
        # Beyond 36, rounding would claim certainty.
        return expit(logits.clip(-36, 36)) if is_multilabel else softmax(logits, axis=1)

    def compact(self) -> "Fitted":
        """Returns the fit without the rows and sums that only further training needs."""
        if self.calibration and not isinstance(self.calibration.kept.problem.coding, ValueCoding):
            self._calibrated_sharpness()
        return Fitted(None, 0, self.network.compact(), self._sharpness, self._offsets)

    def extended(self, problem: Problem, class_weight: ClassWeight, fitter: Any, grid: Grid) -> "Fitted":
        """Returns the fit to the earlier rows and these."""
        if self.calibration is None:
            raise ValueError("a compact model can't take more rows. Call fit to start afresh.")
        kept, rng = self.calibration.kept, self.calibration.rng
        if self.is_open and fitter.draws_centres:
            if kept.n_seen + len(problem.rows) >= min(grid.get("n_hidden") or 0, kept.capacity):
                return fit_points(kept.problem.joined(problem), class_weight, [(fitter, grid)], rng)[0]
            calibration = Calibration(kept.extended(problem), class_weight, [(fitter, grid)], rng)
            return Fitted(calibration, is_open=True)
        axes = {name: values for name, values in grid.axes.items() if name != "width"}
        on_same_layer = [(replace(fitter, layer=self.network.layer), Grid.of(**axes))]
        weighted = problem.class_weighted(class_weight)
        fold = Fold(weighted, None, rng, holds_layers=False, earlier=self.network.summary)
        calibration = Calibration(kept.extended(problem), class_weight, on_same_layer, rng)
        return Fitted(calibration, 0, solve_points(fold, on_same_layer)[0])

    def _calibrated_sharpness(self) -> Vector:
        """Fits the sharpness and the offsets on the first call."""
        if self._sharpness is None:
            assert self.calibration is not None
            self._sharpness, self._offsets = self.calibration.fit(self.number, self.network)
        return self._sharpness


def fit_points(
    problem: Problem,
    class_weight: ClassWeight,
    searches: Sequence[Search],
    rng: Seeds,
    fold: Fold | None = None,
) -> list[Fitted]:
    """Fits searches of one point each, as one fold that has all the rows in training.

    The models share their layers and graphs, and the folds that calibrate them. `fold` is one on these rows that
    has done some of the work already.
    """
    fold = fold or Fold(problem.class_weighted(class_weight), None, rng, holds_layers=False)
    searches = [(fitter, grid.numbered_from(number)) for number, (fitter, grid) in enumerate(searches)]
    calibration = Calibration.of(problem, class_weight, searches, rng)
    fits = []
    for number, network in enumerate(solve_points(fold, searches)):
        fitter, grid = searches[number]
        has_room = fitter.draws_centres and network.layer.shape[1] < (grid.get("n_hidden") or np.inf)
        fits.append(Fitted(calibration, number, network, is_open=has_room and calibration.kept.is_complete))
    return fits


def solve_points(fold: Fold, searches: Sequence[Search]) -> list[Network]:
    """Returns the network of each search, all of which have one point."""
    networks = {position: network for _, position, _, network in search([fold], searches, networks=True)}
    for position, (_, grid) in enumerate(searches):
        if position not in networks:
            raise np.linalg.LinAlgError(
                f"At c={grid.get('c', 1):g} the system is singular to working precision. "
                "Standardise the features, or use a smaller c or a larger lam."
            )
    return [networks[position] for position in range(len(searches))]
