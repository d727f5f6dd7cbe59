"""Make an asset of each group of entities, under the name by which other sources know it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lineal.clients.datahub.urns import parse
from lineal.graph.naming import dataset_named
from lineal.model.assets import Asset, Origin
from lineal.model.names import Ref, fold, join_name, split_name
from lineal.model.secrets import masked_url, scrub
from lineal.sources.datahub.catalog import DBT, Catalog
from lineal.sources.datahub.entities import RUN, Entity
from lineal.warehouses.locate import Warehouses

_KINDS = {
    "dataFlow": "pipeline",
    "dataJob": "job",
    RUN: "job",
    "chart": "chart",
    "dashboard": "dashboard",
    "mlFeature": "feature",
    "mlPrimaryKey": "feature",
    "mlFeatureTable": "feature_table",
    "mlModel": "ml_model",
    "mlModelGroup": "ml_model_group",
}
_PREFIXES = {"tag": "", "glossaryTerm": "term:", "domain": "domain:"}
_BUCKETS = ("s3", "gcs")
# It is all the name that a reporting tool's dataset has in its URN.
_GUID = re.compile(r"(?i)(^|\.)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$")


def assets_of(catalog: Catalog, origin: Origin, warehouses: Warehouses) -> dict[str, Asset]:
    """By the URN of each group's first entity. `origin` is that of one that is only named."""
    namesakes: dict[tuple[str, str], list[Entity]] = defaultdict(list)
    for first, *_ in catalog.groups.values():
        if first.type == "dataset":
            namesakes[_key(first)].append(first)
    assets = {}
    for urn, group in catalog.groups.items():
        is_dataset = group[0].type == "dataset"
        bare = _dataset(group, namesakes[_key(group[0])]) if is_dataset else _other(group[0])
        labels = (catalog[urn] for one in group for urn in one.labels)
        of_columns = (pair for one in group for pair in one.column_labels)
        owners = (catalog[urn] for one in group for urn in one.owners)
        assets[urn] = replace(
            bare,
            origin=next((one.origin for one in group if one.exists), origin),
            aliases=(*bare.aliases, *(Ref("", (one.urn,), True) for one in group if is_dataset)),
            owners=tuple(sorted({one.email or parse(one.urn).name for one in owners})),
            tags=tuple(sorted({_tag(one) for one in labels})),
            column_tags=tuple(sorted({(column, _tag(catalog[urn])) for column, urn in of_columns})),
            columns=next((one.columns for one in group if one.columns), ()),
            description=scrub(next((one.description for one in group if one.description), "")),
            url=masked_url(next((one.url for one in group if one.url), "")),
            recorded=True,
        )
    tables = {
        urn: asset
        for urn, asset in assets.items()
        if not asset.ref.exact and catalog[urn].exists and parse(urn).platform != DBT
    }
    for urn, names in _rival_names(tables, warehouses).items():
        assets[urn] = replace(assets[urn], apart=tuple(sorted(names)))
    return assets


def label_of(entity: Entity) -> str:
    return entity.title or parse(entity.urn).name


def _tag(label: Entity) -> str:
    return _PREFIXES.get(label.type, "") + label_of(label)


def _rival_names(tables: Mapping[str, Asset], warehouses: Warehouses) -> dict[str, set[str]]:
    """For each, the names that could be taken for its own, and are those of another table.

    Two datasets are two tables, unless both are the warehouse's. A name that leaves out the
    database means the one in the warehouse, if DataHub has that.
    """
    here = {urn for urn, one in tables.items() if warehouses.of(one)}
    named = {(one.ref.namespace, fold(one.ref.parts)): urn for urn, one in tables.items()}
    at_home = {(space, parts[-2:]) for (space, parts), urn in named.items() if urn in here}
    rivals: dict[str, set[str]] = defaultdict(set)
    for (space, parts), urn in named.items():
        tails = [parts[start:] for start in range(1, len(parts))]
        shorter = {named[space, tail] for tail in tails if (space, tail) in named}
        for other in shorter - here if urn in here else shorter:
            rivals[other].add(join_name(parts))
        if urn not in here and (shorter or (space, parts[-2:]) in at_home):
            rivals[urn].update(map(join_name, tails))
    return rivals


def _dataset(group: Sequence[Entity], namesakes: Sequence[Entity]) -> Asset:
    """Of one name in several environments, only production's is the table that others know."""
    first, urn = group[0], parse(group[0].urn)
    best = [one for one in namesakes if parse(one.urn).env == "PROD"] or namesakes
    name = _short(first) if len({one.instance for one in best}) == 1 else urn.name
    made_as = {one.properties.get("materialization") for one in group}
    is_view = "view" in made_as or any("view" in one.subtypes for one in group)
    is_node = urn.platform == DBT
    if is_node and "ephemeral" in made_as:
        asset = Asset(Ref(DBT, split_name(name), exact=True), name, "ephemeral")
    else:
        platform = first.properties.get("manifest_adapter", "") if is_node else urn.platform
        is_object = platform in _BUCKETS
        named = dataset_named(platform, f"{platform}://{name}" if is_object else name)
        kind = "view" if is_view and named.kind == "table" else named.kind
        asset = Asset(named.ref, named.name if is_object else name, kind)
    if first.title and first.title.lower() not in name.lower():
        shown = first.title if _GUID.search(name) else asset.name
        asset = replace(asset, name=shown, aliases=(Ref("datahub", (first.title,), exact=True),))
    if {parse(one.urn).env for one in best} != {urn.env}:
        return replace(asset, ref=_by_urn(first), name=f"{asset.name} ({urn.env})")
    return asset


def _other(entity: Entity) -> Asset:
    """It is called by its title, and can be found by that or by the name in its URN."""
    urn, kind = parse(entity.urn), _KINDS[entity.type]
    within = parse(urn.within).name if urn.type == "dataJob" else urn.within
    parts = (within, urn.name) if within else split_name(urn.name)
    name = entity.title or ".".join(parts)
    node = entity.properties.get("dbt_unique_id", "").split(".", 2)
    if node[0] == "exposure" and node[2:]:
        kind = "ml_model" if entity.properties.get("exposure_type") == "ml" else kind
        return Asset(Ref("exposure", tuple(node[1:]), exact=True), node[2], kind)
    aliases = dict.fromkeys(Ref("datahub", one, exact=True) for one in (parts, (name,)))
    return Asset(_by_urn(entity), name, kind, aliases=tuple(aliases))


def _by_urn(entity: Entity) -> Ref:
    """Its id is then its URN."""
    return Ref("urn", (entity.urn.removeprefix("urn:"),), exact=True)


def _key(dataset: Entity) -> tuple[str, str]:
    return parse(dataset.urn).platform, _short(dataset).lower()


def _short(dataset: Entity) -> str:
    """Its name, less the platform instance."""
    name, start = parse(dataset.urn).name, f"{dataset.instance.lower()}."
    return name[len(start) :] if dataset.instance and name.lower().startswith(start) else name
