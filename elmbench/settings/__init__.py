"""From the files in `conf/` and from Python values to a checked `Config`."""
