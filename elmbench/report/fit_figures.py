"""The figures of one model's fits: its score along its grid, its predictions, and the columns that matter."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from elmbench.analysis.statistics import in_points
from elmbench.report import method
from elmbench.report.canvas import (
    COLOURS,
    COLUMN,
    GREY,
    INK,
    WIDTH,
    Canvas,
    Picture,
    compact,
    few_short_ticks,
    panels,
    series,
    short,
)
from elmbench.report.view import View
from elmbench.report.wording import sentences, slug

MOST_LABELLED_VALUES = 9  # along an axis of a grid
MOST_NAMED_CLASSES = 20
MOST_COUNTED_CLASSES = 12
MOST_COLUMNS = 20
AS_PROBABILITIES = {"of_class": "class", "prediction": "probability"}
ACROSS_DATASETS = "A dot is the datasets' median loss against the best candidate, and its bar the quartiles."
OPTIMISTIC = "The best of these scores is optimistic."

Grids = dict[str, pd.DataFrame]  # one model's, by case


def _label_ticks(axis: Any, labels: list[str], most: int = MOST_LABELLED_VALUES) -> None:
    """Labels the places 0, 1, 2 … along an axis, or some of them. Long labels under a plot are slanted."""
    step = -(-len(labels) // most)
    is_crowded = axis.axis_name == "x" and max(map(len, labels)) * len(labels[::step]) > 16
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axis.set_ticks(range(0, len(labels), step), labels[::step], **slant)


def _searched(grid: pd.DataFrame) -> list[str]:
    """Returns the parameters that take more than one value."""
    return [name for name in grid.columns.drop("score") if grid[name].astype(str).nunique(dropna=False) > 1]


def _grids(view: View, model: str) -> Grids:
    return {case: grid for case in view.scored if len(grid := view.grid(case, model))}


def _best_scores(view: View, grids: Grids, names: list[str]) -> tuple[pd.DataFrame, str]:
    """Returns each case's best score at each value of the parameters in `names`, and the label of those scores.

    Those of several cases are in points below each case's best, so that they can be averaged.
    """
    scores = {}
    for case, grid in grids.items():
        keys = [grid[name].map(lambda value: "None" if pd.isna(value) else value) for name in names]
        best = view.sign * (view.sign * grid["score"]).groupby(keys).max()
        scores[case] = view.clipped(case, best) if len(grids) == 1 else in_points(best, view.cases[case])
    table = pd.DataFrame(scores)
    return (table, view.axis_label) if len(grids) == 1 else (table - table.max(), "points from the best")


def _symbol(parameter: str) -> str:
    return "λ" if parameter == "lam" else short(parameter)


def _draw_curve(view: View, axes: Any, grids: Grids, name: str) -> None:
    scores, label = _best_scores(view, grids, [name])
    line = scores.median(axis=1)
    if len(grids) > 1:
        low, high = scores.quantile([0.25, 0.75], axis=1).to_numpy()
        axes.vlines(range(len(line)), low, high, COLOURS[0], linewidth=3, alpha=0.25)
    are_numbers = all(isinstance(value, Real) for value in line.index)
    axes.plot(line.to_numpy(), "o-" if are_numbers else "o", color=COLOURS[0])
    _label_ticks(axes.xaxis, list(map(compact, line.index)))
    axes.set(xlim=(-0.5, len(line) - 0.5), xlabel=_symbol(name), ylabel=label)


def _draw_sensitivity(view: View, grids: Grids, names: list[str]) -> Canvas:
    figure, all_axes = panels(len(names), 2, COLUMN / min(len(names), 2), 1.7)
    for axes, name in zip(all_axes, names, strict=True):
        _draw_curve(view, axes, grids, name)
    return figure


def sensitivity(view: View, model: str, name: str = "sensitivity") -> Picture | None:
    """Has a panel for each parameter that the model searches, on one dataset or across them all."""
    grids = _grids(view, model)
    if not grids or not (names := _searched(pd.concat(grids.values()))):
        return None
    caption = f"{view.title(model)} at each value of a parameter, with its other parameters at their best."
    across = sentences(ACROSS_DATASETS, method.point_meaning(view))
    caption = sentences(caption, across if len(grids) > 1 else view.clipping, OPTIMISTIC)
    return Picture(name, caption, partial(_draw_sensitivity, view, grids, names))


def _draw_surface(view: View, grids: Grids, x: str, y: str, beside: str | None = None) -> Canvas:
    by_case, label = _best_scores(view, grids, [y, x])
    scores, sign = by_case.median(axis=1).unstack(), view.sign if len(grids) == 1 else 1
    figure, (axes, *others) = panels(1 + bool(beside), height=2.2)
    for other in others:
        _draw_curve(view, other, grids, str(beside))
    values = scores.to_numpy(float)
    mesh = axes.pcolormesh(*map(range, values.T.shape), values, cmap="viridis" if sign > 0 else "viridis_r")
    spot = np.unravel_index(np.nanargmax(sign * values.T), values.T.shape)
    axes.plot(*spot, "*", color="white", markeredgecolor=INK, markersize=9, markeredgewidth=0.6)
    _label_ticks(axes.xaxis, list(map(compact, scores.columns)))
    _label_ticks(axes.yaxis, list(map(compact, scores.index)))
    axes.set(xlabel=_symbol(x), ylabel=_symbol(y))
    figure.colorbar(mesh, ax=axes, label=label)
    return figure


def surface(view: View, model: str) -> Picture | None:
    """Shows the model's score over the two parameters that have the most values, on one dataset or across all."""
    grids = _grids(view, model)
    grid = next(iter(grids.values()), pd.DataFrame({"score": []}))
    names = sorted(_searched(grid), key=lambda name: -grid[name].astype(str).nunique())
    caption = f"{view.title(model)} over two parameters, with any others at their best."
    caption = sentences(caption, "A cell is the datasets' median." if len(grids) > 1 else "", OPTIMISTIC)
    draw = partial(_draw_surface, view, grids, *names[:2])
    return Picture(f"surface-{slug(model)}", caption, draw) if len(names) > 1 else None


