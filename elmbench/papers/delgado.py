"""Fernández-Delgado, Cernadas, Barro and Amorim's study of 179 classifiers: ours beside its published table."""

from functools import cache, partial

import pandas as pd

from elmbench.analysis.statistics import dataset_points, mean_interval, mean_ranks
from elmbench.files import shipped
from elmbench.report.canvas import Picture, draw_against_diagonal
from elmbench.report.parts import Answer, Fact, Section, Table, filled
from elmbench.report.report import Report
from elmbench.report.view import View
from elmbench.report.wording import CORRECTED, NumberFormat, in_prose, naming, two_places
from elmbench.wording import counted

PUBLISHED_COLUMNS = {  # the classifier of the study that each of our models repeats
    "delgado_elm": "elm_matlab",
    "delgado_kernel_elm": "elm_kernel_matlab",
    "delgado_svm": "svm_C",
    "delgado_forest": "parRF_caret",
    "lda": "lda_R",
}
PROTOCOL = (
    "The study chooses the candidate on one split of each dataset and scores it on four others. The choice has "
    "seen the rows that are then tested, which makes its scores optimistic."
)
OUR_PROTOCOL = (
    "Our corrected score allows for the choice, and comes from our own folds. The gap between the two also "
    "reflects which rows are trained on and tested. A model without a grid, such as LDA, shows that part alone."
)


@cache
def published() -> pd.DataFrame:
    """Returns accuracy in percent, with a row per dataset and a column per classifier. A failed run is NaN."""
    path = shipped("results") / "published" / "delgado_accuracy.csv"
    return pd.read_csv(path, index_col="dataset").copy()  # the copy joins the columns into one array


def given_scores(view: View) -> pd.DataFrame:
    """Returns our accuracy by the study's protocol, with a row per dataset and a column per model.

    Only the suite's own datasets count, since a user's file may have the same name as one.
    """
    suite = [name for name, info in view.datasets.items() if info.origin == "suite:uci"]
    rows = view.results.summary.dropna(subset="given_splits")
    rows = rows[rows["dataset"].isin(suite)]
    if rows.empty or view.config["metric"] != "accuracy" or not rows["dataset"].isin(published().index).any():
        return pd.DataFrame()
    scores = rows.pivot_table("given_splits", "dataset", "model").reindex(index=suite, columns=view.models)
    return scores.dropna(how="all").dropna(how="all", axis="columns")


class Rerun:
    """Holds our scores by the study's protocol, and what they are compared with, in frames of the same shape."""

    def __init__(self, view: View, ours: pd.DataFrame) -> None:
        self.view, self.ours = view, ours
        theirs = {model: published()[column] for model, column in PUBLISHED_COLUMNS.items()}
        self.theirs = pd.DataFrame(theirs).reindex_like(ours).where(ours.notna())
        self.gaps = (ours - self.theirs).dropna(how="all", axis="columns")  # of the models that the study has
        self.corrected = dataset_points(view.results).reindex_like(ours).where(ours.notna())
        self.places = {model: _place(ours[model].dropna()) for model in ours}


def _place(scores: pd.Series) -> int:
    """Returns a model's place by mean rank when it joins the published classifiers, whose scores have one decimal."""
    ranks = mean_ranks(published().join(scores.round(1).rename("ours"), how="inner"))
    return 1 + int((ranks < ranks.get("ours", float("inf"))).sum())


