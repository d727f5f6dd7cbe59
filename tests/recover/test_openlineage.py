import pytest
from lineage import dataset, event, take
from servers import free_port, web

pytestmark = pytest.mark.only("duckdb")
HERE = "duckdb://shop.duckdb"


def test_a_recovery_reports_each_step_and_hearing_itself_does_not_make_it_stale(
    estate, monkeypatch
):
    check = '[assets."mart.revenue"]\nchecks = ["select * from raw.stock where sku = 9"]\n'
    estate.write({"lineal.toml": (estate.root / "lineal.toml").read_text() + check})
    estate.workspace.scan()
    estate.sql("drop table mart.names; insert into raw.stock values (9)")
    with web(
        lambda request: (200 if estate.workspace.ingest(request.body).new else 400, {})
    ) as collector:
        monkeypatch.setenv("OPENLINEAGE_URL", collector.url + "/")
        monkeypatch.setenv("OPENLINEAGE_API_KEY", "key-123456")
        failed = estate.recover("mart.names")
        first = [request.body for request in collector.requests]
        estate.sql("delete from raw.stock where sku = 9")
        resumed = estate.workspace.run(failed.plan)
    assert (failed.status, resumed.status, resumed.warnings) == ("failed", "succeeded", ())
    assert {(one.path, one.headers["Authorization"]) for one in collector.requests} == {
        ("/api/v1/lineage", "Bearer key-123456")
    }
    assert [
        (one["job"]["name"].removeprefix("lineal.recover"), one["eventType"]) for one in first
    ] == [
        *(("", "START"), (".shop.mart.names", "START"), (".shop.mart.names", "COMPLETE")),
        *((".shop.mart.revenue", "START"), (".shop.mart.revenue", "FAIL"), ("", "FAIL")),
    ]
    assert first[-1]["run"]["facets"]["lineal"]["run"] == failed.id
    done, broken = estate.workspace.recorded_runs("mart.revenue", source="mart.names")
    assert (done.status, done.outputs[0].rows, broken.status, broken.parent) == (
        "complete",
        5,
        "failed",
        first[0]["run"]["runId"],
    )
    assert [one.success for one in broken.outputs[0].assertions].count(False) == 1
    assert [one.name for one in estate.workspace.ls() if one.recorded and one.kind != "job"] == []


def test_a_collector_that_is_down_costs_a_warning_and_a_drill_reports_nothing(estate, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", f"http://127.0.0.1:{free_port()}")
    run = estate.recover("mart.levels")
    assert (run.status, run.warnings[0][:48]) == (
        "succeeded",
        "OPENLINEAGE_URL did not get 4 events of 4. No an",
    )
    drill = estate.workspace.drill("mart.levels")
    estate.workspace.approve(drill)
    assert [one for one in estate.workspace.run(drill).warnings if "OPENLINEAGE" in one] == []


def test_what_only_events_know_of_is_in_a_plan_with_its_owner(estate):
    estate.workspace.scan()
    theirs = dataset("exports/levels", "s3://lake", ownership={"owners": [{"name": "ana"}]})
    take(
        estate,
        event(
            "spark",
            "1",
            reads=[dataset("shop.mart.levels", HERE)],
            writes=[theirs, dataset("shop.mart.counts", HERE)],
        ),
    )
    run = estate.recover("mart.levels")
    steps = estate.workspace.plan(run.plan).steps
    assert [(step.asset, step.owners) for step in steps] == [
        ("mart.levels", ()),
        ("s3://lake/exports/levels", ("ana",)),
    ]
    assert (run.status, steps[1].note.endswith("run the job spark again")) == ("waiting", True)
    assert estate.workspace.run(run.plan, done=["s3://lake/exports/levels"]).status == "succeeded"


def test_events_about_other_systems_do_not_disturb_a_snapshot_a_drill_or_a_campaign(estate):
    estate.workspace.scan()
    gone, far = dataset("shop.raw.gone", HERE), dataset("/mnt/far.csv", "file")
    take(
        estate,
        event(
            "a",
            "1",
            reads=["crm.public.orders", far],
            writes=[dataset("shop.raw.stock", HERE), gone],
        ),
    )
    take(
        estate,
        event("b", "2", reads=[dataset("shop.mart.levels", HERE)], writes=["crm.public.levels"]),
    )
    assert estate.workspace.snapshot().healthy
    assert estate.workspace.recover() is None
    estate.workspace.approve(drill := estate.workspace.drill())
    assert estate.workspace.run(drill).status == "succeeded"
    faults = [
        step.fault for step in estate.workspace.fuzz(select=["raw.stock"]).steps if step.fault
    ]
    assert {name for fault in faults for name in fault.predicted} == {"mart.levels"}


def test_data_that_goes_out_and_comes_back_makes_no_cycle_in_a_plan(estate):
    estate.workspace.scan()
    take(
        estate,
        event("sync", "1", reads=[dataset("shop.mart.levels", HERE)], writes=["crm.public.stock"]),
    )
    take(
        estate,
        event("load", "2", reads=["crm.public.stock"], writes=[dataset("shop.raw.stock", HERE)]),
    )
    steps = estate.workspace.recover("mart.levels").steps
    assert [(step.asset, step.action) for step in steps] == [
        ("mart.levels", "sql"),
        ("crm.public.stock", "manual"),
    ]
