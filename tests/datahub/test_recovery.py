import json
from pathlib import Path

import pytest
from datahub_stand_in import TOKEN, shop
from datahub_stand_in import entities as e
from datahub_stand_in.shop import CHART, CLEAN, DASHBOARD, RAW, REVENUE
from projects import step_of

from lineal import InputError, RefusedError


def tags_of(hub, urn):
    return [
        one["tag"].removeprefix("urn:li:tag:")
        for one in hub.entities[urn].get("globalTags", {}).get("tags", ())
    ]


def incidents(hub):
    infos = (held["incidentInfo"] for held in hub.of_type("incident").values())
    return [(*info["entities"], info["status"]["state"]) for info in infos]


def told(run):
    return {step.id.split(":")[1]: step.status for step in run.steps if step.role == "write-back"}


def test_from_the_graph_to_the_marker_and_back(store, hub, lineal):
    healthy, before = store.contents(), hub.state()
    store.sql("drop table raw.orders; drop table revenue")

    plan = lineal(store, "recover", "--plan-only", "--json").json
    steps = {step["asset"] or step["id"]: step for step in plan["steps"]}
    assert [(name, step["action"], step["wave"]) for name, step in steps.items()] == [
        ("datahub:raise_incident", "raise_incident", 1),
        ("raw.orders", "restore", 1),
        ("clean", "sql", 2),
        ("revenue", "sql", 3),
        ("Revenue by status", "none", 4),
        ("Sales", "none", 5),
        ("datahub:marker", "marker", 6),
        ("datahub:resolve_incident", "resolve_incident", 6),
    ]
    assert steps["raw.orders"]["owners"] == ["ingest@example.com"]
    assert "orders: amount between 1 and 10000" in steps["raw.orders"]["checks"]
    assert set(steps["datahub:marker"]["urns"]) == {RAW, CLEAN, REVENUE}
    assert lineal(store, "run", plan["plan"]).status == 3
    assert hub.written == []

    lineal(store, "approve", plan["plan"])
    ran = lineal(store, "run", plan["plan"], "--json")
    run = ran.json["run"]
    assert (ran.status, store.contents()) == (0, healthy)
    assert {step["status"] for step in ran.json["steps"] if step["role"] == "write-back"} == {
        "verified"
    }
    assert tags_of(hub, RAW) == ["pii", "sandbox", "pii", f"lineal-run-{run}"]
    assert tags_of(hub, REVENUE) == [f"lineal-run-{run}"]
    assert incidents(hub) == [(RAW, "RESOLVED")]

    verified = lineal(store, "verify", run, "--json").json
    marker = hub.entities[f"urn:li:tag:lineal-run-{run}"]["tagProperties"]
    sealed = json.loads((store.root / verified["folders"][0] / "run.json").read_text())
    assert verified["intact"]
    assert verified["hashes"][0] in marker["description"]
    assert (sealed["status"], len(sealed["steps"])) == ("succeeded", 5)
    lineal(store, "scan")
    assert (
        f"lineal:{run}:{verified['hashes'][0][:12]}" in store.workspace.show("revenue").asset.tags
    )

    retracted = lineal(store, "retract", "--yes", "--json")
    assert {step["status"] for step in retracted.json["steps"]} == {"verified"}
    assert hub.state() == before
    assert "nothing in DataHub to take back" in lineal(store, "retract").out
    for path in filter(Path.is_file, store.root.rglob("*")):
        assert TOKEN.encode() not in path.read_bytes(), path


@pytest.mark.slow
def test_a_dependency_that_only_datahub_knows_is_rebuilt_in_its_turn(store, hub):
    store.write({"sql/audit.sql": "create or replace table audit as select 1 as one"})
    store.sql("create table audit as select 1 as one")
    hub.put(e.dataset("shop.main.audit"), upstreamLineage=e.upstreams(REVENUE))
    # Neither what returns upstream nor a table of another server holds anything up.
    hub.put(CLEAN, upstreamLineage=e.upstreams(RAW, REVENUE, e.dataset("shop.main.elsewhere")))
    store.workspace.scan()
    plan = store.workspace.recover("clean")
    assert [(s.asset, s.action, s.wave) for s in plan.work.steps if s.acts] == [
        ("clean", "sql", 1),
        ("revenue", "sql", 2),
        ("audit", "sql", 3),
    ]
    assert store.recover("clean").status == "succeeded"


