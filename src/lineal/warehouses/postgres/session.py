"""Send statements to PostgreSQL, and turn its driver's errors into Lineal's."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from lineal.model.errors import LinealError, QueryError

if TYPE_CHECKING:
    from psycopg import Connection, Copy

# With these, a value has one text, whatever the server's or the user's settings.
_PLAIN_TEXT = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "lc_monetary": "C",
    # A policy would hide rows in silence. This makes it an error.
    "row_security": "off",
}
_SWAP = (
    "select current_setting(k), set_config(k, v, false) "
    "from unnest(%s::text[], %s::text[]) as s (k, v)"
)


class Rejected(QueryError):
    """`code` is the SQLSTATE."""

    code = ""


class Session:
    def __init__(self, connection: "Connection", label: str) -> None:
        self._connection, self._label = connection, label
        self._cancelled = False

    @property
    def version(self) -> int:
        return self._connection.info.server_version // 10_000

    @property
    def in_transaction(self) -> bool:
        return self._connection.info.transaction_status.name in ("INTRANS", "INERROR")

    def query(self, *statements: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = []
        for sql in statements:
            with self._translating(), self._connection.cursor() as cursor:
                cursor.execute(sql.encode())
                rows = cursor.fetchall() if cursor.description else []
        return rows

    @contextmanager
    def copying(self, sql: str) -> "Iterator[Copy]":
        with (
            self._translating(),
            self._connection.cursor() as cursor,
            cursor.copy(sql.encode()) as copy,
        ):
            yield copy

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        if not self.in_transaction:
            yield
            return
        self.query("savepoint lineal")
        try:
            yield
        except QueryError:
            self.query("rollback to savepoint lineal", "release savepoint lineal")
            raise
        if self._connection.info.transaction_status.name == "INERROR":
            self.query("rollback to savepoint lineal")
        self.query("release savepoint lineal")

    @contextmanager
    def settings(self, **values: str) -> Iterator[None]:
        """Only for what is inside: users' own statements must see the settings that they chose."""
        with self._translating():
            names = list(values)
            old = self._connection.execute(_SWAP, [names, list(values.values())]).fetchall()
        try:
            yield
        finally:
            # If the transaction has failed, to roll it back resets them.
            if self._connection.info.transaction_status.name in ("IDLE", "INTRANS"):
                with self._translating():
                    self._connection.execute(_SWAP, [names, [row[0] for row in old]])

    def plain_text(self) -> AbstractContextManager[None]:
        return self.settings(**_PLAIN_TEXT)

    def cancel(self) -> None:
        import psycopg

        self._cancelled = True
        with suppress(psycopg.Error):
            self._connection.cancel_safe(timeout=5)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        import psycopg

        if self._cancelled:
            raise LinealError("It was stopped.")
        try:
            yield
        except psycopg.Error as error:
            said = error.diag.message_primary or str(error).strip().partition("\n")[0]
            if self._cancelled:
                raise LinealError("It was stopped.") from None
            if self._connection.closed:
                raise LinealError(
                    f"The connection to {self._label} was lost: {said}",
                    "The server takes back what was not committed.",
                ) from None
            rejected = Rejected("\n".join(filter(None, [said, error.diag.message_detail])))
            rejected.code = error.sqlstate or ""
            raise rejected from None
