"""A fitted scikit-learn pipeline that takes raw rows: the study's own encoding, then a model."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from elmbench.core.arrays import Matrix
from elmbench.data.columns import read_features
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import GAP, Encoder, resolve_scale
from elmbench.data.frames import table_like
from elmbench.data.schema import InputSchema
from elmbench.errors import UserError
from elmbench.settings.config import ModelConfig
from elmbench.study.models import scale_for
from elmbench.study.records import FitSettings, Point
from elmbench.study.refit import estimator_at


class TableEncoder(TransformerMixin, BaseEstimator):
    """Reads the columns of a raw data frame as the study read them, then encodes, imputes and scales them.

    Parameters
    ----------
    schema : how the study read each column. Other columns, such as IDs and the label, are passed over.
    scale : {"none", "standard", "range", "unit"}
    """

    encoder_: Encoder

    def __init__(self, schema: InputSchema, scale: str = "standard") -> None:
        self.schema, self.scale = schema, scale

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns the medians, the scaling and which categories occur. How a column is read stays as it is."""
        self.encoder_ = Encoder.fit(self._read(X), self.schema.categorical, self.scale)
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self.encoder_.transform(self._read(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        readings = self.schema.features
        names = [reading.name for reading in readings if reading.kind != "category"]
        if not readings:
            names = [f"pixel{position + 1}" for position in range(len(self.encoder_.spread))]
        for column, codes in zip(self.encoder_.categorical, self.encoder_.codes, strict=True):
            categories = dict(enumerate([*readings[column].categories, "other"])) | {int(GAP): "missing"}
            names += [f"{readings[column].name}={categories[int(code)]}" for code in codes]
        return np.array(names, object)

    def _read(self, X: Any) -> Matrix:
        """Faults are raised as ValueError, which is what scikit-learn's tools expect."""
        if self.schema.image_shape:
            pixels = np.asarray(X, float)
            if pixels.shape[1:] != (np.prod(self.schema.image_shape),):
                raise ValueError(
                    f"X needs a row of {np.prod(self.schema.image_shape)} pixels for each image."
                )
            return pixels
        try:
            return read_features(table_like(X, self.schema), self.schema.features)
        except UserError as error:
            raise ValueError(str(error)) from None


def fit_pipeline(dataset: Dataset, model: ModelConfig, point: Point, settings: FitSettings) -> Pipeline:
    """One of a study's models at a grid point, refitted on all rows."""
    return refit(dataset, estimator_at(model, point, settings, dataset), scale_for(model, settings))


def refit(dataset: Dataset, estimator: Any, scale: str = "auto") -> Pipeline:
    """The dataset's encoding followed by a copy of `estimator`, both fitted on all rows."""
    schema = dataset.input_schema
    encoder = Encoder.fit(dataset.features, dataset.categorical, resolve_scale(scale, dataset))
    y = dataset.labels if dataset.is_regression else np.array(schema.class_values)[dataset.labels]
    return as_pipeline(schema, encoder, clone(estimator).fit(encoder.transform(dataset.features), y))


def as_pipeline(schema: InputSchema, encoder: Encoder, fitted: Any) -> Pipeline:
    first = TableEncoder(schema, encoder.scale)
    first.encoder_ = encoder
    return Pipeline([("encoder", first), ("model", fitted)])
