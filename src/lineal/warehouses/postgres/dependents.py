"""Keep what PostgreSQL drops along with a table: its indexes and grants, and the views over it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from lineal.model.errors import QueryError
from lineal.model.names import Name, join_name
from lineal.warehouses.postgres import catalog
from lineal.warehouses.postgres.catalog import Relation
from lineal.warehouses.postgres.session import Rejected, Session

_FOREIGN_KEY = "foreign key "
# Classes of SQLSTATE: rows break a constraint; another of that name or kind is there.
_BROKEN = "23"
_SUPERSEDED = ("42P07", "42710", "42P16")
# A statement was kept waiting or was stopped, which says nothing of the statement.
_TRANSIENT = ("40", "53", "55P03", "57")


@dataclass(frozen=True, slots=True)
class Dependent:
    """What one relation must have again. Only a view, which may itself be lost, has `create`."""

    name: Name
    fixtures: dict[str, str]
    create: str = ""
    reads: tuple[Name, ...] = ()


def capture(session: Session, relations: Collection[Relation]) -> list[Dependent]:
    """The relations themselves, then tables that refer to them, then views from the bottom up."""
    oids = [relation.oid for relation in relations]
    found = {one.name: Dependent(one.name, catalog.fixtures(session, one)) for one in relations}
    for table, name, definition in catalog.foreign_keys_to(session, oids):
        key = _FOREIGN_KEY + definition.removesuffix(" NOT VALID")
        sql = catalog.adding(table, name, definition)
        found.setdefault(table.name, Dependent(table.name, {})).fixtures[key] = sql
    views = catalog.views_over(session, oids)
    names = {one.oid: one.name for one in (*relations, *(view for view, _ in views))}
    for view, reads in views:
        shape = catalog.shape_of(session, view)
        found.pop(view.name, None)
        read = tuple(names[oid] for oid in reads if oid in names)
        found[view.name] = Dependent(view.name, shape.after, shape.create, read)
    return list(found.values())


def mend(
    session: Session,
    dependents: Iterable[Dependent],
    *,
    strictly: bool,
    expendable: Collection[Name] = (),
) -> list[str]:
    """Make again whatever is missing, and return a warning for each thing that cannot be.

    `strictly`: to lose a view that is not `expendable`, or a key that rows break, is an error.
    """
    warnings, keys = [], []
    for one in dependents:
        relation = catalog.find(session, one.name)
        if relation is None and one.create:
            if error := _attempt(session, one.create):
                said = f"The view {join_name(one.name)} cannot be made again: {error.message}"
                if strictly and one.name not in expendable:
                    raise QueryError(f"{said}\nChange or drop that view, and resume.")
                warnings += [] if one.name in expendable else [f"{said}\nIt was: {one.create}"]
            relation = catalog.find(session, one.name)
        if relation is not None:
            present = catalog.fixtures(session, relation)
            missing = {key: sql for key, sql in one.fixtures.items() if key not in present}
            # A foreign key needs the key that it refers to, which may come later.
            keys += [missing.pop(key) for key in list(missing) if key.startswith(_FOREIGN_KEY)]
            warnings += _fix(session, one.name, missing, strictly)
    return warnings + [warning for sql in keys for warning in add_foreign_key(session, sql)]


def _fix(session: Session, table: Name, missing: Mapping[str, str], strictly: bool) -> list[str]:
    warnings = []
    for sql in missing.values():
        error = _attempt(session, sql)
        if error and strictly and error.code.startswith(_BROKEN):
            raise error
        if error and error.code not in _SUPERSEDED:
            warnings.append(f"{join_name(table)} no longer has this: {sql}\n{error.message}")
    return warnings


def add_foreign_key(session: Session, sql: str) -> list[str]:
    """Rows that were there may not all fit it, and must not be deleted for that."""
    error = _attempt(session, sql)
    if error is None or error.code in _SUPERSEDED:
        return []
    if error.code.startswith(_BROKEN) and not _attempt(session, f"{sql} not valid"):
        return [f"A foreign key now holds only for new rows (NOT VALID): {error.message}"]
    return [f"A foreign key is lost: {sql}\n{error.message}"]


def _attempt(session: Session, sql: str) -> Rejected | None:
    try:
        with session.tolerating():
            session.query(sql)
    except Rejected as error:
        if error.code.startswith(_TRANSIENT):
            raise
        return error
    return None
