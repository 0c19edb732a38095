"""The table of the five scores that papers on imbalanced data give side by side."""

from elmbench.report import method
from elmbench.report.parts import Table
from elmbench.report.score_tables import table_of_means
from elmbench.report.view import View
from elmbench.report.wording import sentences
from elmbench.wording import counted

TITLES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "corrected": "G-mean",
    "f1": "F1",
    "roc_auc": "AUC",
}
MEANING = (
    "The rarer class is the positive one. G-mean chooses the candidate, and all five scores come from rows that had "
    "no say in that choice."
)


def rare_class_table(view: View) -> Table | None:
    """Returns each model's means over the cases of two classes on which every model has the five scores."""
    scores = view.results.summary.set_index(["case", "model"]).reindex(columns=[*TITLES]).dropna()
    n_models = scores.groupby("case")["corrected"].transform("size")
    scores = scores[n_models == len(scores.index.unique("model"))]
    if scores.empty:
        return None
    means = (
        scores.groupby("model", sort=False).mean().sort_values("corrected", ascending=False, kind="stable")
    )
    n_datasets = len({view.cases[case].dataset for case in scores.index.unique("case")})
    scope = f"Means over {counted(n_datasets, 'dataset')}, in percent ({method.protocol(view)})."
    caption = sentences(scope, MEANING)
    return table_of_means(view, "imbalanced", "Finding the rare class", caption, means.rename(columns=TITLES))
