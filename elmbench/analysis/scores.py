"""From stored predictions to a run's results. Nothing is fitted here."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from elmbench.analysis.bootstrap import Draws, estimate, out_of_bag_scores, resample
from elmbench.analysis.metrics import plain_scores, tally
from elmbench.analysis.results import COLUMNS, CaseInfo, Results, frame
from elmbench.config import Config
from elmbench.core.arrays import Vector
from elmbench.core.selection import TIE, best_point
from elmbench.experiment.models import grid_points
from elmbench.experiment.records import FAILED, Case, Failure, Fit, Point, Split
from elmbench.experiment.seeds import named_rng

Load = Callable[[Case, Split, str], Fit | None]
Rows = dict[str, list[Any]]  # of each frame in `COLUMNS`

ARGUMENTS = ("c", "lam", "p", "width", "r")


def summarise(
    config: Config,
    cases: list[Case],
    load: Load,
    unavailable: dict[str, str],
    failures: list[Failure],
    provenance: dict[str, str],
    timings: Sequence[dict[str, Any]] = (),
) -> Results:
    rows: Rows = defaultdict(list, timings=list(timings))
    infos = {case.name: describe(case, config.metric) for case in cases}
    for name, remedy in unavailable.items():
        title = config.dataset[name].title if name in config.dataset else None
        infos[name] = CaseInfo(name, title or name, unavailable=remedy)
        rows["summary"] += [
            {"dataset": name, "case": name, "model": model, "status": "unavailable"} for model in config.model
        ]
    lines = [
        f"{failure.case}, {failure.model}, repeat {failure.repeat}, fold {failure.fold}: {failure.reason}"
        for failure in failures
    ]
    for case in cases if config.timing is None else ():
        unscored = score_case(config, case, load, rows)
        explained = {failure.model for failure in failures if failure.case == case.name}
        lines += [
            f"{case.name}, {name}: no grid point has every fold" for name in unscored if name not in explained
        ]

    place = {name: position for position, name in enumerate(config.dataset)}
    infos = dict(sorted(infos.items(), key=lambda item: place.get(item[1].dataset, len(place))))
    rows["summary"].sort(key=lambda row: place.get(row["dataset"], len(place)))
    return Results(
        asdict(config), provenance, infos, lines, **{name: frame(name, rows[name]) for name in COLUMNS}
    )


def majority_score(case: Case, metric: str) -> float:
    labels = case.dataset.labels
    always = np.full((1, len(labels)), np.bincount(labels).argmax())
    return float(plain_scores(metric, labels, len(case.dataset.classes), always)[0])


def describe(case: Case, metric: str) -> CaseInfo:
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
        class_counts=np.bincount(dataset.labels).tolist(),
        majority_score=majority_score(case, metric),
        scale=case.settings.scale,
        train_per_class=case.train_per_class,
        notes=list(dataset.notes),
    )


def score_case(config: Config, case: Case, load: Load, rows: Rows) -> list[str]:
    """Adds the case's rows, and returns the models that have no score."""
    draws = resample(
        case.dataset.labels, case.units, config.cv.resamples, named_rng(config.seed, "bootstrap")
    )
    shared = {"dataset": case.dataset.name, "case": case.name, "scale": case.settings.scale}
    facts = {"train_per_class": case.train_per_class, "majority_rate": majority_score(case, "accuracy")}
    resampled = {}
    for name in case.models:
        row: dict[str, Any] = {**shared, **facts, "model": name, "status": "failed"}
        rows["summary"].append(row)
        model = ModelScores(config.metric, case, name, load)
        if model.is_whole:
            resampled[name] = model.report(row, rows, draws)
    for first, second in combinations(resampled, 2):
        difference, low, high = estimate(resampled[first] - resampled[second])
        rows["pairs"].append((case.name, first, second, difference, low, high))
        rows["pairs"].append((case.name, second, first, -difference, -high, -low))
    return [name for name in case.models if name not in resampled]


