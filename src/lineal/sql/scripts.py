"""Follow a script from top to bottom: its schema, its temporary tables, and what it leaves."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from lineal.model.assets import Finding, Origin
from lineal.model.names import Name, fold, join_name
from lineal.model.recipes import Statement
from lineal.sql.classify import effects_of
from lineal.sql.effects import Effect
from lineal.sql.outline.parts import Put, Select, Source, Star, Table
from lineal.sql.reads import Reads
from lineal.sql.session import Session, keep_shared_tables, mark_work_tables, undo_rollbacks
from lineal.sql.steps import Step
from lineal.sql.text.masking import masked, seal
from lineal.sql.text.statements import Parsed, parse_script

# A statement's place in its script, and the statement.
Placed = tuple[int, Statement]

_NUMBERED = re.compile(r"(.*/)?[vV]?\d[^/]*")


@dataclass(slots=True)
class Write:
    """An effect on a lasting table, or a query, with temporary tables looked through."""

    effect: Effect
    place: int
    statement: Statement
    # Earlier statements of the script without which it would not run the same.
    support: set[Placed] = field(default_factory=set)
    # Its place among the script's steps.
    step: int = 0
    # Lasting tables that its support makes, and that the script then makes anew.
    reused: frozenset[Name] = frozenset()
    # Tables that it reads through a setting, in ways that its step does not show.
    veiled: frozenset[Name] = frozenset()
    # Tables that its support reads, though none of their rows reach it.
    spent: frozenset[Name] = frozenset()


@dataclass(slots=True)
class Script:
    file: str
    dialect: str
    writes: list[Write] = field(default_factory=list)
    definitions: list[Write] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # How many of its characters are in statements that were not read.
    unread: int = 0
    # Where else the search path would look for a table that is named in its first schema.
    search: dict[Name, list[Name]] = field(default_factory=dict)

    def settle(self, exists: Callable[[Name], bool]) -> None:
        """Give each name on a search path the first schema that has such a table."""
        found = {
            name: next(filter(exists, (name, *more)), name) for name, more in self.search.items()
        }
        for effect in (write.effect for write in self.writes if found):
            effect.target = found.get(effect.target, effect.target)
            effect.reads.tables = [found.get(name, name) for name in effect.reads.tables]
        for place, step in enumerate(self.steps if found else ()):
            names = {written: found.get(name, name) for written, name in step.names.items()}
            self.steps[place] = step._replace(
                target=found.get(step.target, step.target), names=names
            )


def is_numbered(file: str) -> bool:
    """Files such as `2_load.sql` and `V2__load.sql` are likely run in order."""
    return _NUMBERED.fullmatch(file) is not None


def read_script(text: str, file: str, dialect: str) -> Script:
    script, statements = Script(file, dialect), list[tuple[Statement, list[Effect]]]()
    for parsed in parse_script(text, dialect):
        shown, origin = masked(parsed.text), Origin(file, parsed.line)
        statement = Statement(shown, origin)
        if shown != parsed.text:
            statement = replace(statement, masked=True, seal=seal(parsed.text))
        effects = effects_of(parsed, dialect, masks=statement.masked)
        if effects and effects[0].verb == "unread":
            script.findings.append(_unread(parsed, origin, dialect))
            script.unread += len(parsed.text)
        statements.append((statement, effects))
    undo_rollbacks([effects for _, effects in statements])
    every = [effect for _, effects in statements for effect in effects]
    if dialect == "oracle":
        keep_shared_tables(every)
    session = Session(dialect, script.search)
    for effect in every:
        session.qualify(effect)
    mark_work_tables(every)
    reader = _Reader(script)
    for place, (statement, effects) in enumerate(statements):
        for effect in effects:
            reader.take(Write(effect, place, statement))
    # From the support itself, since that is what a recipe would run.
    for write in script.writes if reader.reused else ():
        write.reused = frozenset(
            reader.reused[at] for at, _ in write.support if at in reader.reused
        )
    return script


class _Reader:
    def __init__(self, script: Script) -> None:
        self.script = script
        # The places of the statements that make a lasting table, which a later one makes anew.
        self.reused: dict[int, Name] = {}
        self._undefined: dict[Name, Write] = {}
        self._session: list[Write] = []
        self._work: dict[Name, list[Write]] = {}
        # The statement that made each work table.
        self._made: dict[Name, Write] = {}
        # Temporary views, as they were before anything was looked through.
        self._views: dict[Name, Write] = {}

    def take(self, write: Write) -> None:
        effect, key = write.effect, fold(write.effect.target)
        if effect.reused:
            self.reused[write.place] = effect.new_name or effect.target
        if effect.verb == "undefine":
            self._undefined[key] = write
            return
        if effect.verb == "define":
            self._define(write, self._undefined.pop(key, None))
            return
        if effect.verb == "rename":
            self._rename(write)
            return
        makes_work = effect.verb == "create" and effect.temporary
        replaces = effect.verb == "create" and not makes_work and not effect.if_absent
        self._add_step(write, passes=makes_work or (key in self._work and not replaces))
        if makes_work and effect.is_view:
            self._views[key] = _copy(write)
        elif effect.verb in ("create", "drop"):
            self._views.pop(key, None)
        self._look_through(write)
        if replaces:
            self._work.pop(key, None)
        if effect.verb in ("use", "session"):
            self._session.append(write)
        elif makes_work and not (effect.conditional and key in self._work):
            self._work[key], self._made[key] = [write], write
        elif key not in self._work:
            self.script.writes.append(write)
        elif effect.verb == "drop":
            self._drop(write, key)
        elif effect.verb in ("clear", "overwrite") and not effect.conditional:
            self._empty(write, key)
        else:
            self._work[key].append(write)
        if self._views and key in self._work and not (makes_work and not effect.is_view):
            self._refresh_views(key)

    def _refresh_views(self, changed: Name) -> None:
        """A view shows what its tables hold when it is read, and not when it was made."""
        for key, view in list(self._views.items()):
            later = view.place > self._made[changed].place
            if later and key in self._work and changed in map(fold, view.effect.names.values()):
                self.take(_copy(view))

    def _add_step(self, write: Write, *, passes: bool) -> None:
        effect, write.step = write.effect, len(self.script.steps)
        step = Step(
            verb="change" if effect.verb in ("unread", "suspect") else effect.verb,
            target=effect.target,
            line=write.statement.origin.line or 0,
            names=effect.names,
            files=tuple(effect.reads.files),
            puts=effect.puts,
            columns=effect.columns,
            generated=effect.generated,
            alterations=effect.alterations,
            calls=tuple(effect.reads.objects),
            passes=passes,
            conditional=effect.conditional or effect.if_absent,
        )
        self.script.steps.append(step)

    def _drop(self, drop: Write, key: Name) -> None:
        made = self._made[key]
        del self._work[key]
        for user in (*self.script.writes, *(w for ws in self._work.values() for w in ws)):
            if (made.place, made.statement) in user.support:
                user.support.add((drop.place, drop.statement))
        if made.effect.reused:
            self.script.writes.append(drop)

    def _empty(self, write: Write, key: Name) -> None:
        """What filled a work table before still has to run, but feeds nothing more."""
        for earlier in self._work[key]:
            write.support |= {(earlier.place, earlier.statement), *earlier.support}
            write.effect.reads.objects |= earlier.effect.reads.objects
            write.spent |= {*earlier.effect.reads.tables, *earlier.spent}
        self._work[key] = [write]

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
        lasting = (name for name in reads.tables if fold(name) not in self._work)
        reads.tables = [name for name in lasting if name[0][:1] != "@"]
        if write.effect.verb in ("query", "drop") and not work:
            return
        for earlier in self._session:
            write.support |= {(earlier.place, earlier.statement), *earlier.support}
            places = (earlier.effect.target, *earlier.effect.schemas)
            reads.objects |= {name[0].lower() for name in places if name}
        variables = self._session if "getvariable" in reads.objects else []
        for earlier in (*work, *variables):
            _absorb(write, earlier)
        write.veiled |= {name for one in variables for name in one.effect.reads.tables}

    def _rename(self, write: Write) -> None:
        """The new name is a table made here: from the work table's inputs, or from the old name."""
        old, new, moved = write.effect.target, write.effect.new_name, write.effect
        work = self._work.pop(fold(old), [])
        line = write.statement.origin.line or 0
        everything = Put(Select([Source(Table(old))], [Star(("", line))]))
        steps = self.script.steps
        write.step = len(steps)
        steps.append(
            Step("create", new, line, {old: old}, puts=[everything], passes=moved.temporary)
        )
        steps.append(Step("drop", old, line, {}))
        if work:
            write.effect = Effect("create", new, fills=True, replaces=True)
        else:
            write.effect = Effect("change", new, Reads(tables=[old]))
        write.effect.reused, write.effect.enclosed = moved.reused, moved.enclosed
        for earlier in work:
            _absorb(write, earlier)
        if moved.temporary:
            self._work[fold(new)], self._made[fold(new)] = [write], write
        else:
            self.script.writes.append(write)


def _copy(write: Write) -> Write:
    effect = replace(write.effect, reads=replace(write.effect.reads))
    return Write(effect, write.place, write.statement)


def _absorb(write: Write, earlier: Write) -> None:
    reads, more = write.effect.reads, earlier.effect.reads
    reads.tables = list(dict.fromkeys(reads.tables + more.tables))
    reads.files = list(dict.fromkeys(reads.files + more.files))
    reads.unknown = list(dict.fromkeys(reads.unknown + more.unknown))
    reads.objects = reads.objects | more.objects
    reads.varies |= more.varies
    write.veiled |= earlier.veiled
    write.spent |= earlier.spent
    write.support |= {(earlier.place, earlier.statement), *earlier.support}
    if earlier.effect.verb in ("unread", "suspect"):
        reads.unknown.append(f"{join_name(earlier.effect.target)}, whose statement was not read")


def _unread(parsed: Parsed, origin: Origin, dialect: str) -> Finding:
    if "{{" in parsed.text or "{%" in parsed.text or "${" in parsed.text:
        why = "it is a template, and only dbt's are rendered"
    else:
        why = parsed.problem or "Lineal does not follow this kind of statement"
    return Finding("unparsed", f"A statement was not read as {dialect}: {why}.", None, origin)
