"""Say in other words what the parser does not know, for lineage only: this text is never run."""

import re
from collections.abc import Callable, Iterator

PART = r'(?:"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[\w$#]+)'
NAME = rf"({PART}(?:\.{PART})*)"
IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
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


def _output_into(found: re.Match[str]) -> str:
    """T-SQL's OUTPUT ... INTO, as PostgreSQL would say it."""
    before, values, table, columns, after = found.groups()
    values = re.sub(r"(?i)\b(inserted|deleted)\.", "", values).replace("$action", "null")
    change = f"{before} {after}\noutput {values}"
    return f"with changed as ({change}) insert into {table} {columns or ''} select * from changed"


def _bare_definition(text: str) -> str:
    """CREATE TABLE with nothing but its columns' names."""
    found = re.match(rf"(create\s+(?:\w+\s+){{0,4}}?table\s+{IF}{NAME})\s*\(", text, re.I)
    if not found or re.search(r"\bselect\b", text, re.I):
        return text
    inside = re.sub(r"'[^']*'|--[^\n]*|/\*.*?\*/", " ", text[found.end() :], flags=re.S)
    for _ in range(5):
        inside = re.sub(r"\([^()]*\)|<[^<>()]*>", " ", inside)
    columns = (
        re.match(rf"\s*({PART})\s+(?:{PART})?", one) for one in inside.split(")")[0].split(",")
    )
    names = (one[1] for one in columns if one and one[1].lower() not in _NO_COLUMN)
    return f"{found[1]} ({', '.join(f'{name} unknown' for name in names)})"


def _without_options(found: re.Match[str]) -> str:
    return found[1] + " " + "\n" * found[3].count("\n")


_Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_ARGUMENT = rf"(?:@\w+\s*=\s*)?N?{_STRING}"
_ALTER = rf"^alter\s+table\s+{NAME}\s+"
# The parser may read these, but takes them for something else.
_MISREAD: _Rules = [
    (rf"^(alter\s+table\s+{IF}{NAME}\s+rename)(?=\s+{PART}\s+to\b)", r"\1 column"),
    (r"^rename\s+(?:table\s+)?(.*)", _renames),
    (
        rf"^exec\w*\s+(?:\w*\.)*sp_rename\s+{_ARGUMENT}\s*,\s*{_ARGUMENT}(?:\s*,\s*{_ARGUMENT})?",
        _sp_rename,
    ),
    (r"^(delete|update|insert|merge)\s+top\s*\([^()]*\)(?:\s*percent)?", r"\1 "),
    (r"\b(?:identifier|table)\s*\(\s*'([\w.]+)'\s*\)", r"\1"),
    # The parser loses the columns of a subquery whose XML is turned into text.
    (r"(?<=\))\s*\.\s*value\s*\(\s*N?'[^']*'\s*,\s*N?'[^']*'\s*\)", _blank),
    (
        rf"^((?:with|insert|update|delete|merge)\b.*?)\boutput\s+([^()]*?)\s+into\s+(@?{PART}(?:\.{PART})*)"
        r"(\s*\([^()]*\))?(.*)",
        _output_into,
    ),
    (r"^replace\s+(?:low_priority\s+|delayed\s+)?(?:into\s+)?", "insert into "),
    (rf"^unload\s*\(\s*(?:'((?:[^'\\]|''|\\.)*)'|\$\$(.*?)\$\$)\s*\)\s*to\s*{_STRING}.*", _unload),
]
# Words that have no bearing on lineage.
_IDLE = (
    r"\bwith\s+(?:no\s+)?data\s*$",
    r"\bwith\s+(?:no\s+schema\s+binding|(?:cascaded\s+|local\s+)?check\s+option|read\s+only)\s*$",
    r"(?<=\))\s*(?:stored|virtual)\b",
    r"\bwith\s+(?:schemabinding|schema\s+evolution)\b|\boverriding\s+\w+\s+value\b",
    r"\blog\s+errors\b.*",
    r"(?<=\s)-(?=[ \t]*\n\s*[,)(])|(?<=[,(] )-(?=[ \t]*\n)",  # SQL*Plus continues a line.
    r"\bdefiner\s*=\s*\S+|\bsql\s+security\s+\w+|\balgorithm\s*=\s*\w+",
    r"(?:(?<=create )|(?<=refresh )|(?<=streaming ))(?:snapshot|live)(?=\s+table\b)",
    r"\bdeep(?=\s+clone\b)",
    r"\b(?:no\s*)?force(?=\s+(?:editionable\s+)?view\b)|\beditionable\b",
    r"\boutput\s+(?:inserted\.|deleted\.|\$action).*?(?=\b(?:select|values|from|where)\b|$)",
)
_UNREAD: _Rules = [
    *((words, _blank) for words in _IDLE),
    (r"^(create\b.*?\bas)(\s+(?:un)?pivot\b.*)", "\\1 select * from (\\2\n)"),
    (
        rf"^create\s+(?:or\s+replace\s+)?stream\s+{IF}{NAME}.*?\bon\s+(?:table|view)\s+{NAME}.*",
        r"create view \1 as select * from \2",
    ),
    (rf"^bulk\s+insert\s+{NAME}\s+from\s+N?{_STRING}.*", r"copy into \1 from '\2'"),
    (
        rf"^load\s+data\s+(?:\w+\s+)*?infile\s+{_STRING}\s+(?:\w+\s+)?into\s+table\s+{NAME}.*",
        r"copy \2 from '\1'",
    ),
    (r"(?<![:\w]):'(\w+)'", r"'\1'"),  # A variable of psql's.
    (r"(,|\bjoin)\s+(\w+(?:\.\w+)+)(?=\s+(?:as\s+)?\w+\s+with\s+offset\b)", r"\1 unnest(\2)"),
    (r"^create\s+or\s+refresh\b", "create or replace"),
    (
        rf"^apply\s+changes\s+into\s+{NAME}\s+from\s+(?:stream\W*)?{NAME}.*",
        r"insert into \1 by name select * from \2",
    ),
    (
        rf"^(insert\s+overwrite\s+(?:local\s+)?directory\s+{_STRING})\s+using\s+\w+(?:\s+options\s*\([^()]*\))?",
        r"\1",
    ),
    (rf"^(select\b.*?)\binto\s+outfile\s+{_STRING}.*?(\bfrom\b.*|$)", r"copy (\1 \3) to '\2'"),
    (
        rf"^merge\s+into\s+{NAME}\s+using\s+{NAME}.*\bremove\s+duplicates\s*$",
        r"insert into \1 select * from \2",
    ),
    (
        rf"^(create\s+(?:or\s+replace\s+)?)recursive\s+view\s+((?:{PART}\.)*({PART}))\s*(\([^()]*\))\s*as\b(.*)",
        "\\1view \\2 as with recursive \\3 \\4 as (\\5\n) select * from \\3",
    ),
    (
        rf"^alter\s+table\s+((?:{PART}\.)*({PART}))\s+set\s+schema\s+{NAME}",
        r"alter table \1 rename to \3.\2",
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
        rf"^(create\s+(?:\w+\s+){{0,4}}?(?:table|view)\s+{IF}{NAME}(?:\s*\([^()]*\))?)"
        r"(\s.*?)(?=\bas\s*\(?\s*(?:select|with)\b)",
        _without_options,
    ),
]
_MISREAD_START = re.compile(r"alter|rename|exec|replace|unload|\w+\s+top\b", re.I)
_MISREAD_WORDS = {
    "tsql": ("output", ".value"),
    **dict.fromkeys(("snowflake", "databricks", "spark"), ("identifier", "table('")),
}
_NO_COLUMN = "constraint primary foreign unique check key index period supplemental".split()
# Some of the patterns take time that grows faster than the text.
_LONGEST = 50_000


def respellings(text: str, dialect: str, *, parses: bool) -> Iterator[str]:
    """Other spellings of one statement, the closest first. Its lines stay where they are."""
    is_misread = _MISREAD_START.match(text) or any(
        w in text.lower() for w in _MISREAD_WORDS.get(dialect, ())
    )
    if (parses and not is_misread) or len(text) > _LONGEST:
        return
    other = text
    for pattern, replacement in _MISREAD if parses else _MISREAD + _UNREAD:
        other = re.sub(pattern, replacement, other, flags=re.I | re.S)
    if other != text:
        yield other
    # A DuckDB statement may be run in a recovery, so one that does not parse must be reported.
    if not parses and dialect != "duckdb" and (bare := _bare_definition(text)) != text:
        yield bare
