"""Random numbers that follow from names, never from order or worker."""

import hashlib

import numpy as np


def named_rng(seed: int, *names: object) -> np.random.Generator:
    text = "/".join(map(str, (seed, *names)))
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()[:16], "big"))
