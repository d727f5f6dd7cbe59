"""Read entities from DataHub's API."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial

from lineal.clients.datahub import paging
from lineal.clients.datahub.api import Api, Aspects
from lineal.clients.datahub.server import DataHubError, IncompleteError
from lineal.clients.datahub.urns import parse
from lineal.model.assets import Origin
from lineal.sources.datahub.entities import ASPECTS, ASSET_ASPECTS, LISTED, Entity, read_entity
from lineal.sources.datahub.filters import Filters

Progress = Callable[[str, int, int], None]


class OverHttp:
    def __init__(self, api: Api, origin: Origin, progress: Progress = lambda *_: None) -> None:
        self._api, self._origin, self._progress = api, origin, progress

    def every(self, type: str, filters: Filters) -> dict[str, Entity]:
        where = filters.of_datasets if type == "dataset" else {}
        progress = partial(self._progress, f"Reading DataHub's {type} entities")
        try:
            return paging.every(self._api, type, ASPECTS[type], where, self._entity, progress)
        except DataHubError as error:
            if error.status != 400 or not where:
                raise
            return self.every(type, Filters())  # An older DataHub takes no filter.

    def these(self, urns: Collection[str]) -> dict[str, Entity]:
        found: dict[str, Entity] = {}
        by_type = defaultdict(list)
        for urn in urns:
            by_type[parse(urn).type].append(urn)
        for type, listed in by_type.items():
            try:
                found |= {
                    u: self._entity(u, held) for u, held in self._api.get(listed, ASPECTS[type])
                }
            except DataHubError as error:
                # A token that may not see users or tags can still call them by their URNs.
                if error.status != 403 or type in (*ASSET_ASPECTS, "assertion"):
                    raise
        return found

    def around(self, urns: Collection[str]) -> set[str] | None:
        return _if_it_can(partial(paging.referring_to, self._api, urns, (*LISTED, "assertion")))

    def unlisted(self) -> set[str]:
        return _if_it_can(partial(paging.versions, self._api, ("dataset", "mlModel"))) or set()

    def _entity(self, urn: str, aspects: Aspects) -> Entity:
        try:
            return read_entity(urn, aspects, self._origin)
        except (ValueError, KeyError):
            raise IncompleteError(self._api.where, f"it has an entity {urn[:200]!a}") from None


def _if_it_can(ask: Callable[[], set[str]]) -> set[str] | None:
    """An older DataHub has no route for relationships, and they take a privilege of their own."""
    try:
        return ask()
    except DataHubError as error:
        if error.status not in (400, 403, 404, 405):
            raise
        return None
