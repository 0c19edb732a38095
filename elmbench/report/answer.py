"""The recommendation: which model to use, how sure that is and what it costs."""

import math
from dataclasses import replace

from elmbench.analysis.statistics import dataset_points, points_of_chosen, rank_models, usable_cases
from elmbench.report import method
from elmbench.report.comparisons import gaps_in_ranks, too_few
from elmbench.report.parts import Answer, Fact
from elmbench.report.view import SummaryRow, View, as_text
from elmbench.report.wording import NumberFormat, duration, naming, sentences, significant_digits
from elmbench.wording import counted

WEIGHTED = "balanced class weights"
ALLOWANCE = "Without an allowance for the choice among models, its score would be {}."


def _with_settings(view: View, model: str, point: str = "") -> str:
    """Returns the model's title with all that a user must set to get its score."""
    is_weighted = view.class_weights and view.config["model"][model].get("class_weight") != "none"
    settings = " and ".join(filter(None, [point, WEIGHTED if is_weighted else ""]))
    return f"{view.title(model)} with {settings}" if settings else view.title(model)


def cost(view: View, model: str, level: list[str]) -> Fact:
    """Gives the model's time, and that of a much cheaper one among those that are `level` with it."""
    seconds = {name: view.mean_seconds(name) for name in [model, *level]}
    split = "one split of an average dataset" if len(view.datasets) > 1 else "one split"
    text = f"to search its grid on {split}, on one core."
    cheapest = min(seconds, key=seconds.__getitem__)
    if seconds[cheapest] < seconds[model] / 2:
        text += f" {view.title(cheapest)} takes {duration(seconds[cheapest])} and is not shown to be worse."
    return Fact("What it costs", duration(seconds[model]), text)


def lacking_cases(view: View, model: str) -> str:
    cases = [view.label(case) for case in view.scored if model not in view.finished(case)]
    return naming("It has no score on", cases, 4)


def expected_score(view: View, row: SummaryRow) -> Fact:
    """Gives a model's score on one case, with its interval and the baseline."""
    baseline, bar = view.baseline(row.case)
    number = _score_format(view, row.case)
    is_unbalanced = not view.is_regression and view.config["metric"] != "balanced_accuracy"
    is_held_out = view.cases[row.case].protocol in method.HELD_OUT_PROTOCOLS
    score = f"{view.metric} of {view.title(row.model)}"
    score = f"{score} on the test rows" if is_held_out else f"corrected {score}"
    interval = f" (95% interval {number(row.low)} to {number(row.high)})" if row.low <= row.high else ""
    text = sentences(
        f"is the {score}{interval}.",
        "Lower is better." if view.sign < 0 else "",
        f"Its balanced accuracy is {number(row.balanced_accuracy)}." if is_unbalanced else "",
        f"{baseline.capitalize()} scores {number(bar)}.",
    )
    return Fact("What to expect", number(row.corrected) + ("" if view.is_regression else "%"), text)


def _score_format(view: View, case: str) -> NumberFormat:
    return view.number(case) if view.is_regression else NumberFormat(1)


def _as_chosen(view: View, row: SummaryRow) -> SummaryRow:
    """Returns the row with its scores less the luck of being chosen. The better end of its interval stays."""
    if math.isnan(row.expected):
        return row
    luck = row.corrected - row.expected
    if view.sign < 0:
        return row._replace(corrected=row.expected, high=row.high - luck)
    return row._replace(
        corrected=row.expected, low=row.low - luck if view.is_regression else max(row.low - luck, 0)
    )


def _allowance(view: View, best: SummaryRow, others: list[SummaryRow]) -> str:
    """Says how far the figure of the best model allows for its being chosen."""
    number = _score_format(view, best.case)
    if any(math.isnan(row.expected) for row in (best, *others)):  # stored scores, and those of older releases
        return "The best of several scores is slightly optimistic." if others else ""
    if number(best.expected) == number(best.corrected):
        return ""
    return ALLOWANCE.format(number(best.corrected))


def _how_sure(view: View, best: SummaryRow, paired: list[str], level: list[str]) -> Fact:
    """`paired` are the models that were scored on the same resamples, and `level` those not clearly behind."""
    n_others = len(view.usable(best.case)) - 1
    text = sentences(
        "other models scored clearly worse on the same resamples.",
        naming(f"The data can't tell {view.title(best.model)} from", view.titles(level), 4),
        "Stored scores can't be compared in this way." if len(paired) < n_others else "",
    )
    return Fact("How clear its lead is", f"{len(paired) - len(level)} of {len(paired)}", text)


def _typical_error(view: View, row: SummaryRow) -> list[Fact]:
    """Gives the size of a regression's errors in the target's units. Older results hold fewer predictions."""
    predictions = view.results.held_out if len(view.results.held_out) else view.results.predicted
    own = predictions[(predictions["case"] == row.case) & (predictions["model"] == row.model)]
    if own.empty:
        return []
    sizes = (own["true"] - own["predicted"]).abs()
    mean = row.corrected if view.config["metric"] == "mae" else sizes.mean()
    number, label = significant_digits(mean), view.cases[row.case].label or "the target"
    text = sentences(
        f"is the mean absolute error, in the units of {label}. Half of the held-out predictions are within",
        f"{number(sizes.median())} of the truth, and nine in ten within {number(sizes.quantile(0.9))}.",
    )
    return [Fact("The typical error", number(mean), text)]


