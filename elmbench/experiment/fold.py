"""One split of a dataset as the models see it, and what a kind of model provides."""

import itertools
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from elmbench.config import GridConfig, ModelConfig
from elmbench.core.arrays import Matrix
from elmbench.core.layers import RadialLayer, radial_layer
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.training import balanced_weights, moments
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import prepare
from elmbench.experiment.records import FitSettings, Point, Predictions, Split
from elmbench.experiment.seeds import named_rng

Value = TypeVar("Value")


class Fold:
    """Work that several models need is done once, and charged to each of them."""

    def __init__(self, dataset: Dataset, split: Split, settings: FitSettings) -> None:
        self.dataset, self.split, self.settings = dataset, split, settings
        self.labels = dataset.labels[split.train]
        self.n_classes = len(dataset.classes)
        self.weights = balanced_weights(self.labels) if settings.balance_classes else None
        self._values: dict[Hashable, Any] = {}
        self._seconds: dict[Hashable, float] = {}  # of each piece of work, without the pieces it used
        self._uses: dict[Hashable, set[Hashable]] = {}
        self._open: list[Hashable] = []

    def rng(self, *names: object) -> np.random.Generator:
        split = self.split
        return named_rng(self.settings.seed, split.repeat, split.fold, split.inner, *names)

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value called `key`, computed by the first model that asks."""
        if key not in self._values:
            self._uses[key] = {key}
            self._open.append(key)
            start, counted = time.perf_counter(), sum(self._seconds.values())
            try:
                self._values[key] = compute()
            finally:
                self._open.pop()
            self._seconds[key] = time.perf_counter() - start - (sum(self._seconds.values()) - counted)
        for user in self._open:
            self._uses[user] |= self._uses[key]
        return self._values[key]

    def seconds(self, key: Hashable) -> float:
        """What the shared value called `key` costs alone."""
        return sum(self._seconds[used] for used in self._uses[key])

    def features(self, scale: str | None = None) -> tuple[Matrix, Matrix]:
        """The training and test features, by default under the run's scaling."""
        chosen = scale or self.settings.scale
        return self.shared(("features", chosen), lambda: prepare(self.dataset, self.split, chosen))

    def layer(self, width: float) -> RadialLayer:
        """The fold's RBF layer."""
        layer = self.shared(
            "layer",
            lambda: radial_layer(
                self.features()[0], self.settings.n_hidden, self.rng("centres"), self.weights
            ),
        )
        return layer.widened(width)

    def hidden(self, width: float) -> Matrix:
        """`H`: the training rows on the RBF layer."""
        return self.shared(("hidden", width), lambda: self.layer(width).transform(self.features()[0]))

    def test_hidden(self, width: float) -> Matrix:
        return self.shared(("test", width), lambda: self.layer(width).transform(self.features()[1]))

    def training_set(self, width: float) -> TrainingSet:
        def compute() -> TrainingSet:
            hidden = self.hidden(width)
            sums = moments(hidden, self.labels, self.n_classes, self.weights)
            return TrainingSet(hidden, self.labels, sums, self.settings.neighbours)

        return self.shared(("training set", width), compute)

    def radial(self, width: float) -> tuple[TrainingSet, Matrix]:
        """The training set on the RBF layer, and the hidden outputs of the test rows."""
        return self.training_set(width), self.test_hidden(width)


def product(**axes: Any) -> list[Point]:
    """Every combination, the first axis slowest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def rising(grid: GridConfig, *names: str) -> dict[str, list[float]]:
    """These axes of the grid, in the order that breaks ties."""
    return {name: sorted(set(map(float, getattr(grid, name)))) for name in names}


Details = dict[str, list[float]]


@dataclass(frozen=True)
class Kind:
    """A kind of model. Ties between points go to the first."""

    points: Callable[[ModelConfig, GridConfig], list[Point]]
    # The test predictions of these points, which share their `width` if they have one.
    fit: Callable[[Fold, ModelConfig, list[Point]], tuple[Predictions, Details]]
    # Raises `UserError`, before any work, if the model can't run on the dataset.
    check: Callable[[ModelConfig, Dataset], None] = lambda model, dataset: None
