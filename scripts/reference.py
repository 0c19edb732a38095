"""Rewrite the stored numbers in results/ from fresh runs. A run that lacks a dataset or a fold replaces nothing."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elmbench.analysis.results import FILE_NAME, load_results
from elmbench.cli.compose import compose_config
from elmbench.data.load import load_datasets

ROOT = Path(__file__).resolve().parent.parent
KEPT = (FILE_NAME, "summary.csv", "provenance.json", "tables")  # `elmbench report` redraws the rest
README_FIGURES = {"fair": "ranks.png"}


def require_data(experiment: str, data_dir: Path) -> None:
    config = compose_config([f"experiment={experiment}"])
    config.data_dir = str(data_dir)
    _, missing = load_datasets(config, required=False)
    stored = ROOT / "results" / experiment
    if (stored / FILE_NAME).exists():
        cases = load_results(stored).cases.values()
        for name in missing.keys() & {case.dataset for case in cases if not case.unavailable}:
            sys.exit(f"error: results/{experiment} holds {name}, which would be lost. {missing[name]}")


def rewrite(experiment: str, data_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # The data lies at the default place, so that the stored command names no path.
        Path(scratch, "data").symlink_to(data_dir)
        command = [
            sys.executable,
            "-m",
            "elmbench",
            f"experiment={experiment}",
            "cache=false",
            "output_dir=run",
        ]
        if subprocess.run(command, cwd=scratch, check=False).returncode:
            sys.exit(f"error: experiment={experiment} failed, so results/{experiment} is unchanged.")
        run, stored = Path(scratch, "run"), ROOT / "results" / experiment
        shutil.rmtree(stored / "tables", ignore_errors=True)
        stored.mkdir(exist_ok=True)
        for name in KEPT:
            shutil.move(run / name, stored / name)
        if experiment in README_FIGURES:
            shutil.move(run / "figures" / README_FIGURES[experiment], stored / README_FIGURES[experiment])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+")
    parser.add_argument("--data-dir", type=Path, default=Path("data"))
    arguments = parser.parse_args()
    data_dir = arguments.data_dir.expanduser().resolve()
    for experiment in arguments.experiments:
        require_data(experiment, data_dir)
    for experiment in arguments.experiments:
        rewrite(experiment, data_dir)


if __name__ == "__main__":
    main()
