"""Faults that the user can mend."""


class UserError(Exception):
    """Bad input. The message is one line: the place, the value and the remedy."""


class Unavailable(UserError):
    """A dataset can't be had here. The message says how to supply it."""