@pytest.mark.slow
def test_tables_that_only_datahub_knows_are_restored_built_and_checked(folder, hub):
    shop.fill(hub)
    folder.sql(";".join([shop.ORDERS, *shop.MODELS.values()]))
    folder.write(
        {
            "jobs.py": f"import duckdb\ndef build(): duckdb.connect('shop.duckdb').execute({';'.join(shop.MODELS.values())!r})"
        }
    )
    shop.configure(
        folder, hub, '[assets.clean]\ncall = "jobs:build"\n[assets.revenue]\ncall = "jobs:build"\n'
    )
    (folder.root / ".gitignore").write_text("jobs.py")
    assert folder.workspace.snapshot().healthy
    healthy = folder.contents()
    folder.sql("update raw.orders set amount = -1 where id = 7; drop table revenue")
    run = folder.recover()
    assert (run.status, folder.contents()) == ("succeeded", healthy)
    assert "revenue: row count = 3" in [check.name for check in step_of(run, "revenue").checks]


def test_an_assertion_is_a_gate(store, hub):
    store.edit("sql/revenue.sql", "group by 1", "where status <> 'new' group by 1")
    run = store.recover("revenue")
    assert run.status == "failed"
    assert "revenue: row count = 3: returned 1 row" in run.steps[1].message
    assert told(run) == {
        "raise_incident": "verified",
        "marker": "blocked",
        "resolve_incident": "blocked",
    }
    assert (incidents(hub), tags_of(hub, REVENUE)) == ([(REVENUE, "ACTIVE")], [])


@pytest.mark.slow
def test_one_incident_lasts_through_resumes_and_new_plans(store, hub):
    hub.lag = 1000
    store.edit("sql/revenue.sql", "group by 1", "where false group by 1")
    first = store.recover("revenue")
    store.workspace.run(first.plan)
    store.edit("sql/revenue.sql", "where false", "")
    (incident,) = hub.of_type("incident").values()
    incident["incidentInfo"]["priority"] = 1
    second = store.recover("revenue")
    assert (second.status, incidents(hub)) == ("succeeded", [(REVENUE, "RESOLVED")])
    assert incident["incidentInfo"]["priority"] == 1

    third = store.recover("revenue")
    assert incidents(hub) == [(REVENUE, "RESOLVED")] * 2
    for run, left in ((third, ["RESOLVED"]), (second, ["ACTIVE"]), (first, [])):
        plan = store.workspace.retract(run.id)
        store.workspace.approve(plan)
        assert store.workspace.run(plan).status == "succeeded"
        assert [state for _, state in incidents(hub)] == left


@pytest.mark.parametrize("fault", ["refused", "swallowed"])
def test_a_failed_write_back_resumes_and_touches_no_data(store, hub, lineal, fault):
    hub.refusals, hub.swallowed = (
        ({"PATCH": [403]}, set()) if fault == "refused" else ({}, {"globalTags"})
    )
    store.sql("drop table raw.orders")
    failed = lineal(store, "recover", "--yes")
    assert failed.status == 1
    assert "The work itself is done" in failed.out
    assert ("not permitted" if fault == "refused" else "does not show the tag on") in " ".join(
        failed.out.split()
    )
    assert TOKEN not in failed.out + failed.err
    assert store.sql("select count(*) from raw.orders") == [(300,)]

    # Life goes on: other rows, other code, other lineage.
    store.sql("delete from raw.orders where id > 9")
    store.edit("sql/clean.sql", "select id", "select distinct id")
    hub.put(e.dataset("shop.main.new"), upstreamLineage=e.upstreams(RAW))
    hub.refusals, hub.swallowed, since = {}, set(), store.contents()
    run = store.workspace.run(store.workspace.plans()[0].id)
    assert (run.status, store.contents()) == ("succeeded", since)
    assert {s.name: s.attempts for s in run.steps if s.attempts > 1} == {"datahub:marker": 2}
    assert tags_of(hub, CLEAN) == [f"lineal-run-{run.id}"]
    assert incidents(hub) == [(RAW, "RESOLVED")]
    assert not store.workspace.verify(run.id).problems


