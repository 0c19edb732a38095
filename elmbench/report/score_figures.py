"""The figures of any scored run: intervals, the grid, the confusion matrix and the ranks."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from elmbench.analysis.statistics import Ranking, rank_models
from elmbench.report.canvas import (
    COLOURS,
    GREY,
    INK,
    WIDTH,
    Picture,
    compact,
    logarithmic,
    place,
    room_for,
    series,
    short,
    slug,
)
from elmbench.report.view import Row, View
from elmbench.report.wording import BEST_ON_TEST, counted

MOST_NAMED_CLASSES = 20
MOST_COUNTED_CLASSES = 12
MOST_LABELLED_VALUES = 9  # along a side of the heat map
MOST_CURVES = 6
DROP_ARGUMENTS = {"p": "keep probability p", "lam": "strength λ of Drop"}


def _draw_intervals(view: View, case: str) -> Figure:
    rows = sorted(view.finished(case).values(), key=lambda row: -round(row.corrected, 9))
    names, places = [short(view.title(row.model)) for row in rows], np.arange(len(rows))
    height, left = 0.17 * len(rows) + 0.1, room_for(names)
    figure = Figure((WIDTH, height + 0.75))
    axes = place(figure, left, 0.42, WIDTH - left - 0.2, height)
    axes.hlines(places, [row.low for row in rows], [row.high for row in rows], COLOURS[0])
    axes.plot([r.corrected for r in rows], places, "o", color=COLOURS[0], label="corrected, 95% interval")
    axes.plot(
        [r.best_on_test for r in rows], places, "x", color=COLOURS[1], label="best on test (optimistic)"
    )
    low, high = axes.get_xlim()
    if (majority := view.cases[case].majority_score) > low - (high - low) / 2:
        axes.axvline(majority, color=GREY, linestyle="--", label="largest class")
    axes.set_yticks(places, names)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"{view.metric} (%)")
    figure.legend(loc="upper center", ncols=3)
    return figure


def interval_picture(view: View, case: str) -> Picture:
    caption = f"Each model's corrected {view.metric} on {view.label(case)}. {BEST_ON_TEST}"
    return Picture("scores", caption, partial(_draw_intervals, view, case))


def _through_best(points: pd.DataFrame, best: Row, free: list[str]) -> pd.DataFrame:
    """The grid points that differ from the best in the `free` arguments alone."""
    for name in ("c", "lam", "p", "width", "r"):
        if name not in free and not np.isnan(value := getattr(best, name)):
            points = points[points[name] == value]
    return points


def _value_ticks(values: pd.Index) -> tuple[range, list[str]]:
    step = -(-len(values) // MOST_LABELLED_VALUES)
    return range(0, len(values), step), list(map(compact, values[::step]))


def _heat_map(axes: Axes, bar: Axes, points: pd.DataFrame, best: Row) -> None:
    scores = _through_best(points, best, ["c", "lam"]).pivot_table("score", "lam", "c", dropna=False)
    edges = [np.arange(size + 1) - 0.5 for size in reversed(scores.shape)]
    mesh = axes.pcolormesh(*edges, scores.to_numpy(float), cmap="viridis")
    spot = scores.columns.get_loc(best.c), scores.index.get_loc(best.lam)
    axes.plot(*spot, "*", color="white", markeredgecolor=INK, markersize=9, markeredgewidth=0.6)
    axes.set_xticks(*_value_ticks(scores.columns), rotation=45)
    axes.set_yticks(*_value_ticks(scores.index))
    axes.set(xlabel="c", ylabel="λ")
    axes.figure.colorbar(mesh, cax=bar).outline.set_visible(False)


def _curves(view: View, axes: Axes, points: dict[str, pd.DataFrame], along: str) -> None:
    lines = []
    for index, own in enumerate(points.values()):
        best = own.groupby(along)["score"].max()
        lines += axes.plot(best.index.to_numpy(), best.to_numpy(), **series(index))
    axes.set_ylim(top=min(axes.get_ylim()[1], 100.3))
    if along == "lam":
        logarithmic(axes, "x")
    axes.set(xlabel=DROP_ARGUMENTS[along], ylabel=f"{view.metric} on test (%)")
    axes.set_title("Best point at each value")
    names = [short(view.title(model), 17) for model in points]
    axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0.4)


def _draw_grid(view: View, mapped: Row | None, points: dict[str, pd.DataFrame], along: str) -> Figure:
    offset = 2.8 if mapped else 0
    figure = Figure((WIDTH - 2.8 + offset, 2.45))
    if mapped:
        axes = place(figure, 0.6, 0.6, 1.7, 1.6)
        _heat_map(axes, place(figure, 2.36, 0.6, 0.08, 1.6), points[mapped.model], mapped)
        axes.set_title(f"{short(view.title(mapped.model), 24)} at p = {mapped.p:g}")
    _curves(view, place(figure, offset + 0.6, 0.6, 1.65, 1.6), points, along)
    return figure


def grid_picture(view: View, case: str) -> Picture | None:
    """The c × λ heat map of the best Drop model, and the best few against p, or λ if the grid has one p."""
    ours = [row for model, row in view.finished(case).items() if not view.config["model"][model]["estimator"]]
    with_p = [row for row in ours if not np.isnan(row.p)]  # a scikit-learn estimator's p is something else
    if not with_p:
        return None
    leading = sorted(with_p, key=lambda row: -round(row.corrected, 9))
    mapped = next((row for row in leading if not np.isnan(row.c * row.lam)), None)
    shown = [row.model for row in with_p if row in leading[:MOST_CURVES] or row is mapped]
    points = view.results.points[view.results.points["case"] == case]
    points = points[points["model"].isin(shown)]
    along = "lam" if points["p"].nunique() == 1 and (points["lam"] > 0).all() else "p"
    caption = f"Mean test {view.metric} on {view.label(case)} "
    if mapped:
        caption += "over c and λ, with the other arguments at their best and a star on the best point, and "
    caption += f"against the {DROP_ARGUMENTS[along]}. The peaks are best-on-test scores, and so optimistic."
    by_model = {model: points[points["model"] == model] for model in shown}
    return Picture(f"grid-{slug(case)}", caption, partial(_draw_grid, view, mapped, by_model, along))


def _draw_confusion(view: View, case: str, model: str) -> Figure:
    classes, confusion = [short(name, 16) for name in view.cases[case].classes], view.results.confusion
    own = confusion[(confusion["case"] == case) & (confusion["model"] == model)]
    counts = np.zeros((len(classes), len(classes)))
    counts[own["true"].to_numpy(int), own["predicted"].to_numpy(int)] = own["count"]
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    named = np.arange(0, len(classes), -(-len(classes) // MOST_NAMED_CLASSES))
    side, left = np.clip(0.3 * len(classes), 1.5, 3.6), room_for(classes) + 0.25
    upright = room_for(classes) - 0.1 < side / len(named)
    bottom, counted_cells = 0.45 if upright else left, len(classes) <= MOST_COUNTED_CLASSES
    figure = Figure((left + side + (0.15 if counted_cells else 0.7), bottom + side + 0.1))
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
        figure.colorbar(
            image, cax=place(figure, left + side + 0.1, bottom, 0.08, side), label="% of the true class"
        )
    return figure


def confusion_picture(view: View, case: str) -> Picture:
    model = view.best(case).model
    caption = (
        f"Test predictions of {view.title(model)} on {view.label(case)} at its best grid point, in percent "
        "of each true class."
    )
    return Picture(f"confusion-{slug(case)}", caption, partial(_draw_confusion, view, case, model))


def _draw_ranks(view: View, ranking: Ranking, nemenyi: pd.DataFrame) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    names = [short(view.title(model), 22) for model in ranking.ranks.index]
    height, side = 0.16 * len(names) + 0.3, room_for(names) + 0.4
    figure = Figure((WIDTH, height + 0.65))
    axes = place(figure, side, 0.1, WIDTH - 2 * side, height)
    drawn = critical_difference_diagram(
        ranking.ranks,
        nemenyi,
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        elbow_props={"color": INK, "linewidth": 0.7},
        marker_props={"s": 9},
        crossbar_props={"color": COLOURS[0], "linewidth": 2.5},
        text_h_margin=0.3,
    )
    for label in drawn["labels"]:  # titles may repeat, so the diagram is drawn by name
        model = label.get_text()
        label.set_text(f" {short(view.title(model), 22)} ({ranking.ranks[model]:.1f}) ")
    first, reach = ranking.ranks.iloc[0], ranking.critical_difference
    axes.set(xlim=(first - 0.3, max(ranking.ranks.iloc[-1], first + reach) + 0.3))
    axes.set_ylim(top=0.2)
    axes.spines["top"].set_visible(True)
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False, "color": INK}
    axes.plot([first, first + reach], [1 + 0.27 / height] * 2, marker="|", linewidth=0.8, **above)
    axes.text(first + reach / 2, 1 + 0.33 / height, f"critical difference {reach:.2f}", ha="center", **above)
    return figure


def rank_picture(view: View) -> Picture | None:
    ranking = rank_models(view.results)
    if ranking.nemenyi is None:
        return None
    caption = (
        f"Mean ranks by corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}, the best on "
        "the left. A bar joins models that Nemenyi's test does not separate at 5%."
    )
    return Picture("ranks", caption, partial(_draw_ranks, view, ranking, ranking.nemenyi))
