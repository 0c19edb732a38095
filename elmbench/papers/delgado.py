"""Fernández-Delgado, Cernadas, Barro and Amorim's study of 179 classifiers: ours beside its published table."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import pandas as pd

from elmbench.analysis.statistics import dataset_points, mean_interval, mean_ranks
from elmbench.files import shipped
from elmbench.report.figures.canvas import Picture, draw_against_diagonal
from elmbench.report.parts import Answer, Fact, Section, present
from elmbench.report.report import Report
from elmbench.report.tables.table import Cell, Column, Record, Table, from_records
from elmbench.report.view import View
from elmbench.report.wording import CORRECTED, NumberFormat, counted, listed, points

PUBLISHED_COLUMNS = {  # the classifier of the study that each of our models repeats
    "delgado_elm": "elm_matlab",
    "delgado_kernel_elm": "elm_kernel_matlab",
    "delgado_svm": "svm_C",
    "delgado_forest": "parRF_caret",
    "lda": "lda_R",
}
PROTOCOL = (
    "The study chooses the grid point on one split of each dataset and scores it on four others. The choice has "
    "seen the rows that are then tested, which makes its scores optimistic."
)
OUR_PROTOCOL = (
    "Our corrected score allows for the choice, and comes from our own folds. The gap between the two also "
    "reflects which rows are trained on and tested. A model without a grid, such as LDA, shows that part alone."
)


@cache
def published() -> pd.DataFrame:
    """Accuracy in percent, with a row per dataset and a column per classifier. A failed run is NaN."""
    path = shipped("results") / "published" / "delgado_accuracy.csv"
    return pd.read_csv(path, index_col="dataset").copy()  # the copy joins the columns into one array


@dataclass(frozen=True, eq=False)
class Rerun:
    """One model's scores by the study's protocol, on the datasets where it has one."""

    model: str
    title: str
    ours: pd.Series
    corrected: pd.Series  # on those of them where it was cross-validated too

    @cached_property
    def beside_published(self) -> pd.DataFrame:
        """Our score and the published one, on the datasets that have both. Empty for a model that the study lacks."""
        theirs = published().get(PUBLISHED_COLUMNS.get(self.model, ""), float("nan"))
        return pd.DataFrame({"ours": self.ours, "theirs": theirs}).dropna()

    @cached_property
    def gaps(self) -> pd.Series:
        return self.beside_published["ours"] - self.beside_published["theirs"]

    @cached_property
    def place(self) -> int:
        """Its place by mean rank when it joins the published classifiers, whose scores have one decimal."""
        ranks = mean_ranks(published().join(self.ours.round(1).rename("ours"), how="inner"))
        return 1 + int((ranks < ranks["ours"]).sum())

    @cached_property
    def flattery(self) -> tuple[float, float, float]:
        """The mean of our score by the study's protocol minus the corrected one, and its 95% interval."""
        return mean_interval((self.ours - self.corrected).dropna().to_numpy())


def _reruns(view: View) -> list[Rerun]:
    """Only the suite's own datasets count, since a user's file may have the same name as one."""
    if view.config["metric"] != "accuracy" or view.results.summary["given_splits"].isna().all():
        return []
    suite = [name for name, info in view.datasets.items() if info.origin == "suite:uci"]
    if not published().index.isin(suite).any():
        return []
    given = view.results.summary.pivot_table("given_splits", "dataset", "model").reindex(
        index=suite, columns=view.models
    )
    corrected = dataset_points(view.results).reindex(suite)
    scores = {model: given[model].dropna() for model in view.models}
    return [
        Rerun(model, view.title(model), ours, corrected.loc[ours.index, model].dropna())
        for model, ours in scores.items()
        if len(ours)
    ]


def _means_record(rerun: Rerun) -> Record:
    both, (flattery, low, high) = rerun.beside_published, rerun.flattery
    return {
        Column("Model", words=True): rerun.title,
        Column("Datasets"): str(len(rerun.ours)),
        Column("Ours"): points(rerun.ours.mean()),
        Column("Published"): points(both["theirs"].mean()),
        Column("Mean difference"): points.signed(rerun.gaps.mean()),
        Column("Mean absolute difference"): points(rerun.gaps.abs().mean()),
        Column("Place"): str(rerun.place),
        Column("Datasets with our folds"): str(len(rerun.corrected)),
        Column("Corrected"): points(rerun.corrected.mean()),
        Column("Ours minus corrected"): points.signed(flattery),
        Column("95% interval"): points.interval(low, high, signed=True),
    }


