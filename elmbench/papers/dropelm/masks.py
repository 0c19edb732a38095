"""Finite masks and iterative training beside their closed form: the claims, tables and figures."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from elmbench.papers.claims import Claim, rule_by_interval, verdict
from elmbench.report import method
from elmbench.report.figures.canvas import GREY, Canvas, Picture, legend_below, logarithmic, panels, series
from elmbench.report.parts import Ruling
from elmbench.report.tables.table import Cell, Column, Table
from elmbench.report.view import Row, View
from elmbench.report.wording import duration

METHODS = {"dropout": "Dropout", "dropconnect": "DropConnect"}
CLOSED_FORM = "drop_relm"  # the limit of the models with finite masks
ENOUGH_MASKS = 100
MARGIN = 0.5  # points; two models this close on average are as good as each other

ENOUGH = Claim(
    "enough_masks",
    f"{ENOUGH_MASKS} random masks do as well as infinitely many",
    "For each method, take its corrected score minus the closed form's, and the 95% interval of the mean across "
    f"datasets. The comparison holds if the interval lies above −{MARGIN} points, and fails if it lies below.",
)
AGREE = Claim(
    "methods_agree",
    "Dropout and DropConnect agree",
    "At the largest number of masks that both were run with, take the difference of their corrected scores, and "
    f"the 95% interval of its mean across datasets. The comparison holds if the interval lies within ±{MARGIN} "
    "points, and fails if it lies wholly outside.",
)


def _by_number_of_masks(view: View) -> dict[str, dict[int, str]]:
    """The run's models with finite masks, by method and then by rising number of masks."""
    found = [
        (model["params"]["method"], model["params"]["n_masks"], name)
        for name, model in view.config["model"].items()
        if model["kind"] == "masks" and model["params"].keys() >= {"method", "n_masks"}
    ]
    return {kind: {n: name for own, n, name in sorted(found) if own == kind} for kind in METHODS}


def masks_rulings(view: View) -> list[Ruling]:
    dropout, dropconnect = _by_number_of_masks(view).values()
    most = max(dropout.keys() & dropconnect.keys(), default=ENOUGH_MASKS)
    both = (dropout.get(most, f"dropout_{most}"), dropconnect.get(most, f"dropconnect_{most}"))
    limits = [(f"{kind}_{ENOUGH_MASKS}", CLOSED_FORM) for kind in METHODS]
    return [
        rule_by_interval(view, ENOUGH, limits, lambda low, high: verdict(low > -MARGIN, high < -MARGIN)),
        rule_by_interval(
            view,
            AGREE,
            [both],
            lambda low, high: verdict(low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN),
        ),
    ]


def _masked_models(view: View) -> list[str]:
    """The models that train under sampled masks, in closed form or by gradient steps."""
    return [model for model in view.models if view.config["model"][model]["kind"] in ("masks", "iterative")]


def _penalty_errors(view: View) -> dict[tuple[str, str], float]:
    """By case and model, the mean relative distance of the sampled penalty from its limit."""
    details = view.results.details
    return details[details["name"] == "penalty_error"].groupby(["case", "model"])["value"].mean().to_dict()


def masks_tables(view: View) -> list[Table]:
    masked, errors = _masked_models(view), _penalty_errors(view)
    everyone = masked + [CLOSED_FORM] * (CLOSED_FORM in view.models)

    def table(name: str, title: str, caption: str, models: list[str], text: Callable[[Row], str]) -> Table:
        rows = [[Cell(view.title(m)), *(view.cell(case, m, text) for case in view.cases)] for m in models]
        columns = [Column("Model", words=True), *(Column(view.label(case)) for case in view.cases)]
        return Table(name, title, caption, columns, rows)

    tables = [
        table(
            "masks",
            "Finite masks and iterative training beside the closed form",
            f"{method.measured(view)} {method.corrected_meaning(view)}",
            everyone,
            lambda row: view.number(row.case)(row.corrected),
        ),
        table(
            "masks_penalty",
            "Distance of the sampled penalty from the closed form",
            "The Frobenius norm of the difference, in percent of the closed form's, as a mean over folds "
            "and p.",
            [model for model in masked if any(model == own for _, own in errors)],
            lambda row: f"{100 * errors.get((row.case, row.model), math.nan):.3f}",
        ),
        table(
            "masks_time",
            "Time with finite masks and iterative training",
            "The mean time to fit a model's whole grid on one fold, on one core.",
            everyone,
            lambda row: duration(row.seconds),
        ),
    ]
    return [table for table in tables if table.rows] if masked else []


def _draw_masks(view: View) -> Canvas:
    errors, with_limit = _penalty_errors(view), CLOSED_FORM in view.models
    figure, all_axes = panels(1 + with_limit, 2)
    gains = {
        (case, model): pair.difference
        for (case, model, base), pair in view.pairs.items()
        if base == CLOSED_FORM
    }
    for axes, values in zip(all_axes, ({key: 100 * e for key, e in errors.items()}, gains), strict=False):
        for index, (kind, models) in enumerate(_by_number_of_masks(view).items()):
            rows = [[values.get((case, model), np.nan) for case in view.scored] for model in models.values()]
            table = pd.DataFrame(rows, index=list(models), dtype=float).dropna(axis="columns")
            if not table.empty:
                axes.plot(table, color=series(index)["color"], linewidth=0.5, alpha=0.35)
                axes.plot(table.mean(axis="columns"), gid=METHODS[kind], **series(index))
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


def masks_picture(view: View) -> Picture | None:
    caption = (
        "Sampled masks approach the closed form as their number grows. A thin line is one dataset, and a "
        "thick one the mean."
    )
    return Picture("masks", caption, partial(_draw_masks, view)) if _penalty_errors(view) else None
