"""The command: overrides in, progress and exit status out."""

import signal
import sys

from elmbench.cli.messages import FAULTS, print_error

INTERRUPTED = 130


def main() -> int:
    """Run the command line. The status is 0 only if everything asked for was done."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # joblib stops its workers on KeyboardInterrupt
    try:
        from elmbench.cli.arguments import dispatch  # here, so that Ctrl-C during the imports is caught too

        return dispatch(sys.argv[1:])
    except FAULTS as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from the stored folds.", file=sys.stderr)
        return INTERRUPTED
