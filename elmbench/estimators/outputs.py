"""A layer's outputs for any number of rows."""

import numpy as np

from elmbench.core.arrays import BLOCK_ENTRIES, Matrix, blocks
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer, row_size
from elmbench.estimators.threads import map_blocks

FEW_ROWS = 256  # make a block however large the layer is


def layer_outputs(layer: Layer, features: Features, coefficients: Matrix) -> Matrix:
    """`H·W` from `Wᵀ`, in blocks of `H` small enough to stay in the processor's cache."""

    def outputs(block: slice) -> Matrix:
        return layer.transform(features[block]) @ coefficients.T

    parts = list(blocks(features.shape[0], min(4 * row_size(layer), BLOCK_ENTRIES // FEW_ROWS)))
    return np.concatenate(list(map_blocks(outputs, parts, most_at_once=len(parts))))
