"""A saved model's predictions for new rows, written as CSV and scored where the labels are known."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.analysis.model_scores import unit_of
from elmbench.core.arrays import Matrix
from elmbench.data.encoder import Encoder
from elmbench.data.texts import Texts
from elmbench.engine.metrics import METRICS, score
from elmbench.errors import UserError
from elmbench.files import CSV_ENCODING, WrittenFiles, apostrophe_notes, csv_text, replacing
from elmbench.winner.error_bars import COVERAGE, NO_ERROR_BARS
from elmbench.winner.loading import SavedModel, row_checksums
from elmbench.winner.new_rows import NewRows
from elmbench.winner.pipeline import NonNegativePipeline, fitted_classes

ROWS_AT_ONCE = 2048
HASHES = ".elmbench-predictions.json"  # apart from the report's, so that neither replaces the other's files
FAR_DEVIATIONS = 10


@dataclass(frozen=True)
class PredictOptions:
    """What the user asks of the predictions, beyond the defaults."""

    coverage: float | None = None  # of the error bars
    threshold: float | None = None  # the probability from which the second of two classes is predicted

    def remarks(self, model: SavedModel) -> list[str]:
        """Returns the lines that say how the request is met, and raises if the model can't meet it."""
        classes = model.schema.label.categories
        if self.threshold is not None and len(classes) != 2:
            raise UserError("threshold= is for a model of two classes, which this is not. Leave it out.")
        if self.coverage is not None and classes:
            raise UserError("coverage= is for a numeric target, and this model has classes. Leave it out.")
        if classes:
            decision = f"The prediction is {classes[-1]} where its probability is at least {self.threshold}."
            return [] if self.threshold is None else [decision]
        if (bars := model.pipeline.error_bars) is None:
            if self.coverage is not None:
                raise UserError(NO_ERROR_BARS)
            return [NO_ERROR_BARS]
        coverage = self.coverage or COVERAGE
        return [
            bars.doubt(coverage) or f"Expect {100 * coverage:g}% of the true values between low and high."
        ]


@dataclass
class Tally:
    """What is kept of the predictions: their number, and for the labelled rows what a score needs."""

    n_rows: int = 0
    n_unfamiliar: int = 0  # the rows that have a note
    notes: dict[str, None] = field(default_factory=dict)  # the lines to print, in order and each once
    truth: list[NDArray[Any]] = field(default_factory=list)
    answers: list[NDArray[Any]] = field(default_factory=list)
    recognised: set[int] = field(default_factory=set)  # the hashes of training rows among the labelled ones


def check_output(output: Path, sources: list[Path]) -> None:
    """Refuses to replace anything but predictions that we wrote and that nobody has edited."""
    remedy = "Pass another output=FILE.csv."
    if output.suffix.lower() not in ("", ".csv", ".txt"):
        raise UserError(f"Predictions are written as CSV, which {output.name} doesn't suggest. {remedy}")
    if not output.exists():
        return
    if any(map(output.samefile, sources)):
        raise UserError(f"{output} is the input, which the predictions would replace. {remedy}")
    if not holds_predictions(output):
        raise UserError(
            f"{output} exists, and is not an unedited file of earlier predictions. Delete it, or pass another "
            "output=FILE.csv."
        )


def holds_predictions(path: Path) -> bool:
    """Returns whether the file is exactly as `write_predictions` left it."""
    path = path.resolve()
    return WrittenFiles(path.with_name(HASHES)).is_unedited(path.name)


