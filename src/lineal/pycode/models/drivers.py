"""SQL that is sent through SQLAlchemy, or a database's own driver."""

from lineal.pycode.machine import Call, Model
from lineal.pycode.sql.running import run_sql
from lineal.pycode.sql.systems import system_of
from lineal.pycode.trace import ELSEWHERE
from lineal.pycode.values import Handle, Unknown, Value

_DRIVERS = (
    "psycopg psycopg2 pyodbc pymssql pymysql mysql.connector oracledb cx_Oracle redshift_connector"
    " snowflake.connector"
).split()


def system_behind(given: Value) -> str:
    """Of a connection, or of its URL."""
    is_connection = isinstance(given, Handle) and given.kind == "connection"
    return given.state["system"] if is_connection else system_of(given)


def _connection(system: str) -> Handle:
    return Handle("connection", {"system": system})


def _method(call: Call) -> Value:
    """A cursor is taken for its connection."""
    machine, connection = call.machine, call.receiver
    if call.name in ("connect", "begin", "cursor", "raw_connection", "execution_options"):
        return connection
    if call.name in ("execute", "executemany", "exec_driver_sql"):
        text = call.get(0, "operation", "query", "statement", "sql")
        rows = run_sql(machine, text, None, connection.state["system"])
        machine.store(connection.state, "rows", rows)
    return Unknown("", machine.sources(connection.state.get("rows")))


FUNCTIONS: dict[str, Model] = {
    **{f"{name}.connect": lambda _: _connection(ELSEWHERE) for name in _DRIVERS},
    **dict.fromkeys(("sqlalchemy.text", "sqlalchemy.sql.text"), lambda call: call.get(0)),
    "sqlalchemy.create_engine": lambda call: _connection(system_of(call.get(0, "url"))),
    "databricks.sql.connect": lambda _: _connection(""),
    # Its `sql` and `table` are not Spark's.
    "duckdb.connect": lambda _: Handle("duckdb"),
}
HANDLES: dict[str, Model] = {"connection": _method}
