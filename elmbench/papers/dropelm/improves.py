"""The paper's main claim, that Drop improves each variant, and why two scores can disagree on it."""

from elmbench.analysis.statistics import ALPHA, Comparison, Pair, fewest_for_wilcoxon
from elmbench.papers.claims import (
    SMALLEST_GAIN,
    Claim,
    Verdict,
    compare_planned,
    evidence_record,
    lacking,
    verdict,
)
from elmbench.papers.dropelm.published import VARIANTS, departures
from elmbench.report.parts import Fact, Ruling
from elmbench.report.tables.comparisons import WILCOXON
from elmbench.report.view import View
from elmbench.report.wording import counted, listed, sentences

PROTOCOLS = {  # of the experiments that judge the claim
    "dropelm_uci": "under the paper's protocol",
    "dropelm_faces": "under the paper's protocol",
    "fair": "under the fair protocol",
    "field": "under the field's benchmark",
}
WHY_SCORES_DISAGREE = (
    "Drop can win by one score and lose by the other. The paper reports the grid point that did best on the test "
    "folds. Drop adds two parameters to search, λ and p, so it has many more tries at a lucky score. The corrected "
    "score picks the point on some samples and scores it on others, where that luck doesn't carry over."
)


def _planned_pairs(view: View) -> list[Pair]:
    """The same pairs whatever else is run, so that adding a model moves no verdict."""
    bases = [*VARIANTS, "rvfl"] if view.config["name"] == "field" else VARIANTS
    return [(f"drop_{base}", base) for base in bases if base in view.models or not view.is_regression]


def _judge(test: Comparison) -> Verdict:
    is_negligible = test.is_tested and test.high < SMALLEST_GAIN
    return verdict(test.significant and test.favours_model, test.significant or is_negligible)


def _statement(view: View) -> str:
    name = view.config["name"]
    own_data = {"dropelm_uci": "the UCI sets", "dropelm_faces": "faces"}.get(name)
    data = own_data if own_data and not view.config["data"] else counted(len(view.datasets), "dataset")
    return f"Drop improves each variant{' and RVFL' if name == 'field' else ''}, {PROTOCOLS[name]}, on {data}"


def improvement_rulings(view: View) -> list[Ruling]:
    """The verdict, in a run that has any of the pairs."""
    tests, missing = compare_planned(view, _planned_pairs(view))
    if view.config["name"] not in PROTOCOLS or not tests:
        return []
    fewest = fewest_for_wilcoxon(len(tests))
    claim = Claim(
        "drop",
        _statement(view),
        f"A variant is judged only if it has a p-value, which takes {fewest} datasets here. Its comparison then holds "
        f"if {WILCOXON} of the corrected scores favours Drop at {ALPHA:.0%} after Holm's correction over these rows. "
        "Otherwise it fails if the test favours the base model at that level, or if the 95% interval of the mean "
        f"difference ends below {SMALLEST_GAIN} points.",
    )
    summary = []
    if total := sum(test.n_datasets for test in tests):
        wins, losses = sum(test.wins for test in tests), sum(test.losses for test in tests)
        summary.append(
            f"By corrected score, Drop wins {wins} and loses {losses} of {counted(total, 'comparison')}."
        )
    for found, phrase in (("holds", "holds"), ("fails", "fails"), ("inconclusive", "is inconclusive")):
        if bases := [view.title(test.rival) for test in tests if _judge(test) == found]:
            summary.append(f"The claim {phrase} for {listed(bases, len(bases))}.")
    evidence = [evidence_record(view, test, _judge(test)) for test in tests]
    return [claim.ruling(evidence, sentences(*summary, *departures(view)), lacking(missing, tests, fewest))]


def records_by_both_scores(views: list[View]) -> list[Fact]:
    """Drop's wins and losses against its base models, by the paper's score and by the corrected one."""
    facts = []
    for score, name in {"best_on_test": "best on test", "corrected": "the corrected score"}.items():
        tests = [test for view in views for test in compare_planned(view, _planned_pairs(view), score)[0]]
        if total := sum(test.n_datasets for test in tests):
            losses = sum(test.losses for test in tests)
            text = f"comparisons with a base model go to Drop by {name}, and {losses} go against it."
            wins, heading = sum(test.wins for test in tests), f"Drop, {score.replace('_', ' ')}"
            facts.append(Fact(heading, f"{wins} of {total}", text))
    return facts
