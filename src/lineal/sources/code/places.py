"""The assets that code's tables, paths and topics are."""

from functools import lru_cache

from lineal.graph.naming import dataset_named, storage_named
from lineal.model.assets import Asset, Origin
from lineal.model.names import Ref, join_name
from lineal.pycode.trace import ELSEWHERE, Place


@lru_cache(maxsize=1 << 14)
def named(place: Place) -> tuple[str, Asset]:
    """With its id."""
    if place.kind in ("path", "file"):
        found = storage_named(place.parts[0], local=place.kind == "file")
    elif place.system not in ("", ELSEWHERE):
        name = place.parts[0] if place.kind == "topic" else join_name(place.parts)
        found = dataset_named(place.system, name)
    else:
        ref = Ref("", place.parts)
        return ref.id, Asset(ref, ref.name)
    return found.id, Asset(found.ref, found.name, "" if found.kind == "table" else found.kind)


def mention(place: Place, origin: Origin, makes: str = "") -> Asset:
    asset = named(place)[1]
    is_made = bool(makes) and place.kind == "table"
    return Asset(asset.ref, asset.name, makes if is_made else asset.kind, origin, is_made)
