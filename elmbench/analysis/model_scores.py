"""The scores of one model on one case, from its fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.analysis import bootstrap
from elmbench.analysis.bootstrap import Draws, Estimate, best_merits, held_out, out_of_bag, winners
from elmbench.analysis.choice import Contender
from elmbench.core.arrays import Indices, Vector
from elmbench.data.dataset import Dataset
from elmbench.engine.metrics import METRICS, Tally, best_point, merit, score, tally
from elmbench.engine.splits import Split
from elmbench.study.noise import noisy_labels
from elmbench.study.protocols import choosing_splits
from elmbench.study.records import FAILED, Case, Fit

LARGEST_PREDICTION = 1e151  # beyond it, a sum of squared errors can overflow
SMALL_UNIT = 5  # rows
RANKED_SHARE = 0.75  # of a sample, which a row is worth to ROC AUC when it is ranked within its own fold only
# Each of these is one class's term in a metric. The class is given by its place among two, the rarer first.
OF_ONE_CLASS = {
    "sensitivity": ("balanced_accuracy", 0),
    "specificity": ("balanced_accuracy", 1),
    "f1": ("macro_f1", 0),
}

Choice = Mapping[Split, Indices]  # the grid points to take from each split


def unit_of(metric: str) -> int:
    """Classification is scored in percent, and regression in the metric's own unit."""
    return 100 if METRICS[metric].task == "classification" else 1


def clips_at_zero(dataset: Dataset) -> bool:
    """Returns whether predictions below zero become zero. A benchmark set is scored as its published figures were."""
    return dataset.is_own and dataset.is_regression and bool(dataset.labels.min() >= 0)


def choose_on_tuning_split(case: Case, tuning_fit: Fit) -> int:
    """Returns the number of the grid point that scores best on the published tuning split."""
    return int(ModelScores(case, {case.tuning_split: tuning_fit}).published_point[0])


