"""The kinds of layer that a model can name: their arguments, their sizes, and how each is drawn."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from elmbench.core.arrays import Matrix
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer
from elmbench.core.layers.broad import broad_layer
from elmbench.core.layers.deep import DeepLayer, Stage, draw_stages
from elmbench.core.layers.random import RandomLayer, orthogonal_elm_layer, scaled_layer, uniform_layer
from elmbench.core.layers.rbf import RADIAL, RadialLayer, radial_layer
from elmbench.core.solvers.procrustes import default_layer_size
from elmbench.core.threads import map_blocks
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Point
from elmbench.engine.problem import Problem

FROM_GRID = "the study's grid"  # in the place of an argument's default values
FROM_SETTINGS = "the study's settings"

Arguments = dict[str, list[Any] | str | None]  # default values, or None for an argument that may be left out


@dataclass(frozen=True)
class Size:
    """The size of a fold, or an upper bound on it."""

    n_train: int
    n_test: int
    n_features: int
    n_outputs: int
    has_text: bool = False


@dataclass(frozen=True)
class LayerKind:
    draw: Callable[..., Layer]  # from the fold, its training rows and the arguments
    n_columns: Callable[[Size, Point], int]
    arguments: Arguments
    nests_in: str | None = None  # a smaller value of this argument gives the first columns of a larger one
    sees_rows: bool = True  # its units depend on the training rows


@dataclass(frozen=True, eq=False)
class LayerSpec:
    """A name in `LAYERS`, a finished `Layer` or a scikit-learn transformer, with its arguments."""

    source: Any
    arguments: Point

    @cached_property
    def key(self) -> Hashable:
        return self.source if isinstance(self.source, str) else id(self.source), repr(self.arguments)

    @property
    def kind(self) -> LayerKind:
        return layer_kind(self.source)


def layer_kind(source: Any) -> LayerKind:
    if isinstance(source, str):
        return LAYERS[source]
    if isinstance(source, Layer):
        return LayerKind(
            partial(_given, source), lambda *_: source.shape[1], {"width": None}, sees_rows=False
        )
    return LayerKind(partial(_transformer, source), lambda size, point: point.get("n_components", 300), {})


def _rbf(
    fold: Fold, train: Problem, n_hidden: int | None, width: float, activation: str = "rbf"
) -> RadialLayer:
    """Draws an RBF layer. Without `n_hidden` it has as many units as OELM's own layer."""
    n_hidden = n_hidden or default_layer_size(train.features.shape[1], train.coding.n_groups)

    def draw() -> RadialLayer:
        rng = fold.rng("centres")
        return radial_layer(train.features, n_hidden, rng, train.weights, map_blocks, RADIAL[activation])

    return fold.shared(("centres", id(train), n_hidden, activation), draw, lasting=True).at_width(width)


def _kernel(
    fold: Fold,
    train: Problem,
    n_hidden: int = 1,
    width: float = 1.0,
    gamma: float | None = None,
    activation: str = "rbf",
) -> Layer:
    """Puts an RBF unit on every training row, as wide as the RBF layer's or as in `exp(−γ‖x − v‖²)`."""
    layer = _rbf(fold, train, n_hidden, width, activation)
    layer = replace(layer, offsets=layer.centred(train.taking_part()[0]))
    return replace(layer, mean_distance=(2 * gamma) ** (-1 / layer.POWER), width=1.0) if gamma else layer


def _units(
    rng: np.random.Generator,
    n_inputs: int,
    n_hidden: int,
    activation: str,
    width: float = 1.0,
    shrink_weights: bool = False,
) -> RandomLayer:
    draw = scaled_layer if shrink_weights else uniform_layer
    return draw(n_inputs, n_hidden, activation, rng).at_width(width)


def _random(fold: Fold, train: Problem, to_range: bool = False, **units: Any) -> RandomLayer:
    layer = _units(fold.rng("random layer"), train.features.shape[1], **units)
    if to_range:
        features = dense(train.taking_part()[0])
        return layer.on_range(features.min(axis=0), features.max(axis=0))
    return layer


def _rvfl(fold: Fold, train: Problem, **units: Any) -> Layer:
    return replace(_random(fold, train, **units), direct_links=True)


def _oelm(
    fold: Fold, train: Problem, n_hidden: int | None = None, activation: str = "sigmoid", width: float = 1.0
) -> Layer:
    n_features = train.features.shape[1]
    n_hidden = n_hidden or default_layer_size(n_features, train.coding.n_groups)
    return orthogonal_elm_layer(n_features, n_hidden, activation, fold.rng("sigmoid layer")).at_width(width)


