"""Delta tables as objects: merges, updates and builders. A merge's target is not a read."""

from functools import partial

from lineal.pycode import data
from lineal.pycode.machine import Call, Model
from lineal.pycode.trace import Place
from lineal.pycode.values import Handle, Unknown, Value


def _table(call: Call) -> Value:
    by_name = call.name.endswith("forName")
    given = call.args[-1] if call.args else call.get(0, "tableOrViewName", "path")
    return Handle("delta", {"name" if by_name else "path": call.get(1, default=given)})


def _place(call: Call, verb: data.Verb) -> Place | None:
    machine, state = call.machine, call.receiver.state
    if "name" not in state:
        return data.path(machine, state.get("path", Unknown()), verb)
    name = data.parts_of(state["name"])
    return data.target(machine, name) if verb == "write" else data.table(machine, name, verb)


def _act(call: Call) -> Value:
    machine, table, name = call.machine, call.receiver, call.name
    sources = table.sources | machine.sources((*call.args, *call.kwargs.values()))
    if name in ("toDF", "to_pandas", "to_pyarrow_table", "to_pyarrow_dataset"):
        return data.read(machine, _place(call, "read"))
    if name in ("history", "detail", "vacuum", "optimize", "generate"):
        data.note(machine, "use", _place(call, "use"))
        return Unknown()
    # `delete` and `update` also end a clause of a merge, in Spark's own API.
    is_merging = table.state.get("merging")
    if (
        name == "execute"
        or (name == "merge" and is_merging)
        or (name.startswith(("update", "delete", "restore")) and not is_merging)
    ):
        data.write(
            machine, place := _place(call, "write"), sources, "table" * ("makes" in table.state)
        )
        if "location" in table.state and "name" in table.state:
            data.keep_at(machine, place, table.state["location"])
        return Unknown()
    if name == "clone":
        source = data.read(machine, _place(call, "read"))
        target = call.get(0, "target")
        if "/" in str(target):
            return data.write(machine, data.path(machine, target, "write"), source.sources)
        return data.save_table(machine, target, source)
    said = {
        "tableName": {"name": call.get(0)},
        "location": dict.fromkeys(("path", "location"), call.get(0)),
    }
    return Handle("delta", table.state | said.get(name, {}), sources)


def _merge_into(call: Call) -> Value:
    return Handle("delta", {"name": call.get(0, "table"), "merging": True}, call.receiver.sources)


FUNCTIONS: dict[str, Model] = {
    "DeltaTable": lambda call: Handle("delta", {"path": call.get(0, "table_uri")}),
    **dict.fromkeys(("DeltaTable.forName", "DeltaTable.forPath"), _table),
    **{
        f"DeltaTable.{name}": lambda _: Handle("delta", {"makes": True})
        for name in ("create", "createIfNotExists", "replace", "createOrReplace")
    },
}
METHODS: dict[str, Model] = {"mergeInto": _merge_into}
HANDLES: dict[str, Model] = {"delta": lambda call: data.settled(call.machine, partial(_act, call))}
