"""Follow a script from top to bottom: its schema, its temporary tables, and what it leaves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from lineal.model.assets import Finding, Origin
from lineal.model.names import Name, fold, join_name
from lineal.model.recipes import Statement
from lineal.sql.effects import Effect, effects_of, parseable_form
from lineal.sql.reads import Reads
from lineal.sql.statements import Parsed, masked, parse_script

# A statement's place in its script, and the statement.
Placed = tuple[int, Statement]


@dataclass(slots=True)
class Write:
    """An effect on a lasting table, or a query, with temporary tables looked through."""

    effect: Effect
    place: int
    statement: Statement
    # Earlier statements of the script without which it would not run the same.
    support: set[Placed] = field(default_factory=set)


@dataclass(slots=True)
class Script:
    file: str
    writes: list[Write] = field(default_factory=list)
    definitions: list[Write] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def read_script(text: str, file: str, dialect: str) -> Script:
    steps: list[tuple[Parsed, list[Effect]]] = []
    for parsed in parse_script(text, dialect):
        other = parseable_form(parsed)
        readable = next(parse_script(other, dialect)) if other else parsed
        steps.append((parsed, effects_of(readable, dialect)))
    _undo_rollbacks([effects for _, effects in steps])
    _qualify(effect for _, effects in steps for effect in effects)
    _mark_work_tables([effect for _, effects in steps for effect in effects])
    reader = _Reader(Script(file))
    for place, (parsed, effects) in enumerate(steps):
        shown = masked(parsed.text)
        statement = Statement(shown, Origin(file, parsed.line), masked=shown != parsed.text)
        for effect in effects:
            if effect.verb == "unread":
                reader.script.findings.append(_unread(parsed, statement.origin, dialect))
            reader.take(Write(effect, place, statement))
    return reader.script


def _undo_rollbacks(statements: list[list[Effect]]) -> None:
    """Take away the effects of what is rolled back, and those of BEGIN and COMMIT themselves."""
    began = None
    for place, effects in enumerate(statements):
        verb = effects[0].verb if effects else None
        if verb in ("begin", "commit", "rollback"):
            if verb == "rollback" and began is not None:
                for undone in statements[began:place]:
                    undone[:] = [effect for effect in undone if effect.verb in ("use", "session")]
            began = place if verb == "begin" else None
            effects.clear()


def _qualify(effects: Iterable[Effect]) -> None:
    """Give bare names the schema that USE chose. Temporary tables have none."""
    schema: Name = ()
    temporary: set[Name] = set()

    def qualified(name: Name) -> Name:
        if fold(name[-1:]) in temporary and fold(name[:-1]) in ((), ("temp",), ("temp", "main")):
            return name[-1:]
        return (*schema, *name) if len(name) == 1 else name

    for effect in effects:
        reads = effect.reads = replace(
            effect.reads,
            tables=[qualified(name) for name in effect.reads.tables],
            references=[qualified(name) for name in effect.reads.references],
        )
        # The first part of a name may be a database that some script attaches.
        reads.objects = reads.objects | {name[0].lower() for name in reads.tables if name[1:]}
        if effect.verb == "use":
            schema = effect.target
        elif effect.verb not in ("define", "undefine") and effect.target:
            if effect.temporary or effect.target[-1].startswith("#"):
                effect.temporary = True
                temporary.add(fold(effect.target[-1:]))
            effect.target = qualified(effect.target)
            if len(effect.new_name) == 1:
                effect.new_name = (*effect.target[:-1], *effect.new_name)


def _mark_work_tables(effects: list[Effect]) -> None:
    """A table that the script makes, and in the end drops or renames, is as good as temporary."""
    gone: dict[Name, bool] = {}
    for effect in reversed(effects):
        if effect.verb in ("create", "rename"):
            effect.temporary |= gone.setdefault(fold(effect.new_name or effect.target), False)
        if effect.target and effect.verb not in ("define", "undefine", "use", "suspect"):
            gone.setdefault(fold(effect.target), effect.verb in ("drop", "rename"))


class _Reader:
    def __init__(self, script: Script) -> None:
        self.script = script
        self._undefined: dict[Name, Write] = {}
        self._session: list[Write] = []
        self._work: dict[Name, list[Write]] = {}

    def take(self, write: Write) -> None:
        effect, key = write.effect, fold(write.effect.target)
        if effect.verb == "undefine":
            self._undefined[key] = write
            return
        if effect.verb == "define":
            self._define(write, self._undefined.pop(key, None))
            return
        self._look_through(write)
        if effect.verb in ("use", "session"):
            self._session.append(write)
        elif effect.verb == "create" and effect.temporary:
            self._work[key] = [write]
        elif effect.verb == "rename":
            self._rename(write)
        elif key not in self._work:
            self.script.writes.append(write)
        elif effect.verb == "drop":
            made = self._work.pop(key)[0]
            for user in (*self.script.writes, *(w for ws in self._work.values() for w in ws)):
                if (made.place, made.statement) in user.support:
                    user.support.add((write.place, write.statement))
        else:
            self._work[key].append(write)

    def _define(self, write: Write, drop: Write | None) -> None:
        # A sequence that the script starts afresh can only go once the old table has.
        shared = not (write.effect.counts and (drop or write.effect.replaces))
        write.statement = replace(write.statement, shared=shared)
        if drop is not None:
            # In a recovery, it may be gone already.
            sql = re.sub(
                r"(?i)^(drop\s+(?:macro\s+table|\w+)\s+)(if\s+exists\s+)?",
                r"\1if exists ",
                drop.statement.sql,
            )
            write.support.add((drop.place, replace(drop.statement, sql=sql, shared=shared)))
        self.script.definitions.append(write)

    def _look_through(self, write: Write) -> None:
        reads = write.effect.reads
        work = [step for name in reads.tables for step in self._work.get(fold(name), ())]
        reads.tables = [name for name in reads.tables if fold(name) not in self._work]
        if write.effect.verb in ("query", "drop") and not work:
            return
        for earlier in self._session:
            write.support |= {(earlier.place, earlier.statement), *earlier.support}
            reads.objects |= {name.lower() for name in earlier.effect.target[:1]}
        variables = self._session if "getvariable" in reads.objects else []
        for earlier in (*work, *variables):
            _absorb(write, earlier)

    def _rename(self, write: Write) -> None:
        """The new name is a table made here: from the work table's inputs, or from the old name."""
        old, new, temporary = write.effect.target, write.effect.new_name, write.effect.temporary
        work = self._work.pop(fold(old), [])
        if work:
            write.effect = Effect("create", new, fills=True, replaces=True)
        else:
            write.effect = Effect("change", new, Reads(tables=[old]))
        for earlier in work:
            _absorb(write, earlier)
        if temporary:
            self._work[fold(new)] = [write]
        else:
            self.script.writes.append(write)


def _absorb(write: Write, earlier: Write) -> None:
    reads, more = write.effect.reads, earlier.effect.reads
    reads.tables = list(dict.fromkeys(reads.tables + more.tables))
    reads.files = list(dict.fromkeys(reads.files + more.files))
    reads.unknown = list(dict.fromkeys(reads.unknown + more.unknown))
    reads.objects = reads.objects | more.objects
    reads.varies |= more.varies
    write.support |= {(earlier.place, earlier.statement), *earlier.support}
    if earlier.effect.verb in ("unread", "suspect"):
        reads.unknown.append(f"{join_name(earlier.effect.target)}, whose statement was not read")


def _unread(parsed: Parsed, origin: Origin, dialect: str) -> Finding:
    if "{{" in parsed.text or "{%" in parsed.text or "${" in parsed.text:
        why = "it is a template, and only dbt's are rendered"
    else:
        why = parsed.problem or "Lineal does not follow this kind of statement"
    return Finding("unparsed", f"A statement was not read as {dialect}: {why}.", None, origin)
