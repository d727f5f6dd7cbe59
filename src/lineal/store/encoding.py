"""Store assets and column edges as JSON. By hand, since questions cannot wait for Pydantic."""

import json
from collections.abc import Iterable
from typing import Any

from lineal.model.assets import Asset, Column, ColumnEdge, Origin
from lineal.model.names import Ref

_PLAIN = (
    "name",
    "kind",
    "defined",
    "pinned",
    "partial",
    "description",
    "history",
    "may_be_empty",
    "external",
    "note",
    "task",
)


def encode_asset(asset: Asset) -> str:
    return json.dumps(
        {
            **{field: getattr(asset, field) for field in _PLAIN},
            "refs": [(ref.namespace, ref.parts, ref.exact) for ref in (asset.ref, *asset.aliases)],
            "origin": (asset.origin.file, asset.origin.line),
            "owners": asset.owners,
            "tags": asset.tags,
            "columns": [(column.name, column.type) for column in asset.columns],
        },
        separators=(",", ":"),
    )


def decode_asset(text: str) -> Asset:
    data: dict[str, Any] = json.loads(text)
    ref, *aliases = (Ref(space, tuple(parts), exact) for space, parts, exact in data["refs"])
    return Asset(
        ref=ref,
        aliases=tuple(aliases),
        origin=Origin(*data["origin"]),
        owners=tuple(data["owners"]),
        tags=tuple(data["tags"]),
        columns=tuple(Column(*column) for column in data["columns"]),
        **{field: data[field] for field in _PLAIN if field in data},
    )


def encode_column_edges(edges: Iterable[ColumnEdge]) -> str:
    """Edges between the same two assets, from one file."""
    rows = [(e.source_column, e.target_column, e.kind, e.expression, e.origin.line) for e in edges]
    return json.dumps(rows, separators=(",", ":"))


def decode_column_edges(source: str, target: str, file: str | None, text: str) -> list[ColumnEdge]:
    return [
        ColumnEdge(
            source, source_column, target, target_column, kind, expression, Origin(file, line)
        )
        for source_column, target_column, kind, expression, line in json.loads(text)
    ]
