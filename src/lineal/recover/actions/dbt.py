"""Build and test through the user's dbt, which starts once for all its steps."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lineal.clients.dbt.command import Dbt
from lineal.clients.dbt.session import Session
from lineal.model.errors import LinealError, QueryError
from lineal.model.names import fold, join_name
from lineal.model.plans import Gate, Plan, Step
from lineal.model.runs import CheckResult, Outcome
from lineal.recover.actions.protection import Protection, left_as_it_was
from lineal.recover.checking import run_gates
from lineal.warehouses.tables import quoted


class DbtAction:
    def __init__(self, dbt: Dbt, plan: Plan, site: str, jobs: int, protection: Protection) -> None:
        self.capacity = jobs
        self._dbt, self._protection = dbt, protection
        self._nodes = {step.node for step in plan.all_steps if step.site == site and step.node}
        gates = (gate for step in plan.all_steps for gate in step.gates)
        self._nodes |= {gate.node for gate in gates if gate.site == site and gate.node}
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._refusal = ""

    def perform(self, step: Step, gates: Sequence[Gate], key: str) -> Outcome:
        session = self._started()
        table = session.tables.get(step.node, step.table)
        if step.table and fold(table) != fold(step.table):
            planned = join_name(step.table)
            return Outcome(
                error=f"dbt would build {join_name(table)}, but the plan names {planned}."
            )
        aside = self._protection.set_aside(step, step.table, key, session.query)
        built = session.run(step.node, full_refresh=step.full_refresh)
        if built.status == "success":
            if step.full_refresh:
                # dbt-duckdb 1.9 leaves its own backup behind, with the bad rows in it.
                backup = quoted(*table[:-1], f"{table[-1]}__dbt_backup")
                with suppress(QueryError):
                    session.query(f"drop table if exists {backup}")
            outcome = self._protection.judge(step, aside, self.inspect(step, gates))
        else:
            outcome = Outcome(error=built.message or f"dbt reported: {built.status}")
        outcome = replace(outcome, log=f"$ {step.command}\n{built.status}: {built.message}")
        if aside is None or not outcome.failed:
            return self._protection.keep([aside], outcome)
        # dbt has committed by now, so the old rows have to be put back.
        try:
            aside.put_back()
        except LinealError as error:
            said = f"Its earlier rows are in {aside.path}, but could not be put back: {error}"
            return replace(outcome, error=f"{outcome.error}\n{said}".strip())
        return left_as_it_was(outcome)

    def inspect(self, step: Step, gates: Sequence[Gate]) -> Outcome:
        session = self._started()

        def run_test(gate: Gate) -> CheckResult:
            result = session.run(gate.node)
            if result.status == "pass":
                return CheckResult(gate.name, "passed")
            warned = result.status == "warn"
            return CheckResult(gate.name, "warned" if warned else "failed", result.message)

        return run_gates(step, gates, session.query, self._protection.root, run_test)

    def release(self) -> Sequence[str]:
        session, self._session = self._session, None
        return [f"A dbt hook failed: {problem}" for problem in session.stop()] if session else []

    def interrupt(self) -> None:
        self._refusal = "The run was interrupted."
        if self._session:
            self._session.kill()

    def _started(self) -> Session:
        with self._lock:
            # What kept dbt from starting once would do so for every step, slowly.
            if self._refusal:
                raise LinealError(self._refusal)
            if self._session is None or not self._session.alive:
                try:
                    self._session = Session(self._dbt)
                    self._session.start(self._nodes, self.capacity)
                except LinealError as error:
                    self._refusal = str(error)
                    raise
            return self._session
