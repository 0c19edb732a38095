"""Comparisons across datasets, on corrected scores.

The unit is the dataset. Its cases (several scalings or split sizes) share their samples, so they are averaged
into one figure before any test. SciPy and scikit-posthocs load only when there is something to test.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from elmbench.analysis.results import Results

ALPHA = 0.05
DIGITS = 2  # scores that are equal as the tables print them are tied
FEWEST_FOR_INTERVAL = 3  # datasets
FEWEST_FOR_RANKS = 5  # datasets; with fewer, Friedman's chi-squared approximation is too rough


@dataclass(frozen=True)
class Gain:
    """One model's score minus another's, over the datasets on which both have one."""

    model: str
    base: str
    wins: int
    ties: int
    losses: int
    mean: float
    low: float  # the 95% t-interval of the mean; NaN with too few datasets
    high: float

    @property
    def n_datasets(self) -> int:
        return self.wins + self.ties + self.losses


@dataclass(frozen=True)
class PairTest:
    gain: Gain
    p: float  # Wilcoxon's, two-sided; NaN where even a clean sweep couldn't be significant
    p_holm: float
    favours_model: bool  # the signed ranks lean towards the model, not its base

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA


@dataclass(frozen=True, eq=False)
class Ranking:
    ranks: pd.Series  # each model's mean rank, the best first
    n_datasets: int
    p: float = math.nan  # Friedman's; NaN with too few datasets or models
    nemenyi: pd.DataFrame | None = None  # the p-value of each pair
    critical_difference: float = math.nan

    def level_with_best(self) -> list[str]:
        """The other models that the tests don't separate from the first."""
        best, *others = self.ranks.index
        if self.nemenyi is None or self.p >= ALPHA:
            return others
        return [model for model in others if self.nemenyi.loc[best, model] >= ALPHA]


@lru_cache(maxsize=16)
def _scores(results: Results, score: str) -> pd.DataFrame:
    """A row per dataset and case, a column per model, NaN where the model has no score."""
    scored = results.summary[results.summary["status"] == "ok"]
    table = scored.pivot(index=["dataset", "case"], columns="model", values=score)
    return table.reindex(columns=list(results.config["model"])).astype(float).round(DIGITS)


def _by_dataset(table: pd.DataFrame) -> pd.DataFrame:
    """The mean over a dataset's cases, leaving out those on which any column is missing."""
    return table.dropna().groupby("dataset").mean()


def _differences(results: Results, model: str, base: str, score: str) -> np.ndarray:
    scores = _by_dataset(_scores(results, score)[[model, base]])
    return (scores[model] - scores[base]).round(DIGITS).to_numpy()


def gain(results: Results, model: str, base: str, score: str = "corrected") -> Gain:
    differences = _differences(results, model, base, score)
    count = len(differences)
    mean, margin = float(differences.mean()) if count else math.nan, math.nan
    if count >= FEWEST_FOR_INTERVAL:
        from scipy import stats

        margin = float(stats.t.ppf(1 - ALPHA / 2, count - 1) * stats.sem(differences))
    wins, losses = int(np.sum(differences > 0)), int(np.sum(differences < 0))
    return Gain(model, base, wins, count - wins - losses, losses, mean, mean - margin, mean + margin)


def drop_pairs(results: Results) -> list[tuple[str, str]]:
    """The planned comparisons: each Drop model of the run with its base model."""
    models = results.config["model"]
    return [(name, m["base"]) for name, m in models.items() if m["drop"] and m["base"] in models]


def fewest_for_wilcoxon(n_pairs: int) -> int:
    """The datasets needed for a clean sweep, whose p is 2 / 2ⁿ, to survive Holm's first step."""
    return math.floor(math.log2(2 * n_pairs / ALPHA)) + 1


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. scikit-posthocs offers it only over all pairs of models."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _wilcoxon(differences: np.ndarray) -> tuple[float, bool]:
    from scipy import stats

    untied = differences[differences != 0]
    if len(untied) < 2:
        return 1.0, bool(untied.sum() > 0)
    lean = np.sign(untied) @ stats.rankdata(np.abs(untied))
    return float(stats.wilcoxon(untied).pvalue), bool(lean > 0)


@lru_cache(maxsize=16)
def compare_drop_pairs(results: Results) -> list[PairTest]:
    """Wilcoxon's signed-rank test of every planned pair, with Holm's correction over them all."""
    gains = [gain(results, model, base) for model, base in drop_pairs(results)]
    tested = {
        index: _wilcoxon(_differences(results, pair.model, pair.base, "corrected"))
        for index, pair in enumerate(gains)
        if pair.n_datasets >= fewest_for_wilcoxon(len(gains))
    }
    adjusted = holm(np.array([tested[index][0] if index in tested else 1.0 for index in range(len(gains))]))
    return [
        PairTest(pair, tested[index][0], float(adjusted[index]), tested[index][1])
        if index in tested
        else PairTest(pair, math.nan, math.nan, False)
        for index, pair in enumerate(gains)
    ]


@lru_cache(maxsize=16)
def rank_models(results: Results) -> Ranking:
    """Friedman's ranks and Nemenyi's test, over the models that have a score on every scored case."""
    scores = _by_dataset(_scores(results, "corrected").dropna(axis="columns")).round(DIGITS)
    ranks = scores.rank(axis="columns", ascending=False).mean().sort_values(kind="stable")
    n_datasets, n_models = scores.shape
    if n_datasets < FEWEST_FOR_RANKS or n_models < 3:
        return Ranking(ranks, n_datasets)

    from scikit_posthocs import posthoc_nemenyi_friedman
    from scipy import stats

    all_tied = (scores.nunique(axis="columns") == 1).all()
    p = 1.0 if all_tied else float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    nemenyi = pd.DataFrame(
        posthoc_nemenyi_friedman(scores.to_numpy()).to_numpy(), scores.columns, scores.columns
    )
    quantile = stats.studentized_range.ppf(1 - ALPHA, n_models, np.inf)
    critical = quantile * math.sqrt(n_models * (n_models + 1) / (12 * n_datasets))  # Demšar 2006
    return Ranking(ranks, n_datasets, p, nemenyi, float(critical))
