"""Damage a text as editors, merges and careless programs do, the same way for the same seed."""

import json
import re
from random import Random

_TOKEN = re.compile(r"\w+|\s+|.", re.S)
_SIGNS = [
    *"()[]{}<>'\"`\\$%@#*?.,;:=/|&!~-+\n\t ",
    *("${", "{{", "/*", "--", "$$", "''", '"""', "..", "://", "\r", "\x1b[0m", "\u2028", "\ufeff"),
    *("-1", "0", "1e999", "9" * 30, "\xb2", "\u0663", "\u0130", "\xdf", "\U0001f600", "\\ud800", "\\u0000"),
    *("null", "end", "begin", "as", "select", "from", "case", "with", "lambda", "urn:li:"),
]  # fmt: skip
_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "\ud800",
    "a\0b",
    [],
    [None],
    [[]],
    {},
    {"": {}},
]


def mutated(text: str, random: Random) -> str:
    """JSON and XML mostly stay well formed, or nothing behind their parsers would be tried."""
    if text[:1] in "[{" and random.random() < 0.8:
        try:
            return json.dumps(_in_json(json.loads(text), random))
        except ValueError:
            lines = text.splitlines() or [""]
            if lines[1:] and text[0] == "{":
                return "\n".join(mutated(line, random) for line in lines)
    if text[:1] == "<" and random.random() < 0.9:
        return _in_xml(text, random)
    return _in_text(text, random)


def _in_text(text, random):
    tokens = _TOKEN.findall(text) or [""]
    for _ in range(random.choice((1, 1, 2, 3, 6))):
        at, other = random.randint(0, len(tokens)), random.randint(0, len(tokens))
        length = random.choice((0, 1, 1, 2, 5))
        some = tokens[other : other + random.choice((1, 2, 8))]
        tokens[at : at + length] = random.choice(([], some, some * 3, [random.choice(_SIGNS)]))
    return "".join(tokens[: random.randint(0, len(tokens))] if random.random() < 0.05 else tokens)


def _in_json(document, random):
    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    holder, key = random.choice([*places(top := [document])])
    if isinstance(holder[key], str) and random.random() < 0.5:
        holder[key] = _in_text(holder[key], random)
    elif holder is not top and random.random() < 0.2:
        del holder[key]
    else:
        holder[key] = random.choice(_VALUES)
    return top[0]


def _in_xml(text, random):
    found = [*re.finditer(r'(?<=>)[^<]+(?=</)|(?<==")[^"]+(?=")|<(\w+)>[^<]*</\1>', text)]
    (one,) = random.choices(found, [len(one[0]) for one in found])
    inner = re.sub(r"<\w+>|</\w+>", "", one[0])
    new = _in_text(inner, random).replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")
    if one[1]:
        new = random.choice(("", one[0] * 2, *[f"<{one[1]}>{new}</{one[1]}>"] * 4))
    return text[: one.start()] + new + text[one.end() :]
