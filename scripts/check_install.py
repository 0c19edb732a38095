"""Install elmbench into a clean environment and run a small study from an empty folder.

python scripts/check_install.py              # from a built wheel
python scripts/check_install.py sdist git    # from an sdist, and from this clone's last commit
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ("wheel", "sdist", "git")
STUDY = ["experiment=dropelm_uci", "dataset=[iris,heart]", "cv.repeats=1", "offline=true"]
N_ROWS = 2 * 12


def run(*command: object, cwd: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([str(word) for word in command], cwd=cwd, env=environment, check=True)


def requirement(source: str, scratch: Path) -> str:
    """What to hand to pip."""
    if source == "git":
        return f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "build", f"--{source}", "--outdir", scratch / "dist", ROOT, cwd=scratch)
    return str(next((scratch / "dist").iterdir()))


def faults(output: Path) -> list[str]:
    """What a finished study lacks."""
    with (output / "summary.csv").open(encoding="utf-8-sig") as file:
        scored = [row for row in csv.DictReader(file) if row["best_on_test"]]
    expected = ("report.html", "figures/*.pdf", "figures/*.png", "tables/*.tex", "tables/*published*")
    missing = [f"no {pattern}" for pattern in expected if not any(output.glob(pattern))]
    return missing + ([] if len(scored) == N_ROWS else [f"{len(scored)} scores instead of {N_ROWS}"])


def check(source: str, python: str, scratch: Path) -> list[str]:
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(python, "-m", "venv", scratch / "env", cwd=scratch)
    install = [programs / "python", "-m", "pip", "install", "--quiet", "--no-compile"]
    run(*install, requirement(source, scratch), cwd=scratch)
    empty = scratch / "empty"
    empty.mkdir()
    run(programs / "elmbench", *STUDY, f"cache_dir={scratch / 'cache'}", cwd=empty)
    [output] = (empty / "outputs").iterdir()
    return faults(output) + [f"a stray {path.name}" for path in empty.iterdir() if path.name != "outputs"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*", default="wheel", choices=SOURCES)
    parser.add_argument("--python", default=sys.executable, help="the interpreter of the clean environment")
    arguments = parser.parse_args()
    for source in [arguments.sources] if isinstance(arguments.sources, str) else arguments.sources:
        with tempfile.TemporaryDirectory() as scratch:
            if found := check(source, arguments.python, Path(scratch)):
                sys.exit(f"Installed from the {source}, the study left {', '.join(found)}.")
        print(f"Installed from the {source}, elmbench ran its study to the report.")


if __name__ == "__main__":
    main()
