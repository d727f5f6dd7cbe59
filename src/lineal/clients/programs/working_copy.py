"""A copy of a DuckDB database, in which anything may be tried and then taken back.

A trial is one transaction. DuckDB has no savepoints, and an error can end a transaction, so a
journal of the trial's statements is played again where needed. A transaction can also write to only
one database: once a trial needs two, trials are committed, and taken back by copying the files.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs import gate, relay
else:
    import gate
    import relay

_SETS_ASIDE = re.compile(
    r"copy \(.*\) to '((?:[^']|'')+)' \(format parquet, compression zstd\)", re.S
)


class WorkingCopy:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The copy of each database, by its original.
        self._files: dict[str, Path] = {}
        # What a new connection must be told, to be like this one.
        self._session: dict[str, None] = {}
        self._settled = False
        # None outside a trial that is a transaction.
        self._journal: list[tuple[str, Any]] | None = None
        # Where in the journal the user's own transaction began.
        self._mark: int | None = None
        self._in_transaction = self._in_doubt = self._must_replay = False
        self._baseline: dict[Path, int] | None = None
        self.withheld: list[str] = []
        # While it is set, what users' code runs is added to it.
        self.tape: list[tuple[gate.Statement, Any, relay.Result]] | None = None

    def open(self, path: str, config: dict[str, Any]) -> None:
        self._path, self._config = self._copy_of(path), config
        self._connect()

    def run(self, sql: str, bindings: Any = None) -> relay.Result:
        """Run users' SQL, as far as it stays within the copy."""
        result = relay.Result([])
        for statement in gate.statements_in(sql):
            result = self.execute(statement, bindings)
            if self.tape is not None:
                self.tape.append((statement, bindings, result))
        return result

    def execute(self, statement: gate.Statement, bindings: Any = None) -> relay.Result:
        sql, kind, verb = statement
        if kind == gate.WITHHELD and self._writes_own_file(sql):
            kind = gate.READ
        if kind == gate.WITHHELD:
            self.withheld.append(verb)
        if kind in (gate.WITHHELD, gate.NEEDLESS):
            return relay.Result([])
        if kind in (gate.BEGIN, gate.COMMIT, gate.ROLLBACK):
            self._transact(kind)
            return relay.Result([])
        if kind == gate.ATTACH:
            sql = self._redirected(gate.Attachment.of(statement))
        self._mend()
        try:
            result = relay.execute(self.connection, sql, bindings)
        except duckdb.Error as error:
            if self._journal is None or "single attached database" not in str(error):
                self._in_doubt = self._journal is not None
                raise
            self._leave_transaction()
            result = relay.execute(self.connection, sql, bindings)
        if kind == gate.ATTACH or (kind == gate.SESSION and not self._settled):
            self._session[sql] = None
        if self._journal is not None and kind != gate.READ:
            self._journal.append((sql, bindings))
        return result

    def abandon(self) -> None:
        """Take back what users' code did in a transaction that it left open."""
        self._transact(gate.ROLLBACK)

    def settle(self) -> None:
        """The settings and temporary objects made so far are those of every later connection."""
        self._settled = True

    def begin(self) -> None:
        if self._baseline is None:
            self._transact(gate.BEGIN)
            self._journal = []

    def restore(self) -> None:
        """Take back everything since `begin`."""
        if self._baseline is None:
            self._roll_back()
            return
        self.connection.close()
        for file in self._files.values():
            if file in self._baseline and file.stat().st_mtime_ns != self._baseline[file]:
                shutil.copy2(f"{file}.baseline", file)
        self._connect()

    def commit_trials(self) -> None:
        """From now on, take trials back by copying the files."""
        if self._baseline is None:
            self.connection.close()
            files = [file for file in self._files.values() if file.exists()]
            for file in files:
                # A time long past, so that any write shows, however coarse the clock is.
                os.utime(file, (0, 0))
                shutil.copy2(file, f"{file}.baseline")
            self._baseline = dict.fromkeys(files, 0)
            self._connect()

    def _writes_own_file(self, sql: str) -> bool:
        """Whether it is Lineal's way of setting rows aside, into the folder of the copies."""
        found = _SETS_ASIDE.fullmatch(sql)
        return bool(found and self._folder in Path(found[1].replace("''", "'")).resolve().parents)

    def _connect(self) -> None:
        self.connection = relay.connect(str(self._path), config=self._config)
        self._in_transaction = False
        self.connection.execute("set enable_progress_bar = false")
        # Settings that DuckDB 1 lacks, and does not need.
        for setting in (
            "lambda_syntax = 'ENABLE_SINGLE_ARROW'",
            "default_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'",
        ):
            with contextlib.suppress(duckdb.Error):
                self.connection.execute(f"set {setting}")
        for sql in self._session:
            # A temporary table may be made twice, or from a table that has since gone.
            with contextlib.suppress(duckdb.CatalogException):
                self.connection.execute(sql)

    def _redirected(self, other: gate.Attachment) -> str:
        if not other.is_local:
            return other.sql(other.location, "read_only")
        location = f":memory:{other.alias}" if other.in_memory else other.location
        return other.sql(str(self._copy_of(location)))

    def _copy_of(self, location: str) -> Path:
        """It keeps its file's name, after which DuckDB names the database."""
        original = None if location.startswith(":memory:") else Path(location).expanduser()
        key = str(original.resolve()) if original else location
        if key not in self._files:
            # Processes that take turns with one folder share its copies.
            folder = self._folder / f"database-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
            self._files[key] = folder / (original.name if original else "memory.duckdb")
            if not folder.exists():
                folder.mkdir()
                if original and original.exists():
                    _copy(original, self._files[key])
        return self._files[key]

    def _transact(self, kind: str) -> None:
        if self._journal is None:
            # All of dbt's cursors share one transaction, which another may have begun or ended.
            if self._in_transaction != (kind == gate.BEGIN):
                self._in_transaction = kind == gate.BEGIN
                self.connection.execute(kind)
        elif kind == gate.BEGIN:
            self._mark = len(self._journal) if self._mark is None else self._mark
        else:
            if kind == gate.ROLLBACK and self._mark is not None and self._journal[self._mark :]:
                del self._journal[self._mark :]
                self._must_replay = True
            self._mark = None

    def _mend(self) -> None:
        if self._in_doubt and not self._must_replay:
            try:
                self.connection.execute("select 1")
            except duckdb.Error:
                self._must_replay = True
        self._in_doubt = False
        if self._must_replay:
            journal, mark = self._roll_back()
            self.begin()
            self._replay(journal)
            self._journal, self._mark = journal, mark

    def _leave_transaction(self) -> None:
        journal, mark = self._roll_back()
        self.commit_trials()
        self._replay(journal[:mark])
        if mark is not None:
            self._transact(gate.BEGIN)
            self._replay(journal[mark:])

    def _roll_back(self) -> tuple[list[tuple[str, Any]], int | None]:
        journal, mark = self._journal or [], self._mark
        self._journal = self._mark = None
        self._in_doubt = self._must_replay = False
        self._transact(gate.ROLLBACK)
        return journal, mark

    def _replay(self, journal: list[tuple[str, Any]]) -> None:
        for sql, bindings in journal:
            relay.execute(self.connection, sql, bindings)


def _copy(original: Path, copy: Path) -> None:
    """Under the lock that DuckDB's readers take, so that no writer is at work meanwhile."""
    with original.open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise RuntimeError(f"{original} is locked by another process.") from None
        log = Path(f"{original.resolve()}.wal")
        if log.exists():
            shutil.copyfile(log, f"{copy}.wal")
        shutil.copyfile(original, copy)
