"""Fitters: the ways to find a model's output weights. A fitter holds the model's parts, and solves a grid."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels
from elmbench.engine.arguments import Values, own_parameters, under_full_names
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid, Point
from elmbench.engine.layers import Arguments, Size
from elmbench.engine.model import Model
from elmbench.engine.network import Network
from elmbench.engine.seeds import Seeds

# Point numbers with what `Fold.answers` gives for them, in any order. A point that can't be solved is left out.
Answers = Iterator[tuple[Indices, NDArray[Any]]]
Networks = Iterator[tuple[int, Network]]

# The parts that may be the user's own, and how many leading arguments the engine passes to each.
N_PASSED = {"layer": 0, "penalty": 2, "weights": 2, "readout": 1}


class Fitter:
    """All that the rest of elmbench asks about a kind of model. A subclass has a field for each of its parts."""

    PARTS: ClassVar[tuple[str, ...]] = ()  # that a model of this kind may name
    keeps_summary: ClassVar[bool] = True  # its networks come with the sums over their training rows
    takes_tables: ClassVar[bool] = False  # it gets gaps and the codes of categories, as `Problem.layout` says
    has_shortcuts: ClassVar[bool] = False  # which `solver=direct` bypasses

    @classmethod
    def of(cls, parts: Point, model: Model) -> "Fitter":
        """Returns the fitter for a model, whose parts have been imported and checked."""
        for name in model.grid:
            if name in model.params:
                raise ValueError(f"{name} is in both its params and its grid. Give it once.")
        return cls(**parts)

    @property
    def needs_classes(self) -> bool:
        return False

    @property
    def needs_scaled_input(self) -> bool:
        """Whether it gets scaled features even under `scale=none`."""
        return False

    @property
    def takes_sparse(self) -> bool:
        """Whether it gets a text's sparse block whole, beside standardised numbers."""
        return False

    @property
    def balances_classes(self) -> bool:
        """Whether its own row weights give every class the same total."""
        return False

    @property
    def draws_centres(self) -> bool:
        """Whether its units are training rows, so that a short first batch leaves room for more."""
        return False

    def arguments(self) -> Arguments:
        """Returns the engine's own arguments that this fitter takes, in the order that breaks ties."""
        raise NotImplementedError

    def own_arguments(self) -> dict[str, bool]:
        """Returns whether each argument of the user's own parts needs a value, by its name `part__argument`."""
        return {
            f"{part}__{name}": is_required
            for part, n_passed in N_PASSED.items()
            for name, is_required in own_parameters(getattr(self, part, None), n_passed).items()
        }

    def own_axes(self, given: Values, others: Sequence[str] = ()) -> Point:
        """Returns the grid's axes for the values that a model gives to arguments other than the engine's, `others`."""
        return under_full_names(given, self.own_arguments(), others)

    def check(self, grid: Grid) -> None:
        """Raises `ValueError` if its parts can't be fitted at these values."""

    def check_dataset(self, name: str, size: Size, grid: Grid) -> None:
        """Raises before a run starts if the model can't be fitted to the dataset of this name and size."""

    def prepared(self, grid: Grid, named: Collection[str], shared: Values) -> "Fitter":
        """Returns the fitter that solves this grid. The model `named` some arguments, and the study has `shared`."""
        return self

    def plain_estimator(self, grid: Grid, rng: Seeds, labels: Labels | None) -> Any:
        """Returns an unfitted scikit-learn estimator that is the whole model at one point, or None if there is none."""
        return None

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        """Yields the parts of the grid that have a layer each, under keys that are equal for equal layers.

        With `nest`, a part holds all the sizes of a layer that can be solved together.
        """
        raise NotImplementedError

    def suits_threads(self, size: Size, grid: Grid) -> bool:
        """Returns whether it is safe and worth while to search one part of `by_layer` beside other parts."""
        return False

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        """Answers the fold's test rows at every point of one part of `by_layer`."""
        raise NotImplementedError

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        """Fits every point of one part of `by_layer` without `nest`."""
        raise NotImplementedError

    def entries(self, size: Size, grid: Grid) -> float:
        """Estimates how many float64 numbers one part of `by_layer` holds at its peak."""
        raise NotImplementedError


Search = tuple[Fitter, Grid]
