"""Write the graph as one CSV table, for a spreadsheet."""

from collections.abc import Iterator

from lineal.explore.selection import Selection
from lineal.files.spreadsheets import sheet
from lineal.model.answers import Graph
from lineal.model.assets import Asset

_HEADER = (
    "source source_column target target_column kind via expression source_kind target_kind "
    "source_owners target_owners file line source_id target_id provenance"
).split()


def write(selection: Selection) -> str:
    return sheet(_HEADER, _rows(selection.graph))


def _rows(graph: Graph) -> Iterator[dict[str, object]]:
    assets = {asset.id: asset for asset in graph.assets}

    def ends(source: str, target: str) -> dict[str, object]:
        return _end("source", assets[source]) | _end("target", assets[target])

    for edge in graph.edges:
        via = assets[edge.via].name if edge.via in assets and edge.via else edge.via
        where = {"file": edge.origin.file, "line": edge.origin.line}
        about = {"kind": edge.kind, "via": via, "provenance": edge.provenance}
        yield {**ends(edge.source, edge.target), **about, **where}
    for flow in graph.column_edges:
        columns = {"source_column": flow.source_column, "target_column": flow.target_column}
        about = {"kind": flow.kind, "expression": flow.expression}
        where = {"file": flow.origin.file, "line": flow.origin.line}
        yield {**ends(flow.source, flow.target), **columns, **about, **where}
    joined = {id for edge in graph.edges for id in (edge.source, edge.target)}
    for asset in graph.assets:
        if asset.id not in joined:
            yield {**_end("source", asset), "file": asset.origin.file, "line": asset.origin.line}


def _end(side: str, asset: Asset) -> dict[str, object]:
    about = {"kind": asset.kind, "owners": ", ".join(asset.owners), "id": asset.id}
    return {side: asset.name, **{f"{side}_{name}": value for name, value in about.items()}}
