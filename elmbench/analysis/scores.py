"""From the fits of a run to its results. Nothing is fitted here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

import numpy as np

from elmbench.analysis.baselines import signature, stored_rows
from elmbench.analysis.bootstrap import Draws, Estimate, resample, usable
from elmbench.analysis.choice import add_expected_scores
from elmbench.analysis.frames import (
    COLUMNS,
    GIVEN_SPLITS_ONLY,
    RARE_CLASS_SCORES,
    Row,
    Rows,
    frame,
    is_number,
    parameter_cells,
)
from elmbench.analysis.model_scores import Choice, ModelScores, clips_at_zero, unit_of
from elmbench.analysis.results import CaseInfo, Results
from elmbench.core.arrays import Indices, Vector
from elmbench.engine.grid import Point
from elmbench.engine.metrics import METRICS, TIE, best_point, merit, tally
from elmbench.engine.seeds import named_rng
from elmbench.engine.splits import Split
from elmbench.settings.config import Config
from elmbench.study.models import grid_points
from elmbench.study.plan import is_about_a_rare_class, resolve_metric
from elmbench.study.records import Case, Failure, Fit, Load

MOST_PREDICTED = 500  # rows of a numeric target whose predictions are kept for the plots
MOST_HELD_OUT = 5000  # the same, for the error bars
ENOUGH_TESTED = 200  # rows, below which the splits that only choose a point give their errors too


def summarise(
    config: Config,
    cases: list[Case],
    load: Load,
    unavailable: dict[str, str],
    failures: list[Failure],
    provenance: dict[str, str],
    timings: Sequence[dict[str, Any]] = (),
    scored: Mapping[Case, Rows] | None = None,
) -> Results:
    """Returns a run's results. `scored` holds what `score_case` gave while other cases were being fitted."""
    rows: Rows = defaultdict(list, timings=list(timings))
    infos = {case.name: describe(case) for case in cases}
    for name, remedy in unavailable.items():
        title = config.dataset[name].title if name in config.dataset else None
        infos[name] = CaseInfo(name, title or name, unavailable=remedy)
        shared = {"dataset": name, "case": name, "status": "unavailable", "stored": False}
        rows["summary"] += [shared | {"model": model} for model in config.model]
    for case in cases if config.timing is None else ():
        for name, more in ((scored or {}).get(case) or score_case(config, case, load)).items():
            rows[name] += more

    contenders = {(row["case"], row["model"]): row["contender"] for row in rows["contenders"]}
    settings = asdict(config) | {"metric": cases[0].metric if cases else resolve_metric(config, [])}
    add_expected_scores(rows["summary"], contenders, settings["metric"])

    lines = _failure_lines(failures, rows["summary"])
    place = {name: position for position, name in enumerate(config.dataset)}
    infos = dict(sorted(infos.items(), key=lambda item: place.get(item[1].dataset, len(place))))
    rows["summary"].sort(key=lambda row: place.get(row["dataset"], len(place)))
    return Results(settings, provenance, infos, lines, **{name: frame(name, rows[name]) for name in COLUMNS})


def _failure_lines(failures: list[Failure], summary: list[Row]) -> list[str]:
    """Returns a line for each fit that failed, and for each model whose fits leave it without a score."""
    lines = [
        f"{failure.case}, {failure.model}, repeat {failure.repeat}, fold {failure.fold}: {failure.reason}"
        for failure in failures
    ]
    explained = {(failure.case, failure.model) for failure in failures}
    return lines + [
        f"{row['case']}, {row['model']}: no candidate has every fold"
        for row in summary
        if row["status"] == "failed" and (row["case"], row["model"]) not in explained
    ]


def describe(case: Case) -> CaseInfo:
    dataset = case.dataset
    return CaseInfo(
        dataset=dataset.name,
        title=dataset.title or dataset.name,
        digest=dataset.digest,
        origin=dataset.origin,
        n_rows=len(dataset.labels),
        n_features=dataset.features.shape[1],
        n_repeated=dataset.n_repeated,
        classes=list(dataset.classes),
        class_counts=[] if dataset.is_regression else np.bincount(dataset.labels).tolist(),
        majority_score=baseline_score(case, case.metric),
        scale=case.settings.scale,
        train_per_class=case.train_per_class,
        notes=[*dataset.notes, *case.notes],
        task=METRICS[case.metric].task,
        metric=case.metric,
        class_weights=case.settings.balance_classes,
        label=dataset.target,
        dropped=list(dataset.dropped),
        columns=[column.name for column in dataset.input_schema.features] if dataset.is_own else [],
        groups=dataset.group_column,
        order=dataset.order_column,
        protocol=case.protocol,
        label_noise=case.settings.label_noise,
        feature_noise=case.settings.feature_noise,
        repeats=len({split.repeat for split in case.scored_splits}),
        n_test=len(case.tested_rows),
        n_predictions=sum(len(split.test) for split in case.scored_splits),
        target_std=float(dataset.labels.std()) if dataset.is_regression else 0.0,
    )


