"""Finished folds, one file for each split and model, named by a hash of all that decides its content.

A file is a NumPy `.npz` archive of `predictions` and `about`, which is JSON text with the format's version,
the key, the seconds and the solver's details. The archive's checksums reveal a damaged file.
"""

import hashlib
import io
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.config import Config
from elmbench.errors import UserError
from elmbench.experiment.fingerprint import fingerprint
from elmbench.experiment.models import grid_points
from elmbench.experiment.records import Case, Fit, Split
from elmbench.files import expanded, write_atomically

FORMAT = 1
COSMETIC = ("title", "base", "only_on")  # fields of a model that move no prediction
ELM_ONLY = ("grid", "n_hidden", "neighbours", "solver")  # settings that a scikit-learn estimator never sees


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._models: dict[tuple[Case, str], str] = {}
        self._splits: dict[Split, str] = {}

    def save(self, case: Case, split: Split, model: str, fit: Fit) -> None:
        key = self._key(case, split, model)
        about = {"format": FORMAT, "key": key, "seconds": fit.seconds, "details": fit.details}
        content = io.BytesIO()
        np.savez_compressed(
            content, predictions=fit.predictions, about=json.dumps(about, default=float).encode()
        )
        try:
            write_atomically(self._path(key), content.getvalue())
        except OSError as error:
            raise UserError(
                f"can't store a fold in {self.folder} ({error.strerror}). "
                "Make room there or pass another cache_dir, and run the same command to go on."
            ) from None

    def load(self, case: Case, split: Split, model: str) -> Fit | None:
        """The stored fit, or None if it is missing or damaged."""
        key = self._key(case, split, model)
        try:
            with np.load(io.BytesIO(self._path(key).read_bytes()), allow_pickle=False) as archive:
                about = json.loads(archive["about"].item())
                fit = Fit(archive["predictions"], about["seconds"], about["details"])
        except MemoryError:
            raise
        except Exception:  # zipfile, zlib and NumPy each have their own errors for damage
            return None
        return fit if about["key"] == key else None

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def _key(self, case: Case, split: Split, model: str) -> str:
        if (case, model) not in self._models:
            self._models[case, model] = _hash(_describe(case, model))
        if split not in self._splits:
            rows = [hashlib.sha256(part.astype("<i8").data).hexdigest() for part in (split.train, split.test)]
            self._splits[split] = _hash([split.repeat, split.fold, split.inner, rows])
        return _hash([FORMAT, self._models[case, model], self._splits[split]])


@contextmanager
def open_store(config: Config) -> Iterator[Store]:
    """The store under `cache_dir`, or with `cache=false` an empty one that ends with the run."""
    if config.cache:
        yield Store(expanded(config.cache_dir) / "folds")
    else:
        with tempfile.TemporaryDirectory(prefix="elmbench-") as folder:
            yield Store(Path(folder))


def _describe(case: Case, name: str) -> list[Any]:
    model = case.models[name]
    unseen = ELM_ONLY if model.estimator else ()
    return [
        case.dataset.digest,
        {key: value for key, value in asdict(case.settings).items() if key not in unseen},
        {key: value for key, value in asdict(model).items() if key not in COSMETIC},
        grid_points(model, case.settings.grid),  # their order is that of the stored predictions
        fingerprint(model),
    ]


def _hash(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=repr).encode()).hexdigest()
