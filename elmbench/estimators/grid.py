"""The scores of every grid point on every split, with each piece of work done once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.core.layers import Layer
from elmbench.core.solvers.system import Points, grid_points
from elmbench.core.summary import Summary
from elmbench.estimators.elm import ClosedForm
from elmbench.estimators.folds import Cells, Split, counts, find_cells
from elmbench.estimators.sample import Sample
from elmbench.estimators.scoring import HeldOut

Point = dict[str, Any]
Part = tuple[
    int, float, Sample, Layer, Summary
]  # a split's number, a width, and the training part on that layer


def grouped(points: list[Point], numbers: Iterable[int], *names: str) -> dict[tuple[Any, ...], list[int]]:
    """These point numbers, by their values of the named arguments."""
    groups = defaultdict(list)
    for number in numbers:
        groups[tuple(points[number][name] for name in names)].append(number)
    return groups


def scalars(points: list[Point]) -> Points:
    return grid_points(*([point[name] for point in points] for name in ("c", "lam", "p")))


class Grid:
    """`model` has read the sample. `refit` leaves it fitted."""

    def __init__(
        self, model: ClosedForm, sample: Sample, splits: list[Split], held_out: list[HeldOut]
    ) -> None:
        self.model, self.sample, self.splits, self.held_out = model, sample, splits, held_out
        self._whole: dict[
            tuple[Any, ...], tuple[Layer, Summary]
        ] = {}  # the last layer that served all splits

    def scores(self, points: list[Point]) -> Matrix:
        """Shape (n_points, n_splits), with NaN where a point can't be solved."""
        scores = np.full((len(points), len(self.splits)), np.nan)
        for on_layer in grouped(points, range(len(points)), "activation", "n_hidden").values():
            by_width = grouped(points, on_layer, "width")
            keep_factor = any(
                self._at(points[n])._needs_factor() for n in on_layer if points[n]["variant"] == "elm"
            )
            parts = self._parts(self._at(points[on_layer[0]]), [width for (width,) in by_width], keep_factor)
            for split, width, train, layer, summary in parts:
                for numbers in grouped(points, by_width[width,], "variant", "r").values():
                    model, chosen = self._at(points[numbers[0]]), [points[number] for number in numbers]
                    for found, solved in model._solutions(train, layer, summary, scalars(chosen)):
                        scores[np.take(numbers, found), split] = self.held_out[split].scores(
                            model, layer, summary, solved, [chosen[number] for number in found]
                        )
        return scores

    def refit(self, point: Point) -> None:
        model = self.model.set_params(**point)
        if whole := self._whole.get((model.activation, model.n_hidden, model.width)):
            model._solve(model._class_weighted(self.sample), *whole)
        else:
            model._learn(self.sample)

    def _at(self, point: Point) -> ClosedForm:
        model = copy(self.model)
        model.__dict__.update(point)
        return model

    def _parts(self, model: ClosedForm, widths: list[float], keep_factor: bool) -> Iterator[Part]:
        # RBF centres and balanced weights depend on the training part, so each split needs its own sums.
        independent = model.activation != "rbf" and getattr(model, "class_weight", None) != "balanced"
        cell_of = find_cells(self.sample, self.splits, model.n_hidden) if independent else None
        if cell_of is None:
            for split, (rows, _) in enumerate(self.splits):
                train = model._class_weighted(self.sample.weighted(counts(rows, self.sample)))
                drawn = model._draw_layer(train, model.random_state)
                for width in widths:
                    layer = drawn.widened(width)
                    yield split, width, train, layer, train.summary(layer, keep_factor)
            return
        whole = model._class_weighted(self.sample)
        drawn = model._draw_layer(whole, model.random_state)
        for width in widths:
            layer = drawn.widened(width)
            cells = Cells(whole, cell_of, layer, keep_factor)
            for split, (rows, _) in enumerate(self.splits):
                yield split, width, whole.weighted(counts(rows, whole)), layer, cells.summary(rows)
            self._whole = {(model.activation, model.n_hidden, width): (layer, cells.summary(slice(None)))}
