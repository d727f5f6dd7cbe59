"""One visit to a workspace: ask for many things at once, and note what it would not give."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from lineal.clients.databricks import DatabricksClient, Record, UnreadError
from lineal.model.assets import Finding, Origin
from lineal.sources.remote import ask_each

T = TypeVar("T")
R = TypeVar("R")


class Visit:
    def __init__(self, client: DatabricksClient, progress: Callable[[str, int, int], None]) -> None:
        self.client, self.host, self._progress = client, client.host, progress
        self.origin = Origin(client.host)
        self.findings: list[Finding] = []
        # Whether any listing was given. If none is, the credential is of no use.
        self.was_answered = False

    def unread(self, what: str, why: str, about: str | None = None, page: str = "") -> None:
        message = f"Could not read {what}: {why}."
        self.findings.append(Finding("unread", message, about, Origin(page or self.host)))

    def listing(self, what: str, *within: str) -> list[Record]:
        found: list[Record] = []
        try:
            for one in self.client.listing(what, *within):
                found.append(one)
            self.was_answered = True
        except UnreadError as error:
            place = f" {'' if what == 'folder' else 'in '}{'.'.join(within)}" if within else ""
            self.unread(f"{'all ' * bool(found)}the {what}{place}", error.message)
        return found

    def each(self, doing: str, ask: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return ask_each(self._progress, doing, ask, items)
