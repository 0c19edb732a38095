"""`python -m elmbench`, the same as the command."""

import sys

from elmbench.cli import main

sys.exit(main())
