"""Iosifidis, Tefas and Pitas's DropELM paper: its claim that Drop improves each variant, and how its pages open."""

from functools import partial
from statistics import fmean

from elmbench.analysis.statistics import ALPHA, Pair, PairTest, fewest_for_wilcoxon
from elmbench.papers import claims
from elmbench.papers import dropelm_tables as tables
from elmbench.report.canvas import Picture, draw_against_diagonal
from elmbench.report.comparisons import WILCOXON
from elmbench.report.fit_figures import sensitivity
from elmbench.report.parts import Answer, Fact, Ruling, Section
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.report.wording import naming, sentences
from elmbench.wording import counted

STATEMENTS = {  # by the experiments that judge the claim
    "dropelm_uci": "Drop improves each variant, under the paper's protocol",
    "dropelm_faces": "Drop improves each variant, under the paper's protocol",
    "fair": "Drop improves each variant, under the fair protocol",
    "field": "Drop improves each variant and RVFL, under the field's benchmark",
}
PAPER_DATA = {"dropelm_uci": "the UCI sets", "dropelm_faces": "faces"}
FAIR_NOT_RUN = Ruling(STATEMENTS["fair"], "not run", "“make fair” gives this verdict.")
WHY_SCORES_DISAGREE = (
    "Drop can win by one score and lose by the other. The paper reports the candidate that did best on the test "
    "folds. Drop adds two parameters to search, λ and p, so it has many more tries at a lucky score. The corrected "
    "score picks the candidate on some samples and scores it on others, where that luck doesn't carry over."
)


def _planned_pairs(view: View) -> list[Pair]:
    """The pairs are the same whatever else is run, so that adding a model moves no verdict."""
    bases = [*tables.VARIANTS, "rvfl"] if view.config["name"] == "field" else tables.VARIANTS
    return [(f"drop_{base}", base) for base in bases if base in view.models or not view.is_regression]


def _judge(test: PairTest) -> str:
    is_negligible = test.is_tested and test.high < claims.SMALLEST_GAIN
    return claims.verdict(test.significant and test.favours_model, test.significant or is_negligible)


def _totals(tests: list[PairTest]) -> tuple[int, int, int]:
    """Returns Drop's wins, its losses and the number of comparisons, over all pairs and datasets."""
    return sum(t.wins for t in tests), sum(t.losses for t in tests), sum(t.n_datasets for t in tests)


def _rulings(view: View) -> list[Ruling]:
    """Returns the verdict, in a run that has any of the pairs."""
    name, pairs = view.config["name"], _planned_pairs(view)
    if name not in STATEMENTS or not (tests := claims.compare_planned(view, pairs)):
        return []
    fewest = fewest_for_wilcoxon(len(tests))
    wins, losses, total = _totals(tests)
    data = (not view.config["data"] and PAPER_DATA.get(name)) or counted(len(view.datasets), "dataset")
    rule = (
        f"A variant is judged only if it has a p-value, which takes {fewest} datasets here. Its comparison then holds "
        f"if {WILCOXON} of the corrected scores favours Drop at {ALPHA:.0%} after Holm's correction over these rows. "
        "Otherwise it fails if the test favours the base model at that level, or if the 95% interval of the mean "
        f"difference ends below {claims.SMALLEST_GAIN} points."
    )
    summary = [f"By corrected score, Drop wins {wins} and loses {losses} of {counted(total, 'comparison')}."]
    for found, phrase in (("holds", "holds"), ("fails", "fails"), ("inconclusive", "is inconclusive")):
        bases = view.titles(test.rival for test in tests if _judge(test) == found)
        summary.append(naming(f"The claim {phrase} for", bases, len(bases)))
    evidence = [claims.evidence_record(view, test, _judge(test)) for test in tests]
    claim = claims.Claim("drop", f"{STATEMENTS[name]}, on {data}", rule)
    lacks = claims.lacking(view, pairs, tests, fewest)
    return [claim.ruling(evidence, sentences(*summary, tables.departures(view)), lacks)]


def agreement(views: list[View]) -> Answer | None:
    """Says how closely the runs match the published tables, and gives Drop's record by both scores."""
    views = [view for view in views if tables.is_comparable(view)]
    cells = [cell for view in views for cell in tables.beside_ours(view, view.models)]
    if not (distances := tables.distances(cells)):
        return None
    n_close, largest = sum(round(size, 2) <= 1 for size in distances), max(distances)
    text = f"cells lie within one point of the paper's. The largest difference is {largest:.1f} points."
    facts = [Fact("How close", f"{n_close} of {len(distances)}", text)]
    for score, name in {"best_on_test": "best on test", "corrected": "corrected score"}.items():
        tests = [test for view in views for test in claims.compare_planned(view, _planned_pairs(view), score)]
        wins, losses, total = _totals(tests)
        text = f"comparisons with a base model go to Drop by {name}, and {losses} go against it."
        if total:
            facts.append(Fact(f"Drop, {name}", f"{wins} of {total}", text))
    groups: dict[str, list[tuple[float, float]]] = {}
    for model, ours, theirs in cells:
        groups.setdefault("plain ELM" if model == "elm" else "the other models", []).append((theirs, ours))
    draw = partial(draw_against_diagonal, groups, "published accuracy (%)", "our best on test (%)")
    caption = f"Each mark is a cell of the paper's tables. {tables.PLAIN_ELM}"
    departures = dict.fromkeys(map(tables.departures, views))
    return Answer(
        f"Our tables differ from the DropELM paper's by {fmean(distances):.2f} points on average, without plain ELM.",
        facts,
        explanation=sentences(WHY_SCORES_DISAGREE if len(facts) > 1 else "", *departures),
        picture=Picture("ours_against_published", caption, draw),
    )


def add_to(report: Report) -> None:
    """Adds the claim, and puts the paper's tables in the place of the table of best-on-test scores."""
    view = report.view
    if not view.focus:  # a page about one model carries no verdict on Drop
        report.rulings += _rulings(view)
    if own := list(tables.accuracy_tables(view)):
        figure = sensitivity(view, "drop_relm", "sensitivity_drop") if len(view.scored) > 1 else None
        report.sections = [section for section in report.sections if section.anchor != "best-on-test"]
        report.add(Section("published", "Ours against published", *tables.published_tables(view)), leads=True)
        own += tables.quoted_tables(view)
        report.add(Section("paper", "The paper's tables", *own, figure), leads=True)
        report.advice = agreement([view])
