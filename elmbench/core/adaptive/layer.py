"""The adaptive ELM's layer, which has a unit on every training row."""

from dataclasses import dataclass, replace

import numpy as np

from elmbench.core.adaptive.columns import Expansion
from elmbench.core.adaptive.kernel import Kernel
from elmbench.core.adaptive.rows import Rows
from elmbench.core.adaptive.solve import Centres
from elmbench.core.adaptive.tree import Tree
from elmbench.core.arrays import Indices, Matrix, blocks
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer

# A layer of up to so many units predicts in float64, so that no digit depends on the other rows of a call.
FEW_UNITS = 1000


@dataclass(frozen=True, eq=False)
class LearntLayer(Layer):
    """A unit is the kernel for the rows in its own leaf, and for any other what the centres express of it."""

    n_features: int
    expansion: Expansion
    kernel: Kernel
    units: Rows
    centres: Indices  # among the units
    tree: Tree
    members: list[Indices]  # the units of each leaf

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_features, len(self.units)

    def transform(self, features: Features) -> Matrix:
        rows = self.expansion.rows(features)
        hidden = np.zeros((len(rows), len(self.units)))
        if len(self.centres):
            centres = Centres.of(self.kernel, self.units[self.centres])
            hidden += centres.hidden(rows).T @ centres.hidden(self.units)
        leaves = self.tree.leaves(rows)
        for leaf in np.unique(leaves):
            found, members = np.flatnonzero(leaves == leaf), self.members[leaf]
            hidden[np.ix_(found, members)] = self._between(rows[found], self.units[members])
        return hidden

    def outputs(self, features: Features, weights: Matrix, centre_weights: Matrix) -> Matrix:
        """Returns `transform(features) @ weights`, from only the centres and the units of each row's leaf."""
        rows = self.expansion.rows(features)
        outputs, leaves = np.empty((len(rows), weights.shape[1])), self.tree.leaves(rows)
        for leaf in np.unique(leaves):
            found, members = np.flatnonzero(leaves == leaf), self.members[leaf]
            units = self.units[np.r_[self.centres, members]]
            unit_weights = np.vstack([centre_weights[leaf], weights[members]])
            for block in blocks(len(found), len(units) // 4):
                hidden = self._between(rows[found[block]], units)
                outputs[found[block]] = hidden @ unit_weights.astype(hidden.dtype)
        return outputs

    def _between(self, rows: Rows, units: Rows) -> Matrix:
        if len(self.units) <= FEW_UNITS:
            rows, units = (replace(own, values=own.values.astype(np.float64)) for own in (rows, units))
        return self.kernel.between(rows, units)
