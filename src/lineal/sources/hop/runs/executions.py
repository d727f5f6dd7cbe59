"""One run of a pipeline or a workflow, and the OpenLineage events that tell of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lineal.graph.recorded import HOP_RUNS
from lineal.model.secrets import MASK, masked_url
from lineal.model.stamps import stamp_of
from lineal.sources.openlineage.events import Event, read_event

_PRODUCER = "urn:lineal-hop-runs"
_CREDENTIAL = re.compile(
    r"""((?:\bEncrypted|\bBearer|\bBasic|(?i:identified by|password(?= +')|"""
    r"""(?:password|passwd|pwd|token|secret|api.?key)\W*[:=])) *)(?:'[^']*'|"[^"]*"|[^\s,;]+)"""
)
_LONGEST_ERROR = 300


@dataclass(slots=True)
class Execution:
    """Times are in microseconds. `end` is the type of its last event, if it has ended."""

    id: str
    kind: str
    name: str
    started: int
    file: str = ""
    ended: int = 0
    end: str = ""
    error: str = ""
    # As `HopRun` in `openlineage/facets.py` has them.
    facts: dict[str, str | int | None] = field(default_factory=dict)

    def add_counts(self, read: int, written: int, errors: int) -> None:
        for name, number in (("rowsRead", read), ("rowsWritten", written), ("errors", errors)):
            self.facts[name] = int(self.facts.get(name) or 0) + number

    def events(self) -> Iterator[Event]:
        """The first says nothing that can change, so reading a longer log does not repeat it."""
        steady = {k: v for k, v in self.facts.items() if k in ("host", "address", "user", "parent")}
        yield self._event("START", self.started, {"hopRun": steady})
        if self.end:
            facets: dict[str, object] = {"hopRun": self.facts}
            if self.error and self.end != "COMPLETE":
                message = _CREDENTIAL.sub(rf"\1{MASK}", masked_url(self.error))[:_LONGEST_ERROR]
                facets["errorMessage"] = {"message": message, "programmingLanguage": "JAVA"}
            yield self._event(self.end, max(self.ended, self.started), facets)

    def _event(self, type: str, time: int, facets: dict[str, object]) -> Event:
        file = masked_url(self.file).replace("\\", "/")
        job = {"hopJob": {"kind": self.kind, "name": self.name, "file": file}}
        return read_event(
            {
                "eventTime": stamp_of(time),
                "eventType": type,
                "producer": _PRODUCER,
                "run": {"runId": self.id, "facets": facets},
                "job": {"namespace": HOP_RUNS, "name": file or self.name, "facets": job},
            }
        )
