"""The one loop over models, layers and folds, for studies, estimators, refits and calibration."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from elmbench.engine.fitters import Search
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.threads import allowed_threads, map_in_threads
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

    def solve(parts: list[tuple[int, Grid]], number: int) -> Iterator[tuple[int, int, Any, Any]]:
        fold = folds[number]
        for position, part in parts:
            if errors and position in errors:
                continue
            fitter, fold.details = searches[position][0], {}
            try:
                with fold.timed(("search", position)):
                    for points, found in (fitter.networks if networks else fitter.outputs)(fold, part):
                        yield number, position, points, found
            except (Exception, SystemExit) as error:  # the user's model may raise anything
                if errors is None:
                    raise
                errors[position] = one_line(error)
        fold.release()

    n_threads = 1 if networks or len(folds) == 1 else allowed_threads()
    for parts in by_layer.values():
        each: list[Iterable[Any]] = [solve(parts, number) for number in range(len(folds))]
        prepared = (searches[at][0].prepare(fold, part, len(folds)) for fold in folds for at, part in parts)
        if n_threads > 1 and all(prepared):  # a sweep keeps only one core busy
            each = list(map_in_threads(list, each, n_threads))
        yield from chain.from_iterable(each)
