"""Open a store in PostgreSQL, and hand out its transactions and locks."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError, ProgrammingError

from lineal.clients.postgres import RUNNERS
from lineal.model.errors import StoreError
from lineal.model.secrets import without
from lineal.model.stamps import digest
from lineal.store.database import Store
from lineal.store.dialects import Postgres
from lineal.store.migrations import migrate, version_of
from lineal.store.postgres import schema
from lineal.store.postgres.address import Address
from lineal.store.postgres.driver import engine_for
from lineal.store.postgres.holds import IS_KEPT, Hold, PlanHold, key_of

T = TypeVar("T")

# How long a run waits for a server that has gone.
_PATIENCE_SECONDS = 120.0
_NO_TABLE, _NOT_PERMITTED, _BUSY = "42P01", "42501", "55P03"
_HINTS = {
    _NO_TABLE: "Its tables have been removed. Restore them, or drop its schema and scan again.",
    _NOT_PERMITTED: "The role needs CREATE on the database, or to own the store's schema.",
    _BUSY: "Another process has been writing to it for a long time. Try again when that is done.",
}
_CHECK = "Check that PostgreSQL is running, and the host, database, user and password of the store."
_DATABASE = "(SELECT oid FROM pg_database WHERE datname = current_database())"
_CLAIMED = f"""
    SELECT split_part(application_name, ' ', 2) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND database = {_DATABASE} AND classid::bigint = ?
    UNION ALL SELECT plan FROM {RUNNERS} WHERE {IS_KEPT}"""


class PostgresStore(Store):
    """Writers queue as in SQLite, but in two lines: for the graph and events, and for the rest.

    So rows are committed in the order of their numbers, and a scan keeps no run waiting.
    """

    is_shared = True

    def __init__(self, address: Address) -> None:
        """It connects when it is first used. Call `open` before that."""
        self.path, self.label, self.engine = None, address.label, engine_for(address)
        self._address, self._is_gone = address, False
        self._plans: list[PlanHold] = []

    def exists(self) -> bool:
        with self.reading() as connection:
            return schema.holds_a_store(connection)

    @property
    def id(self) -> str:
        return self._id

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """While a plan's lock is held, it is refused if another runner has taken that."""
        held, me = [*self._plans], threading.get_ident()
        held = [hold for hold in held if hold.thread == me] or held
        with self._explained():
            for hold in held:
                if not self._patiently(hold.ensure):
                    raise hold.lost()
        with self._queued("records") as connection:
            for hold in held:
                hold.claim(connection)
            yield connection

    def writing_graph(self) -> AbstractContextManager[Connection]:
        return self._queued("graph")

    @contextmanager
    def filling(self) -> Iterator[Connection]:
        with self._queued("records", "graph") as connection:
            yield connection
            schema.advance_sequences(connection)
            Postgres(connection).note_growth()

    def is_replaced(self) -> bool:
        return self._is_gone

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        hold = Hold(self.engine.connect, self._key("turns"), name)
        with self._explained():
            self._patiently(lambda: hold.take(math.inf))
        try:
            yield
        finally:
            hold.release()

    @contextmanager
    def running(self, plan: str, seconds: float) -> Iterator[bool]:
        """Gives whether the plan's lock was had within that time."""
        hold = PlanHold(self.engine.connect, self._key("plans"), plan)
        with ExitStack() as stack:
            stack.callback(hold.release)
            with self._explained():
                is_had = hold.take(seconds)
            if is_had:
                self._plans.append(hold)
                stack.callback(self._plans.remove, hold)
            yield is_had

    def claimed_plans(self) -> list[str]:
        """Those that are locked, or may be kept for a runner that a restart has cut off."""
        with self.reading() as connection:
            return [*Postgres(connection).run(_CLAIMED, self._key("plans")).scalars()]

    @cached_property
    def _id(self) -> str:
        """The server's own numbers, which no dump carries."""
        with self.reading() as connection:
            run = Postgres(connection).run
            place = run(f"SELECT {_DATABASE}, {schema.OWN}").one()
            may_ask = run("SELECT has_function_privilege('pg_control_system()', 'execute')")
            query = "SELECT system_identifier FROM pg_control_system()"
            return digest(*place, run(query).scalar() if may_ask.scalar() else None)[:12]

    def _version(self, connection: Connection) -> int:
        return version_of(connection) if schema.holds_a_store(connection) else 0

    def _migrate(self) -> None:
        # A transaction that has waited may not see a schema that was made meanwhile.
        with self.turn("migrations"), self._queued("records", "graph") as connection:
            if not schema.holds_a_store(connection):
                schema.begin_store(connection, self._address.schema, self.label)
            migrate(connection)
            schema.conform(connection)

    def _key(self, kind: str) -> int:
        return key_of("lineal", self._address.schema, kind)

    def _queued(self, *lines: str) -> AbstractContextManager[Connection]:
        locks = (f"SELECT pg_advisory_xact_lock({self._key(line)}, 0)" for line in lines)
        return self._transaction("; ".join(["BEGIN", *locks]))

    def _connect(self) -> Connection:
        return self._patiently(self.engine.connect)

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """A run waits out a restart. Anyone else is told at once, and can ask again."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return attempt()
            except OperationalError:
                if not self._plans or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def _failure(self, error: DBAPIError) -> StoreError | None:
        code = getattr(error.orig, "sqlstate", None) or ""
        if isinstance(error, IntegrityError | ProgrammingError) and code not in _HINTS:
            return None
        self._is_gone |= code == _NO_TABLE
        said = str(error.orig).strip().partition("\n")[0].removeprefix("connection failed: ")
        said = without([self._address.settings.get("password", "")], " ".join(said.split()))
        message = f"Cannot use the store {self.label}: {said.rstrip('.')}."
        return StoreError(message, _HINTS.get(code, _CHECK))
