"""Store an asset as JSON. Written by hand, since questions cannot wait for Pydantic to load."""

import json
from typing import Any

from lineal.model.assets import Asset, Column, Origin
from lineal.model.names import Ref

_PLAIN = (
    "name",
    "kind",
    "defined",
    "pinned",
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
        **{field: data[field] for field in _PLAIN},
    )
