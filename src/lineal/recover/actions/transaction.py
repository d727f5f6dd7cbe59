"""Replace tables in one transaction, which commits only if the step's gates pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from lineal.model.errors import LinealError, QueryError
from lineal.model.names import Name
from lineal.model.plans import Gate, Step
from lineal.model.runs import Outcome
from lineal.plans.actions import Attempt
from lineal.recover.actions.place import Place
from lineal.recover.actions.protection import left_as_it_was
from lineal.recover.checking import run_gates
from lineal.warehouses.aside import Aside
from lineal.warehouses.base import Connection


class WarehouseAction:
    """The part that the actions which write to a warehouse themselves have in common."""

    def __init__(self, place: Place) -> None:
        self._place, self._connector = place, place.connector()
        self.capacity = self._connector.capacity

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        with self._connected(step, attempt) as db:
            db.query("begin")  # and never committed, whatever a check's functions do
            return run_gates(step, gates, db, self._place.root)

    def release(self) -> Sequence[str]:
        self._connector.close()
        return []

    def interrupt(self) -> None:
        self._connector.kill()

    @contextmanager
    def _connected(self, step: Step, attempt: Attempt) -> Iterator[Connection]:
        with self._connector.connect() as db, attempt.stopping(db.cancel):
            db.read_files_beside(step.statements, self._place.root)
            yield db

    def _replace(
        self,
        db: Connection,
        step: Step,
        gates: Sequence[Gate],
        attempt: Attempt,
        tables: Sequence[Name],
        work: Callable[[], Outcome],
        shared: Sequence[str] = (),
    ) -> Outcome:
        protection, asides = self._place.protection, list[Aside | None]()
        was_there, is_committing = any(map(db.kind, tables)), False
        try:
            db.begin(tables, shared)
            for table in tables:
                asides.append(protection.set_aside(step, table, attempt.run, db))
            outcome = work()
            if not outcome.failed:
                gated = run_gates(step, gates, db, self._place.root)
                outcome = replace(gated, checks=outcome.checks + gated.checks)
            outcome = protection.judge(step, asides, db, outcome)
            if not outcome.failed:
                is_committing = True
                db.query("commit")
                return protection.keep(asides, outcome)
        except LinealError as error:
            if is_committing and not isinstance(error, QueryError):
                # It may have gone through. The copies stay, for the next attempt and for an undo.
                return Outcome(error=f"{error}\nIt is either as it was, or replaced whole.")
            outcome = Outcome(error=str(error))
        for aside in asides:
            if aside and not aside.inherited:
                aside.discard()
        return left_as_it_was(outcome) if was_there else outcome
