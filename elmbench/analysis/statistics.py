"""Comparisons of models across datasets.

The unit is the dataset. Its cases (several scalings or split sizes) share their samples, so they are averaged
into one figure before any test. Scores are compared in points, which mean the same on every dataset.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtrit

from elmbench.analysis.results import CaseInfo, Results
from elmbench.core.arrays import Vector
from elmbench.engine.metrics import METRICS

ALPHA = 0.05
DIGITS = 2  # scores that are equal to this many decimals of a point are tied
FEWEST_FOR_INTERVAL = 3  # datasets
FEWEST_FOR_FRIEDMAN = 5  # datasets; with fewer, the chi-squared approximation is too rough

Pair = tuple[str, str]  # a model and its rival


@dataclass(frozen=True)
class PairTest:
    """Sums up a model's points minus a rival's, over the datasets on which both have a score."""

    model: str
    rival: str
    wins: int
    ties: int
    losses: int
    mean: float
    low: float = math.nan  # the 95% t-interval of the mean; NaN with too few datasets
    high: float = math.nan
    p: float = math.nan  # Wilcoxon's, two-sided; NaN where even a clean sweep couldn't be significant
    p_holm: float = math.nan
    favours_model: bool = False  # the signed ranks lean towards the model

    @property
    def n_datasets(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.p)

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA

    def reversed(self) -> "PairTest":
        record = self.losses, self.ties, self.wins, -self.mean, -self.high, -self.low
        return PairTest(self.rival, self.model, *record, self.p, self.p_holm, not self.favours_model)


@dataclass(frozen=True, eq=False)
class Ranking:
    ranks: pd.Series  # each model's mean rank, the best first
    counts: pd.Series  # the number of datasets on which each model has a score
    n_datasets: int
    tests: dict[Pair, PairTest]  # every pair has one, in both orders, which the whole page uses

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.ranks), 2)

    @property
    def is_tested(self) -> bool:
        is_enough = self.n_datasets >= fewest_for_wilcoxon(self.n_pairs)
        return is_enough and any(test.is_tested for test in self.tests.values())

    def differ(self, first: str, second: str) -> bool:
        return self.tests[first, second].significant

    def level_with_best(self) -> list[str]:
        """Returns the other models that the tests don't separate from the first."""
        best, *others = self.ranks.index
        return [model for model in others if not self.differ(best, model)]

    def cliques(self) -> list[list[str]]:
        """Returns the longest runs of neighbours in the ranking among which no pair differs."""
        models, runs, end = list(self.ranks.index), [], 0
        for start in range(len(models)):
            earlier_end = end = max(end, start + 1)
            while end < len(models) and not any(self.differ(m, models[end]) for m in models[start:end]):
                end += 1
            if end > earlier_end:
                runs.append(models[start:end])
        return runs


def in_points(score: float, case: CaseInfo) -> float:
    """Returns a score without the target's unit, where higher is better.

    A point is a percent of a classifier's score, a hundredth of R², or for RMSE and MAE a hundredth of the error
    that always predicting the mean makes.
    """
    metric = METRICS[case.metric]
    if not metric.higher_is_better:
        return 100 * (1 - score / (case.majority_score or 1))
    return 100 * score if metric.task == "regression" else score


def by_merit(results: Results, rows: Iterable[Any]) -> list[Any]:
    """Sorts rows of the summary by their corrected score, the best first. Equals keep their order."""
    return sorted(rows, key=lambda row: -round(in_points(row.corrected, results.cases[row.case]), 9))


def best_cases(results: Results) -> dict[str, str]:
    """Returns the best case of each model that has a score, the best model first. Equals keep the order of the run."""
    best: dict[str, str] = {}
    for row in by_merit(results, results.summary[results.summary["status"] == "ok"].itertuples()):
        best.setdefault(row.model, row.case)
    return best


def usable_cases(results: Results) -> dict[str, str]:
    """Returns `best_cases` without the models whose refit failed. The first is the one to recommend."""
    cases = best_cases(results).items()
    return {model: case for model, case in cases if model not in results.cases[case].refit_failed}


