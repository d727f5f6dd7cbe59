"""Calls of what is not known, and of what calls a function that it is given."""

import ast
from collections.abc import Sequence

from lineal.pycode.machine import Call, Model
from lineal.pycode.values import MISSING, External, Function, Handle, Partial, Unknown, Value

_OWN = (Function, Partial)
_NOT_RUNNERS = ("pyspark", "udf", "pandas_udf")
# Under such a keyword a function is handed over to be run; under the next, its arguments.
_HANDED = {"target": ("args", "kwargs"), "python_callable": ("op_args", "op_kwargs")}


def unknown_call(call: Call) -> Value:
    machine, args, kwargs = call.machine, call.args, call.kwargs
    sources = machine.sources((call.receiver, *args, *kwargs.values()), 5)
    for keyword in _HANDED.keys() & kwargs.keys() if kwargs else ():
        if _is_callable(kwargs[keyword]):
            listed, named = (kwargs.get(name) for name in _HANDED[keyword])
            given = machine.items(listed) if listed is not None else []
            machine.call(kwargs[keyword], given, named if type(named) is dict else {})
    for place, given in enumerate(args[:2]):
        if isinstance(given, _OWN) and _is_handed_over(call, given, args[place + 1 :]):
            return machine.call(given, args[place + 1 :])
    if len(args) == 1 and type(args[0]) is Function and not sources:
        return args[0]  # Most likely wrapped, as by `retry` or `cache`.
    return Unknown("", sources)


def _is_handed_over(call: Call, function: Function | Partial, rest: Sequence[Value]) -> bool:
    """It comes with just the arguments that it needs, as in `retry(load, "orders")`."""
    inner, bound = (
        (function.function, function.args) if type(function) is Partial else (function, ())
    )
    if type(inner) is not Function or call.name.startswith(_NOT_RUNNERS):
        return False
    wanted = inner.node.args
    given, most = len(bound) + len(rest), len(wanted.args)
    is_ready = bool(rest) or isinstance(inner.node, ast.Lambda)
    is_frame = bool(call.machine.sources(call.receiver))
    return is_ready and not is_frame and most - len(wanted.defaults) <= given <= most


def _is_callable(value: Value) -> bool:
    is_modelled = type(value) is External and value.name.startswith(("spark.", "dbutils."))
    return is_modelled or isinstance(value, _OWN)


def _submit(call: Call) -> Value:
    function = call.get(0)
    if not _is_callable(function):
        return unknown_call(call)
    is_packed = call.name != "submit"
    args = call.machine.items(call.get(1, "args", default=())) if is_packed else call.args[1:]
    result = call.machine.call(function, args, {} if is_packed else call.kwargs)
    return Handle("future", {"result": result}, call.machine.sources(result))


def _map(call: Call) -> Value:
    machine, function = call.machine, call.get(0)
    if not call.args[1:] or (call.receiver is not None and not _is_callable(function)):
        return unknown_call(call)
    lists = [machine.items(one) for one in call.args[1:]]
    rows = machine.paced([*zip(*lists, strict=False)])
    given = (machine.items(row[0] if call.name == "starmap" else row) for row in rows)
    results = [machine.call(function, args) for args in given]
    return machine.doubt(results) if any(map(machine.is_doubted, lists)) else results


def _filter(call: Call) -> Value:
    machine, function = call.machine, call.get(0)
    items = machine.items(call.get(1))
    truths = [machine.truth(machine.call(function, (one,)) if function else one) for one in items]
    kept = [item for item, truth in zip(items, truths, strict=True) if truth is not False]
    is_sure = not machine.is_doubted(items) and all(isinstance(one, bool) for one in truths)
    return kept if is_sure else machine.doubt(kept)


def _reduce(call: Call) -> Value:
    machine = call.machine
    result = call.get(2, default=MISSING)
    for item in machine.paced(machine.items(call.get(1))):
        result = item if result is MISSING else machine.call(call.get(0), (result, item))
    return Unknown() if result is MISSING else result


def _transform(call: Call) -> Value:
    function = call.get(0, "func")
    if not isinstance(function, _OWN):
        return unknown_call(call)
    kwargs = {name: value for name, value in call.kwargs.items() if name != "func"}
    return call.machine.call(function, (call.receiver, *call.args[1:]), kwargs)


FUNCTIONS: dict[str, Model] = {
    "map": _map,
    "filter": _filter,
    "asyncio.to_thread": lambda call: call.machine.call(call.get(0), call.args[1:], call.kwargs),
    "asyncio.gather": lambda call: call.machine.items(call.args),
    **dict.fromkeys(("asyncio.run", "concurrent.futures.as_completed"), lambda call: call.get(0)),
    "functools.wraps": lambda _: Unknown(),
    "functools.reduce": _reduce,
    "functools.partial": lambda call: Partial(call.get(0), (*call.args[1:],), call.kwargs),
}
METHODS: dict[str, Model] = {
    **dict.fromkeys(("submit", "apply_async"), _submit),
    **dict.fromkeys(("map", "imap", "imap_unordered", "starmap", "map_async"), _map),
    **dict.fromkeys(("transform", "pipe"), _transform),
}
HANDLES: dict[str, Model] = {
    "future": lambda call: (
        call.receiver.state["result"] if call.name in ("result", "get") else Unknown()
    )
}
