"""The penalties on the output weights: scatters, neighbour graphs and sampled masks."""

from elmbench.core.penalties.scatters import total_scatter, within_class_scatter

__all__ = ["total_scatter", "within_class_scatter"]
