"""A dbt source's freshness, as a check."""

import re

from lineal.clients.dbt.manifest import Node
from lineal.model.assets import Asset
from lineal.model.recipes import FRESHNESS, THIS, Check
from lineal.model.stamps import digest

_PERIODS = {"minute": 60, "hour": 3_600, "day": 86_400}
_THIS = re.compile(r"\{\{\s*this\s*\}\}")


def freshness_of(source: Node, asset: Asset) -> Check | None:
    """None if it has none, or only dbt could tell: from a warehouse's metadata, or by Jinja."""
    error, warn = (_seconds(source, name) for name in ("error_after", "warn_after"))
    sql = _THIS.sub(THIS, source.loaded_at_query).strip().rstrip(";")
    if source.loaded_at_field and not sql:
        only = source.freshness.get("filter")
        sql = f"select max({source.loaded_at_field}) from {THIS}" + (
            f" where {only}" if only else ""
        )
    if not (sql and (error or warn)) or re.search(r"\{[{%]", sql.replace(THIS, "")):
        return None
    ages = error, warn
    return Check(asset.id, FRESHNESS, "fresh", digest(sql, ages), asset.origin, sql=sql, ages=ages)


def _seconds(source: Node, name: str) -> float:
    try:
        limit = source.freshness[name]
        return float(limit["count"]) * _PERIODS[limit["period"]]
    except (LookupError, TypeError, ValueError):  # In a sketch, it is as the user wrote it.
        return 0.0