class ModelScores:
    """One model on one case. A point that failed on any fold has no score."""

    def __init__(self, metric: str, case: Case, name: str, load: Load) -> None:
        self.metric, self.case, self.name = metric, case, name
        self.points = grid_points(case.models[name], case.settings.grid)
        self.fits: dict[Split, Fit] = {}
        self.inner: dict[tuple[int, int], list[Vector]] = defaultdict(list)
        outer = []
        self.is_whole = False
        for split in case.splits:
            fit = load(case, split, name)
            if fit is None:
                return
            scores = plain_scores(
                metric, case.dataset.labels[split.test], len(case.dataset.classes), fit.predictions
            )
            scores[fit.predictions[:, 0] == FAILED] = np.nan
            if split.inner is None:
                self.fits[split] = fit
                outer.append(scores)
            else:
                self.inner[split.repeat, split.fold].append(scores)
        self.by_fold = np.array(outer)
        self.means = self.by_fold.mean(axis=0)
        self.is_whole = not np.isnan(self.means).all()

    def report(self, row: dict[str, Any], rows: Rows, draws: Draws) -> Vector:
        """Fills in the summary row, adds to the other frames, and returns the out-of-bag scores."""
        dataset, key = self.case.dataset, (self.case.name, self.name)
        solved = np.flatnonzero(~np.isnan(self.means))
        tests = [(split.test, fit.predictions[solved]) for split, fit in self.fits.items()]
        counted = tally(dataset.labels, len(dataset.classes), tests)
        resampled = out_of_bag_scores(counted, draws, self.metric, {self.metric, "balanced_accuracy"})

        best = int(best_point(self.means))
        repeats = np.array([split.repeat for split in self.fits])
        by_repeat = [self.by_fold[repeats == repeat, best].mean() for repeat in np.unique(repeats)]
        row.update(zip(("corrected", "low", "high"), estimate(resampled[self.metric]), strict=True))
        row.update(
            numeric_arguments(self.points[best]),
            status="ok",
            best_on_test=self.means[best],
            std=np.std(by_repeat, ddof=1) if len(by_repeat) > 1 else np.nan,
            nested=self.nested(),
            balanced_accuracy=estimate(resampled["balanced_accuracy"])[0],
            point=", ".join(f"{name}={spell(value)}" for name, value in self.points[best].items()),
            on_edge=", ".join(edges(self.points, self.means, best)),
            n_points=len(self.points),
            n_failed_points=len(self.points) - len(solved),
            seconds=np.mean([fit.seconds for fit in self.fits.values()]),
        )

        for point, score in zip(self.points, self.means, strict=True):
            rows["points"].append((*key, *numeric_arguments(point).values(), score))
        confusion = np.zeros((len(dataset.classes),) * 2, dtype=int)
        for split, fit in self.fits.items():
            np.add.at(confusion, (dataset.labels[split.test], fit.predictions[best]), 1)
            for name, values in fit.details.items():
                rows["details"] += [
                    (*key, split.repeat, split.fold, name, *step) for step in enumerate(values)
                ]
        rows["confusion"] += [(*key, *cell, confusion[*cell]) for cell in np.argwhere(confusion)]
        return resampled[self.metric]

    def nested(self) -> float:
        """The mean test score of the point that each fold's inner folds choose."""
        if not self.inner:
            return np.nan
        inner = np.array([np.mean(self.inner[split.repeat, split.fold], axis=0) for split in self.fits])
        inner[np.isnan(self.by_fold)] = np.nan
        return float(self.by_fold[np.arange(len(inner)), best_point(inner)].mean())


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def numeric_arguments(point: Point) -> dict[str, float]:
    return {name: point[name] if is_number(point.get(name)) else np.nan for name in ARGUMENTS}


def spell(value: object) -> str:
    return f"{value:g}" if is_number(value) else str(value)


def edges(points: list[Point], scores: Vector, best: int) -> list[str]:
    """The arguments, of three values or more, that reach the best score only at an end of their range."""
    tied = np.flatnonzero(scores >= scores[best] - TIE)
    found = []
    for name in points[best]:
        values = [point[name] for point in points]
        if all(map(is_number, values)) and len(set(values)) >= 3:
            ends = min(values), max(values)
            if all(values[point] in ends for point in tied):
                found.append(name)
    return found
