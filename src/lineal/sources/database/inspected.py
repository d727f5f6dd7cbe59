"""Read the catalog of any database that SQLAlchemy can inspect."""

import sqlite3
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, inspect, make_url
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SAWarning, SQLAlchemyError

from lineal.model.assets import Column
from lineal.model.errors import InputError, QueryError, UnreachableError
from lineal.model.names import Name, join_name
from lineal.sources.database.catalog import Catalog, ForeignKey, Relation
from lineal.sources.database.places import Place
from lineal.sources.database.urls import DatabaseUrl

_BUILT_IN = frozenset(
    "information_schema pg_catalog performance_schema mysql sys system guest db_owner "
    "db_accessadmin db_securityadmin db_ddladmin db_backupoperator db_datareader db_datawriter "
    "db_denydatareader db_denydatawriter".split()
)


def read_file(path: Path, namespace: str) -> Catalog:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        connection.execute("pragma schema_version")  # Until now any file would do.
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)
    try:
        return _read(engine, Place(namespace, database=path.stem), "", str(path))
    except UnreachableError as error:
        hint = "Check that it is a SQLite file. For DuckDB, write duckdb:///FILE."
        raise InputError(error.message, hint) from None


def read_server(url: DatabaseUrl) -> Catalog:
    try:
        parsed = make_url(url.whole)
        engine = create_engine(parsed, poolclass=NullPool)
    except (NoSuchModuleError, ImportError) as error:
        missing = getattr(error, "name", None) or f"a SQLAlchemy dialect for {url.scheme}"
        raise InputError(
            f"{url.public} cannot be reached without {missing}.",
            f"Install it beside Lineal, or name a driver that you have: {url.engine}+DRIVER://...",
        ) from None
    except (SQLAlchemyError, ValueError) as error:
        raise InputError(f"{url.public} is not a valid URL: {url.gist(error)}") from None
    # Snowflake and Trino take a schema after the database.
    database, _, schema = (parsed.database or "").partition("/")
    database = database or dict(url.query).get("service_name", "")
    place = Place.on(url.engine, parsed.host or "", parsed.port, database)
    return _read(engine, place, database if place.is_flat else schema, url.public)


def _read(engine: Engine, place: Place, only: str, shown: str) -> Catalog:
    """`only` is the one schema to read, if it is not empty."""
    try:
        connection = engine.connect()
    except Exception as error:  # Not every driver raises the errors that the DB-API lists.
        hint = "Check that the server is up, and the host, database, user and password."
        raise UnreachableError(f"Cannot connect to {shown}: {_said(error)}", hint) from None
    with connection, warnings.catch_warnings():
        warnings.simplefilter("ignore", SAWarning)  # It warns of each type that it does not know.
        try:
            return _Inspection(connection, place).catalog(only)
        except SQLAlchemyError as error:
            raise QueryError(_said(error)) from None


def _said(error: Exception) -> str:
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


class _Inspection:
    def __init__(self, connection: Connection, place: Place) -> None:
        self._connection, self._inspector = connection, inspect(connection)
        self._catalog = Catalog(place)

    def catalog(self, only: str) -> Catalog:
        schemas = [only] if only else self._inspector.get_schema_names()
        for schema in schemas:
            if only or schema.lower() not in _BUILT_IN:
                self._catalog.schemas.append(self._name(schema, "")[:-1])
                self._read_schema(schema)
        return self._catalog

    def _name(self, schema: str, table: str) -> Name:
        return self._catalog.place.table((schema, table)).parts

    def _read_schema(self, schema: str) -> None:
        asked = self._inspector
        place = f"the schema {schema}"
        tables = self._ask(place, lambda: asked.get_table_names(schema)) or []
        views = self._ask(place, lambda: asked.get_view_names(schema)) or []
        kept = self._ask(place, lambda: asked.get_materialized_view_names(schema)) or []
        names = list(dict.fromkeys((*tables, *views, *kept)))

        def of_each(
            names: list[str], at_once: Callable[..., Mapping[Any, Any]], alone: Callable[..., Any]
        ) -> dict[str, Any]:
            """One broken view spoils the answer for all, and each is then asked about alone."""
            found = self._ask("", lambda: at_once(schema, kind=ObjectKind.ANY)) or {}
            answers = {name: answer for (_, name), answer in found.items()}
            for name in set(names) - answers.keys():
                answers[name] = self._ask(join_name((schema, name)), partial(alone, name, schema))
            return answers

        columns = of_each(names, asked.get_multi_columns, asked.get_columns)
        keys = of_each(tables, asked.get_multi_foreign_keys, asked.get_foreign_keys)
        comments = of_each(tables, asked.get_multi_table_comment, asked.get_table_comment)
        for name in names:
            listed = columns.get(name) or ()
            relation = Relation(
                self._name(schema, name),
                columns=[Column(one["name"], self._type(one["type"])) for one in listed],
                comment=(comments.get(name) or {}).get("text") or "",
                comments={one["name"]: one["comment"] for one in listed if one.get("comment")},
                keys=[self._key(schema, key) for key in keys.get(name) or ()],
                tags=("materialized",) if name in kept else (),
            )
            if name in views or name in kept:
                relation = replace(relation, is_view=True, sql=self._definition(schema, name))
            self._catalog.relations.append(relation)

    def _definition(self, schema: str, view: str) -> str:
        return self._ask("", lambda: self._inspector.get_view_definition(view, schema)) or ""

    def _key(self, schema: str, key: Mapping[str, Any]) -> ForeignKey:
        table = self._name(key["referred_schema"] or schema, key["referred_table"])
        return ForeignKey((*key["constrained_columns"],), table, (*key["referred_columns"],))

    def _type(self, type: Any) -> str | None:
        with suppress(SQLAlchemyError, NotImplementedError):
            return str(type.compile(self._connection.dialect))
        return None

    def _ask(self, what: str, question: Callable[[], Any]) -> Any:
        """None if the dialect cannot tell, or the database will not; that is said of `what`."""
        try:
            return question()
        except NotImplementedError:
            return None
        except SQLAlchemyError as error:
            if isinstance(error, DBAPIError) and error.connection_invalidated:
                raise
            self._connection.rollback()
            if what:
                self._catalog.unread.append(f"Not all of {what} was read: {_said(error)}.")
            return None
