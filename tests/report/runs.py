"""Results for the report's tests. They all come from the real summary, stored or made from invented predictions."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from elmbench import Model
from elmbench.analysis.results import load_results
from elmbench.analysis.scores import summarise
from elmbench.data.dataset import Dataset
from elmbench.engine.seeds import named_rng
from elmbench.papers import with_papers
from elmbench.report.parts import Table
from elmbench.report.report import Report
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.models import grid_points
from elmbench.study.plan import plan_cases
from elmbench.study.records import Failure, Fit

RESULTS = Path(__file__).parents[2] / "results"


@cache
def stored(name):
    return load_results(RESULTS / name)


def subset(results, datasets=None, models=None, **settings):
    """The results on the first `datasets` datasets and of some `models`, as if run with other settings."""
    names = list(dict.fromkeys(info.dataset for info in results.cases.values()))[:datasets]
    part = results.subset(list(models or results.config["model"]), names)
    return replace(part, config=part.config | settings)


def rescored(results, score, column="corrected"):
    """With `score(position of the dataset, model)` in a column of the summary. NaN makes the model a failed one."""
    summary = results.summary.copy()
    positions = summary.dataset.factorize()[0]
    summary[column] = [float(score(*row)) for row in zip(positions, summary.model, strict=True)]
    summary.loc[summary[column].isna(), "status"] = "failed"
    return replace(results, summary=summary)


def classes(name="data", names=("a", "b", "c"), n_rows=60, **more):
    features = np.random.default_rng(0).normal(size=(n_rows, 2))
    return Dataset(name, features, np.arange(n_rows) % len(names), tuple(names), **more)


def numbers(name="data", unit=1.0, n_rows=60, **more):
    rng = np.random.default_rng(0)
    return Dataset(name, rng.normal(size=(n_rows, 2)), unit * rng.normal(size=n_rows), (), **more)


def tree(title=None, base=None, **grid):
    """A model for `invented`, which never fits it."""
    path = "sklearn.tree.DecisionTree"
    return Model(
        title=title, estimator=f"{path}Classifier", regressor=f"{path}Regressor", base=base, grid=grid
    )


def invented(errors, *datasets, models=None, repeats=1, **settings):
    """The summary of predictions with the error that `errors` gives each model.

    That is the share of wrong classes, or the noise over the target's spread. It may be a function of the
    dataset's name, and None makes the model fail.
    """
    settings.setdefault("cv", CrossValidationConfig(repeats=repeats, resamples=100))
    config = Config(model={name: tree() for name in errors} | (models or {}), **settings)
    cases = plan_cases(config, list(datasets) or [classes()])

    def error_of(case, name):
        return errors[name](case.name) if callable(errors[name]) else errors[name]

    def load(case, split, name):
        if (error := error_of(case, name)) is None:
            return None
        rng = named_rng(0, f"{case.name} {name} {split.repeat} {split.fold} {split.inner}")
        truth, n_classes = case.dataset.labels[split.test], len(case.dataset.classes)
        shape = len(grid_points(case.models[name], case.settings.grid)), len(truth)
        if not n_classes:
            return Fit(truth + error * case.dataset.labels.std() * rng.normal(size=shape), 0.01 * shape[0])
        said = np.where(
            rng.random(shape) < error, (truth + rng.integers(1, n_classes, shape)) % n_classes, truth
        )
        outputs = (
            np.eye(n_classes, dtype=np.float32)[said].transpose(0, 2, 1)
            if case.settings.keep_outputs
            else None
        )
        return Fit(said, 0.01 * shape[0], outputs=outputs)

    failures = [
        Failure(case.name, name, 0, 0, "out of luck")
        for case in cases
        for name in case.models
        if error_of(case, name) is None
    ]
    return summarise(config, cases, load, {}, failures, {"command": "elmbench", "numpy": "2.0"})


def build_report(results):
    return with_papers(Report(results))


def tables(results):
    """The report's tables that get files, by name."""
    files = (item for section in build_report(results).sections for item in section.files())
    return {item.name: item for item in files if isinstance(item, Table)}


def cells(table):
    """The texts of a table, by first cell and column."""
    titles = table.full_titles
    return {row[0].text: dict(zip(titles, (cell.text for cell in row), strict=True)) for row in table.rows}


def printed(results):
    """What the run prints, as one line."""
    return " ".join(build_report(results).terminal_summary().split())
