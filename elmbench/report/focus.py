"""One model against the rest: the verdict that leads the report, and its table."""

from elmbench.analysis.statistics import ALPHA, PairTest, planned_rivals, rank_models
from elmbench.report import method
from elmbench.report.answer import cost, expected_score, lacking_cases
from elmbench.report.comparisons import (
    comparison_remarks,
    differences_caption,
    other_settings,
    pair_record,
    too_few,
)
from elmbench.report.parts import Answer, Fact, Record, Table
from elmbench.report.view import View
from elmbench.report.whole_field import BEST_RANDOM, Match, WholeField
from elmbench.report.wording import in_prose, naming, p_value, sentences
from elmbench.wording import counted

BETTER, WORSE, UNCLEAR, UNTESTED = "better", "worse", "no clear difference", "not tested"
VERBS = {BETTER: "beats", WORSE: "loses to", UNCLEAR: "can't be told from", UNTESTED: "is not tested against"}


def _record(view: View, test: PairTest) -> Record:
    """Returns a rival's row. On one dataset there is no test, so the paired bootstrap interval decides."""
    record = {"Rival": view.title(test.rival), **pair_record(test)}
    is_tested, differs, is_better = test.is_tested, test.significant, test.favours_model
    if len(view.scored) == 1 and test.n_datasets:
        case, rows = view.scored[0], view.finished(view.scored[0])
        is_tested = (case, test.model, test.rival) in view.pairs
        planned = planned_rivals(view.results, test.model)
        to_beat = planned if test.rival in planned[:1] else [test.rival]  # the base counts with its control
        is_better = all(view.is_ahead(case, test.model, rival) for rival in to_beat)
        differs = is_better or view.is_ahead(case, test.rival, test.model)
        gap = rows[test.model].corrected - rows[test.rival].corrected
        record["Mean difference"] = view.number(case).signed(gap)
        record["95% interval"] = view.difference(case, test.model, test.rival)[1]
    verdict = (BETTER if is_better else WORSE) if differs else UNCLEAR if is_tested else UNTESTED
    return record | {"Verdict": verdict}


def _tests(view: View, model: str) -> list[PairTest]:
    """Sets the model against each rival, the best-ranked rival first."""
    ranking = rank_models(view.results)
    rivals = dict.fromkeys([*ranking.ranks.index, *view.models])
    return [ranking.tests[model, rival] for rival in rivals if rival != model]


def focus_table(field: WholeField, standing: str) -> Table | None:
    """Empty columns stay, so that programs find the same columns in every focus.csv."""
    view, model = field.view, str(field.model)
    name, tests = view.title(model), _tests(view, model)
    records = [_record(view, test) for test in tests]
    if (match := field.best_random) and match.view is not view:
        record = _record(match.view, match.test)
        records.append({**record, "Rival": f"{record['Rival']} (stored)"})
    if not records:
        return None
    caption = f"{differences_caption(view)} A verdict needs a Holm p below {ALPHA}."
    remarks = comparison_remarks(view, tests) if len(view.scored) > 1 else []
    if len(view.scored) == 1:
        caption = (
            f"{name} minus each rival. {method.measured(view)} The interval is that of the difference on the same "
            "bootstrap resamples, and is not adjusted for the number of rivals. The verdict says if it excludes zero."
        )
    rows = [record.values() for record in records]
    caption, remarks = sentences(caption, standing), [other_settings(view, model), *remarks]
    return Table("focus", f"{name} against each rival", caption, list(records[0]), rows, remarks)


def _standing(view: View, model: str) -> Fact:
    if len(view.scored) == 1:
        return expected_score(view, view.rows[view.scored[0], model])
    ranks = rank_models(view.results).ranks
    gaps = lacking_cases(view, model)
    if model not in ranks:
        return Fact("Where it stands", "Not ranked", gaps)
    leader = f"{view.title(ranks.index[0])} leads with {ranks.iloc[0]:.1f}."
    text = f"is its place in this run, by its mean rank of {ranks[model]:.1f}."
    text = sentences(text, leader if ranks.iloc[0] < ranks[model] else "", gaps)
    return Fact("Where it stands", _place(view, model), text)


