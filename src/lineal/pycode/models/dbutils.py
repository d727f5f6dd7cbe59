"""Widgets, other notebooks and files, through `dbutils`."""

from lineal.pycode import data
from lineal.pycode.holes import has_hole, shown
from lineal.pycode.machine import Call, Model
from lineal.pycode.models.arguments import as_default
from lineal.pycode.values import EXIT, NONE, Default, External, Unknown, Value, as_text


def _declare(call: Call) -> None:
    session, name = call.machine.session, as_text(call.get(0, "name"))
    if ("widget", name) not in session:
        default = Default(as_text(call.get(1, "defaultValue", default="")), name)
        # Its caller passes parameters that are not known, and this may be one.
        is_open = ("open", "widgets") in session
        call.machine.store(session, ("widget", name), Unknown(name) if is_open else default)


def _get(call: Call) -> Value:
    name, default = as_text(call.get(0, "name")), call.get(1, "defaultValue")
    found = call.machine.session.get(("widget", name), as_default(default, name))
    call.machine.risks += found is None
    return Unknown("" if has_hole(name) else name, absent=True) if found is None else found


def _all(call: Call) -> Value:
    session = call.machine.session
    return call.machine.doubt({key[1]: one for key, one in session.items() if key[0] == "widget"})


def _run(call: Call) -> Value:
    call.machine.risks += 1
    return call.machine.start_notebook(call.get(0, "path"), call.get(2, "arguments"))


def _exit(call: Call) -> Value:
    machine, value = call.machine, call.get(0, "value")
    earlier = machine.session.get(("exit", ""), value)
    machine.session["exit", ""] = machine.text(machine.either([(NONE, earlier), (NONE, value)]))
    return EXIT


def _copy(call: Call) -> None:
    machine = call.machine
    source = data.read(machine, data.path(machine, call.get(0, "source", "from_", "src"), "read"))
    data.write(machine, data.path(machine, call.get(1, "dest", "to"), "write"), source.sources)


def _put(call: Call) -> None:
    data.write(call.machine, data.path(call.machine, call.get(0, "file"), "write"), NONE)


def _mount(call: Call) -> None:
    point = shown(as_text(call.get(call.name.endswith(".mount"), "mount_point", "mountPoint")))
    call.machine.risks += 1
    call.machine.fail(
        ("dbfs_mount", f"{point} is mounted here. Use a volume or an external location.")
    )


def _other(call: Call) -> Value:
    data.check_path(call.machine, call.get(0, "dir", "path", "file"))
    call.machine.risks += 1
    return Unknown()


FUNCTIONS: dict[str, Model] = {
    "DBUtils": lambda _: External("dbutils"),
    **{
        f"dbutils.widgets.{name}": _declare for name in "text dropdown combobox multiselect".split()
    },
    **dict.fromkeys(("dbutils.widgets.get", "dbutils.widgets.getArgument"), _get),
    "dbutils.widgets.getAll": _all,
    "dbutils.notebook.run": _run,
    "dbutils.notebook.exit": _exit,
    **dict.fromkeys(("dbutils.fs.cp", "dbutils.fs.mv"), _copy),
    "dbutils.fs.put": _put,
    **dict.fromkeys(("dbutils.fs.mount", "dbutils.fs.unmount"), _mount),
    "dbutils.fs.*": _other,
}
