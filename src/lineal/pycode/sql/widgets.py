"""Put the values of widgets, settings, variables and parameters into a statement."""

import re
from collections.abc import Callable
from functools import lru_cache

from sqlglot import exp

from lineal.pycode.holes import hole
from lineal.pycode.machine import Machine
from lineal.pycode.sql.text import as_holes, as_words, blank, calls, mask_of, outermost
from lineal.pycode.strings import joined
from lineal.pycode.values import MISSING, Names, Value, as_text
from lineal.sql.text.statements import parse_script

_REFERENCE = re.compile(
    r"\$\{(?:(?:hivevar|hiveconf|spark|sparkconf|var):)?\s*+([^{}$]{1,200}?)\s*+\}"
    r"|\{\{\s*+([\w .-]{1,200}?)\s*+\}\}|(?<![$\\])\$([A-Za-z_]\w*)"
)
_IDENTIFIER = re.compile(r"(?<![\w.])identifier\s*\(", re.I)
_BY_TEXT = re.compile(r"\b(?:read_files|cloud_files|table_changes)\s*\(", re.I)
_CHANGES: dict[type, Callable[[str], str]] = {
    exp.Lower: str.lower,
    exp.Upper: str.upper,
    exp.Trim: str.strip,
    **dict.fromkeys((exp.Paren, exp.Cast, exp.TryCast, exp.Alias, exp.Subquery), str),
}


class Widgets:
    """`arguments` are those of `spark.sql`. The session must be settled."""

    def __init__(self, machine: Machine, arguments: Names) -> None:
        self._machine, self.arguments = machine, arguments

    def find(self, name: str, *sorts: str) -> Value:
        session = self._machine.session
        found = (session[sort, name] for sort in sorts if (sort, name) in session)
        return next(found, MISSING)

    def filled(self, text: str) -> str:
        if "$" in text or "{{" in text:
            text = self._substituted(text)
        if "?" in text and "_0" in self.arguments:
            text = _numbered(text)
        if _IDENTIFIER.search(text):
            for start, inside, end in calls(text, _IDENTIFIER):
                self._machine.spend(10 + len(text) // 5000)
                name = self.constant(text[inside : end - 1]) or hole("")
                text = text[:start] + name + blank(text[start:end]).lstrip(" ") + text[end:]
        for _, inside, end in calls(text, _BY_TEXT) if _BY_TEXT.search(text) else ():
            first = outermost(mask_of(text[inside : end - 1])).partition(",")[0]
            stop = inside + len(first)
            value = self.constant(re.sub(r"^\s*path\s*=>", "", text[inside:stop])).replace("'", "")
            text = f"{text[:inside]}'{value}'{blank(text[inside:stop])}{text[stop:]}"
        return text

    def _substituted(self, text: str) -> str:
        mask, pieces, end = mask_of(text), list[str](), 0
        for found in _REFERENCE.finditer(text):
            name = found[1] or found[2] or found[3]
            value = self.find(name, "widget", "setting")
            is_quoted = mask[found.start()] != found[0][0]
            if value is MISSING and not found[1] and (is_quoted or self._is_in_word(found)):
                continue
            pieces += text[end : found.start()], hole(name) if value is MISSING else as_text(value)
            end = found.end()
        return joined([*pieces, text[end:]])

    def _is_in_word(self, found: re.Match[str]) -> bool:
        return bool(found[3]) and found.string[found.start() - 1 : found.start()].isalnum()

    def constant(self, expression: str) -> str:
        """The text that an expression gives."""
        tree = _parsed(as_words(expression.strip()))
        return as_holes(self._value(tree)) if tree is not None else hole("")

    def _value(self, node: exp.Expr) -> str:
        if isinstance(node, (exp.Literal, exp.RawString)):
            return node.name
        if type(node) in _CHANGES:
            return _CHANGES[type(node)](self._value(node.this))
        if isinstance(node, exp.Select) and not node.args.get("from_") and node.expressions:
            return self._value(node.expressions[0])
        if isinstance(node, (exp.DPipe, exp.Concat)):
            pieces = [self._value(one) for one in _pieces(node)]
            if isinstance(node, exp.ConcatWs):
                pieces = [one for piece in pieces[1:] for one in (pieces[0], piece)][1:]
            return joined(pieces)
        if isinstance(node, exp.Coalesce):
            return self._value(node.this)
        if isinstance(node, (exp.CurrentCatalog, exp.CurrentSchema, exp.CurrentDatabase)):
            sort = "catalog" if isinstance(node, exp.CurrentCatalog) else "schema"
            return as_text(self.find(sort, "default")) or hole(f"current_{sort}")
        if isinstance(node, exp.Anonymous) and node.name.lower() == "getargument":
            return self._named(node.expressions[0].name if node.expressions else "", "widget")
        if isinstance(node, exp.Placeholder):
            return self._named(node.name, "widget")
        return self._named(node.name.lower(), "variable") if type(node) is exp.Column else hole("")

    def _named(self, name: str, sort: str) -> str:
        value = self.arguments.get(name, MISSING) if sort == "widget" else MISSING
        value = self.find(name, sort) if value is MISSING else value
        return hole(name) if value is MISSING else as_text(value)


def _numbered(text: str) -> str:
    """Each `?` becomes the name of its argument."""
    places = [found.start() for found in re.finditer(r"\?", mask_of(text))]
    ends = zip([-1, *places], [*places, None], strict=True)
    first, *rest = (text[start + 1 : end] for start, end in ends)
    return first + "".join(f":_{number} {piece}" for number, piece in enumerate(rest))


def _pieces(node: exp.Expr) -> list[exp.Expr]:
    pieces = []
    while isinstance(node, exp.DPipe):
        pieces.append(node.expression)
        node = node.this
    return [node, *pieces[::-1]] if pieces else node.expressions


@lru_cache(maxsize=1024)
def _parsed(expression: str) -> exp.Expr | None:
    return next((one.tree for one in parse_script(f"select {expression}", "databricks")), None)
