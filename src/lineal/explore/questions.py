"""List, describe, walk and export the graph."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from lineal.explore.columns import column_lineage
from lineal.explore.lookup import find_asset, find_asset_or_column
from lineal.files.links import Links
from lineal.graph import walk
from lineal.graph.provenance import distinct
from lineal.model.answers import Details, Graph, Lineage, NamedEdge, Reached
from lineal.model.assets import Asset, ColumnEdge, Edge, Failure
from lineal.model.errors import InputError
from lineal.model.kinds import BOX_KINDS, COMPUTE_KINDS, RUNNER_KINDS, is_file, is_machinery
from lineal.model.migration import failures_of
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader

_NEWEST_RUNS = 5


def describe(graph: GraphReader, history: HistoryReader, root: Path, text: str) -> Details:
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
        edges=_named_edges(graph, asset.id),
        link=Links(root).of(asset),
        failures=failures(graph, asset),
    )


def failures(graph: GraphReader, asset: Asset) -> tuple[Failure, ...]:
    """What has to change in it for a migration."""
    unowned = graph.findings_in(asset.origin.file) if asset.origin.file and is_file(asset) else []
    return failures_of(asset, [*graph.findings([asset.id]), *unowned])


def _named_edges(graph: GraphReader, id: str) -> tuple[NamedEdge, ...]:
    edges = [*graph.edges_to([id]), *graph.edges_from([id])]
    assets = graph.assets({end for e in edges for end in (e.source, e.target, e.via) if end})
    names = {id: asset.name for id, asset in assets.items()}
    return tuple(
        NamedEdge(names[e.source], names[e.target], e.kind, names.get(e.via or ""), e.provenance)
        for e in sorted(distinct(edges, assets), key=lambda edge: edge.target != id)
    )


def impact(graph: GraphReader, text: str, depth: int | None) -> Lineage:
    asset, column = find_asset_or_column(graph, text)
    if column is not None:
        return column_lineage(graph, asset, column, valid_depth(depth), downstream=True)
    edges_from = (
        _with_hosted_code(graph, asset) if is_machinery(asset) else partial(_through_queries, graph)
    )
    return _lineage(graph, asset, walk.downstream([asset.id], edges_from, valid_depth(depth)))


def _through_queries(graph: GraphReader, ids: Collection[str]) -> list[Edge]:
    """A saved query hands on all that it reads, to the dashboards that show it."""
    edges = graph.edges_from(ids)
    kinds = graph.kinds_of({edge.target for edge in edges if edge.kind == "reads"})
    return [replace(e, kind="feeds") if kinds.get(e.target) == "query" else e for e in edges]


def _with_hosted_code(graph: GraphReader, start: Asset) -> walk.EdgesOf:
    """Edges lead from a notebook to its task, yet a change to the task's cluster reaches both.

    It goes on to what the notebook writes, but not to the other tasks that run it elsewhere.
    """
    hosts = {start.id} if start.kind in (*RUNNER_KINDS, "job") else set()
    changed = {start.id}

    def edges_from(ids: Collection[str]) -> list[Edge]:
        outward = _through_queries(graph, ids)
        edges = [edge for edge in outward if edge.kind != "uses" or edge.source in changed]
        uses = [edge for edge in edges if edge.kind == "uses"]
        inward = [e for e in graph.edges_to(hosts.intersection(ids)) if e.kind == "uses"]
        assets = graph.assets({edge.source for edge in (*uses, *inward)})
        hosts.update(e.target for e in uses if assets[e.source].kind in COMPUTE_KINDS)
        changed.update(edge.target for edge in edges if edge.kind != "reads")
        for edge in inward:
            part = assets[edge.source]
            is_started = part.kind == "pipeline" or (part.kind, start.kind) == ("task", "job")
            if is_file(part) or is_started:
                hosts.update([part.id] * is_started)
                edges.append(Edge(edge.target, part.id, "uses"))
        return edges

    return edges_from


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


def of_kind(walked: Lineage, kind: str) -> Lineage:
    kept = tuple(one for one in walked.assets if one.asset.kind == kind)
    ids = {walked.start.id, *(one.asset.id for one in kept)}
    findings = tuple(one for one in walked.findings if one.asset in ids)
    return replace(walked, assets=kept, hops=(), findings=findings)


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
    assets = graph.assets(within)
    return Graph(
        assets=tuple(asset for _, asset in sorted(assets.items())),
        edges=distinct(edges, assets),
        column_edges=_once(flows),
        findings=tuple(graph.findings(within)),
    )


def _lineage(graph: GraphReader, start: Asset, walked: walk.Walk) -> Lineage:
    assets = graph.assets(walked.depth)
    # A SQL file that builds a listed table is that table's definition, as a dbt model's file is,
    # and not one more thing at risk. Nor is a job that only runs such code.
    definitions = {
        id
        for id in walked.carriers - walked.uncoded
        if not any(is_machinery(assets[parent]) for parent in walked.parents.get(id, ()))
    }
    # From a machine or a file, other files stand for their boxes.
    is_coarse = is_machinery(start) and start.kind not in BOX_KINDS
    boxes = {
        id
        for id, asset in assets.items()
        if is_coarse and asset.kind in BOX_KINDS and asset.origin.file != start.origin.file
    }
    reached = [
        Reached(asset, walked.depth[id], tuple(walked.parents[id]))
        for id, asset in assets.items()
        if id != start.id
        and id not in boxes
        and not (asset.kind in ("sql_file", "job") and id in definitions)
    ]
    reached.sort(key=lambda one: (one.depth, one.asset.name, one.asset.id))
    findings = tuple(one for one in graph.findings(assets) if not one.of_columns)
    return Lineage(start, None, tuple(reached), walked.truncated, findings)


def valid_depth(depth: int | None) -> int | None:
    if depth is not None and depth < 0:
        raise InputError(f"The depth cannot be {depth}.", "Give a number of hops, or leave it out.")
    return depth


def _once(edges: Iterable[ColumnEdge]) -> tuple[ColumnEdge, ...]:
    """Sorted, with an edge that several files or sources give counted once."""
    chosen: dict[tuple[str, ...], ColumnEdge] = {}
    for edge in edges:
        name = edge.source, edge.source_column, edge.target, edge.target_column or "", edge.kind
        other = chosen.setdefault(name, edge)
        if other is not edge:
            chosen[name] = max(other, edge, key=repr)
    return tuple(chosen[name] for name in sorted(chosen))
