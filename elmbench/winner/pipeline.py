"""A fitted scikit-learn pipeline that takes raw rows: the study's own encoding, then a model."""

import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from elmbench.core.arrays import Matrix
from elmbench.data.columns import read_features, read_texts
from elmbench.data.encoder import GAP, TABLE, Encoder
from elmbench.data.schema import InputSchema
from elmbench.data.texts import NO_TEXTS, Texts
from elmbench.errors import UserError
from elmbench.estimators.base import check_aligned
from elmbench.winner.error_bars import COVERAGE, NO_ERROR_BARS, ErrorBars
from elmbench.winner.new_rows import image_reader, table_like


class TableEncoder(TransformerMixin, BaseEstimator):
    """Reads the columns of a raw data frame as the study read them, then encodes, imputes and scales them.

    Parameters
    ----------
    schema : InputSchema
        How the study read each column. Other columns, such as IDs and the label, are passed over.
    scale : {"none", "standard", "range", "unit", "table", "sparse"}, default="standard"
        How to scale the numbers. "table" is for the adaptive ELM, and leaves numbers, gaps and codes as they are.
        Under it and under "sparse", which standardises, a text gives a sparse block, and otherwise 100 components.

    Attributes
    ----------
    encoder_ : Encoder
        The medians, the scaling, the categories and the words of the training rows.

    Examples
    --------
    >>> from elmbench.winner import TableEncoder, read_dataset
    >>> encoder = TableEncoder(read_dataset(name="iris").input_schema)
    >>> encoder.fit_transform([[5, 3, 1, 0], [7, 1, 3, 2]]).tolist()
    [[-1.0, 1.0, -1.0, -1.0], [1.0, -1.0, 1.0, 1.0]]
    """

    encoder_: Encoder

    def __init__(self, schema: InputSchema, scale: str = "standard") -> None:
        self.schema, self.scale = schema, scale

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns the medians, the scaling and which categories and words occur. How a column is read stays as it is."""
        check_aligned(X, y=y)
        rows, texts = self._read(X)
        self.encoder_ = Encoder.fit(
            rows, self.schema.categorical, self.scale, marks_gaps=self.schema.marks_gaps, texts=texts
        )
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self.encoder_.transform(*self._read(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        readings = [reading for reading in self.schema.features if reading.kind != "text"]
        texts = zip(self.schema.features[len(readings) :], self.encoder_.vocabularies, strict=True)
        terms = [f"{text.name}: {term}" for text, vocabulary in texts for term in vocabulary.names()]
        if self.schema.features and self.scale == TABLE:
            return np.array([*(reading.name for reading in readings), *terms], object)
        names = [reading.name for reading in readings if reading.kind != "category"]
        if not readings:
            stem = "feature" if self.schema.backbone else "pixel"
            names = [f"{stem}{position + 1}" for position in range(len(self.encoder_.spread))]
        for column, codes in zip(self.encoder_.categorical, self.encoder_.flagged, strict=True):
            categories = dict(enumerate([*readings[column].categories, "other"])) | {int(GAP): "missing"}
            names += [f"{readings[column].name}={categories[int(code)]}" for code in codes]
        names += [f"{readings[column].name}=missing" for column in self.encoder_.gapped]
        return np.array(names + terms, object)

    def _read(self, X: Any) -> tuple[Matrix, Texts]:
        """Faults are raised as ValueError, which is what scikit-learn's tools expect."""
        try:
            if self.schema.image_shape:
                return self._read_images(X), NO_TEXTS
            table, readings = table_like(X, self.schema), self.schema.features
            return read_features(table, readings), read_texts([table], readings)
        except UserError as error:
            raise ValueError(str(error)) from None

    def _read_images(self, X: Any) -> Matrix:
        """Takes the paths of image files, or the rows that were made of such files."""
        rows, width = np.asarray(X), np.prod(self.schema.image_shape or ())
        if rows.ndim == 1 and rows.size and isinstance(rows[0], str | Path):
            return image_reader(self.schema, {})(Path(), list(map(str, rows)))
        if rows.shape[1:] != (width,):
            kind = "features" if self.schema.backbone else "pixels"
            raise ValueError(f"X needs a row of {width} {kind} for each image, or the path of each.")
        return np.asarray(rows, float)


class PipelineOfFractions(Pipeline):
    """Takes and gives classes such as 0.5 as numbers. Its model knows them by name, as scikit-learn demands."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Any:
        check_aligned(X, y=y)
        return super().fit(X, np.asarray(y, float).astype(str), **params)

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        return super().predict(X, **params).astype(float)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        check_aligned(X, y=y)
        return super().score(X, np.asarray(y, float).astype(str), sample_weight)

    @property
    def classes_(self) -> np.ndarray:
        return self[-1].classes_.astype(float)


class RegressionPipeline(Pipeline):
    """Gives error bars too, until it is fitted again: they describe the study's fit alone."""

    error_bars: ErrorBars | None = None

    def fit(self, X: Any, y: Any = None, **params: Any) -> Any:
        self.error_bars = None
        return super().fit(X, y, **params)

    def predict_interval(self, X: Any, coverage: float = COVERAGE) -> Matrix:
        """Predict the range in which each row's true value is to be expected.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
            The raw rows, as `predict` takes them.
        coverage : float, default=0.9
            The share of new rows whose true value should lie in its range.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The low and the high end, as `elmbench predict` writes them.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from elmbench import compare
        >>> X, y = load_diabetes(return_X_y=True)
        >>> result = compare(X, y, ["ridge"], cache=False, n_jobs=1, verbose=False)
        >>> result.best_estimator.predict_interval(X[:3], coverage=0.8).shape
        (3, 2)
        """
        if self.error_bars is None:
            raise ValueError(NO_ERROR_BARS)
        features, _ = self["encoder"]._read(X)
        ends = self.error_bars.around(np.ravel(self.predict(X)), features, coverage)
        if doubt := self.error_bars.doubt(coverage):
            warnings.warn(doubt, stacklevel=2)
        return ends


class NonNegativePipeline(RegressionPipeline):
    """Predicts nothing below zero, unless it is fitted again on a target that has a negative value."""

    _lowest = 0.0

    def fit(self, X: Any, y: Any = None, **params: Any) -> Any:
        self._lowest = 0.0 if np.asarray(y).min() >= 0 else -np.inf
        return super().fit(X, y, **params)

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        return np.maximum(super().predict(X, **params), self._lowest)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        check_aligned(X, y=y)
        return r2_score(y, self.predict(X), sample_weight=sample_weight)


def fitted_classes(schema: InputSchema) -> list[Any]:
    """Returns the classes as a model is fitted on them."""
    return [str(value) if isinstance(value, float) else value for value in schema.class_values]


def as_pipeline(schema: InputSchema, encoder: Encoder, fitted: Any, clips_at_zero: bool) -> Pipeline:
    first = TableEncoder(schema, encoder.scale)
    first.encoder_ = encoder
    steps = [("encoder", first), ("model", fitted)]
    if not schema.class_values:
        return NonNegativePipeline(steps) if clips_at_zero else RegressionPipeline(steps)
    return Pipeline(steps) if fitted_classes(schema) == schema.class_values else PipelineOfFractions(steps)
