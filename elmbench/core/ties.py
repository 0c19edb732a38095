"""The rule for classes whose outputs tie: the first of them wins.

Without a penalty, equal rows that are split evenly between two classes get equal outputs. Rounding parts those
outputs, differently on each processor. They are made equal again here, so that every arg-max takes the first.
"""

import numpy as np

from elmbench.core.arrays import Matrix

ROUNDING = 1e-9  # of a least-squares output, as a share of the summed sizes of its terms
WIDEST_TIE = 2e-4  # beside targets of ±1. The weights of a nearly singular layer make the terms huge


def with_exact_ties(outputs: Matrix, hidden: Matrix, weights: Matrix) -> Matrix:
    """Returns `outputs`, which is `hidden @ weights.T`, with those within rounding of a row's best set to it.

    The margin shrinks with the row's hidden outputs, so that a row far from all the units keeps its small lead.
    """
    # The 1 is the size of a target: a weight that should be equal for all classes is still off by its rounding.
    margins = np.minimum(ROUNDING * (np.abs(hidden) @ (1 + np.ptp(weights, axis=0))), WIDEST_TIE)
    best = outputs.max(axis=1, keepdims=True)
    return np.where(outputs >= best - margins[:, None], best, outputs)
