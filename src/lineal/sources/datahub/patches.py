"""Apply DataHub's patches, whose paths name the items of a list by their keys and not by place."""

from collections.abc import Iterator
from typing import Any

_FINE_GRAINED = "fineGrainedLineages"
_NONE = "NONE"


def patched(aspect: dict[str, Any], patch: Any) -> dict[str, Any]:
    """`patch` is a list of operations, alone or beside the `arrayPrimaryKeys` that it goes by."""
    new = dict(aspect)
    for operation in patch["patch"] if isinstance(patch, dict) else patch:
        steps = operation["path"].split("/")[1:]
        field, *keys = (step.replace("~1", "/").replace("~0", "~") for step in steps)
        if operation["op"] not in ("add", "replace", "remove"):
            raise ValueError(f"a patch cannot {operation['op']}")
        value = None if operation["op"] == "remove" else operation["value"]
        if not keys:
            new[field] = None if value == {} else value
        elif field == "customProperties":
            new[field] = {**(new.get(field) or {}), keys[0]: value}
        elif field == _FINE_GRAINED:
            new[field] = _fine_grained(new.get(field) or [], keys, value)
        elif field == "editableSchemaFieldInfo":
            new[field] = _of_fields(new.get(field) or [], keys, value)
        elif value is None or isinstance(value, dict | list) or value in keys:
            # An empty key is that of an item with no attribution.
            wanted = set(filter(None, keys))
            kept = [one for one in new.get(field) or () if not wanted <= set(_texts(one))]
            new[field] = kept + (value if isinstance(value, list) else [value] if value else [])
    return new


def _fine_grained(old: list[Any], keys: list[str], value: Any) -> list[Any]:
    """The path is all there is to an item: its operation, downstream, query and upstream."""
    paths = [
        [one.get("transformOperation") or _NONE, target, one.get("query") or _NONE, source]
        for one in old
        for target in one.get("downstreams") or ()
        for source in one.get("upstreams") or ()
    ]
    paths = [path for path in paths if path[: len(keys)] != keys] + [keys] * (value is not None)
    return [
        {"transformOperation": how, "downstreams": [target], "query": query, "upstreams": [source]}
        for how, target, query, source in paths
    ]


def _of_fields(old: list[Any], keys: list[str], value: Any) -> list[Any]:
    """Only tags and terms are kept, at `field/holder/list/urn`. A field may have several items."""
    if len(keys) < 4:
        return old
    path, holder, listed, urn, *_ = keys

    def without(item: dict[str, Any]) -> dict[str, Any]:
        labels = (item.get(holder) or {}).get(listed) or ()
        kept = [one for one in labels if item["fieldPath"] != path or urn not in _texts(one)]
        return {**item, holder: {listed: kept}}

    return [*map(without, old), *[{"fieldPath": path, holder: {listed: [value]}}] * bool(value)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for one in value.values():
            yield from _texts(one)
    elif isinstance(value, str):
        yield value
