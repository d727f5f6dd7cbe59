"""The process in which the server runs one plan. When its input closes, the run is interrupted."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import asdict

from lineal.model.access import Identity
from lineal.model.documents import load
from lineal.model.errors import ErrorInTransit, LinealError
from lineal.model.logs import whereabouts
from lineal.plans.engines import TEMPORAL
from lineal.workspace import Workspace


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    signal.signal(signal.SIGTERM, _interrupt_once)
    threading.Thread(target=_await_the_end_of_input, daemon=True).start()

    def started(run: str) -> None:
        _tell(run=run)
        if order["engine"] == TEMPORAL:
            raise SystemExit  # It goes on there, whatever becomes of this server.

    try:
        with Workspace(order["root"])._act_as(load(Identity, order["caller"])) as workspace:
            run = workspace.run(
                order["plan"],
                jobs=order["jobs"],
                done=order["done"],
                on_start=started,
                engine=order["engine"],
            )
        _tell(status=run.status)
    except KeyboardInterrupt:
        _tell(status="interrupted")
    except LinealError as error:
        _tell(**asdict(ErrorInTransit.of(error)))
    except Exception as error:
        _tell(fault=whereabouts(error))


def _interrupt_once(*_: object) -> None:
    """A service manager signals this process and the server both, and sealing must not be cut."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def _await_the_end_of_input() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _tell(**word: str) -> None:
    with suppress(OSError):  # The server may have been killed.
        os.write(1, b"\n" + json.dumps({"lineal": word}).encode() + b"\n")


if __name__ == "__main__":
    main()
