"""A paper's claim, judged on a run's results by a fixed rule that the report prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from elmbench.analysis.statistics import FEWEST_FOR_INTERVAL, Pair, PairTest, compare_pairs
from elmbench.report.comparisons import TOO_FEW, pair_record, pair_title
from elmbench.report.parts import Record, Ruling, Table, filled
from elmbench.report.view import View
from elmbench.report.wording import naming, sentences
from elmbench.wording import counted

SMALLEST_GAIN = 0.1  # points; a mean gain known to be smaller is no improvement
NO_RESULT = "The run has no result for"
WHOLE_CLAIM = (
    "Any other comparison is inconclusive. The claim fails if one comparison fails, and holds if the run has "
    "them all and all hold."
)


def verdict(holds: bool, fails: bool) -> str:
    return "holds" if holds else "fails" if fails else "inconclusive"


@dataclass(frozen=True)
class Claim:
    name: str  # of its table's files
    statement: str
    rule: str  # for one comparison

    def ruling(self, evidence: Sequence[Record], summary: str, lacks: str) -> Ruling:
        """`evidence` has a record with a verdict for each comparison, and `lacks` says what the run is without."""
        verdicts = {record["Verdict"] for record in evidence}
        whole = verdict(verdicts == {"holds"} and not lacks, "fails" in verdicts)
        caption = f"{self.rule} {WHOLE_CLAIM}"
        table = Table(f"claim_{self.name}", "The verdicts and their rule", caption, *filled(evidence))
        return Ruling(self.statement, whole, sentences(summary, lacks), table if evidence else None)


def lacking(view: View, pairs: list[Pair], tests: list[PairTest], fewest: int = FEWEST_FOR_INTERVAL) -> str:
    """Says what a run would need for a claim on these pairs to hold: models, or more datasets."""
    missing = dict.fromkeys(model for pair in pairs for model in pair if model not in view.models)
    count = min((test.n_datasets for test in tests), default=fewest)
    datasets = f"{TOO_FEW}: the test needs {fewest} and has {count}." if count < fewest else ""
    return naming(NO_RESULT, list(missing), 100) or datasets


def compare_planned(view: View, pairs: list[Pair], score: str = "corrected") -> list[PairTest]:
    """Returns the tests of the pairs that the run has."""
    return compare_pairs(view.results, [pair for pair in pairs if {*pair} <= {*view.models}], score)


def evidence_record(view: View, test: PairTest, found: str) -> Record:
    return {"Comparison": pair_title(view, test), "Verdict": found, **pair_record(test)}


def rule_by_interval(
    view: View, claim: Claim, pairs: list[Pair], judge: Callable[[float, float], str]
) -> Ruling:
    """Rules on a claim that `judge` decides from the ends of the 95% interval of each pair's mean difference."""
    tests = compare_planned(view, pairs)
    no_test = {"Wilcoxon p": "", "Holm p": ""}
    evidence = [{**evidence_record(view, test, judge(test.low, test.high)), **no_test} for test in tests]
    summary = [
        sentences(f"{row['Comparison']}: {row['Mean difference']}", str(row["95% interval"]))
        + f" points on average over {counted(test.n_datasets, 'dataset')}."
        for test, row in zip(tests, evidence, strict=True)
        if test.n_datasets
    ]
    return claim.ruling(evidence, sentences(*summary), lacking(view, pairs, tests))
