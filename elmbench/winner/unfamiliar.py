"""Which new rows are unlike the training rows, so that their predictions deserve less trust."""

from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.data.encoder import Encoder

FAR_DEVIATIONS = 10


@dataclass(frozen=True)
class Familiar:
    """What training showed of each feature."""

    names: list[str]
    encoder: Encoder  # it knows the categories
    ranges: list[list[float]] | None  # as `training_ranges` gave them. Version 0.2.0 stored none.

    def notes(self, features: Matrix) -> list[str]:
        """Returns a note for each row that names its unfamiliar columns, or an empty one."""
        notes = [""] * len(features)
        if not self.names:  # these are images, whose pixels are bounded
            return notes
        reasons = {
            "far outside the training data": self._is_far(features),
            "unknown category": self._is_unknown(features),
        }
        for row in np.flatnonzero(np.any(list(reasons.values()), axis=(0, 2))):
            notes[row] = "; ".join(
                f"{reason}: {', '.join(self.names[column] for column in np.flatnonzero(cells[row]))}"
                for reason, cells in reasons.items()
                if cells[row].any()
            )
        return notes

    def _is_unknown(self, features: Matrix) -> np.ndarray:
        unknown = np.zeros(features.shape, bool)
        for column, codes in zip(self.encoder.categorical, self.encoder.codes, strict=True):
            unknown[:, column] = ~np.isin(features[:, column], codes)
        return unknown & ~np.isnan(features)

    def _is_far(self, features: Matrix) -> np.ndarray:
        """A number is far if it lies beyond its column's range by more than the width of that range.

        Unlike a count of standard deviations, this passes the long tail of a skewed column. A column that never
        varied has no width to judge by, and is passed too.
        """
        numeric = np.delete(np.arange(len(self.names)), self.encoder.categorical)
        low, high = np.array(self.ranges)[:, numeric] if self.ranges else _ranges_from_scaling(self.encoder)
        beyond = np.maximum(low - features[:, numeric], features[:, numeric] - high)
        far = np.zeros(features.shape, bool)
        far[:, numeric] = (beyond > high - low) & (high > low)
        return far


def training_ranges(features: Matrix) -> list[list[float]]:
    """Returns the least value of each column, and the greatest, passing over gaps."""
    return [np.fmin.reduce(features).tolist(), np.fmax.reduce(features).tolist()]


def _ranges_from_scaling(encoder: Encoder) -> Matrix:
    """Returns a stand-in for the ranges of the numeric columns, from what their scaling tells of them."""
    if encoder.scale != "standard":  # `range` and `unit` know the range over all columns, and `none` nothing
        return np.array([encoder.origin, encoder.origin + encoder.spread * (encoder.scale != "none")])
    mean, deviation = encoder.origin + encoder.centre, encoder.spread
    reach = deviation * FAR_DEVIATIONS / 3  # a value is far at three times half the width from the middle
    is_binary = np.isclose(deviation**2, mean * (1 - mean))
    return np.where(is_binary, [[0.0], [1.0]], [mean - reach, mean + reach])
