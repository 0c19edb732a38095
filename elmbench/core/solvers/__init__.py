"""The ways to solve for the output weights, at one grid point or at many."""
