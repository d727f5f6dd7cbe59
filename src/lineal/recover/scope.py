"""Decide which assets a recovery holds, and why each is there."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from lineal.graph.order import children_of, closure, units
from lineal.graph.walk import downstream
from lineal.model.errors import InputError
from lineal.model.plans import Role
from lineal.recover.estate import Estate
from lineal.warehouses.postgres.database import INSTALL, has_driver

_LOST = ("missing", "emptied")


@dataclass(frozen=True, slots=True)
class Scope:
    roles: dict[str, Role]
    # The damaged assets and all that is downstream of them.
    affected: frozenset[str]
    # What each must wait for.
    parents: dict[str, list[str]]


def no_warehouse(estate: Estate, id: str | None = None, verb: str = "rebuild") -> InputError:
    what = estate.assets[id].name if id else "these tables"
    specs = estate.dbt_sources
    if any((estate.root / spec.path).is_file() for spec in specs):
        message = f"A manifest alone does not say where to {verb} {what}."
        return InputError(message, "Run `lineal scan` in the dbt project, with its profiles.yml.")
    if estate.config.warehouse or (specs and (id is None or estate.assets[id].ref.namespace)):
        return InputError(
            f"Cannot {verb} {what}: that needs the warehouse to be a DuckDB file or PostgreSQL.",
            "Check the target, with `lineal scan --target NAME`, or [warehouse] in lineal.toml."
            + ("" if has_driver() else f" For PostgreSQL: {INSTALL}"),
        )
    return InputError(
        f"Cannot tell which warehouse holds {what}.",
        'Name it in lineal.toml:\n  [warehouse]\n  url = "duckdb:///warehouse.duckdb"',
    )


def scope_of(estate: Estate, damaged: Collection[str], is_rewound: Callable[[str], bool]) -> Scope:
    """`is_rewound` says whether history that may have recorded bad rows is to be restored."""
    estate.load(downstream(damaged, estate.edges_from).depth)
    children = children_of({id: up for id, up in estate.parents.items() if not estate.is_stray(id)})
    affected = frozenset(closure(damaged, children))
    # What is gone, or has lost a column, stops a pipeline. Only wrong rows flow on into history.
    tainted = closure((id for id in damaged if _has_wrong_rows(estate, id)), children)
    roles: dict[str, Role] = {}
    for id in affected:
        if estate.is_inline(id):
            roles[id] = "inline"
        elif id in damaged:
            roles[id] = "damaged"
        elif estate.assets[id].history and estate.presence(id) not in _LOST:
            roles[id] = "downstream" if id in tainted and is_rewound(id) else "kept"
        else:
            roles[id] = "downstream"

    def reads_parents(id: str) -> bool:
        """Whether it is any good only if its parents are: it will be built, or it is a view."""
        if roles[id] == "kept":
            return estate.is_view(id)
        section = estate.section(id)
        if section.restore and roles[id] != "downstream":
            return False
        return roles[id] == "inline" or bool(estate.recipe(id) or estate.job(id) or section.manual)

    fresh = set(affected)
    while fresh:
        wanted = {parent for id in fresh if reads_parents(id) for parent in estate.parents[id]}
        estate.load(wanted)
        joining = {id: role for id in wanted - roles.keys() if (role := _prerequisite(estate, id))}
        roles |= joining
        fresh = set(joining)

    parents = {
        id: [parent for parent in estate.parents[id] if parent in roles]
        if id in affected or reads_parents(id)
        else []
        for id in roles
    }
    for referred, referring in estate.foreign_keys:
        # A table cannot be dropped while another refers to it, so the two are rebuilt as one.
        if all(
            roles.get(id, "kept") != "kept" and estate.recipe(id) for id in (referred, referring)
        ):
            parents[referred].append(referring)
    for unit in units(parents):
        for id in unit:
            if roles[id] == "kept" and len(unit) > 1:
                # It is not rebuilt, so a cycle through it is none.
                parents[id] = [parent for parent in parents[id] if parent not in unit]
    return Scope(roles, affected, parents)


def _prerequisite(estate: Estate, id: str) -> Role | None:
    presence = estate.presence(id)
    if estate.is_inline(id):
        return "inline"
    if estate.is_elsewhere(id) and not estate.is_read_by_recipe(id):
        return None
    # Nothing shows whether a function is there, and to make it again costs nothing.
    if estate.assets[id].kind == "function":
        return "missing"
    is_lost = presence == "missing" and (estate.is_table(id) or estate.local_file(id))
    if is_lost or (presence == "broken" and estate.recipe(id)):
        return "missing"
    section = estate.section(id)
    is_checked = section.verify or section.checks or estate.assets[id].external
    return "kept" if is_checked or estate.is_table(id) else None


def _has_wrong_rows(estate: Estate, id: str) -> bool:
    seen, state = estate.sightings.get(id), estate.states.get(id)
    has_lost_column = seen and state and set(seen.columns) - set(state.columns)
    return estate.presence(id) in ("present", "unknown") and not has_lost_column
