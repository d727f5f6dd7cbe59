"""Build and take apart text, some pieces of which may not be known."""

import re
from collections.abc import Callable, Sequence
from string import Formatter

from lineal.pycode.holes import has_hole, hole
from lineal.pycode.machine import Call, Machine
from lineal.pycode.values import (
    LONGEST_LIST,
    LONGEST_TEXT,
    MISSING,
    SCALARS,
    Default,
    Names,
    Unknown,
    Value,
    as_text,
    is_known,
)

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-#0 +]*\d{0,3}(?:\.\d{1,2})?[sdifrxeg%])")
_DOLLAR = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")
_FIELD = re.compile(r"\.(\w+)|\[([^\]]+)\]")
# These leave a hole where it is.
_CHANGES = frozenset(
    "lower upper casefold title capitalize strip lstrip rstrip replace removeprefix removesuffix"
    " split rsplit splitlines partition rpartition".split()
)
_QUESTIONS = frozenset(
    "startswith endswith isdigit isalpha isalnum isnumeric isidentifier islower isupper find rfind"
    " index count zfill ljust rjust".split()
)
CHARACTERS_A_STEP = 500
_WIDEST = 1000
_SEPARATORS = frozenset("./_`@")


def joined(pieces: Sequence[str]) -> str:
    """An empty default that would leave a name or a path without a part is one to be given."""
    if sum(map(len, pieces)) > LONGEST_TEXT:
        return hole("")
    listed = [*pieces]
    for place, piece in enumerate(pieces):
        if not piece and type(piece) is Default:
            sides = "".join(pieces[:place])[-1:] + "".join(pieces[place + 1 :])[:1]
            if _SEPARATORS.intersection(sides) and not any(map(str.isalnum, sides)):
                listed[place] = hole(piece.label)
    return "".join(listed)


def concatenate(machine: Machine, pieces: Sequence[Value]) -> Value:
    def run(*texts: str) -> str:
        machine.steps += len(text := joined(texts)) // CHARACTERS_A_STEP
        return text

    return machine.spread(pieces, run)


def formatted(machine: Machine, value: Value, conversion: str | None, spec: Value) -> Value:
    if not spec and conversion in (None, "s"):
        return machine.text(value)

    def run(value: Value, spec: str) -> str:
        if conversion in ("r", "a"):
            value = f"'{value}'" if isinstance(value, str) else as_text(value)
        try:
            is_plain = isinstance(value, SCALARS) and not re.search(r"\d{4}", spec)
            return format(value, spec) if is_plain else as_text(value)
        except (TypeError, ValueError):
            return hole("")

    return machine.spread((value, spec), run)


def percent(machine: Machine, template: str, given: Value) -> Value:
    values = iter(given if type(given) is tuple else [given])

    def piece(found: re.Match[str]) -> Value:
        if found[2] == "%":
            return "%"
        value = given.get(found[1], Unknown()) if found[1] and type(given) is dict else MISSING
        value = next(values, Unknown()) if value is MISSING else value
        if found[2] == "s":
            return machine.text(value)
        return machine.spread((value,), lambda one: _percent(found[2], one))

    return _filled(machine, _PERCENT, template, piece)


def _percent(spec: str, value: Value) -> str:
    try:
        return f"%{spec}" % value if isinstance(value, SCALARS) else as_text(value)
    except (TypeError, ValueError, OverflowError):
        return hole("")


def substitute(machine: Machine, template: str, names: Names) -> Value:
    """As `string.Template` does."""

    def piece(found: re.Match[str]) -> Value:
        name = found[2] or found[3]
        return found[1] or machine.text(names.get(name, Unknown(name)))

    return _filled(machine, _DOLLAR, template, piece)


def _filled(
    machine: Machine, pattern: re.Pattern[str], text: str, piece: Callable[[re.Match[str]], Value]
) -> Value:
    pieces, end = list[Value](), 0
    for found in pattern.finditer(text):
        pieces += text[end : found.start()], piece(found)
        end = found.end()
    return concatenate(machine, [*pieces, text[end:]])


def format_text(machine: Machine, template: str, args: Sequence[Value], kwargs: Names) -> Value:
    try:
        fields = list(Formatter().parse(template))
    except ValueError:
        return Unknown()
    pieces, unnumbered = [], iter(args)
    for literal, field, spec, conversion in fields:
        pieces.append(literal)
        if field is None:
            continue
        first = re.split(r"[.\[]", field)[0]
        if first.isdecimal() and len(first) < 4:
            value = args[int(first)] if int(first) < len(args) else Unknown()
        else:
            value = kwargs.get(first, Unknown(first)) if first else next(unnumbered, Unknown())
        for name, key in _FIELD.findall(field, len(first)):
            value = machine.attribute(value, name) if name else _item(value, key)
        if spec and "{" in spec:
            spec = format_text(machine, spec, (), kwargs)
        pieces.append(formatted(machine, value, conversion, spec))
    return concatenate(machine, pieces)


def _item(value: Value, key: str) -> Value:
    if isinstance(value, (list, tuple)):
        value = {str(place): item for place, item in enumerate(value)}
    return value.get(key, Unknown(key)) if isinstance(value, dict) else Unknown(key)


def string_method(call: Call) -> Value:
    machine, text, name = call.machine, call.receiver, call.name
    machine.steps += len(text) // CHARACTERS_A_STEP
    if name == "format":
        return format_text(machine, text, call.args, call.kwargs)
    if name == "format_map":
        return format_text(machine, text, (), call.get(0) if type(call.get(0)) is dict else {})
    if name == "join":
        items = machine.items(call.get(0))
        return concatenate(machine, [x for item in items for x in (text, machine.text(item))][1:])
    args = [*call.args, *call.kwargs.values()]
    if name == "replace" and args[1:]:
        old, new = map(as_text, args[:2])
        if len(text) + text.count(old) * len(new) > LONGEST_TEXT:
            return hole("")
        if not args[2:] and (type(text) is not Default or old in text):
            return text.replace(old, new)
    is_sure = type(text) is not Default or name in ("zfill", "ljust", "rjust")
    is_allowed = name in _CHANGES or (name in _QUESTIONS and is_sure and not has_hole(text))
    if not is_allowed or not is_known(args) or any(type(a) is int and a > _WIDEST for a in args):
        return Unknown()
    try:
        result = getattr(text, name)(*call.args, **call.kwargs)
    except (TypeError, ValueError):
        return Unknown()
    if type(result) is list and len(result) > LONGEST_LIST:
        machine.steps += len(result) // 8
        return Unknown()
    if type(text) is Default and name == "split" and args == [","]:
        return machine.doubt(result)  # A run may choose others.
    if type(text) is Default and isinstance(result, str):
        return text if result == text else Default(result, text.label)
    return result
