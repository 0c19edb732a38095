"""The adaptive ELM: a kernel ELM that learns its metric by gradient steps, and its output weights in closed form."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from elmbench.core.adaptive.columns import ALL_RAMPS, MOST_RAMPS, Expansion, Layout
from elmbench.core.adaptive.layer import LearntLayer
from elmbench.core.adaptive.metric import BATCH, learn_kernel, with_least_noise
from elmbench.core.adaptive.relevance import relevance, variable_ends
from elmbench.core.adaptive.rows import Batches, Sample
from elmbench.core.adaptive.solve import MOST_HELD, Centres, solve
from elmbench.core.adaptive.tree import Tree
from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.core.threads import solver_threads
from elmbench.engine.fitters import Answers, Fitter, Networks
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, Size
from elmbench.engine.merging import merged_rows
from elmbench.engine.network import Network
from elmbench.engine.problem import Problem

N_CENTRES = 1000
EXACT, LEAF = 3, 2  # times the centres: the most rows that one exact solve takes, and that a leaf holds
TEXT_FACTOR = 4  # on both, since centres express little of a text, and a tree parts texts that are alike
PILOT_ROWS = 256  # on which the relevance is measured
MARGIN = 0.25  # of a target's range: predictions lie at most so far outside it
MOST_WILD = 2  # so many targets at either end, or weights, may be taken for slips
# Below this share of a class's standard deviation, an estimated probability is bent so that it stays above zero.
SOFTNESS = 0.16
N_HELD_OUT, HELD_OUT_OF_A_CLASS = 2000, 100  # rows, whose left-out outputs calibrate the probabilities
FEWEST_ROWS, ROWS_PER_FEATURE = 300, 20  # with fewer, the metric has fitted those rows too well for that


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaptiveNetwork(Network):
    """For classes, its outputs are the logarithms of the probabilities that ±1 targets estimate."""

    layer: LearntLayer
    centre_weights: Matrix
    limits: Matrix  # of the centred outputs
    softness: Vector | None  # of each class
    pilot: Sample  # the batch on which the relevance is measured
    variable_ends: Indices

    def outputs(self, features: Features) -> Matrix:
        return self.linked(self.layer.outputs(features, self.weights.T, self.centre_weights))

    def linked(self, centred: Matrix) -> Matrix:
        """Turns fits to the centred targets into outputs."""
        centred = centred.clip(*self.limits)
        if self.softness is None:
            return centred + self.intercept
        shares = (centred + self.intercept + 1) / 2
        return np.log(self.softness * np.logaddexp(0.0, np.maximum(shares / self.softness, -30.0)))

    def relevance(self) -> Vector:
        with solver_threads(PILOT_ROWS):
            return relevance(
                self.layer.kernel, self.pilot, self.layer.expansion.sources()[0], self.variable_ends
            )


@dataclass(frozen=True)
class AdaptiveELM(Fitter):
    keeps_summary: ClassVar = False
    takes_tables: ClassVar = True

    def arguments(self) -> Arguments:
        return {"n_hidden": None}

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        return (("adaptive", part) for part in grid.by("n_hidden"))

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        network = shared_adaptive(fold, grid, False)
        if fold.wants_details and fold.train.layout:  # pixels have none
            fold.details = {"relevance": network.relevance().tolist()}
        yield answers_of(fold, grid, shared_outputs(fold, network))

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        yield int(grid.numbers.item()), shared_adaptive(fold, grid, True)

    def entries(self, size: Size, grid: Grid) -> float:
        """Its arrays are float32, so each counts half."""
        n_centres = grid.get("n_hidden") or N_CENTRES
        n_columns = size.n_features + min(MOST_RAMPS * size.n_features, ALL_RAMPS)
        most_exact = EXACT * n_centres * (TEXT_FACTOR if size.has_text else 1)
        exact, held = min(size.n_train, most_exact) ** 2, min(size.n_train * most_exact, MOST_HELD)
        of_rows = (size.n_train + size.n_test) * (n_columns / 2 + 2 * size.n_features + 6 * size.n_outputs)
        return exact + held / 2 * (size.n_train > most_exact) + of_rows


def shared_adaptive(fold: Fold, grid: Grid, calibrates: bool) -> AdaptiveNetwork:
    """Returns the fold's adaptive ELM, which is fitted once for itself and for a blend."""
    n_centres = grid.get("n_hidden") or N_CENTRES
    key = "adaptive", n_centres, calibrates
    return fold.shared(key, lambda: fit_adaptive(fold.train, n_centres, fold.rng("centres"), calibrates))


def shared_outputs(fold: Fold, network: Network) -> Matrix:
    """Returns the network's outputs on the fold's test rows, which are computed once too."""
    test = fold.test
    assert test is not None
    return fold.shared(id(network), lambda: network.outputs(test))


