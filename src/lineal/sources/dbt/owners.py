"""Find who owns a dbt resource: from `meta`, its group, or an exposure's own field."""

from collections.abc import Iterator

from lineal.clients.dbt.manifest import Manifest, Node

_KEYS = ("owner", "owners")


def owners_of(node: Node, manifest: Manifest) -> tuple[str, ...]:
    found = set(_people(node.owner))
    # A source's table overrides what the source says for all its tables.
    for meta in (node.all_meta, node.source_meta):
        named = {
            one for key, value in meta.items() if key.lower() in _KEYS for one in _people(value)
        }
        if named:
            found |= named
            break
    name = node.group or node.config.get("group")
    for group in manifest.groups.values():
        if group.name == name:
            found |= set(_people(group.owner)) or {group.name}
    return tuple(sorted(found))


def _people(value: object) -> Iterator[str]:
    """An address where there is one, since it says how to reach them."""
    if isinstance(value, dict):
        yield from _people(value.get("email") or value.get("name"))
    elif isinstance(value, list):
        for item in value:
            yield from _people(item)
    elif isinstance(value, str) and value.strip():
        yield value.strip()
