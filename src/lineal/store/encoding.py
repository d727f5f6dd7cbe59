"""Store assets and column edges as JSON. By hand, since questions cannot wait for Pydantic."""

import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap
from operator import attrgetter
from typing import Any

from lineal.model.assets import Asset, Basis, Column, ColumnEdge, Failure, Origin
from lineal.model.names import Ref

_PLAIN = (
    "owners",
    "tags",
    "kind",
    "defined",
    "pinned",
    "partial",
    "observed",
    "description",
    "history",
    "may_be_empty",
    "external",
    "note",
    "task",
    "recorded",
    "fate",
    "url",
    "apart",
    "files",
    "column_tags",
)
_values = attrgetter(*_PLAIN)
_DEFAULTS = _values(Asset(Ref("", ()), ""))
# Tables share most of their columns, and to make one costs more than to find it.
_column = lru_cache(maxsize=1 << 14)(Column)


def _encode(value: object) -> str:
    from msgspec.json import encode

    try:
        return encode(value).decode()
    except UnicodeEncodeError:  # A description can hold half of a surrogate pair; no answer can.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def encode_asset(asset: Asset) -> str:
    """Most assets are bare mentions, so what has its default is left out."""
    pairs = zip(_PLAIN, _values(asset), _DEFAULTS, strict=True)
    data = {field: value for field, value, default in pairs if value != default}
    data["refs"] = [(ref.namespace, ref.parts, ref.exact) for ref in (asset.ref, *asset.aliases)]
    data["name"], data["origin"] = asset.name, (asset.origin.file, asset.origin.line)
    if asset.columns:
        data["columns"] = [(column.name, column.type) for column in asset.columns]
    if asset.links:
        data["links"] = [(ref.namespace, ref.parts, ref.exact) for ref in asset.links]
    if asset.failures:
        data["failures"] = [
            (one.code, one.message, one.origin.file, one.origin.line) for one in asset.failures
        ]
    return _encode(data)


def decode_asset(text: str) -> Asset:
    data: dict[str, Any] = json.loads(text)
    ref, *aliases = (Ref(space, tuple(parts), exact) for space, parts, exact in data.pop("refs"))
    data["origin"] = Origin(*data["origin"])
    data["owners"], data["tags"] = tuple(data.get("owners", ())), tuple(data.get("tags", ()))
    data["columns"] = tuple(starmap(_column, data.get("columns", ())))
    if "links" in data:
        data["links"] = tuple(Ref(space, tuple(parts), x) for space, parts, x in data["links"])
    if "failures" in data:
        data["failures"] = tuple(
            Failure(code, message, Origin(*at)) for code, message, *at in data["failures"]
        )
    for field in data.keys() & ("apart", "files"):
        data[field] = tuple(data[field])
    if "column_tags" in data:
        data["column_tags"] = tuple(map(tuple, data["column_tags"]))
    return Asset(ref=ref, aliases=tuple(aliases), **data)


def encode_column_edges(edges: Iterable[ColumnEdge]) -> str:
    """Edges between the same two assets, from one file."""
    rows = [(e.source_column, e.target_column, e.kind, e.expression, e.origin.line) for e in edges]
    return _encode(rows)


def decode_column_edges(
    source: str, target: str, file: str | None, basis: Basis, text: str
) -> list[ColumnEdge]:
    return [
        ColumnEdge(source, column, target, to, kind, expression, Origin(file, line), basis)
        for column, to, kind, expression, line in json.loads(text)
    ]
