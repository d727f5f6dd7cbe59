"""Decide whether the statements that write a table can rebuild it from nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lineal.model.names import fold
from lineal.model.recipes import Contents, Statement
from lineal.sql.definitions import Definitions
from lineal.sql.scripts import Placed, Write


@dataclass(frozen=True, slots=True)
class Build:
    """The writes that rebuild a table, in order; or none, and why.

    History has writes when they could start it afresh, for a user who says that it is not history.
    """

    writes: tuple[Write, ...] = ()
    contents: Contents = "derived"
    history: bool = False
    why_not: str = ""
    # The reason is something to report, not just a fact about the table.
    doubt: bool = False


def build_of(writes: Sequence[Write]) -> Build:
    """`writes` are all those to one table, by file and then by line."""
    for write in writes:
        if write.effect.verb in ("unread", "suspect"):
            where = write.statement.origin
            return Build(why_not=f"a statement that writes it was not read ({where})")
        if write.effect.enclosed and write.effect.verb != "drop":
            where = write.statement.origin
            return Build(why_not=f"it is written inside a procedure or a block ({where})")
    creates = _creates(writes)
    if len({tuple(write.statement.sql.lower().split()) for write in creates}) > 1:
        places = " and ".join(str(write.statement.origin) for write in creates[:3])
        return Build(why_not=f"it is created in different ways, in {places}", doubt=True)
    create = creates[0] if creates else None
    later = _following(create, writes)
    verbs = [write.effect.verb for write in later]
    adds = [write for write in later if write.effect.verb in ("add", "overwrite")]
    # Emptied first, its rows do not pile up from run to run.
    emptied = bool(adds) and any(
        verb in ("clear", "overwrite") for verb in verbs[: later.index(adds[0]) + 1]
    )
    if create is None:
        if adds and not emptied:
            return Build(history=True, why_not="it is only ever added to")
        return Build(why_not="no statement here creates it")
    if not adds and not create.effect.fills:
        return Build(why_not="no statement here fills it")
    if _reads_itself(create):
        return Build(history=True, why_not="it is made from its own earlier rows")

    chosen = (create, *later)
    from_tables = any(write.effect.reads.tables for write in chosen)
    contents: Contents = "derived" if from_tables or create.effect.is_view else "loaded"
    if not create.effect.is_view and not emptied:
        apart = [write for write in adds if _file(write) != _file(create)]
        piles_up = any(write.effect.reads.varies or _reads_itself(write) for write in apart)
        if piles_up or (adds and create.effect.if_absent):
            return Build(chosen, "appended", True, "each run adds to the rows it has")
        # A script that cannot run twice may set up a table for others to fill, or keep a copy.
        runs_once = not (create.effect.replaces or _dropped_before(create, writes))
        if apart or (runs_once and adds and not from_tables):
            contents = "appended"
        elif runs_once:
            contents = "loaded"
    return Build(chosen, contents)


def statements_of(writes: Iterable[Write], definitions: Definitions) -> list[Statement]:
    """The writes, with the macros, settings and temporary tables that they rest on."""
    by_file: dict[str | None, set[Placed]] = {}
    needed: list[Statement] = []
    for write in writes:
        for definition in definitions.needed_by(write):
            needed += (*(drop for _, drop in definition.support), definition.statement)
        placed = by_file.setdefault(_file(write), set())
        placed |= {(write.place, write.statement), *write.support}
    own = (sorted(placed, key=lambda one: one[0]) for placed in by_file.values())
    return [*dict.fromkeys(needed), *(statement for placed in own for _, statement in placed)]


def _creates(writes: Sequence[Write]) -> list[Write]:
    """Each file's CREATE of the table. One that fills it wins over a bare definition."""
    by_file: dict[str | None, Write] = {}
    for write in writes:
        if write.effect.verb == "create":
            first = _file(write) not in by_file
            if first or not (write.effect.if_absent or _reads_itself(write)):
                by_file[_file(write)] = write
    creates = list(by_file.values())
    creates = [write for write in creates if not _reads_itself(write)] or creates
    return (
        [write for write in creates if write.effect.fills]
        or [write for write in creates if not write.effect.if_absent]
        or creates[:1]
    )


def _following(create: Write | None, writes: Sequence[Write]) -> list[Write]:
    """What acts on the table once it is made: the rest of that file, then the other files."""
    acting = [
        write
        for write in writes
        if write is not create
        and write.effect.verb != "drop"
        and (write.effect.verb != "create" or _reads_itself(write))
    ]
    if create is None:
        return acting
    # A file that makes the table itself is another way to build it, not a later step of this one.
    makers = {_file(w) for w in writes if w.effect.verb == "create" and w.effect.fills}
    makers -= {_file(w) for w in acting if w.effect.verb == "create"}
    same = [w for w in acting if _file(w) == _file(create) and w.place > create.place]
    others = [w for w in acting if _file(w) not in (*makers, _file(create))]
    # A file that only empties the table is a clean-up, wherever its name sorts.
    filling = {_file(w) for w in others if w.effect.verb != "clear"}
    return same + [write for write in others if _file(write) in filling]


def _dropped_before(create: Write, writes: Sequence[Write]) -> bool:
    drops = (write for write in writes if write.effect.verb == "drop")
    return any(_file(drop) == _file(create) and drop.place < create.place for drop in drops)


def _reads_itself(write: Write) -> bool:
    return fold(write.effect.target) in map(fold, write.effect.reads.tables)


def _file(write: Write) -> str | None:
    return write.statement.origin.file
