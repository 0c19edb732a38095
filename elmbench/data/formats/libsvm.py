"""LIBSVM and SVMlight files: a label, then `index:value` for each feature that is not zero."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from elmbench.data.table import Request, Table, check_size, in_chunks
from elmbench.errors import UserError

_LINE = re.compile(r"[^\s:]+(\s+(qid|\d+):[-+\w.]+)*")
_TIMES = re.compile(r"\S+(\s+[0-2]?\d:[0-5]\d)+")


def is_libsvm(head: list[str]) -> bool:
    lines = [line for whole in head if (line := whole.partition("#")[0].strip())]
    rows = [line for line in lines if ":" in line]
    if 2 * sum(bool(_LINE.fullmatch(row)) for row in rows) <= len(rows) or not _LINE.fullmatch(lines[0]):
        return False
    # Pairs such as 1:14 could be times of day, but then an hour has a leading zero or the label is a word.
    could_be_times = all(map(_TIMES.fullmatch, rows))
    return not (could_be_times and any(re.search(r"^[^\W\d]|\s0\d:", line) for line in lines))


def read_libsvm(lines: Iterator[str], request: Request) -> Iterator[Table]:
    """The feature with index 7 is named `feature7`, so files of different widths agree."""
    like = request.like
    split = (line.partition("#")[0].split(None, 1) for line in lines)
    rows = ((number, parts) for number, parts in enumerate(split, 1) if parts)
    # The width of a training file is known only at its end.
    for chunk in map(dict, in_chunks(rows, len(like.names)) if like else [list(rows)]):
        labels, features = _parsed(list(chunk.values()))
        if like and all(re.fullmatch(r"feature\d+", name) for name in like.names[:-1]):
            indices = np.array([int(name.removeprefix("feature")) for name in like.names[:-1]])
        else:
            check_size(*features.shape)
            indices = np.arange(0 if (features.indices == 0).any() else 1, features.shape[1])
        features.resize(len(labels), indices.max(initial=0) + 1)
        frame = pd.DataFrame(features[:, indices].toarray(), list(chunk), indices).add_prefix("feature")
        yield Table(frame.assign(target=labels), "LIBSVM", target="target")


def _parsed(rows: list[list[str]]) -> tuple[list[str], Any]:
    """Returns the labels as text, and the features as a sparse matrix. Each row is a label, then its pairs."""
    from sklearn.datasets import load_svmlight_file

    labels = [label for label, *_ in rows]
    try:
        if odd := [label for label in labels if "," in label or ":" in label]:
            raise ValueError(f"{odd[0]!r} is not one label")
        # The parser takes no word as a label.
        lines = "\n".join(" ".join(["0", *pairs]) for _, *pairs in rows)
        return labels, load_svmlight_file(io.BytesIO(lines.encode()), zero_based=True)[0]
    except ValueError as error:
        raise UserError(f"it is not valid LIBSVM, with one label and rising indices ({error}).") from None
