"""Find the files of code behind assets, and give the commits to those a place in the graph."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from lineal.config import FILE
from lineal.graph.order import closure
from lineal.model.answers import Graph
from lineal.model.assets import Asset, Edge
from lineal.model.kinds import BOX_KINDS, CODE_KINDS, is_file, own_file
from lineal.store.commits import CommitReader
from lineal.store.graph import GraphReader


def files_of(graph: GraphReader, assets: Collection[Asset]) -> dict[str, set[str]]:
    """By id: its own, its macros', those that write it, and all that these import or run."""
    known = {asset.id: asset for asset in assets}
    files = {id: _own(asset) for id, asset in known.items()}
    makers: dict[str, set[str]] = defaultdict(set)
    for edge in graph.edges_to([id for id in known if known[id].kind not in CODE_KINDS]):
        if edge.basis == "code" and edge.kind in ("feeds", "writes"):
            files[edge.target] |= {edge.origin.file or FILE} - {FILE}
        if edge.kind == "writes":
            makers[edge.target].add(edge.source)
    for id, asset in known.items():
        if asset.kind in CODE_KINDS - BOX_KINDS:
            makers[id].add(id)
    parts, code = _parts(graph, {maker for ids in makers.values() for maker in ids})
    for id, ids in makers.items():
        files[id].update(file for part in closure(ids, parts) for file in _own(code[part]))
    return files


def with_commits(graph: Graph, commits: CommitReader) -> Graph:
    """Each commit has an edge to the files that it changed, or to what they define."""
    if not commits.repositories:
        return graph
    whole = {own_file(asset) for asset in graph.assets if is_file(asset)}
    changed: dict[str, list[str]] = defaultdict(list)
    for asset in graph.assets:
        if is_file(asset) or own_file(asset) not in whole:
            for file in _own(asset):
                changed[file].append(asset.id)
    found = [(commit.asset, commit.files) for commit in commits.changing(changed)]
    ends = {(one.id, id) for one, files in found for file in files for id in changed[file]}
    edges = (*graph.edges, *(Edge(source, target, "changed") for source, target in ends))
    assets = {one.id: one for one in (*graph.assets, *(one for one, _ in found))}
    return replace(
        graph,
        assets=tuple(one for _, one in sorted(assets.items())),
        edges=tuple(sorted(edges, key=lambda e: (e.source, e.target, e.kind, e.via or ""))),
    )


def _own(asset: Asset) -> set[str]:
    return {*filter(None, [own_file(asset)]), *asset.files}


def _parts(graph: GraphReader, ids: Iterable[str]) -> tuple[dict[str, list[str]], dict[str, Asset]]:
    """The code that each of these uses, and so on; and all of it by id."""
    parts: dict[str, list[str]] = defaultdict(list)
    code = graph.assets(set(ids))
    fresh: Collection[str] = list(code)
    while fresh:
        edges = [edge for edge in graph.edges_to(fresh) if edge.kind == "uses"]
        found = graph.assets({edge.source for edge in edges} - code.keys())
        fresh = [id for id, asset in found.items() if asset.kind in (*CODE_KINDS, "connection")]
        code |= {id: found[id] for id in fresh}
        for edge in edges:
            parts[edge.target] += [edge.source] * (edge.source in code)
    return parts, code
