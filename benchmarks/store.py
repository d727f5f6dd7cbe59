"""Time questions on a large store in PostgreSQL: benchmarks/store.py [ASSETS]."""

import os
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from timing import LINEAL, command, compare

from lineal import InputError, Workspace
from lineal.model.assets import Asset, Column, ColumnEdge, Edge, Origin
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref
from lineal.store import tables as t
from lineal.store.fragments import replace_fragments
from lineal.store.postgres.address import Address
from lineal.store.postgres.database import PostgresStore

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

TABLES = t.units, t.mentions, t.leaves, t.edges, t.column_edges, t.assets, t.refs
LINKS = 50
FIRST = "k0k"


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


def fill(url, assets):
    """Lineal stores one chain. The server repeats its rows, and makes the indexes afterwards."""
    with closing(PostgresStore(Address.of(url, "The URL"))) as store:
        store.open()
        with store.writing_graph() as connection:
            source = ScannedSource(SourceSpec("sql", "made-up"), "", discovered=False)
            replace_fragments(connection, [(source, chain())])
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
            for table in TABLES:
                values = ", ".join(repeated(table, column.name) for column in table.c)
                run(
                    f"insert into {table.name} ({', '.join(table.c.keys())}) select {values} "
                    f"from generate_series(1, {assets // LINKS - 1}) as n, {table.name}"
                )
            for _, make in fixtures:
                run(make)
            run(f"analyze {', '.join(table.name for table in TABLES)}")
            return run(
                "select (select count(*) from assets), sum(json_array_length(data::json)) "
                "from column_edges"
            ).one()


def repeated(table, column):
    if column == "unit_id" or (table is t.units and column == "id"):
        return f"{column} + n"
    return column if column == "line" else f"replace({column}, '{FIRST}', 'k' || n || 'k')"


def misspelled(workspace):
    with suppress(InputError):
        workspace.impact("mart.k77k_1x")


def store(folder, assets=1_000_000):
    import servers

    questions = {
        "impact of a table": lambda w: w.impact("mart.k77k_0"),
        "impact of a column": lambda w: w.impact("mart.k77k_0.c1"),
        "trace": lambda w: w.trace("k77k_49"),
        "show": lambda w: w.show("mart.k77k_9"),
    }
    searches = {
        "ls, the first 100": lambda w: w.ls(limit=100),
        "ls k77k": lambda w: w.ls("k77k"),
        "an unknown name": misspelled,
    }
    with servers.postgres() as server, server.database() as database, ExitStack() as stack:
        urls, spaces = {size: f"{database}?schema=s{size}" for size in (10_000, assets)}, {}
        for size, url in urls.items():
            started = time.perf_counter()
            counted = "{:,} assets and {:,} column edges".format(*fill(url, size))
            print(f"  {counted}, loaded in {time.perf_counter() - started:.0f} s", flush=True)
            with patch.dict(os.environ, LINEAL_STORE=url):
                spaces[size] = stack.enter_context(Workspace(folder))
            assert len(spaces[size].impact("mart.k77k_0.c1").assets) == LINKS - 1
        for rounds, group in ((11, questions), (3, searches)):
            for label, ask in group.items():
                small, large = ((f"{label}, {n:,}", partial(ask, w)) for n, w in spaces.items())
                compare(small, [large], rounds)
        words = LINEAL, "-C", folder, "impact", "mart.k77k_0"
        small, large = (
            (f"lineal impact, {size:,}", command("env", f"LINEAL_STORE={url}", *words))
            for size, url in urls.items()
        )
        compare(small, [large], 5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        store(Path(temporary), *map(int, sys.argv[1:]))