@lru_cache(maxsize=16)
def dataset_points(results: Results, score: str = "corrected") -> pd.DataFrame:
    """Returns a row per dataset and a column per model. A model that lacks any case of a dataset has NaN there."""
    scored = results.summary[results.summary["status"] == "ok"]
    points = [in_points(value, results.cases[case]) for case, value in scored[["case", score]].to_numpy()]
    table = scored.assign(points=points).pivot(index=["dataset", "case"], columns="model", values="points")
    table = table.reindex(columns=list(results.config["model"])).astype(float).round(DIGITS)
    return table.groupby("dataset").mean().mask(table.isna().groupby("dataset").any()).round(DIGITS)


def mean_interval(values: Vector) -> tuple[float, float, float]:
    """Returns the mean, and the ends of Student's 95% interval if there are enough values."""
    count = len(values)
    mean, margin = float(values.mean()) if count else math.nan, math.nan
    if count >= FEWEST_FOR_INTERVAL:
        margin = float(stdtrit(count - 1, 1 - ALPHA / 2) * values.std(ddof=1) / math.sqrt(count))
    return mean, mean - margin, mean + margin


def wilcoxon(differences: Vector) -> tuple[float, bool]:
    """Returns the exact two-sided p-value of the signed-rank test, and whether the ranks lean above zero.

    Zeros are dropped, and equal sizes share their mean rank. The p-value is the share of all sign patterns that
    are as extreme, so it needs no approximation, whose choice differs between versions of SciPy.
    """
    untied = differences[differences != 0]
    _, places, counts = np.unique(np.abs(untied), return_inverse=True, return_counts=True)
    ranks = (2 * counts.cumsum() - counts + 1)[places]  # doubled, so that shared ranks are whole
    positive, negative = ranks[untied > 0].sum(), ranks[untied < 0].sum()
    chances = np.zeros(min(positive, negative) + 1)  # of each sum of ranks, up to the one observed
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return min(2 * float(chances.sum()), 1.0), bool(positive > negative)


def fewest_for_wilcoxon(n_pairs: int) -> int:
    """Returns the datasets needed for a clean sweep, whose p is 2 / 2ⁿ, to survive Holm's first step."""
    return math.floor(math.log2(2 * max(n_pairs, 1) / ALPHA)) + 1


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def compare_pairs(results: Results, pairs: Sequence[Pair], score: str = "corrected") -> list[PairTest]:
    """Returns each pair's record and Wilcoxon's test, with Holm's correction over these pairs."""
    points = {model: column.to_numpy() for model, column in dataset_points(results, score).items()}
    gaps = [np.round(points[model] - points[rival], DIGITS) for model, rival in pairs]
    gaps = [gap[~np.isnan(gap)] for gap in gaps]
    fewest = fewest_for_wilcoxon(len(pairs))
    tests = [wilcoxon(gap) if len(gap) >= fewest else (math.nan, False) for gap in gaps]
    adjusted = holm(np.array([p for p, _ in tests]))  # NaN sorts last, and stays NaN
    found = []
    for pair, gap, (p, leans), p_holm in zip(pairs, gaps, tests, adjusted, strict=True):
        wins, ties, losses = (int(np.sum(np.sign(gap) == sign)) for sign in (1, 0, -1))
        found.append(PairTest(*pair, wins, ties, losses, *mean_interval(gap), p, float(p_holm), leans))
    return found


def mean_ranks(points: pd.DataFrame) -> pd.Series:
    """Returns each column's mean rank over the rows on which it has a score, the best first.

    A row with gaps has fewer places, so its ranks are stretched to run from 1 to the number of columns.
    """
    ranks, n_others = points.rank(axis="columns", ascending=False), points.count(axis="columns") - 1
    if points.shape[1] > 1:
        ranks = 1 + (ranks - 1).mul((points.shape[1] - 1) / n_others, axis="index")
    return ranks.mean().round(9).dropna().sort_values(kind="stable")


