"""LIBSVM and SVMlight files: a label, then `index:value` for each feature that is not zero."""

import io
import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from elmbench.data.formats.streams import Request, line_chunks
from elmbench.data.table import Table, check_size
from elmbench.errors import UserError

_LINE = re.compile(r"[-+]?[\d.][-+\d.,eE]*(\s+(qid|\d+):[-+\w.]+)*\s*(#.*)?")
_TIME = re.compile(r"\s0\d:\d\d\b")  # no index has a leading zero


def is_libsvm(lines: list[str]) -> bool:
    rows = [line for line in lines if ":" in line and _LINE.fullmatch(line)]
    empty = sum(":" not in line and len(line.split()) == 1 for line in lines)
    return 2 * len(rows) > len(lines) - empty and not any(map(_TIME.search, rows))


def read_libsvm(text: TextIO, request: Request) -> Iterator[Table]:
    """The feature with index 7 is named `feature7`, so files of different widths agree."""
    from sklearn.datasets import load_svmlight_file

    like, done = request.like, 0
    for lines in line_chunks(text, request.chunk_rows(len(like.names) if like else 100)):
        try:
            features, labels = load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True)
        except ValueError as error:
            raise UserError(
                f"{request.place} is not valid LIBSVM ({error}). Each line needs one number as its label, "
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
        columns = [*features[:, indices].T.toarray(), labels]
        rows = range(done + 1, done + len(labels) + 1)
        done += len(labels)
        yield Table(request.place, names, columns, rows, target="target", format="LIBSVM")
