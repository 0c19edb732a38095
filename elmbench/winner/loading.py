"""Opening the models that a run saved, without running any code from the files."""

import io
import json
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from elmbench.core.arrays import Matrix
from elmbench.data.dataset import Dataset
from elmbench.data.schema import InputSchema
from elmbench.data.texts import Texts
from elmbench.errors import UserError
from elmbench.files import expanded, read_stored, unreadable
from elmbench.shell import command_line
from elmbench.winner.error_bars import ErrorBars
from elmbench.winner.pipeline import as_pipeline
from elmbench.wording import listed

FORMAT = 1
FOLDER, INDEX = "saved_models", "index.json"
N_SAMPLED_ROWS = 256  # of the training rows, so many leave a hash by which they are recognised
WHERE_SAVED = (
    "Name the output folder of a run on one dataset, not of a suite or a sweep. If version 0.1.0 made it, run its "
    "command again."
)

# Beside the arrays and scikit-learn estimators that skops trusts itself, a file may hold only these types.
TRUSTED = (
    "elmbench.core.adaptive.columns.Categories",
    "elmbench.core.adaptive.columns.Expansion",
    "elmbench.core.adaptive.columns.Layout",
    "elmbench.core.adaptive.columns.Numbers",
    "elmbench.core.adaptive.kernel.Kernel",
    "elmbench.core.adaptive.layer.LearntLayer",
    "elmbench.core.adaptive.rows.Rows",
    "elmbench.core.adaptive.rows.Sample",
    "elmbench.core.adaptive.tree.Tree",
    "elmbench.core.layers.Columns",
    "elmbench.core.layers.broad.BroadLayer",
    "elmbench.core.layers.deep.DeepLayer",
    "elmbench.core.layers.deep.Stage",
    "elmbench.core.layers.random.RandomLayer",
    "elmbench.core.layers.rbf.LaplaceLayer",
    "elmbench.core.layers.rbf.RadialLayer",
    "elmbench.data.encoder.Encoder",
    "elmbench.data.texts.Vocabulary",
    "elmbench.engine.coding.ClassCoding",
    "elmbench.engine.coding.ValueCoding",
    "elmbench.engine.fitted.Fitted",
    "elmbench.engine.layers.TransformerLayer",
    "elmbench.engine.fitters.adaptive.AdaptiveNetwork",
    "elmbench.engine.fitters.blend.BlendNetwork",
    "elmbench.engine.fitters.blend.TreeColumns",
    "elmbench.engine.fitters.blend.TreeNetwork",
    "elmbench.engine.fitters.ensemble.EnsembleNetwork",
    "elmbench.engine.fitters.scikit_learn.EstimatorNetwork",
    "elmbench.engine.network.Network",
    "elmbench.estimators.any_model.ModelClassifier",
    "elmbench.estimators.any_model.ModelRegressor",
    "elmbench.estimators.elm.ELMClassifier",
    "elmbench.estimators.elm.ELMRegressor",
    "elmbench.estimators.orthogonal.OrthogonalELMClassifier",
    "elmbench.estimators.rvfl.RVFLClassifier",
    "elmbench.estimators.rvfl.RVFLRegressor",
    "elmbench.rivals.NeuroFuzzyLayer",
    "elmbench.rivals.correntropy",
    "elmbench.rivals.intuitionistic_fuzzy",
    "elmbench.winner.first_adaptive.AdaptiveLayer",
    "elmbench.winner.first_adaptive.LogarithmicNetwork",
    "elmbench.winner.first_adaptive.Taming",
    "scipy.sparse._csr.csr_array",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)

# The classes that moved since a release saved them: the dotted name in the file, and today's name in TRUSTED.
MOVED = {
    "elmbench.core.layers.adaptive.AdaptiveLayer": "elmbench.winner.first_adaptive.AdaptiveLayer",
    "elmbench.core.layers.adaptive.Taming": "elmbench.winner.first_adaptive.Taming",
    "elmbench.engine.fitters.adaptive.LogarithmicNetwork": "elmbench.winner.first_adaptive.LogarithmicNetwork",
    "elmbench.engine.models.ensemble.EnsembleNetwork": "elmbench.engine.fitters.ensemble.EnsembleNetwork",
    "elmbench.engine.models.sklearn_model.EstimatorNetwork": "elmbench.engine.fitters.scikit_learn.EstimatorNetwork",
    "elmbench.engine.problem.ClassCoding": "elmbench.engine.coding.ClassCoding",
    "elmbench.engine.problem.ValueCoding": "elmbench.engine.coding.ValueCoding",
}


