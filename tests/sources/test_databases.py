import sqlite3
from contextlib import closing

import psycopg
import pytest
from lineage import event, take
from projects import WAREHOUSE
from servers import PASSWORD, free_port

from lineal.sources.database import DatabaseSource
from lineal.warehouses.postgres.session import Session

SHOP = """
create table customers (id integer primary key, name text, country text);
create table orders (id integer, customer_id integer references customers (id), amount integer);
create view spending (who, total) as select name, sum(amount) from orders
    join customers on customers.id = customer_id where country = 'NL' group by name;
create view everything as select * from spending;
"""


def run(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(sql)


@pytest.fixture
def server(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def database(request, folder):
    """A URL of the shop, and what its tables' names start with."""
    if request.param == "postgres":
        run(url := request.getfixturevalue("server"), SHOP)
        return url, f"{url.rpartition('/')[2]}.public"
    if request.param == "duckdb":
        folder.sql(SHOP)
        return "duckdb:///shop.duckdb", "shop.main"
    with closing(sqlite3.connect(folder.root / "shop.sqlite")) as connection:
        connection.executescript(SHOP)
    return "sqlite:///shop.sqlite", "shop.main"


def reached(folder, start):
    return {one.asset.name: one for one in folder.workspace.impact(start).assets}


def test_views_are_traced_by_column_and_nothing_is_written(folder, database):
    url, at = database
    before = folder.files()
    report = folder.workspace.scan(url)
    assert (report.sources[0].summary, report.findings) == ("2 tables, 2 views", ())
    assert folder.feeds() == {
        (f"{at}.orders", f"{at}.spending"),
        (f"{at}.customers", f"{at}.spending"),
        (f"{at}.spending", f"{at}.everything"),
    }
    direct, indirect = folder.column_lineage()
    assert direct[f"{at}.spending.total"] == {f"{at}.orders.amount"}
    assert direct[f"{at}.everything.who"] == {f"{at}.spending.who"}
    assert f"{at}.customers.country" in indirect[f"{at}.spending"]
    assert indirect[f"{at}.orders.customer_id"] == {f"{at}.customers.id"}
    (orders,) = folder.workspace.ls("orders")
    assert [(c.name, c.type.lower()) for c in orders.columns][2] == ("amount", "integer")
    assert set(reached(folder, at.partition(".")[0])) == {
        at,
        *(f"{at}.{name}" for name in ("customers", "orders", "spending", "everything")),
    }
    assert f"{at}.orders" in reached(folder, "customers")
    assert f"{at}.orders" not in reached(folder, "customers.name")
    assert folder.files() == before


def test_postgres_gives_comments_materialized_views_and_its_host(folder, server):
    run(
        server,
        """create schema "Raw Data"; create schema idle;
        create table "Raw Data".events (day date, "Who" text) partition by range (day);
        create table "Raw Data".events_1 partition of "Raw Data".events default;
        comment on table "Raw Data".events is 'Clicks';
        comment on column "Raw Data".events."Who" is 'An address';
        create materialized view people as select distinct "Who" as who from "Raw Data".events""",
    )
    folder.workspace.scan(server)
    name = server.rpartition("/")[2]
    found = {one: it.asset for one, it in reached(folder, "127.0.0.1").items()}
    assert {one.removeprefix(name): asset.kind for one, asset in found.items()} == {
        "": "database",
        ".Raw Data": "schema",
        ".idle": "schema",
        ".public": "schema",
        ".Raw Data.events": "table",
        ".public.people": "view",
    }
    assert found[f"{name}.Raw Data.events"].description == "Clicks\n\nWho: An address"
    assert reached(folder, "events.who")[f"{name}.public.people"].columns == ("who",)


def test_many_tables_take_no_more_queries_than_few(folder, server, monkeypatch):
    asked, query = [], Session.query
    monkeypatch.setattr(Session, "query", lambda *words: asked.append(words) or query(*words))
    folder.write({"lineal.toml": f'[warehouse]\nurl = "{server}"\n'})
    run(server, ";".join(f"create table t{n} (a int)" for n in range(50)))
    assert folder.workspace.scan(server).sources[0].summary == "50 tables, 0 views"
    assert len(asked) < 5


def test_the_password_is_not_kept_and_a_later_scan_says_how_to_give_it(
    lineal, folder, server, monkeypatch
):
    run(server, SHOP)
    first = lineal(folder, "scan", server)
    stored = b"".join(p.read_bytes() for p in (folder.root / ".lineal").rglob("*") if p.is_file())
    assert first.status == 0
    assert PASSWORD not in first.out + first.err
    assert PASSWORD.encode() not in stored
    later = lineal(folder, "scan")
    assert later.status == 2
    assert "PGPASSWORD" in later.err
    assert "${NAME}" in later.err
    assert folder.workspace.ls("spending")
    monkeypatch.setenv("SHOP_KEY", PASSWORD)
    path = server.replace(PASSWORD, "${SHOP_KEY}")
    folder.write({"lineal.toml": f'[[sources]]\npath = "{path}"\n'})
    assert lineal(folder, "scan").status == 0


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("postgres://me:p@ss/w?o#rd@db:6432/shop", "postgresql://me@db:6432/shop"),
        ("postgresql+psycopg2://me:12/ab@db/shop", "postgresql://me@db/shop"),
        ("postgresql://db/shop?user=me@x&password=a@b", "postgresql://db/shop?user=me%40x"),
        ("mssql+pyodbc://db/shop?odbc_connect=PWD%3Dx&a=1", "mssql+pyodbc://db/shop?a=1"),
        ("duckdb:///./data//shop.duckdb", "duckdb:///data/shop.duckdb"),
        ("https://example.com", None),
    ],
)
def test_a_url_is_stored_without_its_password(typed, stored):
    assert DatabaseSource().address(typed, named=False) == stored


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("postgresql://me:s3cr/et@127.0.0.1:{port}/shop", "Cannot connect"),
        ("postgresql://me:s3cr/shop", "no valid host"),
        ("oracle+oracledb://me:s3cr@127.0.0.1:{port}/shop", "without oracledb"),
        ("vertica://me:s3cr@127.0.0.1:{port}/shop", "without a SQLAlchemy dialect"),
        ("duckdb:///absent.duckdb", "is not a file"),
        ("sqlite://", "names no file"),
        ("sqlite:///notes.txt", "not a database"),
    ],
)
def test_what_cannot_be_opened_is_an_error_without_the_password(lineal, folder, url, said):
    folder.write({"notes.txt": "Not a database at all. " * 20})
    result = lineal(folder, "scan", url.format(port=free_port()))
    assert result.status == 2
    assert said in " ".join(result.err.split())
    assert "s3cr" not in result.err
    assert [path.name for path in folder.files()] == ["notes.txt"]


