"""Do write-back steps for the executor. A write counts once a read shows it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from lineal.clients.datahub.api import Api
from lineal.clients.datahub.mcp import Mcp, session
from lineal.clients.datahub.server import Server
from lineal.config import DataHubSection
from lineal.model.plans import Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Finished, Outcome
from lineal.model.words import some, span
from lineal.plans.actions import Attempt
from lineal.publish import steps
from lineal.publish.allowlist import Allowlist
from lineal.publish.writes.assertions import Assertions
from lineal.publish.writes.base import Seen, Write
from lineal.publish.writes.incidents import Raising, Resolving
from lineal.publish.writes.lineage import Lineage
from lineal.publish.writes.marker import Marker

_WRITES: Mapping[str, type[Write]] = {
    steps.RAISE: Raising,
    steps.RESOLVE: Resolving,
    steps.MARK: Marker,
    steps.ASSERT: Assertions,
    steps.PUBLISH: Lineage,
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5


class DataHubAction:
    """`finished` gives the outcome of a run's work, by the run's id, once that is sealed."""

    capacity = 1

    def __init__(
        self,
        address: str,
        section: DataHubSection,
        root: Path,
        finished: Callable[[str], Finished | None],
    ) -> None:
        self._address, self._section, self._root, self._finished = address, section, root, finished
        self._stack = ExitStack()
        self._mcp: Mcp | None = None

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        return self._outcome(step, gates, attempt, acts=True)

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        return self._outcome(step, gates, attempt, acts=False)

    def release(self) -> Sequence[str]:
        self._mcp = None
        self._stack.close()
        return []

    def interrupt(self) -> None:
        self.release()

    def _outcome(
        self, step: Step, gates: Sequence[Gate], attempt: Attempt, *, acts: bool
    ) -> Outcome:
        server, run = Server.at(self._address, self._section), step.reverses or attempt.run
        write = _WRITES[step.action](Api(server, attempt.stopped), step, run, self._finished(run))
        try:
            if acts:
                # The list may have been cut since the plan was approved.
                Allowlist(self._section.write).ensure([one.urn for one in step.targets])
                (write.take_back if step.reverses else write.make)()
            deadline = time.monotonic() + self._section.wait * acts
            check = partial(self._check, write, server, attempt, deadline)
            return Outcome(tuple(map(check, gates)))
        except (AttributeError, LookupError, TypeError) as error:
            return Outcome(error=f"DataHub's answer is not in the form of its API ({error!r}).")

    def _check(
        self, write: Write, server: Server, attempt: Attempt, deadline: float, gate: Gate
    ) -> CheckResult:
        look: Callable[[], Seen] = write.look
        if is_through_mcp := gate.name.startswith(steps.READ_THROUGH_MCP):
            if not server.mcp:
                return CheckResult(gate.name, "skipped", "lineal.toml no longer names one")
            self._mcp = self._mcp or self._stack.enter_context(session(server, self._root))
            look = partial(write.look_through, self._mcp)
        is_wanted, pause = not write.step.reverses, _FIRST_PAUSE
        seen = look()
        while wrong := [part for part, is_there in seen.items() if is_there != is_wanted]:
            left = deadline - time.monotonic()
            if left <= 0 or attempt.stopped.wait(min(pause, left)):
                shows = "does not show" if is_wanted else "still shows"
                said = f"after {span(self._section.wait)}, it {shows} {some(wrong)}"
                return CheckResult(gate.name, "failed", said)
            seen, pause = look(), min(2 * pause, _LONGEST_PAUSE)
        remark = "" if is_through_mcp else write.remark()
        if not seen:
            return CheckResult(gate.name, "skipped", remark or "there was nothing to write")
        return CheckResult(gate.name, "warned" if remark else "passed", remark)