@dataclass(frozen=True)
class SavedModel:
    """A fitted pipeline, with what `predict` needs to know about its training."""

    title: str
    pipeline: Pipeline
    schema: InputSchema
    metric: str
    expected: float | None  # the score to expect on new rows. Versions before 0.4.0 stored none.
    n_rows: int  # that it was fitted on
    training_rows: list[int]  # the hashes of a few of them
    ranges: list[list[float]] | None  # as `training_ranges` gave them. Version 0.2.0 stored none.
    remarks: list[str]  # what the user should know before trusting it


def load_model(run: str | PathLike[str], model: str | None = None, trust: Sequence[str] = ()) -> Pipeline:
    """Load a model that a run saved, as a fitted scikit-learn pipeline.

    No code from the files is run, and the training data is not needed.

    Parameters
    ----------
    run : str or path-like
        The output folder of a run on one dataset, or the folder of a comparison's report.
    model : str, default=None
        The name or the title of one of the run's models. By default it is the best of those that were saved.
    trust : sequence of str, default=()
        The dotted names of your own classes and functions that the model may import.

    Returns
    -------
    pipeline : sklearn.pipeline.Pipeline
        The step "encoder" is a `TableEncoder`, which reads, imputes and scales the columns of a raw data frame
        as the run did. The step "model" is the estimator, fitted on all rows with its best parameters. The
        pipeline has `predict` and `score`, for classes `predict_proba` and `classes_`, and for a numeric
        target `predict_interval`.

    Raises
    ------
    elmbench.errors.UserError
        If the folder holds no such model, if the model needs code that is not trusted, or if the installed
        version of scikit-learn can't use it.

    Warns
    -----
    UserWarning
        If the model holds estimators that another version of scikit-learn fitted, or if a better model
        couldn't be saved.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_iris
    >>> from elmbench import compare
    >>> from elmbench.winner import load_model
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> result = compare(X, y, models=["ridge"], cv={"repeats": 1}, cache=False, n_jobs=1, verbose=False)
    >>> with TemporaryDirectory() as run:
    ...     _ = result.report(run)
    ...     pipeline = load_model(run)
    >>> pipeline.predict(X.iloc[[0, 117]]).tolist()
    [0, 2]
    >>> pipeline.predict_proba(X).shape
    (150, 3)
    """
    saved = open_model(expanded(str(run)), model, trust)
    for remark in saved.remarks:
        warnings.warn(remark, stacklevel=2)
    return saved.pipeline


def open_model(run: Path, name: str | None, trust: Sequence[str]) -> SavedModel:
    """Returns the run's model of this name or title, or else the best of those that it could save."""
    index = read_stored(run / FOLDER / INDEX, FORMAT, f"{run} holds no saved model. {WHERE_SAVED}")
    models: dict[str, dict[str, Any]] = index["models"]  # the best comes first
    passed_over = []
    if not name:
        passed_over = [
            entry["problem"] for entry in takewhile(lambda entry: "problem" in entry, models.values())
        ]
        if len(passed_over) == len(models):
            raise UserError(f"{run} holds no saved model. {passed_over[0]}")
        name = list(models)[len(passed_over)]
    by_title = {entry.get("title"): key for key, entry in models.items()}
    name = name if name in models else by_title.get(name, name)
    if not (entry := models.get(name)):
        raise UserError(f"{run} has no model {name!r}. Pass model= one of: {listed(list(models), 30)}.")
    if "problem" in entry:
        raise UserError(f"{run}: {entry['problem']} Pass model= for another.")
    path = run / FOLDER / Path(entry["file"]).name
    encoder, estimator, remarks = _read_objects(path, name, trust, index.get("scikit-learn"))
    schema = InputSchema.from_dict(index["schema"])
    pipeline = as_pipeline(schema, encoder, estimator, index.get("clips_at_zero", False))
    if "error_bars" in entry:
        pipeline.error_bars = ErrorBars(**entry["error_bars"])
    return SavedModel(
        title=entry["title"],
        pipeline=pipeline,
        schema=schema,
        metric=index["metric"],
        expected=entry.get("expected"),
        n_rows=index["n_rows"],
        training_rows=index["training_rows"],
        ranges=index.get("ranges"),
        remarks=[*(f"{problem} It scored better than {name}." for problem in passed_over), *remarks],
    )


