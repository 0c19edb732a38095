"""Labels for the dots of a scatter, placed so that they cover neither each other nor the dots."""

from typing import Any

import numpy as np
from matplotlib.text import Text

from elmbench.core.arrays import Matrix

# What `annotate` takes for a label that `spread_labels` will move. A thin line leads to its dot.
POINT_LABEL: dict[str, Any] = {
    "xytext": (0, 0),
    "textcoords": "offset points",
    "size": 7,
    "ha": "center",
    "va": "center",
    "arrowprops": {"arrowstyle": "-", "linewidth": 0.35, "color": "#8a93a0", "shrinkA": 0, "shrinkB": 1.5},
    "bbox": {"pad": 0, "facecolor": "none", "edgecolor": "none"},
}
REACH, STEP = 120, 2  # printer's points: how far a label may move, and how finely
DOT = 2.5  # the radius that is kept free around a dot
LINE = 6  # long enough to show which of two dots is meant
GAP = 0.6  # around a label


def spread_labels(axes: Any, dots: Matrix) -> None:
    """Moves each label of the finished axes to the nearest free place. If there is none, it may cover dots."""
    to_points = 72 / axes.figure.dpi
    steps = np.arange(-REACH, REACH + 1, STEP)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    low, high = axes.bbox.get_points() * to_points
    boxes = [(centre, np.full(2, DOT), 1e3) for centre in axes.transData.transform(dots) * to_points]
    for label in axes.texts:
        anchor = axes.transData.transform(label.xy) * to_points
        half = Text.get_window_extent(label).size * to_points / 2 + GAP
        places = anchor + offsets
        # A place costs the excess length of its line, and far more for whatever the label would cover.
        lengths = np.hypot(*np.maximum(np.abs(offsets) - half, 0).T)
        costs = np.abs(lengths - LINE) + 0.01 * np.hypot(*offsets.T)
        costs += 1e9 * ((places - half < low) | (places + half > high)).any(axis=1)
        for centre, reach, cost in boxes:
            apart = np.abs(places - centre) - half - reach
            costs += cost * (np.maximum(apart[:, 0], apart[:, 1]) < 0)
        best = costs.argmin()
        label.set_position(offsets[best])
        boxes.append((places[best], half, 1e6))
