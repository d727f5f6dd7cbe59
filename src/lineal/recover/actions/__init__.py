"""The actions that do a recovery's steps, each registered under the entry point `lineal.actions`.

An entry point that names a class is given a `Place`, and follows `Action`. One that names a
function is called as a `call` of `lineal.toml` is.
"""

from collections.abc import Collection
from importlib.metadata import entry_points

from lineal.model.errors import InputError
from lineal.model.plans import Plan
from lineal.model.words import did_you_mean
from lineal.plans.actions import Action
from lineal.plans.documents import stale
from lineal.recover.actions.place import Place, Rehearsal
from lineal.recover.estate import Estate

_GROUP = "lineal.actions"


def refuse_uninstalled(names: Collection[str]) -> None:
    installed = entry_points(group=_GROUP).names
    for name in sorted(set(names) - installed):
        hint = did_you_mean(name, installed) or "Install its package beside Lineal."
        raise InputError(f"No action called {name} is installed.", hint)


def open_actions(
    estate: Estate, plan: Plan, ids: Collection[str], jobs: int | None, rehearsal: Rehearsal | None
) -> dict[str, Action]:
    """These sites' actions, once it is clear that they can work. None has started yet."""
    from lineal.recover.actions.programs import FunctionAction

    sites = {id: plan.sites[id] for id in ids}
    refuse_uninstalled({site.action for site in sites.values()})
    points, actions = entry_points(group=_GROUP), dict[str, Action]()
    # dbt last: the others mostly load what it reads, and each change of hands starts it again.
    for id, site in sorted(sites.items(), key=lambda item: item[1].action == "dbt"):
        warehouse = estate.warehouses.known.get(site.settings.get("warehouse", ""))
        if warehouse is None and "warehouse" in site.settings:
            raise stale(plan, f"the warehouse is no longer {site.settings['database']}")
        if warehouse and not rehearsal:
            warehouse.ensure_free()
        place = Place(
            id,
            plan,
            estate.root,
            estate.state,
            estate.config,
            warehouse,
            estate.warehouses.default,
            jobs,
            rehearsal,
        )
        named = points[site.action].load()
        is_class = isinstance(named, type)
        actions[id] = named(place) if is_class else FunctionAction(place, points[site.action])
    return actions