def heat_map(view: View, case: str) -> Picture | None:
    """Shows the score over c and λ, and against p, of the best model that searches c and λ."""
    for row in view.ranked[case]:
        grid = view.grid(case, row.model)
        if {"c", "lam"} <= set(names := _searched(grid)) and not np.isnan(row.c * row.lam):
            caption = sentences(
                f"{view.title(row.model)} on {view.label(case)} over c and λ, with a star on the best candidate.",
                f"Parameters that are not shown are at their best. {OPTIMISTIC}",
                view.clipping,
            )
            draw = partial(_draw_surface, view, {case: grid}, "c", "lam", "p" if "p" in names else None)
            return Picture(f"grid-{slug(case)}", caption, draw)
    return None


def _draw_confusion(counts: np.ndarray, classes: list[str]) -> Canvas:
    names = [short(name, 16) for name in classes]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = np.clip(0.3 * len(classes), 1.5, 3.6) + 0.5 + 0.05 * max(map(len, names))
    figure, (axes,) = panels(width=side + 0.7 if len(classes) > MOST_COUNTED_CLASSES else side, height=side)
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
    figure, (against, residuals) = panels(2, 2, COLUMN / 2, 1.8)
    against.axline((true.mean(), true.mean()), slope=1, color=GREY, linewidth=0.6)
    against.set(xlabel=f"true {label}", ylabel="predicted")
    residuals.axhline(0, color=GREY, linewidth=0.6)
    residuals.set(xlabel=f"predicted {label}", ylabel="residual")
    for axes, x, y in (against, true, predicted), (residuals, predicted, true - predicted):
        axes.plot(x, y, "o", color=COLOURS[0], markersize=2.5, alpha=0.5, markeredgewidth=0)
        few_short_ticks(axes.xaxis, 3)
        few_short_ticks(axes.yaxis, 5)
    return figure


def predictions(view: View, case: str) -> Picture | None:
    """Shows the best model's confusion matrix or, unless its score is a stored one, its predicted values."""
    model, info = view.best(case).model, view.cases[case]
    caption = f"Test predictions of {view.title(model)} on {view.label(case)} at the chosen candidate"
    if not view.is_regression:
        draw = partial(_draw_confusion, view.results.confusion_matrix(case, model), info.classes)
        return Picture(f"confusion-{slug(case)}", f"{caption}, in percent of each true class.", draw)
    rows = view.results.predicted.query("case == @case and model == @model")
    caption += ": against the true values, and their residuals (true minus predicted)."
    draw = partial(_draw_predicted, rows, short(info.label or "value", 14))
    return Picture(f"predicted-{slug(case)}", caption, draw) if len(rows) else None