def baseline_score(case: Case, metric: str) -> float:
    """Returns the score of always answering the largest class or, for a numeric target, the mean."""
    labels = case.dataset.labels
    if metric == "roc_auc":
        return 50.0
    rows = np.arange(len(labels)) if case.is_cross_validated else case.tested_rows
    if not case.dataset.is_regression:
        answers = [(rows, np.bincount(labels[rows]).argmax())]
    elif case.is_cross_validated:
        answers = [(rows, labels.mean())]
    else:
        answers = [(split.test, labels[split.train].mean()) for split in case.scored_splits]
    tests = [(rows, np.full((1, len(rows)), answer)) for rows, answer in answers]
    counts = tally(metric, labels, tests, own_means=case.dataset.order is not None)
    return unit_of(metric) * float(counts.score()[0, 0])


def score_case(config: Config, case: Case, load: Load) -> Rows:
    """Returns the case's rows of every frame, and its `contenders`. Call it once all its folds have been fitted."""
    stored = stored_rows(config, case, load)
    rows: Rows = defaultdict(list)
    shared = {
        "dataset": case.dataset.name,
        "case": case.name,
        "scale": case.settings.scale,
        "train_per_class": case.train_per_class,
        "label_noise": case.settings.label_noise,
        "feature_noise": case.settings.feature_noise,
        "majority_rate": np.nan if case.dataset.is_regression else baseline_score(case, "accuracy"),
    }
    draws = _draw_resamples(config, case) if case.models.keys() - stored else np.empty((0, 0), np.uint8)
    estimates = {}
    for name in case.models:
        if name in stored:
            for frame_name, more in stored[name].items():
                rows[frame_name] += more
            continue
        row = shared | {"model": name, "status": "failed", "stored": False}
        rows["summary"].append(row)
        model = ModelScores(case.as_run_by(name), _load_fits(case, name, load))
        if len(model.fits) < len(case.splits_of(name)):
            continue
        if name in case.published_only:
            _add_published_score(row, rows, model, signature(config, case, name, load))
        elif len(model.solved):
            estimates[name] = _add_scores(row, rows, model, draws)
            _add_points(row, rows, model, signature(config, case, name, load))
            _add_predictions(rows, model, name)

    unit = unit_of(case.metric)
    for first, second in combinations(estimates, 2):
        estimate = estimates[first] - estimates[second]
        difference, low, high = (unit * value for value in (estimate.score, *estimate.interval()))
        for values in (first, second, difference, low, high), (second, first, -difference, -high, -low):
            rows["pairs"].append(dict(zip(COLUMNS["pairs"], (case.name, *values), strict=True)))
    return rows


def _load_fits(case: Case, name: str, load: Load) -> dict[Split, Fit]:
    """Returns the fits that the model has, with their predictions as its saved form would give them."""
    fits = {split: fit for split in case.splits_of(name) if (fit := load(case, split, name))}
    if clips_at_zero(case.dataset):
        return {split: replace(fit, predictions=fit.predictions.clip(0)) for split, fit in fits.items()}
    return fits


def _draw_resamples(config: Config, case: Case) -> Draws:
    rng, tested = named_rng(config.seed, "bootstrap"), case.tested_rows
    if case.is_cross_validated:
        labels = None if case.dataset.is_regression else case.dataset.labels
        return usable(resample(labels, case.units, config.cv.resamples, rng), tested)
    draws = np.zeros((config.cv.resamples, len(case.units)), dtype=np.uint8)
    draws[:, tested] = resample(None, np.unique(case.units[tested], return_inverse=True)[1], len(draws), rng)
    return draws


def _add_scores(row: Row, rows: Rows, model: ModelScores, draws: Draws) -> Estimate:
    metric, is_regression = model.case.metric, model.case.dataset.is_regression
    others = [] if is_regression or metric == "balanced_accuracy" else ["balanced_accuracy"]
    others += RARE_CLASS_SCORES if is_about_a_rare_class(model.case.dataset, metric) else []
    estimates, contender = model.estimates(draws, [metric, *others])
    rows["contenders"].append({"case": row["case"], "model": row["model"], "contender": contender})
    scores: dict[str, Any] = {
        "best_on_test": model.on_test[best_point(merit(model.case.metric, model.on_test))],
        "std": model.std(),
        **model.with_interval(estimates[0]),
        "nested": model.nested(),
        "given_splits": model.published(),
        "balanced_accuracy": np.nan if is_regression else estimates[0].score,
        **{name: estimate.score for name, estimate in zip(others, estimates[1:], strict=True)},
    }
    row.update({name: unit_of(metric) * float(value) for name, value in scores.items()}, status="ok")
    row["seconds"] = np.mean([model.fits[split].seconds for split in model.case.scored_splits])
    return estimates[0]


