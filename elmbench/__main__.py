"""`python -m elmbench`, the same as the command."""

import sys
from pathlib import Path

# Python puts the current folder first on the path, and the command doesn't: that folder may be a received run's.
if not sys.flags.safe_path and sys.path[0] == str(Path.cwd()) != str(Path(__file__).parents[1]):
    del sys.path[0]

from elmbench.cli import main

sys.exit(main())
