"""Work out a statement's effects from its text, and from its tree where that is needed."""

import re
from pathlib import PurePosixPath

from sqlglot import exp

from lineal.model.names import split_name
from lineal.model.secrets import scrub
from lineal.sql import SURPRISES
from lineal.sql.effects import Effect
from lineal.sql.functions import read_function
from lineal.sql.habits import habits_of
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.reads import Reads, reads_of
from lineal.sql.text.respelling import IF, NAME, PART
from lineal.sql.text.statements import Parsed
from lineal.sql.trees import Trees

_CREATE = r"create\s+(?:or\s+\w+\s+)?(?:(?:temp|temporary|persistent|materialized|secure)\s+)?"
_SESSION = re.compile(rf"(set|reset|install|load(?!\s+data\b)|pragma|{_CREATE}secret)\b", re.I)
_SEARCH_PATH = re.compile(
    r"(?:set\s+(?:session\s+|local\s+)?(?:search_path|schema)|alter\s+session\s+set\s+current_schema)"
    r"\s*(?:=|to\b)?(.*)",
    re.I | re.S,
)
_OBJECT = r"(?:macro(?:\s+table)?|(?:table\s+)?function|type|(sequence))"
_DEFINE = re.compile(rf"{_CREATE}{_OBJECT}\s+{IF}{NAME}", re.I)
_UNDEFINE = re.compile(rf"drop\s+{_OBJECT}\s+{IF}{NAME}", re.I)
_INDEX = re.compile(
    rf"create\s+(?:(?:unique|(?:non)?clustered|columnstore|bitmap|fulltext)\s+)*index\b[^(]*?\bon\s+(?:only\s+|table\s+)?{NAME}",
    re.I,
)
_CONSTRAINT = re.compile(
    rf"alter\s+table\s+{IF}(?:only\s+)?{NAME}\s+(?:with\s+(?:no)?check\s+)?"
    r"(?:add|drop|(?:no)?check|enable|disable)\s+\(?\s*"
    r"(?:constraint|index|key|primary|foreign|unique|default|trigger|row\s+level)\b",
    re.I,
)
_ATTACH = re.compile(rf"attach\b[^']*'((?:[^']|'')*)'(?:\s+as\s+({PART}))?", re.I)
_TRANSACTION = re.compile(r"(?:(begin|start)|(rollback|abort)|commit|end)(\s+\w+){0,2}$", re.I)
_NO_LINEAGE = re.compile(
    r"(end|detach|(force\s+)?checkpoint|vacuum|analy[sz]e|grant|revoke|show|describe|explain"
    r"|summarize|print|refresh|optimize|msck|uncache|reindex|update\s+statistics"
    r"|(create|drop|alter)\s+(or\s+replace\s+)?(schema|database|catalog|extension|role|user|session"
    r"|domain|aggregate|policy|warehouse|stage|file\s+format|statistics|sequence)"
    r"|(drop|alter)\s+(index|proc|procedure|trigger|task|pipe|function)"
    r"|alter\s+(materialized\s+)?\w+\s+\S+\s+owner\s+to)\b",
    re.I,
)
_WRITES = re.compile(
    rf"(?:{_CREATE}(?:table|view)|insert\s+(?:or\s+\w+\s+)?into|merge\s+into|update"
    rf"|delete\s+from|alter\s+table|copy(?:\s+into)?)\s+{IF}{NAME}",
    re.I,
)


def effects_of(statement: Parsed, dialect: str, *, masks: bool = False) -> list[Effect]:
    """If `masks`, the statement holds a credential."""
    effects, found = _effects(statement, dialect, masks), statement.found
    for effect in effects if found.enclosed or found.variables else ():
        effect.enclosed, effect.conditional = found.enclosed, found.conditional
        effect.reads.tables += ((f"@{name}",) for name in found.variables if effect.puts)
    return effects


def _effects(statement: Parsed, dialect: str, masks: bool) -> list[Effect]:
    found, tree = statement.found, statement.tree
    piece, text = found.piece, found.piece.text
    if found.dynamic:
        return [Effect("query", reads=Reads(unknown=["EXECUTE"]))]
    # The text of a variable's declaration is not that of the statement which was made of it.
    is_made = found.assigns or (piece.tokens and piece.tokens[0].end < piece.tokens[0].start)
    is_whole = not (is_made or piece.problem)
    if is_whole and (effects := _from_text(statement, dialect, masks)) is not None:
        return effects
    effects = []
    if tree is not None:
        excerpts = Excerpts(piece.script, piece.tokens, piece.offset, masks=masks)
        trees = Trees(habits_of(dialect), excerpts, found.variables)
        try:
            effects = (
                trees.assignments(tree, found.assigns) if found.assigns else trees.effects(tree)
            )
        except SURPRISES:
            effects = []
    if effects and all(
        e.target or e.verb in ("query", "export", "use", "session") for e in effects
    ):
        return effects
    if isinstance(tree, exp.Comment) or (is_made and not re.search(r"\bfrom\b", text, re.I)):
        return []
    written = _WRITES.match(text)
    inner = (Effect("suspect", _name(one[1])) for one in _WRITES.finditer(text, 1))
    return [Effect("unread", _name(written[1]) if written else ()), *inner]


def _from_text(statement: Parsed, dialect: str, masks: bool) -> list[Effect] | None:
    """The effects of the statements that the parser often does not know. None: it is another."""
    text, tree = statement.found.piece.text, statement.tree
    if found := _SEARCH_PATH.match(text):
        names = (name.strip("' \t\n") for name in found[1].split(","))
        schemas = [
            _name(name) for name in names if re.fullmatch(NAME, name) and "$user" not in name
        ]
        return [Effect("use", schemas=schemas) if schemas else Effect("session")]
    if _SESSION.match(text):
        reads = reads_of(tree, habits_of(dialect)) if isinstance(tree, exp.Set) else Reads()
        return [Effect("session", reads=reads)]
    if found := _ATTACH.match(text):
        alias = split_name(found[2] or scrub(PurePosixPath(found[1]).name) or "?")[:1]
        return [Effect("define", alias, attaches=True)]
    if found := _DEFINE.match(text):
        effect = Effect("define", _name(found[2])[-1:], counts=bool(found[1]))
        effect.reads, effect.function = read_function(statement, dialect, masks=masks)
        effect.replaces = re.match(r"create\s+or\s", text, re.I) is not None
        return [effect]
    if found := _INDEX.match(text):
        return [Effect("annotate", _name(found[1]))]
    if tree is None and (found := _CONSTRAINT.match(text)):
        return [Effect("annotate", _name(found[1]))]
    if found := _UNDEFINE.match(text):
        return [Effect("undefine", _name(found[2])[-1:])]
    if found := _TRANSACTION.match(text):
        return [Effect("begin" if found[1] else "rollback" if found[2] else "commit")]
    return [] if _NO_LINEAGE.match(text) else None


def _name(text: str) -> tuple[str, ...]:
    return split_name(re.sub(r"\[([^\]]+)\]", r'"\1"', text))
