"""Time questions on a large store, in SQLite and in PostgreSQL."""

from contextlib import closing
from itertools import pairwise

import servers
from large_estate import fill, store_fragment
from timing import compare, lineal, python, question

from lineal.model.assets import Asset, Column, ColumnEdge, Edge, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import Ref
from lineal.store import tables as t
from lineal.store.database import Store
from lineal.store.postgres.address import Address
from lineal.store.postgres.database import PostgresStore

TABLES = t.units, t.mentions, t.leaves, t.edges, t.column_edges, t.assets, t.refs
LINKS = 50
FIRST = "k0k"
UNKNOWN = "an unknown name, with suggestions"
QUESTIONS = {
    "`impact` of a table, 49 deep": 'workspace.impact("mart.k7k_0").assets[48]',
    "`impact` of a column": 'workspace.impact("mart.k7k_0.c1").assets[48]',
    "`ls`, the first 100": "workspace.ls(limit=100)[99]",
    "`ls` with a pattern": 'workspace.ls("k7k")[49]',
    UNKNOWN: 'workspace.impact("mart.k7k_1x")',
}


def chain():
    """One file's 50 tables and 250 column edges."""
    origin, columns = Origin(f"{FIRST}.sql", 1), tuple(Column(f"c{n}", "BIGINT") for n in range(5))
    refs = (Ref("duckdb://shop.duckdb", ("shop", "mart", f"{FIRST}_{n}")) for n in range(LINKS))
    assets = [Asset(ref, ref.name, columns=columns, origin=origin) for ref in refs]
    pairs = [(a.id, b.id) for a, b in pairwise(assets)]
    flows = [ColumnEdge(a, c.name, b, c.name, origin=origin) for a, b in pairs for c in columns]
    flows += (ColumnEdge(a, "c4", b, None, "indirect", origin=origin) for a, b in pairs[:5])
    edges = (Edge(a, b, origin=origin, traced="columns") for a, b in pairs)
    return Fragment(tuple(assets), tuple(edges), tuple(flows))


def repeat(connection, assets):
    """The store has one chain, and the database repeats its rows."""
    numbers = f"select 1 union all select n + 1 from numbers where n < {assets // LINKS - 1}"
    for table in TABLES:
        values = ", ".join(repeated(table, column.name) for column in table.c)
        connection.exec_driver_sql(
            f"with recursive numbers (n) as ({numbers}) insert into {table.name} "
            f"({', '.join(table.c.keys())}) select {values} from numbers, {table.name}"
        )


def in_sqlite(folder, assets):
    store_fragment(root := folder / str(assets), chain())
    with closing(Store(root / ".lineal" / "store.sqlite")) as store, store.writing() as connection:
        repeat(connection, assets)
    return {"cwd": root}


def in_postgres(folder, database, assets):
    """Indexes are made afterwards, which is far quicker."""
    url = f"{database}?schema=s{assets}"
    with closing(PostgresStore(Address.of(url, "The URL"))) as store:
        store.open()
        fill(store, chain())
        with store.writing_graph() as connection:
            run, names = connection.exec_driver_sql, [table.name for table in TABLES[1:]]
            fixtures = run(
                "select 'drop index ' || indexrelid::regclass, pg_get_indexdef(indexrelid) "
                "from pg_index where indrelid = any(%(of)s::regclass[]) union all "
                "select concat('alter table ', conrelid::regclass, ' drop constraint ', conname), "
                "concat('alter table ', conrelid::regclass, ' add ', pg_get_constraintdef(oid)) "
                "from pg_constraint where conrelid = any(%(of)s::regclass[])",
                {"of": names},
            ).all()
            run("set local maintenance_work_mem = '512MB'")
            for drop, _ in fixtures:
                run(drop)
            repeat(connection, assets)
            for _, make in fixtures:
                run(make)
            run(f"analyze {', '.join(table.name for table in TABLES)}")
    return {"cwd": folder, "env": {"LINEAL_STORE": url}}


def repeated(table, column):
    if column == "unit_id" or (table is t.units and column == "id"):
        return f"{column} + n"
    return column if column == "line" else f"replace({column}, '{FIRST}', 'k' || n || 'k')"


def growth(peer, small, large):
    for label, expression in QUESTIONS.items():
        few, many = (
            question(expression, is_refused=label == UNKNOWN, **at) for at in (small, large)
        )
        yield from compare((peer, few), {label: many}, rounds=1)


def questions(folder, assets):
    small, large = in_sqlite(folder, 1_000), in_sqlite(folder, assets)
    peer = "importing Typer, Rich and SQLAlchemy", python("import typer, rich, sqlalchemy")
    ours = {
        "`lineal --help`": lineal("--help", **large),
        "`lineal impact`": lineal("impact", "mart.k7k_0", **large),
    }
    yield from compare(peer, ours, rounds=7)
    yield from growth("on 1,000 assets", small, large)


def postgres(folder, assets):
    with servers.postgres() as server, server.database() as database:
        small, large = (in_postgres(folder, database, size) for size in (10_000, assets))
        yield from growth("on 10,000 assets", small, large)