@dataclass(frozen=True, eq=False)
class ModelScores:
    """Scores are fractions here. A point that failed on any split has none, and is never chosen."""

    case: Case
    fits: dict[Split, Fit]
    sees_noise: bool = False  # it scores against the flipped labels, as choosing a point must

    @cached_property
    def chooser(self) -> "ModelScores":
        """Returns the same fits, scored as someone would who has only the noisy labels."""
        return replace(self, sees_noise=True) if self.case.settings.label_noise else self

    @cached_property
    def truth(self) -> tuple[NDArray[Any], dict[Split, Indices]]:
        """Returns the labels, and each split's test rows among them. Noisy labels come as a copy for each repeat."""
        case = self.case
        if not self.sees_noise:
            return case.dataset.labels, {split: split.test for split in self.fits}
        repeats = sorted({split.repeat for split in self.fits})
        labels = np.concatenate([noisy_labels(case.dataset, case.settings, repeat) for repeat in repeats])
        starts = {repeat: place * len(case.units) for place, repeat in enumerate(repeats)}
        return labels, {split: split.test + starts[split.repeat] for split in self.fits}

    @cached_property
    def solved(self) -> Indices:
        return self._solved_on([split for split in self.fits if not split.is_published])

    @cached_property
    def averages(self) -> bool:
        """Returns whether a score is the mean over folds or resamples, as in the papers, or that of all predictions.

        The two agree for accuracy on folds of equal size. Any other metric is distorted by folds that lack
        a class, and accuracy is by large units, which make small folds count as much as large ones.
        """
        is_even = self.case.is_cross_validated and np.bincount(self.case.units).max() <= SMALL_UNIT
        return self.case.metric == "accuracy" and bool(is_even)

    @cached_property
    def on_test(self) -> Vector:
        """Returns each solved point's score on the test rows."""
        if self.averages:
            return self.scores(dict.fromkeys(self.case.scored_splits, self.solved))
        return self.test_tally.score()[0]

    @cached_property
    def test_tally(self) -> Tally:
        return self.tally(dict.fromkeys(self.case.scored_splits, self.solved), self.case.metric)

    @cached_property
    def for_choosing(self) -> Vector:
        """Returns each solved point's score on the splits that choose the point to recommend."""
        if self.case.is_cross_validated:
            return self.chooser.on_test
        splits = [split for split in self.fits if split.inner is not None or self.case.protocol == "order"]
        return self.chooser.scores(dict.fromkeys(splits, self.solved))

    @cached_property
    def best(self) -> int:
        return int(self.solved[best_point(merit(self.case.metric, self.for_choosing))])

    @cached_property
    def chosen_without_test(self) -> Choice:
        """Returns, for each scored split, the point that its own training rows choose."""
        case = self.case
        if case.protocol == "given":
            return dict.fromkeys(case.scored_splits, np.array([self.best]))
        choosers = {outer: choosing_splits(outer, case.splits, case.protocol) for outer in case.scored_splits}
        points = {splits: self._choose(splits, self.solved) for splits in set(choosers.values()) if splits}
        return {outer: points[splits] for outer, splits in choosers.items() if splits}

    @cached_property
    def reported(self) -> Choice:
        """Returns the point whose predictions are shown for each scored split."""
        if self.case.is_cross_validated:
            return dict.fromkeys(self.case.scored_splits, np.array([self.best]))
        return self.chosen_without_test

    def estimates(self, draws: Draws, metrics: Sequence[str]) -> tuple[list[Estimate], Contender]:
        """Returns the corrected score by each of `metrics`, and what the choice among models needs.

        The first metric is the case's, and chooses the points for all.
        """
        if self.case.is_cross_validated:
            n_copies = len(self.chooser.truth[0]) // len(self.case.units)
            in_bag = draws if n_copies == 1 else np.tile(draws, n_copies)
            points, which = np.unique(winners(self.chooser.test_tally, in_bag), return_inverse=True)
            chosen = dict.fromkeys(self.case.scored_splits, self.solved[points])
            left_out = out_of_bag(self.test_tally.of(points), draws, which, self.averages)
            others = [out_of_bag(self.tally(chosen, metric), draws, which, False) for metric in metrics[1:]]
            estimates, merits = [left_out, *others], best_merits(self.chooser.test_tally.of(points), in_bag)
        else:
            n_units = len(np.unique(self.case.units[self.case.tested_rows]))
            tallies = [self.tally(self.reported, metric) for metric in metrics]
            left_out = out_of_bag(tallies[0], draws, np.zeros(len(draws), np.intp), False)
            estimates = [held_out(counts, draws, n_units) for counts in tallies]
            merits = best_merits(tallies[0], draws)
        return estimates, Contender(merits, unit_of(self.case.metric) * left_out.resampled)

    def with_interval(self, estimate: Estimate) -> dict[str, float]:
        """Returns the corrected score and the ends of its 95% interval."""
        case, metric, tested = self.case, self.case.metric, self.case.tested_rows
        limits = -np.inf if metric == "r2" else 0, 1 if METRICS[metric].higher_is_better else np.inf
        corrected, low, high = np.clip([estimate.score, *estimate.interval()], *limits)
        if not case.dataset.is_regression:
            counts = bootstrap.independent_counts(case.dataset.labels[tested], case.units[tested])
            if metric == "roc_auc" and case.is_cross_validated:
                counts = RANKED_SHARE * counts
            low, high = bootstrap.with_class_counts(metric, corrected, (low, high), counts)
        else:
            errors = self.tally(dict.fromkeys(self.fits, np.array([self.best])), metric)
            rows = np.flatnonzero(errors.n_tests)
            losses = errors.ratios[0].numerators[rows, 0] / errors.n_tests[rows]
            low, high = bootstrap.with_long_tail(metric, (low, high), losses, np.isin(rows, tested))
        return {"corrected": corrected, "low": low, "high": high}

    def std(self) -> float:
        """Returns the standard deviation over repeats of the reported points' score."""
        repeats: dict[int, dict[Split, Indices]] = {}
        for split, point in self.reported.items():
            repeats.setdefault(split.repeat, {})[split] = point
        return float(np.std([*map(self.scores, repeats.values())], ddof=1)) if len(repeats) > 1 else np.nan

    def nested(self) -> float:
        is_nested = self.case.is_cross_validated and self.chosen_without_test
        return float(self.scores(self.chosen_without_test)[0]) if is_nested else np.nan

    @cached_property
    def published_point(self) -> Indices:
        """Returns the one point that the published tuning split chooses."""
        tuning = [self.case.tuning_split]
        return self._choose(tuning, self._solved_on(tuning))

    def published(self) -> float:
        """Returns the mean over the published test splits, which hold only `published_point`."""
        splits = [split for split in self.fits if split.is_published_test]
        scores = [self.scores({split: self.published_point}) for split in splits]
        return float(np.mean(scores)) if scores else np.nan

    def scores(self, choice: Choice) -> Vector:
        if not self.averages:
            return self.tally(choice, self.case.metric).score()[0]
        labels, rows = self.truth
        by_fold = [
            score("accuracy", labels[rows[split]], self.fits[split].predictions[points])
            for split, points in choice.items()
        ]
        return np.mean(by_fold, axis=0)

    def tally(self, choice: Choice, metric: str) -> Tally:
        if metric in OF_ONE_CLASS:
            over_classes, place = OF_ONE_CLASS[metric]
            counts, sizes = self.tally(choice, over_classes), np.bincount(self.case.dataset.labels)
            rare_first = [0, 1] if sizes[0] < sizes[1] else [1, 0]
            return replace(counts, ratios=[counts.ratios[rare_first[place]]])
        tests, (labels, rows) = [], self.truth
        for split, points in choice.items():
            fit = self.fits[split]
            if METRICS[metric].needs == "outputs":
                assert fit.outputs is not None
                tests.append((rows[split], fit.outputs[points].transpose(0, 2, 1)))
            else:
                tests.append((rows[split], fit.predictions[points]))
        return tally(metric, labels, tests, own_means=self.case.dataset.order is not None)

    def _choose(self, splits: Sequence[Split], among: Indices) -> Indices:
        return among[[best_point(merit(self.case.metric, self.chooser.scores(dict.fromkeys(splits, among))))]]

    def _solved_on(self, splits: Sequence[Split]) -> Indices:
        predictions = [self.fits[split].predictions for split in splits]
        if self.case.dataset.is_regression:
            is_solved = [(np.abs(values) < LARGEST_PREDICTION).all(axis=1) for values in predictions]
            return np.flatnonzero(np.all(is_solved, axis=0))
        return np.flatnonzero(np.all([classes[:, 0] != FAILED for classes in predictions], axis=0))
