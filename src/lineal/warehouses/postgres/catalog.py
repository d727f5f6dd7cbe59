"""Read from PostgreSQL's catalog what a table has: all that would go if it were dropped.

Definitions are read with an empty search path, so that every name in them is qualified.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lineal.model.assets import Column
from lineal.model.backups import Shape
from lineal.model.names import Name
from lineal.warehouses.postgres.session import Session
from lineal.warehouses.tables import literal, quoted

KINDS = {"r": "table", "p": "table", "v": "view", "m": "materialized view", "f": "foreign table"}
INHERITED = "other tables inherit from it"

_INDEX = re.compile(r'CREATE (UNIQUE )?INDEX (?:"(?:[^"]|"")+"|\S+) ON (?:ONLY )?(.*)', re.S)
_COLUMNS = """
select attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated,
    pg_get_expr(adbin, adrelid), pg_get_serial_sequence(attrelid::regclass::text, attname),
    case when attcollation <> typcollation then attcollation::regcollation::text end
from pg_attribute join pg_type on pg_type.oid = atttypid
left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
where attrelid = {oid} and attnum > 0 and not attisdropped order by attnum
"""
_ENUMS = """
select distinct typnamespace::regnamespace::text,
    format('create type %s as enum (%s)', t.oid::regtype,
    (select string_agg(quote_literal(enumlabel), ', ' order by enumsortorder)
     from pg_enum where enumtypid = t.oid))
from pg_attribute join pg_type t on atttypid in (t.oid, t.typarray)
where attrelid = {oid} and typtype = 'e' order by 2
"""
_SEQUENCE = """
select format('as %s increment %s minvalue %s maxvalue %s', seqtypid::regtype, seqincrement, seqmin,
    seqmax), seqincrement > 0, case when has_sequence_privilege(seqrelid, 'select, usage')
    then pg_sequence_last_value(seqrelid) end
from pg_sequence where seqrelid = {name}::regclass
"""
_PARTITIONS = """
select format('create table %s partition of %s %s%s', relid, parentrelid,
    pg_get_expr(relpartbound, relid), ' partition by ' || pg_get_partkeydef(relid))
from pg_partition_tree({oid}) join pg_class on oid = relid where level > 0 order by level, 1
"""
# Each row is an order, a key, and a statement. The key says what it does, whatever it is called.
_FIXTURES = """
with t as (select *, oid::regclass::text as name from pg_class where oid = {oid}),
grants as (
    select '' as columns, (aclexplode(relacl)).* from t union all
    select format(' (%I)', attname), (aclexplode(attacl)).* from pg_attribute
    where attrelid = {oid} and not attisdropped),
described as (
    select format('comment on %s is %L', case objsubid when 0 then {kind} || ' ' || name
        else format('column %s.%I', name, attname) end, description) as sql, attname
    from t join pg_description on (objoid, classoid) = (t.oid, 'pg_class'::regclass)
    left join pg_attribute on (attrelid, attnum) = (t.oid, objsubid))
select case contype when 'f' then 3 else 1 end,
    case contype when 'f' then 'foreign key ' else 'constraint ' end
        || replace(pg_get_constraintdef(k.oid), ' NOT VALID', ''),
    format('alter table %s add constraint %I %s', name, conname, pg_get_constraintdef(k.oid))
from t join pg_constraint k on conrelid = t.oid
where contype in ('p', 'u', 'x', 'c', 'f') and conislocal
union all select 2, 'index', pg_get_indexdef(indexrelid) from pg_index
where indrelid = {oid} and indisvalid
    and indexrelid not in (
        select conindid from pg_constraint where conrelid = {oid} and contype <> 'f')
union all select 4, 'trigger ' || tgname, pg_get_triggerdef(g.oid)
    || case tgenabled when 'D' then format('; alter table %s disable trigger %I', name, tgname)
        else '' end
from t join pg_trigger g on tgrelid = t.oid where not tgisinternal
union all select 5, 'row security', format('alter table %s enable row level security%s', name,
    case when relforcerowsecurity then ', force row level security' end) from t where relrowsecurity
union all select 5, 'policy ' || policyname, format('create policy %I on %s as %s for %s to %s%s%s',
    policyname, name, permissive, cmd,
    (select string_agg(quote_ident(r), ', ') from unnest(roles) r),
    ' using (' || qual || ')', ' with check (' || with_check || ')')
from t join pg_policies
    on (quote_ident(schemaname), tablename) = (relnamespace::regnamespace::text, relname)
