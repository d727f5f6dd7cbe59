"""Read entities and their lineage through DataHub's MCP server.

It gives no siblings, no columns' lineage in bulk, and assertions only without their filters. Those
come from the API, if that is known too.
"""

from collections.abc import Collection, Mapping
from typing import Any

from lineal.clients.datahub.mcp import WHERE, Mcp
from lineal.clients.datahub.server import IncompleteError
from lineal.clients.datahub.urns import parse
from lineal.model.assets import Origin
from lineal.sources.datahub.entities import ASPECTS, LISTED, Entity, read_entity
from lineal.sources.datahub.filters import Filters
from lineal.sources.datahub.over_http import OverHttp, Progress

# DataHub keeps no lineage of these, only what they contain.
_CONTAINERS = ("dataFlow", "mlFeatureTable")


class ThroughMcp:
    def __init__(self, mcp: Mcp, http: OverHttp | None, origin: Origin, progress: Progress) -> None:
        self._mcp, self._http, self._origin, self._progress = mcp, http, origin, progress
        self._above: dict[str, set[str]] = {}
        self._below: dict[str, set[str]] = {}
        # Owners, tags, terms and domains, which come with the entities that have them.
        self._labels: dict[str, Entity] = {}

    def every(self, type: str, filters: Filters) -> dict[str, Entity]:
        if type == "assertion":
            return self._http.every(type, filters) if self._http else {}
        # Until an entity is read, its domain is not known.
        by_urn = Filters(filters.platform, (), filters.env, filters.urn_prefix)
        urns = [urn for urn in self._mcp.listed(type) if by_urn.admits(Entity(urn)) is not False]
        found = self.these(urns)
        if lost := sorted(set(urns) - found.keys()):
            raise IncompleteError(WHERE, f"it lists {lost[0]}, and then does not find it")
        return found

    def these(self, urns: Collection[str]) -> dict[str, Entity]:
        found = self._http.these(urns) if self._http else self._described(urns)
        linked = [e for e in found.values() if e.type in LISTED and e.type not in _CONTAINERS]
        for done, entity in enumerate(one for one in linked if not one.removed):
            self._progress(f"Reading lineage through {WHERE}", done, len(linked))
            self._link(entity)
        return found

    def around(self, urns: Collection[str]) -> set[str] | None:
        """The lineage of these comes with them, and so only assertions are left to find."""
        return self._http.around(urns) if self._http else set()

    def unlisted(self) -> set[str]:
        return self._http.unlisted() if self._http else set()

    def _link(self, entity: Entity) -> None:
        """An edge has two ends, and each must tell of it."""
        urn = entity.urn
        above, below = (self._neighbours(urn, upstream=side) for side in (True, False))
        for near, own, theirs in (
            (above, self._above, self._below),
            (below, self._below, self._above),
        ):
            own[urn] = near
            if silent := sorted(other for other in near if urn not in theirs.get(other, [urn])):
                raise IncompleteError(WHERE, f"it links {urn} to {silent[0]}, and not the reverse")
        entity.links |= {(other, urn) for other in above} | {(urn, other) for other in below}

    def _neighbours(self, urn: str, *, upstream: bool) -> set[str]:
        found = self._mcp.neighbours(urn, upstream=upstream)
        return {other for other in found if parse(other).type in LISTED}

    def _described(self, urns: Collection[str]) -> dict[str, Entity]:
        found = {urn: self._labels[urn] for urn in urns if urn in self._labels}
        wanted = [
            urn for urn in urns if urn not in found and parse(urn).type in (*LISTED, "domain")
        ]
        for urn, told in self._mcp.entities(wanted).items():
            try:
                found[urn] = read_entity(urn, self._aspects(urn, told), self._origin)
            except (AttributeError, LookupError, TypeError, ValueError):
                raise IncompleteError(WHERE, f"what it says of {urn} cannot be read") from None
        return found

    def _aspects(self, urn: str, told: Mapping[str, Any]) -> dict[str, Any]:
        """What its GraphQL says, in the form of the aspects that it comes from."""

        def labels(field: str, listed: str, key: str) -> list[str]:
            return [self._label(one[key]) for one in told.get(field, {}).get(listed, ())]

        own = {**told.get("properties", {}), **told.get("featureTableProperties", {})}
        own["title"] = own.get("name")
        own["customProperties"] = {
            p["key"]: p.get("value") for p in own.get("customProperties", ())
        }
        own["description"] = told.get("editableProperties", told).get("description") or own.get(
            "description"
        )
        parents = told.get("parentDomains", {}).get("domains", ())
        own["parentDomain"] = parents[0]["urn"] if parents else None
        described = next(n for n in ASPECTS[parse(urn).type] if n.endswith(("Properties", "Info")))
        schema = told.get("schemaMetadata", {})
        return {
            described: own,
            "schemaMetadata": None if "schemaFieldsTruncated" in schema else schema,
            "subTypes": told.get("subTypes"),
            "ownership": {"owners": labels("ownership", "owners", "owner")},
            "globalTags": {"tags": labels("tags", "tags", "tag")},
            "glossaryTerms": {"terms": labels("glossaryTerms", "terms", "term")},
            "domains": {"domains": [self._label(one) for one in told.get("domain", {}).values()]},
        }

    def _label(self, told: Mapping[str, Any]) -> str:
        urn, own = str(told["urn"]), told.get("properties", {})
        self._labels[urn] = Entity(urn, title=own.get("name", ""), email=own.get("email", ""))
        return urn
