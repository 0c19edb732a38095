"""Peng, Kong and Yang's orthogonal ELM (OELM): its claim, and its tables and figures."""

from functools import partial

import pandas as pd

from elmbench.papers.claims import SMALLEST_GAIN, Claim, rule_by_interval, verdict
from elmbench.report import method
from elmbench.report.canvas import Canvas, Picture, logarithmic, panels, series, short
from elmbench.report.parts import Cell, Cells, Section, Table
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.report.wording import NOTHING, SCALES

SOLVERS = ("oelm", "oelm_iterative")
PAIR = ("oelm", "oelm_ridge")
CERTIFIED_GAP = 1e-6  # of the squared norm of the targets
GAP_OPEN = "The gap did not close on every split, so the solution there is not proved to be the optimum."
BEATS_ELM = Claim(
    "oelm",
    "OELM beats ELM on few samples",
    "Take OELM's corrected score minus that of tuned ridge ELM on the same layer, averaged over each dataset's "
    "split sizes and scalings. The comparison holds if the 95% interval of the mean across datasets lies above "
    f"zero. Otherwise it fails if the interval ends below {SMALLEST_GAIN} points.",
)


def _judge(low: float, high: float) -> str:
    return verdict(low > 0, high < SMALLEST_GAIN)


def _orthogonal_models(view: View) -> list[str]:
    kinds = {model: view.config["model"][model]["kind"] or "" for model in view.models}
    return [model for model, kind in kinds.items() if model == "oelm_ridge" or kind.startswith("oelm")]


def _oelm_table(view: View) -> Table:
    models = _orthogonal_models(view)
    rows: list[Cells] = []
    for case in view.cases:
        difference, interval = view.difference(case, *PAIR)
        is_clear = view.is_ahead(case, *PAIR) or view.is_ahead(case, *PAIR[::-1])
        gap = [Cell(difference or NOTHING, strong=is_clear), Cell(interval or NOTHING)]
        rows.append([view.case_cell(case), *view.score_cells(case, models, "corrected"), *gap])
    title = "The orthogonal ELM against tuned ridge ELM on the same layer"
    caption = f"{method.measured(view)} The difference is paired. {method.corrected_meaning(view)}"
    paired = [("OELM − ridge", part) for part in ("difference", "95% interval")]
    bold = "the best of a row, and a difference whose interval excludes zero"
    return Table("oelm", title, caption, ["Dataset", *view.titles(models), *paired], rows, bold=bold)


def _certificate_table(view: View) -> Table | None:
    details = view.results.details
    rows: list[Cells] = []
    worst = details[details["model"] == "oelm"].groupby(["case", "name"])["value"].max().to_dict()
    for case in (case for case in view.cases if (case, "gap") in worst):
        gap = Cell(
            f"{worst[case, 'gap']:.0e}", notes=(GAP_OPEN,) if worst[case, "gap"] > CERTIFIED_GAP else ()
        )
        rows.append([view.label(case), gap, f"{worst[case, 'orthonormality']:.0e}"])
    caption = (
        "The worst split of each row. The gap is the loss less a proved lower bound, over the squared norm "
        "of the targets. The last column is the departure of the weights from orthonormal columns."
    )
    title = "How near OELM's solver comes to the optimum"
    columns = ["Dataset", "Optimality gap", "Orthonormality error"]
    return Table("oelm_certificate", title, caption, columns, rows) if rows else None


def _draw_split_sizes(view: View, groups: dict[str, list[str]]) -> Canvas:
    models = _orthogonal_models(view) or view.models
    figure, all_axes = panels(len(groups), 2, height=1.8)
    for axes, (title, cases) in zip(all_axes, groups.items(), strict=True):
        for index, model in enumerate(models):
            if rows := [view.rows[case, model] for case in cases if model in view.finished(case)]:
                scores = pd.Series({row.train_per_class: row.corrected for row in rows}).sort_index()
                axes.plot(scores, gid=view.title(model), **series(index))
                axes.set_xticks(scores.index)
        axes.set(title=title, xlabel="training samples per class", ylabel=view.axis_label)
    return figure


def _split_size_picture(view: View) -> Picture | None:
    groups: dict[str, list[str]] = {}
    for case in view.scored:
        if (info := view.cases[case]).train_per_class:
            title = f"{short(info.title, 16)}, {SCALES.get(info.scale, info.scale)}"
            groups.setdefault(title, []).append(case)
    caption = f"Corrected {view.metric} against the number of training samples per class."
    return Picture("samples_per_class", caption, partial(_draw_split_sizes, view, groups)) if groups else None


def _draw_convergence(view: View, histories: dict[str, pd.DataFrame]) -> Canvas:
    figure, all_axes = panels(2, 2)
    for axes, along, label in zip(all_axes, ("iteration", "elapsed"), ("step", "seconds"), strict=True):
        for index, (model, history) in enumerate(histories.items()):
            shown = history[history[along] > 0]
            look = series(index) | {"markevery": 1 + len(shown) // 12}
            axes.plot(shown[along].to_numpy(), shown["loss"].to_numpy(), gid=view.title(model), **look)
        axes.set(xlabel=label, ylabel="training loss")
        if losses := [loss for line in axes.get_lines() for loss in line.get_ydata()]:
            logarithmic(axes, "xy" if min(losses) > 1e-6 * max(losses) else "x")
    return figure


def _convergence_picture(view: View) -> Picture | None:
    """Shows both solvers on one split: the first split of the case on which the most of them ran."""
    details = view.results.details
    details = details[details["model"].isin(SOLVERS) & details["name"].isin(["iteration", "elapsed", "loss"])]
    if details.empty:
        return None
    case = details.groupby("case", sort=False)["model"].nunique().idxmax()
    _, first_split = next(iter(details[details["case"] == case].groupby(["repeat", "fold"])))
    histories = {
        model: rows.pivot_table("value", "step", "name") for model, rows in first_split.groupby("model")
    }
    caption = f"The training loss of OELM's solvers on the first split of {view.label(case)}."
    return Picture("oelm_convergence", caption, partial(_draw_convergence, view, histories))


def add_to(report: Report) -> None:
    """Adds OELM's tables to any run that has the model, and its claim to `experiment=oelm`."""
    view = report.view
    leads = view.config["name"] == "oelm"
    table = _oelm_table(view) if "oelm" in view.models else None
    items = table, _certificate_table(view), _split_size_picture(view), _convergence_picture(view)
    report.add(Section("oelm", "Orthogonal ELM" if table else "Split sizes", *items), leads)
    if leads:
        report.open_with(table, rule_by_interval(view, BEATS_ELM, [PAIR], _judge))
