"""Bind a plan to the subgraph that it was compiled from."""

from collections import defaultdict
from collections.abc import Collection

from lineal.model.documents import dump
from lineal.model.plans import Plan
from lineal.model.stamps import digest
from lineal.model.words import some
from lineal.plans.documents import stale
from lineal.recover.estate import Estate

# Marks an asset whose children matter: a new one would be at risk, and missing from the plan.
_WITH_CHILDREN = "+"
_DESCRIBES_ONLY = ("owner", "tags", "description", "queue")


def fingerprint(estate: Estate, ids: Collection[str], affected: Collection[str]) -> dict[str, str]:
    estate.load(ids, survey=False)
    checks = estate.graph.checks(ids)
    children: dict[str, set[str]] = defaultdict(set)
    for edge in estate.edges_from(affected):
        children[edge.source].add(edge.target)
    prints, shared = {}, dump(estate.config.recovery)
    for id in sorted(estate.assets.keys() & ids):
        asset, warehouse = estate.assets[id], estate.warehouse(id)
        content = digest(
            (asset.kind, asset.history, asset.may_be_empty, asset.external, asset.task),
            warehouse and warehouse.id,
            {k: v for k, v in dump(estate.section(id)).items() if k not in _DESCRIBES_ONLY},
            shared,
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
    changed = [
        s.asset or s.id for s in plan.all_steps if now.get(s.id) != plan.fingerprint.get(s.id)
    ]
    if changed:
        raise stale(
            plan,
            f"the code, configuration, checks, lineage or warehouse of {some(changed)} changed",
        )