def points_of_chosen(points: pd.DataFrame) -> pd.Series:
    """Returns, for each dataset, the points of the model that ranks first on the other datasets.

    Unlike the first model's own points, these had no say in the choice. Ties go to the earlier column.
    """
    ranks = points.rank(axis="columns", ascending=False, pct=True)
    on_others = ((ranks.sum() - ranks) / (ranks.count() - 1)).round(9).dropna(how="all")
    chosen = on_others.idxmin(axis="columns").items()
    return pd.Series({dataset: points[model][dataset] for dataset, model in chosen}, dtype=float)


def friedman(points: pd.DataFrame) -> dict[str, float]:
    """Returns the statistics that Demšar (2006) recommends for ranks, on rows without gaps, if there are enough.

    They are Friedman's χ² with the correction for ties, Iman and Davenport's F, their p-values, and Nemenyi's
    critical difference.
    """
    n_datasets, n_models = points.shape
    if n_datasets < FEWEST_FOR_FRIEDMAN or n_models < 3:
        return {}
    from scipy.stats import studentized_range  # only here, since its import takes a third of a second

    centred, freedom = points.rank(axis="columns").to_numpy() - (n_models + 1) / 2, n_models - 1
    chi2 = freedom * float(np.sum(centred.sum(axis=0) ** 2) / (np.sum(centred**2) or 1))
    f = (n_datasets - 1) * chi2 / rest if (rest := n_datasets * freedom - chi2) > 1e-9 else math.inf
    spread = math.sqrt(n_models * (n_models + 1) / (12 * n_datasets))
    return {
        "chi2": chi2,
        "chi2_p": chdtrc(freedom, chi2),
        "f": f,
        "f_p": fdtrc(freedom, freedom * (n_datasets - 1), f),
        "critical_difference": studentized_range.ppf(1 - ALPHA, n_models, np.inf) * spread,
    }


def planned_rivals(results: Results, model: str) -> list[str]:
    """Returns the model's base and its control, as far as the run has them."""
    models = results.config["model"]
    return [
        name
        for name in (models[model]["base"], results.control_of(model))
        if name in models and name != model
    ]


def base_pairs(results: Results, drop: bool) -> list[Pair]:
    """Returns each model with Drop, or each without, paired with its base and with its control."""
    variants = [name for name, model in results.config["model"].items() if model["drop"] == drop]
    return [(name, rival) for name in variants for rival in planned_rivals(results, name)]


def _pair_tests(results: Results, ranked: list[str]) -> dict[Pair, PairTest]:
    """Tests each pair once, with Holm's correction over the first of these families that holds it.

    The focus model against its base or its control is a planned comparison, and a family by itself. Then come the
    focus model against its other rivals, the Drop models and the other variants against their bases, and the rest.
    """
    models, focus = results.config["model"], results.config["focus"]
    families = [base_pairs(results, True), base_pairs(results, False), list(combinations(ranked, 2))]
    if focus in models:
        rivals = [(focus, name) for name in results.summary["model"].unique() if name != focus]
        families = [*([(focus, name)] for name in planned_rivals(results, focus)), rivals, *families]
    tests: dict[Pair, PairTest] = {}
    for family in families:
        for test in compare_pairs(results, [pair for pair in family if pair not in tests]):
            tests[test.model, test.rival], tests[test.rival, test.model] = test, test.reversed()
    # To beat its base, a model must beat its control too, so the larger of the two p-values counts.
    for name, model in models.items():
        base, control = tests.get((name, model["base"])), tests.get((name, results.control_of(name)))
        if base and control and base.is_tested and base.favours_model:
            base = replace(base, p_holm=max(base.p_holm, control.p_holm if control.favours_model else 1.0))
            tests[name, base.rival], tests[base.rival, name] = base, base.reversed()
    return tests


@lru_cache(maxsize=16)
def rank_models(results: Results) -> Ranking:
    """Returns the ranks and tests of the models with a score on at least half of the datasets.

    Of models with equal mean ranks, the one with the better mean score comes first.
    """
    points = dataset_points(results)
    means = points.mean()[points.count() >= len(points) / 2]
    ranks = mean_ranks(points[means.sort_values(ascending=False, kind="stable").index])
    return Ranking(ranks, points.count(), len(points), _pair_tests(results, list(ranks.index)))
