"""The benchmark suites that ship with elmbench. Their columns are known, so nothing about them is guessed."""

import csv
import difflib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from elmbench.data.assemble import assemble
from elmbench.data.dataset import Dataset
from elmbench.data.formats import read_table
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.config import DatasetConfig

SUITES = ("uci", "uci-small", "uci-binary", "uci-binary-small", "regression")
SMALL_ROWS = 1000  # the most rows of a set in `uci-small`


def suite_members(wanted: str) -> dict[str, Callable[[], Dataset]]:
    """A function that reads each dataset of `SUITE` or `SUITE/NAME`, by name. No data is read yet."""
    suite, slash, member = wanted.lower().partition("/")
    if suite not in SUITES:
        raise UserError(f"data=suite:{wanted}: there is no such suite. The suites are: {', '.join(SUITES)}.")
    if member == "pima":
        raise UserError("pima is not in the suite: UCI withdrew it over permissions, so we can't ship it.")
    folder = shipped("datasets") / "suite" / suite.partition("-")[0]
    with folder.with_suffix(".csv").open(encoding="utf-8") as index:
        entries = [
            entry for entry in csv.DictReader(index) if "binary" not in suite or entry["classes"] == "2"
        ]
    names = [
        entry["dataset"] for entry in entries if "small" not in suite or int(entry["rows"]) <= SMALL_ROWS
    ]
    if slash:
        chosen = [name for name in names if name.lower() == member]
        if not chosen:
            similar = [name for name in names if member and member in name.lower()]
            similar = similar or difflib.get_close_matches(member, names) or names
            raise UserError(f"suite:{suite} has no dataset {member!r}. Pass one of: {', '.join(similar)}.")
        names = chosen
    read = _read_regression if suite == "regression" else _read_classification
    return {name: partial(read, folder, name) for name in names}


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


def _read_regression(folder: Path, name: str) -> Dataset:
    """The target is the last column, and every other column is kept as a feature."""
    spec = DatasetConfig(target="last", task="regression", header=True)
    table = read_table(folder / f"{name}.csv", spec)
    dataset = assemble(table, name, replace(spec, keep=table.names[:-1]))
    return replace(dataset, title=name, origin="suite:regression")
