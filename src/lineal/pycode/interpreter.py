"""Read one file as it would run, with all that it imports, `%run`s and starts."""

import ast
import posixpath
import re
import sys
from collections.abc import Callable
from functools import partial

from lineal.pycode.holes import has_hole, shown
from lineal.pycode.launches import Launch
from lineal.pycode.library import WHEEL
from lineal.pycode.machine import ExhaustedError, Frame
from lineal.pycode.models import LIBRARIES
from lineal.pycode.programs import Programs, parse_text
from lineal.pycode.relevance import touches_data
from lineal.pycode.sql.running import run_cell
from lineal.pycode.statements import End, Statements
from lineal.pycode.trace import Spot, Trace
from lineal.pycode.values import (
    MISSING,
    Default,
    External,
    Module,
    Names,
    Scope,
    Unknown,
    Value,
    as_text,
)
from lineal.sql import SURPRISES

_WORDS = re.compile(r"""(?:\$(\w+)\s*=\s*)?(?:"([^"]*)"|'([^']*)'|(\S+))""")
_DEEPEST = 24
_STEPS_TO_START = 50


def trace_file(programs: Programs, launch: Launch) -> Trace:
    interpreter = Interpreter(programs, launch)
    interpreter.start(interpreter.run_entry)
    return interpreter.trace


def trace_sql(programs: Programs, launch: Launch, text: str, line: int) -> Trace:
    interpreter = Interpreter(programs, launch)
    interpreter.start(partial(run_cell, interpreter, text, line))
    return interpreter.trace


