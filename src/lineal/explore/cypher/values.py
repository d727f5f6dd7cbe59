"""Turn the engine's values into JSON, without its internal ids."""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from lineal.model.labels import TABLES


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return _mapping(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        # A sum of integers comes as one.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.hex() if isinstance(value, bytes) else str(value)


def _mapping(value: dict[Any, Any]) -> Any:
    if value.keys() == {"_NODES", "_RELS"}:
        return {"nodes": plain(value["_NODES"]), "relationships": plain(value["_RELS"])}
    label = value.get("_LABEL")
    if "_ID" in value and isinstance(label, str) and label in TABLES:
        # A pattern that names no label gives each node the properties of all of them.
        table = TABLES[label]
        own = {name: plain(value[name]) for name in table.properties if name in value}
        return {"type" if table.ends else "label": label, **own}
    return {str(plain(key)): plain(item) for key, item in value.items()}
