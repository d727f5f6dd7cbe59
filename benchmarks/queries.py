"""Time Cypher and the layout on a made-up estate: benchmarks/queries.py [ASSETS [COLUMNS]]."""

import random
import sys
import tempfile
import time
from pathlib import Path

from lineal import Workspace
from lineal.graph.layout import lay_out
from lineal.model.assets import Asset, Column, ColumnEdge, Edge
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments

LAYERS = 20
QUERIES = {
    "count by kind": "MATCH (a:Asset) RETURN a.kind, count(a)",
    "downstream, SHORTEST": (
        "MATCH (:Asset {name: 'shop.t0'})-[:FEEDS* SHORTEST]->(b) RETURN count(b)"
    ),
    "owners downstream": (
        "MATCH (:Asset {name: 'shop.t0'})-[:FEEDS* SHORTEST]->(b)<-[:OWNS]-(o) "
        "RETURN o.name, count(b)"
    ),
    "a column downstream": (
        "MATCH (:Asset {name: 'shop.t0'})-[:HAS_COLUMN]->(:Column {name: 'c0'})"
        "-[:FLOWS* SHORTEST]->(c) RETURN count(c)"
    ),
    "10,000 whole nodes": "MATCH (a:Asset) RETURN a",
}


def estate(size, width):
    """Layers of tables, each made from two nearby tables in the three layers before."""
    chance, per_layer = random.Random(0), size // LAYERS
    columns = tuple(Column(f"c{n}", "BIGINT") for n in range(width))
    assets = [
        Asset(
            Ref("duckdb://shop.duckdb", ("shop", f"t{n}")),
            f"shop.t{n}",
            "table",
            owners=(f"team{n % 50}@example.com",),
            columns=columns,
        )
        for n in range(size)
    ]
    edges, flows = [], []
    for n in range(per_layer, size):
        layer, place = divmod(n, per_layer)
        for back in (1, chance.choice((1, 1, 2, 3))):
            near = (place + chance.randint(-30, 30)) % per_layer
            source, target = assets[max(0, layer - back) * per_layer + near].id, assets[n].id
            edges.append(Edge(source, target))
        flows += (ColumnEdge(source, one.name, target, one.name) for one in columns)
    return Fragment(tuple(assets), tuple(edges), tuple(flows))


def timed(label, function):
    started = time.perf_counter()
    function()
    print(f"  {label:<28} {time.perf_counter() - started:7.2f} s", flush=True)


def time_layout(size):
    fragment = estate(size, 0)
    sizes = {asset.id: (150, 44) for asset in fragment.assets}
    edges = [(edge.source, edge.target) for edge in fragment.edges]
    timed(f"layout of {size:,} assets", lambda: lay_out(sizes, edges))


def main(size=100_000, width=5):
    time_layout(2_000)
    time_layout(20_000)
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, ".lineal")
        state.mkdir()
        fragment, store = estate(size, width), Store(state / "store.sqlite")
        print(f"{size:,} assets, {len(fragment.edges):,} edges, {size * width:,} columns")
        with store.writing() as connection:
            source = ScannedSource(SourceSpec("sql", "made-up"), "", discovered=False)
            replace_fragments(connection, [(source, fragment)])
        store.close()
        del fragment
        with Workspace(folder) as workspace:
            timed("copying assets", lambda: workspace.query("RETURN 1"))
            timed("a query on that copy", lambda: workspace.query(QUERIES["downstream, SHORTEST"]))
            timed(
                "copying columns too", lambda: workspace.query("MATCH (c:Column) RETURN count(c)")
            )
            (copy,) = state.glob("cypher/*.lbug")
            print(f"  the copy has {copy.stat().st_size / 1e6:.0f} MB")
            for label, cypher in QUERIES.items():
                timed(label, lambda cypher=cypher: workspace.query(cypher))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
