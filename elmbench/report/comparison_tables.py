"""Tables of the tests across datasets, and of the evidence behind each claim."""

import math

from elmbench.analysis.claims import Claim, Overhead
from elmbench.analysis.statistics import (
    FEWEST_FOR_RANKS,
    Gain,
    PairTest,
    Ranking,
    compare_drop_pairs,
    fewest_for_wilcoxon,
    gain,
    rank_models,
)
from elmbench.report.table import Cell, Column, Table
from elmbench.report.view import View
from elmbench.report.wording import BEST_ON_TEST, counted, interval, listed, p_value, signed

TOO_FEW = "Too few datasets to conclude anything"
ONE_FIGURE = "A dataset with several scalings or split sizes counts once, with its mean over them."


def _record(pair: Gain) -> str:
    return f"{pair.wins} / {pair.ties} / {pair.losses}"


def evidence_cells(view: View, evidence: PairTest | Gain | Overhead) -> dict[Column, str]:
    """One comparison as a row of a table."""
    if isinstance(evidence, Overhead):
        return {
            Column("Model", words=True): view.title(evidence.model),
            Column("Dataset", words=True): view.label(evidence.case),
            Column("Overhead"): f"{signed(100 * evidence.median, 1)}%",
            Column("At least"): f"{signed(100 * evidence.least, 1)}%",
        }
    if isinstance(evidence, PairTest):
        return evidence_cells(view, evidence.gain) | {
            Column("Wilcoxon p"): p_value(evidence.p),
            Column("Holm p"): p_value(evidence.p_holm),
        }
    return {
        Column("Comparison", words=True): f"{view.title(evidence.model)} − {view.title(evidence.base)}",
        Column("Wins / ties / losses"): _record(evidence),
        Column("Mean gain"): signed(evidence.mean),
        Column("95% interval"): interval(evidence.low, evidence.high, differences=True),
    }


def _table(name: str, title: str, caption: str, rows: list[dict[Column, str]], remarks: list[str]) -> Table:
    return Table(
        name, title, caption, list(rows[0]), [list(map(Cell, row.values())) for row in rows], remarks
    )


def evidence_table(view: View, claim: Claim) -> Table | None:
    rows = []
    for finding in claim.findings:
        subject, *figures = evidence_cells(view, finding.evidence).items()
        rows.append(dict([subject, (Column("Verdict", words=True), finding.verdict), *figures]))
    return _table("evidence", "The rule", claim.rule, rows, []) if rows else None


def drop_table(view: View) -> Table | None:
    tests = compare_drop_pairs(view.results)
    if not tests:
        return None
    rows = []
    for test in tests:
        optimistic = gain(view.results, test.gain.model, test.gain.base, "best_on_test")
        rows.append(evidence_cells(view, test) | {Column("By best on test"): _record(optimistic)})
    remarks = [ONE_FIGURE] * view.has_several_cases_per_dataset
    if any(math.isnan(test.p) for test in tests):
        remarks.append(
            f"{TOO_FEW} where no p-value stands: with {counted(len(tests), 'pair')}, even a clean sweep "
            f"needs {fewest_for_wilcoxon(len(tests))} datasets to be significant."
        )
    return _table(
        "drop_against_base",
        "Each Drop model against its base model",
        f"Differences in corrected {view.metric} across datasets, in points, with Wilcoxon's two-sided "
        "signed-rank test and Holm's correction. The last column counts wins, ties and losses by best on "
        f"test, for comparison only. {BEST_ON_TEST}",
        rows,
        remarks,
    )


def why_untested(ranking: Ranking) -> str:
    if ranking.n_datasets < FEWEST_FOR_RANKS:
        return f"{TOO_FEW}: Friedman's test needs {FEWEST_FOR_RANKS}."
    return "Friedman's test needs three models, so the ranks are untested."


def unranked(view: View, ranking: Ranking) -> list[str]:
    names = [view.title(model) for model in view.models if model not in ranking.ranks]
    return [f"Left out for lack of a score on every dataset: {listed(names)}."] if names else []


def rank_table(view: View) -> Table | None:
    ranking = rank_models(view.results)
    if len(ranking.ranks) < 2:
        return None
    rows = [
        {Column("Model", words=True): view.title(model), Column("Mean rank"): f"{rank:.2f}"}
        for model, rank in ranking.ranks.items()
    ]
    if ranking.nemenyi is None:
        remarks = [why_untested(ranking)]
    else:
        best = ranking.ranks.index[0]
        for row, model in zip(rows, ranking.ranks.index, strict=True):
            against = "" if model == best else p_value(ranking.nemenyi.loc[best, model])
            row[Column("Nemenyi p against the first")] = against
        remarks = [
            f"Friedman's p-value is {p_value(ranking.p)}. Mean ranks must differ by "
            f"{ranking.critical_difference:.2f} for Nemenyi's test to separate them at 5%."
        ]
    return _table(
        "ranks",
        "Mean ranks",
        f"By corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}; 1 is the best.",
        rows,
        remarks + unranked(view, ranking) + [ONE_FIGURE] * view.has_several_cases_per_dataset,
    )