def write_predictions(
    model: SavedModel, pieces: Iterable[NewRows], output: Path, request: PredictOptions
) -> Tally:
    """Writes a row for each input row. `output` appears only once it is complete."""
    outcome, target = Tally(notes=dict.fromkeys(request.remarks(model))), output.resolve()
    with replacing(target) as partial, partial.open("w", encoding=CSV_ENCODING, newline="") as file:
        for piece in pieces:
            outcome.notes |= dict.fromkeys(piece.notes)
            for start in range(0, len(piece.features), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                columns = _predict(
                    model, piece.features[rows], piece.texts, piece.labels[rows], request, outcome
                )
                identifiers = [cells[rows] for cells in piece.identifiers.values()]
                header = (
                    []
                    if outcome.n_rows
                    else [[*(_own_name(name, columns) for name in piece.identifiers), *columns]]
                )
                text = csv_text([*header, *zip(*identifiers, *columns.values(), strict=True)])
                file.write(text)
                outcome.notes |= dict.fromkeys(apostrophe_notes(output.name, text))
                outcome.n_rows += len(columns["note"])
                outcome.n_unfamiliar += sum(map(bool, columns["note"]))
        check_output(output, [])  # again, since it may have been edited during a long prediction
    WrittenFiles(target.with_name(HASHES)).add(target.name)
    return outcome


def describe_outcome(model: SavedModel, outcome: Tally) -> list[str]:
    """Returns the lines to print about the predictions."""
    lines = [*model.remarks, *outcome.notes]
    if outcome.n_unfamiliar:
        lines.append(
            f"{outcome.n_unfamiliar:,} row(s) lie far outside the training data or have an unknown category or "
            "text, so their predictions may be far off. The column note marks them."
        )
    return lines + _describe_score(model, outcome)


def _describe_score(model: SavedModel, outcome: Tally) -> list[str]:
    """Returns the score on the labelled rows, in the run's metric and its unit, if there is one to give."""
    if not outcome.truth:
        return []
    truth, answers = np.concatenate(outcome.truth), np.concatenate(outcome.answers)
    classes, metric = model.schema.label.categories, model.metric
    if classes and (truth == len(classes)).all():
        return [f"No score: no label in {model.schema.label.name} is one of the training classes."]
    if answers.ndim == 2 and (truth.max() == len(classes) or np.ptp(truth) == 0):
        metric, answers = "accuracy", answers.argmax(axis=1)
    elif metric == "r2" and np.ptp(truth) == 0:
        metric = "rmse"
    value = unit_of(metric) * score(metric, truth, answers[None])[0]
    lines = [f"{metric} on the {len(truth):,} labelled row(s): {_shown(value, classes)}"]
    if classes and (n_unknown := np.count_nonzero(truth == len(classes))):
        lines.append(f"{n_unknown:,} of them have a class that training lacked, and count as wrong.")
    n_fitted = len(outcome.recognised) * model.n_rows / max(len(model.training_rows), 1)  # an estimate
    if n_fitted > len(truth) / 20:
        honest = "The report has the honest one."
        if model.expected is not None and metric == model.metric:
            honest = f"On new rows, expect {_shown(model.expected, classes)}."
        lines.append(f"Some of these rows were fitted on, so this score is too good. {honest}")
    return lines


def _shown(value: float, classes: list[str]) -> str:
    return f"{value:.1f}%" if classes else f"{value:.4g}"


def _predict(
    model: SavedModel,
    features: Matrix,
    texts: Texts,
    labels: NDArray[Any],
    request: PredictOptions,
    outcome: Tally,
) -> dict[str, list[Any]]:
    """Returns the columns to write. The labelled rows are entered in `outcome`."""
    encoder, estimator = model.pipeline["encoder"].encoder_, model.pipeline["model"]
    encoded = encoder.transform(features, texts)
    answers = np.ravel(estimator.predict(encoded))  # some libraries give a column
    if isinstance(model.pipeline, NonNegativePipeline):
        answers = np.maximum(answers, 0.0)
    columns = {"prediction": answers.tolist()}
    if classes := model.schema.label.categories:
        code_of = {value: code for code, value in enumerate(fitted_classes(model.schema))}
        answers = np.array([code_of[value] for value in answers.tolist()], np.int32)
        in_order = np.argsort([code_of[value] for value in estimator.classes_.tolist()])
        chances = estimator.predict_proba(encoded)[:, in_order]
        if request.threshold is not None:
            answers = (chances[:, 1].round(8) >= request.threshold).astype(np.int32)
        columns["prediction"] = [classes[code] for code in answers.tolist()]
        for name, column in zip(classes, chances.T.round(8), strict=True):
            columns[f"probability_{name}"] = column.tolist()
        answers = chances if METRICS[model.metric].needs == "outputs" else answers
    elif bars := model.pipeline.error_bars:
        columns["low"], columns["high"] = bars.around(
            answers, features, request.coverage or COVERAGE
        ).T.tolist()
    names = [reading.name for reading in model.schema.features]
    columns["note"] = unfamiliar_notes(features, texts, names, encoder, model.ranges)
    if (known := ~np.isnan(labels)).any():
        outcome.truth.append(labels[known].astype(np.int32 if classes else float))
        outcome.answers.append(answers[known])
        outcome.recognised.update(
            np.intersect1d(row_checksums(features[known]), model.training_rows).tolist()
        )
    return columns


def _own_name(name: str, columns: Container[str]) -> str:
    """An ID column keeps its name, unless a column of the predictions has it."""
    return f"input_{name}" if name in columns or name.startswith("probability_") else name


def unfamiliar_notes(
    features: Matrix, texts: Texts, names: list[str], encoder: Encoder, ranges: list | None
) -> list[str]:
    """Returns a note for each row that names its unfamiliar columns, or an empty one.

    A number is far if it lies beyond its column's range by more than the width of that range. Unlike a count of
    standard deviations, this passes the long tail of a skewed column. A column that never varied has no width to
    judge by, and is passed too.
    """
    notes = [""] * len(features)
    if not names:  # these are images, whose pixels are bounded
        return notes
    is_far, is_unknown, is_foreign = np.zeros((3, *features.shape), bool)
    numeric = np.delete(np.arange(len(names) - texts.n_columns), encoder.categorical)
    low, high = np.array(ranges)[:, numeric] if ranges else _ranges_from_scaling(encoder)
    beyond = np.maximum(low - features[:, numeric], features[:, numeric] - high)
    is_far[:, numeric] = (beyond > high - low) & (high > low)
    for column, codes in zip(encoder.categorical, encoder.codes, strict=True):
        is_unknown[:, column] = ~np.isin(features[:, column], codes) & ~np.isnan(features[:, column])
    for column, words in enumerate(texts.words(features), -texts.n_columns):
        is_foreign[:, column] = encoder.vocabularies[column].are_foreign(words)
    reasons = {
        "far outside the training data": is_far,
        "unknown category": is_unknown,
        "no known word": is_foreign,
    }
    for row in np.flatnonzero((is_far | is_unknown | is_foreign).any(axis=1)):
        columns = {reason: ", ".join(compress(names, cells[row])) for reason, cells in reasons.items()}
        notes[row] = "; ".join(f"{reason}: {named}" for reason, named in columns.items() if named)
    return notes


def training_ranges(features: Matrix) -> list[list[float]]:
    """Returns the least value of each column, and the greatest, passing over gaps."""
    return [np.fmin.reduce(features).tolist(), np.fmax.reduce(features).tolist()]


def _ranges_from_scaling(encoder: Encoder) -> Matrix:
    """Returns a stand-in for the ranges of the numeric columns, from what their scaling tells of them."""
    if encoder.scale != "standard":  # `range` and `unit` know the range over all columns, and `none` nothing
        width = 0 if encoder.scale == "none" else encoder.spread
        return np.array([encoder.origin, encoder.origin + width])
    mean, deviation = encoder.origin + encoder.centre, encoder.spread
    reach = deviation * FAR_DEVIATIONS / 3  # a value is far at three times half the width from the middle
    is_binary = np.isclose(deviation**2, mean * (1 - mean))
    return np.where(is_binary, [[0.0], [1.0]], [mean - reach, mean + reach])
