"""Write the graph as one CSV table, for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator

from lineal.explore.exports.escaping import visible
from lineal.explore.selection import Selection
from lineal.model.answers import Graph
from lineal.model.assets import Asset

_HEADER = (
    "source source_column target target_column kind via expression source_kind target_kind "
    "source_owners target_owners file line source_id target_id"
).split()
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write(selection: Selection) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, _HEADER)
    table.writeheader()
    table.writerows(
        {name: _cell(value) for name, value in row.items()} for row in _rows(selection.graph)
    )
    written = text.getvalue()
    # Without the mark, Excel takes UTF-8 for the machine's own code page.
    return written if written.isascii() else f"\ufeff{written}"


def _rows(graph: Graph) -> Iterator[dict[str, object]]:
    assets = {asset.id: asset for asset in graph.assets}

    def ends(source: str, target: str) -> dict[str, object]:
        return _end("source", assets[source]) | _end("target", assets[target])

    for edge in graph.edges:
        via = assets[edge.via].name if edge.via in assets and edge.via else edge.via
        where = {"file": edge.origin.file, "line": edge.origin.line}
        yield {**ends(edge.source, edge.target), "kind": edge.kind, "via": via, **where}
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


def _cell(value: object) -> object:
    """A spreadsheet would run what looks like a formula, unless an apostrophe leads it."""
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub(lambda found: visible(found[0]), value)
    return f"'{text}" if _FORMULA.match(text) else text
