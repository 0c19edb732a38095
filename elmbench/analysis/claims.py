"""The papers' claims, each judged on a run's results by a fixed rule."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from elmbench.analysis.published import VARIANTS
from elmbench.analysis.results import Results
from elmbench.analysis.statistics import (
    ALPHA,
    FEWEST_FOR_INTERVAL,
    Gain,
    PairTest,
    compare_drop_pairs,
    drop_pairs,
    fewest_for_wilcoxon,
    gain,
)

Verdict = Literal["holds", "fails", "inconclusive"]

SMALLEST_GAIN = 0.1  # points; a mean gain known to be smaller is no improvement
SAME_WITHIN = 0.5  # points; two models this close on average are as good as each other
SMALL_OVERHEAD = 0.1  # of the base model's time
ENOUGH_MASKS = 100
MASK_METHODS = ("dropout", "dropconnect")
CLOSED_FORM = "drop_relm"  # the limit of the models with finite masks
DROP_PROTOCOLS = {
    "dropelm_uci": "under the paper's protocol, on the UCI sets",
    "dropelm_faces": "under the paper's protocol, on faces",
    "fair": "under the fair protocol",
}


@dataclass(frozen=True)
class Overhead:
    """A Drop model's time for one fit over that of its base model, less one."""

    case: str
    model: str
    median: float
    least: float  # its fastest run against the base model's slowest


@dataclass(frozen=True)
class Finding:
    """One of the comparisons that a claim rests on."""

    evidence: PairTest | Gain | Overhead
    verdict: Verdict


@dataclass(frozen=True)
class Claim:
    statement: str
    rule: str
    findings: list[Finding]
    lacks: str = ""  # what the run would need for the claim to hold

    @property
    def verdict(self) -> Verdict:
        """One failed comparison refutes a claim. It holds only if the run has them all and all hold."""
        verdicts = {finding.verdict for finding in self.findings}
        if "fails" in verdicts:
            return "fails"
        return "holds" if verdicts == {"holds"} and not self.lacks else "inconclusive"


def _verdict(holds: bool, fails: bool) -> Verdict:
    return "holds" if holds else "fails" if fails else "inconclusive"


def _lacks(missing: Iterable[str], gains: Iterable[Gain] = (), fewest: int = FEWEST_FOR_INTERVAL) -> str:
    if names := ", ".join(missing):
        return f"The run has no result for {names}."
    if (count := min((pair.n_datasets for pair in gains), default=fewest)) < fewest:
        return f"Too few datasets to conclude anything: the test needs {fewest} and has {count}."
    return ""


def _drop_improves(results: Results, protocol: str) -> Claim:
    tests = compare_drop_pairs(results)
    findings = []
    for test in tests:
        negligible = not math.isnan(test.p) and test.gain.high < SMALLEST_GAIN
        verdict = _verdict(test.significant and test.favours_model, test.significant or negligible)
        findings.append(Finding(test, verdict))
    missing = [f"drop_{name}" for name in VARIANTS if (f"drop_{name}", name) not in drop_pairs(results)]
    return Claim(
        f"Drop improves each variant, {protocol}",
        "For a variant, the claim holds if Wilcoxon's two-sided test of the corrected scores across datasets "
        f"favours Drop at {ALPHA:.0%} after Holm's correction. Otherwise it fails if the test favours the "
        f"base model, or if the 95% interval of the mean gain ends below {SMALLEST_GAIN} points.",
        findings,
        _lacks(missing, (test.gain for test in tests), fewest_for_wilcoxon(max(len(tests), 1))),
    )