union all select 0, 'not null ' || attname,
    format('alter table %s alter %I set not null', name, attname)
from t join pg_attribute on attrelid = t.oid where attnotnull and attnum > 0 and not attisdropped
union all select 0, 'default ' || attname,
    format('alter table %s alter %I set default %s', name, attname, pg_get_expr(adbin, adrelid))
from t join pg_attrdef on adrelid = t.oid
join pg_attribute on (attrelid, attnum) = (adrelid, adnum)
where attgenerated = '' and pg_get_expr(adbin, adrelid) not like 'nextval(%'
union all select 5, 'inherits ' || inhparent::regclass::text,
    format('alter table %s inherit %s', name, inhparent::regclass)
from t join pg_inherits on inhrelid = t.oid where not relispartition
union all select 5, 'replica identity', format('alter table %s replica identity full', name)
from t where relreplident = 'f'
union all select 5, 'publication ' || pubname,
    format('alter publication %I add table %s', pubname, name)
from t join pg_publication_rel on prrelid = t.oid join pg_publication p on p.oid = prpubid
union all select 6, 'grant', format('grant %s%s on %s to %s%s', privilege_type, columns, name,
    case grantee when 0 then 'public' else grantee::regrole::text end,
    case when is_grantable then ' with grant option' end) from t, grants where grantee <> relowner
union all select 7, 'comment ' || coalesce(attname, ''), sql from described
union all select 8, 'owner ' || relowner::regrole::text,
    format('alter table %s owner to %s', name, relowner::regrole) from t
order by 1, 2, 3
"""
_VIEWS = """
with recursive above (oid, depth) as (
    select oid, 0 from unnest(array[{oids}]::oid[]) as oid
    union
    select ev_class, depth + 1 from above
    join pg_depend
        on (refclassid, classid) = ('pg_class'::regclass, 'pg_rewrite'::regclass)
        and refobjid = above.oid
    join pg_rewrite on pg_rewrite.oid = objid where ev_class <> above.oid and depth < 500)
select c.oid, nspname, relname, relkind, array(
    select distinct refobjid from pg_rewrite r
    join pg_depend on (classid, objid) = ('pg_rewrite'::regclass, r.oid)
    where ev_class = c.oid and refclassid = 'pg_class'::regclass and refobjid <> c.oid)
