"""The one loop over grids, layers and folds."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.models import Model


def search(
    folds: Sequence[Fold], searches: Sequence[tuple[Model, Grid]], nest: bool = True
) -> Iterator[tuple[int, int, Grid]]:
    """Yields the positions of a fold and of a model, with the part of that model's grid to solve now.

    Parts on the same layer follow each other and share its work, and only one layer's work is in memory at a
    time. Under `nest`, a part holds all the sizes of a layer that can be solved together.
    """
    by_layer: dict[Hashable, list[tuple[int, Grid]]] = defaultdict(list)
    for position, (model, grid) in enumerate(searches):
        for key, part in model.by_layer(grid, nest):
            by_layer[key].append((position, part))
    for parts in by_layer.values():
        for number, fold in enumerate(folds):
            for position, part in parts:
                yield number, position, part
            fold.release()
