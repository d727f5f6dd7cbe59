"""pandas, pandas on Spark, Polars, Arrow, and feature tables."""

from lineal.pycode import data
from lineal.pycode.machine import Call, Model
from lineal.pycode.models import spark
from lineal.pycode.models.callbacks import unknown_call
from lineal.pycode.models.drivers import system_behind
from lineal.pycode.sql.running import read_database
from lineal.pycode.values import Handle, Unknown, Value

_PANDAS = "csv parquet json excel feather orc pickle xml hdf stata".split()
_POLARS = "csv parquet json ndjson excel ipc avro delta iceberg".split()
_PATHS = (
    "path filepath_or_buffer path_or_buf path_or_buffer io excel_writer source file target".split()
)
_CONNECTIONS = ("con", "connection", "uri")


def _read(call: Call) -> Value:
    is_local = not call.name.startswith("pyspark")
    return spark.read_paths(call.machine, call.get(0, *_PATHS), local=is_local)


def _read_database(call: Call) -> Value:
    source, schema = call.get(0, "sql", "query", "table_name"), call.kwargs.get("schema")
    source = f"{schema}.{source}" if isinstance(schema, str) and isinstance(source, str) else source
    return read_database(call.machine, system_behind(call.get(1, *_CONNECTIONS)), source)


def _write(call: Call) -> Value:
    """Given no path, most of these return text."""
    machine, target = call.machine, call.get(0, *_PATHS)
    if isinstance(target, Handle):
        target = target.state.get("path")
    if target is None or isinstance(target, (dict, list)):
        return unknown_call(call)
    place = data.path(machine, target, "write", local=call.name not in ("to_delta", "to_spark_io"))
    return data.write(machine, place, call.receiver.sources)


def _write_database(call: Call) -> None:
    machine, name = call.machine, data.parts_of(call.get(0, "name", "table_name"))
    if (schema := call.kwargs.get("schema")) is not None:
        name = *data.parts_of(schema), *name
    system = system_behind(call.get(1, *_CONNECTIONS))
    data.write(machine, data.table(machine, name, "write", system), call.receiver.sources)


def _in_place(call: Call) -> Value:
    frame, result = call.receiver, unknown_call(call)
    frame.sources, frame.relation = call.machine.sources(result), ()
    return Unknown("", frame.sources)


def _write_given(call: Call) -> None:
    """It is given both the frame and the path."""
    place = int(call.name.startswith("pyarrow"))
    target = call.get(place, "where", "root_path", "table_or_uri")
    sources = call.machine.sources(call.get(1 - place, "table", "data"))
    data.write(call.machine, data.path(call.machine, target, "write", local=True), sources)


def _store(call: Call) -> Value:
    """As the client of a feature store does."""
    name, frame = call.kwargs.get("name"), call.kwargs.get("df")
    if name is None or frame is None:
        return unknown_call(call)
    return data.save_table(call.machine, name, frame)


def _stored(call: Call) -> Value:
    return spark.table(call) if "name" in call.kwargs else unknown_call(call)


FUNCTIONS: dict[str, Model] = {
    **{f"pandas.read_{name}": _read for name in (*_PANDAS, "table", "fwf", "sas")},
    **{f"pyspark.pandas.read_{name}": _read for name in (*_PANDAS, "delta", "spark_io")},
    **{f"polars.{verb}_{name}": _read for verb in ("read", "scan") for name in _POLARS},
    **{
        f"{library}.read_sql{more}": _read_database
        for library in ("pandas", "pyspark.pandas")
        for more in ("", "_query", "_table")
    },
    **dict.fromkeys(("polars.read_database", "polars.read_database_uri"), _read_database),
    **dict.fromkeys(("pyarrow.parquet.read_table", "pyarrow.csv.read_csv"), _read),
    **{f"pyarrow.parquet.write_{name}": _write_given for name in ("table", "to_dataset")},
    "deltalake.write_deltalake": _write_given,
    "pandas.ExcelWriter": lambda call: Handle("file", {"path": call.get(0, "path")}),
    "pyspark.pandas.read_table": spark.table,
    "pyspark.pandas.sql": spark.sql,
}
METHODS: dict[str, Model] = {
    **{f"to_{name}": _write for name in (*_PANDAS, "delta", "spark_io")},
    **{f"{verb}_{name}": _write for verb in ("write", "sink") for name in _POLARS},
    **dict.fromkeys(("to_sql", "write_database"), _write_database),
    **dict.fromkeys(("insert", "update", "append", "extend"), _in_place),
    **dict.fromkeys(("write_table", "create_table"), _store),
    "read_table": _stored,
    "to_table": lambda call: data.save_table(call.machine, call.get(0, "name"), call.receiver),
}
