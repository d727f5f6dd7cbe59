"""A copy of a DuckDB database in a child process, from which no statement can write outside."""

import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lineal.clients.child import Child, Row
from lineal.model.errors import InputError, QueryError
from lineal.model.names import Name

_LOCK = "lock"


class Sandbox:
    """`home` holds a folder for each sandbox. A statement that fails raises QueryError."""

    def __init__(self, home: Path, python: str, cwd: Path, env: Mapping[str, str]) -> None:
        _sweep(home)
        self.folder = home / secrets.token_hex(6)
        self.folder.mkdir(parents=True, mode=0o700)
        self._lock = FileLock(self.folder / _LOCK, thread_local=False)
        self._lock.acquire()
        self._child = Child("The copy's DuckDB", python, "sandbox_server", cwd, env)

    def open(self, database: Path | None) -> None:
        self._start(path=str(database or ":memory:"))

    def open_with_dbt(self, arguments: Sequence[str]) -> list[str]:
        """Copy whatever dbt connects to. Returns the errors of its on-run-start hooks."""
        return [str(error) for error in self._start(arguments=arguments)]

    def query(self, *statements: str) -> Sequence[Row]:
        """Run queries that Lineal wrote, and return the rows of the last."""
        return [self._ask("read", sql=sql) for sql in statements][-1]

    def run(self, *statements: str) -> Sequence[Row]:
        """Run any statements, but for those that might reach outside; see `withheld`."""
        return self._ask("script", statements=statements)

    def run_node(self, node: str, *, record: bool = False) -> Sequence[Row]:
        """Do what dbt would for a model, a seed or a test. `record`: it is to be done again."""
        return self._ask("node", node=node, record=record)

    def sql_of(self, node: str) -> str:
        return str(self._child.ask("text", node=node)["rows"])

    def location(self, source: str) -> str:
        """What dbt writes in SQL for a source."""
        return str(self._child.ask("location", source=source)["rows"])

    def relocate(self, source: str, table: Name) -> None:
        self._ask("relocate", source=source, table=table)

    def drop_temporary(self) -> None:
        self._ask("drop_temporary")

    def withheld(self) -> list[str]:
        """The kinds of statement that were not run, since this was last asked."""
        return list(dict.fromkeys(map(str, self._ask("withheld"))))

    def settle(self) -> None:
        """The settings and temporary macros made so far hold from now on."""
        self._ask("settle")

    def limit(self, seconds: float | None) -> None:
        """From now on, a request that takes longer fails."""
        self._ask("limit", seconds=seconds)

    def commit_trials(self) -> None:
        """Slower, but for statements that cannot share a transaction."""
        self._ask("commit_trials")

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What is done inside is taken back."""
        self._ask("begin")
        try:
            yield
        finally:
            if self._child.alive:
                self._ask("restore")

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, **how: object) -> list[Row]:
        try:
            return self._ask("start", folder=str(self.folder), **how)
        except QueryError as error:
            hint = "Nothing was changed."
            if "is locked by" in error.message:
                hint = f"Close that one, or let it finish, and try again. {hint}"
            raise InputError(f"Cannot work on a copy: {error.message}", hint) from None

    def _ask(self, op: str, **fields: object) -> list[Row]:
        rows: list[Row] = self._child.ask(op, **fields)["rows"]
        return rows


def _sweep(home: Path) -> None:
    """Remove the copies of runs that ended with no chance to do so."""
    for lock in home.glob(f"*/{_LOCK}"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent, ignore_errors=True)
