"""The DropELM paper's Table 5: the time of one fit, and what Drop adds to it."""

import math

from elmbench.papers.claims import VERDICT, Claim, lacking, verdict
from elmbench.papers.dropelm import published
from elmbench.report.parts import Ruling, Section
from elmbench.report.report import Report
from elmbench.report.tables.table import Cell, Column, Record, Table
from elmbench.report.view import View
from elmbench.report.wording import NOTHING, NumberFormat, counted

SMALL_OVERHEAD = 10  # percent of the base model's time
IS_CHEAP = Claim(
    "cost",
    "Drop costs almost nothing",
    f"For a variant and a dataset, the comparison holds if Drop adds at most {SMALL_OVERHEAD}% to the median time "
    "of one fit. It fails if even Drop's fastest run adds more than that to the base model's slowest. Plain ELM "
    "is left out, since its Drop version has another solver. The larger grid that Drop brings is not counted.",
)
OTHER_SOLVER = (
    "Plain ELM takes the pseudo-inverse of the hidden layer, and its Drop version factorises the Gram "
    "matrix. This pair compares two solvers, not the cost of Drop."
)

signed = NumberFormat(1).signed


def _time_and_overhead(seconds: dict[tuple[str, str], float], data: str, model: str, base: str) -> list[Cell]:
    own = seconds.get((data, model), math.nan)
    overhead = 100 * (own / seconds.get((data, base), math.nan) - 1)
    return [
        Cell(NOTHING if math.isnan(own) else f"{own:.4f}"),
        Cell("" if math.isnan(overhead) else f"{signed(overhead)}%"),
    ]


def _timing_table(view: View) -> Table:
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


def _cost_ruling(view: View) -> Ruling:
    times = {(row.case, row.model): row for row in view.results.timings.itertuples()}
    planned = [(f"drop_{base}", base) for base in published.VARIANTS if base != "elm"]
    evidence: list[Record] = []
    overheads, timed = [], set()
    for case in view.cases:
        for model, base in planned:
            if (drop := times.get((case, model))) and (plain := times.get((case, base))):
                median, least = (
                    100 * (drop.seconds / plain.seconds - 1),
                    100 * (drop.fastest / plain.slowest - 1),
                )
                overheads.append(median)
                timed.add(model)
                evidence.append(
                    {
                        Column("Model", words=True): view.title(model),
                        VERDICT: verdict(median <= SMALL_OVERHEAD, least > SMALL_OVERHEAD),
                        Column("Dataset", words=True): view.label(case),
                        Column("Overhead"): f"{signed(median)}%",
                        Column("At least"): f"{signed(least)}%",
                    }
                )
    summary = ""
    if overheads:
        summary = (
            f"Drop changes the time of one fit by {signed(min(overheads))}% to {signed(max(overheads))}%, and adds "
            f"at most {SMALL_OVERHEAD}% in {sum(cost <= SMALL_OVERHEAD for cost in overheads)} of "
            f"{counted(len(overheads), 'comparison')}."
        )
    return IS_CHEAP.ruling(evidence, summary, lacking(model for model, _ in planned if model not in timed))


def timing_report(view: View) -> Report:
    """The report of a run that times single fits and scores nothing."""
    table = _timing_table(view)
    return Report(view, table, [], [Section("timings", "Timings", [table])], [_cost_ruling(view)])
