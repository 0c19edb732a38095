"""The tables that compare models across datasets."""

import math
from statistics import fmean

from elmbench.analysis.statistics import (
    FEWEST_FOR_FRIEDMAN,
    Comparison,
    Ranking,
    base_pairs,
    compare_pairs,
    dataset_points,
    fewest_for_wilcoxon,
    rank_models,
)
from elmbench.report import method
from elmbench.report.tables.table import Cell, Column, Record, Table, from_records
from elmbench.report.view import View
from elmbench.report.wording import BEST_ON_TEST, counted, duration, listed, p_value, points, sentences

TOO_FEW = "Too few datasets to conclude anything"
WILCOXON = "Wilcoxon's exact two-sided signed-rank test"


def p_cell(p: float) -> Cell | str:
    return "" if math.isnan(p) else Cell(p_value(p), plain=f"{p:.4g}")


def comparison_columns(pair: Comparison) -> Record:
    return {
        Column("Wins"): str(pair.wins),
        Column("Ties"): str(pair.ties),
        Column("Losses"): str(pair.losses),
        Column("Mean difference"): points.signed(pair.mean),
        Column("95% interval"): points.interval(pair.low, pair.high, signed=True),
        Column("Wilcoxon p"): p_cell(pair.p),
        Column("Holm p"): p_cell(pair.p_holm),
    }


def pair_title(view: View, pair: Comparison) -> str:
    return f"{view.title(pair.model)} − {view.title(pair.rival)}"


def too_few(n_pairs: int) -> str:
    return (
        f"{TOO_FEW}: with {counted(n_pairs, 'pair')} of models, even a clean sweep needs "
        f"{fewest_for_wilcoxon(n_pairs)} datasets to be significant."
    )


def comparison_remarks(view: View, tests: list[Comparison]) -> list[str]:
    remarks = [too_few(len(tests))] * any(not test.is_tested for test in tests)
    if len(view.scored) > len(view.datasets):
        remarks.append("A dataset with several scalings or split sizes counts once, with its mean over them.")
    return remarks


def differences_caption(view: View) -> str:
    return sentences(
        f"Differences in corrected {view.metric} across datasets, in points, with Student's interval of the "
        f"mean, {WILCOXON} and Holm's correction over the rows.",
        method.point_meaning(view),
    )


def base_table(view: View, drop: bool) -> Table | None:
    """The models with Drop, or those without, against the base models that they name."""
    pairs = base_pairs(view.results, drop)
    tests, optimistic = (compare_pairs(view.results, pairs, score) for score in ("corrected", "best_on_test"))
    records: list[Record] = [
        {
            Column("Comparison", words=True): pair_title(view, test),
            **comparison_columns(test),
            Column("By best on test"): f"{other.wins} / {other.ties} / {other.losses}",
        }
        for test, other in zip(tests, optimistic, strict=True)
        if test.n_datasets
    ]
    if not records:
        return None
    return from_records(
        "drop_against_base" if drop else "against_base",
        f"Each {'Drop model' if drop else 'variant'} against its base model",
        f"{differences_caption(view)} The last column counts wins, ties and losses by best on test, for "
        f"comparison only. {BEST_ON_TEST}",
        records,
        comparison_remarks(view, tests),
    )


def gaps_in_ranks(view: View, ranking: Ranking) -> list[str]:
    """Sentences on the models that lack a score on some datasets."""
    partial = [
        view.title(model) for model in ranking.ranks.index if ranking.counts[model] < ranking.n_datasets
    ]
    unranked = [view.title(model) for model in view.models if model not in ranking.ranks]
    return [f"Ranked on only the datasets where they have a score: {listed(partial)}."] * bool(partial) + [
        f"Not ranked, for lack of a score on half of the datasets: {listed(unranked)}."
    ] * bool(unranked)


def mean_seconds(view: View, model: str) -> float:
    """The time of the model's grid on one split, as a mean over the cases on which it has a score."""
    return fmean(rows[model].seconds for rows in map(view.finished, view.scored) if model in rows)


def rank_table(view: View) -> Table | None:
    ranking = rank_models(view.results)
    if len(ranking.ranks) < 2:
        return None
    best, means = ranking.ranks.index[0], dataset_points(view.results).mean()
    has_gaps = (ranking.counts[ranking.ranks.index] < ranking.n_datasets).any()
    records: list[Record] = [
        {
            Column("Model", words=True): view.title(model),
            Column("Mean rank"): points(rank),
            Column("Mean points" if method.point_meaning(view) else "Mean score"): points(means[model]),
            Column("Datasets"): str(ranking.counts[model]) if has_gaps else "",
            Column("Mean time"): duration(mean_seconds(view, model)),
            Column("Holm p"): "" if model == best else p_cell(ranking.tests[frozenset((best, model))].p_holm),
        }
        for model, rank in ranking.ranks.items()
    ]
    friedman = f"Friedman's p-value is {p_value(ranking.p)}, on {counted(ranking.n_complete, 'dataset')}."
    if math.isnan(ranking.p):
        friedman = f"Friedman's test needs {FEWEST_FOR_FRIEDMAN} datasets and three models."
    caption = sentences(
        f"By corrected {view.metric} over {counted(ranking.n_datasets, 'dataset')}; 1 is the best.",
        method.point_meaning(view),
        "The time is that of the whole grid on one split.",
        f"Holm p compares a model with the first, by {WILCOXON} with Holm's correction over all pairs."
        if ranking.is_tested
        else "",
    )
    remarks = [
        friedman,
        *comparison_remarks(view, list(ranking.tests.values())),
        *gaps_in_ranks(view, ranking),
    ]
    return from_records("ranks", "Mean ranks", caption, records, remarks)
