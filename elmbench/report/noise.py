"""The table and the curve of each model's score across the levels of noise."""

from functools import partial

import pandas as pd

from elmbench.analysis.statistics import in_points
from elmbench.report import method
from elmbench.report.canvas import COLUMN, Canvas, Picture, panels, series
from elmbench.report.parts import Item
from elmbench.report.score_tables import table_of_means
from elmbench.report.view import View
from elmbench.report.wording import sentences
from elmbench.wording import counted


def under_noise(view: View) -> list[Item]:
    """Returns the table and its figure, over the datasets on which every model has a score at every level."""
    rows = [
        (row.dataset, view.noise(case) or "no noise", model, in_points(row.corrected, view.cases[case]))
        for case in view.scored
        for model, row in view.finished(case).items()
    ]
    scores = pd.DataFrame(rows, columns=["dataset", "level", "model", "points"])
    if scores["level"].nunique() < 2:
        return []
    complete = scores.pivot_table("points", "dataset", ["model", "level"], sort=False).dropna()
    means = complete.mean().unstack(sort=False)[scores["level"].unique()]
    means = means.loc[means.mean(axis="columns").sort_values(ascending=False, kind="stable").index]
    caption = f"Mean corrected {view.metric} on clean test rows, over {counted(len(complete), 'dataset')}."
    caption = sentences(caption, method.point_meaning(view))
    table = table_of_means(view, "noise", "Scores under noise", caption, means)
    return [table, Picture("noise", caption, partial(_draw_curves, view, means))]


def _draw_curves(view: View, means: pd.DataFrame) -> Canvas:
    figure, (axes,) = panels(width=COLUMN, height=2.4)
    infos = {view.noise(case) or "no noise": view.cases[case] for case in view.scored}
    shares = [100 * (infos[level].label_noise + infos[level].feature_noise) for level in means]
    kinds = [kind for kind in ("label", "feature") if any(kind in level for level in means)]
    for index, (model, scores) in enumerate(means.iterrows()):
        places = shares if len(kinds) == 1 else scores.index
        axes.plot(places, scores, gid=view.title(model), **series(index))
    if len(kinds) == 1:
        axes.set(xticks=shares, xlabel=f"{kinds[0]} noise, % of the training rows")
    else:
        axes.tick_params("x", labelrotation=90)
    axes.set(ylabel="points" if view.is_regression else view.axis_label)
    return figure
