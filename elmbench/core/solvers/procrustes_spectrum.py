"""The loss ‖HW − Y‖² in the row space of H, where G = HᵀH is diagonal.

With G = V·diag(g)·Vᵀ, b = VᵀHᵀY and w = VᵀW, the loss is ‖Y‖² − 2·Σ bᵢⱼwᵢⱼ + Σ gᵢwᵢⱼ². The rest of W lies in
the null space of H and changes nothing on the training rows.
"""

from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix, Vector


@dataclass(frozen=True, eq=False)
class Spectrum:
    values: Vector  # g: positive, ascending
    cross: Matrix  # b, shape (rank, n_classes)
    target_norm: float  # ‖Y‖²
    factors: tuple[Matrix, ...]  # their product is V, which is dear to form for a wide layer

    @property
    def n_hidden(self) -> int:
        return len(self.factors[0])

    @property
    def nullity(self) -> int:
        return self.n_hidden - len(self.values)

    def loss(self, reduced: Matrix) -> float:
        return self.target_norm + quadratic(self.values, self.cross, reduced)

    def lift(self, reduced: Matrix) -> Matrix:
        """V·w."""
        for factor in reversed(self.factors):
            reduced = factor @ reduced
        return reduced

    def reduce(self, weights: Matrix) -> Matrix:
        """VᵀW."""
        for factor in self.factors:
            weights = factor.T @ weights
        return weights


def quadratic(values: Vector, cross: Matrix, reduced: Matrix) -> float:
    """The part of the loss that depends on the weights."""
    return float(np.vdot(reduced, values[:, None] * reduced - 2 * cross))


def check_layer_size(n_hidden: int, n_classes: int) -> None:
    if n_hidden < n_classes:
        raise ValueError(
            f"OELM needs a hidden unit for each class to make its weights orthonormal, but has {n_hidden} "
            f"for {n_classes} classes. Set n_hidden to {n_classes} or more."
        )


def gram_spectrum(gram: Matrix, cross: Matrix, target_norm: float) -> Spectrum:
    """From G, B = HᵀY and ‖Y‖², which add up over blocks of rows. Reads the upper triangle of G."""
    check_layer_size(*cross.shape)
    values, vectors = _positive_eigenpairs(gram)
    return Spectrum(values, vectors.T @ cross, float(target_norm), (vectors,))


def layer_spectrum(hidden: Matrix, targets: Matrix) -> Spectrum:
    """From H and Y, through the smaller of HHᵀ and HᵀH."""
    check_layer_size(hidden.shape[1], targets.shape[1])
    target_norm = float(np.vdot(targets, targets))
    if hidden.shape[0] >= hidden.shape[1]:
        return gram_spectrum(hidden.T @ hidden, hidden.T @ targets, target_norm)
    values, left = _positive_eigenpairs(hidden @ hidden.T)
    singular = np.sqrt(values)
    return Spectrum(values, singular[:, None] * (left.T @ targets), target_norm, (hidden.T, left / singular))


def _positive_eigenpairs(matrix: Matrix) -> tuple[Vector, Matrix]:
    """Leaves out the eigenvalues that rounding alone could have made."""
    values, vectors = np.linalg.eigh(matrix, UPLO="U")
    noise = 4 * np.sqrt(len(values)) * np.finfo(float).eps * values[-1]
    first = np.searchsorted(values, noise, side="right")
    return values[first:], vectors[:, first:]
