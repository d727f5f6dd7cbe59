"""Regular expressions, where they are sure to be quick."""

import re
from dataclasses import replace

from lineal.pycode.machine import Call, Model
from lineal.pycode.models.builtins import pure
from lineal.pycode.values import Default, Handle, Unknown, Value

_NAMES = ("sub", "split", "findall", "match", "search", "fullmatch")
# At most two repeats, and neither of a group.
_TAME = re.compile(r"[^*+?{]*(?:(?<!\))[*+?][^*+?{]*){0,2}")
_LONGEST = 300
_MOST_GROUPS = 4


def _run(call: Call) -> Value:
    name, pattern = call.name.removeprefix("re."), call.get(0)
    longest = max((len(one) for one in call.args if isinstance(one, str)), default=0)
    is_tame = isinstance(pattern, str) and longest < _LONGEST and _TAME.fullmatch(pattern)
    if name not in _NAMES or not is_tame or pattern.count("(") > _MOST_GROUPS:
        return Unknown("", call.machine.sources(call.args))
    call.machine.spend(longest**3 // 5000)
    found = pure(getattr(re, name))(call)
    if found is None and type(call.get(1)) is Default:
        return Unknown()
    return Handle("match", {"match": found}) if isinstance(found, re.Match) else found


def _of_match(call: Call) -> Value:
    is_known = call.name in ("group", "groups", "groupdict")
    return pure(getattr(call.receiver.state["match"], call.name))(call) if is_known else Unknown()


FUNCTIONS: dict[str, Model] = {
    **{f"re.{name}": _run for name in _NAMES},
    "re.compile": lambda call: (
        Unknown() if call.args[1:] or call.kwargs else Handle("pattern", {"text": call.get(0)})
    ),
}
HANDLES: dict[str, Model] = {
    "pattern": lambda call: _run(replace(call, args=(call.receiver.state["text"], *call.args))),
    "match": _of_match,
}
