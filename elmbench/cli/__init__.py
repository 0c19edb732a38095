"""The command: overrides in, progress and exit status out."""
