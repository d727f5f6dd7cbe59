"""Lineal's own lineage, added to what DataHub has.

The aspect is read, changed and written back on condition that nobody else did meanwhile. DataHub's
patch would rewrite the other entries, and fails if one of them has two downstream fields.
"""

from functools import cached_property
from typing import Any

from lineal.clients.datahub.api import Aspects, key_aspect
from lineal.clients.datahub.urns import PLATFORM, field_urn, parse
from lineal.model.assets import NOWHERE
from lineal.model.catalog import Target
from lineal.model.words import some
from lineal.publish.writes.base import Seen, Write
from lineal.sources.datahub.entities import OURS
from lineal.sources.datahub.over_http import OverHttp
from lineal.warehouses.tables import family

LINEAGE = "upstreamLineage"

_FIELDS = ("upstreams", "fineGrainedLineages")
_TYPES = {"number": "Number", "text": "String", "boolean": "Boolean", "time": "Time"}
# What DataHub adds by itself to a dataset that is new.
_AUTOMATIC = {key_aspect("dataset"), "browsePaths", "browsePathsV2", "dataPlatformInstance"}

Entries = list[dict[str, Any]]


def entries(target: Target, run: str = "") -> tuple[Entries, Entries]:
    """Its `upstreams` and its `fineGrainedLineages`, each marked as Lineal's, and as this run's."""
    unknown = {"time": 0, "actor": "urn:li:corpuser:lineal"}
    upstreams = [
        {"dataset": urn, "type": "TRANSFORMED", "auditStamp": unknown, "properties": _mark(run)}
        for urn in target.upstreams
    ]
    fields = [
        {
            "upstreamType": "FIELD_SET",
            "upstreams": [field_urn(source, column)],
            "downstreamType": "FIELD",
            "downstreams": [field_urn(target.urn, to)],
            "transformOperation": _mark(run)["source"],
            "confidenceScore": 1.0,
        }
        for source, column, to in target.flows
    ]
    return upstreams, fields


def described(target: Target, run: str = "") -> Aspects:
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
        "datasetProperties": {"customProperties": _mark(run)},
        "subTypes": {"typeNames": [target.new.capitalize()]},
    }
    return {**aspects, **({"schemaMetadata": schema} if fields else {})}


class Lineage(Write):
    def make(self) -> None:
        there = dict(self.api.get(self._new, ["status"]))
        due = (one for urn, one in self._new.items() if urn not in there)
        self.api.put({one.urn: described(one, self.run) for one in due})
        self._change(adds=True)

    def take_back(self) -> None:
        self._change(adds=False)
        self.api.delete(self._made()[0])

    def look(self) -> Seen:
        held, seen = dict(self.api.get(self.names, [LINEAGE])), {}
        reverses = bool(self.step.reverses)
        made = self._made()[0] if reverses else held
        for target in self._targets:
            listed = _listed(held.get(target.urn, {}).get(LINEAGE))
            present = {_key(one) for one in listed if not reverses or self._is_own(one)}
            found = [_key(entry) in present for part in entries(target) for entry in part]
            found += [target.urn in made] if target.new else []
            seen[f"the lineage of {target.asset}"] = (any if reverses else all)(found)
        return seen

    def remark(self) -> str:
        if self.step.reverses and (kept := sorted(self.names[urn] for urn in self._made()[1])):
            return f"it leaves {some(kept)}, which others have since added to or refer to"
        return super().remark()

    @property
    def _targets(self) -> list[Target]:
        return [one for one in self.step.targets if one.urn in self.names]

    @cached_property
    def _new(self) -> dict[str, Target]:
        return {one.urn: one for one in self.step.targets if one.new}

    def _change(self, *, adds: bool) -> None:
        targets = {one.urn: one for one in self._targets if one.upstreams or one.flows}

        def changed(urn: str, old: Any) -> Any:
            if old is None and not adds:
                return None
            new, present = {"upstreams": [], **(old or {})}, set(map(_key, _listed(old)))
            for field, own in zip(_FIELDS, entries(targets[urn], self.run), strict=True):
                listed = new.get(field, [])
                if adds:
                    kept = listed + [one for one in own if _key(one) not in present]
                else:
                    kept = [one for one in listed if not self._is_own(one)]
                new |= {field: kept} if kept != listed else {}
            return new

        self.api.update(targets, LINEAGE, changed)

    def _made(self) -> tuple[set[str], set[str]]:
        """The datasets that this run made: those that are still only its own, and the others."""
        own, shared = set[str](), set[str]()
        for urn, held in self.api.get(self._new, ()):
            said = held.get("datasetProperties", {}).get("customProperties", {})
            if _mark(self.run).items() <= said.items():
                is_as_made = _content(held) == _content(described(self._new[urn], self.run))
                (own if is_as_made else shared).add(urn)
        # The index may lag, and so each entity is asked whether it still refers to them.
        reader = OverHttp(self.api, NOWHERE)
        others = reader.these(reader.around(own) or ()).values()
        named = {urn for one in others if not one.removed for urn in one.names - {one.urn}}
        return own - named, shared | (own & named)

    def _is_own(self, entry: dict[str, Any]) -> bool:
        mark = _mark(self.run)
        return entry.get("properties") == mark or entry.get("transformOperation") == mark["source"]


def _mark(run: str) -> dict[str, str]:
    return {"source": f"{OURS} run {run}" if run else OURS}


def _content(aspects: Aspects) -> Any:
    """What someone has said of a dataset. DataHub adds defaults, and stamps a schema."""
    said = {name: value for name, value in aspects.items() if name not in _AUTOMATIC}
    return _filled(said | {"schemaMetadata": said.get("schemaMetadata", {}).get("fields")})


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: kept for key, one in value.items() if (kept := _filled(one))}
    return list(map(_filled, value)) if isinstance(value, list) else value


def _listed(lineage: Any) -> Entries:
    return [one for field in _FIELDS for one in (lineage or {}).get(field, ())]


def _key(entry: dict[str, Any]) -> tuple[str, ...]:
    if "dataset" in entry:
        return (entry["dataset"],)
    return (*entry.get("upstreams", ()), "", *entry.get("downstreams", ()))
