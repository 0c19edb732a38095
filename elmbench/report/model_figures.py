"""The figures that compare models: their intervals, their ranks, two of them on every dataset, and their times."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from elmbench.analysis.statistics import ALPHA, Ranking, dataset_points, rank_models
from elmbench.report import canvas, method
from elmbench.report.canvas import COLOURS, GREY, INK, SMALL, WIDTH, Canvas, Picture, panels, short
from elmbench.report.comparisons import WILCOXON, too_few
from elmbench.report.view import View
from elmbench.report.wording import BEST_ON_TEST, counted, duration, sentences

LINE, BAR = 0.16, 0.075  # inches between two labels, and between two bars of the rank diagram
LOWEST_POINTS = -25  # a regression model can be endlessly worse than the mean, which scores zero


def _draw_intervals(view: View, case: str) -> Canvas:
    rows = view.ranked[case]
    scores = np.array([(row.low, row.corrected, row.high, row.best_on_test) for row in rows])
    low, corrected, high, best_on_test = view.clipped(case, scores).T
    places = np.arange(len(rows))
    figure, (axes,) = panels(width=WIDTH, height=LINE * len(rows) + 0.7)
    axes.hlines(places, low, high, COLOURS[0])
    axes.plot(corrected, places, "o", color=COLOURS[0], gid="corrected, 95% interval")
    axes.plot(best_on_test, places, "x", color=COLOURS[1], gid="best on test (optimistic)")
    start, end = axes.get_xlim()
    name, baseline = view.baseline(case)
    if abs(baseline - (start + end) / 2) < end - start:
        axes.axvline(baseline, color=GREY, linestyle="--", gid=name)
    axes.set_yticks(places, [short(view.title(row.model)) for row in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=view.axis_label + ", lower is better" * (view.sign < 0))
    canvas.legend_below(figure, 3)
    return figure


def intervals(view: View, case: str) -> Picture:
    caption = f"Each model's corrected {view.metric} on {view.label(case)}. {BEST_ON_TEST}"
    return Picture("scores", sentences(caption, view.clipping), partial(_draw_intervals, view, case))


def _draw_ranks(view: View, ranking: Ranking) -> Canvas:
    ranks = ranking.ranks
    half = (len(ranking.ranks) + 1) // 2
    first, last = np.floor(ranks.min() - 0.05), np.ceil(ranks.max() + 0.05)
    cliques = ranking.cliques() if ranking.is_tested else []
    top = BAR * len(cliques) + LINE
    figure, (axes,) = panels(width=WIDTH, height=top + LINE * half + 0.5)
    elbows = []
    for index, (model, rank) in enumerate(ranks.items()):
        line, edge, side = (index, first, "right") if index < half else (len(ranks) - 1 - index, last, "left")
        elbows.append([(rank, 0), (rank, top + LINE * line), (edge, top + LINE * line)])
        label = f" {short(view.title(model), 24)} ({rank:.1f}) "
        colour = COLOURS[1] if model == view.focus else INK
        axes.text(*elbows[-1][-1], label, ha=side, va="center_baseline", size=SMALL, color=colour)
    colours = [COLOURS[1] if model == view.focus else GREY for model in ranks.index]
    axes.add_collection(LineCollection(elbows, colors=colours, linewidths=0.7))
    for level, clique in enumerate(cliques, 1):
        axes.plot(ranks[clique], [BAR * level] * len(clique), color=COLOURS[0], linewidth=2.2)
    axes.set(xlim=(first, last), ylim=(top + LINE * half, 0), yticks=[], xlabel="mean rank")
    axes.xaxis.set(major_locator=MaxNLocator(12, integer=True), ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def ranks(view: View) -> Picture | None:
    """Returns the critical-difference diagram, with its bars from the pairwise tests."""
    ranking = rank_models(view.results)
    bars = f"A bar joins models of which no two differ at {ALPHA:.0%}, by {WILCOXON} with Holm's correction."
    caption = sentences(
        f"Mean ranks by corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}, the best on the left.",
        bars if ranking.is_tested else too_few(len(ranking.tests)),
    )
    return Picture("ranks", caption, partial(_draw_ranks, view, ranking)) if len(ranking.ranks) > 1 else None


def _readable(view: View, scores: Any) -> tuple[Any, str, str]:
    """Returns scores in points as they are drawn, their unit, and what the caption must say of them."""
    if not view.is_regression:
        return scores, "%", ""
    lowest = min(LOWEST_POINTS, 2 * scores.to_numpy().max())
    return scores.clip(lower=lowest), "points", f"{method.point_meaning(view)} {view.clipping}"


def best_rival(view: View, model: str) -> Picture | None:
    """Sets the model against the best-ranked other one, with a dot for each dataset."""
    rivals = [rival for rival in rank_models(view.results).ranks.index if rival != model]
    scores = dataset_points(view.results)[[*rivals[:1], model]].dropna()
    if not rivals or len(scores) < 2:
        return None
    scores, unit, note = _readable(view, scores)
    labels = [f"{short(view.title(name), 30)} ({unit})" for name in scores]
    caption = (
        f"Corrected {view.metric} of {view.title(model)} against {view.title(rivals[0])}, its best-ranked rival. "
        f"Each dot is a dataset, and above the line {view.title(model)} is better."
    )
    draw = partial(canvas.draw_against_diagonal, {"": (scores[rivals[0]], scores[model])}, *labels)
    return Picture("best_rival", sentences(caption, note), draw)


def _draw_times(view: View, seconds: Any, scores: Any, label: str) -> Canvas:
    """Models often lie too close for their names, so each has a number, and a line in the key beside the plot."""
    models = list(scores.sort_values(ascending=False, kind="stable").index)
    key = []
    figure, (axes,) = panels(width=WIDTH, height=max(LINE * len(models), 1.8) + 0.6)
    colours = [COLOURS[model == view.focus] for model in models]
    axes.scatter(seconds[models], scores[models], 95, "none", edgecolors=colours, linewidths=0.7)
    for number, model in enumerate(models, 1):
        axes.text(seconds[model], scores[model], str(number), ha="center", va="center_baseline", size=6.5)
        key.append(f"{number}  {short(view.title(model))}: {scores[model]:.1f} in {duration(seconds[model])}")
    axes.text(1.03, 1, "\n".join(key), transform=axes.transAxes, va="top", size=SMALL, linespacing=1.3)
    canvas.logarithmic(axes, "x")
    axes.set(xlabel="seconds for the whole grid on one split", ylabel=label)
    return figure


def times(view: View) -> Picture | None:
    """Sets score against fitting time, as means over the datasets on which every ranked model has a score."""
    scores = dataset_points(view.results)[rank_models(view.results).ranks.index].dropna()
    summary = view.results.summary
    if scores.shape[1] < 2 or scores.empty:
        return None
    seconds = summary[summary["dataset"].isin(scores.index)].groupby("model")["seconds"].mean()
    means, unit, note = _readable(view, scores.mean())
    caption = f"Mean corrected {view.metric} against fitting time on one core, over {counted(len(scores), 'dataset')}."
    stored = "Stored times were measured on another machine." if method.stored_scores(view) else ""
    draw = partial(_draw_times, view, seconds.clip(lower=1e-5), means, f"{view.metric} ({unit})")
    return Picture("score_against_time", sentences(caption, note, stored), draw)
