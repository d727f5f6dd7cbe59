"""Opening a store in PostgreSQL, and getting from it what SQLite gives."""

import random
import string
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest
import servers
from graphs import ODD, SHOP
from lineage import at, change, columns, dataset, event, schema

from lineal import InputError, Workspace
from lineal.store.migrations import MIGRATIONS
from lineal.workspace.views import GraphViews

pytestmark = pytest.mark.own_store

# Too long for an entry of a B-tree, however it is compressed.
LONG = "".join(random.Random(0).choices(string.ascii_lowercase, k=9_000))
NAMES = (*ODD, LONG, f"{LONG}x", "Zebra", "apple", "_under", "ÉCOLE", "a\1\1b", "c\\u0000", "5%")


def sql(url, statement):
    with psycopg.connect(url.partition("?")[0], autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def id_of(root):
    with Workspace(root) as workspace:
        return workspace._store(create=True).id


def test_odd_names_give_the_same_answers_as_in_sqlite(folder, new_url, monkeypatch):
    def told(number, name):
        written = dataset(
            f"out.{name}",
            "s3://lake",
            schema=schema("id", name),
            columnLineage=columns(**{name: "raw.a.id"}),
            ownership={"owners": [{"name": "CORP\\ulla" if number % 2 else "Émile"}]},
            tags={"tags": [{"key": "pii", "value": "true"}]},
            documentation={"description": name},
            lifecycleStateChange=change("DROP" if name == LONG else "CREATE"),
        )
        kind = {"integration": "SPARK", "processingType": name}
        return event(name, name, "COMPLETE", number, ["raw.a"], [written], jobType=kind)

    def answers():
        with Workspace(folder.root) as space, GraphViews(folder.root) as views:
            space.scan()
            events = [told(*pair) for pair in enumerate(NAMES)]
            stored = [space.ingest(events), space.ingest(events[:3])]
            patterns = "éc", "*OUT.*e", "5%", "_u", "nul\0", "\\", "[az]*", None
            return (
                stored,
                [space.export_as(format) for format in ("json", "graphml")],
                [space.ls(pattern, limit=30, offset=0) for pattern in patterns],
                [space.ls(owner=one) for one in ("corp\\ULLA", "émile", "ÉMILE", "finance")],
                [space.show(asset.id) for asset in space.ls()],
                [space.impact(name) for name in ("raw.a", "raw.a.id", "raw.orders.amount")],
                space.impact("raw.a", at=at(5)),
                (space.summary(), space.recorded_runs(), space.events()),
                (views.overview(), views.search("e", 50), views.neighbourhood("raw.a", 2, ())),
            )

    folder.write(SHOP)
    in_sqlite = answers()
    monkeypatch.setenv("LINEAL_STORE", new_url())
    for expected, found in zip(in_sqlite, answers(), strict=True):
        assert found == expected
    assert (in_sqlite[0][0].new, all(in_sqlite[2])) == (len(NAMES), True)


def test_a_question_leaves_nothing_behind(url, tmp_path, lineal):
    assert "no graph here yet" in lineal(tmp_path, "impact", "x").err
    assert sql(url, f"select from pg_namespace where nspname = '{url.rpartition('=')[2]}'") == []
    assert list(tmp_path.iterdir()) == []


def test_a_warehouse_and_a_store_share_a_database(postgres_folder, monkeypatch):
    shop = postgres_folder
    shop.sql("create table events as select 1 as id; create table runs as select * from events")
    monkeypatch.setenv("LINEAL_STORE", shop.url)
    shop.write(
        {
            "lineal.toml": f'[warehouse]\nurl = "{shop.url}"',
            "runs.sql": "create or replace table runs as select * from events",
        }
    )
    with Workspace(shop.root) as workspace:
        workspace.scan(".", shop.url)
        assert [one.name.partition(".")[2] for one in workspace.ls(kind="table")] == [
            "public.events",
            "public.runs",
        ]
        assert workspace.ls("lineal", kind="schema") == ()
        assert len(workspace.snapshot().tables) == 2
        workspace.approve(plan := workspace.drill())
        assert workspace.run(plan).status == "succeeded"
    assert shop.sql("select * from public.events") == [(1,)]
    kept = subprocess.run(["pg_dump", "-nlineal", shop.url], capture_output=True, check=True).stdout
    kept += b"".join(one.read_bytes() for one in (shop.root / ".lineal").rglob("*.json"))
    assert (b"runs.sql" in kept, servers.PASSWORD.encode() in kept) == (True, False)


def test_a_schema_with_other_tables_is_refused(url, tmp_path):
    name = url.rpartition("=")[2]
    sql(url, f"create schema {name}; create table {name}.store_version (version text)")
    with pytest.raises(InputError, match="not Lineal's, such as store_version"):
        id_of(tmp_path)


def test_a_role_needs_only_a_schema_and_a_reader_only_select(postgres, tmp_path, monkeypatch):
    with postgres.database() as owners:
        for role in ("guest", "viewer"):
            postgres.admin(f"create role {role} login password '{servers.PASSWORD}'")
        monkeypatch.setenv("LINEAL_STORE", guests := owners.replace("owner", "guest"))
        with pytest.raises(InputError, match="needs CREATE on the database"):
            id_of(tmp_path)
        sql(owners.replace("owner", "postgres"), "create schema lineal authorization guest")
        with Workspace(tmp_path) as workspace:
            workspace.ingest(event("j", "1", reads=["a"], writes=["b"]))
        sql(guests, "grant usage on schema lineal to viewer")
        sql(guests, "grant select on all tables in schema lineal to viewer")
        monkeypatch.setenv("LINEAL_STORE", owners.replace("owner", "viewer"))
        with Workspace(tmp_path) as workspace:
            assert "b" in [one.asset.name for one in workspace.impact("a").assets]
            with pytest.raises(InputError, match="permission denied"):
                workspace.ingest(event("j", "2"))


def test_the_id_is_of_the_store_and_not_of_its_url(url, postgres, tmp_path, monkeypatch):
    first, (place, _, query) = id_of(tmp_path), url.partition("?")
    database = place.rpartition("/")[2]
    (passwords := tmp_path / "pgpass").write_text(f"*:*:*:owner:{servers.PASSWORD}")
    passwords.chmod(0o600)
    given = {"HOST": "127.0.0.1", "PORT": postgres.port, "USER": "owner", "PASSFILE": passwords}
    for name, value in {**given, "DATABASE": database}.items():
        monkeypatch.setenv(f"PG{name}", str(value))
    for spelled in (
        f"postgres://?{query}",
        f"postgresql+psycopg://owner@127.0.0.1/{database}?sslmode=disable&{query}",
    ):
        monkeypatch.setenv("LINEAL_STORE", spelled)
        assert id_of(tmp_path) == first
    dump = subprocess.run(["pg_dump", "-n", query[7:]], capture_output=True, check=True).stdout
    with postgres.database() as restored:
        subprocess.run(["psql", "-v", "ON_ERROR_STOP=1", "-q", restored], input=dump, check=True)
        monkeypatch.setenv("LINEAL_STORE", f"{restored}?{query}")
        assert id_of(tmp_path) != first


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("mysql://owner:s3cret-word@127.0.0.1/db", "is not a PostgreSQL URL"),
        ("host=127.0.0.1 password=s3cret-word", "is not a PostgreSQL URL"),
        ("postgresql://owner:s3cret%-word@127.0.0.1:{port}/db", "is malformed"),
        ("postgresql://owner:s3cret-word@127.0.0.1:{port}/db?colour=red", "is malformed"),
        ("postgresql://owner:x@s3cret-word@127.0.0.1:{port}/db", "no valid host and port"),
        ("postgresql://owner:12/s3cret-word@127.0.0.1:{port}/db", "no valid host and port"),
        ("postgresql://owner:s3cret-word/db", "no valid host and port"),
        ("postgresql://owner:s3cret-word@127.0.0.1:{port}/db?schema=public", "of its own"),
        ("postgresql://owner:s3cret-word@127.0.0.1:{port}/db?schema=a%22b", "of its own"),
        ("postgresql://owner:s3cret-word@127.0.0.1:{port}/postgres", "password authentication"),
        ("postgresql://127.0.0.1:{closed}/db?password=s3cret-word", "PostgreSQL is running"),
    ],
)
def test_a_store_that_cannot_be_used_is_explained_without_its_password(
    given, said, postgres, tmp_path, lineal, monkeypatch
):
    monkeypatch.setenv("LINEAL_STORE", given.format(port=postgres.port, closed=servers.free_port()))
    result = lineal(tmp_path, "ls", "--json")
    assert (result.status, "s3cret" in result.out + result.err) == (2, False)
    assert said in " ".join(result.err.split())


