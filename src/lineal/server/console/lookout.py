"""Keep the estate's condition at hand, and look again only when it may have changed.

A look has a process of its own: in a thread, that of a large estate would hold up every request.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from lineal.model.conditions import Condition
from lineal.model.documents import load
from lineal.workspace.oversight import Oversight

# Nothing tells of a change to the warehouse itself.
_SECONDS = 20.0
# What was in the way, such as a lock, may soon be gone.
_SECONDS_IF_UNSEEN = 3.0
# So that looking takes at most about a tenth of the time, however slow it is.
_REST = 10


@dataclass(frozen=True, slots=True)
class _Known:
    condition: Condition
    revisions: tuple[str, str]
    until: float


class Lookout:
    def __init__(self, oversight: Oversight) -> None:
        self._oversight, self._turn = oversight, asyncio.Lock()
        self._known: _Known | None = None
        self._process: subprocess.Popen[bytes] | None = None

    async def condition(self, *, checks: bool = False) -> Condition:
        """Those who ask during a look share its answer, and hold no thread as they wait."""
        async with self._turn:
            return await run_in_threadpool(self._condition, checks)

    async def forget(self) -> None:
        async with self._turn:
            self._known = None

    def close(self) -> None:
        if (process := self._process) and process.stdin:
            process.stdin.close()

    def _condition(self, checks: bool) -> Condition:
        known, revisions, began = self._known, self._oversight.revisions(), time.monotonic()
        if known and not checks and known.revisions == revisions and began < known.until:
            return known.condition
        if self._oversight.is_empty():
            return Condition("no", why_not="Nothing has been scanned yet.")
        found = self._look(checks)
        ended = time.monotonic()
        lasting = _SECONDS_IF_UNSEEN if found.looked == "no" else _SECONDS
        if checks:
            revisions = self._oversight.revisions()  # It has scanned what had changed.
        else:
            lasting = max(lasting, _REST * (ended - began)) if found.looked != "no" else lasting
            is_as_it_was = known and (known.revisions[0], known.condition.basis) == (
                revisions[0],
                found.basis,
            )
            if known and is_as_it_was and known.condition.looked == "checks":
                found = known.condition
        self._known = _Known(found, revisions, ended + lasting)
        return found

    def _look(self, checks: bool) -> Condition:
        with tempfile.TemporaryDirectory() as folder:
            answer, look = Path(folder, "answer.json"), "checks" if checks else "tables"
            # -P, so that the current folder supplies no module.
            program = [sys.executable, "-P", "-m", "lineal.server.console.looker"]
            with subprocess.Popen(
                [*program, self._oversight.root, look, answer],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as self._process:
                status = self._process.wait()
            if status:
                said = "The look at the warehouse was cut short, as it is when a run starts."
                return Condition("no", why_not=said)
            return load(Condition, json.loads(answer.read_text()))