def stages(
    fold: Fold, train: Problem, ensemble: bool, n_layers: int, **units: Any
) -> Iterator[tuple[Stage, Matrix]]:
    """Yields each stage of a deep layer with its outputs on the training rows."""
    features, _, weights = train.taking_part()
    draw_units = partial(_units, fold.rng("random layer"), **units)
    return islice(draw_stages(dense(features), weights, draw_units, ensemble), n_layers)


def _deep(fold: Fold, train: Problem, **arguments: Any) -> Layer:
    return DeepLayer(tuple(stage for stage, _ in stages(fold, train, False, **arguments)), ensemble=False)


def _broad(
    fold: Fold, train: Problem, n_groups: int, group_size: int, n_hidden: int, width: float | None = None
) -> Layer:
    features = train.taking_part()[0]
    return broad_layer(features, n_groups * group_size, n_hidden, fold.rng("random layer"), width)


def _given(layer: Layer, fold: Fold, train: Problem, width: float | None = None) -> Layer:
    if layer.shape[0] != train.features.shape[1]:
        raise ValueError(f"layer takes {layer.shape[0]} features, but X has {train.features.shape[1]}.")
    return layer if width is None else layer.at_width(width)


@dataclass(frozen=True, eq=False)
class TransformerLayer(Layer):
    """A fitted scikit-learn transformer."""

    transformer: Any
    n_features: int
    n_columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_features, self.n_columns

    def transform(self, features: Features) -> Matrix:
        return np.array(dense(self.transformer.transform(features)), order="C")


def new_estimator(source: Any, arguments: Point, rng: Callable[..., np.random.Generator] | None) -> Any:
    """Builds a scikit-learn object from its class or an example. Each unset `random_state` comes from `rng`."""
    from sklearn.base import clone

    arguments = {
        name: clone(value) if hasattr(value, "get_params") and not isinstance(value, type) else value
        for name, value in arguments.items()
    }
    is_example = hasattr(source, "fit") and not isinstance(source, type)
    made = clone(source).set_params(**arguments) if is_example else source(**arguments)
    if rng is None:
        return made
    settings = made.get_params()
    unseeded = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return made.set_params(**{name: int(rng(name).integers(2**31)) for name in unseeded})


def _transformer(source: Any, fold: Fold, train: Problem, /, **arguments: Any) -> Layer:
    features, targets, _ = train.taking_part()
    transformer = new_estimator(source, arguments, fold.rng)
    transformer.fit(features.copy(), targets.copy())
    n_columns = transformer.transform(features[:1].copy()).shape[1]
    return TransformerLayer(transformer, features.shape[1], n_columns)


UNITS: Arguments = {"width": None, "shrink_weights": None}
RANDOM: Arguments = UNITS | {
    "n_hidden": list(range(3, 204, 20)),
    "activation": ["sigmoid", "sine", "triangular", "gaussian", "tanh", "relu"],
    "to_range": None,
}
DEEP: Arguments = UNITS | {
    "n_layers": [2, 5, 10],
    "n_hidden": [64, 256],
    "activation": ["selu", "relu", "sigmoid"],
}
RBF: Arguments = {"width": FROM_GRID, "n_hidden": FROM_SETTINGS, "activation": None}

LAYERS = {
    "rbf": LayerKind(_rbf, lambda size, point: min(size.n_train, point["n_hidden"]), RBF),
    "kernel": LayerKind(_kernel, lambda size, point: size.n_train, RBF | {"gamma": None}),
    "random": LayerKind(_random, lambda size, point: point["n_hidden"], RANDOM, "n_hidden", sees_rows=False),
    "rvfl": LayerKind(
        _rvfl,
        lambda size, point: 1 + size.n_features + point["n_hidden"],
        RANDOM,
        "n_hidden",
        sees_rows=False,
    ),
    "deep": LayerKind(
        _deep,
        lambda size, point: 1 + size.n_features + point["n_layers"] * point["n_hidden"],
        DEEP,
        "n_layers",
    ),
    "broad": LayerKind(
        _broad,
        lambda size, point: point["n_groups"] * point["group_size"] + point["n_hidden"],
        {"n_groups": [1, 5, 21], "group_size": [5, 20], "n_hidden": [5, 55, 105], "width": None},
    ),
    "oelm": LayerKind(
        _oelm,
        lambda size, point: point.get("n_hidden") or default_layer_size(size.n_features, size.n_outputs),
        {"n_hidden": None, "activation": None, "width": None},
        sees_rows=False,
    ),
}
