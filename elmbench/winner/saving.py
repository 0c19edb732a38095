"""Refitting a run's models on all rows, and saving them in its folder."""

import json
import math
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import sklearn
from joblib import effective_n_jobs
from sklearn.pipeline import Pipeline

from elmbench.analysis.frames import frame
from elmbench.analysis.model_scores import clips_at_zero
from elmbench.analysis.results import Results
from elmbench.analysis.statistics import best_cases, usable_cases
from elmbench.core.threads import on_cores, on_cores_after_fork
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError, one_line
from elmbench.estimators.base import Estimator
from elmbench.files import write_atomically
from elmbench.settings.config import Config
from elmbench.study.fingerprint import is_own
from elmbench.study.memory import workers_that_fit
from elmbench.study.models import definition_for, scale_for
from elmbench.study.records import Case
from elmbench.study.workers import LocalPool, PackedModel, can_fork
from elmbench.winner.code import rebuild_code
from elmbench.winner.effects import Explanation, columns_to_explain, explain
from elmbench.winner.error_bars import error_bars_of
from elmbench.winner.loading import FOLDER, FORMAT, INDEX, sample_of_rows
from elmbench.winner.predictions import training_ranges
from elmbench.winner.refitting import chosen_estimator, refit_together

ANY_FAULT = (Exception, SystemExit)  # a user's model may raise anything
ROWS_PER_WORKER = 500  # on fewer, a second worker's import of skops takes longer than its share of the fits


@dataclass(frozen=True)
class Failed:
    """Says why a model has no file."""

    reason: str
    was_fitted: bool = False  # the model works, and only couldn't be stored

    def describe(self, name: str) -> str:
        return f"{name} couldn't be refitted and saved ({self.reason})."


@dataclass(frozen=True)
class Refitted:
    """Holds the content of a model's file, and what the report tells of the model."""

    file: bytes
    explanation: Explanation


Contents = dict[str, Refitted | Failed]  # by model


@dataclass(frozen=True)
class Refit:
    """The estimators that have the same scale and layer, as they travel to a worker."""

    estimators: dict[str, Any]
    scale: str
    has_own_code: bool
    n_threads: int = 1  # of the BLAS
    to_explain: dict[str, list[int]] = field(default_factory=dict)  # the best model, with its columns
    seconds: float = 0.0  # that the search of its slowest model took on a split

    def each_alone(self) -> dict[str, "Refit"]:
        return {name: replace(self, estimators={name: self.estimators[name]}) for name in self.estimators}

    def run(self, dataset: Dataset) -> Contents:
        """Fits the estimators together or, if any of them fails, each alone."""
        try:
            with on_cores_after_fork(self.n_threads):
                pipelines = refit_together(dataset, list(self.estimators.values()), self.scale)
                fitted = zip(self.estimators, pipelines, strict=True)
                return {
                    name: _content(pipeline, dataset, self.to_explain.get(name)) for name, pipeline in fitted
                }
        except ANY_FAULT as error:
            if len(self.estimators) == 1:
                return dict.fromkeys(self.estimators, Failed(one_line(error)))
        return {name: refit.run(dataset)[name] for name, refit in self.each_alone().items()}


