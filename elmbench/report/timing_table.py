"""The DropELM paper's Table 5: the time of one fit, and what Drop adds to it."""

import math

from elmbench.analysis import published
from elmbench.report.table import Cell, Column, Table
from elmbench.report.view import View
from elmbench.report.wording import NOTHING, counted, signed

OTHER_SOLVER = (
    "Plain ELM takes the pseudo-inverse of the hidden layer, and its Drop version factorises the Gram "
    "matrix. This pair compares two solvers, not the cost of Drop."
)


def _time_and_overhead(seconds: dict[tuple[str, str], float], data: str, model: str, base: str) -> list[Cell]:
    own = seconds.get((data, model), math.nan)
    overhead = 100 * (own / seconds.get((data, base), math.nan) - 1)
    return [
        Cell(NOTHING if math.isnan(own) else f"{own:.4f}"),
        Cell("" if math.isnan(overhead) else f"{signed(overhead, 1)}%"),
    ]


def timing_table(view: View) -> Table:
    timings, point = view.results.timings, view.config["timing"]
    ours = {(row.case, row.model): row.seconds for row in timings.itertuples()}
    theirs, rows = published.training_seconds(), []
    for model, config in view.config["model"].items():
        base = config["base"] if config["drop"] else ""
        row = [Cell(view.title(model), notes=(OTHER_SOLVER,) if base == "elm" else ())]
        for case, info in view.cases.items():
            seconds, overhead = _time_and_overhead(ours, case, model, base)
            row += [seconds if (case, model) in ours else view.missing(case, model), overhead]
            row += _time_and_overhead(theirs, info.dataset, model, base)
        rows.append(row)
    sizes = [
        f"{view.label(row.case)}: {row.n_train:,.0f} training rows, {row.n_hidden:,.0f} hidden units."
        for row in timings.drop_duplicates("case").itertuples()
    ]
    return Table(
        "table5",
        "Table 5. Training time",
        f"Seconds for one fit from scratch, run alone, at c = {point['c']:g}, λ = {point['lam']:g} and "
        f"p = {point['p']:g}: the median of {counted(point['repeats'], 'run')}. The overhead is a Drop "
        "model's time over that of its base model.",
        [Column("Model", words=True)]
        + [
            Column(title, view.label(case))
            for case in view.cases
            for title in ("seconds", "overhead", "paper seconds", "paper overhead")
        ],
        rows,
        [
            *sizes,
            "The paper's seconds were measured in MATLAB on an Intel i7-4790: compare the overheads only.",
        ],
    )