@pytest.mark.parametrize("replanned", [True, False])
@pytest.mark.slow
def test_the_same_damage_again_is_recovered_and_not_only_reported(store, hub, replanned):
    healthy, hub.refusals = store.contents(), {"PATCH": [403]}
    store.sql("drop table clean")
    first, hub.refusals = store.recover("clean"), {}
    store.sql("drop table clean")
    if replanned:
        assert store.workspace.recover("clean").id == first.plan
        with pytest.raises(RefusedError, match="the same plan has since been made again"):
            store.workspace.run(first.plan)
    store.workspace.approve(first.plan)
    second = store.workspace.run(first.plan)
    assert (second.status, second.id != first.id, store.contents()) == ("succeeded", True, healthy)


@pytest.mark.slow
def test_a_recovery_that_was_undone_is_not_reported(store, hub):
    hub.refusals = {"PATCH": [403]}
    store.sql("update raw.orders set amount = -1")
    run, hub.refusals = store.recover("raw.orders"), {}
    undo = store.workspace.undo(run.id)
    store.workspace.approve(undo)
    store.workspace.run(undo)
    with pytest.raises(RefusedError, match="undid that"):
        store.workspace.run(run.plan)


@pytest.mark.slow
def test_a_dataset_that_is_deleted_meanwhile_holds_up_no_other(store, hub):
    hub.refusals = {"PATCH": [403]}
    failed, hub.refusals = store.recover("clean"), {}
    hub.remove(REVENUE)
    run = store.workspace.run(failed.plan)
    (check,) = next(step for step in run.steps if step.id == "datahub:marker").checks
    assert (run.status, check.message) == ("succeeded", "DataHub no longer has revenue")
    assert (len(tags_of(hub, CLEAN)), REVENUE in hub.entities) == (1, False)
    assert "Only the write-back was resumed" in run.warnings[0]


@pytest.mark.slow
def test_a_plan_that_finishes_an_earlier_run_resolves_its_incident(store, hub):
    store.sql("drop table raw.orders; drop table revenue")
    store.edit("sql/revenue.sql", "group by 1", "where false group by 1")
    assert store.recover("raw.orders").status == "failed"
    store.edit("sql/revenue.sql", "where false", "")
    assert store.recover("revenue").status == "succeeded"
    assert sorted(incidents(hub)) == [(REVENUE, "RESOLVED"), (RAW, "RESOLVED")]
    assert [one.urn for one in store.workspace.recover("revenue").steps[-1].targets] == [REVENUE]


@pytest.mark.slow
def test_damage_that_only_a_new_assertion_shows_is_found(store, hub):
    assert store.workspace.recover() is None
    hub.put("urn:li:assertion:more", assertionInfo=e.volume(CLEAN, e.rule("GREATER_THAN", 999)))
    assert store.workspace.recover().about == ("clean",)
    hub.remove("urn:li:assertion:more")
    store.workspace.scan()
    hub.refusals = {"openapi": [503]}
    assert store.workspace.recover() is None


@pytest.mark.slow
def test_a_recovery_goes_ahead_if_its_incident_is_refused(store, hub):
    hub.refusals = {"entity/incident": [500]}
    store.sql("drop table clean")
    run = store.recover()
    assert told(run) == {
        "raise_incident": "failed",
        "marker": "verified",
        "resolve_incident": "blocked",
    }
    hub.refusals = {}
    assert store.workspace.run(run.plan).status == "succeeded"
    assert incidents(hub) == [(CLEAN, "RESOLVED")]


@pytest.mark.slow
def test_an_orchestrator_can_ask_for_one_step_at_a_time(store, hub):
    plan = store.workspace.recover("revenue")
    store.workspace.approve(plan)
    statuses = [store.workspace.run(plan, step=step.id).status for step in plan.steps]
    assert statuses == ["waiting"] * (len(plan.steps) - 1) + ["succeeded"]
    assert (len(tags_of(hub, REVENUE)), incidents(hub)) == (1, [(REVENUE, "RESOLVED")])


