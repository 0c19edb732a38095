"""The field: every model whose scores on a run's data ship with the package, whether or not the run lists it."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from elmbench.analysis.baselines import shipped_folders
from elmbench.analysis.results import CaseInfo, Results, load_results
from elmbench.analysis.statistics import dataset_points, mean_ranks, rank_models
from elmbench.engine.model import COSMETIC, Model

# Beside those that a case resolves, these settings decide a score.
SETTINGS = ("seed", "nested", "solver", "n_hidden", "neighbours", "grid")
CV_SETTINGS = ("folds", "keep_identical_together", "resamples", "given_splits")
OF_A_CASE = ("metric", "label_noise", "feature_noise")  # scores that differ in these can't be compared at all


@dataclass(frozen=True, eq=False)
class Field:
    """Holds a stored run on the data of `run`."""

    run: Results
    stored: Results
    cases: dict[str, str]  # the stored case for each of the run's cases that has one to be compared with

    @property
    def models(self) -> list[str]:
        """Lists the stored models that have scores. In regression, those that need classes have none."""
        scored = set(self.stored.summary["model"])
        return [name for name in self.stored.config["model"] if name in scored]

    def namesake(self, stored_model: str) -> str | None:
        """Returns the run's name for a stored model. A model that was changed is not that model, whatever its name."""
        stored = self.stored.config["model"][stored_model]
        same = [name for name, model in self.run.config["model"].items() if _is_same(model, stored)]
        return stored_model if stored_model in same else next(iter(same), None)

    def left_out(self) -> list[str]:
        """Returns the stored models that the run lacks, the best first."""
        lacking = [name for name in self.models if not self.namesake(name)]
        ranks = mean_ranks(dataset_points(self.stored))
        return sorted(lacking, key=lambda name: ranks.get(name, math.inf))

    def changed_settings(self) -> list[str]:
        """Returns the settings in which the run differs from the stored one."""
        run, stored = self.run, self.stored
        changes = (changes_from(stored, run.config, case) for case in run.cases.values())
        return list(dict.fromkeys(name for changed in changes for name in changed or ()))

    def is_repeated(self) -> bool:
        """Returns whether the run has all the models and settings of the stored one."""
        return not self.left_out() and not self.changed_settings()

    def beside(self, model: str) -> Results | None:
        """Returns the scores of the model and of each stored rival, on the cases where the model has a score.

        The model is the focus, and the rivals have the names that `stored_name` gives them.
        """
        own = self.run.summary
        own = own[(own["model"] == model) & (own["status"] == "ok") & own["case"].isin(self.cases)]
        rivals = [name for name in self.models if self.namesake(name) != model]
        rows = self.stored.summary[self.stored.summary["model"].isin(rivals)]
        places = own[["case", "dataset"]].assign(stored_case=own["case"].map(self.cases))
        rows = places.merge(
            rows.drop(columns="dataset").rename(columns={"case": "stored_case"}), on="stored_case"
        )
        rows["model"] = rows["model"].map(stored_name)
        models = {model: self.run.config["model"][model] | {"base": None}}
        for name in rivals:
            entry = self.stored.config["model"][name]
            models[stored_name(name)] = entry | {"base": None, "title": entry["title"] or name}
        if rows.empty:
            return None
        return replace(
            self.run,
            config=self.run.config | {"model": models, "focus": model},
            cases={name: self.run.cases[name] for name in own["case"]},
            summary=pd.concat([own, rows], ignore_index=True),
            searches={},
        )

    def best_on_random_layer(self, beside: Results) -> str | None:
        """Returns the stored model on a random layer that has the best mean rank in what `beside` returned."""
        models = self.stored.config["model"]
        random = {stored_name(name): name for name in models if _has_random_layer(models[name])}
        return next((random[name] for name in rank_models(beside).ranks.index if name in random), None)


def stored_name(name: str) -> str:
    """Returns a name for a stored model that no model of a run has."""
    return f"{name} (stored)"


def _has_random_layer(model: dict[str, Any]) -> bool:
    """RBF units sit on training rows, and so don't count as random."""
    return model["kind"] == "ensemble" or model["layer"] not in (None, "rbf", "kernel")


def _is_same(model: dict[str, Any], other: dict[str, Any]) -> bool:
    """A run of an older release lacks the newer fields, which then have their defaults."""
    defaults = {key: value for key, value in vars(Model()).items() if key not in COSMETIC}
    return all(model.get(key, default) == other.get(key, default) for key, default in defaults.items())


@cache
def stored_runs(origin: str) -> list[Results]:
    """Returns the runs that ship for data of this origin."""
    return list(map(load_results, shipped_folders(origin)))


def _settings(config: dict[str, Any], case: CaseInfo) -> dict[str, Any]:
    """Returns the settings that decide the scores on a case, with `auto` resolved."""
    return {
        **{name: getattr(case, name) for name in (*OF_A_CASE, "scale")},
        "class_weight": "balanced" if case.class_weights else "none",
        "cv.repeats": case.repeats,
        "cv.train_per_class": case.train_per_class,
        **{f"cv.{name}": config["cv"].get(name) for name in CV_SETTINGS},
        **{name: config.get(name) for name in SETTINGS},
    }


def _nearest_case(stored: Results, config: dict[str, Any], case: CaseInfo) -> tuple[str, list[str]] | None:
    """Returns the stored case on the same data that differs least, and the settings in which it does."""
    own, changes = _settings(config, case), {}
    for name, other in stored.cases.items():
        if other.digest == case.digest:
            changes[name] = [
                key for key, value in _settings(stored.config, other).items() if value != own[key]
            ]
    return min(changes.items(), key=lambda item: len(item[1]), default=None)


def changes_from(stored: Results, config: dict[str, Any], case: CaseInfo) -> list[str] | None:
    """Returns the settings that keep a stored run's scores from holding on a case, if it has that data."""
    nearest = _nearest_case(stored, config, case)
    return nearest[1] if nearest else None


def field_of(run: Results) -> Field | None:
    """Returns the stored run that has most of the run's cases. Of equals, one that it repeats in full comes first."""
    fields = []
    origins = dict.fromkeys(case.origin for case in run.cases.values())
    for stored in (stored for origin in origins for stored in stored_runs(origin)):
        nearest = {name: _nearest_case(stored, run.config, case) for name, case in run.cases.items()}
        found = {name: pair for name, pair in nearest.items() if pair}
        cases = {name: other for name, (other, changed) in found.items() if not {*changed} & {*OF_A_CASE}}
        fields += [Field(run, stored, cases)] if found else []
    return max(fields, key=lambda field: (len(field.cases), field.is_repeated()), default=None)


def blocking_settings(config: dict[str, Any], case: CaseInfo, model: str) -> list[str]:
    """Returns the settings that keep the stored scores of a model of this name from holding on the case, if any do."""
    found = []
    for stored in stored_runs(case.origin):
        entry, changes = stored.config["model"].get(model), changes_from(stored, config, case)
        if entry and changes is not None:
            found.append(changes if _is_same(entry, config["model"][model]) else [*changes, f"model.{model}"])
    return min(found, key=len, default=[])