def _means_table(rerun: Rerun) -> Table:
    records = []
    title = rerun.view.title
    for model, ours in rerun.ours.items():
        theirs, corrected = rerun.theirs[model], rerun.corrected[model]
        flattery, low, high = mean_interval((ours - corrected).dropna().to_numpy())
        record = {
            "Model": title(model),
            "Datasets": str(ours.count()),
            "Ours": two_places(ours.mean()),
            "Published": two_places(theirs.mean()),
            "Mean difference": two_places.signed((ours - theirs).mean()),
            "Mean absolute difference": two_places((ours - theirs).abs().mean()),
            "Place": str(rerun.places[model]),
            "Datasets with our folds": str(corrected.count()),
            "Corrected": two_places(corrected.mean()),
            "Ours minus corrected": two_places.signed(flattery),
            "95% interval": two_places.interval(low, high, signed=True),
        }
        records.append(record)
    caption = (
        "Mean accuracy in percent. “Ours” follows the study's protocol. The place is by mean rank, when the model "
        f"alone joins the {published().shape[1]} published classifiers on these datasets. {CORRECTED}"
    )
    remarks = [
        naming("We set", [f"{title(model)} beside {PUBLISHED_COLUMNS[model]}" for model in rerun.gaps]),
        "A mean leaves out the datasets that lack its score, and a difference those that lack either.",
    ]
    return Table("delgado", "Ours beside the published means", caption, *filled(records), remarks)


def _dataset_table(rerun: Rerun) -> Table:
    both = pd.concat({"ours": rerun.ours, "published": rerun.theirs}, axis=1).swaplevel(axis=1)
    frame = both[rerun.ours.columns].dropna(how="all", axis="columns")
    frame.loc["Mean"] = frame.mean()
    caption = f"Accuracy in percent, by the study's protocol. {PROTOCOL}"
    columns = [(rerun.view.title(model), part) for model, part in frame.columns]
    rows = [[name, *map(NumberFormat(1), values)] for name, *values in frame.itertuples()]
    title = "Ours beside the published table"
    return Table("delgado_published", title, caption, ["Dataset", *columns], rows, n_summary_rows=1)


def _answer(rerun: Rerun) -> Answer:
    title = rerun.view.title
    gaps = rerun.gaps
    placed = min(rerun.places, key=lambda model: (model != rerun.view.focus, rerun.places[model]))
    text = f"is the place of {title(placed)} by mean rank, beside the {published().shape[1]} published classifiers."
    facts = [Fact("Where it stands", str(rerun.places[placed]), text)]
    explanation = f"{PROTOCOL} {OUR_PROTOCOL}"
    if len(flattery := (rerun.ours - rerun.corrected).mean(axis="columns").dropna()):
        mean, low, high = mean_interval(flattery.to_numpy())
        text = "points is the score by the study's protocol minus the corrected one, on average."
        if interval := two_places.interval(low, high, signed=True):
            text += f" Its 95% interval is {interval}."
        facts.append(Fact("How much it flatters", two_places.signed(mean), text))
    if gaps.empty:
        headline = f"{title(placed)} takes place {rerun.places[placed]} beside the published classifiers."
        return Answer(headline, facts, explanation=explanation)
    close = f"{(gaps.mean().abs() <= 1).sum()} of {counted(gaps.shape[1], 'model')}"
    means = in_prose([f"{title(model)} {two_places.signed(gap)}" for model, gap in gaps.mean().items()])
    text = "points separate our score from the published one on an average dataset."
    groups = {title(model): list(zip(rerun.theirs[model], rerun.ours[model], strict=True)) for model in gaps}
    draw = partial(draw_against_diagonal, groups, "published accuracy (%)", "ours, by the same protocol (%)")
    return Answer(
        f"Our mean is within one point of the published mean for {close}.",
        [Fact("How close", two_places(gaps.abs().mean(axis=None)), text), *facts],
        explanation=f"Our means minus the published ones: {means}. {explanation}",
        picture=Picture("ours_against_published", "Each mark is one model on one dataset.", draw),
    )


def add_to(report: Report) -> None:
    """Adds the comparison to any run on the published splits, and leads `experiment=delgado` with it."""
    if (ours := given_scores(report.view)).empty:
        return
    rerun = Rerun(report.view, ours)
    leads = report.view.config["name"] == "delgado"
    means = _means_table(rerun)
    report.add(Section("delgado", "Beside the published study", means, _dataset_table(rerun)), leads)
    if leads:
        report.open_with(means, advice=_answer(rerun))
