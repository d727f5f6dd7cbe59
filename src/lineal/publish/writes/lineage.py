"""Lineal's own lineage, added to what DataHub has.

The aspect is read, changed and written back on condition that nobody else did meanwhile. DataHub's
patch would rewrite the other entries, and fails if one of them has two downstream fields.
"""

from typing import Any

from lineal.clients.datahub.api import Aspects, key_aspect
from lineal.clients.datahub.urns import PLATFORM, field_urn, parse
from lineal.model.catalog import Target
from lineal.publish.writes.base import Seen, Write
from lineal.sources.datahub.entities import OURS
from lineal.warehouses.tables import family

LINEAGE = "upstreamLineage"

_MARK = {"source": OURS}
_TYPES = {"number": "Number", "text": "String", "boolean": "Boolean", "time": "Time"}
# What DataHub adds by itself to a dataset that is new.
_AUTOMATIC = {key_aspect("dataset"), "browsePaths", "browsePathsV2", "dataPlatformInstance"}

Entries = list[dict[str, Any]]


def entries(target: Target) -> tuple[Entries, Entries]:
    """Its `upstreams` and its `fineGrainedLineages`, each marked as Lineal's."""
    unknown = {"time": 0, "actor": "urn:li:corpuser:lineal"}
    upstreams = [
        {"dataset": urn, "type": "TRANSFORMED", "auditStamp": unknown, "properties": _MARK}
        for urn in target.upstreams
    ]
    fields = [
        {
            "upstreamType": "FIELD_SET",
            "upstreams": [field_urn(source, column)],
            "downstreamType": "FIELD",
            "downstreams": [field_urn(target.urn, to)],
            "transformOperation": OURS,
            "confidenceScore": 1.0,
        }
        for source, column, to in target.flows
    ]
    return upstreams, fields


def described(target: Target) -> Aspects:
    """The aspects of a dataset that DataHub lacks. It draws no column that is in no schema."""
    urn = parse(target.urn)
    fields = [
        {
            "fieldPath": column.name,
            "nativeDataType": column.type or "",
            "type": {
                "type": {f"com.linkedin.schema.{_TYPES.get(family(column.type), 'Null')}Type": {}}
            },
        }
        for column in target.columns
    ]
    schema = {
        "schemaName": urn.name,
        "platform": PLATFORM + urn.platform,
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": fields,
    }
    aspects = {
        "datasetProperties": {"customProperties": _MARK},
        "subTypes": {"typeNames": [target.new.capitalize()]},
    }
    return {**aspects, **({"schemaMetadata": schema} if fields else {})}


class Lineage(Write):
    def make(self) -> None:
        new = {one.urn: one for one in self.step.targets if one.new}
        there = dict(self.api.get(new, ["status"]))
        self.api.put({urn: described(one) for urn, one in new.items() if urn not in there})
        self._change(adds=True)

    def take_back(self) -> None:
        self._change(adds=False)
        self.api.delete(self._only_ours())

    def look(self) -> Seen:
        held, seen = dict(self.api.get(self.names, [LINEAGE])), {}
        made = self._only_ours() if self.step.reverses else held
        for target in self.step.targets:
            present = _keys(held.get(target.urn, {}).get(LINEAGE), ours=bool(self.step.reverses))
            found = [_key(entry) in present for part in entries(target) for entry in part]
            found += [target.urn in made] if target.new else []
            seen[f"the lineage of {target.asset}"] = (any if self.step.reverses else all)(found)
        return seen

    def _change(self, *, adds: bool) -> None:
        targets = {one.urn: one for one in self.step.targets if one.upstreams or one.flows}

        def changed(urn: str, old: Any) -> Any:
            if old is None and not adds:
                return None
            new, present = {"upstreams": [], **(old or {})}, _keys(old, ours=False)
            for field, own in zip(_FIELDS, entries(targets[urn]), strict=True):
                listed, keys = new.get(field, []), set(map(_key, own))
                if adds:
                    kept = listed + [one for one in own if _key(one) not in present]
                else:
                    kept = [one for one in listed if not (_is_ours(one) and _key(one) in keys)]
                new |= {field: kept} if kept != listed else {}
            return new

        self.api.update(targets, LINEAGE, changed)

    def _only_ours(self) -> list[str]:
        """The datasets that this made, less those that anything else has written to since."""
        new = {one.urn: one for one in self.step.targets if one.new}
        return [
            urn
            for urn, held in self.api.get(new, ())
            if held.keys() - _AUTOMATIC <= {LINEAGE, *described(new[urn])}
            and held.get("datasetProperties", {}).get("customProperties") == _MARK
            and not _keys(held.get(LINEAGE), ours=False)
        ]


_FIELDS = ("upstreams", "fineGrainedLineages")


def _keys(lineage: Any, *, ours: bool) -> set[tuple[str, ...]]:
    listed = (one for field in _FIELDS for one in (lineage or {}).get(field, ()))
    return {_key(one) for one in listed if not ours or _is_ours(one)}


def _key(entry: dict[str, Any]) -> tuple[str, ...]:
    if "dataset" in entry:
        return (entry["dataset"],)
    return (*entry.get("upstreams", ()), "", *entry.get("downstreams", ()))


def _is_ours(entry: dict[str, Any]) -> bool:
    return entry.get("properties") == _MARK or entry.get("transformOperation") == OURS