def _turning_point(view: View, row: SummaryRow) -> list[Fact]:
    info = view.cases[row.case]
    if row.model not in info.thresholds:
        return []
    text = sentences(
        f"is the probability of “{info.classes[1]}” above which the model predicts that class.",
        "To move it, pass threshold= to predict.",
    )
    return [Fact("The threshold", f"{info.thresholds[row.model]:.3g}", text)]


def _chosen_settings(view: View, row: SummaryRow) -> str:
    """Returns the row's parameters, and its scale and split size where the run has them to choose from."""
    info, scales = view.cases[row.case], {info.scale for info in view.cases.values()} - {""}
    settings = [
        as_text(row.point),
        f"scale={info.scale}" if len(scales) > 1 else "",
        f"{info.train_per_class} training rows per class" if info.train_per_class else "",
    ]
    return ", ".join(filter(None, settings))


def _on_one_case(view: View, case: str) -> Answer:
    best, *others = view.usable(case)
    paired = [row.model for row in others if (case, best.model, row.model) in view.pairs]
    level = [model for model in paired if not view.is_ahead(case, best.model, model)]
    chosen = _as_chosen(view, best)
    score = expected_score(view, chosen)
    score = replace(score, text=sentences(score.text, _allowance(view, best, others)))
    facts = [score, cost(view, best.model, level)]
    if paired:
        facts.insert(1, _how_sure(view, best, paired, level))
    facts[1:1] = [*_typical_error(view, chosen), *_turning_point(view, chosen)]
    baseline = view.baseline(case)[0]
    left_out = naming("The refit on all rows failed for", view.titles(view.cases[case].refit_failed))
    if not view.is_above_baseline(case, chosen.low, chosen.high):
        subject = "No model that could be refitted" if left_out else "No model"
        return Answer(f"{subject} clearly beats {baseline}.", facts, explanation=left_out, warning=True)
    model = _with_settings(view, best.model, _chosen_settings(view, best))
    headline = f"Use {model}." if len(view.ranked[case]) > 1 else f"{model} beats {baseline}."
    return Answer(headline, facts, explanation=left_out)


def _mean_score(view: View, model: str) -> Fact:
    """Gives the first model's mean over its datasets, less the luck of being chosen on them."""
    number = NumberFormat(3 if view.is_regression and view.sign > 0 else 1)
    table = dataset_points(view.results)
    points = table[model].dropna()
    luck = (points - points_of_chosen(table)).mean()
    mean = number(view.from_points(points.mean()))
    expected = number(view.from_points(points.mean() - luck)) if luck > 0 else mean
    weak = [view.label(case) for case in view.scored if not view.beats_baseline(case)]
    text = sentences(
        "of the error of always predicting the mean" if view.sign < 0 else "",
        f"is the mean corrected {view.metric} of {view.title(model)} over {counted(len(points), 'dataset')}.",
        "" if expected == mean else ALLOWANCE.format(mean),
        naming("No model clearly beats the baseline on", weak, 4),
    )
    return Fact("What to expect", expected if view.is_regression and view.sign > 0 else f"{expected}%", text)


def _across_datasets(view: View) -> Answer:
    ranking = rank_models(view.results)
    if ranking.ranks.empty:
        return Answer("The models share too few datasets to be ranked.", warning=True)
    best, level = ranking.ranks.index[0], ranking.level_with_best()
    facts = [_mean_score(view, best), cost(view, best, level if ranking.is_tested else [])]
    headline = f"{_with_settings(view, best)} is the only model with scores on most datasets."
    if len(ranking.ranks) > 1:
        tests = naming("The pairwise tests can't tell it from", view.titles(level), 4)
        text = sentences(
            f"is its mean rank among {len(ranking.ranks)} models.",
            (tests or "The pairwise tests put it first.") if ranking.is_tested else too_few(ranking.n_pairs),
            gaps_in_ranks(view, ranking),
        )
        facts.insert(1, Fact("How clear its lead is", f"{ranking.ranks.iloc[0]:.1f}", text))
        margin = "It ranks first, but not by a clear margin." if level else "It ranks first."
        headline = sentences(f"Use {_with_settings(view, best)}.", margin, lacking_cases(view, best))
    if not any(map(view.beats_baseline, view.scored)):
        return Answer(f"No model clearly beats {view.baseline(view.scored[0])[0]}.", facts, warning=True)
    return Answer(headline, facts)


def recommendation(view: View) -> Answer:
    if not view.scored:
        return Answer("No model has a score.", warning=True)
    if len({view.cases[case].dataset for case in view.scored}) > 1:
        return _across_datasets(view)
    if not (cases := usable_cases(view.results)):
        return Answer("No model could be refitted on all rows.", warning=True)
    return _on_one_case(view, next(iter(cases.values())))