def test_only_what_the_allowlist_has_is_written_to(store, hub):
    shop.configure(store, hub, f'write = "{CLEAN}"')
    plan = store.workspace.recover("raw.orders")
    assert "DataHub is told nothing of 2 assets" in plan.warnings[-1]
    run = store.recover("raw.orders")
    assert {urn for _, urn, *_ in hub.written if ":dataset:" in urn} == {CLEAN}
    assert (run.status, incidents(hub)) == ("succeeded", [(CLEAN, "RESOLVED")])

    hub.written.clear()
    store.workspace.approve(plan)
    shop.configure(store, hub)
    assert told(store.workspace.run(plan))["marker"] == "failed"
    assert store.workspace.recover("raw.orders").write_backs == ()
    with pytest.raises(InputError, match=r"does not list .*shop\.main\.clean"):
        store.workspace.retract()
    assert hub.written == []
    shop.configure(store, hub, 'write = "shop.raw.orders"')
    with pytest.raises(InputError, match=r"shop\.raw\.orders is no URN"):
        store.workspace.recover("raw.orders")


def test_a_drill_writes_nothing(store, hub):
    plan = store.workspace.drill()
    store.workspace.approve(plan)
    run = store.workspace.run(plan)
    assert (run.status, hub.written) == ("succeeded", [])
    assert "revenue: row count = 3" in [check.name for check in step_of(run, "revenue").checks]


def test_a_retraction_counts_only_once_it_is_seen(store, hub):
    run = store.recover("revenue")
    plan = store.workspace.retract()
    store.workspace.approve(plan)
    hub.swallowed = {"globalTags"}
    failed = store.workspace.run(plan)
    assert [s.message for s in failed.steps if not s.done] == [
        "a read of DataHub shows it gone: after 1 second, it still shows the tag on revenue"
    ]
    assert [step.id for step in store.workspace.retract().steps] == [f"datahub:marker:{run.id}"]
    hub.swallowed = set()
    assert (store.workspace.run(plan).status, tags_of(hub, REVENUE)) == ("succeeded", [])


