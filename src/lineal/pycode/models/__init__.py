"""What Lineal knows of libraries, and what it assumes of the rest.

Whatever an unknown function returns holds the rows of all that it was given. That one rule follows
DataFrames through every transformation, so only reads, writes and names need a model.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from lineal.pycode.machine import Call, Machine, Model
from lineal.pycode.models import (
    arguments,
    builtins,
    callbacks,
    containers,
    dbutils,
    delta,
    drivers,
    files,
    frames,
    patterns,
    pipelines,
    records,
    spark,
)
from lineal.pycode.strings import string_method
from lineal.pycode.values import (
    MISSING,
    NONE,
    Class,
    External,
    Function,
    Handle,
    Instance,
    Method,
    Names,
    Partial,
    Unknown,
    Value,
)

# A file of the same name is not taken for one of these.
LIBRARIES = frozenset("pyspark delta dlt pandas polars numpy databricks yaml".split())
_PARTS = (
    arguments,
    builtins,
    callbacks,
    dbutils,
    delta,
    drivers,
    files,
    frames,
    patterns,
    pipelines,
    records,
    spark,
)
_FUNCTIONS: dict[str, Model] = {key: one for part in _PARTS for key, one in part.FUNCTIONS.items()}
# For each kind of Handle.
_HANDLES: dict[str, Model] = {
    key: one for part in _PARTS for key, one in getattr(part, "HANDLES", {}).items()
}
_OF_UNKNOWN: dict[str, Model] = callbacks.METHODS | delta.METHODS | frames.METHODS | spark.METHODS
_METHODS: dict[type, Model] = {
    list: containers.list_method,
    tuple: containers.list_method,
    dict: containers.dict_method,
    PurePosixPath: files.path_method,
}
# Whatever is called so, and is not known to be something else, is this.
_BY_NAME = {
    **dict.fromkeys(
        "spark _spark spark_session sparkSession sqlContext sql_context hiveContext".split(),
        "spark",
    ),
    **dict.fromkeys(("dbutils", "_dbutils", "mssparkutils", "notebookutils"), "dbutils"),
    **dict.fromkeys(("SparkSession", "DatabricksSession"), "SparkSession"),
    **{name: name for name in ("DeltaTable", "DBUtils", "SparkContext", "SQLContext")},
    "sparkContext": "sc",
}
_GLOBALS = {
    **{name: name for name in (*_FUNCTIONS, "sc", "dlt", "super") if "." not in name},
    **{name: name for name in "property staticmethod classmethod bytes float object".split()},
    **{name: f"spark.{name}" for name in ("sql", "table")},
    "getArgument": "dbutils.widgets.getArgument",
}
_ALIASES = {
    "pyspark.pipelines": "dlt",
    "databricks.koalas": "pyspark.pandas",
    "posixpath": "os.path",
    "dbutils.notebook.entry_point": "",
}
# These tell of a DataFrame, and hold none of its rows.
_OF_SHAPE = frozenset({"columns", "schema", "dtypes"})
_MODES = {"cached_property": "property"} | {
    name: name for name in ("property", "staticmethod", "classmethod", "contextmanager")
}


def unbound(name: str, found: Value) -> Value:
    """`found` is MISSING, or an Unknown."""
    known = _BY_NAME.get(name) or (found is MISSING and _GLOBALS.get(name))
    return External(known) if known else Unknown(name) if found is MISSING else found


def foreign_attribute(machine: Machine, value: Value, name: str, found: Value) -> Value:
    """`found` is MISSING, or an Unknown."""
    kind = type(value)
    if name in _BY_NAME:
        if kind is Unknown and value.sources and name == "spark":
            return value  # What pandas on Spark keeps its other writers under.
        return External(_BY_NAME[name])
    if found is not MISSING:
        return found
    if (kind is External or kind is Unknown) and (handle := spark.attribute(value, name)):
        return handle
    if kind is External:
        whole = f"{value.name}.{name}"
        known = arguments.value(machine, whole)
        return External(_ALIASES.get(whole, whole)) if known is MISSING else known
    if kind is PurePosixPath and name in files.PARTS:
        return getattr(value, name)
    if kind is Unknown:
        if name in _OF_UNKNOWN:
            return Method(value, name)
        if added := machine.shared.get(("method", name)):
            return Partial(added, (value,))
        return Unknown(name, NONE if name in _OF_SHAPE else value.sources)
    if kind in _METHODS or kind is Handle or kind is Function or isinstance(value, str):
        return Method(value, name)
    if kind is Instance and name in containers.OF_RECORDS:
        return Method(value, name)
    if kind is Instance and name == "start" and value.of.foreign & {"Thread", "Process"}:
        return machine.attribute(value, "run")
    if kind is Class and name == "__subclasses__":
        return Partial(External("list"), (value.children,))
    return Unknown(name, machine.sources(value))


def foreign_call(machine: Machine, function: Value, args: Sequence[Value], kwargs: Names) -> Value:
    model, name, receiver = _model(function)
    if model is None:
        machine.risks += 1
        return callbacks.unknown_call(Call(machine, name, args, kwargs, function))
    if model is containers.list_method and name in containers.KEEPING:
        return model(Call(machine, name, args, kwargs, receiver))
    is_open = machine.is_doubted(kwargs), machine.is_doubted(args)
    if args and model in spark.NAMING:
        args = machine.given(args[0]), *args[1:]

    def run(*values: Value) -> Value:
        named, listed = dict(zip(kwargs, values[len(args) :], strict=True)), values[: len(args)]
        for given, is_doubted in zip((named, listed), is_open, strict=True):
            if is_doubted:
                machine.doubt(given)
        return model(Call(machine, name, listed, named, receiver))

    return machine.spread((*args, *kwargs.values()), run)


def _model(function: Value) -> tuple[Model | None, str, Value]:
    if type(function) is External:
        name = function.name
        model = _FUNCTIONS.get(name) or _FUNCTIONS.get(f"{name.rpartition('.')[0]}.*")
        if model is None and name.endswith((".sql", ".table")) and not name.startswith("duckdb"):
            model = spark.guess_session
        return model, name, None
    if type(function) is Handle and function.kind in pipelines.DECORATORS:
        return pipelines.declare, function.kind, function
    if type(function) is not Method:
        return None, "", None
    receiver, name = function.receiver, function.name
    if isinstance(receiver, str):
        return string_method, name, receiver
    if type(receiver) is Unknown:
        return _OF_UNKNOWN[name], name, receiver
    if type(receiver) is Instance:
        return containers.record_method, name, receiver
    model = _HANDLES.get(receiver.kind) if type(receiver) is Handle else None
    return model or _METHODS.get(type(receiver)), name, receiver


def decorate(machine: Machine, decorator: Value, value: Value) -> Value:
    """An unknown decorator is taken to leave a function as it is."""
    mode = _MODES.get(decorator.name.rpartition(".")[2]) if type(decorator) is External else None
    if mode and type(value) is Function:
        return replace(value, mode=mode)
    if type(decorator) is Method and type(decorator.receiver) is Function:
        if decorator.name == "register" and type(value) is Function:
            decorator.receiver.variants.append(value)
        elif decorator.name == "setter" and type(value) is Function:
            decorator.receiver.setter = value
        return decorator.receiver
    if type(decorator) is Handle and decorator.kind == "option":
        return arguments.with_option(machine, decorator, value)
    result = machine.call(decorator, (value,))
    return result if isinstance(result, (Function, Partial, Class, Instance)) else value
