"""The figures of the orthogonal ELM and of the models with finite masks."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from elmbench.analysis.claims import CLOSED_FORM, mask_models
from elmbench.report.canvas import GREY, Picture, legend_below, logarithmic, panels, series, short
from elmbench.report.experiment_tables import masked_models, orthogonal_models, penalty_errors
from elmbench.report.view import View
from elmbench.report.wording import SCALES

METHODS = {"dropout": "Dropout", "dropconnect": "DropConnect"}
SOLVERS = ("oelm", "oelm_iterative")


def _draw_split_sizes(view: View, groups: dict[str, list[str]]) -> Figure:
    models = orthogonal_models(view) or view.models
    per_row = 2 if len({view.cases[case].scale for case in view.scored}) == 2 else 3
    figure, all_axes = panels(len(groups), per_row, legend_rows=-(-len(models) // 2))
    for axes, (title, cases) in zip(all_axes, groups.items(), strict=True):
        for index, model in enumerate(models):
            if rows := [view.rows[case, model] for case in cases if model in view.finished(case)]:
                sizes, scores = [row.train_per_class for row in rows], [row.corrected for row in rows]
                axes.plot(sizes, scores, gid=view.title(model), **series(index))
        axes.set_xticks([view.cases[case].train_per_class or 0 for case in cases])
        axes.set(xlabel="training samples per class", ylabel=f"{view.metric} (%)")
        axes.set_title(title)
    legend_below(figure, 4)
    return figure


def split_size_picture(view: View) -> Picture | None:
    groups: dict[str, list[str]] = {}
    for case in view.scored:
        if (info := view.cases[case]).train_per_class:
            title = f"{short(info.title, 16)}, {SCALES.get(info.scale, info.scale)}"
            groups.setdefault(title, []).append(case)
    for cases in groups.values():
        cases.sort(key=lambda case: view.cases[case].train_per_class or 0)
    caption = f"Corrected {view.metric} against the number of training samples per class."
    return Picture("samples_per_class", caption, partial(_draw_split_sizes, view, groups)) if groups else None


def _draw_convergence(view: View, histories: dict[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(2, 2)
    for axes, along, label in zip(all_axes, ("iteration", "elapsed"), ("step", "seconds"), strict=True):
        for index, (model, history) in enumerate(histories.items()):
            shown = history[history[along] > 0]
            look = series(index)
            look["markevery"] = 1 + len(shown) // 12
            axes.plot(shown[along].to_numpy(), shown["loss"].to_numpy(), gid=view.title(model), **look)
        axes.set(xlabel=label, ylabel="training loss")
        losses = np.concatenate([line.get_ydata() for line in axes.get_lines()])
        if len(losses):
            logarithmic(axes, "xy" if losses.min() > 1e-6 * losses.max() else "x")
    legend_below(figure, 2)
    return figure


def convergence_picture(view: View) -> Picture | None:
    """Both solvers on one split: the first split of the case on which the most of them ran."""
    details = view.results.details
    details = details[details["model"].isin(SOLVERS) & details["name"].isin(["iteration", "elapsed", "loss"])]
    if details.empty:
        return None
    case = details.groupby("case", sort=False)["model"].nunique().idxmax()
    own = details[details["case"] == case].sort_values(["repeat", "fold"])
    own = own[(own["repeat"] == own["repeat"].iloc[0]) & (own["fold"] == own["fold"].iloc[0])]
    histories = {
        str(model): rows.pivot(index="step", columns="name", values="value")
        for model, rows in own.groupby("model")
    }
    caption = f"The training loss of OELM's solvers on the first split of {view.label(case)}."
    return Picture("oelm_convergence", caption, partial(_draw_convergence, view, histories))


def _draw_masks(view: View) -> Figure:
    errors, with_limit = penalty_errors(view), CLOSED_FORM in view.models
    figure, all_axes = panels(1 + with_limit, 2)
    gains = {
        (case, model): pair.difference
        for (case, model, base), pair in view.pairs.items()
        if base == CLOSED_FORM
    }
    for axes, values in zip(all_axes, ({key: 100 * e for key, e in errors.items()}, gains), strict=False):
        for index, (method, models) in enumerate(mask_models(view.results).items()):
            rows = [[values.get((case, model), np.nan) for case in view.scored] for model in models.values()]
            table = pd.DataFrame(rows, index=list(models), dtype=float).dropna(axis="columns")
            if not table.empty:
                axes.plot(table, color=series(index)["color"], linewidth=0.5, alpha=0.35)
                axes.plot(table.mean(axis="columns"), gid=METHODS[method], **series(index))
        axes.set_xlabel("number of masks")
    all_axes[0].set_ylabel("distance from the limit (%)")
    all_axes[0].set_title("The penalty")
    logarithmic(all_axes[0], "xy")
    if with_limit:
        all_axes[1].axhline(0, color=GREY, linewidth=0.6)
        all_axes[1].set_ylabel("minus the limit's (points)")
        all_axes[1].set_title(f"Corrected {view.metric}")
        logarithmic(all_axes[1], "x")
    legend_below(figure, 2)
    return figure


def _draw_time_and_score(view: View, models: list[str], cases: list[str]) -> Figure:
    def mean(model: str, column: str) -> float:
        return float(np.mean([getattr(view.rows[case, model], column) for case in cases]))

    sampled = {METHODS[method]: list(own.values()) for method, own in mask_models(view.results).items()}
    alone = [model for model in models if not any(model in own for own in sampled.values())]
    lines = {f"{name}, rising number of masks": own for name, own in sampled.items() if own}
    lines |= {view.title(model): [model] for model in alone}
    figure, (axes,) = panels(1, 1, legend_rows=len(lines))
    for index, (name, own) in enumerate(lines.items()):
        look = series(index)
        if len(own) == 1:
            look.update(linestyle="none", markersize=6)
        axes.plot([mean(m, "seconds") for m in own], [mean(m, "corrected") for m in own], gid=name, **look)
    axes.set(xlabel="seconds for the grid on one fold", ylabel=f"{view.metric} (%)")
    logarithmic(axes, "x")
    legend_below(figure, 1)
    return figure


def masks_pictures(view: View) -> list[Picture]:
    pictures = []
    if penalty_errors(view):
        caption = (
            "Sampled masks approach the closed form as their number grows. A thin line is one dataset, and a "
            "thick one the mean."
        )
        pictures.append(Picture("masks", caption, partial(_draw_masks, view)))
    models = masked_models(view) + [CLOSED_FORM] * (CLOSED_FORM in view.models)
    cases = [case for case in view.scored if view.finished(case).keys() >= set(models)]
    if masked_models(view) and cases:
        caption = (
            f"Corrected {view.metric} against time, both as means over the datasets that every model ran on."
        )
        pictures.append(Picture("masks_time", caption, partial(_draw_time_and_score, view, models, cases)))
    return pictures
