"""The tables of the orthogonal ELM and of the models with finite masks."""

import math
from collections.abc import Callable

from elmbench.analysis.claims import CLOSED_FORM
from elmbench.report.table import Cell, Column, Table
from elmbench.report.view import Row, View
from elmbench.report.wording import CORRECTED, NOTHING, duration, interval, percent, signed

CERTIFIED_GAP = 1e-6  # of the squared norm of the targets
GAP_OPEN = "The gap did not close on every split, so the solution there is not proved to be the optimum."


def _against(view: View, case: str, model: str, base: str) -> list[Cell]:
    """The paired difference and its interval, in bold where that excludes zero."""
    if not (pair := view.pairs.get((case, model, base))):
        return [Cell(NOTHING, absent=True)] * 2
    clear = pair.low > 0 or pair.high < 0
    return [Cell(signed(pair.difference), clear), Cell(interval(pair.low, pair.high, differences=True))]


def orthogonal_models(view: View) -> list[str]:
    return [model for model in view.models if (view.config["model"][model]["kind"] or "").startswith("oelm")]


def _oelm_table(view: View) -> Table:
    models, rows = orthogonal_models(view), []
    for case in view.cases:
        leaders = view.leaders(case, models, "corrected")
        scores = [
            view.cell(case, m, lambda row: percent(row.corrected), m in leaders, flag=True) for m in models
        ]
        rows.append([view.case_cell(case), *scores, *_against(view, case, "oelm", "oelm_ridge")])
    return Table(
        "oelm",
        "The orthogonal ELM against tuned ridge ELM on the same layer",
        f"Corrected {view.metric} in percent ({view.protocol()}). The difference is paired. {CORRECTED}",
        [
            Column("Dataset", words=True),
            *(Column(view.title(model)) for model in models),
            *(Column(title, "OELM − ridge") for title in ("difference", "95% interval")),
        ],
        rows,
        bold="the best of a row, and a difference whose interval excludes zero",
    )


def _certificate_table(view: View) -> Table:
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
    return Table(
        "oelm_certificate",
        "How near OELM's solver comes to the optimum",
        "The worst split of each row. The gap is the loss less a proved lower bound, over the squared norm "
        "of the targets. The last column is the departure of the weights from orthonormal columns.",
        [Column("Dataset", words=True), Column("Optimality gap"), Column("Orthonormality error")],
        rows,
    )


def oelm_tables(view: View) -> list[Table]:
    if "oelm" not in view.models:
        return []
    return [table for table in (_oelm_table(view), _certificate_table(view)) if table.rows]


def masked_models(view: View) -> list[str]:
    """The models that train under sampled masks, in closed form or by gradient steps."""
    return [model for model in view.models if view.config["model"][model]["kind"] in ("masks", "iterative")]


def penalty_errors(view: View) -> dict[tuple[str, str], float]:
    """By case and model, the mean relative distance of the sampled penalty from its limit."""
    details = view.results.details
    return details[details["name"] == "penalty_error"].groupby(["case", "model"])["value"].mean().to_dict()


def masks_tables(view: View) -> list[Table]:
    masked, errors = masked_models(view), penalty_errors(view)
    everyone = masked + [CLOSED_FORM] * (CLOSED_FORM in view.models)

    def table(name: str, title: str, caption: str, models: list[str], text: Callable[[Row], str]) -> Table:
        rows = [[Cell(view.title(m)), *(view.cell(case, m, text) for case in view.cases)] for m in models]
        columns = [Column("Model", words=True), *(Column(view.label(case)) for case in view.cases)]
        return Table(name, title, caption, columns, rows)

    tables = [
        table(
            "masks",
            "Finite masks and iterative training beside the closed form",
            f"Corrected {view.metric} in percent ({view.protocol()}). {CORRECTED}",
            everyone,
            lambda row: percent(row.corrected),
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