CHANGES = {
    "an edge is gone": (
        lambda hub: hub.put(REVENUE, upstreamLineage=e.upstreams()),
        "lineage of shop.main.revenue",
    ),
    "an edge is new": (
        lambda hub: hub.put(CLEAN, upstreamLineage=e.upstreams(RAW, e.dataset("x"))),
        "shop.main.clean",
    ),
    "a column's edge": (
        lambda hub: hub.put(
            CLEAN,
            upstreamLineage=e.upstreams(
                RAW, flows=[e.flow([e.field(RAW, "id")], [e.field(CLEAN, "id")])]
            ),
        ),
        "shop.main.clean",
    ),
    "soft-deleted": (lambda hub: hub.put(CHART, status={"removed": True}), "the chart 7 is gone"),
    "deleted": (lambda hub: hub.remove(DASHBOARD), "the dashboard sales is gone"),
    "a child is new": (
        lambda hub: hub.put(e.dataset("kid", "hive"), upstreamLineage=e.upstreams(REVENUE)),
        "kid is new",
    ),
    "a writer is new": (
        lambda hub: hub.put(
            "urn:li:dataJob:(urn:li:dataFlow:(airflow,d,prod),t)",
            dataJobInputOutput={"inputDatasets": [], "outputDatasets": [CLEAN]},
        ),
        "the dataJob t is new",
    ),
    "an assertion differs": (
        lambda hub: hub.put(
            "urn:li:assertion:statuses", assertionInfo=e.volume(REVENUE, e.rule("EQUAL_TO", 3.0))
        ),
        "the assertion statuses has changed",
    ),
    "an assertion is new": (
        lambda hub: hub.put(
            "urn:li:assertion:more", assertionInfo=e.volume(RAW, e.rule("GREATER_THAN", 1))
        ),
        "the assertion more is new",
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_in_datahub_makes_the_plan_stale(store, hub, change):
    plan = store.workspace.recover("clean")
    store.workspace.approve(plan)
    CHANGES[change][0](hub)
    with pytest.raises(RefusedError, match=f"is stale: in DataHub, .*{CHANGES[change][1]}"):
        store.workspace.run(plan)
    assert (store.workspace.runs(), hub.written) == ((), [])
    # A new plan is from DataHub as it is, with no scan.
    store.workspace.approve(store.workspace.recover("clean"))


@pytest.mark.slow
def test_a_parent_that_comes_back_makes_the_plan_stale(store, hub):
    parent = hub.put(e.dataset("far", "hive"), status={"removed": True})
    hub.put(CLEAN, upstreamLineage=e.upstreams(RAW, parent))
    plan = store.workspace.recover("clean")
    hub.put(parent, status={"removed": False})
    with pytest.raises(RefusedError, match="far is back"):
        store.workspace.approve(plan)


@pytest.mark.slow
def test_a_child_of_a_table_that_datahub_only_names_makes_the_plan_stale(store, hub):
    hub.remove(RAW)
    plan = store.workspace.recover("raw.orders")
    hub.put(e.dataset("kid", "hive"), upstreamLineage=e.upstreams(RAW))
    with pytest.raises(RefusedError, match="kid is new"):
        store.workspace.approve(plan)


@pytest.mark.parametrize("way", ["dbt", "job", "job that leads outside"])
@pytest.mark.slow
def test_under_a_filter_a_new_way_to_a_child_makes_the_plan_stale_once(store, hub, way):
    shop.configure(store, hub, 'platform = "duckdb"')
    store.workspace.scan()
    plan = store.workspace.recover("clean")
    child = hub.put(e.dataset("dw.s.kid", "hive" if "outside" in way else "duckdb"))
    if way == "dbt":
        node = hub.put(e.dataset("dw.s.kid", "dbt"), upstreamLineage=e.upstreams(REVENUE))
        hub.put(child, upstreamLineage=e.upstreams(node))
    else:
        hub.put(
            "urn:li:dataJob:(urn:li:dataFlow:(airflow,d,prod),t)",
            dataJobInputOutput={"inputDatasets": [REVENUE], "outputDatasets": [child]},
        )
    with pytest.raises(RefusedError, match="is new"):
        store.workspace.approve(plan)
    store.workspace.approve(again := store.workspace.recover("clean"))
    assert ("dw.s.kid" in [step.asset for step in again.steps]) == ("outside" not in way)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_change_elsewhere_leaves_it_valid(store, hub, is_old):
    hub.is_old = is_old
    plan = store.workspace.recover("revenue")
    hub.put(e.dataset("beside"), upstreamLineage=e.upstreams(CLEAN))
    hub.put(REVENUE, globalTags=e.tags("gold"), ownership=e.owners("urn:li:corpuser:finance"))
    hub.requests.clear()
    store.workspace.approve(plan)
    assert any("entity/scroll" in line for line in hub.requests) == is_old
    hub.put(e.dataset("below"), upstreamLineage=e.upstreams(REVENUE))
    with pytest.raises(RefusedError, match="below is new"):
        store.workspace.run(plan)


def test_a_plan_does_not_run_unless_datahub_can_be_read(store, hub, lineal):
    hub.refusals = {"openapi": [503]}
    refused = lineal(store, "recover", "clean", "--yes")
    assert refused.status == 3
    assert f"lineal scan --forget {hub.url}" in " ".join(refused.err.split())
    store.write({"lineal.toml": shop.WAREHOUSE})
    lineal(store, "scan", "--forget", hub.url)
    assert lineal(store, "recover", "clean", "--yes").status == 0


@pytest.mark.slow
def test_a_table_in_another_warehouse_waits_for_a_person_or_is_run_as_configured(store, hub):
    for name in ("by_hand", "by_command"):
        urn = hub.put(
            e.dataset(f"dw.mart.{name}", "snowflake"), upstreamLineage=e.upstreams(REVENUE)
        )
        hub.put(f"urn:li:assertion:{name}", assertionInfo=e.volume(urn, e.rule("GREATER_THAN", 0)))
    shop.configure(store, hub, '[assets.by_command]\nrun = "echo done"\n')
    store.workspace.scan()
    assert store.workspace.snapshot().healthy
    run = store.recover("revenue")
    waiting, ran = step_of(run, "by_hand"), step_of(run, "by_command")
    assert (waiting.status, ran.status, ran.attempts) == ("waiting", "unchecked", 1)
    assert "only DataHub knows of it" in waiting.message
    assert [(check.name, check.status) for check in ran.checks] == [
        ("by_command: row count > 0", "skipped")
    ]
