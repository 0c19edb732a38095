"""Writing tables and figures without destroying what a user has edited."""

import hashlib
from pathlib import Path

from elmbench.files import WrittenFiles, apostrophe_notes, write_atomically
from elmbench.report.wording import listed

HASHES = ".elmbench-files.json"  # of each file as we last wrote it


def write_unless_edited(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Writes `files`, by path inside `folder`, and returns lines that name the edited and the outdated files.

    A file that is not as we last wrote it stays, and the new version goes beside it: `scores.new.tex`.
    """
    written, kept, lines, done = WrittenFiles(folder / HASHES), {}, [], []
    try:
        for name, content in files.items():
            free, fresh = name, hashlib.sha256(content).hexdigest()
            while (folder / free).exists() and not (written.is_unedited(free) or written.holds(free, fresh)):
                free = kept[name] = ".new.".join(free.rsplit(".", 1))
            write_atomically(folder / free, content)
            done.append(free)
            lines += apostrophe_notes(free, content.decode()) if name.endswith(".csv") else []
    finally:  # the files before one that can't be written are ours too
        written.add(*done)
    if kept:
        lines.append(
            f"Not replaced, since you may have edited it: {listed(list(kept))}. This run's version is beside it: "
            f"{listed(list(kept.values()))}. Delete your file to have it written again."
        )
    older = [name for name in written.hashes.keys() - files if (folder / name).exists()]
    if stems := sorted({name.rpartition(".")[0] for name in older if ".new." not in name}):
        lines.append(f"Left from an earlier run, and no part of this one: {listed(stems)}.")
    return lines
