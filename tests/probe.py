"""A user's penalty that logs its calls and misbehaves on request. `Lab` copies it beside its config."""

import os
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
FREE_CALLS = 2


def scatter(train, r):
    with (HERE / "calls").open("a") as calls:
        print(os.getpid(), file=calls)
    if len((HERE / "calls").read_text().split()) > FREE_CALLS:
        while (HERE / "hold").exists():
            (HERE / f"held-{os.getpid()}").touch()
            time.sleep(0.05)
    if (HERE / "raise").exists() and is_first_fold_seen(train):
        raise ValueError("the probe was asked to raise")
    if (HERE / "exit").exists() and is_first_fold_seen(train):
        sys.exit(0)
    if (HERE / "die").exists() and is_first_fold_seen(train):
        os._exit(9)
    return train.moments.gram / 10


def is_first_fold_seen(train):
    with (HERE / "folds").open("a") as folds:
        print(fold := f"{train.moments.gram.sum():.6f}", file=folds)
    return (HERE / "folds").read_text().split()[0] == fold
