"""List, describe, walk and export the graph."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from lineal.explore.columns import column_lineage
from lineal.explore.lookup import find_asset, find_asset_or_column
from lineal.graph import walk
from lineal.model.answers import Details, Graph, Lineage, Reached
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader

T = TypeVar("T")
_NEWEST_RUNS = 5


def describe(graph: GraphReader, history: HistoryReader, text: str) -> Details:
    asset, _ = find_asset_or_column(graph, text)
    recipes = graph.recipes([asset.id]).get(asset.id, [])
    before = _lineage(graph, asset, walk.upstream([asset.id], graph.edges_to, 1))
    after = _lineage(graph, asset, walk.downstream([asset.id], graph.edges_from, 1))
    return Details(
        asset=asset,
        upstream=tuple(reached.asset for reached in before.assets),
        downstream=tuple(reached.asset for reached in after.assets),
        recipe=recipes[0] if recipes and not asset.history else None,
        checks=tuple(graph.checks([asset.id]).get(asset.id, ())),
        findings=tuple(graph.findings([asset.id])),
        runs=tuple(history.runs(asset.id, limit=_NEWEST_RUNS)),
        facets=history.facets(asset.id),
    )


def impact(graph: GraphReader, text: str, depth: int | None) -> Lineage:
    asset, column = find_asset_or_column(graph, text)
    if column is not None:
        return column_lineage(graph, asset, column, valid_depth(depth), downstream=True)
    return _lineage(graph, asset, walk.downstream([asset.id], graph.edges_from, valid_depth(depth)))


def reach(graph: GraphReader, asset: Asset, column: str | None) -> list[Asset]:
    """What a change to a column, or to all of an asset, can get to."""
    if column is None:
        walked = _lineage(graph, asset, walk.downstream([asset.id], graph.edges_from))
    else:
        walked = column_lineage(graph, asset, column, None, downstream=True)
    return [reached.asset for reached in walked.assets]


def trace(graph: GraphReader, text: str, depth: int | None) -> Lineage:
    asset, column = find_asset_or_column(graph, text)
    if column is not None:
        return column_lineage(graph, asset, column, valid_depth(depth), downstream=False)
    return _lineage(graph, asset, walk.upstream([asset.id], graph.edges_to, valid_depth(depth)))


def shortest_path(graph: GraphReader, start: str, end: str) -> tuple[Asset, ...]:
    first, last = find_asset(graph, start), find_asset(graph, end)
    walked = walk.downstream([first.id], graph.edges_from)
    if last.id not in walked.depth:
        return ()
    ids = walked.path_to(last.id)
    assets = graph.assets(ids)
    return tuple(assets[id] for id in ids)


def whole_graph(
    graph: GraphReader, within: Collection[str] | None = None, *, column_edges: bool = True
) -> Graph:
    """Every asset, or those `within`, and all the edges between them."""
    edges, flows = graph.edges_from(within), graph.column_edges_from(within if column_edges else ())
    if within is not None:
        edges = [edge for edge in edges if edge.target in within]
        flows = [edge for edge in flows if edge.target in within]
    return Graph(
        assets=tuple(asset for _, asset in sorted(graph.assets(within).items())),
        edges=_once(edges, lambda e: (e.source, e.target, e.kind, e.via or "")),
        column_edges=_once(
            flows,
            lambda e: (e.source, e.source_column, e.target, e.target_column or "", e.kind),
        ),
        findings=tuple(graph.findings(within)),
    )


def _lineage(graph: GraphReader, start: Asset, walked: walk.Walk) -> Lineage:
    assets = graph.assets(walked.depth)
    # A SQL file that builds a listed table is that table's definition, as a dbt model's file is,
    # and not one more thing at risk. Nor is a job that only runs such code.
    definitions = walked.carriers - walked.uncoded
    reached = [
        Reached(asset, walked.depth[id], tuple(walked.parents[id]))
        for id, asset in assets.items()
        if id != start.id and not (asset.kind in ("sql_file", "job") and id in definitions)
    ]
    reached.sort(key=lambda one: (one.depth, one.asset.name, one.asset.id))
    findings = tuple(one for one in graph.findings(assets) if not one.of_columns)
    return Lineage(start, None, tuple(reached), walked.truncated, findings)


def valid_depth(depth: int | None) -> int | None:
    if depth is not None and depth < 0:
        raise InputError(f"The depth cannot be {depth}.", "Give a number of hops, or leave it out.")
    return depth


def _once(edges: Iterable[T], key: Callable[[T], tuple[str, ...]]) -> tuple[T, ...]:
    """Sorted, with an edge that several files or sources give counted once."""
    chosen: dict[tuple[str, ...], T] = {}
    for edge in edges:
        other = chosen.setdefault(name := key(edge), edge)
        if other is not edge:
            chosen[name] = max(other, edge, key=repr)
    return tuple(chosen[name] for name in sorted(chosen))
