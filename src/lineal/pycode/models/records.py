"""Functions that make objects and records, copy them, and ask what they are."""

from dataclasses import replace

from lineal.pycode.holes import HOLES, has_hole, shown
from lineal.pycode.machine import Call, Model
from lineal.pycode.models.containers import record_method
from lineal.pycode.values import (
    MISSING,
    SCALARS,
    Class,
    External,
    Function,
    Handle,
    Instance,
    Module,
    Unknown,
    Value,
    as_text,
    is_known,
)

_TYPES: dict[str, type] = {one.__name__: one for one in (str, bool, int, float, list, tuple, dict)}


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
        _check_choice(call, holder, as_text(name))
        return Unknown("", call.machine.sources(holder))
    if isinstance(holder, (Instance, Class, Module)) and call.args[2:] and name not in holder.names:
        of = holder.of if isinstance(holder, Instance) else holder
        if isinstance(of, Module) or of.find(name) is MISSING:
            return call.args[2]
    return call.machine.attribute(holder, name)


def _check_choice(call: Call, holder: Value, name: str) -> None:
    """Of an object, a name that is wholly unknown is most likely that of a field."""
    start, *_, end = HOLES.split(name) if has_hole(name) else ("", "")
    if isinstance(holder, Module):
        names = holder.names
    elif isinstance(holder, Instance) and (start or end):
        names = {key: one for of in (*holder.of.bases, holder.of) for key, one in of.names.items()}
    else:
        return
    functions = (key for key, one in names.items() if type(one) is Function)
    if any(key.startswith(start) and key.endswith(end) for key in functions):
        call.machine.report("unresolved", f"Cannot work out which function {shown(name)} is.")


def _setattr(call: Call) -> None:
    if isinstance(holder := call.get(0), (Instance, Class)) and isinstance(call.get(1), str):
        call.machine.store(holder.names, call.get(1), call.get(2))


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
        call.machine.spend(len(value))
        return {k: _duplicate(replace(call, args=(v,)), depth - 1) for k, v in value.items()}
    return call.machine.items(value) if type(value) is list else value


def _hasattr(call: Call) -> Value:
    holder, name = call.get(0), call.get(1)
    if not (isinstance(holder, (Instance, Class, Module)) and isinstance(name, str)):
        return Unknown()
    if name in holder.names:
        return Unknown() if call.machine.absence(holder.names, name) is not None else True
    of = holder.of if isinstance(holder, Instance) else holder
    return True if isinstance(of, Class) and of.find(name) is not MISSING else Unknown()


def _type(call: Call) -> Value:
    value = call.get(0)
    if isinstance(value, Instance):
        return value.of
    name = next((name for name, kind in _TYPES.items() if isinstance(value, kind)), None)
    return External(name) if name else Unknown()


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("types.SimpleNamespace", "argparse.Namespace", "pyspark.sql.Row"), _record),
    **dict.fromkeys(("dataclasses.field", "pydantic.Field"), _field),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _duplicate),
    **dict.fromkeys(("vars", "dataclasses.asdict"), _of_record("dict")),
    "isinstance": _isinstance,
    "getattr": _getattr,
    **dict.fromkeys(("setattr", "object.__setattr__"), _setattr),
    "collections.namedtuple": _namedtuple,
    "dataclasses.replace": _of_record("_replace"),
    "hasattr": _hasattr,
    "type": _type,
    "enum.auto": lambda _: Handle("auto"),
}