def _against(view: View, heading: str, test: PairTest, best_random: Match | None) -> Fact:
    record = _record(view, test)
    rival = (
        f"{record['Rival']}, {BEST_RANDOM}" if best_random and test is best_random.test else record["Rival"]
    )
    is_alone, planned = len(view.scored) == 1, planned_rivals(view.results, test.model)
    how = "" if test.rival in planned else ", with Holm's correction"
    if test.rival in planned[:-1] and test.favours_model:
        how = ", counting the control too"
    text = sentences(
        f"{f'in {view.metric}' if is_alone else 'points on average'} against {rival}.",
        f"The 95% interval is {record['95% interval']}." if record["95% interval"] else "",
        "" if is_alone else f"It wins {test.wins}, ties {test.ties} and loses {test.losses} of the datasets.",
        f"Its p is {p_value(test.p_holm)}{how}." if test.is_tested else "",
        f"Verdict: {record['Verdict']}.",
    )
    return Fact(heading, str(record["Mean difference"]), text)


def _place(view: View, model: str) -> str:
    ranks = rank_models(view.results).ranks
    return f"{1 + (ranks < ranks[model]).sum()} of {len(ranks)}"


def field_facts(field: WholeField) -> list[Fact]:
    """Gives the model's place among all stored models, and its result against the best on a random layer."""
    view, model = field.beside, field.model
    if not (view and model):
        return []
    ranks = rank_models(view.results).ranks
    leader = f"{view.title(ranks.index[0])} leads." if ranks.iloc[0] < ranks[model] else ""
    text = f"is its place among all stored models, by mean rank on {counted(len(view.datasets), 'dataset')}."
    facts = [Fact("In the whole field", _place(view, model), sentences(text, leader))]
    if match := field.best_random:
        facts.append(_against(match.view, "Against the best on a random layer", match.test, match))
    return facts


def field_standing(field: WholeField) -> str:
    """Returns what `field_facts` has as a paragraph, for under a table. A part of a run recalls the whole."""
    lines = [field.caveat()]
    if field.beside and field.model:
        place = f"In the whole field of stored models, {field.view.title(field.model)} ranks"
        lines.insert(0, f"{place} {_place(field.beside, field.model)}.")
    if match := field.best_random:
        record, test = _record(match.view, match.test), match.test
        lines.insert(
            1,
            f"Against {record['Rival']}, {BEST_RANDOM}, it wins {test.wins}, ties {test.ties} and loses "
            f"{test.losses}, with a mean difference of {record['Mean difference']}: {record['Verdict']}.",
        )
    return sentences(*lines, _on_whole_run(field))


def _on_whole_run(field: WholeField) -> str:
    if not (field.whole and field.view.focus):
        return ""
    whole = WholeField(field.whole)
    answer = focus_answer(whole)
    size = f"{counted(len(field.whole.models), 'model')} on {counted(len(field.whole.datasets), 'dataset')}"
    return (
        sentences(f"In the whole run of {size}: {answer.headline}", field_standing(whole)) if answer else ""
    )


def _short_of_field(field: WholeField, base: str | None, tests: list[PairTest]) -> str:
    """Says that the model doesn't beat the best on a random layer, where its wins might suggest that it does."""
    view, match = field.view, field.best_random
    if not match or (record := _record(match.view, match.test))["Verdict"] == BETTER:
        return ""
    rival = f"{record['Rival']}, {BEST_RANDOM}"
    if base and any(test.rival == base and _record(view, test)["Verdict"] == BETTER for test in tests):
        denial = VERBS[UNTESTED] if record["Verdict"] == UNTESTED else "not"
        return f"It beats its base, {view.title(base)}, but {denial} {rival}."
    verb = VERBS[WORSE] if record["Verdict"] == WORSE else "is not shown to beat"
    return "" if match.view is view else f"It {verb} {rival}."


