"""A paper's claim, judged on a run's results by a fixed rule that the report prints."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from elmbench.analysis.statistics import FEWEST_FOR_INTERVAL, Comparison, Pair, compare_pairs
from elmbench.report.parts import Ruling
from elmbench.report.tables.comparisons import TOO_FEW, comparison_columns, pair_title
from elmbench.report.tables.table import Column, Record, from_records
from elmbench.report.view import View
from elmbench.report.wording import counted, points, sentences

Verdict = Literal["holds", "fails", "inconclusive"]

SMALLEST_GAIN = 0.1  # points; a mean gain known to be smaller is no improvement
VERDICT = Column("Verdict", words=True)
WHOLE_CLAIM = (
    "Any other comparison is inconclusive. The claim fails if one comparison fails, and holds if the run has "
    "them all and all hold."
)


def verdict(holds: bool, fails: bool) -> Verdict:
    return "holds" if holds else "fails" if fails else "inconclusive"


@dataclass(frozen=True)
class Claim:
    name: str  # of its table's files
    statement: str
    rule: str  # for one comparison

    def ruling(self, evidence: list[Record], summary: str, lacks: str) -> Ruling:
        """`evidence` has a record with a `VERDICT` for each comparison, and `lacks` says what the run is without."""
        verdicts = [record[VERDICT] for record in evidence]
        whole = verdict(set(verdicts) == {"holds"} and not lacks, "fails" in verdicts)
        table = from_records(
            f"claim_{self.name}", "The verdicts and their rule", f"{self.rule} {WHOLE_CLAIM}", evidence
        )
        return Ruling(self.statement, whole, sentences(summary, lacks), table if evidence else None)


def lacking(
    missing: Iterable[str], tests: Iterable[Comparison] = (), fewest: int = FEWEST_FOR_INTERVAL
) -> str:
    """What a run would need for a claim to hold: models, or more datasets."""
    if names := ", ".join(dict.fromkeys(missing)):
        return f"The run has no result for {names}."
    if (count := min((test.n_datasets for test in tests), default=fewest)) < fewest:
        return f"{TOO_FEW}: the test needs {fewest} and has {count}."
    return ""


def compare_planned(
    view: View, pairs: list[Pair], score: str = "corrected"
) -> tuple[list[Comparison], list[str]]:
    """The comparisons of the pairs that the run has, and the models that it lacks for the others."""
    missing = [model for pair in pairs for model in pair if model not in view.models]
    return compare_pairs(
        view.results, [pair for pair in pairs if not set(pair) & set(missing)], score
    ), missing


def evidence_record(view: View, test: Comparison, found: Verdict) -> Record:
    return {
        Column("Comparison", words=True): pair_title(view, test),
        VERDICT: found,
        **comparison_columns(test),
    }


def rule_by_interval(
    view: View, claim: Claim, pairs: list[Pair], judge: Callable[[float, float], Verdict]
) -> Ruling:
    """A claim that `judge` decides from the ends of the 95% interval of each pair's mean difference."""
    tests, missing = compare_planned(view, pairs)
    no_test: Record = {Column("Wilcoxon p"): "", Column("Holm p"): ""}
    evidence = [evidence_record(view, test, judge(test.low, test.high)) | no_test for test in tests]
    summary = [
        f"{view.title(test.model)} minus {view.title(test.rival)}: {points.signed(test.mean)} points on average "
        f"over {counted(test.n_datasets, 'dataset')}"
        + (
            f" (95% interval {points.signed(test.low)} to {points.signed(test.high)})"
            if not math.isnan(test.low)
            else ""
        )
        + "."
        for test in tests
        if test.n_datasets
    ]
    claim = Claim(
        claim.name, claim.statement, f"{claim.rule} The interval needs {FEWEST_FOR_INTERVAL} datasets."
    )
    return claim.ruling(evidence, sentences(*summary), lacking(missing, tests))
