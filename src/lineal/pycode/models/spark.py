"""Spark's session, readers and writers, in batch and streaming."""

import re
from functools import partial

from lineal.pycode import data
from lineal.pycode.machine import Call, Machine, Model
from lineal.pycode.models.arguments import as_default
from lineal.pycode.models.callbacks import unknown_call
from lineal.pycode.models.connectors import read_by_options, write_by_options
from lineal.pycode.sql.running import read_database, run_sql
from lineal.pycode.sql.systems import system_of
from lineal.pycode.strings import format_text
from lineal.pycode.values import Either, External, Handle, Names, Unknown, Value, as_text

SPARK = External("spark")
_FORMATS = frozenset("csv json parquet orc text xml avro delta excel".split())
_SAVES = frozenset({"saveAsTable", "toTable", "table", "create", "replace", "createOrReplace"})
_ADDS = frozenset({"insertInto", "append", "overwrite", "overwritePartitions"})
_OWN_PATHS = ("checkpointlocation", "schemalocation", "badrecordspath", "tempdir")
_SQL = re.compile(r"(?i)\s*(select|with|insert|merge|create|update|delete|truncate|use)\s")
_TABLE = re.compile(r"[^\s./]+(\.[^\s./]+){1,2}$")
# These leave the columns as they are.
_SAME = "cache persist repartition coalesce localCheckpoint checkpoint hint distinct".split()


def attribute(value: External | Unknown, name: str) -> Handle | None:
    if name in ("read", "readStream") and value != External("dlt"):
        return Handle("reader")
    if isinstance(value, Unknown) and name in ("write", "writeStream", "rdd"):
        return Handle("rdd" if name == "rdd" else "writer", {"frame": value}, value.sources)
    return Handle("builder") if name == "builder" and value == External("SparkSession") else None


def _builder(call: Call) -> Value:
    if call.name == "config" and len(call.args) == 2:
        _set(call)
    return SPARK if call.name in ("getOrCreate", "create") else call.receiver


def sql(call: Call) -> Value:
    """A DataFrame that is given by keyword is a view for the length of the statement."""
    machine, text = call.machine, call.get(0, "sqlQuery", "query")
    named = {
        key: one for key, one in call.kwargs.items() if key not in ("sqlQuery", "query", "args")
    }
    for key, value in named.items():
        if isinstance(value, Unknown) and value.sources:
            data.set_view(machine, (name := f"given_as_{key}",), value)
            named[key] = name
        else:
            named[key] = f"'{value}'" if isinstance(value, str) else value
    text = format_text(machine, as_text(text), (), named) if named else text
    given = call.get(1, "args")
    if isinstance(given, (list, tuple)):
        given = {f"_{number}": one for number, one in enumerate(given)}
    keys = [*given] if type(given) is dict else []
    return machine.spread(
        (text, *(given[key] for key in keys)),
        lambda text, *values: run_sql(machine, text, dict(zip(keys, values, strict=True))),
    )


def table(call: Call) -> Value:
    name = data.parts_of(call.get(0, "tableName", "name"))
    return data.settled(call.machine, partial(data.read_table, call.machine, name))


def read_paths(machine: Machine, given: Value, *, local: bool = False) -> Unknown:
    if isinstance(given, Handle):
        if given.kind != "file":
            return Unknown("", given.sources)  # The data itself, and no path.
        given = given.state["path"]
    if type(given) is Either:
        given = [option for _, option in machine.options(given)]
    if isinstance(given, (list, tuple)):
        return Unknown(
            "", machine.sources([read_paths(machine, one, local=local) for one in given])
        )
    return data.read(machine, data.path(machine, given, "read", local=local))


def _configure(call: Call) -> Value:
    """Readers and writers change in place."""
    machine, handle = call.machine, call.receiver
    options: Names = {}
    if call.name == "format":
        options = {"format": call.get(0, "source")}
    elif call.name == "option":
        options = {as_text(call.get(0, "key")): call.get(1, "value")}
    elif call.name == "options":
        options = call.kwargs
    for key, value in options.items():
        machine.store(handle.state, ("option", as_text(key).lower()), value)
        _check_option(machine, as_text(key), value)
    return handle


