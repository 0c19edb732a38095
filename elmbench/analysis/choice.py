"""What to expect of the model that scored best, given that it was chosen for that.

It is the correction for a grid, applied across models: each resample chooses a model by the rows that it holds, and
scores it on the rows that it left out.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from elmbench.analysis.frames import Row
from elmbench.core.arrays import Vector
from elmbench.engine.metrics import METRICS, best_point

# The rows of the summary that agree in these columns were scored on the same resamples.
SAME_RESAMPLES = ("dataset", "train_per_class", "label_noise", "feature_noise")


@dataclass(frozen=True, eq=False)
class Contender:
    """One model on one case. On each resample it stands at the grid point that the resample chose."""

    in_bag: Vector  # its merit on the rows that the resample holds
    left_out: Vector  # its score on the other rows, in the unit of the summary


def luck_of_winner(winner: Contender, contenders: list[Contender]) -> float:
    """Returns the winner's mean left-out score minus that of the contender that each resample chooses.

    The winner is among `contenders`. Their order settles ties, so it must not depend on their scores.
    """
    chosen = best_point(np.column_stack([contender.in_bag for contender in contenders]))
    left_out = np.column_stack([contender.left_out for contender in contenders])
    gaps = winner.left_out - left_out[np.arange(len(chosen)), chosen]
    gaps = gaps[np.isfinite(gaps)]
    return float(gaps.mean()) if len(gaps) else 0.0


def add_expected_scores(
    summary: list[Row], contenders: dict[tuple[str, str], Contender], metric: str
) -> None:
    """Gives each row its `expected` score: the corrected one, less the luck of beating the models behind it.

    So the figure is at hand for the runner-up too, should the winner's refit fail. `contenders` are by case and
    model. A stored score has none, and gets no figure.
    """
    sign = 1 if METRICS[metric].higher_is_better else -1
    contests = defaultdict(list)
    for row in summary:
        row["expected"] = np.nan
        if contender := contenders.get((row["case"], row["model"])):
            contests[tuple(row[column] for column in SAME_RESAMPLES)].append((row, contender))
    for contest in contests.values():
        for row, winner in contest:
            # A model that is twice as far behind as the winner's interval reaches had no chance. If its errors
            # explode on a few rows, it would still win the resamples that lack those, and ruin the figure.
            best = sign * row["corrected"]
            worst = best - 2 * (best - min(sign * row["low"], sign * row["high"]))
            behind = [rival for other, rival in contest if worst <= sign * other["corrected"] <= best]
            luck = sign * luck_of_winner(winner, behind or [winner])
            row["expected"] = row["corrected"] - sign * max(luck, 0)