def _add_published_score(row: Row, rows: Rows, model: ModelScores, signed: str) -> None:
    """Fills in the row of a model that was fitted on the published splits alone."""
    case = model.case
    chosen = grid_points(case.models[row["model"]], case.settings.grid)[model.published_point[0]]
    row.update(status=GIVEN_SPLITS_ONLY, given_splits=unit_of(case.metric) * model.published())
    choice = {"parameters": chosen, "grid_score": np.nan, "signature": signed}
    rows["choices"].append({"case": row["case"], "model": row["model"]} | choice)


def _add_points(row: Row, rows: Rows, model: ModelScores, signed: str) -> None:
    case, key = model.case, {"case": row["case"], "model": row["model"]}
    points = grid_points(case.models[row["model"]], case.settings.grid)
    scores = np.full(len(points), np.nan)
    scores[model.solved] = unit_of(case.metric) * model.for_choosing
    best = points[model.best]
    row.update(
        parameter_cells(best),
        point=", ".join(f"{name}={at:g}" if is_number(at) else f"{name}={at}" for name, at in best.items()),
        on_edge=", ".join(edges(points, merit(case.metric, scores), model.best)),
        n_points=len(points),
        n_failed_points=len(points) - len(model.solved),
    )
    rows["points"] += [
        key | parameter_cells(point) | {"score": score}
        for point, score in zip(points, scores.tolist(), strict=True)
    ]
    average = np.nanmedian if case.dataset.is_regression else np.nanmean  # errors have no upper limit
    rows["choices"].append(key | {"parameters": best, "grid_score": average(scores), "signature": signed})


def edges(points: list[Point], merits: Vector, best: int) -> Iterator[str]:
    """Yields the parameters, of three values or more, that reach the best score only at an end of their range."""
    tied = np.flatnonzero(merits >= merits[best] - TIE)
    for name in points[best]:
        values: list[Any] = [point.get(name) for point in points]
        is_range = all(map(is_number, values)) and len(set(values)) >= 3
        if is_range and {values[point] for point in tied} <= {min(values), max(values)}:
            yield name


def _predictions(model: ModelScores, choice: Choice) -> tuple[Indices, Vector]:
    """Returns the test rows of all these splits, and what each split's point predicts for them."""
    tested = np.concatenate([split.test for split in choice])
    return tested, np.concatenate([model.fits[split].predictions[at[0]] for split, at in choice.items()])


def _evenly_spaced(tested: Indices, most: int) -> Indices:
    """Returns where each row first occurs in `tested`, for no more than `most` rows."""
    first = np.unique(tested, return_index=True)[1]
    return first[np.linspace(0, len(first) - 1, min(len(first), most)).round().astype(int)]


def _held_out(model: ModelScores) -> list[Row]:
    """Returns the predictions that error bars are made from. A suite's models aren't saved, and need none."""
    case, choice = model.case, dict(model.reported)
    if case.dataset.origin.startswith("suite:"):
        return []
    if not case.is_cross_validated and len(case.tested_rows) < ENOUGH_TESTED:
        choice |= {split: np.array([model.best]) for split in model.fits if split.inner is not None}
    tested, predicted = _predictions(model, choice)
    return [
        {"row": tested[at], "true": case.dataset.labels[tested[at]], "predicted": float(predicted[at])}
        for at in _evenly_spaced(tested, MOST_HELD_OUT)
    ]


def _add_predictions(rows: Rows, model: ModelScores, name: str) -> None:
    dataset, key = model.case.dataset, {"case": model.case.name, "model": name}
    tested, predicted = _predictions(model, model.reported)
    truth = dataset.labels[tested]
    if dataset.is_regression:
        kept = _evenly_spaced(tested, MOST_PREDICTED)
        rows["held_out"] += [key | row for row in _held_out(model)]
        rows["predicted"] += [key | {"true": truth[at], "predicted": float(predicted[at])} for at in kept]
    else:
        cells, counts = np.unique(truth * len(dataset.classes) + predicted, return_counts=True)
        rows["confusion"] += [
            key | {"true": true, "predicted": called, "count": count}
            for true, called, count in zip(*np.divmod(cells, len(dataset.classes)), counts, strict=True)
        ]
    for split in model.reported:
        place = key | {"repeat": split.repeat, "fold": split.fold}
        for detail, values in model.fits[split].details.items():
            rows["details"] += [
                place | {"name": detail, "step": step, "value": value} for step, value in enumerate(values)
            ]
