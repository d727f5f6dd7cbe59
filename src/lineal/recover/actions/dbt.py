"""Build and test through one running dbt."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial

from lineal.clients.dbt.command import find_dbt
from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.clients.dbt.session import Session
from lineal.model.errors import LinealError, QueryError
from lineal.model.names import fold, join_name
from lineal.model.plans import Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.plans.actions import Attempt
from lineal.recover.actions.place import Place
from lineal.recover.actions.protection import KEEPS_HISTORY, left_as_it_was
from lineal.recover.actions.survivors import Survivors
from lineal.recover.checking import run_gates
from lineal.warehouses.base import Connection
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.duckdb_connection import DuckDBConnection
from lineal.warehouses.postgres.database import Postgres
from lineal.warehouses.tables import quoted


class DbtAction:
    def __init__(self, place: Place) -> None:
        settings, steps = place.site.settings, place.plan.all_steps
        project = Project.at(settings["project"], place.root, settings)
        self._place, self._dbt = place, find_dbt(project, read_profile(project), place.state)
        self._is_duckdb = isinstance(place.warehouse, DuckDBFile)
        # A DuckDB's copy has one connection.
        is_shared = self._is_duckdb and place.rehearsal
        self.capacity = 1 if is_shared else place.jobs or self._dbt.profile.threads
        self._nodes = {step.node for step in steps if step.site == place.id and step.node}
        self._nodes |= {g.node for s in steps for g in s.gates if g.site == place.id and g.node}
        self._survivors = Survivors(place) if isinstance(place.warehouse, Postgres) else None
        self._lock = threading.Lock()
        self._session: Session | None = None
        self._refusal, self._refused_at = "", math.inf
        # Sessions that were ended because one of their steps was stopped.
        self._ended: list[Session] = []

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        return self._in_session(partial(self._build, step, gates, attempt), attempt)

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        return self._in_session(partial(self._check, step, gates), attempt)

    def release(self) -> Sequence[str]:
        session, self._session = self._session, None
        problems = session.stop() if session else []
        warnings = [f"A dbt hook failed: {problem}" for problem in problems]
        return warnings + (self._survivors.finish() if self._survivors and session else [])

    def interrupt(self) -> None:
        self._refusal, self._refused_at = "The run was interrupted.", math.inf
        if self._session:
            self._session.kill()
            if self._survivors:
                self._survivors.finish()

    def _in_session(
        self, work: Callable[[Session, Connection | None], Outcome], attempt: Attempt
    ) -> Outcome:
        """Only all of dbt can be stopped. The steps that it takes with it start again."""
        while True:
            asked, session = time.monotonic(), self._started(attempt)
            waited = time.monotonic() - asked
            try:
                with self._connected(session, attempt) as db:
                    return replace(work(session, db), waited=waited)
            except LinealError:
                if attempt.stopped.is_set() or session not in self._ended:
                    raise

    @contextmanager
    def _connected(self, session: Session, attempt: Attempt) -> Iterator[Connection | None]:
        """None for a warehouse that only dbt can reach."""
        warehouse = self._place.warehouse
        db: Connection | None = None
        with ExitStack() as stack:
            stack.enter_context(attempt.stopping(partial(self._end, session)))
            if warehouse and self._is_duckdb:
                db = DuckDBConnection(session.query, session.kill, warehouse.catalog)
            elif warehouse:
                db = stack.enter_context(self._place.connector().connect())
                stack.enter_context(attempt.stopping(db.cancel))
            yield db

    def _end(self, session: Session) -> None:
        self._ended.append(session)
        session.kill()

    def _build(
        self,
        step: Step,
        gates: Sequence[Gate],
        attempt: Attempt,
        session: Session,
        db: Connection | None,
    ) -> Outcome:
        protection, table = self._place.protection, session.tables.get(step.node, step.table)
        if step.table and fold(table) != fold(step.table):
            planned = join_name(step.table)
            return Outcome(
                error=f"dbt would build {join_name(table)}, but the plan names {planned}."
            )
        aside = protection.set_aside(step, step.table, attempt.run, db) if db else None
        is_at_risk = db is None and step.contents == "incremental"
        beside = session.set_aside(step.node, f"lineal_{attempt.run}") if is_at_risk else ""
        built = session.run(step.node, full_refresh=step.full_refresh)
        log = f"$ {step.command}\n{built.status}: {built.message}"
        if built.status != "success":
            # dbt swaps a table in only once it is built, so there is mostly nothing to put back.
            outcome = Outcome(error=built.message or f"dbt reported: {built.status}", log=log)
            if aside and aside.is_current():
                aside.discard()
                return left_as_it_was(outcome)
        else:
            if step.full_refresh and self._is_duckdb:
                # dbt-duckdb 1.9 leaves its own backup behind, with the bad rows in it.
                backup = quoted(*table[:-1], f"{table[-1]}__dbt_backup")
                with suppress(QueryError):
                    session.query(f"drop table if exists {backup}")
            if self._survivors:
                self._survivors.after(step)
            outcome = self._check(step, gates, session, db)
            outcome = protection.judge(step, [aside], db, outcome) if db else outcome
            outcome = replace(outcome, log=log, set_aside=beside)
            if db and aside is None and _is_short(outcome, gates):
                # It had no rows. With only its recent ones, it would pass for whole next time.
                db.query(f"delete from {db.name(step.table)}")
                return replace(outcome, error="The table was left with no rows.")
        if aside is None or not outcome.failed:
            return protection.keep([aside], outcome)
        # dbt has committed by now, so the old rows have to be put back.
        try:
            aside.put_back()
        except LinealError as error:
            said = f"Its earlier rows could not be put back: {error}\n"
            said += f"`lineal undo {attempt.run}` does that."
            return replace(outcome, error=f"{outcome.error}\n{said}".strip())
        return left_as_it_was(outcome)

    def _check(
        self, step: Step, gates: Sequence[Gate], session: Session, db: Connection | None
    ) -> Outcome:
        def run_test(gate: Gate) -> tuple[CheckResult, str]:
            result = session.run(gate.node)
            return result.as_check(gate.name), result.sql

        return run_gates(step, gates, db, self._place.root, run_test)

    def _started(self, attempt: Attempt) -> Session:
        with self._lock:
            # What kept dbt from starting once would do so for every step, slowly. A retry may try.
            if self._refusal and attempt.number <= self._refused_at:
                raise LinealError(self._refusal)
            session, warehouse = self._session, self._place.warehouse
            if session is None or not session.alive or session in self._ended:
                if session:
                    session.kill()
                if self._survivors:
                    self._survivors.start()
                session = self._session = Session(self._dbt)
                database = warehouse.catalog if warehouse else ""
                try:
                    with attempt.stopping(session.kill):
                        session.start(self._nodes, self.capacity, self._place.copy, database)
                except LinealError as error:
                    if not attempt.timed_out:
                        self._refusal, self._refused_at = str(error), attempt.number
                    raise
                self._refusal = ""
            return session


def _is_short(outcome: Outcome, gates: Sequence[Gate]) -> bool:
    names = {KEEPS_HISTORY, *(gate.name for gate in gates if gate.kind == "history")}
    return any(check.name in names and check.status == "failed" for check in outcome.checks)
