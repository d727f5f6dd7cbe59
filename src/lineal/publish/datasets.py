"""Put the graph's lineage in DataHub's names: as a file, or as what a DataHub lacks of it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lineal.clients.datahub.urns import ENVIRONMENTS, dataset_urn, parse
from lineal.config import DataHubSection, expand
from lineal.graph.naming import place_of
from lineal.model.answers import Graph
from lineal.model.assets import Asset
from lineal.model.catalog import Target
from lineal.model.errors import InputError
from lineal.model.fragments import Listing
from lineal.model.kinds import DATA_KINDS
from lineal.model.names import DECLARED, split_name
from lineal.publish.writes.lineage import LINEAGE, described, entries
from lineal.sources.datahub.catalog import Catalog
from lineal.sources.datahub.entities import OURS
from lineal.sources.datahub.files import PUBLISHED
from lineal.warehouses.locate import Warehouses

# DataHub's name for a platform, where OpenLineage has another.
_PLATFORMS = {"awsathena": "athena", "gs": "gcs", "abfss": "abs", "wasbs": "abs", "skade": ""}
# Their names are in lower case in DataHub, unless it was set up otherwise.
_FOLDED = ("snowflake", "duckdb", "redshift", "databricks", "hive")


@dataclass(frozen=True, slots=True)
class Namer:
    """`known` has the assets that were read from DataHub, by id."""

    known: Mapping[str, Listing]
    warehouses: Warehouses
    platform: str
    env: str

    def urn(self, asset: Asset) -> str:
        if asset.id in self.known:
            return self.known[asset.id].urns[0]
        ref, warehouse = asset.ref, self.warehouses.of(asset)
        platform, place = place_of("" if ref.namespace == DECLARED else ref.namespace)
        platform, name = _PLATFORMS.get(platform, platform), asset.name
        if warehouse and (not platform or platform == warehouse.dialect):
            platform = platform or self.platform or warehouse.dialect
            name = ".".join(split_name(warehouse.key(ref.parts)))
        elif asset.kind == "path":
            name = f"{place}/{ref.name}" if place else ref.name
        if not (platform := platform or self.platform):
            hint = "Give --platform, or name the warehouse under [warehouse] in lineal.toml."
            raise InputError(f"Cannot tell which platform {asset.name} is on.", hint)
        return dataset_urn(platform, name.lower() if platform in _FOLDED else name, self.env)


def environment(given: str, section: DataHubSection) -> str:
    """Of new datasets: the one that is given, or else the one that is read."""
    env = (given or (expand(section.env[0]) if len(section.env) == 1 else "PROD")).upper()
    if env not in ENVIRONMENTS:
        hint = f"They are {', '.join(sorted(ENVIRONMENTS))}."
        raise InputError(f"DataHub has no environment called {env}.", hint)
    return env


def lineage_of(graph: Graph, namer: Namer) -> list[Target]:
    """Each dataset at an end of an edge that is not DataHub's own. It has no indirect columns."""
    assets = {one.id: one for one in graph.assets if one.kind in (*DATA_KINDS, "topic")}
    pairs = {
        (edge.source, edge.target)
        for edge in graph.edges
        if edge.kind == "feeds" and edge.basis != "catalog" and edge.source != edge.target
        if edge.source in assets and edge.target in assets
    }
    urns = {id: namer.urn(assets[id]) for id in sorted({id for pair in pairs for id in pair})}
    upstreams, flows = defaultdict(set), defaultdict(set)
    for source, target in pairs:
        upstreams[urns[target]].add(urns[source])
    for edge in graph.column_edges:
        is_own = edge.kind == "direct" and edge.basis != "catalog"
        if is_own and edge.target_column and (edge.source, edge.target) in pairs:
            flows[urns[edge.target]].add(
                (urns[edge.source], edge.source_column, edge.target_column)
            )
    there = {urn for one in namer.known.values() for urn in one.urns if urn not in one.absent}
    return [
        Target(
            urn,
            asset.name,
            tuple(sorted(upstreams[urn] - {urn})),
            tuple(sorted(flows[urn])),
            new="" if urn in there else asset.kind,
            columns=() if urn in there else asset.columns,
        )
        for urn, asset in sorted({urn: assets[id] for id, urn in urns.items()}.items())
    ]


def lacking(targets: Sequence[Target], catalog: Catalog) -> Iterator[Target]:
    """Less what DataHub has, or has deleted. `catalog` has the datasets and their dbt nodes."""

    def spelled(urn: str, column: str) -> str:
        own = (one.name for one in catalog[urn].columns)
        return next((name for name in own if name.lower() == column.lower()), column)

    leader = catalog.leader
    linked = set(catalog.links())
    flowing = {
        (leader(source), column.lower(), leader(target), to.lower())
        for one in catalog.kept()
        for source, column, target, to, _ in one.flows
    }
    for target in targets:
        entity, own = catalog[target.urn], leader(target.urn)
        left = replace(
            target,
            upstreams=tuple(urn for urn in target.upstreams if (leader(urn), own) not in linked),
            flows=tuple(
                (source, spelled(source, column), spelled(target.urn, to))
                for source, column, to in target.flows
                if (leader(source), column.lower(), own, to.lower()) not in flowing
            ),
        )
        if entity.exists:
            left = replace(left, new="", columns=())
        is_deleted = entity.removed or not (entity.exists or target.new)
        if not is_deleted and (left.upstreams or left.flows or left.new):
            yield left


def as_file(targets: Sequence[Target]) -> bytes:
    """Patches, and aspects that are made only if they are absent: it replaces nothing."""
    records = [record for target in targets for record in _records(target)]
    return (json.dumps(records, indent=2) + "\n").encode()


def _records(target: Target) -> Iterator[dict[str, Any]]:
    def record(change: str, name: str, value: object, type: str) -> dict[str, Any]:
        return {
            "systemMetadata": {"runId": PUBLISHED},
            "entityType": parse(target.urn).type,
            "entityUrn": target.urn,
            "changeType": change,
            "aspectName": name,
            "aspect": {"value": json.dumps(value), "contentType": type},
        }

    def add(value: object, *keys: str) -> dict[str, object]:
        path = "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in keys)
        return {"op": "add", "path": path, "value": value}

    for name, value in described(target).items() if target.new else ():
        yield record("CREATE", name, value, "application/json") | {
            "headers": {"If-None-Match": "*"}
        }
    upstreams, fields = entries(target)
    patch = [add(one, "upstreams", one["dataset"]) for one in upstreams]
    for one in fields:
        keys = OURS, *one["downstreams"], "NONE", *one["upstreams"]
        patch.append(add({"confidenceScore": 1.0}, "fineGrainedLineages", *keys))
    if patch:
        yield record("PATCH", LINEAGE, patch, "application/json-patch+json")
