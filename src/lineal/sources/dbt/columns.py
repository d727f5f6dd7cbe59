"""Column lineage between a project's models."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lineal.clients.dbt.manifest import Node
from lineal.graph.order import units
from lineal.model.assets import Schema
from lineal.model.names import Name
from lineal.sources.dbt.models import Compiled
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.inputs import Outside
from lineal.sql.columns.links import Links
from lineal.sql.essence import INLINED
from lineal.sql.outline.parts import Item, Put, Query, Select, Source, Star, Term, With
from lineal.sql.scripts import Script
from lineal.sql.steps import Step

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


@dataclass(frozen=True, slots=True)
class Model:
    """Here a table's whole name is its asset's id. `inputs` maps names as written to ids."""

    node: Node
    compiled: Compiled
    inputs: Mapping[Name, str]


def trace_models(
    models: Mapping[str, Model],
    dialect: str,
    outside: Outside,
    progress: Callable[[str, int, int], None],
) -> dict[str, tuple[Links, Schema]]:
    estate, found = Estate(outside, str), dict[str, tuple[Links, Schema]]()
    for unit in units({id: model.inputs.values() for id, model in models.items()}):
        scripts = [Script(id, dialect, steps=[_step(id, models[id])]) for id in unit]
        for id, resolution in zip(unit, estate.resolve(scripts), strict=True):
            found[id] = resolution.links[0], next(iter(resolution.shapes.values()))[0]
        progress("Tracing columns", len(found), len(models))
    return found


def _step(id: str, model: Model) -> Step:
    query = model.compiled.query
    assert query is not None
    if isinstance(query, With):
        # dbt pastes ephemeral models in as CTEs. They are assets, with column edges of their own.
        own = [
            cte
            for cte in query.ctes
            if (cte.key.lower(),) not in model.inputs or not cte.key.lower().startswith(INLINED)
        ]
        query = query._replace(ctes=own)
    names = {written: (input,) for written, input in model.inputs.items()}
    return Step("create", (id,), 0, names, model.compiled.files, [Put(_as_kept(query, model.node))])


def _as_kept(query: Query, node: Node) -> Query:
    """What dbt itself does with the rows: it matches them by a key, and dates a snapshot's."""
    config, is_snapshot = node.config, node.resource_type == "snapshot"
    if not is_snapshot and not (node.materialized == "incremental" and config.get("unique_key")):
        return query
    key, time = _used(config, "unique_key"), _used(config, "updated_at")
    items: list[Item | Star] = [Star(("", 0))]
    if not is_snapshot:
        return Select([Source(query)], items, key)
    renamed = config.get("snapshot_meta_column_names") or {}
    for name in _SNAPSHOT_COLUMNS:
        used = key + time if name == "dbt_scd_id" else time
        items.append(Item(renamed.get(name) or name, [(what, True, at) for what, _, at in used]))
    if config.get("hard_deletes") == "new_record":
        items.append(Item(renamed.get("dbt_is_deleted") or "dbt_is_deleted", []))
    if config.get("check_cols") == "all":
        return Select([Source(query)], items, distinct=("check_cols: all", 0))
    return Select([Source(query)], items, key + time + _used(config, "check_cols"))


def _used(config: Mapping[str, object], setting: str) -> Term:
    """The columns in a setting, which may be a list, or an expression."""
    value = config.get(setting) or ()
    text = ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
    names = re.findall(r"""'[^']*'|::\w+|(?i:\bas\s+\w+)|\w+\s*\(|"([^"]+)"|([^\W\d]\w*)""", text)
    return [
        ([quoted or bare], False, (f"{setting}: {text}", 0))
        for quoted, bare in names
        if quoted or bare
    ]
