"""Say how an estate is, from a look at its warehouse and from what events report."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from lineal.graph.order import units
from lineal.graph.walk import downstream
from lineal.model.conditions import Ailment, Condition, Look
from lineal.model.errors import LinealError
from lineal.model.kinds import is_machinery, is_program
from lineal.model.stamps import digest, now
from lineal.recover.damage import Damage, find_damage
from lineal.recover.estate import Estate
from lineal.recover.reported import Report
from lineal.store.database import Store
from lineal.store.graph import GraphReader

_NO_DAMAGE = Damage(frozenset(), {}, ())


def condition_of(
    store: Store,
    opened: Callable[[], AbstractContextManager[Estate]],
    reported: Mapping[str, Report],
    *,
    checks: bool,
) -> Condition:
    """What keeps the estate from being `opened`, or its tables from being read, is `why_not`."""
    looked: Look = "no"
    damage, why_not, tables = _NO_DAMAGE, None, {}
    try:
        with opened() as estate:
            damage = find_damage(estate, (), (), lambda _: None, checks=checks)
        # What is missing and was never there has not been seen, for good or ill.
        tables = {id: state for id, state in estate.states.items() if state}
        if estate.states or checks:
            looked = "checks" if checks else "tables"
        else:
            why_not = "Only dbt can reach this warehouse. Its tests are the only way to look."
    except LinealError as error:
        why_not = error.with_hint
    said = {id: report.problem for id, report in reported.items() if report.problem}
    with store.reading() as connection:
        ailments = _ailments(GraphReader(connection), damage, said)
    unwell = {one.id for one in ailments} | damage.findings.keys()
    return Condition(
        looked=looked,
        at=now() if looked != "no" or reported else None,
        why_not=why_not,
        assets=ailments,
        sound=tuple(sorted((tables.keys() | reported.keys() | damage.passed) - unwell)),
        doubts=damage.doubts,
        symptoms=damage.symptoms,
        basis=digest(repr(sorted(tables.items())), said),
    )


def _ailments(graph: GraphReader, damage: Damage, said: Mapping[str, str]) -> tuple[Ailment, ...]:
    symptoms = {**said, **damage.findings}
    assets = graph.assets({*damage.causes, *said})
    # A job that failed and what it was writing are one failure, and neither is the other's cause.
    data = [id for id, asset in assets.items() if not is_machinery(asset)]
    walk = downstream(data, graph.edges_from)
    # In a cycle each is downstream of the other, and one that nothing leads into is still a cause.
    parents = {id: walk.parents.get(id, []) for id in walk.depth}
    led_into = (
        unit for unit in units(parents) if {p for id in unit for p in parents[id]} - {*unit}
    )
    below = {id for unit in led_into for id in unit}
    causes = (damage.causes | (said.keys() - below)) & assets.keys()
    walk = downstream(sorted(causes), graph.edges_from)
    assets |= graph.assets(walk.depth.keys() - assets.keys())
    origins: dict[str, str] = {}
    found = []
    for id in sorted(walk.depth, key=lambda id: (walk.depth[id], assets[id].name, id)):
        origins[id] = id if id in causes else origins[walk.parents[id][0]]
        reason = symptoms.get(id) or f"it is downstream of {assets[origins[id]].name}"
        if assets[id].kind != "sql_file" and (id in said or not is_program(assets[id])):
            found.append(
                Ailment(id, assets[id].name, "damaged" if id in causes else "affected", reason)
            )
    return tuple(found)
