"""Writes a stored example of saved models: `python -m tests.winner.store_example NAME`.

The example of a release is never written again, since it stands for the files that users hold.
"""

import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from elmbench import Model, compare
from elmbench.winner.loading import FOLDER, INDEX, TRUSTED
from tests.samples import messy_table

FEW_UNITS = {"n_hidden": [4], "c": [10], "width": [1]}
TINY = {
    "adaptive_exact": Model(kind="adaptive"),
    "adaptive_on_centres": Model(kind="adaptive", params={"n_hidden": 6}),
    "laplace": Model(penalty="relm", params={"activation": "laplace"}, grid=FEW_UNITS),
    "edrvfl": ("edrvfl", {"n_hidden": [4], "c": [1], "activation": ["relu"], "n_layers": [2]}),
    "nf_rvfl": ("nf_rvfl", FEW_UNITS | {"n_rules": [3]}),
    "robust_rvfl": ("robust_rvfl", FEW_UNITS | {"sigma": [2.0]}),
    "ridge": ("ridge", {"alpha": [1.0]}),
}


def new_rows():
    """Rows with a gap in each column, a new category, and values far below those of the training rows."""
    rows = messy_table(8, seed=1)
    for row, column in enumerate(["joined", "plan", "age", "usage"]):
        rows[column] = rows[column].mask(rows.index == row)
    rows.loc[4, "plan"], rows.loc[5, "usage"] = "gold", -30.0
    return rows


def copy_compressed(source, target):
    with ZipFile(source) as plain, ZipFile(target, "w", ZIP_DEFLATED) as compressed:
        for name in plain.namelist():
            compressed.writestr(name, plain.read(name))


if __name__ == "__main__":
    stored = Path(__file__).parent / "formats" / sys.argv[1]
    stored.mkdir(parents=True)
    table, rows = messy_table(30, seed=0), new_rows()
    table.loc[[3, 11], "usage"], table.loc[7, "plan"] = np.nan, None
    rows.to_csv(stored / "rows.csv", index=False)
    (stored / "types.txt").write_text(
        "".join(f"{name}\n" for name in TRUSTED if name.startswith("elmbench."))
    )
    for target in ("churn", "spend"):
        result = compare(table.drop(columns=["churn", "spend"]), table[target], TINY, cache=False, n_jobs=1)
        folder = stored / target / FOLDER
        folder.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as run:
            result.report(run)
            (folder / INDEX).write_bytes(Path(run, FOLDER, INDEX).read_bytes())
            for path in Path(run, FOLDER).glob("*.skops"):
                copy_compressed(path, folder / path.name)
        fitted = {name: result.estimator(name) for name in TINY}
        expected = {
            name: model.predict_proba(rows)[:, 1] if target == "churn" else model.predict(rows)
            for name, model in fitted.items()
        }
        pd.DataFrame(expected).to_csv(stored / target / "expected.csv", index=False)
