"""The scores that ship with elmbench, so that a new model is the only one that has to be fitted.

A stored score stands in for a fit only where its signature is the run's: a hash of the data, the splits, the
settings and the model with all its grid points. The code is no part of it. `elmbench check` guards that.
"""

import hashlib
import json
from collections import ChainMap, defaultdict
from dataclasses import MISSING, fields, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from elmbench.analysis.frames import COLUMNS, GIVEN_SPLITS_ONLY, Rows, rows_of
from elmbench.analysis.results import FILE_NAME, Results, read_content
from elmbench.files import shipped
from elmbench.settings.config import Config
from elmbench.study.models import grid_points
from elmbench.study.records import Case

# In results/, by the data's origin.
FOLDERS = {"suite:uci": ("field", "delgado", "noise"), "suite:regression": ("field_regression",)}
KEPT = ("summary", "choices", "confusion", "pairs")
# A model's `grid` and the run's count through the points that they give.
WITHOUT_EFFECT = ("title", "base", "only_on", "grid")


def stored_rows(config: Config, case: Case) -> dict[str, Rows]:
    """Returns the rows of the results for each model of the case that needn't be fitted."""
    if not config.stored_baselines or config.timing is not None or case.dataset.origin not in FOLDERS:
        return {}
    shelf = ChainMap(*(_read(shipped("results") / folder) for folder in FOLDERS[case.dataset.origin]))
    found = {name: rows for name in case.models if (rows := shelf.get(signature(config, case, name)))}
    names = {rows["summary"][0]["model"]: name for name, rows in found.items()}
    noise = {"label_noise": case.settings.label_noise, "feature_noise": case.settings.feature_noise}
    stored = {}
    for name, rows in found.items():
        key = {"case": case.name, "model": name}
        stored[name] = {
            "summary": [
                row | key | {"dataset": case.dataset.name, "stored": True} | noise for row in rows["summary"]
            ],
            "choices": [row | key for row in rows["choices"]],
            "confusion": [row | key for row in rows["confusion"]],
            "pairs": [
                row | {"case": case.name, "first": name, "second": names[row["second"]]}
                for row in rows["pairs"]
                if row["second"] in names
            ],
        }
    return stored


def stored_models(config: Config, case: Case) -> list[str]:
    """Returns the models of the case that needn't be fitted."""
    return list(stored_rows(config, case))


def signature(config: Config, case: Case, name: str) -> str:
    """Returns a hash of all that decides the model's scores on the case, but for the code."""
    model = case.models[name]
    facts = [_data_and_splits(case), case.metric, config.cv.resamples, _stated(case.settings), _stated(model)]
    if name in case.published_only:
        facts.append(GIVEN_SPLITS_ONLY)
    text = json.dumps([*facts, grid_points(model, case.settings.grid)], default=repr, skipkeys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def as_baselines(results: Results) -> Results:
    """Drops each point's score and each row's prediction. Of the pairs, a model and its base remain."""
    bases = {(name, model["base"]) for name, model in results.config["model"].items()}
    pairs = zip(results.pairs["first"], results.pairs["second"], strict=True)
    is_kept = [pair in bases or pair[::-1] in bases for pair in pairs]
    emptied = {name: getattr(results, name)[COLUMNS[name]][:0] for name in COLUMNS if name not in KEPT}
    return replace(results, pairs=results.pairs.loc[is_kept].reset_index(drop=True), **emptied)


def _stated(settings: Any) -> list[tuple[str, Any]]:
    """Returns the fields that differ from their defaults, so that adding a field changes no signature."""
    stated = {}
    for field in fields(settings):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if field.name not in WITHOUT_EFFECT and (value := getattr(settings, field.name)) != default:
            stated[field.name] = value
    return sorted(stated.items())


@lru_cache(maxsize=1)
def _data_and_splits(case: Case) -> str:
    digest = hashlib.sha256(case.dataset.digest.encode() + case.units.astype("<i8").tobytes())
    for split in case.splits:
        digest.update(repr((split.repeat, split.fold, split.inner, len(split.train))).encode())
        digest.update(split.train.astype("<i8").tobytes() + split.test.astype("<i8").tobytes())
    return digest.hexdigest()


@cache
def _read(folder: Path) -> dict[str, Rows]:
    """Returns each stored model's rows on each case, by signature."""
    if not (folder / FILE_NAME).exists():
        return {}
    content = read_content(folder)
    stored = {name: rows_of(content[name]) for name in KEPT}
    signatures = {(row["case"], row["model"]): row["signature"] for row in stored["choices"]}
    grouped: dict[tuple[str, str], Rows] = defaultdict(lambda: defaultdict(list))
    for name in KEPT:
        for row in stored[name]:
            grouped[row["case"], row["first" if name == "pairs" else "model"]][name].append(row)
    return {signed: grouped[key] for key, signed in signatures.items()}
