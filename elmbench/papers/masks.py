"""The DropELM paper's finite masks and iterative training beside their closed form: claims, tables and a figure."""

import math
from functools import partial

import pandas as pd

from elmbench.papers.claims import Claim, rule_by_interval, verdict
from elmbench.report import method
from elmbench.report.canvas import GREY, Canvas, Picture, logarithmic, panels, series
from elmbench.report.parts import Cell, Ruling, Section, Table
from elmbench.report.report import Report
from elmbench.report.view import CellText, View
from elmbench.report.wording import duration

METHODS = {"dropout": "Dropout", "dropconnect": "DropConnect"}
CLOSED_FORM = "drop_relm"  # the limit of the models with finite masks
ENOUGH_MASKS = 100
MARGIN = 0.5  # points; two models this close on average are as good as each other

# The sampled penalty's distance from its limit in percent, by case and model.
Errors = dict[tuple[str, str], float]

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
    """Returns the run's models with finite masks, by method and then by rising number of masks."""
    found = [
        (model["params"]["method"], model["params"]["n_masks"], name)
        for name, model in view.config["model"].items()
        if model["kind"] == "masks" and model["params"].keys() >= {"method", "n_masks"}
    ]
    return {
        wanted: {n_masks: name for kind, n_masks, name in sorted(found) if kind == wanted}
        for wanted in METHODS
    }


def _rulings(view: View) -> list[Ruling]:
    def agree(low: float, high: float) -> str:
        return verdict(low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN)

    dropout, dropconnect = _by_number_of_masks(view).values()
    most = max(dropout.keys() & dropconnect.keys(), default=ENOUGH_MASKS)
    both = (dropout.get(most, f"dropout_{most}"), dropconnect.get(most, f"dropconnect_{most}"))
    limits = [(f"{kind}_{ENOUGH_MASKS}", CLOSED_FORM) for kind in METHODS]
    enough = rule_by_interval(view, ENOUGH, limits, lambda low, high: verdict(low > -MARGIN, high < -MARGIN))
    return [enough, rule_by_interval(view, AGREE, [both], agree)]


def _tables(view: View, masked: list[str], errors: Errors) -> list[Table]:
    def table(name: str, title: str, caption: str, models: list[str], text: CellText) -> Table:
        rows = [[Cell(view.title(m)), *(view.cell(case, m, text) for case in view.cases)] for m in models]
        return Table(name, title, caption, ["Model", *map(view.label, view.cases)], rows)

    everyone = [*masked, CLOSED_FORM] if CLOSED_FORM in view.models else masked
    title = "Finite masks and iterative training beside the closed form"
    caption = f"{method.measured(view)} {method.corrected_meaning(view)}"
    scores = table("masks", title, caption, everyone, lambda row: view.number(row.case)(row.corrected))
    penalties = table(
        "masks_penalty",
        "Distance of the sampled penalty from the closed form",
        "The Frobenius norm of the difference, in percent of the closed form's, as a mean over folds and p.",
        [model for model in masked if any(model == measured for _, measured in errors)],
        lambda row: f"{errors.get((row.case, row.model), math.nan):.3f}",
    )
    title = "Time with finite masks and iterative training"
    caption = "The mean time to fit a model's whole grid on one fold, on one core."
    times = table("masks_time", title, caption, everyone, lambda row: duration(row.seconds))
    return [scores, penalties, times] if errors else [scores, times]


def _draw_masks(view: View, errors: Errors) -> Canvas:
    gains = {key[:2]: pair.difference for key, pair in view.pairs.items() if key[2] == CLOSED_FORM}
    figure, all_axes = panels(1 + (CLOSED_FORM in view.models), 2)
    labels = ("error of the penalty (%)", f"{view.metric} minus the limit's")
    for axes, values, label, logged in zip(all_axes, (errors, gains), labels, ("xy", "x"), strict=False):
        for index, (kind, models) in enumerate(_by_number_of_masks(view).items()):
            rows = [[values.get((case, model)) for case in view.scored] for model in models.values()]
            table = pd.DataFrame(rows, index=list(models), dtype=float).dropna(axis="columns")
            if not table.empty:
                axes.plot(table, color=series(index)["color"], linewidth=0.5, alpha=0.35)
                axes.plot(table.mean(axis="columns"), gid=METHODS[kind], **series(index))
        axes.set(xlabel="number of masks", ylabel=label)
        logarithmic(axes, logged)
    for axes in all_axes[1:]:
        axes.axhline(0, color=GREY, linewidth=0.6)
    return figure


def add_to(report: Report) -> None:
    """Adds the tables to any run whose models train under sampled masks, and the claims to `experiment=masks`."""
    view = report.view
    measured = view.results.details[view.results.details["name"] == "penalty_error"]
    leads = view.config["name"] == "masks"
    masked = [model for model in view.models if view.config["model"][model]["kind"] in ("masks", "iterative")]
    errors = (100 * measured.groupby(["case", "model"])["value"].mean()).to_dict()
    caption = "Sampled masks approach the closed form as their number grows. A thin line is one dataset."
    picture = Picture("masks", caption, partial(_draw_masks, view, errors)) if errors else None
    tables = _tables(view, masked, errors) if masked else []
    report.add(Section("masks", "Finite masks", picture, *tables), leads)
    if leads:
        report.open_with(next(iter(tables), None), *_rulings(view))
