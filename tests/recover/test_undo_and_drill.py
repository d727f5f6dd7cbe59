from itertools import pairwise

import pytest
from projects import WAREHOUSE, statuses, step_of

from lineal import InputError

LOG = """
create table if not exists mart.log (n int);
insert into mart.log select sum(amount) from mart.stg;
"""


def test_undo_puts_back_what_a_restore_overwrote_and_can_itself_be_undone(estate, lineal):
    estate.sql("create unique index by_id on raw.orders (id)")
    healthy = estate.contents()["raw.orders"]
    estate.workspace.snapshot()
    estate.sql(
        "create or replace table raw.orders as select 1 as id, 'x' as junk from range(2); delete from raw.stock"
    )
    damaged, run = estate.contents(), estate.recover()
    assert estate.contents()["raw.orders"] == healthy

    estate.write({"sql/1_stg.sql": "this is no longer SQL"})
    undone = lineal(estate, "undo", run.id[:6], "--json")
    assert (undone.status, estate.workspace.verify(undone.json["run"]).problems) == (0, ())
    assert all(estate.contents()[name] == damaged[name] for name in ("raw.orders", "raw.stock"))
    assert lineal(estate, "undo", undone.json["run"]).status == 0
    assert estate.contents()["raw.orders"] == healthy
    for label in (estate.root / ".lineal/aside" / run.id).glob("*.label"):
        label.write_text("")
        assert "is corrupt" in lineal(estate, "undo", run.id).err
        label.unlink()
    assert "not among Lineal's files" in " ".join(lineal(estate, "undo", run.id).err.split())


@pytest.mark.only("duckdb")
def test_undo_puts_back_a_file_and_says_when_there_is_nothing(estate, lineal):
    assert "set nothing aside" in lineal(estate, "undo", estate.recover("counts").id).out
    estate.write({"sql/out.sql": "copy mart.levels to 'levels.csv'", "levels.csv": "old"})
    assert lineal(estate, "undo", estate.recover("mart.levels").id).status == 0
    assert (estate.root / "levels.csv").read_text() == "old"


def test_history_that_recorded_bad_rows_is_restored_and_otherwise_kept(estate):
    estate.write({"sql/log.sql": LOG})
    estate.sql(LOG)
    before = estate.contents()
    estate.workspace.snapshot()
    estate.sql("update mart.stg set amount = 0;" + LOG)
    assert step_of(estate.workspace.recover("stg", keep=["log"]), "log").role == "kept"
    assert (estate.recover("stg").status, estate.contents()) == ("succeeded", before)

    estate.sql(LOG + "drop table mart.stg")
    estate.recover("stg")
    assert estate.sql("select * from mart.log") == [(1900,), (1900,)]


JOBS = """
[assets.model]
kind = "ml_model"
needs = ["revenue"]
run = "touch model"
verify = "touch verified"
[assets.board]
kind = "dashboard"
needs = ["model"]
run = 'echo "$LINEAL_WAREHOUSE" > seen; test -d "$LINEAL_DRILL"'
rehearse = true
[notify]
webhook = "${NEVER_SET}"
"""


def drilled(estate, *assets):
    plan = estate.workspace.drill(*assets)
    estate.workspace.approve(plan)
    return estate.workspace.run(plan)


def test_a_drill_recovers_a_copy_and_touches_nothing_real(estate):
    estate.write({"lineal.toml": WAREHOUSE + JOBS})
    estate.workspace.snapshot()
    estate.sql("insert into raw.orders values (20, 0, 1)")
    contents, files = estate.contents(), estate.files()
    run = drilled(estate, "raw.orders")
    assert estate.workspace.plan(run.plan).steps[0].note.startswith("in a real recovery, ")
    assert "drill" in (estate.root / "seen").read_text()
    (estate.root / "seen").unlink()
    assert (estate.contents(), estate.files()) == (contents, files)
    assert (run.status, statuses(run)["orders"], statuses(run)["top"]) == (
        "succeeded",
        "verified",
        "verified",
    )
    assert (list(run.drill.not_rehearsed), run.drill.unrecoverable) == (["model"], {})
    assert run.drill.losses == {"raw.orders": "it came back with 20 rows, and has 21"}
    path = run.drill.critical_path
    assert run.drill.seconds == pytest.approx(
        sum(s.seconds for s in (*run.steps, *run.kept) if s.asset in path)
    )
    steps = {step.asset: step for step in estate.workspace.plan(run.plan).all_steps}
    assert path[1:]
    assert all(first in steps[then].needs for first, then in pairwise(path))
    assert list((estate.root / ".lineal/drill").iterdir()) == []
    with pytest.raises(InputError, match="nothing to undo"):
        estate.workspace.undo(run.id)


def test_a_drill_of_everything_says_what_has_no_backup(estate, lineal):
    estate.write({"lineal.toml": WAREHOUSE + '[notify]\nwebhook = "${NEVER_SET}"'})
    estate.workspace.snapshot("mart.stg", "mart.names")
    result = lineal(estate, "drill", "--yes", "--json")
    assert (result.status, result.json["status"], result.json["warnings"]) == (1, "failed", [])
    assert list(result.json["unrecoverable"]) == ["raw.stock", "mart.levels"]
    assert "it has no backup" in result.json["unrecoverable"]["raw.stock"]


@pytest.mark.only("duckdb")
def test_a_drill_writes_no_export_and_no_attached_database(estate):
    script = f"""
        attach '{estate.root}/side.duckdb' as side; create table side.k as select 1 as n;
        create or replace table mart.t as from side.k, mart.levels; copy mart.t to '{estate.root}/out.csv';
    """
    estate.write({"sql/t.sql": script})
    estate.sql(script + "insert into mart.t values (2, 2)")
    files = estate.files()
    run = drilled(estate, "mart.levels")
    assert (statuses(run)["t"], list(run.drill.not_rehearsed)) == (
        "verified",
        [f"{estate.root}/out.csv"],
    )
    assert estate.files() == files
