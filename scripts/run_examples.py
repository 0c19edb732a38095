"""Run the examples of the manual, each page in an empty folder of its own.

python scripts/run_examples.py [--figures] [--pretrained] [PAGE ...]

A page's blocks run in order. In an `sh` block, the lines that start with `elmbench` or `python` run. Its
`python` blocks run as one session, and its `pycon` blocks as a doctest. A block whose first line is a comment
with a file's name is saved as that file. After the line `<!-- slow -->`, a block's settings and syntax are
checked, and nothing is fitted. So are all blocks of a page with the line `<!-- needs the extra pretrained -->`,
unless `--pretrained` is given.
Each folder starts with the made-up tables my.csv, train.csv, test.csv, new.csv and sales.csv.

A picture that NAME.md shows as `NAME/FILE.png` must be drawn by its examples, and `--figures` stores it there.
"""

import argparse
import csv
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(<!-- slow -->\s*)?^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")
NEEDS_EXTRA = "<!-- needs the extra pretrained -->"
SUBCOMMANDS = ("predict", "report", "check")


@dataclass(frozen=True)
class Shell:
    """Runs an environment's programs offline, with a home folder of their own."""

    programs: Path
    folder: Path
    home: Path

    def run(self, program: str, *words: str) -> None:
        for path in (self.folder, self.home):
            path.mkdir(exist_ok=True)
        environment = os.environ | {"ELMBENCH_OFFLINE": "1", "MPLBACKEND": "agg"}
        environment |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        command = [str(self.programs / program), *words]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{shlex.join([program, *words])}\n{(done.stderr or done.stdout)[-2000:]}")


def write_sample_files(folder: Path) -> None:
    rng = random.Random(0)

    def patient(number: int) -> dict[str, object]:
        age, weight, smokes = rng.randrange(20, 80), round(rng.gauss(75, 12), 1), rng.random() < 0.3
        risk = (age - 50) / 15 + (weight - 75) / 15 + smokes + rng.gauss(0, 0.8)
        return {
            "patient_id": f"P{number:04}",
            "visit": date(2023, 1, 1) + timedelta(rng.randrange(700)),
            "age": age,
            "weight": "" if rng.random() < 0.05 else weight,
            "smoker": "yes" if smokes else "no",
            "site": rng.choice(["north", "south", "east"]),
            "diagnosis": "ill" if risk > 0.5 else "well",
        }

    def sale(day: int) -> dict[str, object]:
        price, store = round(rng.uniform(2, 6), 2), rng.choice(["centre", "station", "mall"])
        units = round(200 - 20 * price + 30 * (store == "mall") + rng.gauss(0, 10))
        return {"date": date(2023, 1, 1) + timedelta(day), "price": price, "store": store, "units": units}

    patients = [patient(number) for number in range(220)]
    unlabelled = [{key: row[key] for key in row if key != "diagnosis"} for row in patients[200:]]
    tables = {"my": patients[:200], "train": patients[:150], "test": patients[150:200], "new": unlabelled}
    for name, rows in (tables | {"sales": [sale(day) for day in range(200)]}).items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def run_page(page: Path, shell: Shell, has_extra: bool) -> None:
    """Python runs last, as one script, so it may use what the page's commands wrote."""
    script, has_transcripts = [], False
    text = page.read_text(encoding="utf-8")
    for mark, language, indented in BLOCK.findall(text):
        block, slow = textwrap.dedent(indented), bool(mark) or (NEEDS_EXTRA in text and not has_extra)
        if named := FILE_NAME.match(block):
            path = shell.folder / named[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block[named.end() :], encoding="utf-8")
        elif language == "python":
            compile(block, page.name, "exec")
            script += [] if slow else [block]
        elif language == "pycon":
            has_transcripts |= not slow
        elif language == "sh":
            for line in block.splitlines():
                run_line(shlex.split(line), slow, shell)
    if script:
        (shell.folder / "page_examples.py").write_text("\n".join(script), encoding="utf-8")
        shell.run("python", "page_examples.py")
    if has_transcripts:
        shell.run("python", "-m", "doctest", str(page.resolve()))


def run_line(words: list[str], is_slow: bool, shell: Shell) -> None:
    if not words or words[0] not in ("elmbench", "python"):
        return
    if not is_slow:
        shell.run(*words)
    elif words[0] == "elmbench" and words[1] not in SUBCOMMANDS:
        # The launcher for SLURM is an extra, which a plain install lacks.
        shell.run(*(word for word in words if not re.match(r"hydra[./]launcher", word)), "--cfg", "job")


def drawn_figures(page: Path, folder: Path) -> list[Path]:
    """Returns the files, among those that the page's examples wrote, that it shows from its own folder."""
    names = re.findall(rf"\]\({page.stem}/([\w.-]+\.png)\)", page.read_text(encoding="utf-8"))
    drawn = {path.name: path for path in folder.rglob("*.png")}
    if missing := set(names) - set(drawn):
        raise RuntimeError(f"nothing drew {', '.join(missing)}. There are: {', '.join(drawn)}.")
    return [drawn[name] for name in names]


def run_pages(
    pages: list[Path], programs: Path, stores_figures: bool = False, has_extra: bool = False
) -> bool:
    """Print what becomes of each page, and return whether all of them ran."""

    def attempt(page: Path) -> bool:
        started, folder = time.monotonic(), Path(tempfile.mkdtemp(dir=scratch))
        write_sample_files(folder)
        try:
            run_page(page, Shell(programs, folder, Path(scratch, "shared home")), has_extra)
            figures = drawn_figures(page, folder)
        except (RuntimeError, SyntaxError) as error:
            print(f"{page.name} failed: {error}", flush=True)
            return False
        for figure in figures if stores_figures else []:
            page.with_suffix("").mkdir(exist_ok=True)
            shutil.copy(figure, page.with_suffix(""))
        print(f"{page.name} ran in {time.monotonic() - started:.0f} s.", flush=True)
        return True

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as threads:
        return all(list(threads.map(attempt, pages)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES)
    parser.add_argument("--figures", action="store_true", help="store the figures that the pages show")
    parser.add_argument("--pretrained", action="store_true", help="run the pages that download a network")
    arguments = parser.parse_args()
    sys.exit(
        not run_pages(arguments.pages, Path(sys.executable).parent, arguments.figures, arguments.pretrained)
    )
