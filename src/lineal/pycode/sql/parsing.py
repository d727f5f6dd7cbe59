"""Parse a Databricks statement, after saying what the parser does not know in other words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lineal.model.names import split_name
from lineal.pycode.sql.text import NAME, blank, closing, has_word, mask_of, outermost
from lineal.sql.classify import effects_of
from lineal.sql.effects import Effect
from lineal.sql.reads import Reads
from lineal.sql.text.masking import masked
from lineal.sql.text.statements import parse_script

_CREATE = re.compile(
    r"(?:create|replace)\s+(?:or\s+(?:replace|refresh)\s+)?"
    r"((?:(?:global|temp|temporary|private|external|streaming|incremental|live|materialized)\s+)*)"
    rf"(table|view)\s+(if\s+not\s+exists\s+)?({NAME})",
    re.I,
)
_QUERY = re.compile(
    r"\bas\b\s*(?=\(|select\b|with\b|values\b|from\b|table\b|zzhole)"
    r"|\b(?=select\b|with\s+\w+\s+as\b)",
    re.I,
)
_BRACKETED = re.compile(r"(?=\(\s*+(?:select\b|with\s+\w+\s+as\b))", re.I)
_CLONE = re.compile(rf"\b(clone|like)\s+({NAME})", re.I)
_LOCATION = re.compile(r"""(?:\blocation|[(,]\s*['"`]?path['"`]?\s*=?)\s*(['"])(.*?)\1""", re.I)
_OPTION = re.compile(r"""[(,]\s*['"`]?(url|dbtable|query)['"`]?[\s=]+(['"])(.*?)\2""", re.I | re.S)
_FLOW = re.compile(rf"create\s+(?:or\s+\w+\s+)?flow\s+{NAME}\s+(?:comment\s+\S+\s+)?as\s+", re.I)
_CHANGES = re.compile(
    rf"(?:apply\s+changes|auto\s+cdc)\s+(?:once\s+)?into\s+({NAME})\s+from\b(.*?)\bkeys\s*\(",
    re.I | re.S,
)
_COPY = re.compile(rf"copy\s+into\s+({NAME})(?:\s*\(_*\)|\s+by\s+\w+)?\s+from\s*", re.I)
_STREAM = re.compile(r"(\b(?:from|join|using)\s+|,\s*)stream\s*(\(|(?<=\s)(?=[\w`]+[.(]))", re.I)
_SAME_LENGTH = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        r"(?:(?<=\bfrom\s)|(?<=\bjoin\s))\s*stream(?=\s+(?!(?:as|where|on|join|group|order)\b)\w)",
        r"(?<=\w)@(?:v\d+|\d{17})\b",
        r"\bwatermark\s+\S+(?:\s+as\s+\S+)?\s+delay\s+of\s+interval\s+\S+\s+\w+",
        r"(?<=\binsert\s)\s*once\b|(?<=\binto\s)\s*once\b(?=\s+(?!by\b|select\b)[\w`])",
        r"\bwith\s+schema\s+evolution\b",
        r"\breplace\s+(?:using\s*\([^()]*\)|where\b[^;]{0,2000}?(?=\b(?:select|with|table|values)\b))",
        r"\bwith\s*\((?=\s*(?:'_*'|[\w.]+)\s*=)[^()]*\)",
    )
]
_MAY_DIFFER = re.compile(r"stream|@|watermark|once|evolution|replace\s+[uw]|with\s*\(", re.I)
_BY_TEXT = re.compile(r"\btable_changes\s*\(\s*'([^']+)'[^()]*\)", re.I)
_ALONE = re.compile(r"(?<![\w.`])zzhole\d+zz(?![\w.`])")
_NAMES_ONE = re.compile(r"\b(?:from|join|into|table|view|using|update|overwrite|exists)\s+$", re.I)
_STAND_INS = {"set": "a = 1", "in": "(1)", "values": "(1)", "interval": "1", "limit": "1"}
_BEFORE_A_VALUE = frozenset(
    "select distinct where and or not on by having qualify when then else between like as".split()
)
_SALVAGE = re.compile(
    rf"\b(?:(insert\s+(?:into|overwrite)(?:\s+table)?|merge\s+into|^update|^delete\s+from)"
    rf"|from|join|using)\s+(?!(?:select|table|lateral|values)\b)((?>{NAME}))(?!\s*\((?=\s*['\"]))",
    re.I,
)
LONGEST = 300_000
TOO_LONG = "it is too long"


class Reading(NamedTuple):
    """What a statement does. Unless `problem` is empty, that may not be all."""

    effects: list[Effect]
    problem: str = ""
    # Of a CREATE: its words before TABLE or VIEW, in lower case, and where its rows are kept.
    words: tuple[str, ...] = ()
    location: str | None = None
    # It declares a table over files that are there already.
    is_over_files: bool = False
    # Or over another database: its URL, and a table or a query.
    remote: tuple[str, str] | None = None


@lru_cache(maxsize=2048)
def read_statement(text: str, offset: int, dialects: tuple[str, ...]) -> Reading:
    """`text` has words for its holes, and starts `offset` lines down its file."""
    if len(text) > LONGEST:
        return Reading(_salvaged(text), TOO_LONG)
    text = _plain(text)
    reading = Reading([])
    if header := _CREATE.match(text):
        text, reading = _create(text, header)
    problem = ""
    for spelling, dialect in ((one, each) for one in _spellings(text) for each in dialects):
        effects, why = _effects(spelling, offset, dialect)
        if not why:
            return reading._replace(effects=effects)
        problem = problem or why
    return reading._replace(effects=_salvaged(text), problem=problem)


def _effects(text: str, offset: int, dialect: str) -> tuple[list[Effect], str]:
    effects: list[Effect] = []
    for parsed in parse_script(text, dialect, offset):
        effects += effects_of(parsed, dialect, masks=masked(text) != text)
        if any(effect.verb == "unread" for effect in effects):
            return [], parsed.problem or "Lineal does not follow this kind of statement"
    return effects, ""


def _plain(text: str) -> str:
    """Without what only streams and pipelines say."""
    if flow := _FLOW.match(mask_of(text)) if text[:1] in "cC" else None:
        text = blank(text[: flow.end()]) + text[flow.end() :]
    text = _BY_TEXT.sub(lambda found: found[1] + blank(found[0]), text)
    if _MAY_DIFFER.search(text):
        mask = mask_of(text)
        for found in _STREAM.finditer(mask):
            text = _erased(text, found.end(1), found.end())
            end = closing(mask, found.end() - 1) if found[2] else 0
            text = _erased(text, end - 1, end) if end else text
        for pattern in _SAME_LENGTH:
            for found in pattern.finditer(mask_of(text)):
                text = _erased(text, *found.span())
    return _in_common_words(text)


def _in_common_words(text: str) -> str:
    start = text.lstrip()[:5].lower()
    if start in ("apply", "auto ") and (found := _CHANGES.search(outermost(mask_of(text)))):
        target, source = text[slice(*found.span(1))], text[slice(*found.span(2))]
        return f"{blank(text[: found.start(2)])}insert into {target} by name select * from {source}"
    if re.match(r"(?i)table\s", text):
        return f"select * from {text[5:]}"
    if start == "copy " and (found := _COPY.match(outermost(mask_of(text)))):
        rest = text[found.end() :]
        end = closing(mask_of(rest), 0) if rest[:1] == "(" else mask_of(rest).find(rest[:1], 1) + 1
        source = re.sub(r"""(?i)(^|\bfrom\s+)(['"].*?['"])""", r"\1 read_files(\2)", rest[:end])
        return f"insert into {text[slice(*found.span(1))]} by name select * from {source}"
    return text


def _erased(text: str, start: int, end: int) -> str:
    return text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]


def _create(text: str, header: re.Match[str]) -> tuple[str, Reading]:
    """Of all that may stand between its name and its query, only the columns are kept."""
    words, rest = tuple(header[1].lower().split()), text[header.end() :]
    code = mask_of(rest)
    mask = outermost(code)
    bracketed = (one for one in _BRACKETED.finditer(code) if mask[one.start()] == "(")
    query = _QUERY.search(mask) or next(bracketed, None)
    options = mask[: query.start() if query else None]
    end = closing(mask, options.index("(")) if options.lstrip()[:1] == "(" else 0
    columns = _columns(rest[:end], is_typed=header[2].lower() == "table" and not query)
    body = f"as {rest[query.end() :]}" if query else ""
    if not query and (clone := _CLONE.search(options)):
        like = clone[1].lower() == "like"
        body = f"{'like' if like else 'as select * from'} {rest[slice(*clone.span(2))]}"
    location = _LOCATION.search(rest, end, len(options))
    is_foreign = re.search(r"(?i)\b(?:using\s+(?!delta\b)|stored\s+as\b)", options) is not None
    reading = Reading([], "", (*words, header[2].lower()), location and location[2])
    said = {key.lower(): value for key, _, value in _OPTION.findall(rest, end, len(options))}
    if is_foreign and not body and (source := said.get("dbtable") or said.get("query")):
        reading = reading._replace(remote=(said.get("url", ""), source))
    lines = blank(text[: header.end() + (query.end() if query else 0)])
    plain = f"create {header[2]} {header[3] or ''}{header[4]} {columns}{lines}{body}"
    return plain, reading._replace(is_over_files=not body and (is_foreign or not end))


def _columns(listed: str, *, is_typed: bool) -> str:
    inside = listed.strip()[1:-1]
    mask, found, start = outermost(mask_of(inside)), [], 0
    for _ in range(8):
        mask = re.sub(r"<[^<>]*>", lambda one: "_" * len(one[0]), mask)
    for piece in mask.split(","):
        column = re.match(r"\s*(`_*`|\w+)(\s+\w+(?:\s*\(_*\))?)?", piece)
        if column and column[1].lower() not in ("constraint", "primary", "foreign"):
            end = start + column.end(2 if is_typed and column[2] else 1)
            found.append(" ".join(inside[start:end].split()))
        start += len(piece) + 1
    return f"({', '.join(found)})" if found and not has_word(" ".join(found)) else ""


def _spellings(text: str) -> Iterator[str]:
    yield text
    if header := _CREATE.match(text):  # A type that the parser does not know.
        rest = text[header.end() :]
        if rest.lstrip()[:1] == "(":
            end = closing(mask_of(rest), rest.index("("))
            yield f"{header[0]} {_columns(rest[:end], is_typed=False)}{rest[end:]}"
    if has_word(text):
        yield _ALONE.sub(_filler, text)
        yield re.sub(r",(\s*)(?=,|\)|(?i:from)\b)", r"\1", _ALONE.sub(_unless_name, text))


def _filler(found: re.Match[str]) -> str:
    """After a whole expression, a hole can only be a clause, or the rest of a list."""
    before = found.string[max(0, found.start() - 200) : found.start()].rstrip().lower()
    after = found.string[found.end() : found.end() + 200].lstrip().lower()
    word = re.split(r"\W", before)[-1]
    if word in _STAND_INS:
        return _STAND_INS[word] if after[:1] not in ("=", ",") else found[0]
    is_wanted = word in _BEFORE_A_VALUE or before[-1:] in ",(=<>+-/|"
    is_before_value = before[-1:] in ",(" or word == "select"
    if is_before_value and re.match(r"(?!(?:as|from)\b)[\w*]", after):
        return ""
    return found[0] if is_wanted else _unless_name(found)


def _unless_name(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - 40) : found.start()]
    return found[0] if _NAMES_ONE.search(before) else ""


def _salvaged(text: str) -> list[Effect]:
    """What a statement that does not parse plainly writes, and the dotted names that it reads."""
    mask, header = mask_of(text), _CREATE.match(text)
    effect = Effect("create", split_name(header[4]), fills=True) if header else Effect("query")
    effect.reads = Reads()
    for found in _SALVAGE.finditer(mask):
        name = split_name(text[slice(*found.span(2))])
        is_part = re.search(
            r"(?i)(?:\(\s*\w+|distinct)\s+$", mask[found.start() - 20 : found.start()]
        )
        if found[1] and not effect.target:
            effect.verb, effect.target = "add", name
        elif name[1:] and not is_part:
            effect.reads.tables.append(name)
    return [effect]
