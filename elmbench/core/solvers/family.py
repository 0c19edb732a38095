"""One sweep for RELM, MVELM and MCVELM, with or without Drop, and for DropELM.

The total and within-class scatters are `G − M·K·Mᵀ`, with `M` the class sums. By Woodbury's identity, all four
variants then follow from solutions of the RELM kind. With `B = M·Q`, and up to a positive factor:

    Z = (G + α·D + β·I)⁻¹ M        W' = Z (I − pull·K·MᵀZ)⁻¹ Q

    elm: (α, β, pull) = (a, 0, 0)      relm: (a, b, 0)      mvelm, mcvelm: (a, b·r, b) / (1 + b)
"""

from collections.abc import Iterator, Sequence

import numpy as np

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.penalties.scatters import total_pooling, within_class_pooling
from elmbench.core.solvers.nested import dual_outputs
from elmbench.core.solvers.sweep import sweep
from elmbench.core.solvers.system import RIDGES, Points, System
from elmbench.core.summary import Factor
from elmbench.core.training import Moments, contrasts

POOLINGS = {"mvelm": total_pooling, "mcvelm": within_class_pooling}
FAMILY = (*RIDGES, *POOLINGS)

Member = tuple[str, float | None]  # a variant, and its `r` if it has one


def family_outputs(
    moments: Moments,
    test_hidden: Matrix,
    points: Points,
    ridges: Sequence[float],
    strategy: str = "auto",
    wide: Factor | None = None,
) -> Iterator[tuple[Member, Indices, Matrix]]:
    """Like `sweep` on the class contrasts, for every member. `elm` gets only the points with `a > 0`.

    `wide` has the weighted rows where they are fewer than the columns, and the systems are then N×N.
    """
    a, b = points.a, points.b
    n_classes = len(moments.class_weights)
    targets = contrasts(n_classes)
    poolings = np.stack([pooling(moments) for pooling in POOLINGS.values()])

    # DropELM depends on λ/c and p alone, so many of its points are the same.
    dropping = np.flatnonzero(a > 0)
    _, distinct, copies = np.unique(np.log(a[dropping]).round(11), return_index=True, return_inverse=True)
    alone = a[dropping[distinct]]
    # One sweep takes the (α, β, pull) of DropELM, then of RELM, then of MVELM and MCVELM at each `r`.
    groups = [(alone, 0 * alone, 0 * alone), (a, b, 0 * b)]
    groups += [(a / (1 + b), b * r / (1 + b), b / (1 + b)) for r in ridges]
    alpha, beta, pull = np.hstack(groups)
    counts = [len(group[0]) for group in groups]
    group_of = np.repeat(np.arange(len(groups)), counts)
    position = np.concatenate([np.arange(count) for count in counts])

    def mixings(rows: Indices, explained: Matrix) -> tuple[Matrix, Matrix]:
        """`(I − pull·K·MᵀZ)⁻¹ Q` for both poolings. The residual of `W'` is that of `Z` times this."""
        mixed = np.tile(targets, (len(poolings), len(rows), 1, 1))
        pulled = pull[rows] > 0
        pooled = poolings[:, None] @ explained[pulled]
        matrices = np.eye(n_classes) - pull[rows][pulled, None, None] * pooled
        mixed[:, pulled] = np.linalg.solve(matrices, targets[None, None])
        return mixed, targets

    # The first rows of `to_read` give `MᵀZ`, and the others give the test rows' outputs.
    to_read = np.vstack([moments.class_sums.T, test_hidden])
    if wide is None:
        system = System(moments.gram, None, 1.0)
        solved = sweep(system, moments.class_sums, to_read, alpha, beta, strategy, mixings)
    else:
        sizes = np.array([len(moments.gram)])
        solved = dual_outputs(wide.hidden, wide.targets, to_read, alpha, beta, sizes, strategy)
    for rows, outputs in solved:
        for group in np.unique(group_of[rows]):
            chosen = group_of[rows] == group
            where, part = position[rows[chosen]], outputs[chosen]
            explained, tested = part[:, :, :n_classes].mT, part[:, :, n_classes:]
            if group >= 2:
                for variant, mixing in zip(POOLINGS, mixings(rows[chosen], explained)[0], strict=True):
                    yield (variant, ridges[group - 2]), where, mixing.mT @ tested
            elif group == 1:
                yield ("relm", None), where, tested[:, 1:] - tested[:, :1]
            else:  # each distinct point of DropELM answers for all the points that equal it
                same, source = np.nonzero(copies[:, None] == where)
                yield ("elm", None), dropping[same], (tested[:, 1:] - tested[:, :1])[source]
