"""What the runner hands to a worker, and what comes back."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels
from elmbench.data.dataset import Dataset
from elmbench.engine.model import Model
from elmbench.engine.splits import Split
from elmbench.settings.config import GridConfig

FAILED = -1  # the prediction of a grid point that couldn't be solved

Predictions = NDArray[Any]  # shape (n_points, n_test): classes, or values with NaN in the place of FAILED


@dataclass(frozen=True)
class FitSettings:
    """With the data, the split and the model, these decide a fold's predictions. Nothing else does."""

    grid: GridConfig
    scale: str
    balance_classes: bool
    n_hidden: int
    neighbours: int
    solver: str
    seed: int
    keep_outputs: bool = False  # the metric needs each class's output, and not only the winning class
    label_noise: float = 0.0  # the share of the rows whose label is flipped
    feature_noise: float = 0.0


@dataclass(frozen=True, eq=False)
class Case:
    """A dataset under one scaling, one way of splitting and one level of noise: a row of a table."""

    name: str  # the dataset's name, followed by the scale, split size and noise where a run has several
    dataset: Dataset
    settings: FitSettings
    models: dict[str, Model]
    splits: list[Split]
    units: Labels  # rows with equal values stay together, in folds and in the bootstrap
    train_per_class: int | None = None
    metric: str = "accuracy"
    notes: list[str] = field(default_factory=list)  # what planning decided or noticed, for the user to read
    published_only: frozenset[str] = frozenset()  # the models that are fitted on the published splits alone
    one_repeat_for: frozenset[str] = frozenset()  # the models that are fitted on the first repeat alone
    unsearched: frozenset[str] = (
        frozenset()
    )  # these get the given split, and one of the folds that would choose

    def as_run_by(self, model: str) -> "Case":
        """Returns the case with only the repeats that the model gets."""
        return self._first_repeat if model in self.one_repeat_for else self

    @cached_property
    def _first_repeat(self) -> "Case":
        return replace(
            self, splits=[split for split in self.splits if split.is_published or not split.repeat]
        )

    def splits_of(self, model: str) -> list[Split]:
        splits = self.splits[:2] if model in self.unsearched else self.as_run_by(model).splits
        return [split for split in splits if split.is_published or model not in self.published_only]

    def trial_split(self, model: str) -> Split:
        """Returns the split that is fitted again to tell whether the model's stored scores still hold."""
        return next(split for split in self.splits_of(model) if not split.is_published_test)

    @property
    def protocol(self) -> str:
        """How the rows are split, as `study.protocols` names the ways."""
        if self.dataset.test_rows is not None:
            return "given"
        if self.dataset.order is not None:
            return "order"
        return "per_class" if self.train_per_class else "folds"

    @property
    def is_cross_validated(self) -> bool:
        """Whether the scored splits also choose the grid point, so that their best score needs correcting."""
        return self.protocol in ("folds", "per_class")

    @cached_property
    def scored_splits(self) -> list[Split]:
        return [split for split in self.splits if split.inner is None and not split.is_published]

    @cached_property
    def tuning_split(self) -> Split:
        """The published split that chooses the grid point."""
        return next(split for split in self.splits if split.is_published and split.inner is not None)

    @cached_property
    def tested_rows(self) -> Indices:
        return np.unique(np.concatenate([split.test for split in self.scored_splits]))


@dataclass(frozen=True, eq=False)
class Fit:
    """One model's whole grid on one split."""

    predictions: Predictions
    seconds: float = 0.0  # what this grid costs when run alone, shared work included
    details: dict[str, list[float]] = field(default_factory=dict)  # a solver's own measurements
    outputs: NDArray[np.float32] | None = None  # shape (n_points, n_classes, n_test), under `keep_outputs`

    @property
    def digest(self) -> str:
        """A hash of every grid point's answers."""
        answers = self.predictions if self.outputs is None else self.outputs
        return hashlib.sha256(answers.tobytes()).hexdigest()[:20]


Load = Callable[[Case, Split, str], Fit | None]  # gives a model's fit on a split, if there is one


@dataclass(frozen=True)
class Failure:
    """A model that raised on a split, or whose worker died."""

    case: str
    model: str
    repeat: int
    fold: int
    reason: str
