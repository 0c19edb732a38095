"""Refitting a run's models on all rows, and saving them in its folder."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import sklearn
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import best_cases
from elmbench.data.dataset import Dataset
from elmbench.engine.threads import blas_pools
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
from elmbench.winner.loading import FOLDER, FORMAT, INDEX, sample_of_rows
from elmbench.winner.predictions import training_ranges
from elmbench.winner.refitting import estimator_at, refit_together

ROWS_PER_WORKER = 500  # on fewer, a second worker's import of skops takes longer than its share of the fits


@dataclass(frozen=True)
class Refit:
    """The estimators that have the same scale and layer, as they travel to a worker."""

    estimators: dict[str, Any]
    scale: str
    has_own_code: bool
    n_threads: int = 1  # of the BLAS

    def run(self, dataset: Dataset) -> dict[str, bytes | str]:
        """Returns the content of each model's file, or the reason why it has none."""
        try:
            # Threads of OpenMP can hang a forked worker, so only a BLAS that runs on pthreads gets more.
            with blas_pools().select(threading_layer="pthreads").limit(limits=self.n_threads):
                pipelines = refit_together(dataset, list(self.estimators.values()), self.scale)
                return dict(zip(self.estimators, map(self._content, pipelines), strict=True))
        except (Exception, SystemExit) as error:  # a user's model may raise anything
            if len(self.estimators) == 1:
                return dict.fromkeys(self.estimators, one_line(error))
        alone = {name: replace(self, estimators={name: one}) for name, one in self.estimators.items()}
        return {name: refit.run(dataset)[name] for name, refit in alone.items()}

    def _content(self, pipeline: Any) -> bytes:
        import skops.io

        estimator = pipeline["model"]
        compact = _for_predicting(estimator) if isinstance(estimator, Estimator) else estimator
        content: bytes = skops.io.dumps([pipeline["encoder"].encoder_, compact])
        if self.has_own_code:  # skops writes a lambda without complaint, and then can't read it
            skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
        return content


class ModelSaver:
    """Saves every model of a run on one dataset. Where it can, it refits them while the report is drawn."""

    def __init__(self, cases: list[Case], results: Results, config: Config) -> None:
        by_name = {case.name: case for case in cases}
        self.results, self.n_cores = results, effective_n_jobs(config.n_jobs)
        self.cases = {model: by_name[case] for model, case in best_cases(results).items()}
        self.winner, self.dataset = next(iter(self.cases)), cases[0].dataset
        self.estimators: dict[str, Any] = {}
        refits = self._plan_refits()
        self.pool: LocalPool | None = None
        self.pending: list[tuple[Refit, Callable]] = [(one, partial(one.run, self.dataset)) for one in refits]
        packed = {name: PackedModel.of(name, case.models[name]) for name, case in self.cases.items()}
        if self.n_cores > 1 and can_fork(packed):
            wanted = min(self.n_cores, 1 + len(self.dataset.labels) // ROWS_PER_WORKER)
            with suppress(UserError):  # where memory is short, this process fits them after the report
                n_workers = workers_that_fit(cases, min(wanted, len(refits)), config)
                self.pool = LocalPool(packed, lambda: None, n_workers)
                refits = [replace(refit, n_threads=wanted // n_workers) for refit in refits]
                self.pending = [(refit, self.pool.submit(refit, self.dataset).result) for refit in refits]

    def _plan_refits(self) -> list[Refit]:
        """Returns a refit for each layer. The slowest come first, so that the workers end together."""
        by_layer: dict[Any, dict[str, Any]] = defaultdict(dict)
        seconds = self.results.summary.groupby("model")["seconds"].max()
        for name in sorted(self.cases, key=lambda name: -seconds[name]):
            case, point = self.cases[name], self.results.parameters(self.cases[name].name, name)
            model = case.models[name]
            self.estimators[name] = estimator_at(model, point, case.settings, self.dataset)
            defined = definition_for(model, case.settings, self.dataset)
            [(layer, _)] = defined.fitter.by_layer(defined.grid.at(defined.searched.number_of(point)))
            by_layer[scale_for(model, case.settings), is_own(model), layer][name] = self.estimators[name]
        return [Refit(group, scale, own, self.n_cores) for (scale, own, _), group in by_layer.items()]

    def results_with_code(self) -> Results:
        """Returns the results with the Python that rebuilds the winner."""
        case, cases = self.cases[self.winner], self.results.cases
        scale = scale_for(case.models[self.winner], case.settings)
        code = rebuild_code(self.dataset, self.estimators[self.winner], scale, self.results.config)
        return replace(self.results, cases=cases | {case.name: replace(cases[case.name], code=code)})

    def save(self, run: Path) -> dict[str, str]:
        """Writes the models into the run's folder. Returns a line for each that couldn't be saved."""
        folder = run / FOLDER
        earlier = _saved_files(folder)
        contents: dict[str, bytes | str] = {}
        for refit, result in self.pending:
            try:
                with threadpool_limits(self.n_cores):
                    contents |= result()
            except BrokenExecutor:
                contents |= dict.fromkeys(refit.estimators, "its worker died, perhaps for lack of memory")
        saved = {name: self._save_one(folder, name, contents[name]) for name in self.cases}
        schema = self.dataset.input_schema
        # The path in `test` may name a folder of this machine.
        options = {key: value for key, value in schema.options.items() if key != "test"}
        index = {
            "format": FORMAT,
            "metric": self.cases[self.winner].metric,
            "models": saved,
            "schema": asdict(replace(schema, options=options)),
            "n_rows": len(self.dataset.labels),
            "training_rows": sample_of_rows(self.dataset),
            "ranges": training_ranges(self.dataset.features) if schema.features else None,
            "scikit-learn": sklearn.__version__,
        }
        write_atomically(folder / INDEX, json.dumps(index).encode())
        for path in earlier:
            path.unlink(missing_ok=True)
        return {name: entry["problem"] for name, entry in saved.items() if "problem" in entry}

    def close(self) -> None:
        if self.pool:
            self.pool.stop()

    def _save_one(self, folder: Path, name: str, content: bytes | str) -> dict[str, str]:
        """Returns the model's entry in the index. Its file has a new name, so no index names another run's."""
        if isinstance(content, str):
            return {"problem": f"{name} couldn't be refitted and saved ({content})."}
        file = re.sub(r"\W", "_", name)[:40] + f".{uuid.uuid4().hex[:8]}.skops"
        write_atomically(folder / file, content)
        return {"file": file, "title": self.results.model_title(name)}


def _for_predicting(estimator: Estimator) -> Estimator:
    """Returns a compact copy. A user's penalty and row weights serve only the fit, so just their names are kept."""
    parts = {name: getattr(estimator, name, None) for name in ("penalty", "weights")}
    names = {name: getattr(part, "__name__", "your own") for name, part in parts.items() if callable(part)}
    compact: Estimator = estimator.compact().set_params(**names)
    return compact


def _saved_files(folder: Path) -> list[Path]:
    """Returns the model files of an earlier run in the folder. Any other file there is the user's."""
    try:
        models = json.loads((folder / INDEX).read_bytes())["models"]
    except (FileNotFoundError, ValueError, KeyError):
        return []
    return [folder / Path(entry["file"]).name for entry in models.values() if "file" in entry]
