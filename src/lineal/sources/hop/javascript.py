"""Read, and never run, a script: which names each variable is made from, and its text if known."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from lineal.sources.hop.variables import is_secret

_STRING = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`[^`]*`"""
_TOKEN = re.compile(rf"//[^\n]*|/\*.*?(?:\*/|\Z)|{_STRING}|[\w$]+|\+=|[=!<>]=+|\S|\n", re.S)
_NAME = re.compile(r"[^\W\d][\w$]*")
_GETTERS = ("getVariable", "getEnvironmentVar")
# Calls that give their argument's text, as far as a name is concerned.
_PLAIN = ("String", "encodeURI", "encodeURIComponent", "trim")
_LONGEST = 10_000

Tokens = list[str]


@dataclass(slots=True)
class Script:
    # Every name in it; and in its strings, since a field can be asked for by name.
    mentioned: set[str] = field(default_factory=set)
    # For each variable, the names that it is made from, whose values come from outside.
    made_from: dict[str, set[str]] = field(default_factory=dict)
    texts: dict[str, str | None] = field(default_factory=dict)
    # It has nothing but assignments, so `made_from` is all there is to know.
    is_straight: bool = True
    # The variables of Hop's that it sets.
    sets: dict[str, str | None] = field(default_factory=dict)


def read_script(text: str, value_of: Callable[[str], str]) -> Script:
    """`value_of` gives a field's text, or a placeholder. Hop's variables are left as `${NAME}`."""
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith(("//", "/*"))]
    script = Script(_names(tokens))

    def value(name: str) -> str:
        if name not in script.texts:
            return value_of(name)
        known = script.texts[name]
        return f"{{{name}}}" if known is None or is_secret(name) else known

    for statement, is_certain in _statements(tokens):
        words = statement[1:] if statement[0] in ("var", "let", "const") else statement
        if words[:2] == ["setVariable", "("] and words[2:] and _is_string(words[2]):
            script.sets[_plain(words[2])] = None
        if len(words) < 3 or words[1] not in ("=", "+=") or "=" in words[2:]:
            script.is_straight &= len(words) == 1 and words is not statement
            # It may be changed there, as in `if (a) url = b`.
            changed = (a for a, b in pairwise(words) if b in ("=", "+="))
            script.texts |= dict.fromkeys(changed)
            continue
        name, right = words[0], [words[0], "+"] * (words[1] == "+=") + words[2:]
        used = {n for one in _names(right) for n in script.made_from.get(one, {one})}
        script.is_straight &= is_certain
        script.made_from[name] = used
        made = _text(right, value)
        is_known = is_certain and len(made) < _LONGEST and not re.fullmatch(r"\{[^{}]*\}", made)
        # What a branch adds to the end of a text does not change how it starts.
        is_added = not is_certain and words[1] == "+=" and script.texts.get(name)
        script.texts[name] = made if is_known else value(name) + "{…}" if is_added else None
    return script


def names_in(code: str) -> set[str]:
    return _names(_TOKEN.findall(code))


def _names(tokens: Tokens) -> set[str]:
    pairs = zip(["", *tokens], tokens, strict=False)
    return {
        _plain(token) if _is_string(token) else token
        for last, token in pairs
        if _NAME.fullmatch(token) or (_is_string(token) and last in ("(", "[", ","))
    }


def _statements(tokens: Tokens) -> list[tuple[Tokens, bool]]:
    """Each with whether it is sure to run, once."""
    found: list[tuple[Tokens, bool]] = []
    current, blocks, brackets, is_governed = Tokens(), 0, 0, False
    for token, following in zip([*tokens, ";"], [*tokens[1:], "", ""], strict=False):
        brackets = max(0, brackets + (token in ("(", "[")) - (token in (")", "]")))
        goes_on = token == "\n" and (current[-1:] in (["+"], ["="]) or following in ("+", "."))
        if token not in (";", "\n", "{", "}") or brackets or goes_on:
            current += [token] * (token != "\n")
            continue
        if current:
            found.append((current, not blocks and not is_governed))
            is_governed = token == "\n" and current[0] in ("if", "else", "for", "while")
        current, blocks = [], max(0, blocks + (token == "{") - (token == "}"))
        is_governed &= token == "\n"
    return found


def _text(tokens: Tokens, value: Callable[[str], str]) -> str:
    terms, depth = [Tokens()], 0
    for token in tokens:
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if not depth and token in ("?", "|", "&", "-", "*", "/", ","):
            return "{…}"
        if token == "+" and not depth:
            terms.append([])
        else:
            terms[-1].append(token)
    texts = [_term(term, value) for term in terms]
    is_sum = terms[1:] and all(re.fullmatch(r"[\d.]+|\{[^{}]*\}", one) for one in texts)
    return "{…}" if is_sum else "".join(texts)


def _term(term: Tokens, value: Callable[[str], str]) -> str:
    if term[-4:] in ([".", "toString", "(", ")"], [".", "getString", "(", ")"]):
        term = term[:-4]
    if len(term) == 4 and term[0] in _PLAIN:
        term = term[2:3]
    if len(term) == 1 and _is_string(term[0]):
        if term[0][0] == "`":
            return re.sub(r"\$\{\s*(.*?)\s*\}", lambda found: value(found[1]), term[0][1:-1])
        return _plain(term[0])
    if len(term) == 1:
        return term[0] if term[0].isdigit() else value(term[0])
    if term[2:] and term[0] in _GETTERS and _is_string(term[2]) and term.count("(") == 1:
        return f"${{{_plain(term[2])}}}"
    return "{…}"


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "'\"`"


def _plain(string: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "nrt" else found[1], string[1:-1])
