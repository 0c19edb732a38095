"""Opening the models that a run saved, without running any code from the files."""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from elmbench.core.arrays import Matrix
from elmbench.data.dataset import Dataset
from elmbench.data.schema import InputSchema
from elmbench.data.table import listed
from elmbench.errors import UserError
from elmbench.files import expanded
from elmbench.winner.pipeline import as_pipeline

FORMAT = 1
FOLDER, INDEX = "saved_models", "index.json"
N_SAMPLED_ROWS = 256  # of the training rows, so many leave a hash by which they are recognised

# Beside the arrays and scikit-learn estimators that skops trusts itself, a file may hold only these types.
TRUSTED = (
    "elmbench.core.layers.Columns",
    "elmbench.core.layers.broad.BroadLayer",
    "elmbench.core.layers.deep.DeepLayer",
    "elmbench.core.layers.deep.Stage",
    "elmbench.core.layers.random.RandomLayer",
    "elmbench.core.layers.rbf.RadialLayer",
    "elmbench.data.encoder.Encoder",
    "elmbench.engine.fitted.Fitted",
    "elmbench.engine.layers.TransformerLayer",
    "elmbench.engine.models.ensemble.EnsembleNetwork",
    "elmbench.engine.models.sklearn_model.EstimatorNetwork",
    "elmbench.engine.network.Network",
    "elmbench.engine.problem.ClassCoding",
    "elmbench.engine.problem.ValueCoding",
    "elmbench.estimators.any_model.ModelClassifier",
    "elmbench.estimators.any_model.ModelRegressor",
    "elmbench.estimators.elm.ELMClassifier",
    "elmbench.estimators.elm.ELMRegressor",
    "elmbench.estimators.orthogonal.OrthogonalELMClassifier",
    "elmbench.estimators.rvfl.RVFLClassifier",
    "elmbench.estimators.rvfl.RVFLRegressor",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)

# The classes that moved since a release saved them: the dotted name in the file, and today's name in TRUSTED.
MOVED: dict[str, str] = {}


@dataclass(frozen=True)
class SavedModel:
    name: str
    title: str
    pipeline: Pipeline
    schema: InputSchema
    metric: str
    n_rows: int  # that it was fitted on
    training_rows: list[int]  # the hashes of a few of them


def load_model(run: str | PathLike[str], model: str | None = None, trust: Sequence[str] = ()) -> Pipeline:
    """A run's best model, or the one named, as a fitted pipeline. `trust` lists types of your own to allow."""
    return open_model(expanded(str(run)), model, trust).pipeline


def open_model(run: Path, name: str | None, trust: Sequence[str]) -> SavedModel:
    index = _read_index(run)
    by_title = {entry.get("title"): key for key, entry in index["models"].items()}
    name = name or str(next(iter(index["models"])))
    name = name if name in index["models"] else by_title.get(name, name)
    if name not in index["models"]:
        raise UserError(
            f"{run} has no model {name!r}. Pass model= one of: {listed(list(index['models']), 30)}."
        )
    entry = index["models"][name]
    if "problem" in entry:
        raise UserError(f"{run}: {entry['problem']} Pass model= for another.")
    encoder, estimator = _read_objects(run / FOLDER / Path(entry["file"]).name, name, trust)
    schema = InputSchema.from_dict(index["schema"])
    pipeline = as_pipeline(schema, encoder, estimator)
    return SavedModel(
        name, entry["title"], pipeline, schema, index["metric"], index["n_rows"], index["training_rows"]
    )


def row_hashes(features: Matrix) -> NDArray[np.uint32]:
    rows = np.ascontiguousarray(np.nan_to_num(features + 0.0, nan=np.inf), "<f8")
    return np.fromiter(map(zlib.crc32, rows), np.uint32, len(rows))


def sample_of_rows(dataset: Dataset) -> list[int]:
    """The hashes of a few rows. Where rows repeat often, a new row may equal one by chance, so there are none."""
    if 10 * dataset.n_repeated > len(dataset.labels):
        return []
    return list(np.unique(row_hashes(dataset.features))[:N_SAMPLED_ROWS].tolist())


def _read_index(run: Path) -> dict[str, Any]:
    path = run / FOLDER / INDEX
    try:
        index: dict[str, Any] = json.loads(path.read_bytes())
        version = index["format"]
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(
            f"{run} holds no saved model. Name the output folder of a run on one dataset, not of a suite or a "
            "sweep. If version 0.1.0 made it, run its command again."
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} can't be read ({error}). Run its command again to rebuild it.") from None
    if version > FORMAT:
        raise UserError(f"{path} has format {version}, from a newer elmbench. Upgrade to read it.")
    return index


def _read_objects(path: Path, name: str, trust: Sequence[str]) -> Any:
    import skops.io

    try:
        content = _with_current_names(path.read_bytes())
        types = skops.io.get_untrusted_types(data=content)
        if foreign := [own for own in types if own not in TRUSTED and own not in trust]:
            raise UserError(
                f"The model {name} is built from code that elmbench doesn't know, and loading it would import that "
                f"code. If it is yours, pass 'trust=[{','.join(foreign)}]'."
            )
        return skops.io.loads(content, trusted=types)
    except ImportError as error:
        raise UserError(
            f"The model {name} needs a module that isn't found ({error}). Pass its folder as --config-dir."
        ) from None
    except (OSError, BadZipFile, zlib.error, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = " ".join(str(error).split())
        raise UserError(f"{path} can't be read ({reason}). Run its command again to rebuild it.") from None


def _with_current_names(content: bytes) -> bytes:
    """Returns a skops file in which each class that moved has today's name.

    Only names in the file's JSON change, and before its types are checked, so the check sees what will be loaded.
    """

    def rename(node: dict[str, Any]) -> dict[str, Any]:
        if current := MOVED.get(f"{node.get('__module__')}.{node.get('__class__')}"):
            node["__module__"], node["__class__"] = current.rsplit(".", 1)
        return node

    renamed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(renamed, "w") as copy:
        for name in source.namelist():
            member = source.read(name)
            is_schema = name == "schema.json"
            copy.writestr(name, json.dumps(json.loads(member, object_hook=rename)) if is_schema else member)
    return renamed.getvalue()
