"""The figures of one model's fits: its score along its grid, its predictions, and the columns that matter."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from elmbench.analysis.statistics import in_points
from elmbench.report import method
from elmbench.report.canvas import COLOURS, GREY, INK, WIDTH, Canvas, Picture, compact, panels, short
from elmbench.report.view import View
from elmbench.report.wording import sentences, slug

MOST_LABELLED_VALUES = 9  # along an axis of a grid
MOST_NAMED_CLASSES = 20
MOST_COUNTED_CLASSES = 12
MOST_COLUMNS = 20
ACROSS_DATASETS = "A dot is the datasets' median loss against the best point, and its bar the quartiles."
OPTIMISTIC = "These scores choose the grid point, so the best of them is optimistic."


def _label_ticks(axis: Any, labels: list[str], most: int = MOST_LABELLED_VALUES) -> None:
    """Labels the places 0, 1, 2 … along an axis, or some of them. Long labels under a plot are slanted."""
    step = -(-len(labels) // most)
    is_crowded = axis.axis_name == "x" and max(map(len, labels)) * len(labels[::step]) > 24
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(range(0, len(labels), step), labels[::step], **slant)


def _searched(grid: pd.DataFrame) -> list[str]:
    """Returns the parameters that take more than one value."""
    return [name for name in grid.columns.drop("score") if grid[name].astype(str).nunique(dropna=False) > 1]


def _best_scores(view: View, grid: pd.DataFrame, names: list[str]) -> pd.Series:
    """Returns the best score at each value of the parameters in `names`, whatever the others are."""
    keys = [grid[name].map(lambda value: "None" if pd.isna(value) else value) for name in names]
    return view.sign * (view.sign * grid["score"]).groupby(keys).max()


def _draw_curve(view: View, axes: Any, grids: dict[str, pd.DataFrame], name: str) -> None:
    curves = {case: _best_scores(view, grid, [name]) for case, grid in grids.items()}
    if len(curves) == 1:
        ((case, line),) = curves.items()
        line, label = view.clipped(case, line), view.axis_label
    else:
        table = pd.DataFrame({case: in_points(curve, view.cases[case]) for case, curve in curves.items()})
        low, line, high = ((table - table.max()).quantile(share, axis=1) for share in (0.25, 0.5, 0.75))
        axes.vlines(range(len(line)), low, high, COLOURS[0], linewidth=3, alpha=0.25)
        label = "points from the best"
    are_numbers = all(isinstance(value, Real) for value in line.index)
    axes.plot(line.to_numpy(), "o-" if are_numbers else "o", color=COLOURS[0])
    _label_ticks(axes.xaxis, list(map(compact, line.index)))
    axes.set(xlim=(-0.5, len(line) - 0.5), xlabel="λ" if name == "lam" else short(name), ylabel=label)


def _draw_sensitivity(view: View, grids: dict[str, pd.DataFrame], names: list[str]) -> Canvas:
    figure, all_axes = panels(len(names), 2 if len(names) == 4 else 3)
    for axes, name in zip(all_axes, names, strict=True):
        _draw_curve(view, axes, grids, name)
    return figure


def sensitivity(view: View, model: str, name: str = "sensitivity") -> Picture | None:
    """Has a panel for each parameter that the model searches, on one dataset or across them all."""
    cases = [case for case in view.scored if model in view.finished(case)]
    grids = {case: grid for case in cases if len(grid := view.grid(case, model))}
    if not grids or not (names := _searched(pd.concat(grids.values()))):
        return None
    caption = f"{view.title(model)} at each value of a parameter, with its other parameters at their best."
    across = sentences(ACROSS_DATASETS, method.point_meaning(view))
    caption = sentences(caption, across if len(grids) > 1 else view.clipping, OPTIMISTIC)
    return Picture(name, caption, partial(_draw_sensitivity, view, grids, names))


def _draw_heat_map(view: View, case: str, model: str) -> Canvas:
    best, grid = view.rows[case, model], view.grid(case, model)
    scores = view.clipped(case, _best_scores(view, grid, ["lam", "c"]).unstack())
    figure, (axes, *beside) = panels(1 + ("p" in _searched(grid)), 2, height=2.4)
    for side in beside:
        _draw_curve(view, side, {case: grid}, "p")
    colours = "viridis" if view.sign > 0 else "viridis_r"
    mesh = axes.pcolormesh(*map(range, scores.T.shape), scores.to_numpy(float), cmap=colours)
    spot = scores.columns.get_loc(best.c), scores.index.get_loc(best.lam)
    axes.plot(*spot, "*", color="white", markeredgecolor=INK, markersize=9, markeredgewidth=0.6)
    _label_ticks(axes.xaxis, list(map(compact, scores.columns)))
    _label_ticks(axes.yaxis, list(map(compact, scores.index)))
    axes.set(xlabel="c", ylabel="λ")
    figure.colorbar(mesh, label=view.axis_label)
    return figure


def heat_map(view: View, case: str) -> Picture | None:
    """Shows the score over c and λ, and against p, of the best model that searches c and λ."""
    for row in view.ranked[case]:
        if {"c", "lam"} <= set(_searched(view.grid(case, row.model))) and not np.isnan(row.c * row.lam):
            caption = sentences(
                f"{view.title(row.model)} on {view.label(case)} over c and λ, with a star on the best grid point.",
                f"Parameters that are not shown are at their best. {OPTIMISTIC}",
                view.clipping,
            )
            return Picture(f"grid-{slug(case)}", caption, partial(_draw_heat_map, view, case, row.model))
    return None


def _draw_confusion(cells: pd.DataFrame, classes: list[str]) -> Canvas:
    counts = np.zeros((len(classes), len(classes)))
    names = [short(name, 16) for name in classes]
    counts[cells["true"].to_numpy(int), cells["predicted"].to_numpy(int)] = cells["count"]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = np.clip(0.3 * len(classes), 1.5, 3.6) + 0.5 + 0.05 * max(map(len, names))
    figure, (axes,) = panels(width=side + 0.7 * (len(classes) > MOST_COUNTED_CLASSES), height=side)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="none", aspect="auto")
    for axis in (axes.xaxis, axes.yaxis):
        _label_ticks(axis, names, MOST_NAMED_CLASSES)
    axes.set(xlabel="predicted class", ylabel="true class")
    if len(classes) > MOST_COUNTED_CLASSES:
        figure.colorbar(image, label="% of the true class")
        return figure
    for true, predicted in zip(*np.nonzero(shares), strict=True):
        share = shares[true, predicted]
        text, colour = f"{share:.1f}" if share < 99.95 else "100", "white" if share > 55 else INK
        axes.text(predicted, true, text, ha="center", va="center", color=colour, size=8)
    return figure


def _draw_predicted(values: pd.DataFrame, label: str) -> Canvas:
    true, predicted = values["true"].to_numpy(float), values["predicted"].to_numpy(float)
    figure, (against, residuals) = panels(2, 2)
    against.axline((true.mean(), true.mean()), slope=1, color=GREY, linewidth=0.6)
    against.set(xlabel=f"true {label}", ylabel="predicted")
    residuals.axhline(0, color=GREY, linewidth=0.6)
    residuals.set(xlabel=f"predicted {label}", ylabel="residual")
    for axes, x, y in (against, true, predicted), (residuals, predicted, true - predicted):
        axes.plot(x, y, "o", color=COLOURS[0], markersize=2.5, alpha=0.5, markeredgewidth=0)
    return figure


def predictions(view: View, case: str) -> Picture | None:
    """Shows the best model's confusion matrix or, unless its score is a stored one, its predicted values."""
    model, info = view.best(case).model, view.cases[case]
    caption = f"Test predictions of {view.title(model)} on {view.label(case)} at the chosen grid point"
    rows = view.results.predicted if view.is_regression else view.results.confusion
    rows = rows[(rows["case"] == case) & (rows["model"] == model)]
    if not view.is_regression:
        caption += ", in percent of each true class."
        return Picture(f"confusion-{slug(case)}", caption, partial(_draw_confusion, rows, info.classes))
    caption += ": against the true values, and their residuals (true minus predicted)."
    draw = partial(_draw_predicted, rows, short(info.label or "value"))
    return Picture(f"predicted-{slug(case)}", caption, draw) if len(rows) else None


