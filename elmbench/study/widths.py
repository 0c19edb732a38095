"""Dividing a fold's work by width, for the last tasks of a run, which would otherwise leave workers idle.

Each width has a layer of its own, so the parts share almost nothing, and together give the whole fold's predictions.
"""

from dataclasses import replace

import numpy as np

from elmbench.study.models import definition_for
from elmbench.study.records import Fit
from elmbench.study.task import UNSOLVED
from elmbench.study.workers import Outcome, Task


def divide_by_width(task: Task) -> list[Task]:
    """Returns a task for each position on the axis `width`. A model without that axis is fitted in the first."""
    case = task.case
    counts = {
        name: len(definition_for(case.models[name], case.settings, case.dataset).grid.axes.get("width", [0]))
        for name in task.models
    }
    if task.chosen or max(counts.values()) == 1:
        return [task]
    each = [tuple(name for name in counts if at < counts[name]) for at in range(max(counts.values()))]
    return [replace(task, models=models, width_position=at) for at, models in enumerate(each)]


def joined(parts: dict[Task, Outcome]) -> Outcome:
    """Returns a whole task's outcome from its parts in order. A model that one of them left out is left out."""
    first, *others = parts.values()
    if not others:
        return first
    left_out = {name for task, part in parts.items() for name in task.models if name not in part.fits}
    names = [name for name in first.fits if name not in left_out]
    fits = {
        name: _joined_fit([part.fits[name] for part in parts.values() if name in part.fits]) for name in names
    }
    return Outcome(fits, sum(part.seconds for part in parts.values()))


def _joined_fit(parts: list[Fit | str]) -> Fit | str:
    """A point that a part didn't fit is `FAILED` or NaN there, and `fmax` prefers any answer to those."""
    fits = [part for part in parts if isinstance(part, Fit)]
    reasons = [part for part in parts if isinstance(part, str) and part != UNSOLVED]
    if reasons or not fits:
        return reasons[0] if reasons else UNSOLVED
    outputs = [fit.outputs for fit in fits if fit.outputs is not None]
    predictions, seconds = np.fmax.reduce([fit.predictions for fit in fits]), sum(fit.seconds for fit in fits)
    return Fit(predictions, seconds, fits[-1].details, np.fmax.reduce(outputs) if outputs else None)
