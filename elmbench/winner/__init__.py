"""A study's models as objects: refitted on all rows, saved, loaded again and applied to new rows."""

from elmbench.data.reading import read_dataset
from elmbench.winner.loading import load_model
from elmbench.winner.pipeline import TableEncoder
from elmbench.winner.refitting import refit

__all__ = ["TableEncoder", "load_model", "read_dataset", "refit"]