class ModelSaver:
    """Saves every model of a run on one dataset. Where it can, it refits them while the report is drawn."""

    def __init__(self, cases: list[Case], results: Results, config: Config) -> None:
        by_name = {case.name: case for case in cases}
        self.results, self.n_cores = results, effective_n_jobs(config.n_jobs)
        ranked = usable_cases(results) | best_cases(results)  # a refit that failed before goes last
        self.cases = {model: by_name[case] for model, case in ranked.items()}
        self.dataset = cases[0].dataset
        self.contents: Contents = {}
        refits = self._plan_refits()
        packed = {name: PackedModel.of(name, case.models[name]) for name, case in self.cases.items()}
        wanted = min(self.n_cores, 1 + len(self.dataset.labels) // ROWS_PER_WORKER)
        n_workers = 0  # where memory is short, this process fits our own models after the report
        if self.n_cores > 1 and can_fork(packed):
            with suppress(UserError):
                n_workers = workers_that_fit(cases, min(wanted, len(refits)), config)
                refits = _with_threads(refits, wanted)
        self.uses_workers, self.pool = n_workers > 0, LocalPool(packed, lambda: None, max(n_workers, 1))
        self.pending = [(refit, self._start(refit)) for refit in refits]

    def _plan_refits(self) -> list[Refit]:
        """Returns a refit for each layer. The slowest come first, so that the workers end together."""
        by_layer: dict[tuple[str, bool, str | None, Hashable], dict[str, Any]] = defaultdict(dict)
        seconds = self.results.summary.groupby("model")["seconds"].max()
        for name in sorted(self.cases, key=lambda name: -seconds[name]):
            case, point = self.cases[name], self.results.parameters(self.cases[name].name, name)
            model = case.models[name]
            try:
                estimator = chosen_estimator(self.results, case, name)
                defined = definition_for(model, case.settings, self.dataset)
                [(layer, _)] = defined.fitter.by_layer(defined.grid.at(defined.searched.number_of(point)))
                scale = scale_for(model, case.settings, self.dataset)
                by_layer[scale, is_own(model), model.class_weight, layer][name] = estimator
            except ANY_FAULT as error:
                self.contents[name] = Failed(one_line(error))
        best, case = next(iter(self.cases.items()))
        to_explain = {best: columns_to_explain(self.results, case.name, self.dataset.input_schema.features)}
        return [
            Refit(estimators, scale, has_own_code, self.n_cores, to_explain, seconds[list(estimators)].max())
            for (scale, has_own_code, *_), estimators in by_layer.items()
        ]

    def _start(self, refit: Refit) -> Callable[[], Contents]:
        """Returns a function that waits for the refit. The user's code always gets a worker, since it may crash."""
        if not (self.uses_workers or refit.has_own_code):
            return partial(refit.run, self.dataset)
        try:
            return self.pool.submit(refit, self.dataset).result
        except BrokenExecutor:  # an earlier refit has ended the workers already
            self.pool.stop()
            return self._start(refit)

    def results_with_code(self, results: Results) -> Results:
        """Returns the results with the Python that rebuilds the model to use, unless that has no file."""
        name = next(iter(usable_cases(results)), None)
        cases = {key: replace(info, code="") for key, info in results.cases.items()}
        if name is None or isinstance(self.contents.get(name), Failed):
            return replace(results, cases=cases)
        case = self.cases[name]
        scale = scale_for(case.models[name], case.settings, self.dataset)
        try:
            code = rebuild_code(self.dataset, chosen_estimator(results, case, name), scale, results.config)
        except ANY_FAULT as error:
            code = f"# The estimator can't be written as Python ({one_line(error)})."
        return replace(results, cases=cases | {case.name: replace(cases[case.name], code=code)})

    def results_with_explanation(self, results: Results) -> Results:
        """Returns the results with the best model's effects and threshold, once the refits are finished."""
        name, case = next(iter(self.cases.items()))
        if isinstance(content := self.contents[name], Failed):
            return results
        found = content.explanation
        effects = frame("effects", [{"case": case.name, "model": name} | row for row in found.effects])
        info = replace(
            results.cases[case.name], thresholds={} if found.threshold is None else {name: found.threshold}
        )
        return replace(results, effects=effects, cases=results.cases | {case.name: info})

    def finish(self) -> dict[str, Failed]:
        """Waits for the refits, and returns the models that have no file."""
        lost: dict[str, Refit] = {}
        for refit, wait in self.pending:
            try:
                with on_cores(self.n_cores):
                    contents = wait()
                self.contents |= _if_readable(contents) if refit.has_own_code else contents
            except ANY_FAULT:
                lost |= refit.each_alone()
        for name, refit in lost.items():  # a worker that dies takes the others' refits with it
            self.pool.stop()
            try:
                self.contents |= _if_readable(self.pool.submit(refit, self.dataset).result())
            except BrokenExecutor:
                self.contents[name] = Failed("its worker died, perhaps for lack of memory")
            except ANY_FAULT as error:
                self.contents[name] = Failed(one_line(error))
        return {name: content for name, content in self.contents.items() if isinstance(content, Failed)}

    def save(self, run: Path) -> None:
        """Writes the models into the run's folder, once they are finished."""
        folder = run / FOLDER
        earlier = _saved_files(folder)
        schema = self.dataset.input_schema
        # The path in `test` may name a folder of this machine.
        options = {key: value for key, value in schema.options.items() if key != "test"}
        index = {
            "format": FORMAT,
            "metric": self.results.config["metric"],
            "models": {name: self._save_model(folder, name) for name in self.cases},
            "schema": asdict(replace(schema, options=options)),
            "n_rows": len(self.dataset.labels),
            "training_rows": sample_of_rows(self.dataset),
            "ranges": training_ranges(self.dataset.features) if schema.features else None,
            "clips_at_zero": clips_at_zero(self.dataset),
            "scikit-learn": sklearn.__version__,
        }
        write_atomically(folder / INDEX, json.dumps(index).encode())
        for path in earlier:
            path.unlink(missing_ok=True)

    def close(self) -> None:
        self.pool.stop()

    def _save_model(self, folder: Path, name: str) -> dict[str, Any]:
        """Returns the model's entry in the index. Its file has a new name, so no index names another run's."""
        content = self.contents[name]
        if isinstance(content, Failed):
            return {"problem": content.describe(name)}
        file = re.sub(r"\W", "_", name)[:40] + f".{uuid.uuid4().hex[:8]}.skops"
        write_atomically(folder / file, content.file)
        expected = self.results.summary.set_index(["case", "model"])["expected"][self.cases[name].name, name]
        entry: dict[str, Any] = {"file": file, "title": self.results.model_title(name)}
        if bars := error_bars_of(self.results, self.cases[name], name):
            entry["error_bars"] = asdict(bars)
        return entry if math.isnan(expected) else entry | {"expected": expected}


def _with_threads(refits: list[Refit], n_cores: int) -> list[Refit]:
    """Shares out the cores by the time that each refit takes, so that none idles beside a single slow one."""
    total = sum(refit.seconds for refit in refits) or 1.0
    return [replace(refit, n_threads=max(1, round(n_cores * refit.seconds / total))) for refit in refits]


def _content(pipeline: Pipeline, dataset: Dataset, columns: list[int] | None) -> Refitted | Failed:
    """Explains the model if it has `columns`. One that scikit-learn can't inspect is saved all the same."""
    import skops.io

    explanation = Explanation()
    if columns is not None:
        with suppress(*ANY_FAULT):
            explanation = explain(pipeline, dataset, columns)
    estimator = pipeline["model"]
    compact = _for_predicting(estimator) if isinstance(estimator, Estimator) else estimator
    try:
        return Refitted(skops.io.dumps([pipeline["encoder"].encoder_, compact]), explanation)
    except ANY_FAULT as error:
        return Failed(one_line(error), was_fitted=True)


def _if_readable(contents: Contents) -> Contents:
    """skops writes a lambda without complaint, and then can't read it. Only this process knows a script's classes."""
    import skops.io

    unreadable: Contents = {}
    for name, content in contents.items():
        try:
            if isinstance(content, Refitted):
                skops.io.loads(content.file, trusted=skops.io.get_untrusted_types(data=content.file))
        except ANY_FAULT as error:
            unreadable[name] = Failed(one_line(error), was_fitted=True)
    return contents | unreadable


def _for_predicting(estimator: Estimator) -> Estimator:
    """Returns a compact copy. A user's penalty, weights and readout serve only the fit, so just their names stay."""
    parts = {name: getattr(estimator, name, None) for name in ("penalty", "weights", "readout")}
    names = {
        name: getattr(part, "__name__", type(part).__name__)
        for name, part in parts.items()
        if not isinstance(part, str | None)
    }
    compact: Estimator = estimator.compact().set_params(**names)
    return compact


def _saved_files(folder: Path) -> list[Path]:
    """Returns the model files of an earlier run in the folder. Any other file there is the user's."""
    try:
        models = json.loads((folder / INDEX).read_bytes())["models"]
    except (FileNotFoundError, ValueError, KeyError):
        return []
    return [folder / Path(entry["file"]).name for entry in models.values() if "file" in entry]
