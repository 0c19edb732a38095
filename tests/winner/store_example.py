"""Writes the stored example of a new format of saved models: `python -m tests.winner.store_example`.

The example of a released format is never written again, since it stands for the files that users hold.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from elmbench import compare
from elmbench.winner.loading import FOLDER, FORMAT
from tests.samples import messy_table

TINY = {
    "relm": {"n_hidden": [8], "c": [10], "width": [1]},
    "kernel_elm": {"c": [10], "width": [1]},
    "rvfl": {"n_hidden": [4], "c": [1], "activation": ["tanh"]},
    "edrvfl": {"n_hidden": [4], "c": [1], "activation": ["relu"], "n_layers": [2]},
}

if __name__ == "__main__":
    stored = Path(__file__).parent / "formats" / str(FORMAT)
    stored.mkdir(parents=True)
    table, rows = messy_table(30, seed=0), messy_table(5, seed=1)
    rows.to_csv(stored / "rows.csv", index=False)
    for target in ("churn", "spend"):
        models = {name: (name, grid) for name, grid in TINY.items()}
        result = compare(table.drop(columns=["churn", "spend"]), table[target], models, cache=False, n_jobs=1)
        with tempfile.TemporaryDirectory() as run:
            result.report(run)
            shutil.copytree(Path(run) / FOLDER, stored / target / FOLDER)
        fitted = {name: result.estimator(name) for name in TINY}
        expected = {
            name: model.predict_proba(rows)[:, 1] if target == "churn" else model.predict(rows)
            for name, model in fitted.items()
        }
        pd.DataFrame(expected).to_csv(stored / target / "expected.csv", index=False)
