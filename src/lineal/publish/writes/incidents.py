"""The incident on a damaged entity: raised once, however often its recovery is planned or resumed.

Ours on one entity are numbered, and so are found by their URNs, with no search that could lag.
"""

from itertools import count
from typing import Any

from lineal.model.stamps import digest
from lineal.publish.writes.base import Seen, Write, stamp
from lineal.sources.datahub.entities import OURS

Info = dict[str, Any]

_ASPECT, _SUMMARY = "incidentInfo", "incidentsSummary"
_START = "urn:li:incident:lineal-"
# How many numbers are tried at once. Some may be free because an incident was deleted.
_WINDOW = 10


class _Incidents(Write):
    def ours(self) -> dict[str, dict[str, Info]]:
        """For each target, its incidents in order, by their URNs."""
        found: dict[str, dict[str, Info]] = {urn: {} for urn in self.names}
        due, first = list(found), 1
        while due:
            asked = {_urn(urn, n): urn for urn in due for n in range(first, first + _WINDOW)}
            held = dict(self.api.get(asked, [_ASPECT]))
            for incident in (one for one in asked if _ASPECT in held.get(one, ())):
                found[asked[incident]][incident] = held[incident][_ASPECT]
            due, first = sorted({asked[incident] for incident in held}), first + _WINDOW
        return found

    def raised(self, info: Info) -> bool:
        return self.run in info.get("description", "")

    def resolved(self, info: Info) -> bool:
        return not _is_active(info) and self.run in info["status"].get("message", "")

    def each(self) -> dict[str, Info]:
        return {urn: info for own in self.ours().values() for urn, info in own.items()}


class Raising(_Incidents):
    def make(self) -> None:
        new = {}
        for urn, own in self.ours().items():
            if not any(map(self._serves, own.values())):
                free = next(_urn(urn, n) for n in count(1) if _urn(urn, n) not in own)
                new[free] = {_ASPECT: self._info(urn)}
        self.api.put(new)

    def take_back(self) -> None:
        self.api.delete([urn for urn, info in self.each().items() if self.raised(info)])
        dangling = self._dangling()

        def pruned(urn: str, summary: Info | None) -> Info | None:
            return summary and {
                key: [one for one in listed if _named(one) not in dangling[urn]]
                for key, listed in summary.items()
            }

        self.api.update(dangling, _SUMMARY, pruned)

    def look(self) -> Seen:
        counts = self.raised if self.step.reverses else self._serves
        dangling = self._dangling() if self.step.reverses else {}
        return {
            f"the incident on {self.names[urn]}": any(map(counts, own.values())) or urn in dangling
            for urn, own in self.ours().items()
        }

    def _dangling(self) -> dict[str, set[str]]:
        """For each target, ours that are deleted and that DataHub still counts among its own."""
        counted = {
            urn: {_named(one) for listed in held.get(_SUMMARY, {}).values() for one in listed}
            for urn, held in self.api.get(self.names, [_SUMMARY])
        }
        ours = {one for each in counted.values() for one in each if one.startswith(_START)}
        gone = ours - dict(self.api.get(ours, [_ASPECT])).keys()
        return {urn: each & gone for urn, each in counted.items() if each & gone}

    def _serves(self, info: Info) -> bool:
        """One that an earlier run left open is about the same damage."""
        return _is_active(info) or self.raised(info) or self.resolved(info)

    def _info(self, urn: str) -> Info:
        return {
            "type": "CUSTOM",
            "customType": f"{OURS} recovery",
            "title": f"{self.names[urn]} is being recovered",
            "description": f"Lineal began to recover it in run {self.run}.",
            "entities": [urn],
            "status": {"state": "ACTIVE", "lastUpdated": stamp()},
            "source": {"type": "MANUAL"},
            "created": stamp(),
        }


class Resolving(_Incidents):
    def make(self) -> None:
        said = f"Recovered in run {self.run}, with evidence sha256:{self.outcome.hash}."
        status = {"state": "RESOLVED", "message": said, "lastUpdated": stamp()}
        self.api.update(
            [urn for urn, info in self.each().items() if _is_active(info)],
            _ASPECT,
            lambda _, info: {**info, "status": status} if info and _is_active(info) else None,
        )

    def take_back(self) -> None:
        status = {"state": "ACTIVE", "lastUpdated": stamp()}
        self.api.update(
            [urn for urn, info in self.each().items() if self._is_anothers(info)],
            _ASPECT,
            lambda _, info: {**info, "status": status} if info else None,
        )

    def look(self) -> Seen:
        def is_resolved(own: dict[str, Info]) -> bool:
            if self.step.reverses:
                return any(map(self._is_anothers, own.values()))
            return not any(map(_is_active, own.values()))

        return {
            f"the resolution of the incident on {self.names[urn]}": is_resolved(own)
            for urn, own in self.ours().items()
        }

    def _is_anothers(self, info: Info) -> bool:
        """One that this run raised is deleted, and need not be reopened first."""
        return self.resolved(info) and not self.raised(info)


def _urn(entity: str, number: int) -> str:
    return f"{_START}{digest(entity)[:16]}-{number}"


def _named(entry: str | Info) -> str:
    """The incident of an entry in a summary."""
    return entry if isinstance(entry, str) else str(entry["urn"])


def _is_active(info: Info) -> bool:
    return bool(info["status"]["state"] == "ACTIVE")
