"""Sentences on how a run's scores came about: the data as read, the splits, the units and what was stored."""

from elmbench.analysis.results import CaseInfo
from elmbench.report.view import View
from elmbench.report.wording import CORRECTED, naming, sentences
from elmbench.wording import counted

HELD_OUT_PROTOCOLS = ("given", "order")
HELD_OUT = (
    "Under a given split or a time order, the corrected score is the score on the test rows, of a candidate "
    "that was chosen without them."
)
UNITS = {
    "r2": "R², where 1 is perfect",
    "rmse": "RMSE in the target's unit, where lower is better",
    "mae": "MAE in the target's unit, where lower is better",
}


def protocol(view: View, case: str | None = None) -> str:
    """Returns a phrase on how the rows of one case, or of them all, were split."""
    infos = [view.cases[case]] if case else view.datasets.values()
    repeats = {info.repeats for info in infos if info.protocol not in HELD_OUT_PROTOCOLS} or {1}
    span = f"{min(repeats)} to " if len(repeats) > 1 else ""
    is_cut = any(info.protocol == "folds" and 0 < info.n_test < info.n_rows for info in infos)
    extent = "stopped once enough rows were tested" if is_cut else span + counted(max(repeats), "repeat")
    phrases = {
        "given": "the given split into training and test rows",
        "order": "trained on the past and tested on what follows",
        "per_class": f"{span}{counted(max(repeats), 'random split')} of each size",
        "folds": f"{view.config['cv']['folds']}-fold cross-validation, {extent}",
    }
    return "; or ".join(dict.fromkeys(phrases[info.protocol] for info in infos))


def measured(view: View, case: str | None = None) -> str:
    """Returns a sentence that names the metric with its unit, and the protocol."""
    text = UNITS.get(view.config["metric"], f"{view.metric} in percent")
    return text[0].upper() + text[1:] + (f" ({protocol(view, case)})" if view.datasets else "") + "."


def corrected_meaning(view: View) -> str:
    held_out = {info.protocol in HELD_OUT_PROTOCOLS for info in view.datasets.values()}
    return sentences(CORRECTED if False in held_out else "", HELD_OUT if True in held_out else "")


def spread_meaning(view: View) -> str:
    """Says what follows ±. With a single repeat there is no spread, and nothing is said of one."""
    text = "After ± stands the standard deviation of the best candidate's score over repeats."
    return text if view.results.summary["std"].notna().any() else ""


def point_meaning(view: View) -> str:
    """Says what a difference between two models is counted in, where that isn't percent."""
    if view.sign < 0:
        return f"A point is a fall in {view.metric} by 1% of the error that always predicting the mean makes."
    return "A point is a hundredth of R²." if view.is_regression else ""


def as_read(info: CaseInfo) -> str:
    """Names the label, the groups, the order and the dropped columns of a dataset."""
    openings = "The label is", "Rows are grouped by", "Rows are ordered by"
    roles = zip(openings, (info.label, info.groups, info.order), strict=True)
    dropped = naming("Dropped columns:", [f"“{name}”" for name in info.dropped], 30)
    return sentences(*(f"{role} “{name}”." for role, name in roles if name), dropped)


def stored_scores(view: View) -> str:
    """Says which scores came from the shipped baselines or from earlier runs."""
    kinds = {(row.model, row.stored == 1) for row in view.rows.values()}
    stored, fitted = ([model for model in view.models if (model, kind) in kinds] for kind in (True, False))
    text = sentences(
        naming("Stored scores and times stand in for", view.titles(stored), 100),
        "The column “stored” of summary.csv marks them, and stored_baselines=false recomputes them.",
        naming("This run fitted", view.titles(fitted), 100),
    )
    return text if stored else ""


def left_out(view: View) -> str:
    """Names the models that were not run on a numeric target, since they need classes."""
    models = [
        model
        for model, config in view.config["model"].items()
        for case in (view.scored if view.is_regression else ())
        if not config["regressor"]
        and (case, model) not in view.rows
        and view.cases[case].dataset in (config["only_on"] or view.datasets)
    ]
    return naming("Left out of regression, since they need classes:", view.titles(dict.fromkeys(models)), 100)
