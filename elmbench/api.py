"""`compare`: a study from Python, and the object that holds its result."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import best_cases, rank_models, usable_cases
from elmbench.data.dataset import Dataset
from elmbench.data.description import describe
from elmbench.data.frames import dataset_from_arrays
from elmbench.data.load import only_dataset
from elmbench.driver import READING, Study, completed_config, load_study, plan_study
from elmbench.errors import UserError, check_known, one_line
from elmbench.files import expanded
from elmbench.outputs import write_outputs
from elmbench.papers import with_papers
from elmbench.report.report import Report
from elmbench.settings.config import Config
from elmbench.settings.keywords import config_from_keywords
from elmbench.study.folders import check_folder, new_folder
from elmbench.study.models import scale_for
from elmbench.study.portable import without_folders
from elmbench.study.progress import Progress
from elmbench.study.unused import refuse_unused

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from sklearn.pipeline import Pipeline

NAME = "data"  # of a single dataset in memory
ABOUT_DATA_ON_DISK = ("backbone", "data_dir", "force_openml", "download_seconds")


class Comparison:
    """The scores of `compare`, and the models behind them. In Jupyter it shows itself as a table.

    Attributes
    ----------
    summary : DataFrame
        A row for each dataset and model, with the columns of `summary.csv`.
    best_model : str
        The name of the model with the best corrected score or, on several datasets, the best mean rank. On one
        dataset it is refitted to make sure of it, and a model whose refit fails is passed over.
    best_estimator : Pipeline
        That model, fitted on all rows. On several datasets, use `estimator`.
    results : Results
        Everything else, such as the score of each candidate.

    Examples
    --------
    >>> import elmbench
    >>> result = elmbench.compare("suite:uci/seeds", models=["relm", "ridge"], verbose=False)
    >>> list(result.summary["model"])
    ['relm', 'ridge']
    """

    def __init__(self, study: Study, results: Results, aliases: dict[str, str], verbose: bool) -> None:
        self.results = results
        self._study, self._aliases, self._verbose = study, aliases, verbose
        self._fitted: dict[tuple[str, str], Pipeline] = {}

    @property
    def summary(self) -> pd.DataFrame:
        return self.results.summary

    @property
    def best_model(self) -> str:
        self._refit_winner()
        if not (cases := usable_cases(self.results)):
            raise UserError(
                "no model has a score and could be refitted. The reasons are in results.failures."
            )
        return next(iter(cases if len(self._study.datasets) == 1 else rank_models(self.results).ranks.index))

    @property
    def best_estimator(self) -> "Pipeline":
        return self.estimator(self.best_model)

    def estimator(self, name: str, dataset: str | None = None) -> "Pipeline":
        """Refit a model at its chosen candidate on all rows.

        Parameters
        ----------
        name : str
            The model's name or title.
        dataset : str, optional
            The name of the dataset to fit, if the study had several.

        Returns
        -------
        Pipeline
            The study's encoding and scaling, and then the model. It takes raw rows.
        """
        from elmbench.winner.error_bars import error_bars_of
        from elmbench.winner.refitting import chosen_estimator, refit

        names, models = list(self._study.digests), self._study.config.model
        if dataset not in names and (dataset is not None or len(names) > 1):
            raise UserError(f"name the dataset to fit, as in estimator({name!r}, {names[0]!r}).")
        name = name if name in models else self._aliases.get(name, name)
        check_known("model", [name], models)
        cases = {case.name: case for case in self._study.cases if dataset in (None, case.dataset.name)}
        own = replace(self.results, summary=self.summary[self.summary["case"].isin(list(cases))])
        if name not in (best := best_cases(own)):
            raise UserError(
                f"{name} has no score, so it has no chosen candidate. Choose from: {', '.join(best)}."
            )
        case, model = cases[best[name]], models[name]
        if (case.name, name) not in self._fitted:
            unfitted = chosen_estimator(self.results, case, name)
            scale = scale_for(model, case.settings, case.dataset)
            with Progress(shown=self._verbose).step(f"Refitting {name} on all rows"):
                self._fitted[case.name, name] = refit(case.dataset, unfitted, scale)
            if bars := error_bars_of(self.results, case, name):
                self._fitted[case.name, name].error_bars = bars
        return self._fitted[case.name, name]

    def plot(self) -> "Figure":
        """Return a figure of each model's score and interval or, on several datasets, of the mean ranks."""
        return with_papers(Report(self.results)).plot()

    def report(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write what the command writes, by default into a new folder in `outputs/`, and return the page's path."""
        path = new_folder(NAME) if folder is None else expanded(fspath(folder))
        report, remarks = write_outputs(self._study, self.results, path, Progress(shown=self._verbose))
        self._update(report.view.results)
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)
        return path / "report.html"

    def _refit_winner(self) -> None:
        """On one dataset, refits the best models in turn until one works, since no other may be recommended."""
        for name, case in usable_cases(self.results).items() if len(self._study.datasets) == 1 else ():
            try:
                self.estimator(name)
                return
            except (Exception, SystemExit) as error:  # a user's model may raise anything
                reason = without_folders(one_line(error), self._study.config)
                self._update(self.results.with_failed_refit(case, name, reason))

    def _update(self, results: Results) -> None:
        """Takes over the results, and warns of the refits that have failed since."""
        new_failures, self.results = results.failures[len(self.results.failures) :], results
        for failure in new_failures:
            warnings.warn(f"failed: {failure}", stacklevel=3)

    def __repr__(self) -> str:
        self._refit_winner()
        return with_papers(Report(self.results)).terminal_summary()

    def _repr_html_(self) -> str:
        self._refit_winner()
        return with_papers(Report(self.results)).table_html()


