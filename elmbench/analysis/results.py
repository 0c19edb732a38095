"""A run's results, and the file that holds them. Reports and checks read nothing else."""

import gzip
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from elmbench.analysis.frames import COLUMNS, frame, parameter_column
from elmbench.analysis.migration import from_format_1
from elmbench.core.arrays import Matrix
from elmbench.engine.model import control_name
from elmbench.files import read_stored, write_atomically

FORMAT = 2
FILE_NAME = "results.json.gz"


@dataclass(frozen=True)
class CaseInfo:
    """Describes a case: one dataset under one scaling and one size of training part.

    docs/results.md lists the attributes. Among them are `n_rows`, `classes`, `metric` and `protocol`.

    Examples
    --------
    >>> from elmbench.analysis.results import load_results
    >>> from elmbench.files import shipped
    >>> case = load_results(shipped("results") / "field").cases["iris"]
    >>> case.n_rows, case.class_counts, case.protocol
    (150, [50, 50, 50], 'folds')
    """

    dataset: str
    title: str
    unavailable: str | None = None  # how to supply a dataset that couldn't be had; the rest is then unset
    digest: str = ""
    origin: str = ""
    n_rows: int = 0
    n_features: int = 0
    n_repeated: int = 0
    classes: list[str] = field(default_factory=list)
    class_counts: list[int] = field(default_factory=list)
    majority_score: float = 0.0  # the run's metric for always answering the largest class, or the mean
    scale: str = ""
    train_per_class: int | None = None
    notes: list[str] = field(default_factory=list)
    task: str = "classification"  # or "regression"
    metric: str = "accuracy"
    class_weights: bool = False  # whether the fits weighted each class equally
    label: str = ""  # the column that was predicted
    dropped: list[str] = field(default_factory=list)  # the columns that were left out
    groups: str = ""  # the column whose equal values stayed in one fold
    order: str = ""  # the column that put the rows in time order
    protocol: str = "folds"  # or "per_class", "given" or "order"
    repeats: int = 1
    n_test: int = 0  # the rows that were tested
    n_predictions: int = 0  # of one candidate, over all scored splits
    target_std: float = 0.0  # of a numeric target
    label_noise: float = 0.0  # the share of the rows whose label was flipped for training
    feature_noise: float = 0.0
    code: str = ""  # the Python that rebuilds the best model, if one was saved
    columns: list[str] = field(default_factory=list)  # the names of the features, in the user's own table
    refit_failed: list[str] = field(default_factory=list)  # the models that couldn't be fitted on all rows
    # By model: the probability at which the best one turns to the second class.
    thresholds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Results:
    """Holds everything that a run found. `load_results` returns one, and so does `elmbench.compare(...).results`.

    A case is one dataset under one scaling and one size of training part. Each table is a pandas DataFrame, and
    docs/results.md describes their columns.

    Attributes
    ----------
    config : dict
        Every setting of the run. Its "model" entry has the models in the order of the tables.
    provenance : dict of str
        The command, the date, the versions of the code and libraries, the CPU and the BLAS.
    cases : dict of CaseInfo
        The facts of each case, by its name.
    failures : list of str
        A line for each model that failed on a split, or in its refit on all rows.
    summary : DataFrame
        The scores and the best candidate of each model on each case.
    points : DataFrame
        The score of each candidate.
    choices : DataFrame
        Each model's best candidate as a dictionary, and the typical score of its grid.
    pairs : DataFrame
        The difference between each two models' corrected scores, with its 95% interval.
    confusion : DataFrame
        How often each class was predicted for each true class.
    predicted : DataFrame
        True and predicted values of a numeric target, for up to 500 rows.
    held_out : DataFrame
        The same for up to 5,000 rows, outside the suites. The error bars come from these.
    effects : DataFrame
        The best model's partial dependence on the most relevant columns, once it has been saved.
    details : DataFrame
        The measurements of iterative solvers.
    timings : DataFrame
        The time of one fit of each model, under `experiment=timing`.
    searches : dict of dict
        By model: the `ranges` that it searched, its `control`, and the `other_settings` that its base lacks.

    Examples
    --------
    >>> from elmbench.analysis.results import load_results
    >>> from elmbench.files import shipped
    >>> results = load_results(shipped("results") / "field")
    >>> results.summary.query("case == 'iris' and model == 'relm'").status.item()
    'ok'
    """

    config: dict[str, Any]
    provenance: dict[str, str]
    cases: dict[str, CaseInfo]
    failures: list[str]
    summary: pd.DataFrame
    points: pd.DataFrame
    choices: pd.DataFrame
    pairs: pd.DataFrame
    confusion: pd.DataFrame
    predicted: pd.DataFrame
    held_out: pd.DataFrame
    effects: pd.DataFrame
    details: pd.DataFrame
    timings: pd.DataFrame
    searches: dict[str, dict[str, Any]] = field(default_factory=dict)

    def control_of(self, model: str) -> str:
        """Returns the name under which the run holds the model's control, if it has one."""
        return self.searches.get(model, {}).get("control", control_name(model))

    def model_title(self, model: str) -> str:
        """Returns the name that the tables print for a model."""
        return self.config["model"][model]["title"] or model

    def parameters(self, case: str, model: str) -> dict[str, Any]:
        """Returns the model's best candidate on the case.

        Parameters
        ----------
        case : str
            The name of the case, which is the dataset's unless the run has several scalings or split sizes.
        model : str
            The name of the model, as in the column `model` of `summary`.

        Returns
        -------
        dict
            Each parameter's value, by its name.

        Examples
        --------
        >>> from elmbench.analysis.results import load_results
        >>> from elmbench.files import shipped
        >>> results = load_results(shipped("results") / "field")
        >>> list(results.parameters("iris", "ridge"))
        ['alpha']
        """
        return dict(self._best_points[case, model])

    def axes(self, model: str) -> list[str]:
        """Returns the columns of `summary` and `points` that hold the model's parameters.

        Parameters
        ----------
        model : str
            The name of the model, as in the column `model` of `summary`.

        Returns
        -------
        list of str
            A parameter that shares its name with another column has the prefix `param_`.

        Examples
        --------
        >>> from elmbench.analysis.results import load_results
        >>> from elmbench.files import shipped
        >>> results = load_results(shipped("results") / "field")
        >>> results.axes("ridge")
        ['alpha']
        """
        points = (point for (_, name), point in self._best_points.items() if name == model)
        return list(dict.fromkeys(parameter_column(axis) for point in points for axis in point))

    def class_scores(self, case: str, model: str) -> pd.DataFrame:
        """Returns each class's precision and recall, from the test predictions at the best candidate.

        Parameters
        ----------
        case : str
            The name of the case, which is the dataset's unless the run has several scalings or split sizes.
        model : str
            The name of the model, as in the column `model` of `summary`.

        Returns
        -------
        DataFrame of shape (n_classes, 2)
            The columns `precision` and `recall` are in percent. A class that was never predicted has no precision.

        Examples
        --------
        >>> from elmbench.analysis.results import load_results
        >>> from elmbench.files import shipped
        >>> results = load_results(shipped("results") / "field")
        >>> results.class_scores("iris", "relm").shape
        (3, 2)
        """
        counts = self.confusion_matrix(case, model)
        with np.errstate(invalid="ignore"):
            precision, recall = (100 * counts.diagonal() / counts.sum(axis) for axis in (0, 1))
        return pd.DataFrame({"precision": precision, "recall": recall}, self.cases[case].classes)

    def confusion_matrix(self, case: str, model: str) -> Matrix:
        """Returns how often the model took each true class, a row, for each class."""
        cells = self.confusion[(self.confusion["case"] == case) & (self.confusion["model"] == model)]
        counts = np.zeros((len(self.cases[case].classes),) * 2)
        counts[cells["true"].to_numpy(int), cells["predicted"].to_numpy(int)] = cells["count"]
        return counts

    def relevance(self, case: str) -> pd.DataFrame:
        """Returns the mean, least and greatest share over the folds, in percent, of each of the case's `columns`.

        The index is the column's position, and the most relevant comes first. Only an adaptive ELM measures it.
        """
        is_wanted = (self.details["case"] == case) & (self.details["name"] == "relevance")
        details = self.details[is_wanted & bool(self.cases[case].columns)]
        shares = 100 * details.groupby("step")["value"].agg(["mean", "min", "max"])
        shares["model"] = next(iter(details["model"]), None)
        return shares.sort_values("mean", ascending=False, kind="stable")

    def subset(self, models: list[str], datasets: list[str]) -> Self:
        """Return the results of only these models, on only these datasets."""
        cases = {name: case for name, case in self.cases.items() if case.dataset in datasets}
        if len(models) < len(self.config["model"]):  # the saved winner may be among those that are left out
            cases = {name: replace(case, code="") for name, case in cases.items()}
        frames = {}
        for name in COLUMNS:
            rows = getattr(self, name)
            is_kept = rows.filter(["model", "first", "second"]).isin(models).all(axis="columns")
            frames[name] = rows[is_kept & rows["case"].isin(cases)].reset_index(drop=True)
        config = self.config | {"model": {name: self.config["model"][name] for name in models}}
        return replace(self, config=config, cases=cases, **frames)

    def with_failed_refit(self, case: str, model: str, reason: str) -> Self:
        """Returns the results with a model that keeps its scores on the case's dataset, but is not to be used."""
        if model in self.cases[case].refit_failed:
            return self
        cases = {
            name: replace(info, refit_failed=[*info.refit_failed, model])
            for name, info in self.cases.items()
            if info.dataset == self.cases[case].dataset
        }
        failures = [*self.failures, f"{case}, {model}, refit on all rows: {reason}"]
        return replace(self, cases=self.cases | cases, failures=failures)

    @cached_property
    def _best_points(self) -> dict[tuple[str, str], dict[str, Any]]:
        return {(row.case, row.model): row.parameters for row in self.choices.itertuples()}


