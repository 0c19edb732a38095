"""Random numbers that follow from a seed and from names, never from the order of the work or the worker."""

import hashlib
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

LAYER_DRAWS = ("centres", "random layer", "sigmoid layer")


def named_rng(seed: object, *names: object) -> np.random.Generator:
    text = "/".join(map(str, (seed, *names)))
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()[:16], "big"))


@dataclass(frozen=True, eq=False)
class Seeds:
    """Gives a generator for each purpose. Equal names give equal random numbers.

    Each split of a study has its own numbers. A fit to all rows has no `split`, and so a study's refit and an
    estimator with the same seed draw the same layer.
    """

    seed: int | np.random.Generator
    split: tuple[object, ...] = ()

    def __call__(self, *names: object) -> np.random.Generator:
        if self.split:
            return named_rng(self.seed, *self.split, *names)
        generator = np.random.default_rng(deepcopy(self.seed))
        return generator if names[0] in LAYER_DRAWS else generator.spawn(1)[0]
