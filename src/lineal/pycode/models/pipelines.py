"""Delta Live Tables, also called Lakeflow Declarative Pipelines."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lineal.model.names import Name
from lineal.pycode import data
from lineal.pycode.machine import Call, Frame, Machine, Model
from lineal.pycode.values import NONE, Function, Handle, Scope, Unknown, Value

_VIEWS = ("view", "temporary_view", "create_view")
DECORATORS = frozenset(
    f"dlt.{name}" for name in ("table", "create_table", "materialized_view", "append_flow", *_VIEWS)
)


def _decorator(call: Call) -> Value:
    """It is used with arguments, or without."""
    function = call.get(0, "query_function")
    if not isinstance(function, Function):
        named = {"target" if "flow" in call.name else "name": function} | call.kwargs
        return Handle(call.name, named)
    return declare(replace(call, args=(function,), receiver=Handle(call.name, call.kwargs)))


def declare(call: Call) -> Value:
    """The function is called once all code has been read, since it may use what comes later."""
    machine, function, given = call.machine, call.get(0), call.receiver.state
    is_flow = "flow" in call.name
    name = given.get("target" if is_flow else "name")
    name = machine.attribute(function, "__name__") if name is None else name
    is_view = call.name.endswith(_VIEWS) or True in (given.get("temporary"), given.get("private"))
    later = function
    if isinstance(function, Function) and any(frame.loops for frame in machine.frames):
        later = replace(function, scope=Scope(dict(function.scope.names), function.scope))
    frames, path = [replace(frame) for frame in machine.frames], machine.path

    def run() -> None:
        frame = machine.call(later, ())
        if is_view:
            _set_view(machine, name, frame)
        elif is_flow:
            _write(machine, name, frame)
        else:
            _declare(machine, name)
            data.save_table(machine, name, frame, given.get("path"))

    machine.deferred.append(partial(_resume, machine, frames, path, run))
    return function


def _resume(
    machine: Machine, frames: list[Frame], path: frozenset[int], run: Callable[[], None]
) -> None:
    outer, machine.frames, machine.path = machine.frames, frames[:-1], path
    try:
        machine.within(frames[-1], run)
    finally:
        machine.frames = outer


def _own(name: Value) -> Name:
    parts = data.parts_of(name)
    return parts if parts[1:] else ("live", *parts)


def _declare(machine: Machine, name: Value) -> Name:
    whole = data.qualified(machine, data.parts_of(name))
    machine.trace.datasets.add(whole)
    return whole


def _set_view(machine: Machine, name: Value, frame: Value) -> None:
    whole, views = _declare(machine, name), machine.trace.views
    views[whole] = views.get(whole, NONE) | machine.sources(frame)


def _write(machine: Machine, name: Value, frame: Value, makes: str = "") -> None:
    data.write(machine, data.table(machine, _own(name), "write"), machine.sources(frame), makes)


def _read(call: Call) -> Value:
    return data.read_table(call.machine, _own(call.get(0, "name")))


def _create(call: Call) -> None:
    machine, name = call.machine, call.get(0, "name")
    if True in (call.kwargs.get("temporary"), call.kwargs.get("private")):
        return _set_view(machine, name, Unknown())
    _declare(machine, name)
    return _write(machine, name, Unknown(), "table")


def _apply_changes(call: Call) -> None:
    machine, source = call.machine, call.get(1, "source")
    if isinstance(source, Function):
        frame = machine.call(source, (Unknown("version"),))
    else:
        frame = data.read_table(machine, _own(source))
    _write(machine, call.get(0, "target"), frame)


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(DECORATORS, _decorator),
    **{f"dlt.{name}": _read for name in ("read", "read_stream", "readStream")},
    **{f"dlt.create_{name}_table": _create for name in ("streaming", "streaming_live", "target")},
    **{
        f"dlt.{name}": _apply_changes
        for name in "apply_changes apply_changes_from_snapshot create_auto_cdc_flow"
        " create_auto_cdc_from_snapshot_flow".split()
    },
}
