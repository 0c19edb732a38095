"""The recommendation: which model to use, how sure that is and what it costs."""

from statistics import fmean

from elmbench.analysis.statistics import Ranking, best_cases, dataset_points, rank_models
from elmbench.report import method
from elmbench.report.parts import Answer, Fact
from elmbench.report.tables.comparisons import gaps_in_ranks, mean_seconds, too_few
from elmbench.report.view import Row, View, words
from elmbench.report.wording import NumberFormat, counted, duration, listed, sentences

WEIGHTED = "balanced class weights"


def _titles(view: View, models: list[str]) -> str:
    return listed([view.title(model) for model in models], 4)


def _with_settings(view: View, model: str, point: str = "") -> str:
    """The model's title with all that a user must set to get its score."""
    settings = " and ".join(filter(None, [point, WEIGHTED if view.class_weights else ""]))
    return f"{view.title(model)} with {settings}" if settings else view.title(model)


def _cost(view: View, best: str, level: list[str]) -> Fact:
    """The best model's time, and that of a much cheaper one which is not shown to be worse."""
    seconds = {model: mean_seconds(view, model) for model in [best, *level]}
    split = "one split of an average dataset" if len(view.datasets) > 1 else "one split"
    text = f"to search its grid on {split}, on one core."
    cheapest = min(seconds, key=seconds.__getitem__)
    if seconds[cheapest] < seconds[best] / 2:
        text += f" {view.title(cheapest)} takes {duration(seconds[cheapest])} and is not shown to be worse."
    return Fact("What it costs", duration(seconds[best]), text)


def expected_score(view: View, row: Row) -> Fact:
    """A model's score on one case, with its interval and the baseline."""
    case, (baseline, bar) = row.case, view.baseline(row.case)
    number = view.number(case) if view.is_regression else NumberFormat(1)
    is_unbalanced = not view.is_regression and view.config["metric"] != "balanced_accuracy"
    is_held_out = view.cases[case].protocol in method.HELD_OUT_PROTOCOLS
    score = f"{view.metric} of {view.title(row.model)}"
    score = f"{score} on the test rows" if is_held_out else f"corrected {score}"
    interval = f" (95% interval {number(row.low)} to {number(row.high)})" if row.low <= row.high else ""
    text = sentences(
        f"is the {score}{interval}.",
        "Lower is better." if view.sign < 0 else "",
        f"Its balanced accuracy is {number(row.balanced_accuracy)}." if is_unbalanced else "",
        f"{baseline.capitalize()} scores {number(bar)}.",
    )
    return Fact("What to expect", number(row.corrected) + view.unit, text)


def is_clearly_ahead(view: View, case: str, model: str, rival: str) -> bool:
    """Whether the whole paired interval favours `model`. A stored score has no such interval."""
    pair = view.pairs.get((case, model, rival))
    return pair is not None and all(view.sign * end > 0 for end in (pair.low, pair.high))


def _one_case(view: View, case: str) -> Answer:
    best, *rows = view.ranked(case)
    name, others = view.title(best.model), [row.model for row in rows]
    paired = [model for model in others if (case, best.model, model) in view.pairs]
    level = [model for model in paired if not is_clearly_ahead(view, case, best.model, model)]
    facts = [expected_score(view, best)]
    if paired:
        text = sentences(
            "other models scored clearly worse on the same resamples.",
            f"The data can't tell {name} from {_titles(view, level)}." if level else "",
            "Stored scores can't be compared in this way." if paired != others else "",
            "The best of several scores is slightly optimistic.",
        )
        facts.append(Fact("How sure that is", f"{len(paired) - len(level)} of {len(paired)}", text))
    facts.append(_cost(view, best.model, level))

    baseline = view.baseline(case)[0]
    if not view.beats_baseline(case):
        return Answer(f"No model clearly beats {baseline}.", facts, warning=True)
    info = view.cases[case]
    settings = [
        words(best.point),
        f"scale={info.scale}" if len({other.scale for other in view.cases.values()} - {""}) > 1 else "",
        f"{info.train_per_class} training rows per class" if info.train_per_class else "",
    ]
    model = _with_settings(view, best.model, ", ".join(filter(None, settings)))
    return Answer(f"Use {model}." if others else f"{model} beats {baseline}.", facts)


def _mean_score(view: View, model: str) -> Fact:
    """Errors have a unit for each dataset, so they have a mean only as shares of the baseline's."""
    own = dataset_points(view.results)[model].dropna()
    mean, scope = fmean(own), f"of {view.title(model)} over {counted(len(own), 'dataset')}."
    weak = [view.label(case) for case in view.scored if not view.beats_baseline(case)]
    caveat = f"On {listed(weak, 4)}, no model clearly beats the baseline." if weak else ""
    if view.sign < 0:
        figure = f"{100 - mean:.1f}%"
        text = f"of the error of always predicting the mean is the average {view.metric} {scope}"
    else:
        figure = NumberFormat(3)(mean / 100) if view.is_regression else f"{mean:.1f}%"
        text = f"is the mean corrected {view.metric} {scope}"
    return Fact("What to expect", figure, sentences(text, caveat))


def _certainty(view: View, ranking: Ranking) -> Fact:
    level = ranking.level_with_best()
    if not ranking.is_tested:
        tests = too_few(len(ranking.tests))
    elif level:
        tests = f"The pairwise tests can't tell it from {_titles(view, level)}."
    else:
        tests = "The pairwise tests put it ahead of every other."
    text = sentences(
        f"is its mean rank among {len(ranking.ranks)} models.", tests, *gaps_in_ranks(view, ranking)
    )
    return Fact("How sure that is", f"{ranking.ranks.iloc[0]:.1f}", text)


def _several_cases(view: View) -> Answer:
    ranking = rank_models(view.results)
    if ranking.ranks.empty:
        return Answer("The models share too few datasets to be ranked.", warning=True)
    best, level = ranking.ranks.index[0], ranking.level_with_best()
    facts = [_mean_score(view, best), *[_certainty(view, ranking)] * (len(ranking.ranks) > 1)]
    facts.append(_cost(view, best, level if ranking.is_tested else []))

    if not any(map(view.beats_baseline, view.scored)):
        return Answer(f"No model clearly beats {view.baseline(view.scored[0])[0]}.", facts, warning=True)
    name = _with_settings(view, best)
    if len(ranking.ranks) == 1:
        return Answer(f"{name} is the only model with scores on most datasets.", facts)
    lacking = [view.label(case) for case in view.scored if best not in view.finished(case)]
    headline = sentences(
        f"Use {name}.",
        "It ranks first, but not by a clear margin." if level else "It ranks first.",
        f"It has no score on {listed(lacking, 3)}." if lacking else "",
    )
    return Answer(headline, facts)


def recommendation(view: View) -> Answer:
    if not view.scored:
        return Answer("No model has a score.", warning=True)
    if len({view.cases[case].dataset for case in view.scored}) > 1:
        return _several_cases(view)
    return _one_case(view, next(iter(best_cases(view.results).values())))