def _draw_relevance(shares: pd.DataFrame, names: list[str]) -> Canvas:
    figure, (axes,) = panels(width=WIDTH, height=0.17 * len(names) + 0.7)
    axes.barh(range(len(names)), shares["mean"], color=COLOURS[5], tick_label=names)
    axes.hlines(range(len(names)), shares["min"], shares["max"], INK, linewidth=0.6)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="share of the relevance, %")
    return figure


def relevance(view: View, case: str) -> Picture | None:
    """Shows which of the user's columns an adaptive ELM relies on, unless no model beats the baseline."""
    details, columns = view.results.details, view.cases[case].columns
    details = details[(details["case"] == case) & (details["name"] == "relevance")]
    if details.empty or not columns or not view.beats_baseline(case):
        return None
    shares = 100 * details.groupby("step")["value"].agg(["mean", "min", "max"]).nlargest(MOST_COLUMNS, "mean")
    caption = sentences(
        f"The columns of {view.label(case)} that {view.title(details['model'].iloc[0])} relies on.",
        "A bar is a column's share of the squared change in the outputs when it takes another row's value.",
        "Its line spans the folds. Columns that say the same divide a share, and relevance is no proof of a cause.",
        f"These are the first {len(shares)} of {len(columns)}." if len(shares) < len(columns) else "",
    )
    names = [short(columns[column], 40) for column in shares.index]
    return Picture(f"relevance-{slug(case)}", caption, partial(_draw_relevance, shares, names))
