"""A dataset as every reader hands it on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elmbench.core.arrays import Labels, Matrix


@dataclass(frozen=True, eq=False)
class Dataset:
    """Unscaled values. Encoding, imputing and scaling belong to each fold's training part."""

    name: str
    features: Matrix  # NaN where a value is missing; a text column holds codes 0, 1, …
    labels: Labels
    classes: tuple[str, ...]
    title: str = ""
    groups: Labels | None = None  # rows with equal values stay in one fold
    categorical: tuple[int, ...] = ()  # the columns that hold codes
    images: bool = False
    origin: str = ""  # "snapshot", "OpenML 61" or a file's name, without its folder
    target: str = ""  # the label column
    notes: tuple[str, ...] = ()  # what the reader dropped or encoded

    @cached_property
    def digest(self) -> str:
        """A hash of all that a result depends on, whichever file it came from."""
        digest = hashlib.sha256(repr((self.features.shape, self.categorical, self.images)).encode())
        digest.update(np.ascontiguousarray(np.nan_to_num(self.features + 0.0, nan=np.inf), "<f8").data)
        for codes in (self.labels, self.groups):
            if codes is not None:
                digest.update(codes.astype("<i8").data)
        return digest.hexdigest()

    @cached_property
    def first_copy(self) -> Labels:
        """For each row, the first row with the same features."""
        seen: dict[bytes, int] = {}
        rows = np.nan_to_num(self.features + 0.0, nan=np.inf)
        return np.array([seen.setdefault(row.tobytes(), index) for index, row in enumerate(rows)], np.intp)

    @property
    def n_repeated(self) -> int:
        """How many rows repeat an earlier one."""
        return int(np.count_nonzero(self.first_copy != np.arange(len(self.labels))))
