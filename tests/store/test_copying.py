import sqlite3
from contextlib import closing

import psycopg
import pytest
from graphs import ODD
from lineage import event, take

from lineal import Workspace

pytestmark = pytest.mark.own_store


def all_of(root):
    with Workspace(root) as space:
        runs = space.runs()
        return (
            space.export_as("json"),
            space.events(),
            space.plans(),
            runs,
            space.verify(runs[0].id),
        )


def test_a_store_goes_to_postgres_and_back_whole(damaged, new_url, lineal, monkeypatch):
    here, plan = damaged()
    here.workspace.run(plan)
    take(here, *(event(name, name, reads=["a"], writes=[name]) for name in ODD))
    before, url = all_of(here.root), new_url()
    copied = lineal(here, "store", "copy", url, "--json")
    assert (copied.json["tables"]["events"], "hunter2" in copied.out) == (len(ODD), False)
    again = lineal(here, "store", "copy", url)
    assert (again.status, "is not empty" in again.err) == (2, True)

    monkeypatch.setenv("LINEAL_STORE", url)
    assert all_of(here.root) == before
    with Workspace(here.root) as space:
        space.ingest(event("later", "1"))
        space.approve(plan)
        assert space.run(plan).status == "succeeded"
        assert [one.seq for one in space.events(after=len(ODD))] == [len(ODD) + 1]
    after = all_of(here.root)
    assert "both the source and" in " ".join(lineal(here, "store", "copy", url).err.split())
    assert lineal(here, "store", "copy", "sqlite").status == 2
    here.workspace.close()
    (here.root / ".lineal" / "store.sqlite").unlink()
    assert "unset LINEAL_STORE" in lineal(here, "store", "copy", "sqlite").out

    monkeypatch.delenv("LINEAL_STORE")
    assert all_of(here.root) == after


def test_a_copy_that_does_not_come_back_the_same_leaves_nothing(folder, new_url, lineal):
    url = new_url()
    assert "no store to copy" in lineal(folder, "store", "copy", url).err
    take(folder, event("j", "1", writes=["a"]))
    assert lineal(folder, "store", "copy", "elsewhere.db").status == 2
    with closing(sqlite3.connect(folder.root / ".lineal/store.sqlite")) as own, own:
        own.execute("create table notes (id integer primary key, said text)")
        own.execute("insert into notes values (7, 'padded')")
    assert "has the table notes" in lineal(folder, "store", "copy", url).err
    place, _, schema = url.partition("?schema=")
    with psycopg.connect(place, autocommit=True) as server:
        server.execute(f"create table {schema}.notes (id serial primary key, said char(9))")
        failed = lineal(folder, "store", "copy", url)
        assert (failed.status, "did not come back the same" in failed.err) == (1, True)
        assert server.execute(f"select count(*) from {schema}.events").fetchall() == [(0,)]
        server.execute(f"alter table {schema}.notes alter said type text")
        assert lineal(folder, "store", "copy", url).status == 0
        added = server.execute(f"insert into {schema}.notes (said) values ('') returning id")
        assert added.fetchall() == [(8,)]
