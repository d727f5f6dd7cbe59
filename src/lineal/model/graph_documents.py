"""The graph's parts as JSON. Scripts rely on it: fields may be added, never changed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineal.model.answers import Graph, Hop
    from lineal.model.assets import Asset, ColumnEdge, Edge, Failure, Finding

Document = dict[str, Any]


def asset(one: "Asset") -> Document:
    return {
        "id": one.id,
        "kind": one.kind,
        "name": one.name,
        "owners": one.owners,
        "tags": one.tags,
        "columns": [{"name": column.name, "type": column.type} for column in one.columns],
        "file": one.origin.file,
        "line": one.origin.line,
    }


def finding(one: "Finding") -> Document:
    where = {"file": one.origin.file, "line": one.origin.line}
    return {"asset": one.asset, "code": one.code, "message": one.message, **where}


def failure(one: "Failure") -> Document:
    where = {"file": one.origin.file, "line": one.origin.line}
    return {"code": one.code, "message": one.message, **where}


def edge(one: "Edge | ColumnEdge | Hop") -> Document:
    fields = {name: getattr(one, name) for name in one.__slots__ if name not in ("origin", "seen")}
    return {**fields, "file": one.origin.file, "line": one.origin.line}


def graph(whole: "Graph") -> Document:
    return {
        "assets": [asset(one) for one in whole.assets],
        "edges": [
            {**edge(one), "provenance": one.provenance, "observed_via": one.observed_via}
            for one in whole.edges
        ],
        "column_edges": [edge(one) for one in whole.column_edges],
        "findings": [finding(one) for one in whole.findings],
    }