def _draw_relevance(shares: pd.DataFrame, names: list[str]) -> Canvas:
    figure, (axes,) = panels(width=COLUMN, height=0.17 * len(names) + 0.7)
    axes.barh(range(len(names)), shares["mean"], color=COLOURS[5], tick_label=names)
    axes.hlines(range(len(names)), shares["min"], shares["max"], INK, linewidth=0.6)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="share of the relevance, %")
    return figure


def relevance(view: View, case: str) -> Picture | None:
    """Shows which of the user's columns an adaptive ELM relies on, unless no model beats the baseline."""
    every, columns = view.results.relevance(case), view.cases[case].columns
    if every.empty or not view.beats_baseline(case):
        return None
    shares = every.head(MOST_COLUMNS)
    caption = sentences(
        f"The columns of {view.label(case)} that {view.title(shares['model'].iloc[0])} relies on.",
        "A bar is a column's share of the squared change in the outputs when it takes another row's value.",
        "Its line spans the folds. Columns that say the same divide a share, and relevance is no proof of a cause.",
        f"These are the first {len(shares)} of {len(columns)}." if len(shares) < len(columns) else "",
    )
    names = [short(columns[column], 40) for column in shares.index]
    rows = [["column", "percent", "lowest", "highest"]]
    rows += [[columns[row.Index], row.mean, row.min, row.max] for row in every.itertuples()]
    return Picture(f"relevance-{slug(case)}", caption, partial(_draw_relevance, shares, names), rows)


def _draw_effects(effects: pd.DataFrame, label: str) -> Canvas:
    by_column = effects.groupby("column", sort=False)
    figure, all_axes = panels(len(by_column), 3, WIDTH / 3, 1.9)
    for axes, (column, effect) in zip(all_axes, by_column, strict=True):
        axes.sharey(all_axes[0])
        kind, curves = effect["kind"].iloc[0], effect.groupby("of_class", sort=False)
        for index, (name, curve) in enumerate(curves):
            look = series(index) | ({"linestyle": "none"} if kind == "category" else {})
            x = range(len(curve)) if kind == "category" else curve["value"]
            axes.plot(x, curve["prediction"], gid=name if len(curves) > 1 else None, **look)
        if kind == "category":
            _label_ticks(axes.xaxis, [short(name, 12) for name in curve["label"]])
            axes.set_xlim(-0.5, len(curve) - 0.5)
        elif kind == "date":
            ends = curve.iloc[[0, -1]]
            axes.set_xticks(ends["value"], ends["label"].str.replace(" ", "\n"))
        else:
            few_short_ticks(axes.xaxis)
        axes.set_xlabel(short(str(column)) + (", seconds" if kind == "duration" else ""))
    few_short_ticks(all_axes[0].yaxis, 5)
    for axes in all_axes[::3]:
        axes.set_ylabel(label)
    return figure


def effects(view: View, case: str) -> Picture | None:
    """Shows how the answers of the model to use follow the most relevant columns."""
    found = view.results.effects.query("case == @case")
    if found.empty or not view.beats_baseline(case):
        return None
    target, classes = view.cases[case].label or "value", found["of_class"].unique()
    label = f"predicted {target}" if view.is_regression else "probability"
    label += f" of “{classes[0]}”" if len(classes) == 1 and not view.is_regression else ""
    caption = sentences(
        f"The mean {label} by {view.title(found['model'].iloc[0])} when one column is set to each value, and the",
        "others keep theirs in a sample of the rows (partial dependence). These are the most relevant columns, with",
        "their commonest categories and without their extremes. It shows what the model does, and not what a change",
        "would cause.",
    )
    values = found["label"].where(found["label"] != "", found["value"])
    table = found.assign(value=values)[["column", "value", "of_class", "prediction"]]
    table = table.drop(columns="of_class") if view.is_regression else table.rename(columns=AS_PROBABILITIES)
    rows = [list(table), *table.to_numpy().tolist()]
    return Picture(f"effects-{slug(case)}", caption, partial(_draw_effects, found, short(label)), rows)
