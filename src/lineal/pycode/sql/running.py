"""Follow SQL statement by statement, in the session of the code round it."""

import re
from collections.abc import Callable
from functools import partial

from lineal.model.names import Name, split_name
from lineal.pycode import data
from lineal.pycode.failures import path_failure
from lineal.pycode.holes import only_holes
from lineal.pycode.machine import Machine
from lineal.pycode.sql.parsing import Reading, read_statement
from lineal.pycode.sql.text import NAME, as_holes, as_words, has_word, masked, statements
from lineal.pycode.sql.widgets import Widgets
from lineal.pycode.trace import Place, Spot
from lineal.pycode.values import MISSING, NONE, Default, Names, Unknown, Value, as_text
from lineal.sql.effects import Effect
from lineal.sql.steps import Step

_BLOCK = re.compile(r"(?:\w+\s*:\s*)?(?:begin(?:\s+atomic)?|else|loop|repeat)\b\s*", re.I)
_SCHEMA = re.compile(rf"create\s+(?:schema|database)\s+(?:if\s+not\s+exists\s+)?({NAME})", re.I)
_PIPELINE_WORDS = frozenset({"live", "streaming", "materialized", "private"})
_DIALECTS = {name: name for name in "postgres mysql oracle snowflake redshift teradata".split()} | {
    "postgresql": "postgres",
    "sqlserver": "tsql",
    "mssql": "tsql",
}
_DEEPEST = 5


def run_cell(machine: Machine, text: str, line: int) -> Value:
    runner = _Runner(machine, {}, "", in_place=True)
    result, spot = runner.script(text, line), Spot(machine.frame.file, line)
    machine.trace.cells[spot] = runner.is_parsed and machine.trace.cells.get(spot, True)
    return result


def run_sql(
    machine: Machine, text: Value, arguments: Names | None = None, system: str = ""
) -> Value:
    """`system` is the database that runs it, if not Spark."""
    machine.risks += 1
    return _Runner(machine, arguments or {}, system).script(as_text(text), machine.frame.line)


