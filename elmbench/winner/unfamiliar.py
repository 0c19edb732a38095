"""Which new rows are unlike the training rows, so that their predictions deserve less trust."""

from itertools import compress

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.data.encoder import Encoder

FAR_DEVIATIONS = 10


def unfamiliar_notes(features: Matrix, names: list[str], encoder: Encoder, ranges: list | None) -> list[str]:
    """Returns a note for each row that names its unfamiliar columns, or an empty one.

    A number is far if it lies beyond its column's range by more than the width of that range. Unlike a count of
    standard deviations, this passes the long tail of a skewed column. A column that never varied has no width to
    judge by, and is passed too.
    """
    notes = [""] * len(features)
    if not names:  # these are images, whose pixels are bounded
        return notes
    is_far, is_unknown = np.zeros((2, *features.shape), bool)
    numeric = np.delete(np.arange(len(names)), encoder.categorical)
    low, high = np.array(ranges)[:, numeric] if ranges else _ranges_from_scaling(encoder)
    beyond = np.maximum(low - features[:, numeric], features[:, numeric] - high)
    is_far[:, numeric] = (beyond > high - low) & (high > low)
    for column, codes in zip(encoder.categorical, encoder.codes, strict=True):
        is_unknown[:, column] = ~np.isin(features[:, column], codes) & ~np.isnan(features[:, column])
    reasons = {"far outside the training data": is_far, "unknown category": is_unknown}
    for row in np.flatnonzero((is_far | is_unknown).any(axis=1)):
        columns = {reason: ", ".join(compress(names, cells[row])) for reason, cells in reasons.items()}
        notes[row] = "; ".join(f"{reason}: {own}" for reason, own in columns.items() if own)
    return notes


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
