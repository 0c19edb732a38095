"""Training rows with their copies merged, for a solver that leaves rows out by itself."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.engine.copies import number_by_appearance, row_hashes
from elmbench.engine.problem import Problem
from elmbench.engine.splits import sample_units, time_blocks

TIME_BLOCKS = 10
LARGEST_GROUP = 0.8  # of the rows. Leaving out a larger group would leave too few to learn from.


@dataclass(frozen=True, eq=False)
class MergedRows:
    features: Features
    targets: Matrix  # the weighted means of the copies' targets, less the origin
    origin: Vector
    weights: Vector  # the sums of the copies' weights
    groups: Labels  # rows that share a value must be left out together
    places: Indices  # of each training row among these
    disagreement: Vector  # the variance of each target among copies, at a weight of 1, times their share


def merged_rows(train: Problem, rng: np.random.Generator) -> MergedRows:
    """Merges a group's rows that have equal features. They come in a random order, whatever order they had."""
    groups, hashes = held_out_together(train), row_hashes(train.taking_part()[0])
    order = np.lexsort((groups, hashes))
    is_new = np.r_[True, (np.diff(hashes[order]) != 0) | (np.diff(groups[order]) != 0)]
    shuffle = rng.permutation(np.count_nonzero(is_new))
    places = shuffle[np.cumsum(is_new) - 1][np.argsort(order)]
    firsts = order[is_new][np.argsort(shuffle)]

    columns, weights = train.columns(train.rows), train.weights[train.rows]
    sums, totals = weights @ columns, np.bincount(places, weights).astype(np.float64)
    shares = sparse.csr_array((weights / totals[places], (places, np.arange(len(places)))))
    own_targets = columns @ train.coding.matrix(sums)
    targets = shares @ own_targets
    differences = own_targets - targets[places]
    disagreement = weights @ differences**2 / max(len(places) - len(totals), 1)
    # It matters as often as a new row equals a training row, and a few odd copies say little about the other rows.
    disagreement *= np.mean(np.bincount(places)[places] > 1)
    features, origin = train.features[train.rows[firsts]], train.coding.intercept(sums)
    return MergedRows(
        features, targets, origin, totals, number_by_appearance(groups[firsts]), places, disagreement
    )


def held_out_together(train: Problem) -> Labels:
    """Numbers the blocks of time, or else the sets of rows that groups and copies join.

    If one such set has nearly all the rows, only copies are held out together.
    """
    features, targets, _ = train.taking_part()
    if train.times is not None and np.ptp(train.times[train.rows]):
        units = time_blocks(train.times[train.rows], TIME_BLOCKS)
    else:
        units = sample_units(features, targets, None if train.groups is None else train.groups[train.rows])
    if np.bincount(units).max() > LARGEST_GROUP * len(units):
        return sample_units(features, targets, None)
    return units