class Interpreter(Statements):
    def __init__(self, programs: Programs, launch: Launch) -> None:
        super().__init__(programs, launch)
        self._modules: dict[str, Module] = {}
        # By the dotted names under which they were imported.
        self._dotted: dict[str, Module] = {}

    def start(self, run: Callable[[], object]) -> None:
        launch = self.launch
        self.session = self._new_session(dict(launch.parameters))
        self.shared = {("environment", key): value for key, value in launch.environment.items()}
        self.shared["sys", "path"] = [
            *filter(None, launch.environment.get("PYTHONPATH", "").split(":"))
        ]
        is_inner = WHEEL in launch.path and not launch.path.endswith("__main__.py")
        name = "entry" if launch.function or is_inner else "__main__"
        frame = Frame(launch.path, Scope({"__name__": name, "__file__": launch.path}), level="root")

        def guarded() -> None:
            try:
                run()
            except ExhaustedError:
                self.report("unresolved", "There is too much to follow, so the rest was not read.")
            except SURPRISES:
                self._surprised()

        self.within(frame, guarded)

    def run_entry(self) -> None:
        self._cells()
        if self.launch.function:
            first, *rest = self.launch.function.split(".")
            function = self.frame.scope.find(first)
            if function is MISSING:
                self.report("missing", f"The entry point {first} is not in this file.")
                return
            for name in rest:
                function = self.attribute(function, name)
            self.call(function, ())
        while self.deferred:
            self.deferred.pop(0)()

    def _new_session(self, parameters: Names) -> Names:
        launch = self.launch
        return {
            ("setting", "spark.sql.globalTempDatabase"): "global_temp",
            **{("setting", name): value for name, value in launch.settings.items()},
            **{("widget", name): value for name, value in parameters.items()},
            ("default", "catalog"): launch.catalog,
            ("default", "schema"): launch.schema,
        }

    def _cells(self) -> None:
        program = self.programs.get(self.frame.file)
        for name, default in program.widgets.items():
            self.session.setdefault(("widget", name), Default(default, name))
        for cell, body in program.cells:
            self.frame.line = cell.line
            self.spend(2)
            if cell.language == "sql":
                self.bind("_sqldf", run_cell(self, cell.text, cell.line))
            elif cell.language != "python":
                self.magic(cell.language, cell.text)
            elif self._top(body) is End.RAISE:
                return

    def _top(self, body: list[ast.stmt]) -> End:
        """Only an exit that nothing stands round ends a file: the rest may rest on a default."""
        for node in body:
            try:
                if self.block((node,)) is End.RAISE and isinstance(node, (ast.Expr, ast.Raise)):
                    return End.RAISE
            except SURPRISES:
                self._surprised()
        return End.NEXT

    def _surprised(self) -> None:
        self.report("unresolved", "This statement is too deep or too odd to follow to its end.")

    def evaluate(self, text: str, mode: str) -> Value:
        self.spend(_STEPS_TO_START + len(text) // 10)
        self.risks += 1
        body = parse_text(text, self.frame.line)
        if body and mode == "eval" and isinstance(body[0], ast.Expr):
            return self.value(body[0].value)
        if body is not None:
            self.block(body)
        elif mode == "exec" or touches_data(text):
            self.report("unresolved", f"Cannot work out the code that {mode} is given.")
        return Unknown()

    def magic(self, word: str, text: str) -> Value:
        if word == "sql":
            return run_cell(self, text, self.frame.line)
        lines = (line for line in text.split("\n") if not line.lstrip().startswith(("#", "--")))
        words = [(name, a or b or c) for name, a, b, c in _WORDS.findall("\n".join(lines))]
        plain = [value for name, value in words if not name and not value.startswith("-")]
        if word == "fs" and plain:
            self.call(External(f"dbutils.fs.{plain[0]}"), plain[1:])
        elif word == "run" and plain:
            for name, value in words:
                if name:
                    self.store(self.session, ("widget", name), value)
            spaced = " ".join(plain)
            is_one = plain[1:] and self.programs.library.notebook(spaced, self._folder)
            if path := self._notebook(spaced if is_one else plain[0], self._folder):
                self.within(Frame(path, self.frame.scope, level="top"), self._cells)
        return Unknown()

    @property
    def _folder(self) -> str:
        return posixpath.dirname(self.frame.file)

    def _notebook(self, reference: str, *folders: str) -> str | None:
        if has_hole(reference):
            self.report("unresolved", f"Cannot work out which notebook {shown(reference)} is.")
            return None
        found = (self.programs.library.notebook(reference, folder) for folder in folders)
        if (path := next(filter(None, found), None)) is None:
            self.report("missing", f"The notebook {shown(reference)} is not among the files.")
            return None
        self._use(path)
        running = [frame.file for frame in self.frames if frame.level]
        self.spend(_STEPS_TO_START * len(running))
        if path in running or len(running) > _DEEPEST:
            how = "is already running" if path in running else "is started at too great a depth"
            self.report("unresolved", f"{shown(reference)} {how}, so it was not read again.")
            return None
        return path

    def _use(self, path: str) -> None:
        self.trace.uses[path, Spot(self.frame.file, self.frame.line)] = None

    def start_notebook(self, reference: Value, parameters: Value) -> Value:
        """A relative path starts from the notebook that is running, wherever the call stands."""
        root = next(frame.file for frame in reversed(self.frames) if frame.level == "root")
        path = self._notebook(as_text(reference), posixpath.dirname(root), self._folder)
        if path is None:
            return Unknown()
        given = parameters if type(parameters) is dict else {}
        outer = self.session, self._modules, self._dotted
        self.session = self._new_session({key: self.text(value) for key, value in given.items()})
        if parameters is not None and (given is not parameters or self.is_doubted(given)):
            self.session["open", "widgets"] = True
        self._modules, self._dotted = {}, {}
        try:
            self.within(Frame(path, Scope({"__name__": "__main__"}), level="root"), self._cells)
            return self.session.get(("exit", ""), Unknown())
        finally:
            self.session, self._modules, self._dotted = outer

    def imported(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, first = self.import_module(alias.name), alias.name.partition(".")[0]
                self.bind(
                    alias.asname or first, module if alias.asname else self.import_module(first)
                )
            elif alias.name != "*":
                self.bind(alias.asname or alias.name, self._member(node, alias.name))
            elif isinstance(module := self._source(node), Module):
                listed = module.names.get("__all__")
                for name, value in list(module.names.items()):
                    if name in listed if type(listed) is list else not name.startswith("_"):
                        self.bind(name, value)

    def _source(self, node: ast.ImportFrom, *more: str) -> Value:
        parts = [*filter(None, (node.module or "").split(".")), *more]
        if not node.level:
            return self.import_module(".".join(parts))
        stem = posixpath.join(self._folder, *[".."] * (node.level - 1), *parts)
        path = self.programs.library.module_at(stem)
        return self._module(path) if path else Unknown()

    def _member(self, node: ast.ImportFrom, name: str) -> Value:
        source = self._source(node)
        if not isinstance(source, Module) and isinstance(inner := self._source(node, name), Module):
            return inner  # Of a folder with no `__init__.py`.
        return self.attribute(source, name)

    def import_module(self, name: str) -> Value:
        first = name.partition(".")[0]
        if first not in LIBRARIES and first not in sys.stdlib_module_names:
            listed = (as_text(one) for one in self.shared["sys", "path"])
            starts = (posixpath.dirname(self.launch.path), "")
            search = [posixpath.join(start, one) for one in listed for start in starts]
            if path := self.programs.module(name, self._folder, (*search,)):
                if "." in name:
                    self.import_module(name.rpartition(".")[0])
                self._dotted[name] = self._module(path)
                return self._dotted[name]
        self.risks += 1
        return External(name)

    def submodule(self, parent: Module | External, name: str) -> Value:
        if isinstance(parent, External):
            return self._dotted.get(f"{parent.name}.{name}", MISSING) if self._dotted else MISSING
        folder, file = posixpath.split(parent.path)
        path = file == "__init__.py" and self.programs.library.module_at(f"{folder or '.'}/{name}")
        return self._module(path) if path else MISSING

    def _module(self, path: str) -> Module:
        if path != self.frame.file:
            self._use(path)
        if path not in self._modules:
            stem = posixpath.basename(path).removesuffix(".py")
            module = self._modules[path] = Module(path, {"__name__": stem, "__file__": path})
            # It runs once, so what it defines must outlast the arm that first imports it.
            journal, self.journal = self.journal, None
            try:
                self.within(Frame(path, Scope(module.names), level="top"), self._cells)
            finally:
                self.journal = journal
        return self._modules[path]