def compare(
    X: Any,
    y: Any = None,
    models: Any = None,
    groups: Any = None,
    *,
    test: Any = None,
    config_dir: str | PathLike[str] | None = None,
    verbose: bool = True,
    **settings: Any,
) -> Comparison:
    """Tune and score models on one dataset or several, with the folds and scores of the `elmbench` command.

    Parameters
    ----------
    X : array, DataFrame, str, list or dict
        The raw features of one dataset, whose text, dates and gaps are handled as in a file. Or what the command's
        `data=` takes, such as a path or "suite:uci", or a list of those. Or a dict from a name to such a source
        or to a pair `(X, y)`.
    y : array of shape (n_rows,) or str, optional
        The classes or numbers to predict, or the name of their column.
    models : list or dict, optional
        A list, or a dict from titles, of built-in names, `Model` objects and scikit-learn estimators. Each may
        come in a pair with a grid, as in `(SVC(), {"C": [1, 10]})`. The default is the experiment's models.
    groups : array of shape (n_rows,) or str, optional
        Values, or the name of a column, that keep the rows that share them in one fold.
    test : pair (X, y), DataFrame or path, optional
        Rows to score on once, in place of cross-validation. A DataFrame or a file holds the label too.
    config_dir : path, optional
        A folder of your own config files, as the command's `--config-dir` takes it.
    verbose : bool, default=True
        Whether to say what was read, and to show progress.
    **settings
        The command's settings, such as `metric="roc_auc"`, `n_jobs=1` or `cv={"repeats": 1}`. The default
        `experiment` is "field" on the suites, where the baselines' scores are stored, and otherwise "choose".

    Returns
    -------
    Comparison
        The scores, the fitted models and the report.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> import elmbench
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> result = elmbench.compare(X, y, ["relm", "ridge"], cache=False, verbose=False)
    >>> result.best_estimator.predict(X.head(2)).tolist()
    [0, 0]
    """
    sources = _sources(X, y)
    on_disk = [fspath(source) for source in (sources or {}).values() if isinstance(source, str | PathLike)]
    _refuse_other_data(settings, on_disk)
    if sources:
        settings |= _named_roles(target=y, groups=groups, test=test)
    settings = {"experiment": "field" if _are_suites(sources) else "choose"} | settings
    config, keys, aliases = config_from_keywords(models, settings, config_dir, on_disk or [NAME])
    refuse_unused([(config, keys)])
    config = completed_config(config)
    if config.output_dir:
        check_folder(expanded(config.output_dir), config)

    if sources is None:
        with Progress(shown=verbose).step(READING):
            study = plan_study(config, [dataset_from_arrays(X, y, groups, config, NAME, test)], {})
    elif isinstance(X, Mapping) or len(on_disk) < len(sources):
        with Progress(shown=verbose).step(READING):
            study = plan_study(config, [_read(*source, config, verbose) for source in sources.items()], {})
    else:
        study = load_study(config, verbose=verbose)
    if "focus" in settings:
        study.check_focus()
    comparison = Comparison(study, _run(study, Progress(shown=verbose)), aliases, verbose)
    if config.output_dir:
        comparison.report(config.output_dir)
    return comparison


def _run(study: Study, progress: Progress) -> Results:
    """Says what was read and planned, runs the study, and warns of its failures."""
    for line in (*(describe(dataset) for dataset in study.datasets if dataset.is_own), *study.notes()):
        progress.say(line)
    results = study.run(progress=progress)
    if failures := results.failures:
        warnings.warn(f"{len(failures)} fits failed. The first was: {failures[0]}", stacklevel=3)
    return results


def _refuse_other_data(settings: dict[str, Any], on_disk: list[str]) -> None:
    for key in settings:
        if key.partition(".")[0] in ("data", "dataset", *(() if on_disk else ABOUT_DATA_ON_DISK)):
            raise UserError(f"{key}= is about other data than the first argument of compare. Leave it out.")


def _named_roles(**roles: Any) -> dict[str, Any]:
    """Returns those of the target, the groups and the test rows that are given, as settings for whole datasets."""
    for key, value in roles.items():
        if not isinstance(value, str | PathLike | None):
            raise UserError(f"these datasets hold their own rows, so {key} can only be a name or a path.")
    return {key: value for key, value in roles.items() if value is not None}


def _are_suites(sources: dict[str, Any] | None) -> bool:
    return bool(
        sources
        and all(isinstance(source, str) and source.startswith("suite:") for source in sources.values())
    )


def _sources(X: Any, y: Any) -> dict[str, Any] | None:
    """Returns each dataset's source by name, or None if `X` holds the features of one dataset."""
    if isinstance(X, Mapping):
        return {str(name): source for name, source in X.items()} or None
    items = [X] if isinstance(X, str | PathLike) else X
    if not isinstance(items, list | tuple) or not items:
        return None
    if all(isinstance(item, str | PathLike) or (y is None and _is_pair(item)) for item in items):
        return {f"{NAME}{number}": item for number, item in enumerate(items, 1)}
    return None


def _is_pair(source: Any) -> bool:
    return isinstance(source, tuple | list) and len(source) == 2 and hasattr(source[0], "shape")


def _read(name: str, source: Any, config: Config, verbose: bool) -> Dataset:
    if _is_pair(source):
        if config.backbone:
            raise UserError(f"backbone= is for folders of images, and {name} is a table. Leave one out.")
        return dataset_from_arrays(source[0], source[1], None, config, name)
    if not isinstance(source, str | PathLike):
        raise UserError(
            f"the dataset {name} must be a pair (X, y) of arrays, a path or the name of a suite's set."
        )
    return replace(only_dataset(replace(config, data=fspath(source)), verbose), name=name, title=name)