def _means_table(reruns: list[Rerun]) -> Table:
    sources = [
        f"{rerun.title} beside {PUBLISHED_COLUMNS[rerun.model]}" for rerun in reruns if len(rerun.gaps)
    ]
    remarks = [f"We set {listed(sources)}."] * bool(sources) + [
        f"We hold no published score of {PUBLISHED_COLUMNS[rerun.model]} on {counted(lacking, 'dataset')}, which its "
        "mean and the differences leave out."
        for rerun in reruns
        if len(rerun.gaps) and (lacking := len(rerun.ours) - len(rerun.gaps))
    ]
    if partly := [rerun.title for rerun in reruns if len(rerun.corrected) < len(rerun.ours)]:
        remarks.append(
            f"To save time, {listed(partly)} had only the study's splits on the larger datasets. The last three "
            "columns leave those out."
        )
    caption = (
        "Mean accuracy in percent. “Ours” follows the study's protocol. The place is by mean rank, when the model "
        f"alone joins the {published().shape[1]} published classifiers on these datasets. {CORRECTED}"
    )
    records = list(map(_means_record, reruns))
    return from_records("delgado", "Ours beside the published means", caption, records, remarks)


def _dataset_table(view: View, reruns: list[Rerun]) -> Table:
    scores = {}
    for rerun in reruns:
        scores[Column("ours", rerun.title)] = rerun.ours
        if len(rerun.gaps):
            scores[Column("published", rerun.title)] = published()[PUBLISHED_COLUMNS[rerun.model]]
    names = [name for name in view.datasets if any(name in rerun.ours for rerun in reruns)]
    frame = pd.DataFrame(dict(enumerate(scores.values()))).loc[names]
    frame.loc["Mean"] = frame.mean()
    return Table(
        "delgado_published",
        "Ours beside the published table",
        f"Accuracy in percent, by the study's protocol. {PROTOCOL}",
        [Column("Dataset", words=True), *scores],
        [
            [Cell(name), *(Cell(NumberFormat(1)(value)) for value in values)]
            for name, *values in frame.itertuples()
        ],
        n_summary_rows=1,
    )


def _flattery(reruns: list[Rerun]) -> Fact:
    by_dataset = pd.concat([rerun.ours - rerun.corrected for rerun in reruns], axis="columns").mean(
        axis="columns"
    )
    mean, low, high = mean_interval(by_dataset.dropna().to_numpy())
    text = "points is the score by the study's protocol minus the corrected one, on average"
    interval = f", with a 95% interval of {points.interval(low, high, signed=True)}" if low <= high else ""
    return Fact("How much it flatters", points.signed(mean), f"{text}{interval}.")


def _answer(view: View, reruns: list[Rerun]) -> Answer:
    placed = min(reruns, key=lambda rerun: (rerun.model != view.focus, rerun.place))
    text = f"is the place of {placed.title} by mean rank, beside the {published().shape[1]} published classifiers."
    facts = [Fact("Where it stands", str(placed.place), text)]
    if any(len(rerun.corrected) for rerun in reruns):
        facts.append(_flattery(reruns))
    explanation = f"{PROTOCOL} {OUR_PROTOCOL}"
    if not (compared := [rerun for rerun in reruns if len(rerun.gaps)]):
        headline = f"{placed.title} takes place {placed.place} beside the published classifiers."
        return Answer(headline, facts, explanation=explanation)

    close = sum(abs(rerun.gaps.mean()) <= 1 for rerun in compared)
    gaps = listed([f"{rerun.title} {points.signed(rerun.gaps.mean())}" for rerun in compared])
    typical = pd.concat([rerun.gaps for rerun in compared]).abs().mean()
    text = "points separate our score from the published one on an average dataset."
    groups = {
        rerun.title: (rerun.beside_published["theirs"], rerun.beside_published["ours"]) for rerun in compared
    }
    draw = partial(draw_against_diagonal, groups, "published accuracy (%)", "ours, by the same protocol (%)")
    return Answer(
        f"Our mean is within one point of the published mean for {close} of {counted(len(compared), 'model')}.",
        [Fact("How close", points(typical), text), *facts],
        explanation=f"Our means minus the published ones: {gaps}. {explanation}",
        picture=Picture("ours_against_published", "Each mark is one model on one dataset.", draw),
    )


def is_rerun(view: View) -> bool:
    return view.config["name"] == "delgado" and bool(_reruns(view))


def extend(report: Report) -> Report:
    """Adds the comparison to any run on the published splits, and leads `experiment=delgado` with it."""
    if not (reruns := _reruns(report.view)):
        return report
    means = _means_table(reruns)
    sections = [
        Section("delgado", "Beside the published study", present(means, _dataset_table(report.view, reruns)))
    ]
    if report.view.config["name"] != "delgado":
        return report.with_sections(sections)
    return replace(report.led_by(sections, _answer(report.view, reruns)), main_table=means)
