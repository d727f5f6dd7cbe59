"""Measure, copy and replace PostgreSQL's tables."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineal.model.assets import Column
from lineal.model.backups import Shape
from lineal.model.errors import QueryError
from lineal.model.names import Name, fold, join_name
from lineal.warehouses.base import Connection, Copy
from lineal.warehouses.postgres import catalog, dependents, transfer
from lineal.warehouses.postgres.catalog import Relation
from lineal.warehouses.postgres.database import Postgres
from lineal.warehouses.postgres.dependents import Dependent
from lineal.warehouses.postgres.session import Session
from lineal.warehouses.tables import literal, quoted

# While a step waits for a lock, everyone who wants that table waits behind it.
_LOCK_TIMEOUT = "60s"
_CONCURRENTLY = re.compile(r"^(\s*(create|drop)\s+(unique\s+)?index)\s+concurrently\b", re.I)
_GRANTS = ("grant ", "owner ")


class PostgresConnector:
    is_newer = False

    def __init__(self, database: Postgres, capacity: int) -> None:
        self._database, self.capacity = database, capacity

    @contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator["PostgresConnection"]:
        with closing(self._database.connect(read_only=read_only)) as session:
            yield PostgresConnection(session, self._database)

    def close(self) -> None:
        """Each connection is closed when its work ends."""

    kill = close


class PostgresConnection(Connection):
    def __init__(self, session: Session, database: Postgres) -> None:
        self.session, self._database = session, database
        # A copy is a database of another name, and PostgreSQL knows only the one that it is in.
        is_copy = database.settings["dbname"] != database.catalog
        own = re.escape(database.catalog)
        prefix = rf'(?<![\w."])(?:"{own}"|{own})\.(?=(?:"[^"]+"|\w+)\.["\w])'
        self._own_name = re.compile(prefix, re.I) if is_copy else None

    def query(self, *statements: str) -> Sequence[Sequence[Any]]:
        name = self._own_name
        return self.session.query(*(name.sub("", sql) if name else sql for sql in statements))

    def cancel(self) -> None:
        self.session.cancel()

    def tolerating(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return self.session.tolerating()

    def name(self, table: Name) -> str:
        return quoted(*self._relation(table).name)

    def spelling(self, table: Name) -> Name:
        """A name in full is dbt's, and exact. A script's is folded, as PostgreSQL folds it."""
        found = catalog.find(self.session, table)
        return found.name if found else table[-2:] if table[2:] else fold(table)

    def address(self) -> str:
        return self._database.address

    def destroy(self, tables: Sequence[Name]) -> list[str]:
        for relation in self._present(tables):
            self.query(f"drop {relation.kind} if exists {quoted(*relation.name)} cascade")
        return []

    def kind(self, table: Name) -> str | None:
        found = catalog.find(self.session, table)
        return found.kind if found else None

    def columns(self, table: Name) -> tuple[Column, ...]:
        rows = self.query(
            "select attname, format_type(atttypid, atttypmod) from pg_attribute where attrelid = "
            f"{self._relation(table).oid} and attnum > 0 and not attisdropped order by attnum"
        )
        return tuple(Column(*row) for row in rows)

    def comment(self, table: Name) -> str | None:
        ((said,),) = self.query(f"select obj_description({self._relation(table).oid}, 'pg_class')")
        return str(said) if said else None

    def measure(self, table: Name, columns: Sequence[Column] = ()) -> tuple[int, str]:
        relation = self._relation(table)
        total = "coalesce(sum(('x' || left(md5(row(t.*)::text), 15))::bit(60)::bigint), 0)::text"
        sql = f"select count(*), {total} from {quoted(*relation.name)} as t"
        # A view's own query needs the settings that its users have.
        with self.session.settings() if relation.kind == "view" else self.session.plain_text():
            ((rows, checksum),) = self.query(sql)
        return int(rows), f"postgres:{checksum}"

    def shape(self, table: Name) -> tuple[Name, Shape]:
        relation = self._relation(table)
        return relation.name, catalog.shape_of(self.session, relation)

    def save(self, table: Name, file: Path) -> tuple[int, str]:
        is_alone = not self.session.in_transaction
        if is_alone:
            self.freeze([table])
        transfer.to_parquet(self.session, self.name(table), self.columns(table), file)
        measured = self.measure(table)
        if transfer.count_rows(file) != measured[0]:
            raise QueryError(f"The rows of {join_name(table)} cannot be kept exactly in Parquet.")
        if is_alone:
            self.query("commit")
        return measured

    def measure_copy(self, copy: Copy) -> tuple[int, str]:
        assert copy.file is not None
        return transfer.count_rows(copy.file), ""

    def freeze(self, tables: Collection[Name]) -> None:
        found = self._present(tables)
        self.query("begin isolation level repeatable read read only")
        # Before the first query, which fixes the moment: TRUNCATE would otherwise show through it.
        for relation in (one for one in found if one.kind == "table"):
            # Reading it will say what is wrong.
            self._try(f"lock table {quoted(*relation.name)} in access share mode")
        self.query("select 1")

    def begin(self, tables: Sequence[Name], shared: Sequence[str] = ()) -> None:
        self.query("begin", f"set local lock_timeout = '{_LOCK_TIMEOUT}'")
        for schema in sorted({table[-2] for table in tables if table[1:]}):
            self._create_schema(schema)
        for sql in shared:
            # It is there, or the build will say so.
            self._try(sql)
        # Others may go on reading until it is replaced, but no row may arrive and then be lost.
        names = [quoted(*one.name) for one in self._present(tables) if one.kind == "table"]
        if names:
            self.query(f"lock table {', '.join(names)} in exclusive mode")

    @contextmanager
    def replacing(
        self, tables: Sequence[Name], rebuilt_later: Collection[str]
    ) -> Iterator[list[str]]:
        present, warnings = self._present(tables), list[str]()
        held = dependents.capture(self.session, present)
        for relation in reversed(present):
            self._drop(relation)
        yield warnings
        spare = [one.name for one in held if self._database.key(one.name) in rebuilt_later]
        warnings += dependents.mend(self.session, held, strictly=True, expendable=spare)

    def run_script(self, statement: str) -> None:
        self.query(_CONCURRENTLY.sub(r"\1", statement))

    def end_script(self) -> None:
        self.query("reset search_path")

    def load(self, copies: Sequence[Copy], *, exactly: bool) -> list[str]:
        present = {copy.table: catalog.find(self.session, copy.table) for copy in copies}
        found = [relation for relation in present.values() if relation]
        if parents := [one for one in found if catalog.has_heirs(self.session, one.oid)]:
            raise QueryError(
                f"{join_name(parents[0].name)} cannot be restored, since {catalog.INHERITED}: "
                "their rows would move into it. Restore it by hand from the Parquet file."
            )
        held = {one.name: one for one in dependents.capture(self.session, found)}
        # To empty or drop a table, no foreign key may lead to it. They are all added again.
        self._drop_keys_to([one.oid for one in found])
        recorded = []
        for copy in copies:
            relation, after = present[copy.table], copy.shape.after
            if relation and any(key.startswith("grant ") for key in held[relation.name].fixtures):
                # What has been revoked since stays revoked.
                after = {key: sql for key, sql in after.items() if not key.startswith(_GRANTS)}
            recorded.append(Dependent(copy.table, after))
            self._fill(copy, exactly)
        warnings = dependents.mend(self.session, recorded, strictly=True)
        # One that was dropped with its table is filled as it is made again. The others are stale.
        for view, _ in catalog.views_over(self.session, [one.oid for one in found]):
            if view.kind == "materialized view":
                self.query(f"refresh materialized view {quoted(*view.name)}")
        warnings += dependents.mend(self.session, held.values(), strictly=not exactly)
        lost = (sql for c in copies if present[c.table] is None for sql in c.shape.referrers)
        return warnings + [w for sql in lost for w in dependents.add_foreign_key(self.session, sql)]

    def put_back(self, copy: Copy) -> None:
        self.begin([copy.table])
        self.load([copy], exactly=True)
        self.query("commit")

    def _fill(self, copy: Copy, exactly: bool) -> None:
        """Where it can, the table stays, and so does all that Lineal does not know to keep."""
        relation, shape = catalog.find(self.session, copy.table), copy.shape
        now = catalog.shape_of(self.session, relation) if relation else None
        fits = now and (
            now.create == shape.create or (not exactly and now.columns == shape.columns)
        )
        gained = now.after.keys() - shape.after.keys() if now and exactly else ()
        stays = fits and not any(key.startswith(("constraint", "unique")) for key in gained)
        triggers: Sequence[Sequence[str]] = []
        if relation and now and stays and copy.file:
            name, shape = quoted(*relation.name), replace(shape, generated=now.generated)
            # They would change the rows, or record their arrival a second time.
            triggers = self.query(
                "select quote_ident(tgname) from pg_trigger where not tgisinternal and "
                f"tgenabled = 'O' and tgrelid = {relation.oid}"
            )
            keys = self.query(
                "select quote_ident(conname) from pg_constraint where contype = 'f' and "
                f"conparentid = 0 and conrelid = {relation.oid}"
            )
            self.query(*(f"alter table {name} drop constraint {key}" for (key,) in keys))
            self.query(*(f"alter table {name} disable trigger {one}" for (one,) in triggers))
            self.query(f"truncate {name}")
        else:
            if relation:
                self._drop(relation)
            for sql in shape.before:
                self._try(sql)
            self.query(shape.create)
            name = self.name(copy.table)
        for sql in shape.parts:
            self._try(sql)
        if copy.file:
            stored = [column.name for column in shape.columns if column.name not in shape.generated]
            transfer.from_parquet(self.session, name, stored, copy.file)
            self.query(*(f"alter table {name} enable trigger {one}" for (one,) in triggers))
            self.query(f"analyze {name}")

    def _drop(self, relation: Relation) -> None:
        """Not with CASCADE: what was not captured must stop the step rather than go with it."""
        if catalog.find(self.session, relation.name) is None:
            return
        views = [view for view, _ in catalog.views_over(self.session, [relation.oid])]
        self._drop_keys_to([relation.oid])
        self.query(*(f"drop {one.kind} {quoted(*one.name)}" for one in (*views[::-1], relation)))

    def _drop_keys_to(self, oids: list[int]) -> None:
        for table, key, _ in catalog.foreign_keys_to(self.session, oids):
            self.query(f"alter table {quoted(*table.name)} drop constraint {quoted(key)}")

    def _try(self, sql: str) -> None:
        """If it is rejected, the transaction goes on without it."""
        with suppress(QueryError), self.tolerating():
            self.query(sql)

    def _create_schema(self, schema: str) -> None:
        """To ask for one that is there needs a privilege that the user may not have."""
        there = f"select 1 from pg_namespace where nspname = {literal(schema)}"
        if not self.query(there):
            # Another step may be making it, and this then waits for that one to end.
            self._try(f"create schema {quoted(schema)}")

    def _present(self, tables: Collection[Name]) -> list[Relation]:
        return [found for table in tables if (found := catalog.find(self.session, table))]

    def _relation(self, table: Name) -> Relation:
        found = catalog.find(self.session, table)
        if found is None:
            raise QueryError(f'relation "{join_name(fold(table[-2:]))}" does not exist')
        return found
