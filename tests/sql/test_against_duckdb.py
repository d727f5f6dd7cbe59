"""DuckDB is the judge: change one input column, and whatever changes must have been predicted."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineal.model.assets import Schema
from lineal.sql.columns.estate import Estate
from lineal.sql.scripts import read_script

TABLES = {"t": ("k", "a", "b", "c"), "u": ("k", "a", "d"), "v": ("k", "e", "f")}
ROWS = 9


class Queries:
    """Random queries over whole numbers, whose results do not depend on the order of rows."""

    def __init__(self, random):
        self.random, self.pick, self.count = random, random.choice, 0
        self.relations = dict(TABLES)

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def value(self, columns, depth=1):
        x, y, z = (self.value(columns, depth - 1) if depth else self.pick(columns) for _ in "xyz")
        table, alias = self.pick(list(TABLES)), self.name("s")
        p, q = (f"{alias}.{self.pick(TABLES[table])}" for _ in "pq")
        return self.pick(
            [
                *[self.pick(columns)] * 12,
                f"({x} + {y})",
                f"case when {x} > 2 then {y} else {z} end",
                f"nullif({x}, {y})",
                f"coalesce({x}, {y})",
                f"({{'p': {x}, 'q': {y}}}).{self.pick('pq')}",
                f"list_sum(list_transform([{x}, 1], lambda n: n + {self.pick(columns)}))",
                f"[{x}, {y}][1 + coalesce({z}, 0)::int % 2]",
                *[f"(select max({p}) from {table} {alias} where {q} = {self.pick(columns)})"]
                * (not depth and "." in columns[0]),
            ]
        )

    def condition(self, columns):
        table, alias, column = self.pick(list(TABLES)), self.name("s"), self.pick(columns)
        inner = f"{alias}.{self.pick(TABLES[table])}"
        return self.pick(
            [
                f"{self.value(columns, 0)} > 1",
                f"{column} between 1 and {self.pick(columns)}",
                f"{column} in (select {inner} + 2 from {table} {alias})",
                f"exists (from {table} {alias} where {inner} = {column} + 2)",
            ]
        )

    def source(self, depth):
        alias = self.name("r")
        if depth and self.random.random() < 0.5:
            sql, names = self.query(depth - 1)
            sql = f"({sql})"
        else:
            sql = self.pick(list(self.relations))
            names = self.relations[sql]
        return f"{sql} {alias}", [f"{alias}.{name}" for name in names]

    def inputs(self, depth):
        sql, columns = self.source(depth)
        kind = self.pick(
            ["", "", "join", "left join", "full join", "semi join", "lateral", "unnest"]
        )
        alias, one = self.name("r"), self.pick(columns)
        if kind == "lateral":
            return f"{sql}, lateral (select sum(e) as n from v where f <= {one}) {alias}", [
                *columns,
                f"{alias}.n",
            ]
        if kind == "unnest":
            return f"{sql}, unnest(range(least({one}, 2)::int)) {alias}(n)", [
                *columns,
                f"{alias}.n",
            ]
        if kind:
            other, more = self.source(depth)
            sql = f"{sql} {kind} {other} on {one} = {self.pick(more)}"
            columns = columns if kind == "semi join" else columns + more
        return sql, columns

    def select(self, depth):
        source, columns = self.inputs(depth)
        names = [self.name("c") for _ in range(3)]
        values = [self.value(columns) for _ in names]
        x, y, z = (self.pick(columns) for _ in "xyz")
        tail = self.pick(["", "", f" where {self.condition(columns)}"])
        kind = self.pick(
            ["plain", "plain", "distinct", "group", "window", "qualify", "alias", "top"]
        )
        if kind == "group":
            values = [x, f"sum({y}) filter (where {z} > 1)", self.pick(["count(*)", f"max({z})"])]
            tail += f" group by {self.pick(['1', 'all', names[0], f'rollup ({x})'])}"
            tail += self.pick(["", f" having min({self.pick(columns)}) < 3"])
        elif kind == "window":
            values[1], tail = (
                f"sum({x}) over w",
                f"{tail} window w as (partition by {y} order by {z})",
            )
        elif kind == "qualify":
            tail += f" qualify rank() over (partition by {x} order by {y}) = 1"
        elif kind == "alias":
            values[0], values[2] = f"{x} + 1", f"{names[0]} * {y}"
        elif kind == "top":
            tail += f" order by {x}, 1, 2, 3 limit 4"
        items = ", ".join(f"{value} as {name}" for value, name in zip(values, names, strict=True))
        return f"select {'distinct ' * (kind == 'distinct')}{items} from {source}{tail}", names

    def query(self, depth):
        kind = self.pick(
            ["select"] * 4 + ["set", "with", "star", "using", "pivot", "unpivot", "recursive"]
        )
        if kind == "select" or not depth:
            return self.select(depth)
        (sql, (a, b, c)), name = self.query(depth - 1), self.name("w")
        if kind == "set":
            operation = self.pick(["union", "union all", "except", "intersect", "except all"])
            return f"({sql}) {operation} ({self.query(depth - 1)[0]})", [a, b, c]
        if kind == "with":
            self.relations[name] = names = [self.name("c") for _ in range(3)]
            body, columns = self.select(depth - 1)
            del self.relations[name]
            return f"with {name}({', '.join(names)}) as ({sql}) {body}", columns
        if kind == "star":
            return f"select * exclude ({a}) replace ({b} + {c} as {b}), 1 as {name} from ({sql})", [
                b,
                c,
                name,
            ]
        if kind == "using":
            side = self.pick(["", "left", "right", "full"])
            return f"select k, {b}, e as {name} from ({sql}) q(k) {side} join v using (k)", [
                "k",
                b,
                name,
            ]
        if kind == "pivot":
            return f"from ({sql}) pivot (sum({a}) for {b} in (1 as {name}x, 2 as {name}y))", [
                c,
                f"{name}x",
                f"{name}y",
            ]
        if kind == "unpivot":
            return (
                f"select {c}, {name}, 0 as {name}z from ({sql}) unpivot ({name} for n in ({a}, {b}))",
                [c, name, f"{name}z"],
            )
        return (
            f"with recursive {name}({a}, {b}, {c}, n) as (select *, 0 from ({sql}) union all "
            f"select {b}, {a}, {c}, n + 1 from {name} where n < least({c}, 2)) select {a}, {b}, n as {name}n from {name}",
            [a, b, f"{name}n"],
        )


class Tables:
    def table(self, name):
        names = TABLES.get(name[-1], ())
        return Schema(names, (None,) * len(names), bool(names))

    def file(self, path, script):
        return Schema()


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def fill(database, table, changed=None):
    values = (
        f"(hash(i, '{table}{column}{column == changed}') % 5)::bigint as {column}"
        for column in TABLES[table]
    )
    database.execute(
        f"create or replace table {table} as select {', '.join(values)} from range({ROWS}) r(i)"
    )


def result(database, sql):
    rows = database.execute(sql).fetchall()
    return [sorted(repr(row[place]) for row in rows) for place in range(3)]


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_every_column_that_changes_was_predicted(database, random):
    sql, names = Queries(random).query(2)
    script = read_script(f"create table result as {sql}", "a.sql", "duckdb")
    (links,) = Estate(Tables(), str).resolve([script])[0].links
    assert (script.findings, links.problems, links.doubted) == ([], {}, set()), sql
    for table in TABLES:
        fill(database, table)
    before = result(database, sql)
    for table, columns in TABLES.items():
        for column in columns:
            predicted = {k.target for k in links.links if (k.place, k.column) == ((table,), column)}
            if None in predicted:  # It shapes the rows, so anything may change.
                continue
            fill(database, table, changed=column)
            after = result(database, sql)
            changed = {
                name for name, old, new in zip(names, before, after, strict=True) if old != new
            }
            assert changed <= predicted, f"{table}.{column} in {sql}"
        fill(database, table)
