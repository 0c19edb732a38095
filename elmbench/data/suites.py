"""The benchmark suites that ship with elmbench. Their columns are known, so nothing about them is guessed."""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from elmbench.data.assemble import assemble
from elmbench.data.dataset import Dataset
from elmbench.data.formats import read_table
from elmbench.errors import UserError, check_known, unknown
from elmbench.files import shipped
from elmbench.settings.config import DatasetConfig

SUITES = (
    "uci",
    "uci-small",
    "uci-binary",
    "uci-binary-small",
    "uci-imbalanced",
    "uci-imbalanced-small",
    "regression",
)
SMALL_ROWS = 1000  # the most rows of a set in `uci-small`
RARE_CLASS_ROWS = 20  # the fewest rows of the rare class in `uci-imbalanced`
RARE_CLASS_SHARE = 0.2  # and its largest share of the rows


def whole_suite(wanted: str) -> str:
    """Returns the suite of which `SUITE` or `SUITE/NAME` is a part."""
    return wanted.lower().partition("/")[0].removesuffix("-small").removesuffix("-binary")


def suite_members(wanted: str) -> dict[str, Callable[[], Dataset]]:
    """A function that reads each dataset of `SUITE` or `SUITE/NAME`, by name. No data is read yet."""
    suite, slash, member = wanted.lower().partition("/")
    check_known("suite", [suite], SUITES)
    if member == "pima":
        raise UserError("pima is not in the suite: UCI withdrew it over permissions, so we can't ship it.")
    folder = shipped("datasets") / "suite" / suite.partition("-")[0]
    with folder.with_suffix(".csv").open(encoding="utf-8") as index:
        sets = [own for own in csv.DictReader(index) if "binary" not in suite or own["classes"] == "2"]
    names = [own["dataset"] for own in sets if "small" not in suite or int(own["rows"]) <= SMALL_ROWS]
    if "imbalanced" in suite:
        names = [name for name in names if _rare_class(folder, name) is not None]
    chosen = [name for name in names if not slash or name.lower() == member]
    if not chosen:
        raise unknown(f"dataset of suite:{suite}", member, names)
    readers = {
        "uci": _read_classification,
        "uci-imbalanced": _read_imbalanced,
        "regression": _read_regression,
    }
    return {name: partial(readers[whole_suite(suite)], folder, name) for name in chosen}


def _read_classification(folder: Path, name: str) -> Dataset:
    with np.load(folder / f"{name}.npz") as stored:
        arrays = dict(stored)
    features, labels = arrays.pop("X"), arrays.pop("y")
    classes, codes = np.unique(labels, return_inverse=True)
    return Dataset(
        name=name,
        title=name,
        origin="suite:uci",
        features=features,
        labels=codes,
        classes=tuple(map(str, classes)),
        published_splits={split: rows.astype(np.intp) for split, rows in arrays.items()},
    )


def _rare_class(folder: Path, name: str) -> int | None:
    """Returns the place of the smallest class that is rare, yet large enough to score. A tie goes to the first."""
    with np.load(folder / f"{name}.npz") as stored:
        sizes = np.unique(stored["y"], return_counts=True)[1]
    suitable = np.flatnonzero((sizes >= RARE_CLASS_ROWS) & (sizes / sizes.sum() <= RARE_CLASS_SHARE))
    return int(suitable[sizes[suitable].argmin()]) if len(suitable) else None


def _read_imbalanced(folder: Path, name: str) -> Dataset:
    """The rare class stands against the rest. The published splits were made for other classes, and are left out."""
    whole, rare = _read_classification(folder, name), _rare_class(folder, name)
    assert rare is not None
    return replace(
        whole,
        origin="suite:uci-imbalanced",
        labels=(whole.labels == rare).astype(whole.labels.dtype),
        classes=("rest", whole.classes[rare]),
        published_splits={},
    )


def _read_regression(folder: Path, name: str) -> Dataset:
    """The target is the last column, and every other column is kept as a feature."""
    spec = DatasetConfig(target="last", task="regression", header=True)
    table = read_table(folder / f"{name}.csv", spec)
    dataset = assemble(
        table, name, replace(spec, keep=table.names[:-1], options={"features": len(table.names) - 1})
    )
    return replace(dataset, title=name, origin="suite:regression")