def row_checksums(features: Matrix) -> NDArray[np.uint32]:
    """Returns a checksum of each row, by which a training row is recognised among new ones."""
    rows = np.ascontiguousarray(np.nan_to_num(features + 0.0, nan=np.inf), "<f8")
    return np.fromiter(map(zlib.crc32, rows), np.uint32, len(rows))


def sample_of_rows(dataset: Dataset) -> list[int]:
    """Returns the hashes of a few rows, or none where rows repeat so often that a new one may equal one."""
    if 10 * dataset.n_repeated > len(dataset.labels):
        return []
    return list(np.unique(row_checksums(dataset.features))[:N_SAMPLED_ROWS].tolist())


def _read_objects(
    path: Path, name: str, trust: Sequence[str], version: str | None
) -> tuple[Any, Any, list[str]]:
    """Returns the encoder, the estimator and any remarks. `version` is that of the scikit-learn that saved them."""
    import skops.io

    try:
        content, stamped = _with_current_names(path.read_bytes())
    except (OSError, BadZipFile, zlib.error, ValueError) as error:
        raise unreadable(path, error) from None
    version = version or stamped  # elmbench 0.2.0 recorded none
    is_other_version = version not in (None, sklearn.__version__)
    mismatch = f"The model {name} was saved with scikit-learn {version}, and this is {sklearn.__version__}."
    remedy = f"Run its command again, or open it under scikit-learn {version}, which may need another Python."
    try:
        types = skops.io.get_untrusted_types(data=content)
        _check_trust(name, [kind for kind in types if kind not in (*TRUSTED, *trust)], is_other_version)
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            encoder, estimator = skops.io.loads(content, trusted=types)
        if is_other_version:
            _try_out(encoder, estimator)
    except UserError:
        raise
    except Exception as error:  # an estimator of another version may raise anything
        if isinstance(error, ImportError) and not (error.name or "").startswith("sklearn"):
            raise UserError(
                f"The model {name} needs a module that isn't found ({error}). Pass its folder as --config-dir."
            ) from None
        if is_other_version:
            raise UserError(f"{mismatch} It can't be used here. {remedy}") from None
        raise unreadable(path, error) from None
    doubt = f"{mismatch} It works, but scikit-learn doesn't promise the same predictions. {remedy}"
    return encoder, estimator, [doubt] if is_other_version and stamped else []


def _check_trust(name: str, unknown_types: list[str], is_other_version: bool) -> None:
    """Raises if the model holds any type that neither we nor the user trust."""
    if not unknown_types:
        return
    # skops knows the inner types of the installed scikit-learn only. In 1.6 some are in the module _loss.
    if is_other_version and all(kind.startswith(("sklearn.", "_loss.")) for kind in unknown_types):
        raise TypeError(f"{unknown_types[0]} is unknown")
    setting = command_line(f"trust=[{','.join(unknown_types)}]")
    raise UserError(
        f"The model {name} is built from code that elmbench doesn't know, and loading it would import that "
        f"code. If it is yours, pass {setting}."
    )


def _try_out(encoder: Any, estimator: Any) -> None:
    """Predicts a row of gaps, since an estimator of another version may load and then lack an attribute."""
    n_texts = len(encoder.vocabularies)
    gaps = np.full((1, len(encoder.medians) + len(encoder.categorical) + n_texts), np.nan)
    row = encoder.transform(gaps, Texts(n_texts))
    estimator.predict(row)
    if is_classifier(estimator):
        estimator.predict_proba(row)


def _with_current_names(content: bytes) -> tuple[bytes, str | None]:
    """Returns a skops file in which each class that moved has today's name, and the version of scikit-learn
    that the file's estimators are stamped with, if it holds any of that library's.

    Only names in the file's JSON change, and before its types are checked, so the check sees what will be loaded.
    """
    version = None

    def rename(node: dict[str, Any]) -> dict[str, Any]:
        nonlocal version
        if stamp := node.get("_sklearn_version"):
            version = json.loads(stamp["content"])
        if current := MOVED.get(f"{node.get('__module__')}.{node.get('__class__')}"):
            node["__module__"], node["__class__"] = current.rsplit(".", 1)
        return node

    renamed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(renamed, "w") as copy:
        for name in source.namelist():
            member = source.read(name)
            is_schema = name == "schema.json"
            copy.writestr(name, json.dumps(json.loads(member, object_hook=rename)) if is_schema else member)
    return renamed.getvalue(), version
