"""`compare`: a study on data and models that are in memory."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import best_cases
from elmbench.data.description import describe
from elmbench.data.frames import dataset_from_arrays
from elmbench.driver import Study, completed_config, plan_study
from elmbench.errors import UserError, unknown
from elmbench.files import expanded
from elmbench.outputs import write_outputs
from elmbench.papers import build_report
from elmbench.settings.catalogue import Catalogue, read_catalogue
from elmbench.settings.config import Config, ModelConfig
from elmbench.settings.presets import compose, quote, resolve, to_config
from elmbench.settings.schema import checked, default_focus, honour_repeats, type_of
from elmbench.study.folders import check_folder, new_folder
from elmbench.study.progress import Progress
from elmbench.study.usage import refuse_unused

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from sklearn.pipeline import Pipeline

NAME = "data"  # of the dataset
ABOUT_OTHER_DATA = ("data", "dataset", "data_dir", "force_openml", "download_seconds")


class Comparison:
    """The scores of `compare`, and the models behind them. In Jupyter it shows itself as a table."""

    def __init__(self, study: Study, results: Results, aliases: dict[str, str]) -> None:
        self.results = results
        self._study, self._aliases = study, aliases
        self._fitted: dict[str, Pipeline] = {}

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each model, with the columns of `summary.csv`."""
        return self.results.summary

    @property
    def best_model(self) -> str:
        """The name of the model with the best corrected score."""
        return next(iter(self._cases()))

    @property
    def best_estimator(self) -> "Pipeline":
        return self.estimator(self.best_model)

    def estimator(self, name: str) -> "Pipeline":
        """The study's encoding, then the model at its chosen point, fitted on all rows. It takes raw rows."""
        from elmbench.winner import fit_pipeline

        cases = self._cases()
        name = name if name in self._study.config.model else self._aliases.get(name, name)
        if name not in self._study.config.model:
            raise unknown("model", name, list(cases))
        if name not in cases:
            raise UserError(
                f"{name} has no score, so it has no chosen point. Choose from: {', '.join(cases)}."
            )
        if name not in self._fitted:
            case = next(case for case in self._study.cases if case.name == cases[name])
            point = self.results.parameters(case.name, name)
            self._fitted[name] = fit_pipeline(case.dataset, case.models[name], point, case.settings)
        return self._fitted[name]

    def plot(self) -> "Figure":
        """Each model's score with its interval."""
        return build_report(self.results).plot()

    def report(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write what the command writes, by default into a new folder in `outputs/`. Returns the page's path."""
        path = new_folder(NAME) if folder is None else expanded(fspath(folder))
        _, remarks = write_outputs(self._study, self.results, path)
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)
        return path / "report.html"

    def __repr__(self) -> str:
        return build_report(self.results).terminal_summary()

    def _repr_html_(self) -> str:
        return build_report(self.results).table_html()

    def _cases(self) -> dict[str, str]:
        if not (cases := best_cases(self.results)):
            raise UserError("no model has a score. The reasons are in results.failures.")
        return cases


def compare(
    X: Any,
    y: Any = None,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    groups: Any = None,
    *,
    test: Any = None,
    config_dir: str | PathLike[str] | None = None,
    verbose: bool = True,
    **settings: Any,
) -> Comparison:
    """Tune and score models on `X` and `y`, with the folds and scores of the `elmbench` command.

    Parameters
    ----------
    X : array or DataFrame of shape (n_rows, n_columns)
        Raw values. Text, dates and gaps are handled as in a file.
    y, groups : array of shape (n_rows,), or the name of a column of `X`
        The classes or numbers to predict, and values that keep the rows that share them in one fold.
    models : list or dict
        A list of names, or a dict from a title to a name, an estimator or an `(estimator, grid)` pair.
        By default the models of the experiment.
    test : pair `(X, y)`, DataFrame or path
        Rows to score on once, in place of cross-validation. A DataFrame or a file holds the label too.
    config_dir : path
        A folder of your own config files, as the command's `--config-dir` takes it.
    verbose : bool
        Whether to say what was read, and show progress.
    **settings
        The command's settings, such as `metric="roc_auc"`, `n_jobs=1` or `cv={"repeats": 1}`.
        `experiment` is "choose" by default.
    """
    catalogue = read_catalogue(None if config_dir is None else fspath(config_dir))
    entries = _entries(models)
    config = completed_config(_config(entries, settings, catalogue))
    if config.output_dir:
        check_folder(expanded(config.output_dir), config)
    progress = Progress(shown=verbose)
    dataset = dataset_from_arrays(X, y, groups, config, NAME, test)
    study = plan_study(config, [dataset], {})
    if "focus" in settings:
        study.check_focus()
    for line in (describe(dataset), *study.notes()):
        progress.say(line)
    aliases = {model.title: name for name, model in config.model.items() if model.title}
    comparison = Comparison(study, study.run(progress=progress), aliases | _titles(entries))
    if failures := comparison.results.failures:
        warnings.warn(f"{len(failures)} fits failed. The first was: {failures[0]}", stacklevel=2)
    if config.output_dir:
        comparison.report(config.output_dir)
    return comparison


