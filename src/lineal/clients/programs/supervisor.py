"""Run a user's command, and end it, with all that it started, once our own input closes.

That happens when Lineal stops the command, and also when Lineal is killed.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

_GRACE = 3.0


def main() -> None:
    command = subprocess.Popen(
        sys.argv[1], shell=True, stdin=subprocess.DEVNULL, start_new_session=True
    )
    stopping = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        stopping.set()
        with contextlib.suppress(OSError):
            _end(command)
        os._exit(130)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    status = command.wait()
    if stopping.is_set():
        watcher.join()
    os._exit(128 - status if status < 0 else status)


def _end(command: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(command.pid)], check=False)
        return
    os.killpg(command.pid, signal.SIGTERM)
    until = time.monotonic() + _GRACE
    while command.returncode is None and time.monotonic() < until:
        time.sleep(0.02)
    # The shell goes at once, and what it started needs a moment to clean up.
    time.sleep(0.3)
    os.killpg(command.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
