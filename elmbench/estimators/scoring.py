"""The scores of many solutions on one test part."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from elmbench.core.arrays import Indices, Matrix, Vector, blocks
from elmbench.core.layers import Layer
from elmbench.core.summary import Summary
from elmbench.estimators.elm import ClosedForm
from elmbench.estimators.outputs import layer_outputs
from elmbench.estimators.sample import Sample


@dataclass(frozen=True, eq=False)
class HeldOut:
    sample: Sample
    rows: Indices
    given: tuple[Any, Any]  # X and y as the user passed them, which is how a scorer gets them
    scorer: Callable[..., float] | None

    @cached_property
    def _given(self) -> list[Any]:
        return [_safe_indexing(part, self.rows) for part in self.given]

    @cached_property
    def _weighting(self) -> dict[str, Vector]:
        weights = self.sample.weights[self.rows]
        return {"sample_weight": weights} if np.ptp(weights) and self._takes_weights() else {}

    def _takes_weights(self) -> bool:
        function = getattr(self.scorer, "_score_func", self.scorer)
        return callable(function) and "sample_weight" in signature(function).parameters

    def scores(
        self, model: ClosedForm, layer: Layer, summary: Summary, solved: Matrix, points: list[dict[str, Any]]
    ) -> Vector:
        """For weights of shape (n_points, n_outputs, n_hidden), which `model` found at these points."""
        features, truth = self.sample.features[self.rows], self.sample.targets.values[self.rows]
        scores = np.empty(len(points))
        for block in blocks(len(points), len(self.rows) * solved.shape[1] // 8):
            outputs = layer_outputs(layer, features, solved[block].reshape(-1, solved.shape[2]))
            outputs = outputs.reshape(len(self.rows), -1, solved.shape[1])
            if self.scorer is None:
                scores[block] = model._default_scores(outputs, summary, truth, self.sample.weights[self.rows])
                continue
            for column, number in enumerate(range(len(points))[block]):
                # A whole fitted model, which only skips computing these rows' outputs again.
                candidate = copy(model)
                candidate.__dict__.update(points[number], _known=(self._given[0], outputs[:, column]))
                candidate._adopt(layer, summary, solved[number])
                scores[number] = self.scorer(candidate, *self._given, **self._weighting)
        return scores
