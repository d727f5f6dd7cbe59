"""Give code and compute with no owner those of the jobs that use them."""

from lineal.graph.order import units
from lineal.migrate.needs import Needs
from lineal.model.kinds import is_machinery


def owners(needs: Needs) -> dict[str, tuple[str, ...]]:
    """By id, for every asset. On each way, the nearest caller, task or job with any counts."""
    assets = needs.assets
    found = {id: asset.owners for id, asset in assets.items()}
    heirs = {id: needs.users.get(id, ()) for id, a in assets.items() if is_machinery(a)}
    heirs = {id: users for id, users in heirs.items() if not found[id]}
    for unit in units(heirs):
        names = {owner for id in unit for user in heirs[id] for owner in found[user]}
        found |= dict.fromkeys(unit, tuple(sorted(names)))
    return found
