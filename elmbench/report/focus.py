"""One model against the rest: the verdict that leads the report, and its table and figures."""

import math
from dataclasses import dataclass

from elmbench.analysis.statistics import ALPHA, Comparison, compare_pairs, rank_models
from elmbench.report import method
from elmbench.report.answer import WEIGHTED, expected_score, is_clearly_ahead
from elmbench.report.figures.comparisons import rival_picture
from elmbench.report.figures.grids import sensitivity_picture
from elmbench.report.parts import Answer, Fact, Section, present
from elmbench.report.tables.comparisons import (
    comparison_columns,
    comparison_remarks,
    differences_caption,
    mean_seconds,
    too_few,
)
from elmbench.report.tables.table import Cell, Column, Record, Table, from_records
from elmbench.report.view import View
from elmbench.report.wording import counted, duration, listed, p_value, points, sentences

BETTER, WORSE, UNCLEAR, UNTESTED = "better", "worse", "no clear difference", "not tested"


@dataclass(frozen=True)
class Match:
    """The focus model against one rival, with the difference and its interval as they are printed."""

    test: Comparison
    verdict: str
    difference: str
    interval: str


def _across_datasets(test: Comparison) -> Match:
    verdict = (BETTER if test.favours_model else WORSE) if test.significant else UNCLEAR
    interval = points.interval(test.low, test.high, signed=True)
    return Match(test, verdict if test.is_tested else UNTESTED, points.signed(test.mean), interval)


def _on_one_case(view: View, case: str, test: Comparison) -> Match:
    """One dataset allows no test across datasets, so the paired bootstrap interval decides."""
    rows, number = view.finished(case), view.number(case)
    if not (pair := view.pairs.get((case, test.model, test.rival))):
        gap = rows[test.model].corrected - rows[test.rival].corrected if test.n_datasets else math.nan
        return Match(test, UNTESTED, number.signed(gap), "")
    ahead = is_clearly_ahead(view, case, test.model, test.rival)
    verdict = BETTER if ahead else WORSE if is_clearly_ahead(view, case, test.rival, test.model) else UNCLEAR
    return Match(
        test, verdict, number.signed(pair.difference), number.interval(pair.low, pair.high, signed=True)
    )


def matches(view: View, model: str) -> list[Match]:
    """The model against each rival, the best-ranked rival first."""
    rivals = [m for m in dict.fromkeys([*rank_models(view.results).ranks.index, *view.models]) if m != model]
    tests = compare_pairs(view.results, [(model, rival) for rival in rivals])
    if len(view.scored) == 1:
        return [_on_one_case(view, view.scored[0], test) for test in tests]
    return [_across_datasets(test) for test in tests]


def focus_table(view: View, model: str) -> Table | None:
    found, name = matches(view, model), view.title(model)
    records: list[Record] = [
        {
            Column("Rival", words=True): view.title(match.test.rival),
            **comparison_columns(match.test),
            Column("Mean difference"): match.difference,
            Column("95% interval"): match.interval,
            Column("Verdict", words=True): match.verdict,
        }
        for match in found
    ]
    # An empty cell keeps its column, so that programs find the same columns in every focus.csv.
    records = [{column: value or Cell("") for column, value in record.items()} for record in records]
    if len(view.scored) == 1:
        caption = (
            f"{name} minus each rival. {method.measured(view)} The interval is that of the difference on the same "
            "bootstrap resamples, and is not adjusted for the number of rivals. The verdict says whether it "
            "excludes zero."
        )
        remarks = []
    else:
        caption = (
            f"{name} minus each rival, on the datasets where both have a score. {differences_caption(view)} "
            f"The verdict is “better” or “worse” where Holm's p is below {ALPHA}."
        )
        remarks = comparison_remarks(view, [match.test for match in found])
    return from_records("focus", f"{name} against each rival", caption, records, remarks) if found else None


