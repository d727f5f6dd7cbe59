"""Split Cypher into words, literals and signs. Parsing it is left to the engine."""

import re
from dataclasses import dataclass

# Numbers are as the engine reads them, which lets a keyword follow one without a space.
_TOKEN = re.compile(
    r"""
      (?P<space> \s+ | //[^\r\n]* | /\*.*?\*/ )
    | (?P<string> '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" )
    | (?P<name> (?:`[^`]*`)+ )
    | (?P<unclosed> (?:/\*|['"`]).* )
    | (?P<parameter> \$(?:[0-9]+ | \w+ | `[^`]*`) )
    | (?P<number> (?:[0-9]*\.[0-9]+ | [0-9]+) (?:[eE]-?[0-9]+)? )
    | (?P<word> \w+ )
    | (?P<sign> \.\. | . )
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Token:
    """`depth` counts the brackets around it; a bracket is outside itself.

    `key` is what it could be to the grammar: a sign, a word in upper case, or nothing for a
    literal and for a word whose place makes it a name.
    """

    kind: str
    text: str
    start: int
    depth: int
    key: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(cypher: str) -> list[Token]:
    """Without spaces and comments."""
    tokens: list[Token] = []
    depth = 0
    for found in _TOKEN.finditer(cypher):
        kind, text = found.lastgroup or "", found[0]
        if kind == "space":
            continue
        is_name = bool(tokens) and tokens[-1].key in (".", "AS")
        key = text if kind == "sign" else text.upper() if kind == "word" and not is_name else ""
        depth -= key in (")", "]", "}")
        tokens.append(Token(kind, text, found.start(), depth, key))
        depth += key in ("(", "[", "{")
    return tokens


def keys(tokens: list[Token], start: int, length: int) -> tuple[str, ...]:
    """The keys of so many tokens, with an empty one for each that is beyond either end."""
    places = range(start, start + length)
    return tuple(tokens[at].key if 0 <= at < len(tokens) else "" for at in places)


def gap_before(tokens: list[Token], at: int) -> str:
    """Comments are left out, so it does not matter where the engine thinks that they end."""
    # In ORDER BY, it takes no space before a comma.
    return " " if at and tokens[at - 1].end < tokens[at].start and tokens[at].key != "," else ""


def joined(tokens: list[Token], words: list[str], places: range) -> str:
    """The words that stand for some tokens, spaced as those were."""
    return "".join(gap_before(tokens, at) + words[at] for at in places if words[at]).strip()


def point_at(cypher: str, position: int) -> str:
    """The line that holds a position, with a mark under it."""
    start = cypher.rfind("\n", 0, position) + 1
    line, column = cypher[start:].partition("\n")[0].rstrip().replace("\t", " "), position - start
    first = max(0, column - 50)
    return f"  {line[first : first + 90]}\n  {' ' * (column - first)}^"
