"""The benchmark suites that ship with elmbench. Their columns are known, so nothing about them is guessed."""

import csv
import difflib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.files import shipped

SUITES = ("uci", "uci-small", "regression")
SMALL_ROWS = 1000  # the most rows of a set in `uci-small`


def suite_members(wanted: str) -> dict[str, Callable[[], Dataset]]:
    """A function that reads each dataset of `SUITE` or `SUITE/NAME`, by name. No data is read yet."""
    suite, slash, member = wanted.lower().partition("/")
    if suite not in SUITES:
        raise UserError(f"data=suite:{wanted}: there is no such suite. The suites are: {', '.join(SUITES)}.")
    folder = shipped("datasets") / "suite" / suite.removesuffix("-small")
    with folder.with_suffix(".csv").open(encoding="utf-8") as index:
        sizes = {entry["dataset"]: int(entry["rows"]) for entry in csv.DictReader(index)}
    names = [name for name, rows in sizes.items() if suite != "uci-small" or rows <= SMALL_ROWS]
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
    """The target is the last column, an empty cell is missing, and a column of letters holds categories."""
    cells = np.loadtxt(folder / f"{name}.csv", str, delimiter=",", encoding="utf-8")
    names, columns = cells[0], cells[1:].T
    categorical = tuple(index for index, column in enumerate(columns) if column[0].isalpha())
    values = np.column_stack(
        [
            np.unique(column, return_inverse=True)[1]
            if index in categorical
            else np.where(column == "", "nan", column).astype(float)
            for index, column in enumerate(columns)
        ]
    )
    return Dataset(
        name=name,
        title=name,
        origin="suite:regression",
        features=np.ascontiguousarray(values[:, :-1]),
        labels=values[:, -1].copy(),
        classes=(),
        categorical=categorical,
        target=str(names[-1]),
    )