def test_a_broken_view_is_a_finding(folder):
    with closing(sqlite3.connect(folder.root / "a.db")) as connection:
        connection.executescript(f"{SHOP} create view stale as select x from gone")
    report = folder.workspace.scan("sqlite:///a.db")
    assert any("reads gone" in finding.message for finding in report.findings)
    assert len(folder.workspace.ls("orders")[0].columns) == 3


def test_tables_are_those_of_scripts_and_events(postgres_folder):
    folder, name = postgres_folder, postgres_folder.url.rpartition("/")[2]
    run(folder.url, SHOP)
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": "create table big as select * from orders"})
    folder.workspace.scan()
    namespace = "postgres://" + folder.url.partition("@")[2].partition("/")[0]
    orders = {"namespace": namespace, "name": f"{name}.public.orders"}
    take(folder, event("load", "1", writes=[orders]))
    folder.workspace.scan(folder.url)
    assert len(folder.workspace.ls("orders")) == 1
    assert {"big", f"{name}.public.everything"} <= reached(folder, "load").keys()


def test_a_projects_own_database_changes_no_plan(warehouse):
    script = "create table totals as select id, sum(amount) as total from orders group by id"
    warehouse.write({"lineal.toml": WAREHOUSE, "totals.sql": script})
    warehouse.sql(f"{SHOP} insert into orders values (1, null, 5), (2, null, 7); {script}")
    warehouse.sql("create view by_hand as select * from totals; create table idle (a int)")
    warehouse.workspace.scan()

    def plans():
        """A table may be shown by a fuller name, which is no part of what a plan is bound to."""
        fuzz = [warehouse.workspace.fuzz(seed=1).id] if warehouse.dialect == "duckdb" else []
        plan = warehouse.workspace.recover("totals")
        return [[step.id for step in plan.steps], plan.fingerprint, *fuzz]

    before = plans()
    warehouse.workspace.scan(getattr(warehouse, "url", "duckdb:///shop.duckdb"))
    assert plans() == before
    warehouse.sql("drop table idle; drop view by_hand; drop table totals")
    run = warehouse.recover()
    assert (run.status, len(run.steps)) == ("succeeded", len(before[0]))


@pytest.mark.parametrize("database", ["duckdb", "sqlite"], indirect=True)
def test_a_file_that_is_named_is_read_as_its_url_is(lineal, folder, database):
    url, _ = database
    assert lineal(folder, "scan").status == 2
    folder.workspace.scan(url.rpartition("/")[2])
    by_name = {one.id: one.columns for one in folder.workspace.ls()}
    assert any(name.endswith("everything") for name in reached(folder, "orders.amount"))
    folder.workspace.scan(url)
    assert {one.id: one.columns for one in folder.workspace.ls()} == by_name


def test_a_table_that_refers_to_itself_does_not_need_itself(folder):
    folder.sql("create table staff (id int primary key, boss int references staff (id))")
    folder.workspace.scan("duckdb:///shop.duckdb")
    assert all(edge.source != edge.target for edge in folder.workspace.export().edges)


def test_a_view_of_a_partition_is_downstream_of_its_table(folder, server):
    run(
        server,
        "create table log (id int, day date) partition by range (day);"
        "create table log_rest partition of log default;"
        "create view late as select id from log_rest",
    )
    assert folder.workspace.scan(server).findings == ()
    assert [name.rpartition(".")[2] for name in reached(folder, "log.id")] == ["late"]
    assert folder.workspace.ls("log_rest") == ()
