"""A PostgreSQL database: where it is, and what is in it. Nothing here writes to it."""

import importlib.util
import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from lineal.clients.postgres import INSTALL as INSTALL
from lineal.clients.postgres import IS_THE_USERS
from lineal.model.assets import Column, Schema
from lineal.model.errors import InputError, QueryError, UnreachableError
from lineal.model.names import Name, fold, join_name, qualify
from lineal.model.sightings import TableState
from lineal.warehouses.postgres.session import Session
from lineal.warehouses.tables import quoted

if TYPE_CHECKING:
    from psycopg import Connection

# To see whether a view has a row can take as long as to compute it.
_SECONDS_FOR_A_VIEW = 2
_SECONDS_FOR_ALL_VIEWS = 10
_LISTING = f"""
select n.nspname, c.relname, c.relkind, pg_table_is_visible(c.oid),
    array(select array[attname::text, format_type(atttypid, atttypmod)] from pg_attribute
          where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum)
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and {IS_THE_USERS}
order by (n.nspname, c.relname) = (lower(n.nspname), lower(c.relname))
"""


def has_driver() -> bool:
    return importlib.util.find_spec("psycopg") is not None


@dataclass(frozen=True, slots=True)
class Postgres:
    """`settings` are libpq's, and `role` the one to take on."""

    namespace: str
    catalog: str
    settings: Mapping[str, str] = field(repr=False, compare=False)
    role: str = ""
    # Why it could not be reached. To find that out again would take as long each time.
    _failures: list[str] = field(default_factory=list, repr=False, compare=False)

    @staticmethod
    def at(url: str) -> "Postgres":
        """As libpq reads it, but with no need of it: a scan works without the driver."""
        parts = urlsplit(url)
        who, _, where = parts.netloc.rpartition("@")
        user, _, password = who.partition(":")
        host, _, port = (
            where.rpartition(":") if ":" in where.rpartition("]")[2] else (where, "", "")
        )
        if "," in where:
            host, port = (",".join(one) for one in zip(*map(_split, where.split(",")), strict=True))
        if port.replace(",", "").strip("0123456789"):
            raise InputError(
                "The warehouse url in lineal.toml has no valid port.",
                "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # or @ in the "
                "password percent-encoded.",
            )
        given = {"user": user, "password": password, "host": host.strip("[]"), "port": port}
        given = {key: unquote(value) for key, value in (given | {"dbname": parts.path[1:]}).items()}
        settings = {k: v for k, v in given.items() if v} | dict(
            parse_qsl(parts.query.replace("+", "%2B"))
        )
        host = settings.get("host") or os.environ.get("PGHOST", "localhost")
        port = settings.get("port") or os.environ.get("PGPORT", "5432")
        database = settings.get("dbname") or os.environ.get("PGDATABASE") or settings.get("user")
        if not database:
            hint = "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
            raise InputError("The warehouse url in lineal.toml names no database.", hint)
        return Postgres(f"postgres://{host}:{port}", database, settings | {"dbname": database})

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.catalog}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def address(self) -> str:
        rest = {key: quote(value, safe="") for key, value in self.settings.items()}
        host = self.settings.get("host", "")
        # A socket's folder, or several hosts, can only be given as parameters.
        is_plain = re.fullmatch(r"[\w.-]+", host) and "user" in rest
        place = ""
        if is_plain:
            who = ":".join(rest.pop(key) for key in ("user", "password") if key in rest)
            place = f"{who}@" + ":".join(rest.pop(key) for key in ("host", "port") if key in rest)
        database, query = rest.pop("dbname"), "&".join(f"{k}={v}" for k, v in rest.items())
        return f"postgresql://{place}/{database}?{query}".rstrip("?")

    @property
    def dialect(self) -> str:
        return "postgres"

    def named(self, database: str) -> "Postgres":
        """Another database on the same server, which stands in for this one."""
        return replace(self, settings={**self.settings, "dbname": database}, _failures=[])

    def key(self, table: Name) -> str:
        return join_name(fold(qualify(table, self.catalog, "public")))

    def ensure_readable(self) -> None:
        with self._reading():
            pass

    ensure_free = ensure_readable

    def survey(
        self, tables: Collection[Name], *, closely: bool = True
    ) -> dict[Name, TableState | None]:
        states: dict[Name, TableState | None] = {}
        with self._reading() as session:
            present = {}
            for schema, name, kind, is_visible, columns in session.query(_LISTING):
                found = quoted(schema, name), kind, tuple(Column(*one) for one in columns)
                present[fold((schema, name))] = found
                if is_visible:
                    present[fold((name,))] = found
            until = time.monotonic() + _SECONDS_FOR_ALL_VIEWS
            for table in tables:
                if table[3:] or (table[2:] and table[0].lower() != self.catalog.lower()):
                    continue
                if fold(table[-2:]) not in present:
                    states[table] = None
                    continue
                name, kind, columns = present[fold(table[-2:])]
                states[table] = TableState(kind == "v", columns if closely else (), None)
                if closely and (kind != "v" or time.monotonic() < until):
                    states[table] = _state(session, name, kind == "v", columns)
        return states

    def schemas(self) -> dict[str, Schema]:
        with self._reading() as session:
            return {
                self.key((schema, name)): Schema.of([Column(*one) for one in columns])
                for schema, name, _, _, columns in session.query(_LISTING)
            }

    def connect(self, *, read_only: bool) -> Session:
        session = Session(self._open(), self.label)
        if self.role:
            session.query(f"set role {self.role}")  # As dbt writes it.
        if read_only:
            session.query("set default_transaction_read_only = on")
        return session

    @contextmanager
    def _reading(self) -> Iterator[Session]:
        if self._failures:
            raise UnreachableError(*self._failures)
        try:
            session = self.connect(read_only=True)
        except UnreachableError as error:
            self._failures.extend([error.message, error.hint])
            raise
        try:
            session.query(f"set lock_timeout = '{_SECONDS_FOR_A_VIEW}s'")
            yield session
        finally:
            session.close()

    def _open(self) -> "Connection":
        if not has_driver():
            raise UnreachableError(f"{self.label} cannot be reached without psycopg.", INSTALL)
        import psycopg
        from psycopg.conninfo import make_conninfo

        # So that a server that has gone silent is given up on within minutes.
        usual = {"connect_timeout": "10", "keepalives_idle": "60", "keepalives_interval": "10"}
        settings = {"application_name": "lineal", **usual, **self.settings}
        try:
            conninfo = make_conninfo("", **settings, client_encoding="utf8")
            return psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        except psycopg.Error as error:
            said = str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
            raise UnreachableError(
                f"Cannot connect to {self.label}: {said}",
                "Check that the server is up, and the host, database, user and password.",
            ) from None


def _split(place: str) -> tuple[str, str]:
    host, _, port = place.partition(":")
    return host, port


def _state(session: Session, name: str, is_view: bool, columns: tuple[Column, ...]) -> TableState:
    """What is locked, slow or not ours to read is there, with nothing known of its rows."""
    limit = f"set statement_timeout = '{_SECONDS_FOR_A_VIEW if is_view else 0}s'"
    counted = f"(select 1 from {name} limit 1) as one" if is_view else name
    try:
        rows = int(session.query(limit, f"select count(*) from {counted}")[0][0])
    except QueryError:
        return TableState(is_view, columns, None)
    return TableState(is_view, columns, rows > 0, rows=0 if is_view else rows)
