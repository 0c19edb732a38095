"""Brings the content of a results file of format 1 up to format 2."""

import itertools
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from elmbench.analysis.frames import frame, parameter_cells, rows_of
from elmbench.engine.metrics import best_point
from elmbench.engine.model import Model
from elmbench.settings.config import Config, DatasetConfig

Content = dict[str, Any]

# Format 1 has a column for these parameters only. The others follow from the model's grid and the rows' order.
FORMAT_1_AXES = ("c", "lam", "p", "width", "r")
FORMAT_1_RATES = [0.01, 0.1, 1.0]  # what iterative training searched unless its grid said otherwise


def from_format_1(content: Content) -> Content:
    config = content["config"] = _with_new_settings(content["config"])
    summary, points = rows_of(content["summary"]), rows_of(content["points"])
    grids = defaultdict(list)
    for row in points:
        grids[row["case"], row["model"]].append(row)
    choices = []
    for row in summary:
        row["stored"] = False
        if grid := grids.get((row["case"], row["model"])):
            recovered = _recover_points(config["model"][row["model"]], config["grid"], grid)
            for cells, point in zip(grid, recovered, strict=True):
                cells.update(parameter_cells(point))
            scores = np.array([cells["score"] for cells in grid], dtype=float)
            best = recovered[best_point(scores)]
            row.update(parameter_cells(best))
            key = {"case": row["case"], "model": row["model"]}
            choices.append(key | {"parameters": best, "grid_score": np.nanmean(scores), "signature": ""})

    counts = frame("confusion", content["confusion"]).groupby(["case", "model"])["count"].sum()
    n_predictions = {case: count for (case, _), count in counts.items()}
    weighs_classes = config["class_weight"] == "auto" and config["metric"] != "accuracy"
    for name, case in content["cases"].items():
        source = config["dataset"].get(case["dataset"], config)
        if not case["unavailable"]:
            case.update(
                metric=config["metric"],
                class_weights=weighs_classes or config["class_weight"] == "balanced",
                label=source["target"] or "",
                groups=source["groups"] or "",
                protocol="per_class" if case["train_per_class"] else "folds",
                repeats=config["cv"]["repeats"],
                n_test=case["n_rows"],
                n_predictions=n_predictions.get(name, 0),
            )
    frames = {"summary": summary, "points": points, "choices": choices, "predicted": []}
    columns = {name: frame(name, rows).to_dict("list") for name, rows in frames.items()}
    return content | columns | {"format": 2}


def _with_new_settings(config: Content) -> Content:
    """The settings that format 1 lacks get the values that describe its runs: today's defaults."""
    defaults = asdict(Config())
    return (defaults | config) | {
        "cv": defaults["cv"] | config["cv"],
        "model": {name: asdict(Model()) | model for name, model in config["model"].items()},
        "dataset": {name: asdict(DatasetConfig()) | entry for name, entry in config["dataset"].items()},
    }


def _recover_points(model: Content, grid: Content, rows: list[Content]) -> list[Content]:
    def rising(values: list[float]) -> list[float]:
        return sorted(set(map(float, values)))

    if model["kind"] == "sklearn":
        takes_kernel = model["params"].get("kernel") == "precomputed"
        axes = ({"width": rising(grid["width"])} if takes_kernel else {}) | model["grid"]
    elif model["kind"] == "iterative":
        rates = rising(model["grid"].get("rate", FORMAT_1_RATES))
        axes = {"rate": rates, "p": rising(grid["p"]), "width": rising(grid["width"])}
    else:
        return [{name: row[name] for name in FORMAT_1_AXES if row[name] is not None} for row in rows]
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
