"""The command: overrides in, progress and exit status out."""

import gc
import signal
import sys
from collections.abc import Sequence

from elmbench.cli.messages import FAULTS, print_error, replace_unprintable

INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Run the command line. The status is 0 only if everything asked for was done."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # joblib stops its workers on KeyboardInterrupt
    # Scanning the libraries' objects for garbage, during their import and at exit, took a second of each run.
    gc.set_threshold(50_000)
    replace_unprintable()
    try:
        from elmbench.cli.arguments import dispatch  # here, so that Ctrl-C during the imports is caught too

        return dispatch(list(sys.argv[1:] if words is None else words))
    except BrokenPipeError:  # as under `| head`
        return 1
    except FAULTS as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from the stored folds.", file=sys.stderr)
        return INTERRUPTED
    finally:
        gc.freeze()
