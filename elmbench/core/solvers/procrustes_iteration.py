"""The OELM paper's method: balanced Procrustes steps [W, W⊥] ← polar(Hᵀ[Y, H·W⊥]), from the identity."""

from time import perf_counter

import numpy as np

from elmbench.core.solvers.procrustes import TOLERANCE, OrthogonalFit, Stop, polar, solve_spectrum
from elmbench.core.solvers.procrustes_spectrum import Spectrum


def iterate_spectrum(
    spectrum: Spectrum, max_steps: int, max_seconds: float = np.inf, tolerance: float = TOLERANCE
) -> OrthogonalFit:
    """Steps until the gap is under `tolerance`, or a limit is reached.

    The iteration has no bound of its own, so its gap uses the certified solver's, found outside `elapsed`.
    A step determines only the part of [W, W⊥] in the row space of H, and reads no other. Working there gives
    the same losses from an SVD of rank × L in place of L × L.
    """
    certified = solve_spectrum(spectrum)
    n_classes = spectrum.cross.shape[1]
    scale = spectrum.target_norm or 1.0

    began = perf_counter()
    rotation = spectrum.lift(np.eye(len(spectrum.values))).T
    losses, elapsed = [], []
    stopped: Stop | None = None
    while stopped is None:
        rotation = polar(np.hstack([spectrum.cross, spectrum.values[:, None] * rotation[:, n_classes:]]))
        losses.append(max(spectrum.loss(rotation[:, :n_classes]), 0.0))
        elapsed.append(perf_counter() - began)
        gap = max((losses[-1] - certified.loss) / scale + certified.gap, 0.0)
        if gap <= tolerance:
            stopped = "optimal"
        elif len(losses) >= max_steps:
            stopped = "step limit"
        elif elapsed[-1] >= max_seconds:
            stopped = "time limit"
    weights = spectrum.lift(rotation[:, :n_classes])
    return OrthogonalFit(weights, gap, np.array(losses), np.array(elapsed), stopped, spectrum)