def _check_option(machine: Machine, key: str, value: Value) -> None:
    """Where Spark keeps its own state is no read or write, but has to move all the same."""
    if key.lower().endswith(_OWN_PATHS):
        data.check_path(machine, value)


def _with_options(call: Call, run: "partial[Value]") -> Value:
    given = {key[1]: value for key, value in call.receiver.state.items() if key[0] == "option"}
    for key, value in call.kwargs.items():
        given[as_text(key).lower()] = value
        _check_option(call.machine, as_text(key), value)
    return call.machine.spread(
        [*given.values()], lambda *values: run(dict(zip(given, values, strict=True)))
    )


def _reader(call: Call) -> Value:
    machine, name = call.machine, call.name
    if name == "table":
        return table(call)
    if name == "jdbc":
        return read_database(machine, system_of(call.get(0, "url")), call.get(1, "table"))
    if name in _FORMATS and (call.args or call.kwargs.keys() & {"path", "paths"}):
        return read_paths(machine, call.args if name == "parquet" else call.get(0, "path", "paths"))
    if name == "load" and call.args:
        is_named = _is_table(call.receiver.state.get(("option", "format")), call.args[0])
        return table(call) if is_named else read_paths(machine, call.args[0])
    if name == "load":
        return _with_options(call, partial(_load, machine))
    return _configure(call)


def _is_table(format: Value, given: Value) -> bool:
    """Some formats take a table where the others take a path."""
    return as_text(format) in ("iceberg", "bigquery") and "/" not in as_text(given)


def _load(machine: Machine, options: Names) -> Value:
    if "path" in options:
        return read_paths(machine, options["path"])
    return read_by_options(machine, options)


def _writer(call: Call) -> Value:
    machine, writer, name = call.machine, call.receiver, call.name
    frame = writer.state["frame"]
    if name in ("foreachBatch", "foreach"):
        machine.store(writer.state, ("option", "format"), "noop")
        machine.call(call.get(0, "func", "f"), (Unknown("", frame.sources), Unknown("batch")))
        return writer
    if name == "queryName":
        machine.store(writer.state, ("option", "queryname"), call.get(0))
    if name in (*_SAVES, *_ADDS, *_FORMATS, "save", "start", "jdbc"):
        _with_options(call, partial(_save, call, frame))
        return Unknown()
    return _configure(call)


def _save(call: Call, frame: Unknown, options: Names) -> None:
    machine, name = call.machine, call.name
    target = call.receiver.state.get("table") or call.get(0, "name", "tableName", "path")
    if name in _SAVES:
        data.save_table(machine, target, frame, options.get("path"))
    elif name in _ADDS or (target and _is_table(options.get("format"), target)):
        add_to_table(machine, target, frame)
    elif name == "jdbc":
        given = {"url": call.get(0, "url"), "dbtable": call.get(1, "table")}
        write_by_options(machine, given, frame)
    elif (path := options.get("path") if target is None else target) is not None:
        data.write(machine, data.path(machine, path, "write"), frame.sources)
    else:
        write_by_options(machine, options, frame)


def add_to_table(machine: Machine, name: Value, frame: Value) -> None:
    def run() -> None:
        data.write(machine, data.target(machine, data.parts_of(name)), machine.sources(frame))

    data.settled(machine, run)


def _rdd(call: Call) -> Value:
    machine, rdd = call.machine, call.receiver
    if call.name.startswith("saveAs"):
        data.write(machine, data.path(machine, call.get(0, "path"), "write"), rdd.sources)
    sources = machine.sources((rdd, *call.args))
    is_rdd = not call.name.startswith(("toDF", "collect", "count", "take", "first", "is", "get"))
    return Handle("rdd", {}, sources) if is_rdd else Unknown("", sources)


def _context(call: Call) -> Value:
    name = call.name.partition(".")[2]
    if name in ("textFile", "wholeTextFiles", "binaryFiles", "pickleFile", "sequenceFile"):
        return Handle("rdd", {}, read_paths(call.machine, call.get(0, "name", "path")).sources)
    if name == "parallelize":
        return Handle("rdd", {}, call.machine.sources(call.get(0)))
    return unknown_call(call)


