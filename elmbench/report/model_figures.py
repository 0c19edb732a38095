"""The figures that compare models: their intervals, their ranks, two of them on every dataset, and their times."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from elmbench.analysis.statistics import ALPHA, Ranking, dataset_points, rank_models
from elmbench.report import canvas, method
from elmbench.report.canvas import COLOURS, COLUMN, GREY, INK, Canvas, Picture, few_short_ticks, panels, short
from elmbench.report.comparisons import WILCOXON, too_few
from elmbench.report.labels import POINT_LABEL
from elmbench.report.view import LOWEST_POINTS, View
from elmbench.report.wording import sentences
from elmbench.wording import counted

LINE = 0.15  # inches between two labels
N_NAMED_OUTLIERS = 4
RIVAL_ROLES = {"against_base": "base", "best_rival": "best-ranked rival"}  # by the name of the figure


def _draw_intervals(view: View, case: str) -> Canvas:
    rows = view.ranked[case]
    scores = np.array([(row.low, row.corrected, row.high, row.best_on_test) for row in rows])
    low, corrected, high, best_on_test = view.clipped(case, scores).T
    places = np.arange(len(rows))
    figure, (axes,) = panels(width=COLUMN, height=LINE * len(rows) + 0.7)
    axes.hlines(places, low, high, COLOURS[0])
    axes.plot(corrected, places, "o", color=COLOURS[0], gid="corrected, 95% interval")
    axes.plot(best_on_test, places, "x", color=COLOURS[1], gid="best on test (optimistic)")
    start, end = axes.get_xlim()
    name, baseline = view.baseline(case)
    if abs(baseline - (start + end) / 2) < end - start:
        axes.axvline(baseline, color=GREY, linestyle="--", gid=name)
    if view.sign < 0:  # an error is in the units of the target
        few_short_ticks(axes.xaxis)
    axes.set_yticks(places, [short(view.title(row.model)) for row in rows])
    axes.set(
        ylim=(len(rows) - 0.4, -0.6),
        xlabel=f"{view.axis_label}, lower is better" if view.sign < 0 else view.axis_label,
    )
    return figure


def intervals(view: View, case: str) -> Picture:
    caption = f"Each model's {view.metric} on {view.label(case)}."
    return Picture("scores", sentences(caption, view.clipping), partial(_draw_intervals, view, case))


def _draw_ranks(view: View, ranking: Ranking) -> Canvas:
    """Each model has a line, so that many fit in one column. The bars stand upright beside them."""
    ranks, places = ranking.ranks, np.arange(len(ranking.ranks))
    cliques = [clique for clique in ranking.cliques() if len(clique) > 1] if ranking.is_tested else []
    figure, (axes,) = panels(height=LINE * len(ranks) + 0.6)
    colours = [COLOURS[1] if model == view.focus else INK for model in ranks.index]
    axes.scatter(ranks, places, 12, colours, zorder=2)
    axes.hlines(places, 1, ranks, GREY, linewidth=0.4, zorder=1)
    step = max(ranks.max() - 1, 1) * min(0.05, 0.6 / max(len(cliques), 1))
    for level, clique in enumerate(cliques, 2):
        ends = ranks.index.get_indexer([clique[0], clique[-1]]) + np.array([-0.25, 0.25])
        axes.vlines(ranks.max() + step * level, *ends, COLOURS[0], linewidth=1.6)
    axes.set_yticks(places, [f"{short(view.title(model), 24)}  {rank:4.1f}" for model, rank in ranks.items()])
    for label, colour in zip(axes.get_yticklabels(), colours, strict=True):
        label.set_color(colour)
    ticks = MaxNLocator(5, integer=True).tick_values(1, ranks.max())
    axes.set(xticks=ticks[ticks <= ranks.max()], ylim=(len(ranks) - 0.4, -0.6), xlabel="mean rank")
    axes.set_xlim(left=1 - step)
    return figure


def ranks(view: View) -> Picture | None:
    """Returns the critical-difference diagram, with its bars from the pairwise tests."""
    ranking = rank_models(view.results)
    bars = f"A bar joins models that {WILCOXON} can't tell apart at {ALPHA:.0%}."
    caption = sentences(
        f"Mean ranks by corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}.",
        bars if ranking.is_tested else too_few(ranking.n_pairs),
    )
    return Picture("ranks", caption, partial(_draw_ranks, view, ranking)) if len(ranking.ranks) > 1 else None


def _readable(view: View, scores: Any) -> tuple[Any, str, str]:
    """Returns scores in points as they are drawn, their unit, and what the caption must say of them."""
    if not view.is_regression:
        return scores, "%", ""
    lowest = min(LOWEST_POINTS, 2 * scores.to_numpy().max())
    return scores.clip(lower=lowest), "points", f"{method.point_meaning(view)} {view.clipping}"


def _draw_against(scores: Any, labels: list[str]) -> Canvas:
    """Names the datasets that lie furthest from the diagonal."""
    rival, model = (scores[name] for name in scores)
    figure = canvas.draw_against_diagonal({"": scores.to_numpy()}, *labels)
    figure.marks = scores.to_numpy()
    gaps = (model - rival).abs().nlargest(N_NAMED_OUTLIERS)
    for name in gaps.index[gaps > 0]:
        figure.axes[0].annotate(short(name, 20), (rival[name], model[name]), **POINT_LABEL)
    return figure


def against(view: View, model: str, rival: str | None, name: str) -> Picture | None:
    """Sets the model against a rival, with a dot for each dataset."""
    if rival is None or rival not in view.models:
        return None
    if len(scores := dataset_points(view.results)[[rival, model]].dropna()) < 2:
        return None
    scores, unit, note = _readable(view, scores)
    labels = [f"{short(view.title(name), 30)} ({unit})" for name in scores]
    caption = f"Corrected {view.metric} on each dataset. Above the line, {view.title(model)} is better."
    role = f"{view.title(rival)} is its {RIVAL_ROLES[name]}."
    return Picture(name, sentences(caption, role, note), partial(_draw_against, scores, labels))


def best_rival(view: View, model: str) -> Picture | None:
    ranked = rank_models(view.results).ranks.index
    rivals = (rival for rival in ranked if rival not in (model, view.results.control_of(model)))
    return against(view, model, next(rivals, None), "best_rival")


def _draw_times(view: View, seconds: Any, scores: Any, label: str) -> Canvas:
    """Models often lie too close for their names, so each has a number, and a line in the key under the plot."""
    models = list(scores.sort_values(ascending=False, kind="stable").index)
    key, half = [], (len(models) + 1) // 2
    figure, (axes,) = panels(height=2.5 + 0.13 * half)
    figure.foot, figure.marks = 0.13 * half + 0.05, np.column_stack([seconds[models], scores[models]])
    top = figure.foot / figure.get_figheight()
    colours = [COLOURS[model == view.focus] for model in models]
    axes.scatter(seconds[models], scores[models], 7, colours, linewidths=0)
    for number, model in enumerate(models, 1):
        colour = COLOURS[1] if model == view.focus else INK
        axes.annotate(str(number), (seconds[model], scores[model]), color=colour, **POINT_LABEL)
        key.append(f"{number}  {short(view.title(model))}")
    for left, lines in (0.12, key[:half]), (0.56, key[half:]):
        figure.text(left, top, "\n".join(lines), va="top", size=7.5, linespacing=1.25)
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
