"""Start a process for each run of a plan, and stop it.

A thread could not be interrupted in the middle of a step, and would hold up ingest.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from lineal.model.access import Identity
from lineal.model.errors import ErrorInTransit
from lineal.plans.engines import TEMPORAL, engine_named
from lineal.server.log import log

Process = subprocess.Popen[bytes]


class Runners:
    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        # Each with its run's id, once it has one.
        self._processes: dict[Process, str | None] = {}

    def start(
        self, caller: Identity, plan: str, jobs: int | None, done: Sequence[str], engine: str | None
    ) -> str:
        """Gives the run's id once it is under way, or raises what refused it."""
        engine = engine_named(engine)
        # -P, so that the current folder supplies no module. A session of its own, so that Ctrl-C
        # reaches the server, which then stops it.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lineal.server.runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert process.stdin is not None
        order = {
            "root": str(self._root),
            "plan": plan,
            "jobs": jobs,
            "done": list(done),
            "engine": engine,
            "caller": asdict(caller),
        }
        with self._lock:
            self._processes[process] = None
        with suppress(OSError, ValueError):  # If it has died, that is found out below.
            process.stdin.write(json.dumps(order).encode() + b"\n")
            process.stdin.flush()
        word = _next_word(process)
        if "run" in word and engine == TEMPORAL:
            log.info("Run %s of plan %s has started, on Temporal.", word["run"], plan)
            self._reap(process)
            return word["run"]
        if "run" in word:
            with self._lock:
                self._processes[process] = word["run"]
            log.info("Run %s of plan %s has started.", word["run"], plan)
            threading.Thread(target=self._follow, args=(process, word["run"]), daemon=True).start()
            return word["run"]
        self._reap(process)
        if "kind" in word:
            raise ErrorInTransit(**word).error
        log.error("Plan %s could not be started. %s", plan, word.get("fault", ""))
        raise ChildProcessError(0, f"The process for plan {plan} ended before its run began")

    def stop(self, run: str) -> bool:
        """As Ctrl-C would. Says whether it is one of this server's."""
        with self._lock:
            processes = [process for process, id in self._processes.items() if id == run]
        _interrupt(processes)
        return bool(processes)

    def close(self) -> None:
        with self._lock:
            processes = dict(self._processes)
        for run in filter(None, processes.values()):
            log.info("Interrupting run %s. It can be resumed.", run)
        _interrupt(list(processes))

    def _follow(self, process: Process, run: str) -> None:
        word = _next_word(process)
        self._reap(process)
        if "status" in word:
            log.info("Run %s has ended: %s.", run, word["status"])
        else:
            why = word.get("message") or word.get("fault", "")
            log.warning("Run %s was cut short, and can be resumed. %s", run, why)

    def _reap(self, process: Process) -> None:
        assert process.stdout is not None
        process.wait()
        process.stdout.close()
        _interrupt([process])
        with self._lock:
            del self._processes[process]


def _interrupt(processes: Sequence[Process]) -> None:
    for process in processes:
        assert process.stdin is not None
        with suppress(OSError):
            process.stdin.close()
    for process in processes:
        process.wait()


def _next_word(process: Process) -> dict[str, str]:
    """Empty if the process has ended. Whatever starts with Python may print before it does."""
    assert process.stdout is not None
    for line in process.stdout:
        with suppress(ValueError, KeyError, TypeError):
            return dict(json.loads(line)["lineal"])
    return {}
