"""Read a DataHub that is running, over HTTP or through its MCP server."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from lineal.clients.datahub.api import Api
from lineal.clients.datahub.mcp import session
from lineal.clients.datahub.server import THROUGH_MCP, Server
from lineal.model.assets import Origin
from lineal.sources.datahub.catalog import Catalog
from lineal.sources.datahub.entities import LISTED, Entity
from lineal.sources.datahub.filters import Filters
from lineal.sources.datahub.over_http import OverHttp, Progress
from lineal.sources.datahub.through_mcp import ThroughMcp


class Reader(Protocol):
    """Each answer is whole, or a DataHubError."""

    def every(self, type: str, filters: Filters) -> dict[str, Entity]:
        """At least those of a type that the filters admit."""

    def these(self, urns: Collection[str]) -> dict[str, Entity]:
        """Those that exist."""

    def around(self, urns: Collection[str]) -> set[str] | None:
        """At least the entities that are linked to these, or assert something of them.

        None if it cannot tell but by reading everything.
        """

    def unlisted(self) -> set[str]:
        """At least the entities that `every` passes over: a model's earlier versions, for one."""


@contextmanager
def reading(server: Server, root: Path, progress: Progress = lambda *_: None) -> Iterator[Reader]:
    origin = Origin(server.address)
    http = OverHttp(Api(server), origin, progress)
    if not server.mcp:
        yield http
        return
    with session(server, root) as mcp:
        yield ThroughMcp(mcp, None if server.address == THROUGH_MCP else http, origin, progress)


def read_catalog(reader: Reader, filters: Filters) -> Catalog:
    entities = domains(reader, filters)
    chosen = filters.among(entities.values())
    for type in (*LISTED, "assertion"):
        entities |= reader.every(type, chosen)
    entities |= reader.these(reader.unlisted() - entities.keys())
    return _completed(entities, filters, reader.these)


def domains(reader: Reader, filters: Filters) -> dict[str, Entity]:
    return reader.every("domain", Filters()) if filters.domain else {}


def _completed(
    entities: dict[str, Entity],
    filters: Filters,
    read: Callable[[Collection[str]], dict[str, Entity]],
) -> Catalog:
    """With what they name: owners, tags, siblings past the filters, and what is not yet indexed."""
    asked: set[str] = set()
    while wanted := (catalog := Catalog(entities, filters)).unread() - asked:
        asked |= wanted
        if not (found := read(wanted)):
            break
        entities |= found
    return catalog