def test_without_the_driver_the_extra_is_named(url, tmp_path, lineal, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "`postgres` extra" in lineal(tmp_path, "ls").err


def test_processes_that_start_at_once_migrate_once_and_a_newer_store_is_refused(url, tmp_path):
    code = (
        "import sys, lineal, lineal.store.postgres.database; print(flush=True); input(); "
        "print(lineal.Workspace(sys.argv[1])._store(create=True).id)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    started = [subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) for _ in range(3)]
    for one in started:
        one.stdout.readline()
    for one in started:
        one.stdin.write(b"\n")
        one.stdin.flush()
    assert {one.communicate()[0].decode().strip() for one in started} == {id_of(tmp_path)}
    table = f"{url.rpartition('=')[2]}.store_version"
    assert sql(url, f"select version from {table}") == [(len(MIGRATIONS),)]
    sql(url, f"update {table} set version = 999")
    with pytest.raises(InputError, match="newer Lineal"):
        id_of(tmp_path)


def test_a_store_that_is_dropped_under_a_server_is_made_again(url, tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        workspace.ingest(event("j", "1"))
        sql(url, f"drop schema {url.rpartition('=')[2]} cascade")
        with pytest.raises(InputError, match="tables have been removed"):
            workspace.ingest(event("j", "2"))
        assert workspace.ingest(event("j", "2")).new == workspace.summary().events == 1
