"""Transforms that read and write a database's tables."""

from lineal.model.assets import Asset
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.datasets import table_at, table_name
from lineal.sources.hop.queries import run_sql, sql_of
from lineal.sources.hop.rows import Field, Row
from lineal.sources.hop.rules import Effect, adds, connects, rule, unfollowed
from lineal.sources.hop.transforms.fields import renamed
from lineal.sources.hop.visit import Visit

_TABLE = "table lookup/table tablename target_table"
_SCHEMA = "schema lookup/schema schemaname target_schema"


def table_of(visit: Visit) -> tuple[Asset, Connection]:
    connection, name = visit.connection(), visit.text(_TABLE)
    if visit.is_on("tablename_in_field"):
        name = visit.value_of(visit.text("tablename_field"))
    return table_at(connection, table_name(visit.text(_SCHEMA), name)), connection


def pairs(visit: Visit, each: str, column: str, field: str) -> list[tuple[str, Field]]:
    """Each column, and the field that it is given."""
    named = ((visit.text(column, item), visit.text(field, item)) for item in visit.each(each))
    return [(to or of, visit.field(of or to)) for to, of in named if to or of]


def _take(visit: Visit, result: Row, *, keeping: bool) -> None:
    if not keeping:
        visit.row.fields, visit.row.open = {}, {}
    visit.row.draw_on(result)
    visit.row.open |= result.open
    for one in result.fields.values():
        visit.row.add_beside(one)


def _table_input(visit: Visit) -> None:
    visit.shape(list(visit.row.fields.values()), "parameter")
    sql = sql_of(visit, "sql", visit.text("sql_from_file"))
    _take(visit, run_sql(visit, visit.connection(), sql), keeping=False)


def _database_join(visit: Visit) -> None:
    visit.shape(visit.fields("parameter/field/name"), "parameter")
    _take(visit, run_sql(visit, visit.connection(), visit.text("sql")), keeping=True)


def _sql_in_field(visit: Visit) -> None:
    sql = visit.value_of(visit.text("sql_field sql_fieldname"))
    _take(visit, run_sql(visit, visit.connection(), sql), keeping=True)


def _execute(visit: Visit) -> None:
    run_sql(visit, visit.connection(), visit.text("sql"))


def _loads(each: str, column: str, field: str, *, only_if: str = "") -> Effect:
    def effect(visit: Visit) -> None:
        table, connection = table_of(visit)
        is_listed = not only_if or visit.is_on(only_if) or not visit.each(only_if)
        listed = pairs(visit, each, column, field) if is_listed else []
        visit.write(table, listed or None, connection)

    return effect


def _by_key(visit: Visit) -> None:
    """Its keys choose rows of its own table, and decide nothing of the rows that it hands on."""
    table, connection = table_of(visit)
    columns, shapers = pairs(visit, "lookup/value", "name", "rename"), visit.row.shapers
    visit.shape(visit.fields("lookup/key/name lookup/key/name2 operation_order_field"), "key")
    visit.write(table, columns, connection)
    visit.row.shapers = shapers


def _match(visit: Visit, table: str, keys: list[tuple[str, Field]]) -> None:
    theirs = [visit.column(table, column) for column, _ in keys]
    visit.shape([*(one for _, one in keys), *theirs], "look up")


def _fetch(visit: Visit, table: str, column: str, name: str) -> None:
    if column:
        visit.row.add_beside(renamed(visit, visit.column(table, column), name))


def _lookup(visit: Visit) -> None:
    table = visit.read(*table_of(visit))
    _match(visit, table, pairs(visit, "lookup/key", "field", "name"))
    for item in visit.each("lookup/value"):
        _fetch(visit, table, visit.text("name", item), visit.text("rename", item))


def _dimension(*, is_combination: bool) -> Effect:
    def effect(visit: Visit) -> None:
        asset, connection = table_of(visit)
        keys = pairs(visit, "fields/key", "lookup", "name")
        is_written = is_combination or visit.is_on("update")
        if is_written:
            values = pairs(visit, "fields/field", "lookup", "name")
            dates = (
                pairs(visit, "fields/date", "from", "name")
                if visit.text("fields/date/name")
                else []
            )
            visit.write(asset, [*keys, *values, *dates], connection)
        table = visit.read(asset, connection)
        _match(visit, table, keys)
        if is_combination and visit.is_on("replace"):
            for _, one in keys:
                visit.row.fields.pop(one.name.lower(), None)
        _fetch(visit, table, visit.text("fields/return/name"), visit.text("fields/return/rename"))
        for item in () if is_written else visit.each("fields/field"):
            _fetch(visit, table, visit.text("lookup", item), visit.text("name", item))

    return effect


_COUNTS = adds("insert_field update_field delete_field read_field")
_LOADERS = (
    "PGBulkLoader MySqlBulkLoader OraBulkLoader MonetDBBulkLoader VerticaBulkLoader "
    "CrateDBBulkLoader RedshiftBulkLoader MsSqlServerBulkLoader SnowflakeBulkLoader "
    "SnowflakeBulkLoaderPlugin GPBulkLoader GPLoad InfobrightOutput VectorWiseBulkLoader "
    "TeraFast TeraFastPlugin LucidDBStreamingLoader"
)

RULES = {
    "TableInput": rule("runs a query", _table_input),
    "DBJoin": rule("runs a query for each row", _database_join),
    "DynamicSqlRow ExecSqlRow": rule("runs SQL from a field", _sql_in_field, _COUNTS),
    "ExecSql": rule("runs SQL", _execute, _COUNTS),
    "DBLookup": rule("looks up values in a table", _lookup),
    "DimensionLookup": rule("looks up or updates a dimension", _dimension(is_combination=False)),
    "CombinationLookup": rule("looks up or adds a combination", _dimension(is_combination=True)),
    "TableOutput": rule(
        "inserts rows",
        _loads("fields/field", "column_name", "stream_name", only_if="specify_fields"),
        adds("return_field"),
    ),
    _LOADERS: rule(
        "loads a table in bulk",
        _loads(
            "mapping fields/field",
            # These two tags mean the reverse of what they say.
            "column_name table_field stream_name",
            "stream_field field_name stream_name",
            only_if="specify_fields",
        ),
    ),
    "InsertUpdate SynchronizeAfterMerge": rule("inserts or updates rows", _by_key),
    "Update": rule("updates rows", _by_key, adds("ignore_flag_field")),
    "Delete": rule("deletes rows", _by_key),
    "DBProc": rule("calls a procedure", connects(), unfollowed("calls a stored procedure")),
    "TableCompare": rule(
        "compares tables",
        connects(paths="reference_connection"),
        connects(paths="compare_connection"),
        unfollowed("compares tables that its rows name"),
    ),
}
