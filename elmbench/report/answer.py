"""The recommendation: which model to use, how sure that is and what it costs."""

from elmbench.analysis.statistics import best_cases, dataset_points, rank_models
from elmbench.report import method
from elmbench.report.comparisons import gaps_in_ranks, too_few
from elmbench.report.parts import Answer, Fact
from elmbench.report.view import SummaryRow, View, as_text
from elmbench.report.wording import NumberFormat, counted, duration, naming, sentences

WEIGHTED = "balanced class weights"


def _with_settings(view: View, model: str, point: str = "") -> str:
    """Returns the model's title with all that a user must set to get its score."""
    settings = " and ".join(filter(None, [point, WEIGHTED if view.class_weights else ""]))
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
    number = view.number(row.case) if view.is_regression else NumberFormat(1)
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


def _on_one_case(view: View, case: str) -> Answer:
    best, *others = view.ranked[case]
    info = view.cases[case]
    paired = [row.model for row in others if (case, best.model, row.model) in view.pairs]
    level = [model for model in paired if not view.is_ahead(case, best.model, model)]
    facts = [expected_score(view, best), cost(view, best.model, level)]
    if paired:
        text = sentences(
            "other models scored clearly worse on the same resamples.",
            naming(f"The data can't tell {view.title(best.model)} from", view.titles(level), 4),
            "Stored scores can't be compared in this way." if len(paired) < len(others) else "",
            "The best of several scores is slightly optimistic.",
        )
        facts.insert(1, Fact("How sure that is", f"{len(paired) - len(level)} of {len(paired)}", text))
    baseline = view.baseline(case)[0]
    if not view.beats_baseline(case):
        return Answer(f"No model clearly beats {baseline}.", facts, warning=True)
    settings = [
        as_text(best.point),
        f"scale={info.scale}" if len({other.scale for other in view.cases.values()} - {""}) > 1 else "",
        f"{info.train_per_class} training rows per class" if info.train_per_class else "",
    ]
    model = _with_settings(view, best.model, ", ".join(filter(None, settings)))
    return Answer(f"Use {model}." if others else f"{model} beats {baseline}.", facts)


def _mean_score(view: View, model: str) -> Fact:
    own = dataset_points(view.results)[model].dropna()
    mean = view.from_points(own.mean())
    figure = NumberFormat(3)(mean) if view.is_regression and view.sign > 0 else f"{mean:.1f}%"
    unit = "of the error of always predicting the mean" if view.sign < 0 else ""
    text = f"is the mean corrected {view.metric} of {view.title(model)} over {counted(len(own), 'dataset')}."
    weak = [view.label(case) for case in view.scored if not view.beats_baseline(case)]
    caveat = naming("No model clearly beats the baseline on", weak, 4)
    return Fact("What to expect", figure, sentences(unit, text, caveat))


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
        facts.insert(1, Fact("How sure that is", f"{ranking.ranks.iloc[0]:.1f}", text))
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
    return _on_one_case(view, next(iter(best_cases(view.results).values())))
