"""Read a PostgreSQL database's catalog, in two queries."""

from contextlib import closing

from lineal.clients.postgres import IS_THE_USERS
from lineal.model.assets import Column
from lineal.model.errors import InputError
from lineal.sources.database.catalog import Catalog, ForeignKey, Relation
from lineal.sources.database.places import Place
from lineal.sources.database.urls import DatabaseUrl
from lineal.warehouses.postgres.database import Postgres

# With no search path, every name in a view's query is qualified.
_SETTINGS = "set search_path = ''", "set lock_timeout = '10s'", "set jit = off"
_SCHEMAS = f"select nspname from pg_namespace n where {IS_THE_USERS}"
_NAME = """(select json_build_array(nspname, relname)
        from pg_class r join pg_namespace s on s.oid = r.relnamespace where r.oid = {})"""
_KEY = """(select json_agg(attname order by place)
        from unnest(k.{}) with ordinality u (number, place)
        join pg_attribute on (attrelid, attnum) = (k.{}, number))"""
_RELATIONS = f"""
select n.nspname, c.relname, c.relkind, obj_description(c.oid, 'pg_class'),
    case when c.relkind in ('v', 'm') then pg_get_viewdef(c.oid) end,
    (select json_agg(json_build_array(attname, format_type(atttypid, atttypmod),
        col_description(c.oid, attnum)) order by attnum)
     from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped),
    (select json_agg(json_build_array({_KEY.format("conkey", "conrelid")},
        {_NAME.format("k.confrelid")}, {_KEY.format("confkey", "confrelid")}) order by conname)
     from pg_constraint k where conrelid = c.oid and contype = 'f' and conparentid = 0),
    (select json_agg({_NAME.format("needed")} order by needed) from (
        select distinct refobjid as needed from pg_rewrite w join pg_depend d on d.objid = w.oid
        where ev_class = c.oid and ev_type = '1' and classid = 'pg_rewrite'::regclass
            and refclassid = 'pg_class'::regclass and refobjid <> c.oid
            and (select relkind from pg_class where oid = refobjid) in ('r', 'p', 'v', 'm', 'f')
    ) x),
    (select json_agg({_NAME.format("relid")}) from pg_partition_tree(c.oid)
     where c.relkind = 'p' and level > 0)
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition and {IS_THE_USERS}
    and not exists (select from pg_depend
        where (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))
"""


def read_server(url: DatabaseUrl) -> Catalog:
    server = _server(url)
    with closing(server.connect(read_only=True)) as session:
        schemas, rows = session.query(*_SETTINGS, _SCHEMAS), session.query(_RELATIONS)
    host, database = server.namespace.partition("://")[2].rpartition(":")[0], server.catalog
    # A socket's folder is no host, and nor is a list of them.
    place = Place(server.namespace, "" if "/" in host or "," in host else host, database)
    relations = [
        Relation(
            (database, schema, name),
            is_view=kind in "vm",
            columns=[Column(column, type) for column, type, _ in columns or ()],
            comment=comment or "",
            comments={column: text for column, _, text in columns or () if text},
            keys=[ForeignKey((*own,), (database, *to), (*its,)) for own, to, its in keys or ()],
            sql=sql or "",
            needs=[(database, *one) for one in needs or ()],
            partitions=[(database, *one) for one in partitions or ()],
            tags=("materialized",) if kind == "m" else (),
        )
        for schema, name, kind, comment, sql, columns, keys, needs, partitions in rows
    ]
    return Catalog(place, [(database, name) for (name,) in schemas], relations)


def _server(url: DatabaseUrl) -> Postgres:
    try:
        return Postgres.at(url.whole)
    except InputError as error:  # Its words are about lineal.toml.
        raise InputError(f"{url.public} names no database.", error.hint) from None