def _make_view(call: Call) -> None:
    is_global = "Global" in call.name
    name = data.parts_of(call.get(0, "name"))[-1:]
    data.set_view(call.machine, ("global_temp",) * is_global + name, call.receiver)


def _drop_view(call: Call) -> None:
    name = ("global_temp",) * ("Global" in call.name) + data.parts_of(call.get(0))[-1:]
    data.set_view(call.machine, name, None)


def _use(call: Call) -> None:
    name = data.parts_of(call.get(0, "dbName", "catalogName"))
    data.use(call.machine, name, is_catalog=call.name.endswith("Catalog"))


def _current(call: Call) -> Value:
    sort = "catalog" if call.name.endswith("Catalog") else "schema"
    return call.machine.session["default", sort] or Unknown(sort)


def _mention(call: Call) -> Value:
    name = data.parts_of(call.get(0, "tableName"))
    if name[1:]:
        data.settled(call.machine, partial(data.table, call.machine, name, "use"))
    call.machine.risks += 1
    return Unknown()


def _create_table(call: Call) -> None:
    path = call.get(1, "path")
    frame = Unknown() if path is None else read_paths(call.machine, path)
    data.save_table(call.machine, call.get(0, "tableName"), frame)


def _set(call: Call) -> None:
    call.machine.store(
        call.machine.session, ("setting", as_text(call.get(0, "key"))), call.get(1, "value")
    )


def _get(call: Call) -> Value:
    name, default = as_text(call.get(0, "key")), call.get(1, "default")
    found = call.machine.session.get(("setting", name), as_default(default, name))
    call.machine.risks += found is None
    return Unknown(name, absent=True) if found is None else found


def guess_session(call: Call) -> Value:
    """A session that comes from unknown code is told by its name, or by what it is given."""
    is_sql, given = call.name.endswith("sql"), call.get(0)
    label = getattr(call.receiver, "label", "").lower()
    fits = isinstance(given, str) and (_SQL if is_sql else _TABLE).match(given)
    if fits or "spark" in label or label == "session":
        return sql(call) if is_sql else table(call)
    return unknown_call(call)


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(
        "spark SparkSession SparkSession.* SQLContext spark.newSession".split(),
        lambda _: SPARK,
    ),
    **dict.fromkeys(("SparkContext", "SparkContext.*"), lambda _: External("sc")),
    "sc.*": _context,
    "spark.sql": sql,
    "spark.table": table,
    "spark.conf.set": _set,
    "spark.conf.get": _get,
    **{f"spark.catalog.setCurrent{what}": _use for what in ("Catalog", "Database")},
    **{f"spark.catalog.current{what}": _current for what in ("Catalog", "Database")},
    **{f"spark.catalog.drop{what}View": _drop_view for what in ("Temp", "GlobalTemp")},
    **{f"spark.catalog.create{what}Table": _create_table for what in ("", "External")},
    **{
        f"spark.catalog.{name}": _mention
        for name in "tableExists refreshTable cacheTable listColumns getTable".split()
    },
}
METHODS: dict[str, Model] = {
    **dict.fromkeys(
        "createTempView createOrReplaceTempView registerTempTable createGlobalTempView"
        " createOrReplaceGlobalTempView".split(),
        _make_view,
    ),
    **dict.fromkeys(
        _SAME,
        lambda call: Unknown(
            "", call.machine.sources((call.receiver, *call.args)), call.receiver.relation
        ),
    ),
    "writeTo": lambda call: Handle(
        "writer", {"frame": call.receiver, "table": call.get(0, "table")}
    ),
    "toJSON": lambda call: Handle("rdd", {}, call.receiver.sources),
    **dict.fromkeys(("sql", "table"), guess_session),
}
# The first argument of these is a name, and never None.
NAMING = (table, sql, _reader, _writer)
HANDLES: dict[str, Model] = {"builder": _builder, "reader": _reader, "writer": _writer, "rdd": _rdd}
