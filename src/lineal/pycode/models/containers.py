"""The methods of lists, dictionaries and records. A set or a queue is kept as a list."""

import ast
from dataclasses import replace

from lineal.pycode.machine import Call
from lineal.pycode.operators import binary, is_key, subscript
from lineal.pycode.values import (
    LONGEST_LIST,
    MISSING,
    NONE,
    SCALARS,
    Instance,
    Names,
    Unknown,
    Value,
    is_known,
)

_OF_SETS = {"difference": ast.Sub, "intersection": ast.BitAnd}
OF_RECORDS = frozenset("_asdict asDict dict model_dump _replace model_copy".split())


def list_method(call: Call) -> Value:
    machine, items, name, first = call.machine, call.receiver, call.name, call.get(0)
    if name in _OF_SETS:
        return binary(machine, _OF_SETS[name], items, machine.items(first))
    if name == "empty":
        return Unknown() if machine.is_doubted(items) else not items
    if name in ("get", "get_nowait", "popleft"):
        return list_method(replace(call, name="pop", args=(0,)))
    if name in ("task_done", "join"):
        return None
    if name in ("copy", "union"):
        return _grown(call, [*items], [machine.items(more) for more in call.args], items)
    if type(items) is not list or name in ("index", "count"):
        is_sure = name in ("index", "count") and is_known([items, first]) and first in items
        return getattr(items, name)(first) if is_sure else Unknown()
    # A list is not put back after an arm, so what an arm adds may or may not be there.
    is_sure = machine.journal is None
    if name in ("append", "add", "put", "insert", "extend", "update"):
        is_many = name in ("extend", "update")
        more = machine.items(first) if is_many else [call.get(name == "insert")]
        if name in ("add", "update"):
            machine.steps += len(items) // 50
            held = {one for one in items if isinstance(one, SCALARS)}
            more[:] = [one for one in more if not (isinstance(one, SCALARS) and one in held)]
        size = len(items)
        _grown(call, items, [more])
        if name == "insert" and type(first) is int and len(items) > size:
            items.insert(max(-size, min(first, size)), items.pop())
    elif name == "pop" and items and type(place := call.get(0, default=-1)) is int:
        if is_sure and not machine.is_doubted(items) and -len(items) <= place < len(items):
            return items.pop(place)
        return machine.either((NONE, item) for item in machine.doubt(items))
    elif name in ("remove", "discard") and is_sure and is_known(first) and first in items:
        items.remove(first)
    elif name in ("clear", "reverse") and is_sure:
        getattr(items, name)()
    elif name != "sort":
        machine.doubt(items)
        return Unknown("", machine.sources(items))
    if not is_sure:
        machine.doubt(items)
    return None


def _grown(call: Call, items: list[Value], lists: list[list[Value]], like: Value = None) -> Value:
    machine = call.machine
    for more in lists:
        is_full = len(items) + len(more) > LONGEST_LIST
        items += [Unknown()] * (len(items) <= LONGEST_LIST) if is_full else more
        if is_full or machine.is_doubted(more):
            machine.doubt(items)
    return machine.doubt(items) if machine.is_doubted(like) else items


def dict_method(call: Call) -> Value:
    machine, names, name = call.machine, call.receiver, call.name
    if name in ("items", "keys", "values", "copy"):
        machine.steps += len(names) // 8
        found = dict(names) if name == "copy" else list(getattr(names, name)())
        return machine.doubt(found) if machine.is_doubted(names) else found
    if name == "update":
        update(call, names)
        return None
    key, default = call.get(0), call.get(1, "default")
    if name not in ("get", "pop", "setdefault"):
        return Unknown("", machine.sources(names))
    if not is_key(key):
        found = subscript(machine, names, key)
        return machine.either([(NONE, found), (NONE, MISSING if default is None else default)])
    if key in names and (absent := machine.absence(names, key)) is not None:
        return machine.either([(NONE, names[key]), (absent, default)])
    if key in names:
        return names.pop(key) if name == "pop" and machine.journal is None else names[key]
    if name == "setdefault":
        machine.store(names, key, default)
    return Unknown(str(key)) if machine.is_doubted(names) and default is None else default


def update(call: Call, names: Names) -> Names:
    machine, given = call.machine, call.get(0, default={})
    rows = machine.items(given) if type(given) is not dict else [*given.items()]
    if any(map(machine.is_doubted, (given, rows, call.kwargs))):
        machine.doubt(names)
    for row in (*rows, *call.kwargs.items()):
        if isinstance(row, (list, tuple)) and len(row) == 2 and is_key(row[0]):
            machine.store(names, *row)
        else:
            machine.doubt(names)[Unknown()] = Unknown("", machine.sources(row))
    return names


def record_method(call: Call) -> Value:
    record = call.receiver
    if call.name in ("_replace", "model_copy"):
        return Instance(record.of, record.names | call.kwargs)
    return {
        name: call.machine.attribute(record, name) for name in (*record.of.fields, *record.names)
    }


# These methods of a list only keep what they are given, so an Either can stay one.
KEEPING = frozenset({"append", "add"})
