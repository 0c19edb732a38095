"""A run's results, and the file that holds them. Reports and checks read nothing else."""

import gzip
import json
import zlib
from dataclasses import asdict, dataclass, field
from math import nan
from pathlib import Path
from typing import Any

import pandas as pd

from elmbench.errors import UserError
from elmbench.files import write_atomically

FORMAT = 1
FILE_NAME = "results.json.gz"

# Scores are percentages of the run's metric. `case` is the key of `Results.cases`.
COLUMNS = {
    # A row per case and model. `status` is "ok", "unavailable" (no data) or "failed" (some fold is missing),
    # and only "ok" rows have scores. `low` and `high` are the 95% interval of `corrected`.
    # `balanced_accuracy` is corrected likewise. `point` spells out the best grid point, `on_edge` names its
    # arguments that lie at an end of their range, and `seconds` is the mean cost of the grid on one fold.
    "summary": [
        *("dataset", "model", "best_on_test", "std", "corrected", "low", "high", "nested"),
        *("c", "lam", "p", "width", "r", "point", "on_edge", "balanced_accuracy", "majority_rate"),
        *("n_points", "n_failed_points", "seconds", "status", "case", "scale", "train_per_class"),
    ],
    # Each grid point's mean test score. An argument that the model lacks is empty.
    "points": ["case", "model", "c", "lam", "p", "width", "r", "score"],
    # `first` minus `second` in corrected score, on the same resamples, for every ordered pair.
    "pairs": ["case", "first", "second", "difference", "low", "high"],
    # Test predictions at the best point, summed over all folds. Classes are positions in `CaseInfo.classes`.
    "confusion": ["case", "model", "true", "predicted", "count"],
    # `Fit.details` of every outer split: `step` is the position in the list called `name`.
    "details": ["case", "model", "repeat", "fold", "name", "step", "value"],
    # One fit from scratch, in seconds: the median, the fastest and the slowest.
    "timings": ["case", "model", "seconds", "fastest", "slowest", "n_train", "n_hidden"],
}


@dataclass(frozen=True)
class CaseInfo:
    """The data behind a row of the tables."""

    dataset: str
    title: str
    unavailable: str | None = None  # how to supply a dataset that couldn't be had; the rest is then unset
    digest: str = ""
    origin: str = ""
    n_rows: int = 0
    n_features: int = 0
    n_repeated: int = 0
    classes: list[str] = field(default_factory=list)
    class_counts: list[int] = field(default_factory=list)
    majority_score: float = 0.0  # the run's metric for always answering the largest class
    scale: str = ""
    train_per_class: int | None = None
    notes: list[str] = field(default_factory=list)


def frame(name: str, rows: Any = ()) -> pd.DataFrame:
    """One of the frames of `COLUMNS`, from tuples or dictionaries."""
    return pd.DataFrame(list(rows), columns=COLUMNS[name])


@dataclass(frozen=True, eq=False)
class Results:
    config: dict[str, Any]  # the resolved `Config`; its `model` keeps the order of the tables
    provenance: dict[str, str]  # "command", then the date, code and library versions, CPU and BLAS
    cases: dict[str, CaseInfo]
    failures: list[str] = field(default_factory=list)  # a line each
    summary: pd.DataFrame = field(default_factory=lambda: frame("summary"))
    points: pd.DataFrame = field(default_factory=lambda: frame("points"))
    pairs: pd.DataFrame = field(default_factory=lambda: frame("pairs"))
    confusion: pd.DataFrame = field(default_factory=lambda: frame("confusion"))
    details: pd.DataFrame = field(default_factory=lambda: frame("details"))
    timings: pd.DataFrame = field(default_factory=lambda: frame("timings"))

    def model_title(self, model: str) -> str:
        return self.config["model"][model]["title"] or model


def save_results(results: Results, folder: Path) -> None:
    content = {
        "format": FORMAT,
        "config": results.config,
        "provenance": results.provenance,
        "cases": {name: asdict(case) for name, case in results.cases.items()},
        "failures": results.failures,
    }
    for name in COLUMNS:
        table = getattr(results, name)
        content[name] = table.astype(object).where(table.notna(), None).to_dict("list")
    write_atomically(folder / FILE_NAME, gzip.compress(json.dumps(content).encode(), 6, mtime=0))


def _stored_frame(columns: dict[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: [nan if value is None else value for value in columns[name]] for name in columns}
    )


def load_results(folder: Path) -> Results:
    path = folder / FILE_NAME
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
    except FileNotFoundError:
        raise UserError(f"{folder} holds no {FILE_NAME}. Name the output folder of a finished run.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise UserError(f"{path} can't be read ({error}). Run its command again to rebuild it.") from None
    if content["format"] > FORMAT:
        raise UserError(f"{path} has format {content['format']}, from a newer elmbench. Upgrade to read it.")
    frames = {name: _stored_frame(content[name]) for name in COLUMNS}
    cases = {name: CaseInfo(**case) for name, case in content["cases"].items()}
    return Results(content["config"], content["provenance"], cases, content["failures"], **frames)