def answers_of(fold: Fold, point: Grid, outputs: Matrix) -> tuple[Indices, Matrix]:
    """Returns one point's outputs as `Fitter.outputs` yields them."""
    return point.numbers.ravel(), outputs.argmax(axis=1)[None] if fold.wants_classes else outputs.T[None]


def fit_adaptive(
    train: Problem, n_centres: int, rng: np.random.Generator, calibrates: bool
) -> AdaptiveNetwork:
    """Learns the kernel from batches, and then solves on all the rows. `calibrates` asks for left-out outputs too."""
    layout, merged = train.layout or Layout(), merged_rows(train, rng)
    usual_weights = np.minimum(merged.weights, 3 * _inner_range(merged.weights)[1])
    targets = _without_wild_values(merged.targets)
    mean, spreads = _mean_and_spread(targets, usual_weights)
    standardised = ((targets - mean) / spreads).astype(np.float32)  # so each class or target counts alike
    expansion = Expansion.of(merged.features, layout)
    sample = Sample(
        expansion.rows(merged.features), standardised, usual_weights / usual_weights.mean(), merged.groups
    )
    with solver_threads(BATCH):
        kernel = learn_kernel(sample, *expansion.sources(), rng)
        batches = Batches(sample, rng)
        pilot = batches.draw(PILOT_ROWS)
        noise = np.mean(merged.disagreement / spreads / spreads) / usual_weights.mean()
        kernel = with_least_noise(kernel, pilot, float(noise))

    room = n_centres * (TEXT_FACTOR if layout.text_widths else 1)
    is_exact = len(sample) <= EXACT * room
    centres = np.empty(0, np.intp) if is_exact else batches.choose(n_centres)[0]
    tree, leaves = Tree.of(sample.rows, kernel, (EXACT if is_exact else LEAF) * room, rng)
    layer = LearntLayer(train.features.shape[1], expansion, kernel, sample.rows, centres, tree, leaves)
    n_residuals = _n_held_out(train, sample, layer) if calibrates else 0
    with solver_threads(len(sample)):
        weighted = replace(sample, weights=merged.weights / usual_weights.mean())
        solution = solve(weighted, Centres.of(kernel, sample.rows[centres]), leaves, n_residuals)

    margin = MARGIN * np.ptp(targets, axis=0)
    network = AdaptiveNetwork(
        layer=layer,
        weights=(solution.weights * spreads).T,
        intercept=merged.origin + mean,
        centre_weights=solution.centre_weights * spreads,
        limits=np.array([targets.min(axis=0) - margin, targets.max(axis=0) + margin]) - mean,
        softness=None if train.labels is None else SOFTNESS * spreads / 2,
        pilot=pilot,
        variable_ends=variable_ends(merged.features, layout),
    )
    if not n_residuals:
        return network
    with np.errstate(invalid="ignore"):  # the rows without a residual have NaN
        return replace(
            network, held_out=network.linked((standardised - solution.residuals) * spreads)[merged.places]
        )


def _without_wild_values(targets: Matrix) -> Matrix:
    """Draws in the few numbers that lie further from all the others than twice the range of those."""
    low, high = _inner_range(targets)
    reach = np.where(high > low, 2 * (high - low), np.inf)
    return targets.clip(low - reach, high + reach)


def _mean_and_spread(targets: Matrix, weights: Vector) -> tuple[Vector, Vector]:
    """A constant target, such as a class that training lacks, gets a small spread."""
    mean, widths = np.average(targets, axis=0, weights=weights), np.ptp(targets, axis=0)
    widths[widths < 1e-12 * np.abs(mean)] = 0.0  # merging copies may have rounded it
    # Dividing by the width keeps the squares finite.
    variances = np.average(((targets - mean) / np.where(widths, widths, 1.0)) ** 2, axis=0, weights=weights)
    return mean, np.where(widths, widths * np.sqrt(variances), 1e-3)


def _inner_range(values: Matrix) -> tuple[Vector, Vector]:
    """Returns the lowest and the highest value of each column, but for the few that may be slips."""
    n_wild = min(MOST_WILD, len(values) // 20)
    ordered = np.partition(values, [n_wild, -1 - n_wild], axis=0)
    return ordered[n_wild], ordered[-1 - n_wild]


def _n_held_out(train: Problem, sample: Sample, layer: LearntLayer) -> int:
    """Returns how many rows' left-out outputs should calibrate the probabilities, or 0 if folds must do that."""
    n_features = len(np.unique(layer.expansion.sources()[0]))
    has_enough = len(sample) >= max(FEWEST_ROWS, ROWS_PER_FEATURE * n_features)
    if train.labels is None or sample.has_groups() or not has_enough:
        return 0
    rarest = np.unique(train.labels[train.rows], return_counts=True)[1].min()
    return int(max(N_HELD_OUT, HELD_OUT_OF_A_CLASS * len(sample) / rarest))