class _Runner:
    def __init__(
        self, machine: Machine, arguments: Names, system: str, *, in_place: bool = False
    ) -> None:
        self.machine, self.widgets = machine, Widgets(machine, arguments)
        self._system, self._in_place, self._depth = system, in_place, 0
        self.is_parsed = True

    def script(self, text: str, line: int) -> Value:
        result: Value = Unknown()
        for offset, statement in statements(text):
            self.machine.frame.line = line + offset * self._in_place
            self.machine.steps += 20 + len(statement) // 20
            result = data.settled(self.machine, partial(self._statement, statement))
        return result

    def _statement(self, text: str) -> Value:
        while block := _BLOCK.match(text):
            text = text[block.end() :]
        text = as_words(self.widgets.filled(text)).strip()
        for pattern, command in _COMMANDS:
            if found := pattern.match(text):
                return command(self, found) or Unknown()
        offset = self.machine.frame.line - 1 if self._in_place else 0
        reading = read_statement(text, offset, _dialects(self._system))
        if reading.problem and has_word(masked(text)):
            data.missed(self.machine, "read", "SQL", only_holes(as_holes(text)))
        elif reading.problem:
            why = reading.problem if self._in_place else reading.problem.partition(" on line ")[0]
            self.machine.report("unparsed", f"A statement was not read as SQL: {why}.")
        self.is_parsed &= not reading.problem
        is_exact = not (reading.problem or self._system or has_word(masked(text)))
        results = [self._apply(effect, reading, is_exact) for effect in reading.effects]
        return results[-1] if results else Unknown()

    def _apply(self, effect: Effect, reading: Reading, is_exact: bool) -> Unknown:
        machine, name = self.machine, _name(effect.target)
        if effect.verb in ("session", "use", "begin", "commit", "rollback", "undefine"):
            return Unknown()
        frame, names = self._inputs(effect)
        if reading.location is not None and reading.is_over_files:
            frame.sources = data.read(machine, self._path(reading.location, "read")).sources
        is_exact = is_exact and all(names.values()) and not effect.reads.unknown
        is_exact &= not any(map(has_word, effect.reads.files))
        step = Step(
            effect.verb, (), machine.frame.line, names, tuple(effect.reads.files), effect.puts,
            effect.columns, alterations=effect.alterations, conditional=effect.if_absent,
        )  # fmt: skip
        words = set(reading.words)
        is_temporary = effect.temporary or not words.isdisjoint({"temp", "temporary"})
        if effect.verb == "query" or (
            effect.verb == "create" and is_temporary and not words & _PIPELINE_WORDS
        ):
            if is_exact and effect.puts:
                frame.relation = (f"#{len(machine.trace.statements)}", *name[-1:])
                self._step(step._replace(verb="create", target=frame.relation, passes=True))
            if name:
                data.set_view(machine, ("global_temp",) * ("global" in words) + name[-1:], frame)
                self._declare(name, frame, is_view=bool(machine.launch.pipeline))
        elif effect.verb == "create" and (
            is_temporary or "private" in words or {"live", "view"} <= words
        ):
            self._declare(name, frame, is_view=True)
        elif effect.verb == "export":
            data.write(machine, self._path(effect.path, "write"), frame.sources)
        elif effect.verb == "drop":
            self._drop(name)
        elif effect.verb == "rename":
            old = data.read_table(machine, name, self._system)
            new = (*name[:-1], *effect.new_name) if not effect.new_name[1:] else effect.new_name
            data.write(machine, data.table(machine, _name(new), "write", self._system), old.sources)
        elif effect.verb != "define" and name:
            self._write(effect, reading, frame, step if is_exact else None)
        return frame

    def _inputs(self, effect: Effect) -> tuple[Unknown, dict[Name, Name]]:
        """What it reads; and for each name, the relation that has its columns, if one does."""
        machine = self.machine
        tables = [name for name in effect.reads.tables if name[0][:1] != "@"]
        frames = {name: data.read_table(machine, _name(name), self._system) for name in tables}
        files = [data.read(machine, self._path(file, "read")) for file in effect.reads.files]
        for what in effect.reads.unknown:
            data.missed(machine, "read", "table or path", as_holes(what))
        sources = NONE.union(*(frame.sources for frame in (*frames.values(), *files)))
        return Unknown("", sources), {name: frame.relation for name, frame in frames.items()}

    def _write(self, effect: Effect, reading: Reading, frame: Unknown, step: Step | None) -> None:
        machine, name, creates = self.machine, _name(effect.target), effect.verb == "create"
        if creates and _PIPELINE_WORDS.intersection(reading.words):
            self._declare(name, frame, is_view=False)
        if creates:
            place = data.table(machine, name, "write", self._system)
        else:
            place = data.target(machine, name, self._system)
        is_table = place is not None and place.kind == "table" and not reading.is_over_files
        number = (
            self._step(step._replace(target=place.parts)) if step and place and is_table else None
        )
        is_view = "view" in reading.words and "materialized" not in reading.words
        data.write(
            machine, place, frame.sources, ("view" if is_view else "table") * creates, number
        )
        if reading.location is not None and not reading.is_over_files:
            data.keep_at(machine, place, as_holes(reading.location))

    def _declare(self, name: Name, frame: Unknown, *, is_view: bool) -> None:
        whole = data.qualified(self.machine, name[name[0].lower() == "live" and len(name) > 1 :])
        self.machine.trace.datasets.add(whole)
        if is_view:
            self.machine.trace.views[whole] = frame.sources

    def _drop(self, name: Name) -> None:
        if data.view(self.machine, name):
            data.set_view(self.machine, name, None)
        elif name[1:]:
            data.table(self.machine, name, "use", self._system)

    def _step(self, step: Step) -> int:
        return data.add_step(self.machine, step, in_place=self._in_place)

    def _path(self, text: str, verb: data.Verb) -> Place | None:
        return data.path(self.machine, as_holes(text), verb)

    def widget(self, found: re.Match[str]) -> None:
        key = "widget", found[1].strip("`")
        if key not in self.machine.session:
            default = Default(self.widgets.constant(as_holes(found[2])), key[1])
            self.machine.store(self.machine.session, key, default)

    def variable(self, found: re.Match[str]) -> Value:
        name, expression = found[1].rpartition(".")[2].strip("`").lower(), found[2] or "null"
        value = self.widgets.constant(as_holes(expression))
        self.machine.store(self.machine.session, ("variable", name), value)
        is_query = re.search(r"(?i)\bselect\b", masked(expression))
        return self._statement(as_holes(f"select {expression}")) if is_query else None

    def setting(self, found: re.Match[str]) -> Value:
        if self.widgets.find(found[1].lower(), "variable") is not MISSING:
            return self.variable(found)
        name = found[1].strip("`").rpartition(":")[2]
        return self.machine.store(self.machine.session, ("setting", name), as_holes(found[2]))

    def use(self, found: re.Match[str]) -> None:
        name = _name(split_name(found[2].strip("'\"")))
        if not self._system:
            data.use(self.machine, name, is_catalog=(found[1] or "").lower() == "catalog")

    def execute(self, found: re.Match[str]) -> Value:
        tail = re.search(r"(?i)\s(?:into|using)\s", masked(found[1]))
        text = self.widgets.constant(as_holes(found[1][: tail.start() if tail else None]))
        for value, name in re.findall(
            r"(?i)('[^']*'|[\w.:]+)\s+as\s+(\w+)", found[1][tail.end() :] if tail else ""
        ):
            self.widgets.arguments[name] = self.widgets.constant(as_holes(value))
        if self._depth >= _DEEPEST:
            return self.machine.report("unresolved", "EXECUTE IMMEDIATE calls itself.")
        in_place, self._in_place, self._depth = self._in_place, False, self._depth + 1
        result = self.script(text, self.machine.frame.line)
        self._in_place, self._depth = in_place, self._depth - 1
        return result

    def maintain(self, found: re.Match[str]) -> None:
        if found[1][0] in "'\"":
            data.note(self.machine, "use", self._path(found[1][1:-1], "use"))
        elif not data.view(self.machine, name := _name(split_name(found[1]))):
            data.note(self.machine, "use", data.table(self.machine, name, "use", self._system))

    def restore(self, found: re.Match[str]) -> None:
        data.write(self.machine, data.target(self.machine, _name(split_name(found[1]))), NONE)

    def idle(self, found: re.Match[str]) -> None:
        """It moves no rows, but may name what Unity Catalog has no place for."""
        if location := re.search(r"""(?i)\blocation\s+['"]([^'"]+)""", found.string):
            is_governed = re.search(r"(?i)\b(managed\s+location|external\s+volume)\b", found.string)
            self.machine.fail(None if is_governed else path_failure(as_holes(location[1])))
            if (schema := _SCHEMA.match(found.string)) and not is_governed:
                self.machine.trace.schemas[split_name(schema[1].lower())[-1]] = location[1]

    def unknown(self, found: re.Match[str]) -> None:
        data.missed(self.machine, "read", "SQL", as_holes(found.string))


