"""Stored scores, shipped or from the user's earlier runs, so that only a new model has to be fitted.

A stored score stands in for a fit only where its signature is the run's: a hash of the data, the splits, the
settings and the model with all its grid points. The user's own code is part of it. Ours is not, and `elmbench check`
guards that. No hash can cover all that the user's code reads, so its signature ends with a hash of the predictions on
one fold, which every run fits afresh.
"""

import hashlib
import json
from collections import defaultdict
from dataclasses import MISSING, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from elmbench.analysis.frames import COLUMNS, GIVEN_SPLITS_ONLY, Rows, rows_of
from elmbench.analysis.model_scores import clips_at_zero
from elmbench.analysis.results import FILE_NAME, read_content
from elmbench.errors import UserError
from elmbench.files import expanded, shipped
from elmbench.settings.config import Config
from elmbench.study.fingerprint import is_own, own_code
from elmbench.study.models import grid_points
from elmbench.study.records import Case, Load

# In results/, by the data's origin.
FOLDERS = {
    "suite:uci": ("field", "delgado", "noise"),
    "suite:uci-imbalanced": ("imbalanced",),
    "suite:regression": ("field_regression",),
}
# A model's `grid` and the run's count through the points that they give.
WITHOUT_EFFECT = ("title", "base", "only_on", "grid")


def stored_rows(config: Config, case: Case, load: Load = lambda case, split, name: None) -> dict[str, Rows]:
    """Returns the rows of the results for each model of the case that needn't be fitted.

    `load` gives this run's fits. Until it has the trial fold of one of the user's own models, that model is left out.
    """
    shelves = _shelves(config, case)
    signatures = {name: signature(config, case, name, load) for name in case.models if shelves}
    stored: dict[str, Rows] = {}
    for shelf in shelves:
        found = {name: shelf[signed] for name, signed in signatures.items() if signed in shelf}
        stored |= _as_rows_of(case, {name: rows for name, rows in found.items() if name not in stored})
    return stored


def _as_rows_of(case: Case, found: dict[str, Rows]) -> dict[str, Rows]:
    """Returns the rows from one stored run under the names that this run gives to the case and the models."""
    fixed = {"dataset": case.dataset.name, "stored": True}
    fixed |= {"label_noise": case.settings.label_noise, "feature_noise": case.settings.feature_noise}
    names = {rows["summary"][0]["model"]: name for name, rows in found.items()}
    renamed = {}
    for name, rows in found.items():
        key = {"case": case.name, "model": name}
        renamed[name] = {frame: [row | key for row in rows[frame]] for frame in rows}
        renamed[name]["summary"][0] |= fixed
        renamed[name]["pairs"] = [
            row | {"case": case.name, "first": name, "second": names[row["second"]]}
            for row in rows.get("pairs", ())
            if row["second"] in names
        ]
    return renamed


def _shelves(config: Config, case: Case) -> list[dict[str, Rows]]:
    """Returns the stored runs that may have scores for the case, the shipped ones first."""
    if config.stored_baselines is False or config.timing is not None:
        return []
    return list(map(shelf_of, [*shipped_folders(case.dataset.origin), *map(expanded, config.earlier_runs)]))


def shipped_folders(origin: str) -> list[Path]:
    """Returns the runs that ship for data of this origin."""
    folders = [shipped("results") / folder for folder in FOLDERS.get(origin, ())]
    return [folder for folder in folders if (folder / FILE_NAME).exists()]


def models_on_trial(config: Config, case: Case) -> list[str]:
    """Returns the user's own models that have stored scores, which count if the trial fold agrees."""
    own = [name for name, model in case.models.items() if is_own(model)]
    known = _descriptions(_shelves(config, case)) if own else set()
    return [name for name in own if _description(config, case, name) in known]


def check_earlier_runs(config: Config, cases: list[Case]) -> None:
    """Raises for a run in `stored_baselines` that has no score for this one."""
    for run in config.earlier_runs:
        known = _descriptions([shelf_of(expanded(run))])
        if not any(_description(config, case, name) in known for case in cases for name in case.models):
            raise UserError(
                f"stored_baselines={run} would have no effect, because that run has none of these models with the "
                "same data, splits, settings and code. Leave it out, or repeat its settings."
            )


def signature(config: Config, case: Case, name: str, load: Load) -> str:
    """Returns the hash by which the model's scores on the case are stored and found."""
    description = _description(config, case, name)
    if not is_own(case.models[name]):
        return description
    trial = load(case, case.trial_split(name), name)
    return f"{description}-{trial.digest if trial else 'untried'}"


def _descriptions(shelves: list[dict[str, Rows]]) -> set[str]:
    return {signed.partition("-")[0] for shelf in shelves for signed in shelf}


def _description(config: Config, case: Case, name: str) -> str:
    """Returns a hash of the data, the splits, the settings and the model, with the user's own modules."""
    model = case.models[name]
    data_and_splits = _data_and_splits(case.as_run_by(name))
    facts = [data_and_splits, case.metric, config.cv.resamples, _stated(case.settings), _stated(model)]
    if name in case.published_only:
        facts.append(GIVEN_SPLITS_ONLY)
    if clips_at_zero(case.dataset):
        facts.append("clipped at zero")
    if is_own(model):
        facts.append(own_code(model))
    text = json.dumps([*facts, grid_points(model, case.settings.grid)], default=repr, skipkeys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _stated(settings: Any) -> list[tuple[str, Any]]:
    """Returns the fields that differ from their defaults, so that adding a field changes no signature."""
    stated = {}
    for field in fields(settings):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if field.name not in WITHOUT_EFFECT and (value := getattr(settings, field.name)) != default:
            stated[field.name] = value
    return sorted(stated.items())


@lru_cache(maxsize=2)
def _data_and_splits(case: Case) -> str:
    digest = hashlib.sha256(case.dataset.digest.encode() + case.units.astype("<i8").tobytes())
    for split in case.splits:
        digest.update(repr((split.repeat, split.fold, split.inner, len(split.train))).encode())
        digest.update(split.train.astype("<i8").tobytes() + split.test.astype("<i8").tobytes())
    return digest.hexdigest()


def shelf_of(folder: Path) -> dict[str, Rows]:
    """Returns each stored model's rows on each case of a run, by signature."""
    path = folder / FILE_NAME
    return _read(folder.resolve(), path.exists() and path.stat().st_mtime_ns)


@cache
def _read(folder: Path, changed: int) -> dict[str, Rows]:
    """`changed` is the file's time, so that a run that was written again is read again."""
    content = read_content(folder)
    grouped: dict[tuple[str, str], Rows] = defaultdict(lambda: defaultdict(list))
    for name in COLUMNS:
        for row in rows_of(content[name]):
            grouped[row["case"], row["first" if name == "pairs" else "model"]][name].append(row)
    return {rows["choices"][0]["signature"]: rows for rows in grouped.values() if "choices" in rows}
