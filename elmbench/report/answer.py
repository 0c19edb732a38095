"""What a report opens with: the model to use, how sure that is and what it costs, or the verdicts."""

import math
from dataclasses import dataclass
from statistics import fmean

from elmbench.analysis.claims import SMALL_OVERHEAD, Claim, Overhead, judge
from elmbench.analysis.statistics import ALPHA, Gain, PairTest, rank_models
from elmbench.report.comparison_tables import evidence_table, unranked, why_untested
from elmbench.report.paper_tables import departures
from elmbench.report.table import Table
from elmbench.report.view import View, words
from elmbench.report.wording import counted, duration, listed, p_value, signed


@dataclass(frozen=True)
class Fact:
    heading: str
    figure: str
    text: str


@dataclass(frozen=True)
class Answer:
    headline: str
    facts: list[Fact]
    warning: bool = False


@dataclass(frozen=True)
class Ruling:
    statement: str
    verdict: str
    summary: str
    evidence: Table | None = None


def _cost(view: View, best: str, level: list[str], seconds: dict[str, float], scope: str) -> Fact:
    text = f"to search its grid on one fold{scope}, on one core."
    cheapest = min(level, key=seconds.__getitem__, default=best)
    if seconds[cheapest] < seconds[best] / 2:
        text += f" {view.title(cheapest)} takes {duration(seconds[cheapest])} and is not shown to be worse."
    return Fact("What it costs", duration(seconds[best]), text)


def _one_case(view: View, case: str) -> Answer:
    rows, best, info = view.finished(case), view.best(case), view.cases[case]
    name = view.title(best.model)
    others = [model for model in rows if model != best.model]
    level = [model for model in others if view.pairs[case, best.model, model].low <= 0]

    score = f"corrected {view.metric} of {name}, with a 95% interval of {best.low:.1f} to {best.high:.1f}."
    if view.config["metric"] != "balanced_accuracy":
        score += f" Its balanced accuracy is {best.balanced_accuracy:.1f}."
    score += f" Always answering the largest class scores {info.majority_score:.1f}."
    facts = [Fact("What to expect", f"{best.corrected:.1f}%", score)]
    if others:
        text = "other models scored clearly worse on the same resamples."
        if level:
            text += f" The data can't tell {name} from {listed([view.title(m) for m in level], 4)}."
        text += " The best of several scores is slightly optimistic."
        facts.append(Fact("How sure that is", f"{len(others) - len(level)} of {len(others)}", text))
    facts.append(_cost(view, best.model, level, {model: row.seconds for model, row in rows.items()}, ""))

    if not view.beats_majority(case):
        return Answer("No model clearly beats always answering the largest class.", facts, warning=True)
    point = f" with {best.point}" if words(best.point) else ""
    return Answer(f"Use {name}{point}." if others else f"{name}{point} beats the largest class.", facts)


def _several_cases(view: View) -> Answer:
    ranking = rank_models(view.results)
    if ranking.ranks.empty:
        return Answer("No model has a score on every dataset, so none can be recommended.", [], warning=True)
    best, level = ranking.ranks.index[0], ranking.level_with_best()
    name, datasets = view.title(best), counted(ranking.n_datasets, "dataset")
    rows = {model: [view.rows[case, model] for case in view.scored] for model in ranking.ranks.index}
    mean = fmean(row.corrected for row in rows[best])
    text = f"mean corrected {view.metric} of {name} over {datasets}."
    if weak := [view.label(case) for case in view.scored if not view.beats_majority(case)]:
        text += f" On {listed(weak, 4)}, no model clearly beats always answering the largest class."
    facts = [Fact("What to expect", f"{mean:.1f}%", text)]

    if len(rows) > 1:
        text = f"is its mean rank among {len(rows)} models. "
        if ranking.nemenyi is None:
            text += why_untested(ranking)
        elif ranking.p >= ALPHA:
            text += f"Friedman's test finds no difference between them (p-value {p_value(ranking.p)})."
        elif level:
            text += f"The rank test can't tell it from {listed([view.title(model) for model in level], 4)}."
        else:
            text += "The rank test puts it ahead of every other."
        text = " ".join([text, *unranked(view, ranking)])
        facts.append(Fact("How sure that is", f"{ranking.ranks.iloc[0]:.1f}", text))
    seconds = {model: sum(row.seconds for row in own) for model, own in rows.items()}
    rivals = [] if ranking.nemenyi is None else level
    facts.append(_cost(view, best, rivals, seconds, " of every dataset"))

    if len(weak) == len(view.scored):
        return Answer("No model clearly beats always answering the largest class.", facts, warning=True)
    if len(rows) == 1:
        return Answer(f"{name} is the only model with a score on every dataset.", facts)
    return Answer(f"Use {name}. It ranks first{', but not by a clear margin' if level else ''}.", facts)


def answer(view: View) -> Answer | None:
    """None for the papers' own experiments, which open with claims alone."""
    if view.config["name"] != "fair" and judge(view.results):
        return None
    if not view.scored:
        return Answer("No model has a score.", [], warning=True)
    return _one_case(view, view.scored[0]) if len(view.scored) == 1 else _several_cases(view)


def _gain_in_words(view: View, pair: Gain) -> str:
    spread = "" if math.isnan(pair.low) else f" (95% interval {signed(pair.low)} to {signed(pair.high)})"
    return (
        f"{view.title(pair.model)} minus {view.title(pair.base)}: {signed(pair.mean)} points on average over "
        f"{counted(pair.n_datasets, 'dataset')}{spread}."
    )


def _overheads_in_words(claim: Claim) -> list[str]:
    costs = [100 * found.evidence.median for found in claim.findings if isinstance(found.evidence, Overhead)]
    within = sum(found.verdict == "holds" for found in claim.findings)
    if not costs:
        return []
    return [
        f"Drop changes the time of one fit by {signed(min(costs), 1)}% to {signed(max(costs), 1)}%, and adds "
        f"at most {SMALL_OVERHEAD:.0%} in {within} of {counted(len(costs), 'comparison')}."
    ]


def _tests_in_words(view: View, claim: Claim) -> list[str]:
    tests = [(f.verdict, f.evidence.gain) for f in claim.findings if isinstance(f.evidence, PairTest)]
    if not tests:
        return []
    wins, losses = sum(pair.wins for _, pair in tests), sum(pair.losses for _, pair in tests)
    total = counted(sum(pair.n_datasets for _, pair in tests), "comparison")
    sentences = [f"By corrected score, Drop wins {wins} and loses {losses} of {total}."]
    for verdict, phrase in (("holds", "holds"), ("fails", "fails"), ("inconclusive", "is inconclusive")):
        if bases := [view.title(pair.base) for own, pair in tests if own == verdict]:
            sentences.append(f"The claim {phrase} for {listed(bases)}.")
    return sentences


def _summary(view: View, claim: Claim) -> str:
    gains = [found.evidence for found in claim.findings if isinstance(found.evidence, Gain)]
    sentences = [_gain_in_words(view, pair) for pair in gains if pair.n_datasets]
    sentences += [*_overheads_in_words(claim), *_tests_in_words(view, claim), claim.lacks, *departures(view)]
    return " ".join(filter(None, sentences))


def rulings(view: View) -> list[Ruling]:
    return [
        Ruling(claim.statement, claim.verdict, _summary(view, claim), evidence_table(view, claim))
        for claim in judge(view.results)
    ]