from above join pg_class c using (oid) join pg_namespace n on n.oid = relnamespace
where depth > 0 and relkind in ('v', 'm') group by c.oid, nspname order by max(depth), 2, 3
"""


@dataclass(frozen=True, slots=True)
class Relation:
    oid: int
    name: Name
    kind: str


def find(session: Session, table: Name) -> Relation | None:
    """A name in a script is in any case, and a name from dbt is exact. The exact one wins."""
    name, schema = literal(table[-1]), literal(table[-2]) if table[1:] else ""
    place = f"lower(nspname) = lower({schema})" if schema else "pg_table_is_visible(c.oid)"
    rows = session.query(
        "select c.oid, nspname, relname, relkind from pg_class c join pg_namespace n on n.oid = "
        f"relnamespace where relkind in ('r', 'p', 'v', 'm', 'f') and {place} and "
        f"lower(relname) = lower({name}) "
        f"order by relname <> {name}, nspname <> {schema or 'nspname'}, relname <> lower({name})"
    )
    return Relation(rows[0][0], tuple(rows[0][1:3]), KINDS[rows[0][3]]) if rows else None


def fixtures(session: Session, relation: Relation) -> dict[str, str]:
    found = {}
    with session.settings(search_path=""):
        rows = session.query(_FIXTURES.format(oid=relation.oid, kind=literal(relation.kind)))
    for _, key, sql in rows:
        if key == "index" and (parts := _INDEX.fullmatch(sql)):
            key, sql = (
                f"{parts[1] or ''}index {parts[2]}".lower(),
                sql.replace(" ON ONLY ", " ON ", 1),
            )
        found[sql if key == "grant" else key] = sql
    return found


def shape_of(session: Session, relation: Relation) -> Shape:
    name, oid, after = quoted(*relation.name), relation.oid, fixtures(session, relation)
    with session.settings(search_path=""):
        rows = session.query(_COLUMNS.format(oid=oid))
        columns = tuple(Column(*row[:2]) for row in rows)
        ((options, view, key),) = session.query(
            "select array_to_string(reloptions, ', '), pg_get_viewdef(oid), "
            f"pg_get_partkeydef(oid) from pg_class where oid = {oid}"
        )
        options = f" with ({options})" if options else ""
        if view:
            create = f"create {relation.kind} {name}{options} as {view.strip().rstrip(';')}"
            return Shape(columns, create, relation.kind, after=after)
        before = [
            statement
            for schema, create in session.query(_ENUMS.format(oid=oid))
            for statement in (f"create schema {schema}", create)
        ]
        for column, _, _, identity, _, default, owned in (row[:7] for row in rows):
            used = re.fullmatch(r"nextval\('((?:[^']|'')+)'::regclass\)", default or "")
            if sequence := owned or (used and used[1].replace("''", "'")):
                first, *rest = _sequence(session, name, column, sequence, bool(owned))
                before += [] if identity else [first]
                after[f"sequence {column}"] = "; ".join(rest[bool(identity) :]) or "select 1"
        body = ", ".join(_definition(*row) for row in rows)
        create = f"create table {name} ({body}){f' partition by {key}' if key else ''}{options}"
        partitions = [sql for (sql,) in session.query(_PARTITIONS.format(oid=oid))]
        referred = session.query(
            "select distinct nspname, relname from pg_constraint join pg_class c on c.oid = "
            "confrelid join pg_namespace n on n.oid = relnamespace where conrelid = "
            f"{oid} and confrelid <> {oid} order by 1, 2"
        )
    return Shape(
        columns,
        create,
        before=tuple(before),
        parts=tuple(partitions),
        referrers=tuple(
            adding(*key) for key in foreign_keys_to(session, [oid]) if key[0].oid != oid
        ),
        caveat=f"{INHERITED}, and its copy holds their rows as its own" * has_heirs(session, oid),
        after=after,
        generated=tuple(row[0] for row in rows if row[4]),
        references=tuple(map(tuple, referred)),
    )


def views_over(session: Session, oids: list[int]) -> list[tuple[Relation, list[int]]]:
    """The views that depend on these, each after those that it reads, and with their oids."""
    rows = session.query(_VIEWS.format(oids=", ".join(map(str, oids))))
    return [
        (Relation(oid, (schema, name), KINDS[kind]), reads)
        for oid, schema, name, kind, reads in rows
    ]


def foreign_keys_to(session: Session, oids: list[int]) -> list[tuple[Relation, str, str]]:
    """Those of other tables: the table, the key's name, and its definition."""
    listed = f"(array[{', '.join(map(str, oids))}]::oid[])"
    with session.settings(search_path=""):
        rows = session.query(
            "select conrelid, nspname, relname, conname, pg_get_constraintdef(k.oid) from "
            "pg_constraint k join pg_class c on c.oid = conrelid join pg_namespace n on n.oid = "
            f"relnamespace where confrelid = any {listed} and conparentid = 0 order by 2, 3, 4"
        )
    return [
        (Relation(oid, (schema, name), "table"), key, sql) for oid, schema, name, key, sql in rows
    ]


def adding(table: Relation, name: str, definition: str) -> str:
    return f"alter table {quoted(*table.name)} add constraint {quoted(name)} {definition}"


def has_heirs(session: Session, oid: int) -> bool:
    """Partitions are none."""
    heirs = "select 1 from pg_inherits join pg_class on oid = inhrelid where not relispartition"
    return bool(session.query(f"{heirs} and inhparent = {oid} limit 1"))


def _definition(
    name: str,
    type: str,
    not_null: bool,
    identity: str,
    generated: str,
    default: str,
    _: str,
    collation: str,
) -> str:
    words = [quoted(name), type, f"collate {collation}" if collation else ""]
    if identity:
        words.append(f"generated {'always' if identity == 'a' else 'by default'} as identity")
    elif generated:
        words.append(f"generated always as ({default}){' stored' * (generated == 's')}")
    elif default:
        words.append(f"default {default}")
    return " ".join(filter(None, [*words, "not null" * not_null]))


def _sequence(session: Session, table: str, column: str, name: str, owned: bool) -> Iterator[str]:
    """What makes it, gives it to its column, and keeps it from giving a number twice."""
    ((options, rises, last),) = session.query(_SEQUENCE.format(name=literal(name)))
    yield f"create sequence {name} {options}"
    if owned:
        yield f"alter sequence {name} owned by {table}.{quoted(column)}"
    if last is not None:
        serial = f"pg_get_serial_sequence({literal(table)}, {literal(column)})"
        own = f"{serial if owned else literal(name)}::regclass"
        furthest = f"{'greatest' if rises else 'least'}({last}, pg_sequence_last_value({own}))"
        yield f"select setval({own}, {furthest})"