def _headline(name: str, found: list[Match], rivals: dict[str, list[str]]) -> str:
    if len(rivals[UNTESTED]) == len(found):
        ahead = sum(match.test.mean > 0 for match in found)
        return f"{name} scores better than {ahead} of {counted(len(found), 'rival')}, but that can't be tested here."
    if len(found) == 1:
        relation = {BETTER: "beats", WORSE: "loses to", UNCLEAR: "can't be told from"}[found[0].verdict]
        return f"{name} {relation} {rivals[found[0].verdict][0]}."
    wins, losses, unclear = (len(rivals[verdict]) for verdict in (BETTER, WORSE, UNCLEAR))
    if unclear == len(found):
        return f"{name} can't be told from any of its {len(found)} rivals."
    clauses = [f"beats {wins or 'none'} of its {len(found)} rivals", f"loses to {losses or 'none'}"]
    clauses += [f"can't be told from {unclear}"] * bool(unclear)
    clauses += [f"is not tested against {len(rivals[UNTESTED])}"] * bool(rivals[UNTESTED])
    return f"{name} {' and '.join([', '.join(clauses[:-1]), clauses[-1]])}."


def _standing(view: View, model: str) -> Fact:
    if len(view.scored) == 1:
        return expected_score(view, view.rows[view.scored[0], model])
    ranks = rank_models(view.results).ranks
    lacking = [view.label(case) for case in view.scored if model not in view.finished(case)]
    gaps = f"It has no score on {listed(lacking, 4)}." if lacking else ""
    if model not in ranks:
        return Fact("Where it stands", "Not ranked", gaps)
    first = ranks.index[0]
    text = sentences(
        f"is its place by mean rank, which is {ranks[model]:.1f}.",
        f"{view.title(first)} leads with {ranks[first]:.1f}." if ranks[first] < ranks[model] else "",
        gaps,
    )
    return Fact("Where it stands", f"{1 + (ranks < ranks[model]).sum()} of {len(ranks)}", text)


def _against(view: View, heading: str, match: Match) -> Fact:
    test, rival = match.test, view.title(match.test.rival)
    unit = f"in {view.metric}" if len(view.scored) == 1 else "points on average"
    record = f"It wins {test.wins}, ties {test.ties} and loses {test.losses} of {counted(test.n_datasets, 'dataset')}."
    text = sentences(
        f"{unit} against {rival}.",
        f"The 95% interval is {match.interval}." if match.interval else "",
        record if len(view.scored) > 1 else "",
        f"Holm's p is {p_value(test.p_holm)}." if test.is_tested else "",
        f"Verdict: {match.verdict}.",
    )
    return Fact(heading, match.difference, text)


def focus_answer(view: View, model: str) -> Answer | None:
    """The verdict on the model, with its ablation against the `base` that it names. None without a rival."""
    name, found = view.title(model), matches(view, model)
    if not any(model in view.finished(case) for case in view.scored):
        return Answer(f"{name} has no score.", warning=True)
    if not found:
        return None
    rivals = {
        verdict: [view.title(match.test.rival) for match in found if match.verdict == verdict]
        for verdict in (BETTER, WORSE, UNCLEAR, UNTESTED)
    }
    base = view.config["model"][model]["base"]
    met = [match for match in found if match.test.n_datasets]
    facts = [_standing(view, model)]
    facts += [_against(view, "Against its base model", match) for match in met if match.test.rival == base]
    facts += [
        _against(view, "Against its best rival", match) for match in met[:1] if match.test.rival != base
    ]
    facts.append(
        Fact("What it costs", duration(mean_seconds(view, model)), "for its grid on one split, on one core.")
    )
    explanation = sentences(
        f"It beats {listed(rivals[BETTER], 8)}." if rivals[BETTER] and len(found) > 1 else "",
        f"It loses to {listed(rivals[WORSE], 8)}." if rivals[WORSE] and len(found) > 1 else "",
        too_few(len(found)) if len(view.scored) > 1 and rivals[UNTESTED] else "",
        "A test on one dataset needs both models' predictions: pass stored_baselines=false."
        if len(view.scored) == 1 and rivals[UNTESTED] and method.stored_scores(view)
        else "",
        f"Its base model, {base}, is not in this run." if base and base not in view.models else "",
        f"The models were fitted with {WEIGHTED}." if view.class_weights else "",
    )
    return Answer(_headline(name, found, rivals), facts, explanation=explanation)


def focus_section(view: View, model: str) -> Section:
    items = present(focus_table(view, model), rival_picture(view, model), sensitivity_picture(view, model))
    return Section("focus", f"{view.title(model)} against the rest", items)
