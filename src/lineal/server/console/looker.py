"""The process that looks at the warehouse. It ends if its input closes, or a run starts."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from lineal.model.conditions import Condition
from lineal.model.documents import dump
from lineal.model.errors import LinealError
from lineal.workspace.oversight import Oversight


def main(root: str, look: str, answer: str) -> None:
    """The answer goes to a file, since whatever starts with Python may print."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_await_the_end_of_input, daemon=True).start()
    try:
        with Oversight(root) as oversight:
            found = oversight.condition(_interrupt, checks=look == "checks")
    except LinealError as error:
        found = Condition("no", why_not=error.message)
    Path(answer).write_text(json.dumps(dump(found)))


def _await_the_end_of_input() -> None:
    os.read(0, 1)
    _interrupt()


def _interrupt() -> None:
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
