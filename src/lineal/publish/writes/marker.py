"""The tag that says which run recovered an entity, and by what evidence."""

from collections.abc import Collection
from typing import Any

from lineal.clients.datahub.mcp import Mcp
from lineal.publish.writes.base import Seen, Write

# To write `globalTags` would replace them all. These are the keys that DataHub's SDK patches by:
# with the tag alone, two sources' claims to one tag would be merged.
_KEYS = {"tags": ["attribution␟source", "tag"]}


class Marker(Write):
    def make(self) -> None:
        hash = self.outcome.hash
        description = (
            f"Recovered by Lineal in run {self.run}. Its evidence has the SHA-256 {hash}, which "
            f"`lineal verify {self.run}` checks."
        )
        properties = {"name": f"lineal:{self.run}:{hash[:12]}", "description": description}
        self.api.put({self._tag: {"tagProperties": properties}})
        value = {"tag": self._tag, "context": f"run {self.run}, evidence sha256:{hash}"}
        self._patch(self.names.keys() - self._tagged(), {"op": "add", "value": value})

    def take_back(self) -> None:
        self._patch(self._tagged(), {"op": "remove"})
        self.api.delete(urn for urn, _ in self.api.get([self._tag], ["tagProperties"]))

    def look(self) -> Seen:
        tagged, found = self._tagged(), dict(self.api.get([self._tag], ["tagProperties"]))
        properties = found.get(self._tag, {}).get("tagProperties")
        seen = {f"the tag on {name}": urn in tagged for urn, name in self.names.items()}
        return seen | {"the tag itself": bool(found) and self._tells(properties)}

    def look_through(self, mcp: Mcp) -> Seen:
        tagged = {
            urn
            for urn, told in mcp.entities(self.names).items()
            for one in told.get("tags", {}).get("tags", ())
            if one["tag"]["urn"] == self._tag and self._tells(one["tag"].get("properties"))
        }
        return {f"the tag on {name}": urn in tagged for urn, name in self.names.items()}

    @property
    def _tag(self) -> str:
        return f"urn:li:tag:lineal-run-{self.run}"

    def _tells(self, properties: Any) -> bool:
        """What is taken back must be gone, whatever it says."""
        said = (properties or {}).get("description", "")
        return bool(self.step.reverses) or self.outcome.hash in said

    def _tagged(self) -> set[str]:
        return {
            urn
            for urn, held in self.api.get(self.names, ["globalTags"])
            if any(one["tag"] == self._tag for one in held.get("globalTags", {}).get("tags", ()))
        }

    def _patch(self, urns: Collection[str], operation: dict[str, Any]) -> None:
        patch = {"arrayPrimaryKeys": _KEYS, "patch": [{**operation, "path": f"/tags//{self._tag}"}]}
        self.api.patch({urn: {"globalTags": patch} for urn in urns})
