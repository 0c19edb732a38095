"""The figures that compare models: their ranks, two of them on every dataset, and score against time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from elmbench.analysis.statistics import ALPHA, Ranking, dataset_points, rank_models
from elmbench.report import method
from elmbench.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    SMALL,
    WIDTH,
    Canvas,
    Picture,
    draw_against_diagonal,
    logarithmic,
    place,
    room_for,
    short,
)
from elmbench.report.tables.comparisons import WILCOXON, too_few
from elmbench.report.view import View
from elmbench.report.wording import counted, duration, sentences

LINE, BAR = 0.16, 0.075  # inches between two labels, and between two bars of the rank diagram
LOWEST_POINTS = -25  # a regression model can be endlessly worse than the mean, which scores zero


def _label_look(view: View, model: str) -> dict[str, Any]:
    return {"color": COLOURS[1] if model == view.focus else INK, "size": SMALL, "va": "center_baseline"}


def _bars(ranking: Ranking, gap: float) -> list[tuple[float, float, int]]:
    """Each clique's first and last rank, and the highest level at which its bar touches no other."""
    bars: list[tuple[float, float, int]] = []
    for clique in ranking.cliques() if ranking.is_tested else ():
        start, end = ranking.ranks[clique[0]], ranking.ranks[clique[-1]]
        taken = {level for _, other_end, level in bars if other_end + gap > start}
        bars.append((start, end, min(set(range(len(bars) + 1)) - taken)))
    return bars


def _draw_ranks(view: View, ranking: Ranking) -> Canvas:
    labels = {model: f"{short(view.title(model), 24)} ({rank:.1f})" for model, rank in ranking.ranks.items()}
    first, last = np.floor(ranking.ranks.min() - 0.05), np.ceil(ranking.ranks.max() + 0.05)
    bars, half = _bars(ranking, (last - first) / 40), (len(labels) + 1) // 2
    top = BAR * max((level + 1 for *_, level in bars), default=0) + LINE
    height, side = top + LINE * half, room_for(list(labels.values())) + 0.05
    figure = Canvas((WIDTH, height + 0.45))
    axes = place(figure, side, 0, WIDTH - 2 * side, height)
    elbows = []
    for index, (model, rank) in enumerate(ranking.ranks.items()):
        is_left = index < half
        depth, edge = top + LINE * (index if is_left else len(labels) - 1 - index), first if is_left else last
        elbows.append([(rank, 0), (rank, depth), (edge, depth)])
        axes.text(
            edge, depth, f" {labels[model]} ", ha="right" if is_left else "left", **_label_look(view, model)
        )
    colours = [COLOURS[1] if model == view.focus else GREY for model in labels]
    axes.add_collection(LineCollection(elbows, colors=colours, linewidths=0.7, clip_on=False))
    spans = [[(start, BAR * (level + 1)), (end, BAR * (level + 1))] for start, end, level in bars]
    axes.add_collection(LineCollection(spans, colors=COLOURS[0], linewidths=2.2, capstyle="round"))
    axes.set(xlim=(first, last), ylim=(height, 0), yticks=[], xlabel="mean rank")
    axes.xaxis.set(major_locator=MaxNLocator(12, integer=True), ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def rank_picture(view: View) -> Picture | None:
    """The critical-difference diagram, with its bars from the pairwise tests."""
    ranking = rank_models(view.results)
    if len(ranking.ranks) < 2:
        return None
    caption = sentences(
        f"Mean ranks by corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}, the best on the left.",
        f"A bar joins models of which no two differ at {ALPHA:.0%}, by {WILCOXON} with Holm's "
        "correction over all pairs."
        if ranking.is_tested
        else too_few(len(ranking.tests)),
    )
    return Picture("ranks", caption, partial(_draw_ranks, view, ranking))


def _readable(view: View, scores: pd.DataFrame | pd.Series) -> tuple[pd.DataFrame | pd.Series, str, str]:
    """Scores in points as they are drawn, their unit, and what the caption must say of them."""
    lowest = min(LOWEST_POINTS, 2 * scores.to_numpy().max())
    note = f"Scores below {lowest:.0f} points are drawn there." if (scores.to_numpy() < lowest).any() else ""
    meaning = method.point_meaning(view)
    return scores.clip(lower=lowest), "points" if meaning else "%", sentences(meaning, note)


def rival_picture(view: View, model: str) -> Picture | None:
    """The model against the best-ranked other one, with a dot for each dataset."""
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
    draw = partial(draw_against_diagonal, {"": (scores[rivals[0]], scores[model])}, *labels)
    return Picture("best_rival", sentences(caption, note), draw)


def _draw_time(view: View, seconds: pd.Series, scores: pd.Series, label: str) -> Canvas:
    """Models often lie too close for their names, so each has a number, and a line in the key beside the plot."""
    models = list(scores.sort_values(ascending=False, kind="stable").index)
    key = [
        f"{number}  {short(view.title(model))}: {scores[model]:.1f} in {duration(seconds[model])}"
        for number, model in enumerate(models, 1)
    ]
    height = max(0.145 * len(models), 1.8)
    figure = Canvas((WIDTH, height + 0.6))
    axes = place(figure, 0.65, 0.45, WIDTH - 0.75 - room_for(key), height)
    colours = [COLOURS[model == view.focus] for model in models]
    axes.scatter(seconds[models], scores[models], 95, "none", edgecolors=colours, linewidths=0.7)
    for index, (model, line) in enumerate(zip(models, key, strict=True)):
        look = _label_look(view, model)
        axes.text(seconds[model], scores[model], str(index + 1), ha="center", **look).set_fontsize(6.5)
        axes.text(1.03, 1 - (index + 0.5) * 0.145 / height, line, transform=axes.transAxes, **look)
    logarithmic(axes, "x")
    axes.set(xlabel="seconds for the whole grid on one split", ylabel=label)
    return figure


def time_picture(view: View) -> Picture | None:
    """Score against fitting time, as means over the datasets on which every ranked model has a score."""
    scores = dataset_points(view.results)[rank_models(view.results).ranks.index].dropna()
    if scores.shape[1] < 2 or scores.empty:
        return None
    summary = view.results.summary
    seconds = (
        summary[summary["dataset"].isin(scores.index)].groupby("model")["seconds"].mean().clip(lower=1e-5)
    )
    means, unit, note = _readable(view, scores.mean())
    caption = sentences(
        f"Corrected {view.metric} against fitting time on one core"
        + (f", both as means over {len(scores)} datasets." if len(scores) > 1 else "."),
        note,
        "Stored times were measured on another machine." if method.stored_scores(view) else "",
    )
    return Picture(
        "score_against_time", caption, partial(_draw_time, view, seconds, means, f"{view.metric} ({unit})")
    )
