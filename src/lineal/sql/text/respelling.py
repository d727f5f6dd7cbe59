"""Say in other words what the parser does not know, for lineage only: this text is never run."""

import re
from collections.abc import Callable

PART = r'(?:"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[\w$#]+)'
NAME = rf"({PART}(?:\.{PART})*)"
_STRING = r"'((?:[^']|'')*)'"


def _renames(found: re.Match[str]) -> str:
    pairs = re.findall(rf"{NAME}\s+to\s+{NAME}", found[1], re.I)
    return ";".join(f"alter table {old} rename to {new}" for old, new in pairs)


def _sp_rename(found: re.Match[str]) -> str:
    old, new, kind = found[1], found[2], (found[3] or "object").lower()
    if kind == "column":
        table, _, column = old.rpartition(".")
        return f"alter table {table} rename column {column} to {new}"
    return f"alter table {old} rename to {new}" if kind == "object" else "print 1"


def _unload(found: re.Match[str]) -> str:
    query = found[2] if found[1] is None else re.sub(r"''|\\'", "'", found[1])
    return f"copy ({query}) to '{found[3]}'"


def _blank(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")


def _without_options(found: re.Match[str]) -> str:
    return found[1] + " " + "\n" * found[3].count("\n")


_Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_ARGUMENT = rf"(?:@\w+\s*=\s*)?N?{_STRING}"
_ALTER = rf"^alter\s+table\s+{NAME}\s+"
_IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
# The parser may read these, but takes them for something else.
_MISREAD: _Rules = [
    (rf"^(alter\s+table\s+{_IF}{NAME}\s+rename)(?=\s+{PART}\s+to\b)", r"\1 column"),
    (r"^rename\s+(?:table\s+)?(.*)", _renames),
    (
        rf"^exec\w*\s+(?:\w*\.)*sp_rename\s+{_ARGUMENT}\s*,\s*{_ARGUMENT}(?:\s*,\s*{_ARGUMENT})?",
        _sp_rename,
    ),
    (r"^replace\s+(?:low_priority\s+|delayed\s+)?(?:into\s+)?", "insert into "),
    (rf"^unload\s*\(\s*(?:'((?:[^'\\]|''|\\.)*)'|\$\$(.*?)\$\$)\s*\)\s*to\s*{_STRING}.*", _unload),
]
# Words that have no bearing on lineage.
_IDLE = (
    r"\bwith\s+(?:no\s+)?data\s*$",
    r"\bwith\s+(?:no\s+schema\s+binding|(?:cascaded\s+|local\s+)?check\s+option|read\s+only)\s*$",
    r"(?<=\))\s*(?:stored|virtual)\b",
    r"\bdeep(?=\s+clone\b)",
    r"\b(?:no\s*)?force(?=\s+(?:editionable\s+)?view\b)|\beditionable\b",
    r"\boutput\s+(?:inserted\.|deleted\.|\$action).*?(?=\b(?:select|values|from|where)\b|$)",
)
_UNREAD: _Rules = [
    *((words, _blank) for words in _IDLE),
    (r"^(create\b.*?\bas)(\s+(?:un)?pivot\b.*)", "\\1 select * from (\\2\n)"),
    (
        rf"^create\s+(?:or\s+replace\s+)?stream\s+{_IF}{NAME}.*?\bon\s+(?:table|view)\s+{NAME}.*",
        r"create view \1 as select * from \2",
    ),
    (rf"^bulk\s+insert\s+{NAME}\s+from\s+N?{_STRING}.*", r"copy into \1 from '\2'"),
    (
        rf"^load\s+data\s+(?:\w+\s+)*?infile\s+{_STRING}\s+(?:\w+\s+)?into\s+table\s+{NAME}.*",
        r"copy \2 from '\1'",
    ),
    (rf"{_ALTER}append\s+from\s+{NAME}.*", r"insert into \1 by name select * from \2"),
    (rf"{_ALTER}switch\s+(?:partition\s+\S+\s+)?to\s+{NAME}.*", r"insert into \2 select * from \1"),
    (rf"^(insert\s+(?:into\s+)?{NAME}.*?)\bexec(?:ute)?\s.*", r"\1 select * from query(1)"),
    (rf"(?<![\w.]){NAME}\s*([-+*/])=", r"\1 = \1 \2"),
    # Oracle's `UPDATE SET ... DELETE WHERE ...` in a MERGE.
    (
        r"^(merge\b.*?\S)(?<!then)(\s+)delete\s+where\b(.*?)(?=\bwhen\s+not\b|$)",
        r"\1\2when matched and \3 then delete ",
    ),
    # Each database has its own options between a table's name and its query.
    (
        rf"^(create\s+(?:\w+\s+){{0,4}}?(?:table|view)\s+{_IF}{NAME}(?:\s*\([^()]*\))?)"
        r"(\s.*?)(?=\bas\s*\(?\s*(?:select|with)\b)",
        _without_options,
    ),
]
_MISREAD_START = re.compile(r"(alter|rename|exec|replace|unload)", re.I)
# Some of the patterns take time that grows faster than the text.
_LONGEST = 50_000


def respelled(text: str, *, parses: bool) -> str | None:
    """Other spellings of one statement, whose lines stay where they are."""
    if (parses and not _MISREAD_START.match(text)) or len(text) > _LONGEST:
        return None
    other = text
    for pattern, replacement in _MISREAD if parses else _MISREAD + _UNREAD:
        other = re.sub(pattern, replacement, other, flags=re.I | re.S)
    return other if other != text else None
