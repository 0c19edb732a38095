"""A run's models under its settings, and the checks on them."""

from collections.abc import Iterator
from contextlib import contextmanager

from elmbench.data.dataset import Dataset
from elmbench.engine.definition import Definition, define
from elmbench.engine.fitters.orthogonal import Orthogonal
from elmbench.engine.fitters.scikit_learn import ScikitLearn
from elmbench.engine.grid import Point
from elmbench.engine.layers import Size
from elmbench.engine.model import Model
from elmbench.errors import UserError
from elmbench.settings.config import Config, GridConfig
from elmbench.study.records import FitSettings

MOST_ITERATIVE_UNITS = 300
# Ridge regression on OELM's layer, over the OELM paper's grid.
RIDGE_TWIN = Model(
    title="Ridge ELM", layer="oelm", penalty="relm", grid={"c": [2.0**power for power in range(-10, 11)]}
)


def definition(
    model: Model, grid: GridConfig, n_hidden: int = 1, neighbours: int = 1, regression: bool = False
) -> Definition:
    shared = {name: list(map(float, values)) for name, values in vars(grid).items()}
    return define(model, shared | {"n_hidden": [n_hidden], "n_neighbors": [neighbours]}, regression)


def definition_for(model: Model, settings: FitSettings, dataset: Dataset) -> Definition:
    return definition(model, settings.grid, settings.n_hidden, settings.neighbours, dataset.is_regression)


def grid_points(model: Model, grid: GridConfig) -> list[Point]:
    """Returns the points that the model searches, in the order of its predictions."""
    return definition(model, grid).searched.points()


def scale_for(model: Model, settings: FitSettings) -> str:
    """OELM's layer always gets scaled input, as raw values saturate its units."""
    has_oelm_layer = model.layer == "oelm" or (model.layer is None and str(model.kind).startswith("oelm"))
    return "auto" if has_oelm_layer and settings.scale == "none" else settings.scale


def with_added_models(models: dict[str, Model]) -> dict[str, Model]:
    """Adds OELM's ridge twin, so that no table blames OELM for its layer."""
    needs_twin = "oelm_ridge" in {model.base for model in models.values()} - models.keys()
    return models | {"oelm_ridge": RIDGE_TWIN} if needs_twin else models


def checked_definitions(config: Config) -> dict[str, Definition]:
    """Returns the definition of every model of the run, and raises for one that is faulty."""
    defined = {}
    for name, model in with_added_models(config.model).items():
        with blaming(name):
            defined[name] = definition(model, config.grid)
    return defined


def runs_on(name: str, model: Model, dataset: Dataset, settings: FitSettings) -> bool:
    """Returns False for a model that needs classes, on a numeric target. Raises for any other obstacle."""
    with blaming(name):
        defined = definition_for(model, settings, dataset)
        fitter, grid = defined.fitter, defined.grid
        if dataset.is_regression and fitter.needs_classes:
            return False
        if isinstance(fitter, ScikitLearn):
            fitter.build(grid.arguments_of("estimator"))
        if isinstance(fitter, Orthogonal) and fitter.iterative:
            n_hidden = fitter.n_columns(fold_size(dataset, len(dataset.labels), 0), grid)
            if n_hidden > MOST_ITERATIVE_UNITS:
                raise ValueError(
                    f"{dataset.name} needs {n_hidden} hidden units, and the iteration is too slow above "
                    f"{MOST_ITERATIVE_UNITS}. Use model=oelm_completed, which solves the same problem."
                )
    return True


def fold_size(dataset: Dataset, n_train: int, n_test: int) -> Size:
    """Returns the size of a fold, with the most inputs that it can have once its text columns are encoded."""
    codes = [dataset.features[:, column] for column in dataset.categorical]
    n_inputs = dataset.features.shape[1] + sum(len(set(column[column >= 0])) - 1 for column in codes)
    return Size(n_train, n_test, n_inputs, max(len(dataset.classes), 1))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns a fault in a model's description into one line that names the model."""
    try:
        yield
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"model {name}: {' '.join(str(error).split())}") from None
