"""Files of OpenLineage events: one object, an array or JSON Lines, plain or gzipped."""

import re
from pathlib import Path

from lineal.files.streams import BROKEN, opened, start_of
from lineal.model.assets import Finding, Origin
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.logs import LogSource, UnreadableError
from lineal.sources.openlineage.events import BadEventError, Event, read_event
from lineal.sources.openlineage.files import pieces

# One transaction, for which a server on the same store must wait.
_BATCH_EVENTS, _BATCH_BYTES = 5_000, 16 << 20
_MOST_FINDINGS = 100
# With so many more bad lines than good ones, it is no file of events.
MOST_BAD = 100_000
_TIME = re.compile(r'"eventTime"\s*:\s*"')
_STATED_BY_US = re.compile(r'\W+eventTime":"[^"]*","producer":"urn:lineal:')
_PART = re.compile(r'"(?:run|job|dataset)"\s*:\s*\{')


class OpenLineageSource(LogSource):
    suffixes = tuple(f".{kind}{gz}" for kind in ("json", "jsonl", "ndjson") for gz in ("", ".gz"))

    def is_log(self, path: Path, *, named: bool) -> bool:
        name = path.name.lower()
        if named and name.endswith(self.suffixes) and not name.endswith(".json"):
            return True
        head = start_of(path, 1 << 20 if named else 1 << 16)
        if head.lstrip(" \t\r\n\x1e")[:1] not in ("{", "[") or "dbt_schema_version" in head[:400]:
            return False
        found = [bool(sign.search(head)) for sign in (_TIME, _PART)]
        return any(found) if named else all(found)

    def is_export(self, path: Path) -> bool:
        return _STATED_BY_US.match(start_of(path, 400)) is not None

    def load(self, path: Path, file: str, context: Context) -> tuple[int, int, list[Finding]]:
        batch: list[Event] = []
        held = new = size = bad = line = 0
        findings: list[Finding] = []
        total = path.stat().st_size >> 10
        try:
            with opened(path) as (raw, contents):
                for line, piece in pieces(contents):
                    try:
                        if type(piece) is BadEventError:
                            raise piece
                        batch.append(event := read_event(piece, parsed=True))
                    except BadEventError as error:
                        if (bad := bad + 1) <= _MOST_FINDINGS:
                            findings.append(
                                Finding("unparsed", str(error), None, Origin(file, line))
                            )
                        if bad > held + MOST_BAD:
                            raise OSError(0, "it has too many lines that are no events") from None
                        continue
                    held, size = held + 1, size + len(event.body)
                    if len(batch) == _BATCH_EVENTS or size > _BATCH_BYTES:
                        new += context.record.events(batch)
                        batch, size = [], 0
                        context.progress("Reading events", raw.tell() >> 10, total)
        except BROKEN as error:
            why = getattr(error, "strerror", None) or str(error).rstrip(".")
            message = f"The file cannot be read from here on: {why}."
            findings.append(Finding("unparsed", message, None, Origin(file, line + 1)))
        if findings and not held:
            first = findings[0]
            hint = "The file holds no OpenLineage event that can be read."
            raise UnreadableError(first.origin, first.message, hint)
        if bad > _MOST_FINDINGS:
            message = f"{count(bad - _MOST_FINDINGS, 'more event')} could not be read."
            findings.append(Finding("unparsed", message, None, Origin(file, line)))
        return held, new + context.record.events(batch), findings
