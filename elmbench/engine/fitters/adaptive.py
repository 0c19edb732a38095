"""The adaptive ELM: a kernel ELM that takes its features' scales, its kernel and its ridge from the data."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from elmbench.core.arrays import CACHE_FACTOR, Labels, Matrix, blocks
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers.adaptive import AdaptiveLayer, Taming, both_distances, mean_distances
from elmbench.core.solvers.adaptive import (
    LEAST_RIDGE,
    MOST_SLOPES,
    Sample,
    choose_kernel,
    learn_scales,
    one_hot_runs,
    relevance,
    solve,
)
from elmbench.core.threads import map_blocks, solver_threads
from elmbench.engine.copies import number_by_appearance
from elmbench.engine.design import Design
from elmbench.engine.fitters import Answers, Fitter, Networks
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, LayerSpec, Size
from elmbench.engine.network import Network
from elmbench.engine.problem import Problem
from elmbench.engine.splits import sample_units, time_blocks

N_CENTRES = 1500
ROWS_PER_CENTRE = 3  # up to here, a unit on every row costs no more than the centres would
SAMPLE_ROWS = 800
ROWS_PER_SAMPLE, MOST_SAMPLES = 2400, 4  # more rows give the slopes more samples to average over
TIME_BLOCKS = 10
SOFTNESS = 0.08  # below about this, an estimated probability is bent so that it stays above zero


class LogarithmicNetwork(Network):
    """Its outputs are the logarithms of the class probabilities that ±1 targets estimate.

    The winning class stays the same, and their softmax is better calibrated, above all for rare classes.
    """

    def outputs(self, features: Features) -> Matrix:
        return np.log(SOFTNESS * np.logaddexp(0.0, (super().outputs(features) + 1) / (2 * SOFTNESS)))


@dataclass(frozen=True)
class AdaptiveELM(Fitter):
    keeps_summary: ClassVar = False  # so it is calibrated on folds, which learn the scales afresh

    def arguments(self) -> Arguments:
        return {"n_hidden": None}

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        return (("adaptive", part) for part in grid.by("n_hidden"))

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        assert fold.test is not None
        [(number, network)] = self.networks(fold, grid)
        fold.details = {"relevance": network.facts["relevance"].tolist()}
        outputs = network.outputs(fold.test)
        yield np.array([number]), outputs.argmax(axis=1)[None] if fold.wants_classes else outputs.T[None]

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        yield int(grid.numbers.item()), fit_adaptive(fold, grid.get("n_hidden") or N_CENTRES)

    def entries(self, size: Size, grid: Grid) -> float:
        n_units = min(size.n_train, ROWS_PER_CENTRE * (grid.get("n_hidden") or N_CENTRES))
        return n_units**2 + 8 * min(size.n_train, SAMPLE_ROWS) ** 2 + 8 * size.n_train * size.n_features


def held_out_together(train: Problem) -> Labels:
    """Numbers the blocks of time, or else the sets of rows that groups and copies join."""
    if train.times is not None and np.ptp(train.times[train.rows]):
        return time_blocks(train.times[train.rows], TIME_BLOCKS)
    return sample_units(*train.taking_part()[:2], None if train.groups is None else train.groups[train.rows])


def merged_rows(train: Problem, targets: Matrix, rng: np.random.Generator) -> Sample:
    """Merges a group's rows that have equal features. They come in a random order, whatever order they had."""
    features, groups = dense(train.taking_part()[0]), held_out_together(train)
    keys = np.ascontiguousarray(np.column_stack([features + 0.0, groups]))  # the sum turns −0 into 0
    records = keys.view(f"V{keys[0].nbytes}").ravel()
    _, first, place = np.unique(records, return_index=True, return_inverse=True)
    order = rng.permutation(len(first))
    weights = sparse.csr_array((train.weights[train.rows], (place, np.arange(len(place)))))[order]
    first, totals = first[order], weights.sum(axis=1)
    means = weights @ targets / totals[:, None]
    return Sample(features[first], means, totals / totals.mean(), number_by_appearance(groups[first]))