def _entries(models: Any) -> dict[str, tuple[Any, Any]]:
    """Each model's name or estimator and its grid, under its key in the results."""
    if models is None:
        return {}
    if isinstance(models, Mapping):
        titles, items = list(map(str, models)), list(models.values())
    else:
        titles, items = [], list(models) if isinstance(models, list | tuple) else [models]
    pairs = [tuple(item) if isinstance(item, list | tuple) else (item, {}) for item in items]
    for pair in pairs:
        is_estimator = pair and hasattr(pair[0], "fit") and not isinstance(pair[0], type)
        if (
            len(pair) != 2
            or not isinstance(pair[1], Mapping)
            or not (is_estimator or isinstance(pair[0], str))
        ):
            raise UserError(
                f"models holds {pair[0] if len(pair) == 2 and not pair[1] else pair!r}. Each model must be a name, "
                "an estimator such as SVC(), or a pair such as (SVC(), {'C': [1, 10]})."
            )
    titles = titles or [model if isinstance(model, str) else type(model).__name__ for model, _ in pairs]
    if not titles or len(set(titles)) < len(titles):
        raise UserError(
            "models must hold at least one model, and none twice. A dict gives each its own title."
        )
    return {title: (model, grid) for title, (model, grid) in zip(titles, pairs, strict=True)}


def _titles(entries: dict[str, tuple[Any, Any]]) -> dict[str, str]:
    """The first title under which each built-in model runs."""
    return {model: title for title, (model, _) in reversed(entries.items()) if isinstance(model, str)}


def _config(entries: dict[str, tuple[Any, Any]], settings: dict[str, Any], catalogue: Catalogue) -> Config:
    if refused := [key for key in settings if key.partition(".")[0] in ABOUT_OTHER_DATA]:
        raise UserError(f"{refused[0]}= is about data on disk, but compare has X and y. Leave it out.")
    if "model" in settings and not isinstance(settings["model"], Mapping):
        raise UserError("compare takes its models as models=[...].")
    chosen = {"experiment": [settings.pop("experiment", "choose")]}
    if isinstance(settings.get("grid"), str):
        chosen["grid"] = [settings.pop("grid")]
    if names := list(dict.fromkeys(model for model, _ in entries.values() if isinstance(model, str))):
        chosen["model"] = names
    overrides = [_choice(group, values, catalogue) for group, values in chosen.items()]

    values = resolve(compose(overrides, catalogue)) | {"data": NAME}
    config = to_config(values, overrides, catalogue)
    if entries:
        config = _with_models(config, entries, is_focus_given=values["focus"] is not None)
    given = _flattened(settings)
    if isinstance(focus := given.get("focus"), str) and focus not in config.model:
        given["focus"] = _titles(entries).get(focus, focus)
    for key, value in given.items():
        _assign(config, key, value)
    honour_repeats(config, given)
    refuse_unused([(config, [*given, *chosen])])
    return config


def _choice(group: str, names: list[str], catalogue: Catalogue) -> str:
    """The override that picks these files of a group."""
    for name in names:
        if name not in catalogue[group]:
            raise unknown(group, name, catalogue[group])
    listed = ",".join(map(quote, names))
    return f"{group}=[{listed}]" if group == "model" else f"{group}={listed}"


def _with_models(config: Config, entries: dict[str, tuple[Any, Any]], is_focus_given: bool) -> Config:
    """The settings with these models in place of the composed ones, which have their files' names."""
    titles = _titles(entries)
    models = {}
    for title, (model, grid) in entries.items():
        if isinstance(model, str):
            named = config.model[model]
            base = titles.get(named.base or "", named.base)
            shown = named.title if title == model else title
            models[title] = replace(named, title=shown, base=base, grid={**named.grid, **grid})
        else:
            models[title] = ModelConfig(title=title, estimator=model, grid=dict(grid))
    config = replace(config, model=models, focus=titles.get(config.focus or ""))
    if not (is_focus_given and config.focus):
        objects = [title for title, (model, _) in entries.items() if not isinstance(model, str)]
        config.focus = default_focus(config, objects) or config.focus
    return checked(config)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`cv={"repeats": 1}` as `{"cv.repeats": 1}`. An unknown key is refused."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        is_value = type_of(key) is Any or not isinstance(value, Mapping)
        flat |= {key: value} if is_value else _flattened(value, f"{key}.")
    return flat


def _assign(config: Config, key: str, value: Any) -> None:
    *parents, last = key.split(".")
    holder = vars(config)
    for depth, name in enumerate(parents):
        if name not in holder:
            raise unknown(f"{'.'.join(parents[:depth])} of this run", name, list(holder))
        if holder[name] is None:
            raise UserError(f"the {name} keys belong to experiment={name}. Leave them out.")
        holder = holder[name] if isinstance(holder[name], dict) else vars(holder[name])
    holder[last] = value
