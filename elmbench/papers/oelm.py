"""Peng, Kong and Yang's orthogonal ELM (OELM): its claim, and its tables and figures."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from elmbench.papers.claims import SMALLEST_GAIN, Claim, rule_by_interval, verdict
from elmbench.report import method
from elmbench.report.figures.canvas import Canvas, Picture, legend_below, logarithmic, panels, series, short
from elmbench.report.parts import Section, present
from elmbench.report.report import Report
from elmbench.report.tables.table import Cell, Column, Table
from elmbench.report.view import View
from elmbench.report.wording import NOTHING, SCALES

SOLVERS = ("oelm", "oelm_iterative")
CERTIFIED_GAP = 1e-6  # of the squared norm of the targets
GAP_OPEN = "The gap did not close on every split, so the solution there is not proved to be the optimum."
BEATS_ELM = Claim(
    "oelm",
    "OELM beats ELM on few samples",
    "Take OELM's corrected score minus that of tuned ridge ELM on the same layer, averaged over each dataset's "
    "split sizes and scalings. The comparison holds if the 95% interval of the mean across datasets lies above "
    f"zero. Otherwise it fails if the interval ends below {SMALLEST_GAIN} points.",
)


def _against(view: View, case: str, model: str, base: str) -> list[Cell]:
    """The paired difference and its interval, in bold where that excludes zero."""
    if not (pair := view.pairs.get((case, model, base))):
        return [Cell(NOTHING, absent=True)] * 2
    number, is_clear = view.number(case), pair.low > 0 or pair.high < 0
    return [
        Cell(number.signed(pair.difference), is_clear),
        Cell(number.interval(pair.low, pair.high, signed=True)),
    ]


def _orthogonal_models(view: View) -> list[str]:
    return [
        model
        for model in view.models
        if model == "oelm_ridge" or (view.config["model"][model]["kind"] or "").startswith("oelm")
    ]


def _oelm_table(view: View) -> Table:
    models = _orthogonal_models(view)
    rows = [
        [view.case_cell(case), *view.score_cells(case, models), *_against(view, case, "oelm", "oelm_ridge")]
        for case in view.cases
    ]
    return Table(
        "oelm",
        "The orthogonal ELM against tuned ridge ELM on the same layer",
        f"{method.measured(view)} The difference is paired. {method.corrected_meaning(view)}",
        [
            Column("Dataset", words=True),
            *(Column(view.title(model)) for model in models),
            *(Column(title, "OELM − ridge") for title in ("difference", "95% interval")),
        ],
        rows,
        bold="the best of a row, and a difference whose interval excludes zero",
    )


def _certificate_table(view: View) -> Table | None:
    details = view.results.details
    worst = details[details["model"] == "oelm"].groupby(["case", "name"])["value"].max().to_dict()
    rows = [
        [
            Cell(view.label(case)),
            Cell(f"{worst[case, 'gap']:.0e}", notes=(GAP_OPEN,) * (worst[case, "gap"] > CERTIFIED_GAP)),
            Cell(f"{worst[case, 'orthonormality']:.0e}"),
        ]
        for case in view.cases
        if (case, "gap") in worst
    ]
    if not rows:
        return None
    return Table(
        "oelm_certificate",
        "How near OELM's solver comes to the optimum",
        "The worst split of each row. The gap is the loss less a proved lower bound, over the squared norm "
        "of the targets. The last column is the departure of the weights from orthonormal columns.",
        [Column("Dataset", words=True), Column("Optimality gap"), Column("Orthonormality error")],
        rows,
    )


def _draw_split_sizes(view: View, groups: dict[str, list[str]]) -> Canvas:
    models = _orthogonal_models(view) or view.models
    per_row = 2 if len({view.cases[case].scale for case in view.scored}) == 2 else 3
    figure, all_axes = panels(len(groups), per_row, legend_rows=-(-len(models) // 2))
    for axes, (title, cases) in zip(all_axes, groups.items(), strict=True):
        for index, model in enumerate(models):
            if rows := [view.rows[case, model] for case in cases if model in view.finished(case)]:
                sizes, scores = [row.train_per_class for row in rows], [row.corrected for row in rows]
                axes.plot(sizes, scores, gid=view.title(model), **series(index))
        axes.set_xticks([view.cases[case].train_per_class or 0 for case in cases])
        axes.set(xlabel="training samples per class", ylabel=view.axis_label)
        axes.set_title(title)
    legend_below(figure, 4)
    return figure


def _split_size_picture(view: View) -> Picture | None:
    groups: dict[str, list[str]] = {}
    for case in view.scored:
        if (info := view.cases[case]).train_per_class:
            title = f"{short(info.title, 16)}, {SCALES.get(info.scale, info.scale)}"
            groups.setdefault(title, []).append(case)
    for cases in groups.values():
        cases.sort(key=lambda case: view.cases[case].train_per_class or 0)
    caption = f"Corrected {view.metric} against the number of training samples per class."
    return Picture("samples_per_class", caption, partial(_draw_split_sizes, view, groups)) if groups else None


def _draw_convergence(view: View, histories: dict[str, pd.DataFrame]) -> Canvas:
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


def _convergence_picture(view: View) -> Picture | None:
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


def is_rerun(view: View) -> bool:
    return view.config["name"] == "oelm" and not view.config["data"]


def extend(report: Report) -> Report:
    """Adds OELM's tables to any run that has the model, and its claim to `experiment=oelm`."""
    view, has_oelm = report.view, "oelm" in report.view.models
    tables = present(_oelm_table(view), _certificate_table(view)) if has_oelm else []
    items = tables + present(_split_size_picture(view), _convergence_picture(view))
    sections = [Section("oelm", "Orthogonal ELM" if has_oelm else "Split sizes", items)] if items else []
    if view.config["name"] != "oelm":
        return report.with_sections(sections)
    pairs = [("oelm", "oelm_ridge")]
    ruling = rule_by_interval(
        view, BEATS_ELM, pairs, lambda low, high: verdict(low > 0, high < SMALLEST_GAIN)
    )
    table = replace(_oelm_table(view), caption=method.measured(view)) if has_oelm else report.main_table
    return replace(report.led_by(sections), main_table=table, rulings=[ruling])
