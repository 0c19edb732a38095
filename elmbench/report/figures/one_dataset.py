"""The figures of one dataset: each model's interval, and the best model's predictions."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from elmbench.core.arrays import Matrix
from elmbench.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    WIDTH,
    Canvas,
    Picture,
    panels,
    place,
    room_for,
    short,
)
from elmbench.report.view import View
from elmbench.report.wording import BEST_ON_TEST, sentences, slug

MOST_NAMED_CLASSES = 20
MOST_COUNTED_CLASSES = 12


def _draw_intervals(view: View, case: str) -> Canvas:
    rows = view.ranked(case)
    scores = np.array([(row.low, row.corrected, row.high, row.best_on_test) for row in rows])
    low, corrected, high, best_on_test = view.clipped(case, scores).T
    names, places = [short(view.title(row.model)) for row in rows], np.arange(len(rows))
    height, left = 0.17 * len(rows) + 0.1, room_for(names)
    figure = Canvas((WIDTH, height + 0.75))
    axes = place(figure, left, 0.42, WIDTH - left - 0.2, height)
    axes.hlines(places, low, high, COLOURS[0])
    axes.plot(corrected, places, "o", color=COLOURS[0], label="corrected, 95% interval")
    axes.plot(best_on_test, places, "x", color=COLOURS[1], label="best on test (optimistic)")
    start, end = axes.get_xlim()
    name, baseline = view.baseline(case)
    if abs(baseline - (start + end) / 2) < end - start:
        axes.axvline(baseline, color=GREY, linestyle="--", label=name)
    axes.set_yticks(places, names)
    axes.set(
        ylim=(len(rows) - 0.4, -0.6), xlabel=view.axis_label + (", lower is better" if view.sign < 0 else "")
    )
    figure.legend(loc="upper center", ncols=3)
    return figure


def interval_picture(view: View, case: str) -> Picture:
    ends = np.array([(row.low, row.high) for row in view.ranked(case)])
    caption = sentences(
        f"Each model's corrected {view.metric} on {view.label(case)}. {BEST_ON_TEST}",
        view.clipping_note(case, ends),
    )
    return Picture("scores", caption, partial(_draw_intervals, view, case))


def _draw_confusion(counts: Matrix, class_names: list[str]) -> Canvas:
    classes = [short(name, 16) for name in class_names]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    named = np.arange(0, len(classes), -(-len(classes) // MOST_NAMED_CLASSES))
    side, left = np.clip(0.3 * len(classes), 1.5, 3.6), room_for(classes) + 0.25
    upright = room_for(classes) - 0.1 < side / len(named)
    bottom, counted_cells = 0.45 if upright else left, len(classes) <= MOST_COUNTED_CLASSES
    figure = Canvas((left + side + (0.15 if counted_cells else 0.7), bottom + side + 0.1))
    axes = place(figure, left, bottom, side, side)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    axes.set_xticks(named, [classes[index] for index in named], rotation=0 if upright else 90)
    axes.set_yticks(named, [classes[index] for index in named])
    axes.set(xlabel="predicted class", ylabel="true class")
    axes.spines[:].set_visible(True)
    if counted_cells:
        for true, predicted in zip(*np.nonzero(shares), strict=True):
            share = shares[true, predicted]
            text, colour = f"{share:.1f}" if share < 99.95 else "100", "white" if share > 55 else INK
            axes.text(predicted, true, text, ha="center", va="center", color=colour, size=8)
    else:
        bar = place(figure, left + side + 0.1, bottom, 0.08, side)
        figure.colorbar(image, cax=bar, label="% of the true class")
    return figure


def _draw_predicted(values: pd.DataFrame, label: str) -> Canvas:
    true, predicted = values["true"].to_numpy(float), values["predicted"].to_numpy(float)
    figure, (against, residuals) = panels(2, 2, legend_rows=0)
    look: dict[str, Any] = {"color": COLOURS[0], "markersize": 2.5, "alpha": 0.5, "markeredgewidth": 0}
    against.plot(true, predicted, "o", **look)
    against.axline((true.mean(), true.mean()), slope=1, color=GREY, linewidth=0.6)
    against.set(xlabel=f"true {label}", ylabel="predicted")
    residuals.plot(predicted, true - predicted, "o", **look)
    residuals.axhline(0, color=GREY, linewidth=0.6)
    residuals.set(xlabel=f"predicted {label}", ylabel="residual")
    for axes in (against, residuals):
        axes.ticklabel_format(scilimits=(-3, 4))
    return figure


def prediction_picture(view: View, case: str) -> Picture | None:
    """The confusion matrix, or predicted against true values and the residuals."""
    model, info = view.best(case).model, view.cases[case]
    caption = f"Test predictions of {view.title(model)} on {view.label(case)} at the chosen grid point"
    if view.is_regression:
        values = view.results.predicted
        values = values[(values["case"] == case) & (values["model"] == model)]
        caption += ": against the true values, and their residuals (true minus predicted)."
        draw = partial(_draw_predicted, values, short(info.label or "value"))
        return (
            Picture(f"predicted-{slug(case)}", caption, draw) if len(values) else None
        )  # a stored score has none
    cells = view.results.confusion
    cells = cells[(cells["case"] == case) & (cells["model"] == model)]
    counts = np.zeros((len(info.classes),) * 2)
    counts[cells["true"].to_numpy(int), cells["predicted"].to_numpy(int)] = cells["count"]
    caption += ", in percent of each true class."
    draw = partial(_draw_confusion, counts, info.classes)
    return Picture(f"confusion-{slug(case)}", caption, draw)
