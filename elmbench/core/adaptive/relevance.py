"""How much each feature matters to the adaptive ELM."""

from itertools import pairwise

import numpy as np

from elmbench.core.adaptive.columns import Layout
from elmbench.core.adaptive.kernel import Kernel
from elmbench.core.adaptive.residuals import LeftOut
from elmbench.core.adaptive.rows import Sample
from elmbench.core.arrays import Indices, Vector
from elmbench.core.distinct import Features


def variable_ends(features: Features, layout: Layout) -> Indices:
    """Returns where each variable's features end. Adjacent 0/1 columns with one 1 a row are a single category."""
    table, texts = layout.split(features)
    is_binary = ((table == 0) | (table == 1)).all(axis=0)
    ones_before, ends = np.cumsum([0, *np.count_nonzero(table, axis=0)]), [0]
    while ends[-1] < len(is_binary):
        run = slice(ends[-1], int(ones_before.searchsorted(ones_before[ends[-1]] + len(table))))
        is_category = is_binary[run].all() and (table[:, run].sum(axis=1) == 1).all()
        ends.append(run.stop if is_category else run.start + 1)
    return np.r_[ends[1:], ends[-1] + 1 + np.arange(len(texts))].astype(np.intp)


def relevance(kernel: Kernel, batch: Sample, features: Indices, ends: Indices) -> Vector:
    """Returns each feature's share of the squared change in a fit to the batch when it takes another row's value.

    `features` has the feature of each column. The features of a variable change together, and divide its share.
    """
    measures = kernel.measures(batch.rows, batch.rows.likeness(batch.rows))
    before = kernel.parts(measures.copy()).sum(axis=0)
    fit, is_same = LeftOut.of(kernel.with_noise(before.copy(), batch), batch), batch.same_group()
    pair_weights = batch.weights * np.roll(batch.weights, 1)
    changes = np.zeros(ends[-1])
    for start, end in pairwise([0, *ends]):
        is_own = (start <= features) & (features < end)
        if is_own.any():
            # The measures are sums over the columns, so only this variable's terms need to change rows.
            rows = batch.rows.only(is_own)
            own = kernel.only(is_own).measures(rows, rows.likeness(rows))
            after = kernel.parts(measures + (np.roll(own, 1, axis=1) - own)).sum(axis=0)
            # Each row is judged by the fit without its group, whose own terms would mostly describe its noise.
            on_targets = (after - before) @ fit.inverse
            shifts = on_targets @ batch.targets - on_targets * is_same @ fit.residuals
            changes[start:end] = (pair_weights @ shifts**2).sum() / (end - start)
    return changes / (changes.sum() or 1.0)