def save_results(results: Results, folder: Path) -> None:
    content = {
        "format": FORMAT,
        "config": results.config,
        "provenance": results.provenance,
        "cases": {name: asdict(case) for name, case in results.cases.items()},
        "failures": results.failures,
        "searches": results.searches,
    }
    for name in COLUMNS:
        columns = getattr(results, name).items()
        content[name] = {column: cells.to_numpy(object, na_value=None).tolist() for column, cells in columns}
    text = json.dumps(content, separators=(",", ":"), default=_plain, skipkeys=True)
    write_atomically(folder / FILE_NAME, gzip.compress(text.encode(), 6, mtime=0))


def _plain(value: object) -> object:
    """What JSON lacks, such as an estimator that was passed from Python, is kept as its description."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def read_content(folder: Path) -> dict[str, Any]:
    """Returns the file's JSON, brought up to today's format."""
    missing = f"{folder} holds no {FILE_NAME}. Name the output folder of a finished run."
    content = read_stored(folder / FILE_NAME, FORMAT, missing, gzip.decompress)
    content = {"held_out": {}, "effects": {}} | content  # versions before 0.4.0 lack these
    return from_format_1(content) if content["format"] == 1 else content


def load_results(folder: str | Path) -> Results:
    """Opens the results of a finished run, from this release or any earlier one.

    Parameters
    ----------
    folder : str or Path
        The run's output folder, which holds `results.json.gz`.

    Returns
    -------
    Results
        The run's settings, datasets and tables.

    Raises
    ------
    UserError
        If the file is missing or damaged, or comes from a newer release.

    Examples
    --------
    >>> from elmbench.analysis.results import load_results
    >>> from elmbench.files import shipped
    >>> results = load_results(shipped("results") / "field")
    >>> len(results.cases), results.config["metric"]
    (85, 'accuracy')
    """
    content = read_content(Path(folder))
    frames = {name: frame(name, content[name]) for name in COLUMNS}
    cases = {name: CaseInfo(**case) for name, case in content["cases"].items()}
    searches = content.get("searches", {})
    return Results(
        content["config"], content["provenance"], cases, content["failures"], searches=searches, **frames
    )
