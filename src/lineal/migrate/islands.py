"""Find the groups of assets that can move without waiting for each other."""

from collections import defaultdict
from collections.abc import Mapping

from lineal.graph.order import children_of, closure
from lineal.migrate.waves import Waves
from lineal.model.assets import Asset
from lineal.model.kinds import COMPUTE_KINDS
from lineal.model.migration import SHARED


def islands(waves: Waves, assets: Mapping[str, Asset]) -> dict[str, int]:
    """By id. The largest is 1, and those of orphans alone are last.

    Compute joins nothing. It lies on the island that uses it, or is `SHARED` among several.
    """
    children = children_of(waves.parents)
    compute = {id for id in children if assets[id].kind in COMPUTE_KINDS}
    # Such as a wheel that no code imports, but a cluster installs.
    compute |= {id for id, below in children.items() if below and compute.issuperset(below)}
    near = {
        id: [other for other in (*waves.parents[id], *below) if other not in compute]
        for id, below in children.items()
        if id not in compute
    }
    leader: dict[str, str | None] = {}
    for id in near:
        if id not in leader:
            leader |= dict.fromkeys(closure([id], near), id)
    for unit in reversed(waves.units):
        if own := [id for id in unit if id in compute]:
            served = {leader[child] for id in own for child in children[id] if child in leader}
            leader |= dict.fromkeys(own, None if len(served) > 1 else next(iter(served), own[0]))
    members: dict[str | None, list[str]] = defaultdict(list)
    for id, first in leader.items():
        members[first].append(id)

    def rank(ids: list[str]) -> tuple[bool, int, tuple[str, str]]:
        is_apart = all(waves.apart[waves.unit_of[id]] for id in ids)
        return is_apart, -len(ids), min((assets[id].name, id) for id in ids)

    found = dict.fromkeys(members.pop(None, ()), SHARED)
    for number, ids in enumerate(sorted(members.values(), key=rank), 1):
        found |= dict.fromkeys(ids, number)
    return found
