"""How a model's score depends on the parameters that its grid searches."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from elmbench.analysis.statistics import in_points
from elmbench.report import method
from elmbench.report.figures.canvas import COLOURS, INK, WIDTH, Canvas, Picture, compact, panels, place, short
from elmbench.report.view import View
from elmbench.report.wording import sentences, slug

MOST_LABELLED_VALUES = 9  # along an axis
SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
SYMBOLS = {"lam": "λ"}
OPTIMISTIC = "These scores choose the grid point, so the best of them is optimistic."


def _ticks(values: pd.Index) -> tuple[range, list[str]]:
    step = -(-len(values) // MOST_LABELLED_VALUES)
    return range(0, len(values), step), list(map(compact, values[::step]))


def _searched(grid: pd.DataFrame) -> list[str]:
    """The parameters that take more than one value."""
    return [name for name in grid.columns.drop("score") if grid[name].astype(str).nunique(dropna=False) > 1]


def _hashable(value: Any) -> Any:
    if isinstance(value, Real):
        return "None" if np.isnan(float(value)) else value
    return str(value)


def _best_scores(view: View, grid: pd.DataFrame, names: list[str]) -> pd.Series:
    """The best score at each value of the parameters in `names`, whatever the others are."""
    return (
        view.sign * (view.sign * grid["score"]).groupby([grid[name].map(_hashable) for name in names]).max()
    )


def _draw_sensitivity(view: View, grids: dict[str, pd.DataFrame], names: list[str]) -> Canvas:
    figure, all_axes = panels(len(names), 2 if len(names) == 4 else 3, legend_rows=0)
    for axes, name in zip(all_axes, names, strict=True):
        curves = {case: _best_scores(view, grid, [name]) for case, grid in grids.items()}
        if len(curves) == 1:
            ((case, line),) = curves.items()
            line, label = view.clipped(case, line), view.axis_label
        else:
            table = pd.DataFrame({case: in_points(curve, view.cases[case]) for case, curve in curves.items()})
            losses = table - table.max()
            low, line, high = (losses.quantile(share, axis="columns") for share in (0.25, 0.5, 0.75))
            axes.vlines(range(len(line)), low, high, COLOURS[0], linewidth=3, alpha=0.25)
            label = "points from the best"
        are_numbers = all(isinstance(value, Real) for value in line.index)
        axes.plot(line.to_numpy(), "o", color=COLOURS[0], linestyle="-" if are_numbers else "none")
        places, labels = _ticks(line.index)
        axes.set_xticks(places, labels, **(SLANTED if max(map(len, labels)) * len(labels) > 24 else {}))
        axes.set_xlim(-0.5, len(line) - 0.5)
        axes.set_title(short(SYMBOLS.get(name, name)))
        axes.set_ylabel(label)
    return figure


def sensitivity_picture(view: View, model: str) -> Picture | None:
    """A panel for each parameter that the model searches, on one dataset or across them all."""
    grids = {case: view.grid(case, model) for case in view.scored if model in view.finished(case)}
    grids = {case: grid for case, grid in grids.items() if len(grid)}
    names = _searched(pd.concat(grids.values())) if grids else []
    if not names:
        return None
    caption = f"{view.title(model)} at each value of a parameter, with its other parameters at their best."
    if len(grids) > 1:
        caption = sentences(
            caption,
            "A dot is the median across datasets of the loss against the best grid point, and its bar holds the "
            "middle half of them.",
            method.point_meaning(view),
        )
    else:
        ((case, grid),) = grids.items()
        caption = sentences(caption, view.clipping_note(case, grid["score"]))
    return Picture("sensitivity", f"{caption} {OPTIMISTIC}", partial(_draw_sensitivity, view, grids, names))


def _draw_heat_map(view: View, case: str, model: str) -> Canvas:
    best, grid = view.rows[case, model], view.grid(case, model)
    scores = view.clipped(case, _best_scores(view, grid, ["lam", "c"]).unstack())
    has_p = "p" in _searched(grid)
    figure = Canvas((WIDTH if has_p else 3.3, 2.45))
    if has_p:
        curve, side = view.clipped(case, _best_scores(view, grid, ["p"])), place(figure, 4.1, 0.6, 2.2, 1.7)
        side.plot(curve.index, curve.to_numpy(), "o-", color=COLOURS[0])
        side.set(xlabel="keep probability p", ylabel=view.axis_label)
    axes = place(figure, 0.6, 0.6, 1.8, 1.7)
    edges = [np.arange(size + 1) - 0.5 for size in reversed(scores.shape)]
    mesh = axes.pcolormesh(*edges, scores.to_numpy(float), cmap="viridis" if view.sign > 0 else "viridis_r")
    spot = scores.columns.get_loc(best.c), scores.index.get_loc(best.lam)
    axes.plot(*spot, "*", color="white", markeredgecolor=INK, markersize=9, markeredgewidth=0.6)
    axes.set_xticks(*_ticks(scores.columns), rotation=45)
    axes.set_yticks(*_ticks(scores.index))
    axes.set(xlabel="c", ylabel="λ")
    figure.colorbar(mesh, cax=place(figure, 2.46, 0.6, 0.08, 1.7), label=view.axis_label)
    return figure


def heat_map_picture(view: View, case: str) -> Picture | None:
    """The score over c and λ, and against p, of the best model that searches c and λ."""
    for row in view.ranked(case):
        if {"c", "lam"} <= set(_searched(view.grid(case, row.model))) and not np.isnan(row.c * row.lam):
            caption = (
                f"{view.title(row.model)} on {view.label(case)} over c and λ, with a star on the best grid point. "
                f"Parameters that are not shown are at their best. {OPTIMISTIC}"
            )
            caption = sentences(caption, view.clipping_note(case, view.grid(case, row.model)["score"]))
            return Picture(f"grid-{slug(case)}", caption, partial(_draw_heat_map, view, case, row.model))
    return None
