"""Page through DataHub's index to the end, and prove that nothing was left out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar

from lineal.clients.datahub.api import Api, Aspects, batches, key_aspect
from lineal.clients.datahub.server import IncompleteError
from lineal.clients.datahub.urns import parse

T = TypeVar("T")

PAGE = 500
# Elasticsearch stops counting here, so that this total only means "at least".
_MOST_COUNTED = 10_000
_PAGE_OF_URNS = 2_000
# An entity may come or go while the pages are read.
_TRIES = 3


def every(
    api: Api,
    type: str,
    aspects: Collection[str],
    where: Mapping[str, Collection[str]],
    read: Callable[[str, Aspects], T],
    progress: Callable[[int, int], None],
) -> dict[str, T]:
    """All those of a type, soft-deleted or not, that have one of the values in each field."""
    listing = _Listing(api, type, where)
    for _ in range(_TRIES - 1):
        try:
            return listing.whole(aspects, read, progress)
        except IncompleteError:
            continue
    return listing.whole(aspects, read, progress)


def referring_to(api: Api, urns: Collection[str], types: Collection[str]) -> set[str]:
    """The entities of these types that name one of `urns`, in their lineage or otherwise."""
    bodies = ({"destinationFilter": _filter({"urn": batch})} for batch in batches(urns))
    return {urn for body in bodies for urn in _sources(api, types, {}, body)}


def versions(api: Api, types: Collection[str]) -> set[str]:
    """The entities that are one of several versions. `every` has only the latest of them."""
    return set(_sources(api, types, {"relationshipTypes": "VersionOf"}, {}))


def _sources(
    api: Api, types: Collection[str], query: Mapping[str, object], body: object
) -> Iterator[str]:
    query = {"count": _PAGE_OF_URNS, "sourceTypes": sorted(types), **query}
    for page in _pages(api, "relationship/scroll", query, body, "results"):
        try:
            urns = [one["source"]["urn"] for one in page["results"]]
            yield from (urn for urn in urns if parse(urn).type in types)
        except (LookupError, TypeError, ValueError):
            raise IncompleteError(api.where, "it has a relationship with no source") from None


class _Listing:
    def __init__(self, api: Api, type: str, where: Mapping[str, Collection[str]]) -> None:
        self._api, self._type, self._where = api, type, where

    def whole(
        self,
        aspects: Collection[str],
        read: Callable[[str, Aspects], T],
        progress: Callable[[int, int], None],
    ) -> dict[str, T]:
        found: dict[str, T] = {}
        totals: set[int | None] = set()
        for page in self._scroll(aspects, PAGE, "ASCENDING"):
            total = page.get("totalCount")
            totals.add(total if isinstance(total, int) else None)
            for urn, held in map(self._api.unwrapped, page["entities"]):
                if urn in found:
                    raise self._refusal(f"it lists {urn} twice")
                found[urn] = read(urn, held)
            progress(len(found), max(len(found), *(one or 0 for one in totals)))
        total, *others = sorted(totals, key=lambda one: one or 0)
        if others:
            raise self._refusal(f"one page counts {total or 0:,}, and another {others[-1] or 0:,}")
        if total is None or len(found) >= total == _MOST_COUNTED:
            self._count_again(found.keys())
        elif total != len(found):
            raise self._refusal(f"it counts {total:,}, and gave {len(found):,}")
        return found

    def _count_again(self, found: Collection[str]) -> None:
        """With no total to go by, from the other end: a list that stops early then lacks others."""
        pages = self._scroll((), _PAGE_OF_URNS, "DESCENDING")
        again = {self._api.unwrapped(one)[0] for page in pages for one in page["entities"]}
        if differing := again.symmetric_difference(found):
            raise self._refusal(f"only one of two listings has {min(differing)}")

    def _scroll(self, aspects: Collection[str], size: int, order: str) -> Iterator[dict[str, Any]]:
        query = {"count": size, "sort": "urn", "sortOrder": order}
        query |= {"skipCache": "true", "includeSoftDelete": "true"}
        body: dict[str, object] = {
            "entities": [self._type],
            "aspects": [key_aspect(self._type), *aspects],
        }
        body |= {"filter": _filter(self._where)} if self._where else {}
        return _pages(self._api, "entity/scroll", query, body, "entities")

    def _refusal(self, problem: str) -> IncompleteError:
        return IncompleteError(self._api.where, f"of its {self._type} entities, {problem}")


def _pages(
    api: Api, path: str, query: Mapping[str, object], body: object, key: str
) -> Iterator[dict[str, Any]]:
    cursor: dict[str, str] = {}
    used: set[str] = set()
    while True:
        page = api.ask("POST", path, {**query, **cursor}, body)
        if not isinstance(page, dict) or not isinstance(page.get(key), list):
            raise IncompleteError(api.where, f"it has no list of {key}")
        yield page
        if not page.get("scrollId"):
            return
        cursor = {"scrollId": str(page["scrollId"])}
        if cursor["scrollId"] in used or not page[key]:
            raise IncompleteError(api.where, "it says that there are more pages, and gives none")
        used.add(cursor["scrollId"])


def _filter(where: Mapping[str, Collection[str]]) -> dict[str, object]:
    """Despite its name, `and` lists alternatives. It is the criteria of one that must all hold."""
    criteria = [{"field": field, "values": sorted(values)} for field, values in where.items()]
    return {"and": [{"criteria": criteria}]}
