"""Bind a plan to the entities that it was compiled from, and read those again before it runs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lineal.clients.datahub.server import DataHubError, Server
from lineal.clients.datahub.urns import parse
from lineal.config import DataHubSection
from lineal.model.catalog import Binding
from lineal.model.errors import RefusedError
from lineal.model.fragments import Listing, SourceSpec
from lineal.model.plans import Plan
from lineal.model.words import command, some
from lineal.sources.datahub.catalog import DBT, Catalog
from lineal.sources.datahub.entities import LISTED, Entity
from lineal.sources.datahub.filters import Filters
from lineal.sources.datahub.live import Reader, domains, read_catalog, reading


def bound(
    plan: Plan,
    live: Sequence[SourceSpec],
    listings: Sequence[Listing],
    affected: Collection[str],
    tagged: Mapping[str, str],
) -> Plan:
    """`listings` are those of its assets, and `tagged` gives the tag that some must carry."""
    by_source: dict[str, list[Listing]] = defaultdict(list)
    for listing in listings:
        by_source[listing.source].append(listing)
    bindings = []
    for spec in (spec for spec in live if spec.id in by_source):
        own = by_source[spec.id]
        watched = [one for one in own if one.asset in affected]
        parts = (*(one.inward for one in own), *(one.outward for one in watched))
        bindings.append(
            Binding(
                spec,
                hashes=dict(sorted(pair for part in parts for pair in part.items())),
                own=tuple(sorted({urn for one in own for urn in one.urns})),
                watched=tuple(sorted({urn for one in watched for urn in one.urns})),
                tagged=tuple(
                    (tagged[one.asset], one.urns)
                    for one in own
                    if tagged.get(one.asset) in one.tags
                ),
            )
        )
    return replace(plan, bindings=tuple(bindings))


def ensure_unchanged(plan: Plan, section: DataHubSection, root: Path) -> None:
    for binding in plan.bindings:
        address = binding.source.path
        try:
            found = changes(binding, section, root)
        except DataHubError as error:
            raise RefusedError(
                f"Plan {plan.id} is from DataHub, which cannot be read again. {error.message}",
                f"Nothing was run. {error.hint} To go on without DataHub, leave [datahub] out of "
                f"lineal.toml, run `{command('scan', '--forget', address)}`, and plan again.",
            ) from None
        if found:
            raise RefusedError(
                f"Plan {plan.id} is stale: in DataHub, {some(found)}.",
                f"Nothing was run. `lineal {plan.kind}` makes a new plan, from DataHub as it is.",
            )


def changes(binding: Binding, section: DataHubSection, root: Path) -> list[str]:
    """How DataHub differs from what was read, in words."""
    with reading(Server.at(binding.source.path, section), root) as reader:
        now = reader.these(binding.hashes.keys())
        found = [*_altered(binding, now)]
        return found or [*_added(binding, reader, Filters.of(binding.source.options, section))]


def _altered(binding: Binding, now: Mapping[str, Entity]) -> Iterator[str]:
    for urn, hash in binding.hashes.items():
        entity = now.get(urn) or Entity(urn, exists=False)
        if entity.hash == hash:
            continue
        if entity.removed or not entity.exists:
            yield f"{_called(urn)} is gone"
        elif hash == Entity(urn, removed=True).hash:
            yield f"{_called(urn)} is back"
        else:
            yield f"{'' if entity.assertion else 'the lineage of '}{_called(urn)} has changed"
    for tag, urns in binding.tagged:
        if not any(tag in now[urn].labels for urn in urns if urn in now):
            yield f"{_called(urns[0])} no longer has the tag {parse(tag).name}"


def _added(binding: Binding, reader: Reader, filters: Filters) -> Iterator[str]:
    """An edge is kept with what it leads to, so that a new child shows in none of the entities."""
    own, watched = set(binding.own), set(binding.watched)
    around = reader.around(own)
    if around is None:
        others = dict(read_catalog(reader, filters).entities)
    else:
        others = reader.these(around - binding.hashes.keys()) | domains(reader, filters)
        # The filters may admit a dbt node for the sake of its table.
        nodes = [urn for urn in others if filters and parse(urn).platform == DBT]
        others |= reader.these((reader.around(nodes) or set()) - others.keys())
    catalog = Catalog(others, filters)

    def is_read(entity: Entity) -> bool:
        pair = entity, others.get(catalog.leader(entity.urn), entity)
        is_admitted = any(catalog.filters.admits(one) is not False for one in pair)
        return entity.type == "dataJob" or (entity.type in LISTED and is_admitted)

    for urn, entity in sorted(others.items()):
        if urn in binding.hashes or entity.removed or entity.is_ours:
            continue
        is_linked = any(source in watched or target in own for source, target in entity.links)
        if entity.subject in own or (is_linked and is_read(entity)):
            yield f"{_called(urn)} is new"


def _called(text: str) -> str:
    urn = parse(text)
    return urn.name if urn.type == "dataset" else f"the {urn.type} {urn.name}"
