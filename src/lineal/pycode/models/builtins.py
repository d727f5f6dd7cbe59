"""Python's own functions, and those of its library that work on text and records."""

import itertools
import json
import re
import textwrap
from collections.abc import Callable
from dataclasses import replace

from lineal.pycode.failures import failures_in_command
from lineal.pycode.holes import has_hole, shown
from lineal.pycode.machine import Call, Model
from lineal.pycode.models.containers import update
from lineal.pycode.operators import MISUSE
from lineal.pycode.programs import LINE_MAGIC
from lineal.pycode.strings import formatted, substitute
from lineal.pycode.values import (
    EXIT,
    LONGEST_LIST,
    SCALARS,
    Default,
    External,
    Handle,
    Unknown,
    Value,
    as_text,
    is_known,
    like,
)


def pure(function: Callable[..., Value]) -> Model:
    def model(call: Call) -> Value:
        given = [*call.args, *call.kwargs.values()]
        if all(is_known(one, 5) and not call.machine.is_doubted(one) for one in given):
            try:
                found = function(*call.args, **call.kwargs)
                return like(given[0], found) if given else found
            except (*MISUSE, RecursionError, SyntaxError):
                call.machine.risks += 1
        return Unknown("", call.machine.sources(given))

    return model


def _over_lists(function: Callable[..., list[Value]]) -> Model:
    """`function` takes the call, and a list for each argument."""

    def model(call: Call) -> Value:
        machine = call.machine
        listed = call.args[:1] if call.name == "enumerate" else call.args
        lists = [machine.items(one) for one in listed]
        found = function(call, *lists)
        if len(found) > LONGEST_LIST:
            return Unknown("", machine.sources(lists))
        return machine.doubt(found) if any(map(machine.is_doubted, (*lists, call.args))) else found

    return model


def _copy(call: Call, items: list[Value] | None = None, *_: list[Value]) -> list[Value]:
    items = items or []
    if call.name in ("set", "frozenset") and all(isinstance(item, SCALARS) for item in items):
        return [*dict.fromkeys(items)]
    return items[::-1] if call.name == "reversed" else items


def _sorted(call: Call, items: list[Value] | None = None, *_: list[Value]) -> list[Value]:
    items, key = items or [], call.kwargs.get("key")
    keys = [call.machine.call(key, (one,)) for one in items] if key and len(items) < 100 else items
    if not (all(type(one) is int for one in keys) or all(type(one) is str for one in keys)):
        return items
    places = sorted(
        range(len(keys)), key=keys.__getitem__, reverse=call.kwargs.get("reverse") is True
    )
    return [items[place] for place in places]


def _tuple(call: Call) -> Value:
    items = call.machine.items(call.get(0, default=()))
    return items if call.machine.is_doubted(items) else tuple(items)


def _flattened(call: Call) -> Value:
    return call.machine.call(External("itertools.chain"), call.machine.items(call.get(0)))


def _sum(call: Call) -> Value:
    return _flattened(call) if call.get(1) == [] else Unknown("", call.machine.sources(call.args))


def _defaultdict(call: Call) -> Value:
    names = update(replace(call, args=call.args[1:]), {})
    call.machine.factories[id(names)] = call.get(0), names
    return names


def _enumerate(call: Call, items: list[Value] | None = None) -> list[Value]:
    start = call.get(1, "start", default=0)
    is_counted = type(start) is int and not any(type(one) is Unknown for one in items or ())
    return [(start + n if is_counted else Unknown(), one) for n, one in enumerate(items or ())]


def _zip(call: Call, *lists: list[Value]) -> list[Value]:
    longest = max(map(len, lists), default=0)
    is_open = (call.machine.is_doubted(one) and len(one) == 1 for one in lists)
    padded = (
        one * longest if repeats else one for one, repeats in zip(lists, is_open, strict=True)
    )
    return [*zip(*padded, strict=False)]


def _product(_call: Call, *lists: list[Value]) -> list[Value]:
    return [*itertools.islice(itertools.product(*lists), LONGEST_LIST + 1)]


def _length(call: Call) -> Value:
    value = call.get(0)
    is_sized = isinstance(value, (list, tuple, dict)) or (
        type(value) is str and not has_hole(value)
    )
    is_sure = is_sized and not call.machine.is_doubted(value)
    return len(value) if is_sure else Unknown("", call.machine.sources(value))


