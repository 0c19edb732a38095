"""Install elmbench into a clean environment, and use it from an empty folder.

python scripts/check_install.py                 # from a built wheel
python scripts/check_install.py sdist git       # from an sdist, and from this clone's last commit

After a few uses of its own, the wheel runs every example of the manual: see run_examples.py.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from run_examples import PAGES, ROOT, Shell, run_pages, write_sample_files

SOURCES = ("wheel", "sdist", "git")
PAPER = ["experiment=dropelm_uci", "dataset=[iris,heart]", "cv.repeats=1"]
COMPARE = """
import pandas, elmbench
table = pandas.read_csv("my.csv")
result = elmbench.compare(table, "diagnosis", models=["relm", "ridge"])
assert len(result.best_estimator.predict(table)) == len(table)
"""


def install(source: str, python: str, scratch: Path) -> Path:
    """Returns the folder of the new environment's programs."""

    def run(*command: object) -> None:
        subprocess.run([str(word) for word in command], cwd=scratch, check=True)

    requirement = f"git+{ROOT.as_uri()}"
    if source != "git":
        run(sys.executable, "-m", "build", f"--{source}", "--outdir", scratch / "dist", ROOT)
        requirement = str(next((scratch / "dist").iterdir()))
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(python, "-m", "venv", scratch / "env")
    run(programs / "python", "-m", "pip", "install", "--quiet", requirement)
    return programs


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def faults(shell: Shell) -> list[str]:
    """What the installed package fails to do, of all that needs a shipped file."""
    folder, found = shell.folder, []
    shell.run("elmbench", *PAPER)
    found += [f"a stray {path.name}" for path in folder.iterdir() if path.name != "outputs"]
    [output] = (folder / "outputs").iterdir()
    expected = ("report.html", "figures/*.pdf", "figures/*.png", "tables/*.tex", "tables/*published*")
    found += [f"no {pattern}" for pattern in expected if not any(output.glob(pattern))]
    if [row["status"] for row in read_rows(output / "summary.csv")] != ["ok"] * 2 * 12:
        found.append("not twelve scores on each of the paper's datasets")

    for experiment, suite in (
        ("field", "uci/glass"),
        ("field", "regression"),
        ("imbalanced", "uci-imbalanced/zoo"),
    ):
        words = [f"experiment={experiment}", f"data=suite:{suite}", "model=[bls,rvfl]"]
        shell.run("elmbench", *words, f"output_dir={suite}")
        if {row["stored"] for row in read_rows(folder / suite / "summary.csv")} != {"True"}:
            found.append(f"no stored baselines for suite:{suite}")

    write_sample_files(folder)
    shell.run("elmbench", "experiment=choose", "data=my.csv", "target=diagnosis", "output_dir=run")
    shell.run("elmbench", "predict", "run", "new.csv", "output=predictions.csv")
    predictions = [row["prediction"] for row in read_rows(folder / "predictions.csv")]
    if len(predictions) != len(read_rows(folder / "new.csv")) or not all(predictions):
        found.append("not a prediction for each new row")
    shell.run("python", "-c", COMPARE)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default="wheel", choices=SOURCES)
    parser.add_argument("--python", default=sys.executable, help="the interpreter of the clean environment")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # only the installed package may be found
    for source in [arguments.sources] if isinstance(arguments.sources, str) else arguments.sources:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            programs = install(source, arguments.python, scratch)
            if found := faults(Shell(programs, scratch / "empty", scratch / "home")):
                sys.exit(f"Installed from the {source}, elmbench left {', '.join(found)}.")
            print(f"Installed from the {source}, elmbench ran its studies, predicted and compared.")
            if source == "wheel" and not run_pages(PAGES, programs):
                sys.exit("Some examples of the manual failed.")


if __name__ == "__main__":
    main()
