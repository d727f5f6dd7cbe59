"""Bind a plan to the subgraph that it was compiled from."""

from collections import defaultdict
from collections.abc import Collection

from lineal.model.plans import Plan
from lineal.model.stamps import digest
from lineal.model.words import some
from lineal.plans.documents import stale
from lineal.recover.estate import Estate

# Marks an asset whose children matter: a new one would be at risk, and missing from the plan.
_WITH_CHILDREN = "+"


def fingerprint(estate: Estate, ids: Collection[str], affected: Collection[str]) -> dict[str, str]:
    estate.load(ids, survey=False)
    checks = estate.graph.checks(ids)
    children: dict[str, set[str]] = defaultdict(set)
    for edge in estate.edges_from(affected):
        children[edge.source].add(edge.target)
    prints = {}
    for id in sorted(estate.assets.keys() & ids):
        asset, warehouse = estate.assets[id], estate.warehouse(id)
        content = digest(
            (asset.kind, asset.history, asset.may_be_empty, asset.external, asset.task),
            warehouse and warehouse.namespace,
            sorted({recipe.fingerprint for recipe in estate.recipes.get(id, ())}),
            sorted({check.fingerprint for check in checks.get(id, ())}),
            estate.parents[id],
            id in estate.overwritten,
            sorted(children[id]),
        )
        prints[id] = _WITH_CHILDREN * (id in affected) + content[:16]
    return prints


def ensure_fresh(estate: Estate, plan: Plan) -> None:
    affected = {id for id, value in plan.fingerprint.items() if value.startswith(_WITH_CHILDREN)}
    now = fingerprint(estate, plan.fingerprint.keys(), affected)
    changed = [s.asset or s.id for s in plan.all_steps if now.get(s.id) != plan.fingerprint[s.id]]
    if changed:
        raise stale(plan, f"the code, checks, lineage or warehouse of {some(changed)} changed")
