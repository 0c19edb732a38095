"""The one loop over models, layers and folds, for studies, estimators, refits and calibration."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from elmbench.engine.fitters import Search
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.errors import one_line


def search(
    folds: Sequence[Fold],
    searches: Sequence[Search],
    networks: bool = False,
    errors: dict[int, str] | None = None,
) -> Iterator[tuple[int, int, Any, Any]]:
    """Solves every grid point on every fold.

    Models on the same layer follow each other and share its work, and only one layer's work is in memory at a
    time. Each item has the positions of a fold and of a search. Then come some points' numbers and their answers
    on the test rows or, with `networks`, one point's number and its fitted network.

    Given `errors`, a search that raises is entered there by its position, and the others go on.
    """
    by_layer: dict[Hashable, list[tuple[int, Grid]]] = defaultdict(list)
    for position, (fitter, grid) in enumerate(searches):
        for key, part in fitter.by_layer(grid, nest=not networks):
            by_layer[key].append((position, part))
    for parts in by_layer.values():
        for number, fold in enumerate(folds):
            for position, part in parts:
                if errors and position in errors:
                    continue
                fitter, fold.details = searches[position][0], {}
                try:
                    with fold.timed(("search", position)):
                        solve = fitter.networks if networks else fitter.outputs
                        for points, found in solve(fold, part):
                            yield number, position, points, found
                except (Exception, SystemExit) as error:  # the user's model may raise anything
                    if errors is None:
                        raise
                    errors[position] = one_line(error)
            fold.release()
