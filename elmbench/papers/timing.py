"""The DropELM paper's Table 5: the time of one fit, and what Drop adds to it."""

import math

from elmbench.papers.claims import NO_RESULT, Claim, verdict
from elmbench.papers.dropelm_tables import VARIANTS, published
from elmbench.report.parts import Cell, Cells, Ruling, Section, Table
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.report.wording import NumberFormat, naming
from elmbench.wording import counted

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


def _percent(overhead: float) -> str:
    return "" if math.isnan(overhead) else f"{NumberFormat(1).signed(overhead)}%"


def _time_and_overhead(seconds: dict[tuple[str, str], float], data: str, model: str, base: str) -> list[str]:
    taken = seconds.get((data, model), math.nan)
    return [NumberFormat(4)(taken), _percent(100 * (taken / seconds.get((data, base), math.nan) - 1))]


def _timing_table(view: View) -> Table:
    timings = view.results.timings
    point = view.config["timing"]
    rows = []
    ours = {(row.case, row.model): row.seconds for row in timings.itertuples()}
    for model, config in view.config["model"].items():
        base = config["base"] if config["drop"] else ""
        row: Cells = [Cell(view.title(model), notes=(OTHER_SOLVER,) if base == "elm" else ())]
        for case, info in view.cases.items():
            seconds, overhead = _time_and_overhead(ours, case, model, base)
            row += [seconds if (case, model) in ours else view.cell(case, model), overhead]
            row += _time_and_overhead(published("training_seconds", "seconds"), info.dataset, model, base)
        rows.append(row)
    remarks = [
        f"{view.label(row.case)}: {row.n_train:,.0f} training rows, {row.n_hidden:,.0f} hidden units."
        for row in timings.drop_duplicates("case").itertuples()
    ]
    remarks.append("The paper's seconds are from MATLAB on an Intel i7-4790: compare the overheads only.")
    caption = (
        f"Seconds for one fit from scratch, run alone, at c = {point['c']:g}, λ = {point['lam']:g} and "
        f"p = {point['p']:g}: the median of {counted(point['repeats'], 'run')}. The overhead is a Drop "
        "model's time over that of its base model."
    )
    titles = ("seconds", "overhead", "paper seconds", "paper overhead")
    columns = [(view.label(case), title) for case in view.cases for title in titles]
    return Table("table5", "Table 5. Training time", caption, ["Model", *columns], rows, remarks)


def _cost_ruling(view: View) -> Ruling:
    times = {(row.case, row.model): row for row in view.results.timings.itertuples()}
    bases = {f"drop_{base}": base for base in VARIANTS if base != "elm"}
    evidence, overheads = [], {}
    for (case, model), drop in times.items():
        if plain := times.get((case, bases.get(model))):
            median = overheads[case, model] = 100 * (drop.seconds / plain.seconds - 1)
            least = 100 * (drop.fastest / plain.slowest - 1)
            found = verdict(median <= SMALL_OVERHEAD, least > SMALL_OVERHEAD)
            record = {"Model": view.title(model), "Verdict": found, "Dataset": view.label(case)}
            evidence.append(record | {"Overhead": _percent(median), "At least": _percent(least)})
    span = " to ".join(_percent(end(overheads.values(), default=0)) for end in (min, max))
    summary = f"Drop changes the time of one fit by {span}, over {counted(len(evidence), 'comparison')}."
    untimed = [model for model in bases if not any(model == timed for _, timed in overheads)]
    return IS_CHEAP.ruling(evidence, summary if evidence else "", naming(NO_RESULT, untimed))


def add_to(report: Report) -> None:
    """Leads the report of a run that times single fits, and so has no scores, with the table and the claim."""
    report.open_with(_timing_table(report.view), _cost_ruling(report.view))
    report.add(Section("timings", "Timings", report.main_table))
