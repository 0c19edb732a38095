"""Refitting a run's models on all rows, and saving them in its folder."""

import json
import re
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import sklearn
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from elmbench.analysis.results import Results
from elmbench.analysis.statistics import best_cases
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.estimators.base import Estimator
from elmbench.files import write_atomically
from elmbench.settings.config import Config, ModelConfig
from elmbench.study.fingerprint import is_own
from elmbench.study.memory import workers_that_fit
from elmbench.study.models import scale_for
from elmbench.study.records import Case, FitSettings, Point
from elmbench.study.refit import estimator_at
from elmbench.study.workers import LocalPool, PackedModel, can_fork
from elmbench.winner.code import rebuild_code
from elmbench.winner.loading import FOLDER, FORMAT, INDEX, sample_of_rows
from elmbench.winner.pipeline import fit_pipeline
from elmbench.winner.unfamiliar import training_ranges

ROWS_PER_WORKER = 500  # on fewer, a second worker's import of skops takes longer than its share of the fits


@dataclass(frozen=True)
class Refit:
    """One model at its chosen point, as it travels to a worker."""

    model: ModelConfig
    point: Point
    settings: FitSettings

    def run(self, dataset: Dataset) -> bytes | str:
        """The content of the model's file, or the reason why there is none."""
        import skops.io

        try:
            pipeline = fit_pipeline(dataset, self.model, self.point, self.settings)
            estimator = pipeline["model"]
            compact = _for_predicting(estimator) if isinstance(estimator, Estimator) else estimator
            content: bytes = skops.io.dumps([pipeline["encoder"].encoder_, compact])
            if is_own(self.model):  # skops writes a lambda without complaint, and then can't read it
                skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
            return content
        except (Exception, SystemExit) as error:  # a user's model may raise anything
            return " ".join(f"{type(error).__name__}: {error}".split())


class ModelSaver:
    """Saves every model of a run on one dataset. Where it can, it refits them while the report is drawn."""

    def __init__(self, cases: list[Case], results: Results, config: Config) -> None:
        by_name = {case.name: case for case in cases}
        self.results = results
        self.cases = {model: by_name[case] for model, case in best_cases(results).items()}
        self.winner, self.dataset = next(iter(self.cases)), cases[0].dataset
        self.refits = {
            name: Refit(case.models[name], results.parameters(case.name, name), case.settings)
            for name, case in self.cases.items()
        }
        self.n_cores = effective_n_jobs(config.n_jobs)
        self.pool: LocalPool | None = None
        self.pending: dict[str, Callable[[], bytes | str]] = {
            name: partial(refit.run, self.dataset) for name, refit in self.refits.items()
        }
        packed = {name: PackedModel.of(name, refit.model) for name, refit in self.refits.items()}
        if self.n_cores > 1 and can_fork(packed):
            wanted = min(self.n_cores, len(packed), 1 + len(self.dataset.labels) // ROWS_PER_WORKER)
            with suppress(UserError):  # where memory is short, this process fits them after the report
                self.pool = LocalPool(packed, lambda: None, workers_that_fit(cases, wanted, config))
                seconds = results.summary.groupby("model")["seconds"].max()
                for name in sorted(
                    self.refits, key=lambda name: -seconds[name]
                ):  # so the workers end together
                    self.pending[name] = self.pool.submit(self.refits[name], self.dataset).result

    def results_with_code(self) -> Results:
        """The results, with the Python that rebuilds the winner."""
        case, refit = self.cases[self.winner], self.refits[self.winner]
        estimator = estimator_at(refit.model, refit.point, refit.settings, self.dataset)
        code = rebuild_code(
            self.dataset, estimator, scale_for(refit.model, refit.settings), self.results.config
        )
        cases = self.results.cases
        return replace(self.results, cases=cases | {case.name: replace(cases[case.name], code=code)})

    def save(self, run: Path) -> dict[str, str]:
        """Writes the models into the run's folder. Returns a line for each that couldn't be saved."""
        folder = run / FOLDER
        earlier = _saved_files(folder)
        with threadpool_limits(self.n_cores):
            saved = {name: self._save_one(folder, name) for name in self.pending}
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

    def _save_one(self, folder: Path, name: str) -> dict[str, str]:
        """The model's entry in the index. Its file gets a new name, so that an index never names another run's."""
        try:
            content = self.pending[name]()
        except BrokenExecutor:
            content = "its worker died, perhaps for lack of memory"
        if isinstance(content, str):
            return {"problem": f"{name} couldn't be refitted and saved ({content})."}
        file = re.sub(r"\W", "_", name)[:40] + f".{uuid.uuid4().hex[:8]}.skops"
        write_atomically(folder / file, content)
        return {"file": file, "title": self.results.model_title(name)}


def _for_predicting(estimator: Estimator) -> Estimator:
    """A compact copy. A user's penalty and row weights serve only the fit, so just their names are kept."""
    parts = {name: getattr(estimator, name, None) for name in ("variant", "penalty", "weights")}
    names = {name: getattr(part, "__name__", "your own") for name, part in parts.items() if callable(part)}
    compact: Estimator = estimator.compact().set_params(**names)
    return compact


def _saved_files(folder: Path) -> list[Path]:
    """The model files of an earlier run in the folder. Any other file there is the user's."""
    try:
        models = json.loads((folder / INDEX).read_bytes())["models"]
    except (FileNotFoundError, ValueError, KeyError):
        return []
    return [folder / Path(entry["file"]).name for entry in models.values() if "file" in entry]
