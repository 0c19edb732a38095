"""The DropELM paper's own figures, and how far a run lies from them."""

import csv
from functools import cache
from typing import Any

import numpy as np

from elmbench.analysis.results import Results
from elmbench.files import shipped

VARIANTS = ("elm", "relm", "mvelm", "mcvelm", "drelm", "geelm")
FIRST_TABLE = {"dropelm_uci": 2, "dropelm_faces": 6}  # each experiment has three, of two variants each
POWERS = 10.0 ** np.arange(-3, 4)
GRID = {"c": POWERS, "lam": POWERS, "p": np.arange(1, 10) / 10, "width": np.ones(1)}


@cache
def _rows(name: str) -> list[dict[str, str]]:
    with (shipped("results") / "published" / f"dropelm_{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def accuracies() -> dict[tuple[str, str], float]:
    """Tables 2 to 4 and 6 to 8, by dataset and model."""
    return {(row["dataset"], row["model"]): float(row["accuracy"]) for row in _rows("accuracy")}


def training_seconds() -> dict[tuple[str, str], float]:
    """Table 5, by dataset and model."""
    return {(row["dataset"], row["model"]): float(row["seconds"]) for row in _rows("training_seconds")}


def other_methods(table: int) -> dict[tuple[str, str], float]:
    """Table 9 or 10, by dataset and method."""
    rows = [row for row in _rows("other_methods") if int(row["table"]) == table]
    return {(row["dataset"], row["method"]): float(row["accuracy"]) for row in rows}


def differences(results: Results) -> dict[tuple[str, str], float]:
    """Our `best_on_test` minus the published accuracy, by case and model, wherever both exist."""
    if results.config["metric"] != "accuracy":
        return {}
    published = accuracies()
    return {
        (row.case, row.model): row.best_on_test - published[row.dataset, row.model]
        for row in results.summary.itertuples()
        if row.status == "ok" and (row.dataset, row.model) in published
    }


def departures(config: dict[str, Any]) -> list[str]:
    """The settings in which a run leaves the paper's protocol."""
    same = {
        f"grid.{name}": len(config["grid"][name]) == len(values)
        and np.allclose(sorted(config["grid"][name]), values)
        for name, values in GRID.items()
    }
    same |= {
        "cv.folds": config["cv"]["folds"] == 5,
        "cv.repeats": config["cv"]["repeats"] == 5,
        "cv.train_per_class": not config["cv"]["train_per_class"],
        "n_hidden": config["n_hidden"] == 1000,
        "scale": config["scale"] in ("none", ["none"]),
        "metric": config["metric"] == "accuracy",
        "class_weight": config["class_weight"] != "balanced",
    }
    return [name for name, kept in same.items() if not kept]