def fit_adaptive(fold: Fold, n_centres: int) -> Network:
    """Learns the layer and the ridge from samples, and then solves once on all the rows."""
    train, rng = fold.train, fold.rng("centres")
    columns, weights = train.columns(train.rows), train.weights[train.rows]
    sums = weights @ columns
    coding = train.coding.matrix(sums)
    mean = sums @ coding / weights.sum()
    raw = merged_rows(train, columns @ coding - mean, rng)
    # Numeric targets count alike whatever their units, and classes by their sizes.
    spread = np.abs(raw.targets).mean(axis=0 if train.labels is None else None) + np.finfo(float).tiny
    taming = Taming.of(raw.features)
    tamed = taming.transform(raw.features)
    rows = replace(raw, features=tamed.astype(np.float32), targets=(raw.targets / spread).astype(np.float32))

    with solver_threads(SAMPLE_ROWS):
        scales, sample = learn_scales(first_samples(rows, rng)), rows[-SAMPLE_ROWS:]
        heights, ridge = choose_kernel(sample, scales, is_unseen=len(tamed) >= 2 * SAMPLE_ROWS)
        means = mean_distances(both_distances(sample.features * scales, sample.features * scales))
        variables = one_hot_runs(raw.features[-SAMPLE_ROWS:])
        facts = {"relevance": relevance(sample, scales, variables), "ridge": ridge}

    is_exact = len(tamed) <= ROWS_PER_CENTRE * n_centres
    layer = AdaptiveLayer(taming, scales, tamed[: None if is_exact else n_centres] * scales, means, heights)
    if is_exact:
        kernel = upper_kernel(layer)
        with solver_threads(len(kernel)):
            solved = solve(kernel, ridge, rows).astype(np.float64) * spread
    else:
        solved = solve_on_centres(fold, layer, coding, mean, ridge * weights.sum() / len(tamed))
    kind = Network if train.labels is None else LogarithmicNetwork
    return kind(layer, solved.T, train.coding.intercept(sums) + mean, facts=facts)


def first_samples(rows: Sample, rng: np.random.Generator) -> list[Sample]:
    """Returns samples from the first rows. Many targets are replaced by a few random mixtures of them."""
    n_rows, n_targets = rows.targets.shape
    starts = SAMPLE_ROWS * np.arange(min(n_rows // ROWS_PER_SAMPLE + 1, MOST_SAMPLES))
    if n_targets > MOST_SLOPES:
        rows = replace(rows, targets=rows.targets @ rng.standard_normal((n_targets, MOST_SLOPES), np.float32))
    return [rows[start : start + SAMPLE_ROWS] for start in starts]


def upper_kernel(layer: AdaptiveLayer) -> Matrix:
    """Returns the upper triangle of the kernel matrix of the layer's centres, in float32."""
    centres = layer.centres.astype(np.float32)
    kernel = np.zeros((len(centres), len(centres)), np.float32)

    def fill(block: slice) -> None:
        kernel[block, block.start :] = layer.between(centres[block], centres[block.start :])

    list(map_blocks(fill, list(blocks(len(centres), CACHE_FACTOR * len(centres)))))
    return kernel


def solve_on_centres(fold: Fold, layer: AdaptiveLayer, coding: Matrix, mean: Matrix, ridge: float) -> Matrix:
    """Solves the same problem among the functions that the centres span, from sums over blocks of rows."""
    in_blocks = Fold(fold.train, None, fold.rng, holds_layers=False)
    sums = Design(in_blocks, fold.train, LayerSpec(layer, {})).moments
    unit_sums = sums.class_sums[:, : fold.train.coding.n_groups].sum(axis=1)
    penalty = layer.between(layer.centres, layer.centres) + LEAST_RIDGE * np.eye(len(layer.centres))
    return np.linalg.solve(sums.gram + ridge * penalty, sums.class_sums @ coding - np.outer(unit_sums, mean))
