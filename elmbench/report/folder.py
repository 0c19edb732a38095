"""Writing tables and figures without destroying what a user has edited."""

import hashlib
import json
from pathlib import Path

from elmbench.files import write_atomically
from elmbench.report.wording import listed

HASHES = ".elmbench-files.json"  # of each file as we last wrote it


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_hashes(folder: Path) -> dict[str, str]:
    try:
        return json.loads((folder / HASHES).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def write_unless_edited(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Write `files`, by path inside `folder`. Returns lines that name the edited and the outdated files.

    A file that is not as we last wrote it stays, and the new version goes beside it: `scores.new.tex`.
    """
    hashes, kept = _read_hashes(folder), {}
    for name, content in files.items():
        free, fresh = name, _hash(content)
        while (folder / free).exists() and _hash((folder / free).read_bytes()) not in (
            hashes.get(free),
            fresh,
        ):
            free = kept[name] = ".new.".join(free.rsplit(".", 1))
        write_atomically(folder / free, content)
        hashes[free] = fresh
    write_atomically(folder / HASHES, json.dumps(hashes, indent=0).encode())
    lines = []
    if kept:
        lines.append(
            f"Not replaced, since you may have edited it: {listed(list(kept))}. This run's version is beside it: "
            f"{listed(list(kept.values()))}. Delete your file to have it written again."
        )
    older = [
        name for name in hashes if name not in files and ".new." not in name and (folder / name).exists()
    ]
    if stems := sorted({name.rpartition(".")[0] for name in older}):
        lines.append(f"Left from an earlier run, and no part of this one: {listed(stems)}.")
    return lines
