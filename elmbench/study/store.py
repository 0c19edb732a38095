"""Finished folds, one file for each split and model, named by a hash of all that decides its content.

A file is a NumPy `.npz` archive of `predictions`, perhaps `outputs`, and `about`, which is JSON text with the
format's version, the key, the seconds and the solver's details. The archive's checksums reveal damage.

No hash can cover all that the user's own code depends on. Its folds are kept only until their run finishes, and
another run takes them only under `resume=true`, once it has fitted one of them again with the same result.
"""

import hashlib
import io
import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from elmbench.engine.model import COSMETIC
from elmbench.engine.splits import Split
from elmbench.errors import UserError
from elmbench.files import expanded, write_atomically
from elmbench.settings.config import Config
from elmbench.study.fingerprint import content_hash, fingerprint, is_own
from elmbench.study.models import grid_points
from elmbench.study.progress import Progress
from elmbench.study.records import Case, Fit

FORMAT = 2


class Store:
    def __init__(self, folder: Path, resume: bool = False) -> None:
        self.folder, self.resume = folder, resume
        self.left_behind: set[str] = set()  # the keys of an earlier run's own folds, which this run replaces
        self._model_hash, self._split_hash = cache(_model_hash), cache(_split_hash)
        # The files of the user's own models are held here too: another run may finish and delete them.
        self._own_files: dict[Case, dict[str, bytes]] = {}
        self.own_keys: set[str] = set()

    def save(self, case: Case, split: Split, model: str, fit: Fit) -> None:
        key, is_users = self._key(case, split, model), is_own(case.models[model])
        about = {"format": FORMAT, "key": key, "seconds": fit.seconds, "details": fit.details}
        arrays: dict[str, Any] = {"predictions": fit.predictions}
        if fit.outputs is not None:
            arrays["outputs"] = fit.outputs
        # Classes shrink to a tenth, while real numbers would cost time and stay as large.
        is_classes = all(array.dtype.kind != "f" for array in arrays.values())
        archive = io.BytesIO()
        write = np.savez_compressed if is_classes else np.savez
        # Ctrl-C reaches only the main thread. Inside zipfile it would turn into a ValueError.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(write, archive, about=json.dumps(about, default=float).encode(), **arrays).result()
        self.delete(self.left_behind)  # so that no later run resumes from a mixture of two
        try:
            write_atomically(self._path(key), archive.getvalue())
        except OSError as error:
            raise UserError(
                f"can't store a fold in {self.folder} ({error.strerror}). "
                "Make room there or pass another cache_dir, and run the same command to go on."
            ) from None
        if is_users:
            self._hold(case, key, archive.getvalue())

    def load(self, case: Case, split: Split, model: str) -> Fit | None:
        """Returns the stored fit, or None if it is missing or damaged, or is another run's of the user's code."""
        key = self._key(case, split, model)
        held = self._own_files.get(case, {}).get(key)
        try:
            content = held or self._path(key).read_bytes()
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                about = json.loads(archive["about"].item())
                outputs = archive["outputs"] if case.settings.keep_outputs else None
                fit = Fit(archive["predictions"], about["seconds"], about["details"], outputs)
        except MemoryError:
            raise
        except Exception:  # zipfile, zlib and NumPy each have their own errors for damage
            return None
        if about["key"] != key:
            return None
        if is_own(case.models[model]) and not held:
            if not self.resume:
                self.left_behind.add(key)
                return None
            self._hold(case, key, content)
        return fit

    def release(self, case: Case) -> None:
        """Free the memory that a scored case holds."""
        self._own_files.pop(case, None)

    def discard(self, case: Case, model: str) -> None:
        """Deletes all of the model's folds on the case."""
        keys = {self._key(case, split, model) for split in case.splits}
        for key in keys:
            self._own_files.get(case, {}).pop(key, None)
        self.delete(keys)

    def delete(self, keys: set[str]) -> None:
        """Deletes these folds, and empties the set."""
        while keys:
            self._path(keys.pop()).unlink(missing_ok=True)

    def _hold(self, case: Case, key: str, content: bytes) -> None:
        self._own_files.setdefault(case, {})[key] = content
        self.own_keys.add(key)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def _key(self, case: Case, split: Split, model: str) -> str:
        # A published test split holds only the chosen point, and another metric may choose another.
        chosen_by = [case.metric] if split.is_published_test else []
        return content_hash([FORMAT, self._model_hash(case, model), self._split_hash(split), *chosen_by])


@contextmanager
def open_store(config: Config, progress: Progress) -> Iterator[Store]:
    """Yields the store under `cache_dir`, or with `cache=false` an empty one. Leaving without an error ends the run."""
    if not config.cache:
        with tempfile.TemporaryDirectory(prefix="elmbench-") as folder:
            yield Store(Path(folder))
        return
    store = Store(expanded(config.cache_dir) / "folds", config.resume)
    try:
        yield store
    except BaseException:
        if store.own_keys and not config.resume:
            progress.say(
                "To go on from the finished folds of your own code, leave it as it is and add resume=true."
            )
        raise
    store.delete(store.own_keys)


def _model_hash(case: Case, name: str) -> str:
    """Every setting counts for every model. Of the grid, its own points do, and `r`, which the sweep reads."""
    model, settings = case.models[name], vars(case.settings) | {"grid": case.settings.grid.r}
    description = {key: value for key, value in vars(model).items() if key not in COSMETIC}
    points = grid_points(model, case.settings.grid)  # their order is that of the stored predictions
    return content_hash([case.dataset.digest, settings, description, points, fingerprint(model)])


def _split_hash(split: Split) -> str:
    rows = [hashlib.sha256(part.astype("<i8").data).hexdigest() for part in (split.train, split.test)]
    return content_hash([split.repeat, split.fold, split.inner, rows])
