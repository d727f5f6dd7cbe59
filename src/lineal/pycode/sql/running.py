"""Follow SQL statement by statement, in the session of the code round it."""

import re
from collections.abc import Callable
from functools import partial

from lineal.model.names import split_name
from lineal.pycode import data
from lineal.pycode.failures import path_failure
from lineal.pycode.holes import only_holes
from lineal.pycode.machine import Machine
from lineal.pycode.sql.effects import Effects, with_holes
from lineal.pycode.sql.parsing import LONGEST, TOO_LONG, read_statement
from lineal.pycode.sql.systems import dialects_of, system_of
from lineal.pycode.sql.text import NAME, as_holes, as_words, has_word, mask_of, statements
from lineal.pycode.sql.widgets import Widgets
from lineal.pycode.trace import Spot
from lineal.pycode.values import MISSING, NONE, Default, Names, Unknown, Value, as_text

_BLOCK = re.compile(r"(?:\w+\s*:\s*)?(?:begin(?:\s+atomic)?|else|loop|repeat)\b\s*", re.I)
_SCHEMA = re.compile(rf"create\s+(?:schema|database)\s+(?:if\s+not\s+exists\s+)?({NAME})", re.I)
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


def read_database(machine: Machine, system: str, source: Value) -> Value:
    """`source` is a table, a query, or a query in brackets with an alias."""
    text = next((one for _, one in statements(as_text(source))), "")
    if not re.match(r"(?i)\(|(select|with)[\s*]", text):
        return data.read_table(machine, data.parts_of(text), system)
    whole = f"select * from {text}" if text[0] == "(" else as_text(source)
    return run_sql(machine, whole, None, system)


class _Runner(Effects):
    def __init__(
        self, machine: Machine, arguments: Names, system: str, *, in_place: bool = False
    ) -> None:
        super().__init__(machine, system, in_place)
        self.widgets, self._depth, self.is_parsed = Widgets(machine, arguments), 0, True

    def script(self, text: str, line: int) -> Value:
        result: Value = Unknown()
        for offset, statement in statements(text):
            self.machine.frame.line = line + offset * self._in_place
            self.machine.spend(20 + min(len(statement), LONGEST) // 20)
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
        reading = read_statement(text, offset, dialects_of(self._system))
        if reading.problem == TOO_LONG:
            self.machine.report(
                "unresolved", "A statement is too long to parse, so it was skimmed."
            )
        elif reading.problem and has_word(mask_of(text)):
            data.missed(self.machine, "read", "SQL", only_holes(as_holes(text)))
        elif reading.problem:
            why = reading.problem if self._in_place else reading.problem.partition(" on line ")[0]
            self.machine.report("unparsed", f"A statement was not read as SQL: {why}.")
        self.is_parsed &= not reading.problem
        is_exact = not (reading.problem or self._system or has_word(mask_of(text)))
        remote = NONE
        if reading.remote:
            url, source = map(as_holes, reading.remote)
            remote, is_exact = read_database(self.machine, system_of(url), source).sources, False
        results = [self._apply(effect, reading, is_exact, remote) for effect in reading.effects]
        return results[-1] if results else Unknown()

    def widget(self, found: re.Match[str]) -> None:
        key = "widget", found[1].strip("`")
        if key not in self.machine.session:
            default = Default(self.widgets.constant(as_holes(found[2])), key[1])
            self.machine.store(self.machine.session, key, default)

    def variable(self, found: re.Match[str]) -> Value:
        name, expression = found[1].rpartition(".")[2].strip("`").lower(), found[2] or "null"
        value = self.widgets.constant(as_holes(expression))
        self.machine.store(self.machine.session, ("variable", name), value)
        is_query = re.search(r"(?i)\bselect\b", mask_of(expression))
        return self._statement(as_holes(f"select {expression}")) if is_query else None

    def setting(self, found: re.Match[str]) -> Value:
        if self.widgets.find(found[1].lower(), "variable") is not MISSING:
            return self.variable(found)
        name = found[1].strip("`").rpartition(":")[2]
        return self.machine.store(self.machine.session, ("setting", name), as_holes(found[2]))

    def use(self, found: re.Match[str]) -> None:
        name = with_holes(split_name(found[2].strip("'\"")))
        if not self._system:
            data.use(self.machine, name, is_catalog=(found[1] or "").lower() == "catalog")

    def execute(self, found: re.Match[str]) -> Value:
        tail = re.search(r"(?i)\s(?:into|using)\s", mask_of(found[1]))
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
        elif not data.view(self.machine, name := with_holes(split_name(found[1]))):
            data.note(self.machine, "use", data.table(self.machine, name, "use", self._system))

    def restore(self, found: re.Match[str]) -> None:
        data.write(self.machine, data.target(self.machine, with_holes(split_name(found[1]))), NONE)

    def idle(self, found: re.Match[str]) -> None:
        """It moves no rows, but may name what Unity Catalog has no place for."""
        if location := re.search(r"""(?i)\blocation\s+['"]([^'"]+)""", found.string):
            is_governed = re.search(r"(?i)\b(managed\s+location|external\s+volume)\b", found.string)
            self.machine.fail(None if is_governed else path_failure(as_holes(location[1])))
            if (schema := _SCHEMA.match(found.string)) and not is_governed:
                self.machine.trace.schemas[split_name(schema[1].lower())[-1]] = location[1]

    def unknown(self, found: re.Match[str]) -> None:
        data.missed(self.machine, "read", "SQL", as_holes(found.string))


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
