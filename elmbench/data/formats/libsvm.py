"""LIBSVM and SVMlight files: a label, then `index:value` for each feature that is not zero."""

import io
import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from elmbench.data.formats.streams import Request, line_chunks
from elmbench.data.table import Table, check_size
from elmbench.errors import UserError

_LINE = re.compile(r"[^\s:]+(\s+(qid|\d+):[-+\w.]+)*\s*(#.*)?")
_TIMES = re.compile(r"\S+(\s+[0-2]?\d:[0-5]\d)+")


def is_libsvm(lines: list[str]) -> bool:
    rows = [line for line in lines if ":" in line]
    n_fitting = sum(bool(_LINE.fullmatch(row)) for row in rows)
    if 2 * n_fitting <= len(rows) or not _LINE.fullmatch(lines[0]):
        return False
    # Pairs such as 1:14 could be times of day, but then an hour has a leading zero or the label is a word.
    could_be_times = all(map(_TIMES.fullmatch, rows))
    return not (could_be_times and any(re.search(r"^[^\W\d]|\s0\d:", line) for line in lines))


def read_libsvm(text: TextIO, request: Request) -> Iterator[Table]:
    """The feature with index 7 is named `feature7`, so files of different widths agree."""
    from sklearn.datasets import load_svmlight_file

    like, done = request.like, 0
    for lines in line_chunks(text, request.chunk_rows(len(like.names) if like else 100)):
        parts = [part for line in lines if (part := line.partition("#")[0].split(None, 1))]
        if not parts:
            continue
        labels = [part[0] for part in parts]  # they stay text, which the parser doesn't take
        try:
            if odd := [label for label in labels if "," in label or ":" in label]:
                raise ValueError(f"{odd[0]!r} is not one label")
            pairs = "\n".join(" ".join(["0", *part[1:]]) for part in parts)
            features, _ = load_svmlight_file(io.BytesIO(pairs.encode()), zero_based=True)
        except ValueError as error:
            raise UserError(
                f"{request.place} is not valid LIBSVM ({error}). Each line needs one label, "
                "then index:value pairs in rising order."
            ) from None
        if like and all(re.fullmatch(r"feature\d+", name) for name in like.names[:-1]):
            indices = np.array([int(name.removeprefix("feature")) for name in like.names[:-1]])
        else:
            check_size(request.place, *features.shape)
            indices = np.arange(0 if (features.indices == 0).any() else 1, features.shape[1])
        check_size(request.place, len(labels), len(indices))
        features.resize(len(labels), indices.max(initial=0) + 1)
        names = [*(f"feature{index}" for index in indices), "target"]
        columns = [*features[:, indices].T.toarray(), [label.removeprefix("+") for label in labels]]
        rows = range(done + 1, done + len(labels) + 1)
        done += len(labels)
        yield Table(request.place, names, columns, rows, decimal=".", target="target", format="LIBSVM")
