"""A study from its settings to its output folder, for the command and for `compare`."""