def _dialects(system: str) -> tuple[str, ...]:
    if not system:
        return ("databricks",)
    own = _DIALECTS.get(system.partition(":")[0])
    return (own, "databricks") if own else ("databricks", "postgres", "tsql")


def _name(name: Name) -> Name:
    return tuple(map(as_holes, name))


_SOME = rf"({NAME}|'[^']+'|\"[^\"]+\")"
_OBJECTS = (
    "catalog|schema|database|namespace|volume|share|recipient|provider|connection|group|policy"
    r"|credential|server|external\s+location|bloomfilter\s+index|(?:external|foreign|storage)\s+(?!table)\w+"
)
_COMMANDS: list[tuple[re.Pattern[str], Callable[[_Runner, re.Match[str]], Value]]] = [
    (re.compile(pattern, re.I | re.S), command)
    for pattern, command in (
        (r"""create\s+widget\s+\w+\s+(\S+)\s+default\s+('[^']*'|"[^"]*"|\S+)""", _Runner.widget),
        (
            rf"declare\s+(?:or\s+replace\s+)?(?:var(?:iable)?\s+)?(?!(?:exit|continue)\b)({NAME})"
            r"(?:[^=]*?(?:\bdefault\b|=)\s*(.*))?",
            _Runner.variable,
        ),
        (rf"set\s+var(?:iable)?\s+({NAME})\s*=\s*(.*)", _Runner.variable),
        (
            r"(?:use|set(?=\s+catalog\s+[^=]))\s+(?:(catalog|schema|database|namespace)\s+)?(\S+)$",
            _Runner.use,
        ),
        (r"set\s+([^\s=]+)\s*=\s*(.*)", _Runner.setting),
        (r"execute\s+immediate\s+(.*)", _Runner.execute),
        (rf"restore\s+(?:table\s+)?({NAME})", _Runner.restore),
        (
            r"(?:optimize|vacuum|analyze\s+table|(?:msck\s+|fsck\s+)?repair\s+table|reorg(?:\s+table)?"
            r"|refresh\s+(?:streaming\s+|foreign\s+)?(?:table|materialized\s+view)|convert\s+to\s+delta"
            r"|desc(?:ribe)?\s+(?:history|detail)|generate\s+\w+\s+for\s+table|undrop\s+table"
            r"|comment\s+on\s+(?:table|view)|(?:grant|revoke|deny)\b.*?\bon\s+(?:table|view)"
            rf"|cache\s+(?:lazy\s+)?table(?=\s+{NAME}$))\s+{_SOME}",
            _Runner.maintain,
        ),
        (
            rf"alter\s+(?:streaming\s+|materialized\s+)?(?:table|view)\s+({NAME})\s+(?!as\b|rename\b"
            r"|(?:add|drop|replace)\s+(?:columns?\b|\())",
            _Runner.maintain,
        ),
        (
            rf"(?:(?:create|drop|alter)\s+(?:or\s+replace\s+)?(?:{_OBJECTS})|set|reset|remove\s+widget"
            r"|desc|describe|show|explain|grant|revoke|deny|refresh|uncache|clear\s+cache|list|sync|msck"
            r"|comment\s+on|analyze|add\s+(?:jar|file|archive)s?|drop\s+temp(?:orary)?\s+(?!view|table)\w+"
            r"|end|until|declare|put|get|remove|unset|call)\b|$",
            _Runner.idle,
        ),
        (r"zzhole\d+zz(?:\s*zzhole\d+zz)*$", _Runner.unknown),
    )
]
