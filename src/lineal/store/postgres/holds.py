"""Hold a lock across machines. The server frees it when its holder's session ends.

A restart ends every session. So a holder takes its lock back as soon as it can, and a plan has a
token by which its runner knows whether another has written meanwhile.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from lineal.clients.postgres import RUNNERS
from lineal.model.errors import AlreadyRunningError
from lineal.model.stamps import digest
from lineal.store.dialects import Postgres

_POLL_SECONDS, _PULSE_SECONDS = 0.05, 0.5
# Someone who only asks whether a plan is running holds its lock for a moment.
_RETAKING_SECONDS = 2.0
# A lock has only numbers, so its session says what it is.
_NAME = "SELECT set_config('application_name', ?, false)"
_TRY = "SELECT pg_try_advisory_lock(?::int, ?::int)"
_SESSION = "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
_END = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND backend_start = ?"
# For a while after a restart, a plan is kept for the runner that had it.
IS_KEPT = """server_started != pg_postmaster_start_time()
    AND now() < pg_postmaster_start_time() + interval '15 seconds'"""
_LAST = f"SELECT token, {IS_KEPT} FROM {RUNNERS} WHERE plan = ?"
_CLAIM = f"""
    INSERT INTO {RUNNERS} AS last VALUES (?1, ?2, pg_postmaster_start_time())
    ON CONFLICT (plan) DO UPDATE SET token = ?2, server_started = pg_postmaster_start_time()
    WHERE last.token IN (?2, ?3)"""
_MARK = f"UPDATE {RUNNERS} SET server_started = {{}} WHERE plan = ? AND token = ?"


def key_of(*names: str) -> int:
    """One of the two numbers that name an advisory lock."""
    return int(digest(*names)[:8], 16) >> 1


class Hold:
    """It has a session of its own, so it keeps out other threads as it does other machines."""

    def __init__(self, connect: Callable[[], Connection], kind: int, name: str) -> None:
        self._connect, self._name, self._keys = connect, name, (kind, key_of(name))
        self._connection: Connection | None = None
        self._session: tuple[Any, ...] = ()
        self._using, self._released = threading.RLock(), threading.Event()

    def take(self, seconds: float) -> bool:
        """Whether it was had within that time."""
        if is_had := self._lock(seconds):
            threading.Thread(target=self._keep, name="lock", daemon=True).start()
        return is_had

    def ensure(self) -> bool:
        """Takes it back if it was lost. False if another has it."""
        with self._using:
            if self._released.is_set():
                return True
            if self._connection is not None:
                with suppress(DBAPIError):
                    self._connection.exec_driver_sql("SELECT 1")
                    return True
                self._hang_up()
            return self._lock(_RETAKING_SECONDS)

    def release(self) -> None:
        self._released.set()
        with self._using:
            if self._connection is not None:
                # The session's end would free it too, but not by the time that this returns.
                with suppress(DBAPIError):
                    self._before_release(Postgres(self._connection))
                    self._connection.exec_driver_sql("SELECT pg_advisory_unlock_all()")
                self._hang_up()

    def _lock(self, seconds: float) -> bool:
        self._connection, deadline = self._connect(), time.monotonic() + seconds
        self._connection.detach()
        sql, is_had = Postgres(self._connection), False
        try:
            sql.run(_NAME, f"lineal {self._name}")
            if self._session:  # The server may not know yet that the old connection is broken.
                sql.run(_END, *self._session)
            while not sql.run(_TRY, *self._keys).scalar():
                if time.monotonic() >= deadline:
                    return False
                time.sleep(_POLL_SECONDS)
            if is_had := self._may_keep(sql):
                self._session = tuple(sql.run(_SESSION).one())
            return is_had
        finally:
            if not is_had:
                self._hang_up()

    def _may_keep(self, sql: Postgres) -> bool:
        return True

    def _before_release(self, sql: Postgres) -> None:
        pass

    def _keep(self) -> None:
        while not self._released.wait(_PULSE_SECONDS):
            with suppress(DBAPIError):
                self.ensure()

    def _hang_up(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(DBAPIError):
                connection.close()


class PlanHold(Hold):
    def __init__(self, connect: Callable[[], Connection], kind: int, plan: str) -> None:
        super().__init__(connect, kind, plan)
        self.thread = threading.get_ident()
        self._token, self._found = secrets.token_hex(8), ""
        self._has_written = False

    def claim(self, connection: Connection) -> None:
        """In the transaction of a write, which is refused if another runner has made one."""
        if not self._released.is_set():
            self._has_written = True
            if not Postgres(connection).run(_CLAIM, self._name, self._token, self._found).rowcount:
                raise self.lost()

    def lost(self) -> AlreadyRunningError:
        return AlreadyRunningError(
            f"Another process took plan {self._name} while this one was cut off from the store.",
            "This one has stopped, and wrote no more. `lineal runs` shows how the run stands.",
        )

    def _may_keep(self, sql: Postgres) -> bool:
        token, is_kept = sql.run(_LAST, self._name).first() or ("", False)
        if not self._session:
            self._found = token
            return not is_kept
        if self._has_written:
            sql.run(_MARK.format("pg_postmaster_start_time()"), self._name, self._token)
        return token in (self._found, self._token)

    def _before_release(self, sql: Postgres) -> None:
        if self._has_written:
            sql.run(_MARK.format("NULL"), self._name, self._token)
