"""Connect, so that a session behaves the same whatever the server's and the role's settings."""

import os
import re

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import make_conninfo
from sqlalchemy import Engine, create_engine

from lineal.store.postgres.address import Address

# Each end takes the other for gone after half a minute of silence, and the server frees its locks.
_CLIENT = {
    "fallback_application_name": "lineal",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = {
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "30000",
    # A scan keeps one view while it parses, and a run keeps its lock while a step acts.
    "idle_in_transaction_session_timeout": "0",
    "idle_session_timeout": "0",
    "transaction_timeout": "0",
    "statement_timeout": "0",
    "lock_timeout": "5min",
    "default_transaction_isolation": "read committed",
    "standard_conforming_strings": "on",
    # Nearly every statement is a few lookups in an index.
    "jit": "off",
    "random_page_cost": "1.1",
    "work_mem": "32MB",
}
# An older server lacks some of them. An acknowledged event must outlast a power cut.
_SET = """
    SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS s (name, value)
    WHERE current_setting(name, true) IS NOT NULL
    UNION ALL SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_ESCAPED = re.compile("\1([\1\2])")


class _Escaping(Dumper):
    """PostgreSQL's text holds no NUL. This escape keeps the order of texts, and their prefixes."""

    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _Unescaping(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return _ESCAPED.sub(lambda pair: chr(ord(pair[1]) - 1), text) if "\1" in text else text


def engine_for(address: Address) -> Engine:
    """Its connections begin no transaction unless they are told to."""
    patience = {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": "10"}
    settings = {**_CLIENT, **patience, **address.settings, "client_encoding": "UTF8"}
    session = {**_SESSION, "search_path": f'"{address.schema}"'}

    def connect() -> psycopg.Connection:
        # A prepared statement would keep the plan that it got while its table was small.
        made = psycopg.connect(
            make_conninfo("", **settings), autocommit=True, prepare_threshold=None
        )
        made.execute(_SET, [[*session], [*session.values()]])
        made.adapters.register_dumper(str, _Escaping)
        for type in ("text", "varchar"):
            made.adapters.register_loader(type, _Unescaping)
        return made

    # One thread may hold several connections, so a limit on them could leave it waiting for itself.
    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_pre_ping=True,
        pool_size=3,
        max_overflow=-1,
        use_native_hstore=False,
    )
