"""Run a user's command or Python function, and the commands that verify an asset."""

import json
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Sequence
from importlib.metadata import EntryPoint
from pathlib import Path

from lineal.clients.child import program_command
from lineal.clients.environments import project_programs
from lineal.clients.shell import Command, as_words
from lineal.config import each_text, expand, variables_in
from lineal.model.errors import InputError
from lineal.model.plans import Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.model.secrets import child_environment, credentials_in, without
from lineal.plans.actions import Attempt
from lineal.recover.actions.place import Place

_AT_ONCE = 4
_LOCKED = "Could not set lock on file"
_LAST_LINES = 6


class CommandAction:
    def __init__(self, place: Place) -> None:
        self._place = place
        # Each may open a DuckDB file, which only one process at a time can.
        self.capacity = place.jobs or (1 if place.site.resources else _AT_ONCE)
        self._turns = threading.Condition()
        self._running, self._is_alone = 0, False

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        line, secrets = self._line(step)
        problem, printed = self._run(line, step, attempt, secrets)
        return Outcome(error=problem, log=f"$ {step.command}\n{printed}".rstrip())

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        (gate,), text = gates, self._place.section(step).verify or ""
        problem, printed = self._run(as_words(text), step, attempt, _secrets_of(text))
        result = CheckResult(gate.name, "failed" if problem else "passed", problem)
        return Outcome((result,), log=f"$ {gate.name.removeprefix('verify: ')}\n{printed}".rstrip())

    def release(self) -> Sequence[str]:
        return []

    def interrupt(self) -> None:
        """It holds nothing between attempts."""

    def _line(self, step: Step) -> tuple[str, list[str]]:
        """What the shell is to run, and what must not show in its log."""
        text = self._place.section(step).run or ""
        return as_words(text), _secrets_of(text)

    def _run(self, line: str, step: Step, attempt: Attempt, secrets: list[str]) -> tuple[str, str]:
        """What went wrong, if anything, and what it printed."""
        env = self._environment(step, attempt)
        status, printed = self._take_turn(line, env, attempt, alone=False)
        # With --jobs, it may have met another of these in a DuckDB file.
        if status and _LOCKED in printed and self.capacity > 1 and not attempt.stopped.is_set():
            status, printed = self._take_turn(line, env, attempt, alone=True)
        printed = without(secrets, printed)
        last = [line[:300] for line in printed.splitlines() if line.strip()][-_LAST_LINES:]
        return "\n".join([f"It exited with status {status}.", *last]) if status else "", printed

    def _take_turn(
        self, line: str, env: dict[str, str], attempt: Attempt, *, alone: bool
    ) -> tuple[int, str]:
        with self._turns:
            self._turns.wait_for(lambda: not self._running if alone else not self._is_alone)
            self._running, self._is_alone = self._running + 1, alone
        try:
            command = Command(line, self._place.root, env)
            with attempt.stopping(command.stop):
                return command.wait()
        finally:
            with self._turns:
                self._running, self._is_alone = self._running - 1, False
                self._turns.notify_all()

    def _environment(self, step: Step, attempt: Attempt) -> dict[str, str]:
        place, rehearsal = self._place, self._place.rehearsal
        # The last resort, for a `python` or a `dbt` that the user's own PATH lacks.
        pythons = (*project_programs("python", [place.root]), sys.executable)
        folders = [os.environ.get("PATH", os.defpath), *(str(Path(p).parent) for p in pythons)]
        own = {
            "PATH": os.pathsep.join(folders),
            "PYTHONUNBUFFERED": "1",
            "LINEAL_IDEMPOTENCY_KEY": attempt.key,
            "LINEAL_ASSET": step.asset or "",
            "LINEAL_RUN": attempt.run,
            "LINEAL_ATTEMPT": str(attempt.number),
            "LINEAL_PYTHON": sys.executable,
            "LINEAL_SETTINGS": json.dumps(
                each_text(place.section(step).settings, expand), default=str
            ),
        }
        if place.default:
            copy = rehearsal.addresses.get(place.default.id) if rehearsal else None
            own["LINEAL_WAREHOUSE"] = copy or place.default.address
        if rehearsal:
            own["LINEAL_DRILL"] = str(rehearsal.folder)
        return {k: v for k, v in child_environment().items() if k != "LINEAL_DRILL"} | own


class PythonAction(CommandAction):
    """In a process of its own, so that it can be stopped, and has the project's packages."""

    def _line(self, step: Step) -> tuple[str, list[str]]:
        return self._calling(self._python(), expand(self._place.section(step).call or ""), step)

    def _calling(self, python: str, function: str, step: Step) -> tuple[str, list[str]]:
        words, _ = program_command(python, "call", {})
        settings = json.dumps(self._place.section(step).settings, default=str)
        return shlex.join([*words, function]), _secrets_of(settings)

    def _python(self) -> str:
        root = self._place.root
        if named := self._place.config.recovery.python:
            path = expand(named)
            if python := shutil.which(root / path) or shutil.which(path):
                return python
            raise InputError(
                f"lineal.toml names {named} as `python`, but there is no such program."
            )
        active = os.environ.get("VIRTUAL_ENV")
        in_use = shutil.which("python", path=Path(active, "bin")) if active else None
        return next(project_programs("python", [root]), None) or in_use or sys.executable


class FunctionAction(PythonAction):
    """An action that another package provides, as a function."""

    def __init__(self, place: Place, point: EntryPoint) -> None:
        super().__init__(place)
        self._point = point

    def _line(self, step: Step) -> tuple[str, list[str]]:
        return self._calling(sys.executable, f"{self._point.module}:{self._point.attr}", step)


def _secrets_of(text: str) -> list[str]:
    """Whatever comes through a variable may be one, whatever the variable is called."""
    names = [name for name in variables_in(text) if not name.startswith("LINEAL_")]
    return [*(expand(f"${{{name}}}") for name in names), *credentials_in(text)]
