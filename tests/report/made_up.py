"""Made-up results in the shape of each experiment's, so that no test here fits a model."""

from dataclasses import asdict
from itertools import permutations, product

import numpy as np

from elmbench.analysis.published import GRID, VARIANTS
from elmbench.analysis.frames import frame
from elmbench.analysis.results import CaseInfo, Results
from elmbench.config import Config, CrossValidationConfig, GridConfig, ModelConfig, TimingConfig

TWELVE = [model for variant in VARIANTS for model in (variant, f"drop_{variant}")]
OELM = ["oelm_ridge", "oelm", "oelm_completed", "oelm_iterative"]
MASKS = ["drop_relm"] + [
    f"{m}_{n}" for m in ("dropout", "dropconnect") for n in (1, 10, 100, 1000, "iterative")
]
UCI = [
    "abalone",
    "australian",
    "german",
    "heart",
    "ionosphere",
    "iris",
    "madelon",
    "optdigits",
    "segmentation",
    "tae",
]
FACES = ["bu", "jaffe", "cohn_kanade", "ar", "orl", "yaleb"]
PAPER_GRID = {name: list(map(float, values)) for name, values in GRID.items()}


def model_config(name):
    method, _, ending = name.partition("_")
    if name in TWELVE:
        drop = method == "drop"
        title = f"Drop{ending.upper()}" if drop else name.upper()
        return ModelConfig(title, "closed_form", drop=drop, base=ending if drop else None)
    if name in OELM:
        return ModelConfig(kind=name, base=None if name == "oelm_ridge" else "oelm_ridge")
    if name in MASKS and ending.isdigit():
        return ModelConfig(kind="masks", params={"method": method, "n_masks": int(ending)})
    return ModelConfig(kind="iterative", params={"method": method}) if name in MASKS else ModelConfig()


def grid_points(model, grid):
    names = {"elm": [], "drop_elm": ["lam", "p"]}.get(model, ["c", "lam", "p"] if "drop" in model else ["c"])
    if model not in TWELVE + MASKS:
        names = []
    return [dict(zip(names, values, strict=True)) for values in product(*(grid[name] for name in names))]


def details_of(case, model):
    if model in ("oelm", "oelm_iterative"):
        steps = np.arange(1.0, 6 if model == "oelm" else 60)
        lists = {"gap": [1e-9], "orthonormality": [1e-14], "iteration": steps, "elapsed": steps**2 / 1000}
        lists["loss"] = 2 + 100 / steps ** (4 if model == "oelm" else 1)
    else:
        masks = model_config(model).params.get("n_masks")
        lists = {"penalty_error": [0.1 / masks**0.5, 0.3 / masks**0.5]} if masks else {}
    return [(case, model, 0, 0, name, i, float(v)) for name, vs in lists.items() for i, v in enumerate(vs)]


def made_up(
    name="study",
    datasets=("iris",),
    models=TWELVE,
    score=None,
    unavailable=(),
    failed=(),
    sizes=(None,),
    scales=("none",),
    classes=("a", "b", "c"),
    repeated=0,
    grid=PAPER_GRID,
    **settings,
):
    """`score(dataset, model)` is the corrected score. Best on test is one point more, the interval ± 2."""
    rng = np.random.default_rng(0)
    level = {dataset: rng.uniform(60, 95) for dataset in datasets}
    score = score or (lambda dataset, model: level[dataset] + rng.normal(0.4 * ("drop" in model), 0.8))
    cv = CrossValidationConfig(
        keep_identical_together=not name.startswith("dropelm"), train_per_class=[n for n in sizes if n]
    )
    config = Config(name, f"The {name} run", cv=cv, grid=GridConfig(**grid), scale=list(scales), **settings)
    config.headline = "best_on_test" if name.startswith("dropelm") else config.headline
    config.model = {model: model_config(model) for model in models}
    cases, rows = {}, {key: [] for key in ("summary", "points", "pairs", "confusion", "details")}
    for dataset, scale, size in product(datasets, scales, sizes):
        if dataset in unavailable:
            cases[dataset] = CaseInfo(dataset, dataset.capitalize(), f"Put {dataset} in the data folder.")
            continue
        case = f"{dataset}/{scale}/{size}" if size else dataset
        counts, majority = [50] * len(classes), 100 / len(classes)
        shape = (sum(counts), 4, repeated, list(classes), counts, majority, scale, size)
        cases[case] = CaseInfo(dataset, dataset.capitalize(), None, "ab12" * 16, "snapshot", *shape)
        scores = {m: score(dataset, m) + (size or 0) / 2 for m in models if (dataset, m) not in failed}
        for model in models:
            row = {"dataset": dataset, "model": model, "case": case, "scale": scale, "train_per_class": size}
            if model not in scores:
                rows["summary"].append(row | {"status": "failed"})
                continue
            points, value = grid_points(model, grid), scores[model]
            best = points[len(points) // 2]
            for point in points:
                distance = sum(np.log10(point[key] / best[key]) ** 2 for key in point)
                rows["points"].append({"case": case, "model": model, **point, "score": value + 1 - distance})
            row |= {"best_on_test": value + 1, "std": 0.22, "corrected": value, "low": value - 2}
            row |= {"high": value + 2, "nested": value - 0.5 if config.nested else np.nan, **best}
            row |= {"point": ", ".join(f"{key}={v:g}" for key, v in best.items()), "status": "ok"}
            row |= {"on_edge": "c" if model == "relm" else "", "balanced_accuracy": value - 1}
            row |= {"majority_rate": majority, "n_points": len(points), "n_failed_points": 0}
            rows["summary"].append(row | {"seconds": 0.002 * len(points)})
            for true in range(len(classes)):
                rows["confusion"] += [(case, model, true, true, 45), (case, model, true, int(not true), 5)]
            rows["details"] += details_of(case, model)
        for first, second in permutations(scores, 2):
            difference = scores[first] - scores[second]
            rows["pairs"].append((case, first, second, difference, difference - 1, difference + 1))
    for dataset, model in product(unavailable, models):
        rows["summary"].append({"dataset": dataset, "model": model, "case": dataset, "status": "unavailable"})
    provenance = {"command": f"elmbench experiment={name}", "numpy": "2.0"}
    failures = [f"{model} failed on {dataset}, fold 1: out of luck" for dataset, model in failed]
    frames = {key: frame(key, value) for key, value in rows.items()}
    return Results(asdict(config), provenance, cases, failures, **frames)


def made_up_timing(overhead=0.02, spread=0.01, models=TWELVE, unavailable=()):
    """Base models take a second, Drop models `overhead` more, and single runs vary by `spread`."""
    scored = made_up(
        "timing", ["abalone", "optdigits"], models, unavailable=unavailable, timing=TimingConfig()
    )
    seconds = {model: 1 + overhead * model.startswith("drop_") for model in models}
    rows = [
        (case, model, time, time - spread, time + spread, 3341, 1000)
        for case in scored.cases
        for model, time in seconds.items()
        if case not in unavailable
    ]
    return Results(scored.config, scored.provenance, scored.cases, timings=frame("timings", rows))
