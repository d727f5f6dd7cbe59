"""The `lineal` command: parse, call the workspace, show the result."""

import gc
import signal
import sys


def main() -> None:
    # Start-up makes many objects and frees none, so to look for garbage then is wasted time.
    gc.set_threshold(100_000)
    from lineal.cli.app import invoke

    # An orchestrator stops a task with this. It ends a run as Ctrl-C does, with its evidence.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = invoke(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
