"""Python's own functions, and those of its library that work on text and records."""

import itertools
import json
import re
import textwrap
from collections.abc import Callable
from dataclasses import replace

from lineal.pycode.holes import has_hole
from lineal.pycode.machine import Call, Model
from lineal.pycode.models.containers import record_method, update
from lineal.pycode.operators import MISUSE
from lineal.pycode.programs import LINE_MAGIC
from lineal.pycode.strings import formatted, substitute
from lineal.pycode.values import (
    EXIT,
    LONGEST_LIST,
    MISSING,
    SCALARS,
    Class,
    Default,
    External,
    Handle,
    Instance,
    Module,
    Unknown,
    Value,
    as_text,
    is_known,
)

_TYPES: dict[str, type] = {one.__name__: one for one in (str, int, float, bool, list, tuple, dict)}
# A pattern with no more than this is quick on any short text.
_TAME = re.compile(r"[^*+?{]*(?:(?<!\))[*+?][^*+?{]*){0,2}")


def pure(function: Callable[..., Value]) -> Model:
    def model(call: Call) -> Value:
        given = [*call.args, *call.kwargs.values()]
        if all(is_known(one, 5) and not call.machine.is_doubted(one) for one in given):
            try:
                return function(*call.args, **call.kwargs)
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
    if call.name == "sorted" and all(type(item) is str for item in items):
        return sorted(items, reverse=call.kwargs.get("reverse") is True)
    return items[::-1] if call.name == "reversed" else items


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


def _isinstance(call: Call) -> Value:
    value, wanted = call.get(0), call.get(1)
    classes = wanted if type(wanted) is tuple else (wanted,)
    if isinstance(value, Instance) and all(isinstance(one, Class) for one in classes):
        return any(one in (value.of, *value.of.bases) for one in classes)
    if isinstance(value, (*SCALARS, list, tuple, dict)):
        names = [one.name for one in classes if isinstance(one, External)]
        if any(name in _TYPES and isinstance(value, _TYPES[name]) for name in names):
            return True
        if all(name in _TYPES or name.endswith("DataFrame") for name in names) and names:
            return False
    is_frame = isinstance(value, Unknown) and bool(value.relation)
    return False if is_frame and all(one == External("str") for one in classes) else Unknown()


def _getattr(call: Call) -> Value:
    holder, name = call.get(0), call.get(1)
    if not (isinstance(name, str) and is_known(name)):
        return Unknown("", call.machine.sources(holder))
    if isinstance(holder, (Instance, Class, Module)) and call.args[2:] and name not in holder.names:
        of = holder.of if isinstance(holder, Instance) else holder
        if isinstance(of, Module) or of.find(name) is MISSING:
            return call.args[2]
    return call.machine.attribute(holder, name)


def _setattr(call: Call) -> None:
    if isinstance(holder := call.get(0), (Instance, Class)) and isinstance(call.get(1), str):
        call.machine.store(holder.names, call.get(1), call.get(2))


def _bool(call: Call) -> Value:
    truth = Unknown() if type(call.get(0)) is Default else call.machine.truth(call.get(0))
    return truth if isinstance(truth, bool) else Unknown()


def _next(call: Call) -> Value:
    items = call.machine.items(call.get(0))
    if call.machine.is_doubted(items):
        return call.machine.one_of(items, items, range(len(items)))
    return items[0] if items else call.get(1, default=Unknown())


def _record(call: Call) -> Value:
    return Instance(Class(call.name, fields=[*call.kwargs]), dict(call.kwargs))


def _namedtuple(call: Call) -> Value:
    fields = call.get(1, "field_names")
    listed = fields.replace(",", " ").split() if isinstance(fields, str) else fields
    return Class("", fields=[as_text(one) for one in call.machine.items(listed)])


def _field(call: Call) -> Value:
    if "default_factory" in call.kwargs:
        return Handle("factory", {"function": call.kwargs["default_factory"]})
    return call.get(0, "default", default=Unknown())


def _of_record(method: str) -> Model:
    def model(call: Call) -> Value:
        value = call.get(0)
        if isinstance(value, (Module, Class)):
            return value.names
        is_record = isinstance(value, Instance)
        return record_method(replace(call, name=method, receiver=value)) if is_record else Unknown()

    return model


def _duplicate(call: Call, depth: int = 4) -> Value:
    value = call.get(0)
    if isinstance(value, Instance):
        return Instance(value.of, dict(value.names))
    if type(value) is dict and depth:
        call.machine.steps += len(value)
        return {k: _duplicate(replace(call, args=(v,)), depth - 1) for k, v in value.items()}
    return call.machine.items(value) if type(value) is list else value


def _regular(name: str) -> Model:
    def function(pattern: str, *args: str) -> Value:
        is_quick = _TAME.fullmatch(pattern) and all(len(one) < 500 for one in (pattern, *args))
        return getattr(re, name)(pattern, *args) if is_quick else Unknown()

    return pure(function)


def _template(call: Call) -> Value:
    names = update(call, {}) if call.name in ("substitute", "safe_substitute") else {}
    return substitute(call.machine, as_text(call.receiver.state["text"]), names)


def _import(call: Call) -> Value:
    name = call.get(0, "name")
    return (
        call.machine.import_module(name) if isinstance(name, str) and is_known(name) else Unknown()
    )


def _line_magic(call: Call) -> Value:
    word, text = call.get(0), as_text(call.get(1))
    return call.machine.magic(word, text) if word in ("run", "sql", "fs") else Unknown()


FUNCTIONS: dict[str, Model] = {
    **{one.__name__: pure(one) for one in (int, float, abs, min, max, range, chr, any, all)},
    **dict.fromkeys("list tuple set frozenset sorted reversed iter".split(), _over_lists(_copy)),
    **dict.fromkeys(("tqdm.tqdm", "tqdm.auto.tqdm"), lambda call: call.get(0, "iterable")),
    **dict.fromkeys(("dict", "collections.OrderedDict"), lambda call: update(call, {})),
    **dict.fromkeys(("exit", "quit", "sys.exit"), lambda _: EXIT),
    **dict.fromkeys(("types.SimpleNamespace", "argparse.Namespace", "pyspark.sql.Row"), _record),
    **dict.fromkeys(("dataclasses.field", "pydantic.Field"), _field),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _duplicate),
    **dict.fromkeys(("vars", "dataclasses.asdict"), _of_record("dict")),
    **dict.fromkeys(("print", "display", "displayHTML"), lambda _: None),
    **{f"re.{name}": _regular(name) for name in ("sub", "split", "findall")},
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
    "isinstance": _isinstance,
    "getattr": _getattr,
    "setattr": _setattr,
    "globals": lambda call: call.machine.doubt(call.machine.frame.scope.globals),
    "locals": lambda call: call.machine.doubt(call.machine.frame.scope.names),
    "itertools.product": _over_lists(_product),
    "itertools.chain": _over_lists(lambda _, *lists: [one for items in lists for one in items]),
    "collections.namedtuple": _namedtuple,
    "dataclasses.replace": _of_record("_replace"),
    "json.loads": pure(json.loads),
    "json.dumps": pure(lambda value, **_: json.dumps(value)),
    "string.Template": lambda call: Handle("template", {"text": call.get(0)}),
    "textwrap.dedent": lambda call: textwrap.dedent(as_text(call.get(0))),
    "inspect.cleandoc": lambda call: textwrap.dedent(as_text(call.get(0))).strip(),
    "typing.cast": lambda call: call.get(1),
    "importlib.import_module": _import,
    LINE_MAGIC: _line_magic,
}
HANDLES: dict[str, Model] = {"template": _template}
