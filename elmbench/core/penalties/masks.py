"""The Drop penalty from finitely many sampled masks: the DropELM paper's section 3.1, case 1, and 3.2.

`R = (1/N_T)·Σₜ H̃ₜᵀH̃ₜ` (eq. 23), where `H̃ₜ` holds the entries of `H` that epoch t drops. Every row has its own
mask in every epoch. Under DropConnect so has every class, whose column of `W` then has its own `R`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Matrix, blocks

METHODS = ("dropout", "dropconnect")
COUNT_ABOVE = 100  # masks, from where counting beats multiplying


def output_groups(method: str, n_outputs: int) -> list[slice]:
    """The columns of `W` that share their masks."""
    if method == "dropout":
        return [slice(0, n_outputs)]
    return [slice(output, output + 1) for output in range(n_outputs)]


def draw(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float32]:
    """Uniform numbers. An entry is kept where its number is under p, so one draw serves every p."""
    return rng.random(shape, dtype=np.float32)


def limit_penalty(gram: Matrix, keep: float) -> Matrix:
    """Eq. 25, which the sampled penalty tends to."""
    return (1 - keep) * ((1 - keep) * gram + keep * np.diag(gram.diagonal()))


def sampled_penalties(
    hidden: Matrix, keeps: Sequence[float], n_masks: int, rng: np.random.Generator
) -> list[Matrix]:
    """`R` for each probability of keeping a unit. Masks are drawn row by row, then epoch by epoch."""
    n_hidden = hidden.shape[1]
    totals = [np.zeros((n_hidden, n_hidden)) for _ in keeps]
    for terms in (_counted if n_masks > COUNT_ABOVE else _multiplied)(hidden, keeps, n_masks, rng):
        for total, term in zip(totals, terms, strict=True):
            total += term
    return [total / n_masks for total in totals]


def _multiplied(
    hidden: Matrix, keeps: Sequence[float], n_masks: int, rng: np.random.Generator
) -> Iterator[Iterator[Matrix]]:
    """Stacks all epochs of a block of rows into one product."""
    n_rows, n_hidden = hidden.shape
    for rows in blocks(n_rows, n_masks * n_hidden):
        block = hidden[rows, None, :]
        numbers = draw((len(block), n_masks, n_hidden), rng)
        dropped = ((block * (numbers >= keep)).reshape(-1, n_hidden) for keep in keeps)
        yield (stack.T @ stack for stack in dropped)


def _counted(
    hidden: Matrix, keeps: Sequence[float], n_masks: int, rng: np.random.Generator
) -> Iterator[Iterator[Matrix]]:
    """A row h adds hhᵀ times the number of epochs that drop both units. Such counts are exact in float32."""
    for row in hidden:
        outer = np.outer(row, row)
        for epochs in blocks(n_masks, len(row)):
            numbers = draw((epochs.stop - epochs.start, len(row)), rng)
            masks = ((numbers >= keep).astype(np.float32) for keep in keeps)
            yield (outer * (mask.T @ mask) for mask in masks)
