"""A benchmark suite and library for Extreme Learning Machines."""