def _bool(call: Call) -> Value:
    truth = Unknown() if type(call.get(0)) is Default else call.machine.truth(call.get(0))
    return truth if isinstance(truth, bool) else Unknown()


def _next(call: Call) -> Value:
    items = call.machine.items(call.get(0))
    if call.machine.is_doubted(items):
        return call.machine.one_of(items, items, range(len(items)))
    return items[0] if items else call.get(1, default=Unknown())


def _template(call: Call) -> Value:
    names = update(call, {}) if call.name in ("substitute", "safe_substitute") else {}
    return substitute(call.machine, as_text(call.receiver.state["text"]), names)


def _jinja(call: Call) -> Value:
    """Only a template of plain names."""
    text = as_text(call.receiver.state["text"]).replace("$", "$$")
    text = re.sub(r"\{\{\s*+([A-Za-z_]\w*+)\s*+\}\}", r"${\1}", text)
    is_plain = call.name == "render" and not re.search(r"\{[{%#]", text)
    return substitute(call.machine, text, update(call, {})) if is_plain else Unknown()


def _import(call: Call) -> Value:
    name = as_text(call.get(0, "name"))
    if not has_hole(name):
        return call.machine.import_module(name)
    call.machine.report("unresolved", f"Cannot work out which module {shown(name)} is.")
    return Unknown()


def _evaluate(call: Call) -> Value:
    return like(call.get(0), call.machine.evaluate(as_text(call.get(0)), call.name))


def _line_magic(call: Call) -> Value:
    word, text = call.get(0), as_text(call.get(1))
    if word in ("run", "sql", "fs"):
        return call.machine.magic(word, text)
    for failure in failures_in_command(text):
        call.machine.fail(failure)
    return Unknown()


FUNCTIONS: dict[str, Model] = {
    **{one.__name__: pure(one) for one in (int, float, abs, min, max, range, chr, any, all)},
    **dict.fromkeys(
        "list set frozenset reversed iter collections.deque".split(), _over_lists(_copy)
    ),
    "sorted": _over_lists(_sorted),
    "tuple": _tuple,
    "sum": _sum,
    "queue.Queue": lambda _: [],
    "collections.defaultdict": _defaultdict,
    "itertools.chain.from_iterable": _flattened,
    **dict.fromkeys(("exec", "eval"), _evaluate),
    "jinja2.Template": lambda call: Handle("jinja", {"text": call.get(0, "source")}),
    **dict.fromkeys(("tqdm.tqdm", "tqdm.auto.tqdm"), lambda call: call.get(0, "iterable")),
    **dict.fromkeys(("dict", "collections.OrderedDict"), lambda call: update(call, {})),
    **dict.fromkeys(("exit", "quit", "sys.exit"), lambda _: EXIT),
    **dict.fromkeys(("print", "display", "displayHTML"), lambda _: None),
    "str": lambda call: call.machine.text(call.get(0, default="")),
    "str.*": lambda call: call.machine.call(
        call.machine.attribute(call.get(0), call.name[4:]), call.args[1:], call.kwargs
    ),
    "dict.fromkeys": lambda call: update(
        replace(call, args=([(key, call.get(1)) for key in call.machine.items(call.get(0))],)), {}
    ),
    "repr": lambda call: formatted(call.machine, call.get(0), "r", ""),
    "format": lambda call: formatted(call.machine, call.get(0), None, as_text(call.get(1) or "")),
    "bool": _bool,
    "len": _length,
    "next": _next,
    "enumerate": _over_lists(_enumerate),
    "zip": _over_lists(_zip),
    "globals": lambda call: call.machine.doubt(call.machine.frame.scope.globals),
    "locals": lambda call: call.machine.doubt(call.machine.frame.scope.names),
    "itertools.product": _over_lists(_product),
    "itertools.chain": _over_lists(lambda _, *lists: [one for items in lists for one in items]),
    "json.loads": pure(json.loads),
    "json.dumps": pure(lambda value, **_: json.dumps(value)),
    "string.Template": lambda call: Handle("template", {"text": call.get(0)}),
    "textwrap.dedent": lambda call: textwrap.dedent(as_text(call.get(0))),
    "inspect.cleandoc": lambda call: textwrap.dedent(as_text(call.get(0))).strip(),
    "typing.cast": lambda call: call.get(1),
    "importlib.import_module": _import,
    LINE_MAGIC: _line_magic,
}
HANDLES: dict[str, Model] = {"template": _template, "jinja": _jinja}