def _drop_is_cheap(results: Results) -> Claim:
    times = {(row.case, row.model): row for row in results.timings.itertuples()}
    findings, timed = [], set()
    for case in results.cases:
        for model, base in drop_pairs(results):
            if base != "elm" and (drop := times.get((case, model))) and (plain := times.get((case, base))):
                cost = Overhead(
                    case, model, drop.seconds / plain.seconds - 1, drop.fastest / plain.slowest - 1
                )
                findings.append(
                    Finding(cost, _verdict(cost.median <= SMALL_OVERHEAD, cost.least > SMALL_OVERHEAD))
                )
                timed.add(base)
    return Claim(
        "Drop costs almost nothing",
        f"For a variant and a dataset, the claim holds if Drop adds at most {SMALL_OVERHEAD:.0%} to the "
        "median time of one fit. It fails if even Drop's fastest run adds more than that to the base "
        "model's slowest. Plain ELM is left out, since its Drop version has another solver. The larger "
        "grid that Drop brings is not counted.",
        findings,
        _lacks(f"drop_{name}" for name in VARIANTS if name != "elm" and name not in timed),
    )


def mask_models(results: Results) -> dict[str, dict[int, str]]:
    """The run's models with finite masks, by method and then by rising number of masks."""
    found = [
        (model["params"]["method"], model["params"]["n_masks"], name)
        for name, model in results.config["model"].items()
        if model["kind"] == "masks"
    ]
    return {method: {n: name for own, n, name in sorted(found) if own == method} for method in MASK_METHODS}


def _gains(results: Results, pairs: list[tuple[str, str]]) -> tuple[list[Gain], str]:
    """The gain of each pair that the run has, and what it lacks to judge them all."""
    models = results.config["model"]
    gains = [gain(results, model, base) for model, base in pairs if model in models and base in models]
    return gains, _lacks(dict.fromkeys(name for pair in pairs for name in pair if name not in models), gains)


def _enough_masks(results: Results) -> Claim:
    gains, lacks = _gains(results, [(f"{method}_{ENOUGH_MASKS}", CLOSED_FORM) for method in MASK_METHODS])
    return Claim(
        f"{ENOUGH_MASKS} masks are as good as the limit",
        "For each method, take its corrected score minus the closed form's, and the 95% interval of the mean "
        f"across datasets. The claim holds if the interval lies above −{SAME_WITHIN} points, and fails if it "
        "lies below.",
        [Finding(pair, _verdict(pair.low > -SAME_WITHIN, pair.high < -SAME_WITHIN)) for pair in gains],
        lacks,
    )


def _methods_agree(results: Results) -> Claim:
    dropout, dropconnect = mask_models(results).values()
    most = max(dropout.keys() & dropconnect.keys(), default=ENOUGH_MASKS)
    pair = (dropout.get(most, f"dropout_{most}"), dropconnect.get(most, f"dropconnect_{most}"))
    gains, lacks = _gains(results, [pair])
    margin = SAME_WITHIN
    return Claim(
        "Dropout and DropConnect agree",
        "At the largest number of masks that both were run with, take the difference of their corrected "
        "scores, and the 95% interval of its mean across datasets. The claim holds if the interval lies "
        f"within ±{margin} points, and fails if it lies wholly outside.",
        [
            Finding(g, _verdict(-margin < g.low and g.high < margin, g.low > margin or g.high < -margin))
            for g in gains
        ],
        lacks,
    )


def _oelm_beats_elm(results: Results) -> Claim:
    gains, lacks = _gains(results, [("oelm", "oelm_ridge")])
    return Claim(
        "OELM beats ELM on few samples",
        "Take OELM's corrected score minus that of tuned ridge ELM on the same layer, averaged over each "
        "dataset's split sizes and scalings. The claim holds if the 95% interval of the mean across datasets "
        f"lies above zero. Otherwise it fails if the interval ends below {SMALLEST_GAIN} points.",
        [Finding(pair, _verdict(pair.low > 0, pair.high < SMALLEST_GAIN)) for pair in gains],
        lacks,
    )


def judge(results: Results) -> list[Claim]:
    """The claims that the run's experiment was set up to test. None for a user's own study."""
    name = results.config["name"]
    if results.config["timing"]:
        return [_drop_is_cheap(results)]
    if name in DROP_PROTOCOLS:
        return [_drop_improves(results, DROP_PROTOCOLS[name])]
    if name == "masks":
        return [_enough_masks(results), _methods_agree(results)]
    return [_oelm_beats_elm(results)] if name == "oelm" else []
