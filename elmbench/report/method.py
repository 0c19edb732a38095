"""Sentences on how a run's scores came about: the data as read, the splits, the units and what was stored."""

from collections import Counter
from collections.abc import Iterable

from elmbench.analysis.results import CaseInfo
from elmbench.report.view import View
from elmbench.report.wording import CORRECTED, HELD_OUT, counted, listed, sentences

HELD_OUT_PROTOCOLS = ("given", "order")
UNITS = {
    "r2": "R², where 1 is perfect",
    "rmse": "RMSE in the target's unit, where lower is better",
    "mae": "MAE in the target's unit, where lower is better",
}


def _infos(view: View, case: str | None) -> list[CaseInfo]:
    return [view.cases[case]] if case else list(view.datasets.values())


def _span(numbers: Iterable[int], noun: str) -> str:
    fewest, *others = sorted(set(numbers))
    return f"{fewest} to {counted(others[-1], noun)}" if others else counted(fewest, noun)


def protocol(view: View, case: str | None = None) -> str:
    """How the rows of one case, or of them all, were split."""
    infos, phrases = _infos(view, case), []
    for name in dict.fromkeys(info.protocol for info in infos):
        repeats = [info.repeats for info in infos if info.protocol == name]
        phrases.append(
            {
                "given": "the given split into training and test rows",
                "order": "trained on the past and tested on what follows",
                "per_class": f"{_span(repeats, 'random split')} of each size",
                "folds": f"{view.config['cv']['folds']}-fold cross-validation, {_span(repeats, 'repeat')}",
            }[name]
        )
    return "; or ".join(phrases)


def measured(view: View, case: str | None = None) -> str:
    """A sentence that names the metric with its unit, and the protocol."""
    text = UNITS.get(view.config["metric"], f"{view.metric} in percent")
    return text[0].upper() + text[1:] + (f" ({protocol(view, case)})" if view.datasets else "") + "."


def corrected_meaning(view: View, case: str | None = None) -> str:
    held_out = {info.protocol in HELD_OUT_PROTOCOLS for info in _infos(view, case)}
    if len(held_out) == 2:
        return f"{CORRECTED} Under a given split or a time order, t{HELD_OUT[1:]}"
    return HELD_OUT if True in held_out else CORRECTED


def spread_meaning(view: View, case: str | None = None) -> str:
    """What follows ±. With a single repeat there is no spread, and nothing is said of one."""
    cases = [case] if case else view.scored
    has_spread = {row.std >= 0 for own in cases for row in view.finished(own).values()}
    if True not in has_spread:
        return ""
    where = ", where there are several" if False in has_spread else ""
    return f"After ± stands the standard deviation of the best grid point's score over repeats{where}."


def point_meaning(view: View) -> str:
    """What a difference between two models is counted in."""
    if view.sign < 0:
        return f"A point is a fall in {view.metric} by 1% of the error that always predicting the mean makes."
    return "A point is a hundredth of R²." if view.is_regression else ""


def as_read(info: CaseInfo) -> str:
    """The label, the groups and the dropped columns of a dataset."""
    return sentences(
        f"The label is “{info.label}”." if info.label else "",
        f"Rows are grouped by “{info.groups}”." if info.groups else "",
        f"Rows are ordered by “{info.order}”." if info.order else "",
        f"Dropped columns: {listed([f'“{name}”' for name in info.dropped], 30)}." if info.dropped else "",
    )


def stored_scores(view: View) -> str:
    """Which scores came from the baselines that ship with elmbench."""
    counts = Counter(model for (_, model), row in view.rows.items() if row.stored == 1)
    if not counts:
        return ""
    groups = [
        f"{listed([view.title(model) for model in counts if counts[model] == count], len(counts))} "
        f"on {counted(count, 'dataset')}"
        for count in sorted(set(counts.values()), reverse=True)
    ]
    fitted = [view.title(model) for model in view.models if model not in counts]
    return sentences(
        f"Stored scores and times, which ship with elmbench, stand in for {'; '.join(groups)}.",
        "The column “stored” of summary.csv marks them, and stored_baselines=false recomputes them.",
        f"This run fitted {listed(fitted, len(fitted))} on the same splits." if fitted else "",
    )


def left_out(view: View) -> str:
    """The models that were not run on a numeric target, since they need classes."""
    titles = [
        view.title(model)
        for model, config in view.config["model"].items()
        if view.is_regression
        and any(
            (case, model) not in view.rows
            and view.cases[case].dataset in (config["only_on"] or view.datasets)
            for case in view.scored
        )
    ]
    return (
        f"Left out of regression, since they need classes: {listed(titles, len(titles))}." if titles else ""
    )