def _headline(name: str, rivals: dict[str, list[str]], tests: list[PairTest]) -> str:
    """`rivals` holds the titles of the rivals under each verdict."""
    if not tests:
        return f"{name} has no rival in this run."
    if len(rivals[UNTESTED]) == len(tests):
        ahead = f"{sum(test.mean > 0 for test in tests)} of {counted(len(tests), 'rival')}"
        return f"{name} scores better than {ahead}, but that can't be tested here."
    clauses = [
        f"{VERBS[verdict]} {titles[0] if len(titles) == 1 else counted(len(titles), 'rival')}"
        for verdict, titles in rivals.items()
        if titles
    ]
    return f"{name} {in_prose(clauses)}."


def _comparisons(
    field: WholeField, base: str | None, tests: list[PairTest], control: list[PairTest]
) -> list[Fact]:
    """Gives the comparisons with the base, the control and the best rival, where they share a dataset."""
    met = [test for test in tests if test.n_datasets]
    shown = [("Against its base model", test) for test in met if test.rival == base]
    shown += [("Against its control", test) for test in control if test.n_datasets]
    shown += [("Against its best rival", test) for test in met[:1] if test.rival != base]
    return [_against(field.view, heading, test, field.best_random) for heading, test in shown]


def _explanation(view: View, base: str | None, rivals: dict[str, list[str]], has_control: bool) -> str:
    """Names the rivals that the headline only counts, and says what the verdicts rest on."""
    lines = [
        naming(f"It {VERBS[verdict]}", rivals[verdict], 8)
        for verdict in (BETTER, WORSE)
        if rivals[verdict][1:]
    ]
    if has_control:
        lines.append("The control is the base with this model's values. To beat its base, it must beat both.")
    if rivals[UNTESTED] and len(view.scored) > 1:
        lines.append(too_few(sum(map(len, rivals.values()))))
    elif rivals[UNTESTED] and method.stored_scores(view):
        lines.append("A test on one dataset needs both models' predictions: pass stored_baselines=false.")
    if base and base not in view.models:
        lines.append(f"Its base model, {base}, is not in this run.")
    return sentences(*lines)


def _standings(field: WholeField, model: str) -> list[Fact]:
    """Gives the model's place in the whole field, and its place in the run where that says more."""
    facts, in_run = field_facts(field), _standing(field.view, model)
    is_same = facts and facts[0].figure == in_run.figure and not lacking_cases(field.view, model)
    return facts if is_same else [*facts, in_run]


def _ablations(view: View, model: str) -> str:
    """Says if the model is its base at other settings, and which others are the model at other settings."""
    related = [other for other in view.models if model in (other, view.config["model"][other]["base"])]
    return sentences(*(other_settings(view, other) for other in related))


def focus_answer(field: WholeField) -> Answer | None:
    """Returns the verdict on the field's model, against its `base`, its rivals and the stored models."""
    view, model = field.view, str(field.model)
    name, tests = view.title(model), _tests(view, model)
    base = view.config["model"][model]["base"]
    if not any(model in view.finished(case) for case in view.scored):
        return Answer(f"{name} has no score.", warning=True)
    if not tests and not field.beside:
        return None
    control = [test for test in tests if test.rival == view.results.control_of(model)]
    tests = [test for test in tests if test not in control] or control  # a control is no rival
    rivals: dict[str, list[str]] = {verdict: [] for verdict in VERBS}
    for test in tests:
        rivals[str(_record(view, test)["Verdict"])].append(view.title(test.rival))
    facts = [*_standings(field, model), *_comparisons(field, base, tests, control)]
    facts = list({fact.text: fact for fact in facts}.values())  # its base may be the best on a random layer
    explanation = sentences(
        _ablations(view, model),
        _explanation(view, base, rivals, has_control=bool(control)),
        field.caveat(),
        _on_whole_run(field),
    )
    headline = sentences(_headline(name, rivals, tests), _short_of_field(field, base, tests))
    return Answer(headline, [*facts, cost(view, model, [])], explanation=explanation)
