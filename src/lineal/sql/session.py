"""What holds from one statement of a script to the next: transactions, schemas, work tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from lineal.model.names import Name, fold
from lineal.model.platforms import usual_schema
from lineal.sql.effects import Effect

_NO_TABLE = ("define", "undefine", "use")
_TEMPORARY_SCHEMAS = (
    (),
    ("temp",),
    ("temp", "main"),
    ("pg_temp",),
    ("global_temp",),
    ("_session",),
    ("tempdb", "dbo"),
)
_TRIGGER_ROWS = (("@inserted",), ("@deleted",))


def undo_rollbacks(statements: list[list[Effect]]) -> None:
    """Take away the effects of what is rolled back, and those of BEGIN and COMMIT themselves."""
    began = None
    for place, effects in enumerate(statements):
        verb = effects[0].verb if effects else None
        if verb in ("begin", "commit", "rollback"):
            # One in a branch, such as an error's handler, is not the usual way through.
            if verb == "rollback" and began is not None and not effects[0].conditional:
                for undone in statements[began:place]:
                    undone[:] = [effect for effect in undone if effect.verb in ("use", "session")]
            began = place if verb == "begin" else None
            effects.clear()


def keep_shared_tables(effects: list[Effect]) -> None:
    """Oracle's temporary tables last. One that its own script does not fill is for others to."""
    filled = {fold(effect.target) for effect in effects if effect.verb == "add" or effect.fills}
    for effect in effects:
        effect.temporary &= fold(effect.target) in filled


class Session:
    """Gives names the database and schema that USE chose. Temporary tables have none.

    A name that a search path leaves open gets its first schema, and the others go into `search`.
    """

    def __init__(self, dialect: str, search: dict[Name, list[Name]]) -> None:
        self._default, self._search = usual_schema(dialect) or "default", search
        self._dialect = dialect
        self._database: Name = ()
        self._schemas: Sequence[Name] = ()
        self._temporary: set[Name] = set()

    def qualify(self, effect: Effect) -> None:
        names = effect.names = {name: self._found(name) for name in effect.reads.tables}
        reads = effect.reads = replace(
            effect.reads,
            tables=list(dict.fromkeys(names.values())),
            references=[self._found(name) for name in effect.reads.references],
        )
        # The first part of a name may be a database that some script attaches.
        reads.objects = reads.objects | {name[0].lower() for name in reads.tables if name[1:]}
        if effect.verb == "use":
            self._use(effect)
        elif effect.verb not in _NO_TABLE and effect.target:
            self._target(effect)

    def _use(self, effect: Effect) -> None:
        if not effect.schemas:
            self._database, self._schemas = effect.target, [(self._default,)]
            return
        self._schemas = effect.schemas
        if self._dialect == "snowflake" and len(effect.schemas[0]) > 1:
            self._database = effect.schemas[0][:-1]

    def _target(self, effect: Effect) -> None:
        name, last = effect.target, fold(effect.target[-1:])
        if effect.verb == "create" and (effect.temporary or last[0][:1] in ("#", "@")):
            effect.temporary = True
            self._temporary.add(last)
        if effect.verb == "create" and not effect.temporary:
            effect.target = self._places(name)[0]
            if fold(effect.target) in self._temporary:  # The bare name still means the other.
                effect.target = (self._default, *effect.target)
        else:
            effect.target = self._found(name)
        if effect.verb == "drop" and effect.target == name[-1:]:
            self._temporary.discard(last)
        if effect.new_name:
            # Renamed, a table stays in its schema. A swap names both tables as any statement does.
            stays = len(effect.new_name) == 1 and not effect.replaces
            new = effect.new_name
            effect.new_name = (*effect.target[:-1], *new) if stays else self._found(new)

    def _found(self, name: Name) -> Name:
        last = name[-1:]
        if self._dialect == "databricks" and fold(name[:-1]) == ("live",):
            name = last  # A table of the same pipeline.
        if name[-1][:1] in ("#", "@"):
            return fold(last)
        if not (self._temporary or self._schemas):
            return name
        if (rows := (f"@{name[0].lower()}",)) in _TRIGGER_ROWS and rows in self._temporary:
            return rows
        if fold(last) in self._temporary and fold(name[:-1]) in _TEMPORARY_SCHEMAS:
            return last
        first, *others = self._places(name)
        if others:
            self._search[first] = others
        return first

    def _places(self, name: Name) -> list[Name]:
        names = [(*schema, *name) for schema in self._schemas] if len(name) == 1 else []
        return [(*self._database, *one) if len(one) == 2 else one for one in names or [name]]


def mark_work_tables(effects: list[Effect]) -> None:
    """A table that a script makes, and then drops, renames or replaces, is as good as temporary."""
    # What becomes of the table that has each name at this point. One that a procedure makes
    # `stays`: nothing says that the procedure runs after the other statements.
    fates: dict[Name, Literal["lasts", "stays", "gone", "reused"]] = {}

    # A view reads whichever table has the name when the view is read.
    viewed = {fold(name) for effect in effects if effect.is_view for name in effect.reads.tables}

    def end(name: Name) -> None:
        fate = fates.get(name, "gone")
        fates[name] = "reused" if fate == "lasts" and name not in viewed else fate

    for effect in reversed(effects):
        name = fold(effect.new_name or effect.target)
        if effect.verb in (*_NO_TABLE, "suspect") or not name:
            continue
        if effect.verb == "drop":
            end(name)
            continue
        fate = fates.setdefault(name, "lasts")
        if effect.verb in ("create", "rename"):
            effect.reused = fate == "reused" and not (
                effect.temporary or effect.if_absent or effect.enclosed
            )
            effect.temporary |= fate == "gone" or effect.reused or name[-1][:1] == "#"
            if fate != "gone" and not effect.if_absent:
                fates[name] = "stays" if effect.enclosed else "lasts"
                if effect.replaces and effect.verb == "create":
                    end(name)
        if effect.verb == "rename":
            # The two tables of a swap change places, so neither is made anew.
            if effect.replaces:
                fates[fold(effect.target)] = "gone"
            end(fold(effect.target))
