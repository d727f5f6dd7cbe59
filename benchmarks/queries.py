"""Time Cypher and a picture on a made-up estate."""

import random
import shutil

from large_estate import store_fragment
from timing import compare, lineal

from lineal.model.assets import Asset, Column, ColumnEdge, Edge
from lineal.model.fragments import Fragment
from lineal.model.names import Ref

LAYERS = 20
TABLES = "MATCH (:Asset {name: 'shop.t0'})-[:FEEDS* SHORTEST]->(b) RETURN count(b)"
COLUMNS = (
    "MATCH (:Asset {name: 'shop.t0'})-[:HAS_COLUMN]->(:Column {name: 'c0'})"
    "-[:FLOWS* SHORTEST]->(c) RETURN count(c)"
)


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


def cypher(folder, size):
    store_fragment(folder, estate(size, 5))
    tables, columns = (lineal("query", text, cwd=folder) for text in (TABLES, COLUMNS))
    yield from compare(
        ("`lineal export`", lineal("export", cwd=folder)),
        {"the first query of tables": tables, "the first of columns": columns},
        lambda: shutil.rmtree(folder / ".lineal" / "cypher", ignore_errors=True),
        rounds=3,
    )
    peer = "`lineal impact`", lineal("impact", "shop.t0", "--json", cwd=folder)
    yield from compare(peer, {"all that is downstream of a table": tables}, rounds=3)


def picture(folder, size):
    store_fragment(folder, estate(size, 0))
    ours = {"`lineal export -o lineage.svg`": lineal("export", "-o", "lineage.svg", cwd=folder)}
    return compare(("`lineal export`", lineal("export", cwd=folder)), ours, rounds=3)
