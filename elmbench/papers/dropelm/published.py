"""The DropELM paper's own figures, and how far a run lies from them."""

import csv
from functools import cache

import numpy as np

from elmbench.files import shipped
from elmbench.report.view import Row, View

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


def is_comparable(view: View) -> bool:
    """Whether the run is one of the paper's experiments, on the paper's datasets and in its metric."""
    return (
        view.config["name"] in FIRST_TABLE and not view.config["data"] and view.config["metric"] == "accuracy"
    )


def beside_ours(view: View) -> list[tuple[Row, float]]:
    """Each summary row that has a published accuracy, with that accuracy."""
    published = accuracies() if is_comparable(view) else {}
    rows = [row for case in view.scored for row in view.finished(case).values()]
    return [(row, published[row.dataset, row.model]) for row in rows if (row.dataset, row.model) in published]


def departures(view: View) -> list[str]:
    """A sentence on the settings in which one of the paper's experiments was changed, if any."""
    config, cv = view.config, view.config["cv"]
    if config["name"] not in FIRST_TABLE:
        return []
    settings = {
        "cv.folds": (cv["folds"], 5),
        "cv.repeats": (cv["repeats"], 5),
        "cv.train_per_class": (cv["train_per_class"], []),
        "n_hidden": (config["n_hidden"], 1000),
        "scale": ("none" if config["scale"] == ["none"] else config["scale"], "none"),
        "metric": (config["metric"], "accuracy"),
        "class_weight": ("balanced" if config["class_weight"] == "balanced" else "none", "none"),
    }
    changed = [
        f"{name} is {ours}, not {theirs}" for name, (ours, theirs) in settings.items() if ours != theirs
    ]
    changed += [
        f"grid.{name} has other values"
        for name, values in GRID.items()
        if len(config["grid"][name]) != len(values) or not np.allclose(sorted(config["grid"][name]), values)
    ]
    return [f"This run differs from the paper: {'; '.join(changed)}."] if changed else []
