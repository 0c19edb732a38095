"""The `elmbench` command."""

import gc
import signal
import sys
from collections.abc import Sequence

from elmbench.cli.messages import FAULTS, prepare_output, print_error
from elmbench.core.threads import shorten_spinning

INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Runs the command line, and returns its status, which is 0 only if everything asked for was done."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # joblib stops its workers on KeyboardInterrupt
    # Scanning the libraries' objects for garbage, during their import and at exit, took a second of each run.
    gc.set_threshold(50_000)
    shorten_spinning()
    prepare_output()
    try:
        from elmbench.cli.arguments import dispatch  # here, so that Ctrl-C during the imports is caught too

        return 0 if dispatch(words) else 1
    except FAULTS as error:
        if not isinstance(error, BrokenPipeError):  # as under `| head`
            print_error(error)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from the stored folds.", file=sys.stderr)
        return INTERRUPTED
    finally:
        gc.freeze()
