"""Parse files, and keep the trees of those that are needed again."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from lineal.model.assets import Failure, Finding, Origin
from lineal.model.errors import InputError
from lineal.pycode.failures import failures_in_python, failures_in_text
from lineal.pycode.library import Library
from lineal.pycode.notebooks import Cell, read_notebook

# What `%run`, `%sql` and `%fs` become where they are one line of a Python cell.
LINE_MAGIC = "__magic__"
_LINE = re.compile(r"(?m)^([ \t]*)(?:(\w+)[ \t]*=[ \t]*)?(?:%([A-Za-z]\w*)|!(?!=))((?:.*\\\n)*.*)$")
_QUESTION = re.compile(r"(?m)^(?:\?+[\w.]+|[\w.]+\?+|pip[ \t]+install\b.*)[ \t]*$")
_LANGUAGES = {"scala": "Scala", "r": "R", "csharp": "C#"}
_KEPT = 1024
_PROBLEMS: dict[type, str] = dict.fromkeys((RecursionError, MemoryError), "it is nested too deeply")


@dataclass(slots=True)
class Program:
    """`findings` and `failures` are those that its text shows, whoever runs it."""

    path: str
    text: str = ""
    kind: str = ""
    cells: list[tuple[Cell, list[ast.stmt]]] = field(default_factory=list)
    widgets: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


class Programs:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.get = lru_cache(maxsize=_KEPT)(self._read)
        self.module = lru_cache(maxsize=None)(library.module)

    def _read(self, path: str) -> Program:
        program = Program(path, kind="notebook" if path.lower().endswith(".ipynb") else "")
        try:
            program.text = self.library.read(path)
            program.kind, cells, program.widgets = read_notebook(path, program.text)
        except InputError as error:
            program.findings.append(Finding("unparsed", error.message, None, Origin(path, 1)))
            return program
        for cell in cells:
            program.cells += _parsed(cell, program)
        return program


def _parsed(cell: Cell, program: Program) -> Iterator[tuple[Cell, list[ast.stmt]]]:
    path = program.path
    if cell.language == "python":
        try:
            body = _python(cell)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            why = getattr(error, "msg", None) or _PROBLEMS.get(type(error), "it is not all text")
            line = getattr(error, "lineno", None) or cell.line
            what = "A cell" if program.kind == "notebook" else "The file"
            message = f"{what} was not read as Python: {why}."
            program.findings.append(Finding("unparsed", message, None, Origin(path, line)))
            return
        if "\\ud" in cell.text or "\\uD" in cell.text:
            _mend_strings(body)
        program.failures += failures_in_python(cell.text, body, path)
        yield cell, body
    elif cell.language in ("sql", "run", "fs"):
        yield cell, []
    else:
        program.failures += failures_in_text(cell, path)
        if cell.language != "sh":
            language = _LANGUAGES.get(cell.language, cell.language)
            message = f"Lineal does not read {language}. Check what this cell reads and writes."
            program.findings.append(Finding("unsupported", message, None, Origin(path, cell.line)))


def _mend_strings(body: list[ast.stmt]) -> None:
    """Half of a surrogate pair could not be stored."""
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.encode(errors="replace").decode()


def _python(cell: Cell) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        try:
            # Blank lines above it are the quicker way, unless there are very many.
            if cell.line > 50 * len(cell.text) + 1000:
                return ast.increment_lineno(ast.parse(cell.text), cell.line - 1).body
            return ast.parse("\n" * (cell.line - 1) + cell.text).body
        except SyntaxError:
            above = "\n" * (cell.line - 1)
            plain = _QUESTION.sub("", _LINE.sub(_as_python, cell.text))
            try:
                return ast.parse(above + textwrap.dedent(plain)).body
            except IndentationError:
                return ast.parse(above + plain.lstrip(" \t")).body


def parse_text(text: str, line: int) -> list[ast.stmt] | None:
    """Code that is built as text, all of it on the line that runs it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, (ast.stmt, ast.expr)):
            node.lineno = node.end_lineno = line
    return tree.body


def _as_python(found: re.Match[str]) -> str:
    indent, name, magic, rest = found.groups()
    call = rest.strip() if magic == "time" else f"{LINE_MAGIC}({magic!r}, {rest.strip()!r})"
    return indent + (f"{name} = {call}" if name else call) + "\n" * rest.count("\n")
