import pytest
from datahub_stand_in import entities as e
from datahub_stand_in import shop
from datahub_stand_in.shop import RAW
from projects import fault_of

from lineal import RefusedError

AMOUNTS = "orders: amount between 1 and 10000"


def written(hub):
    return {urn: held for urn, held in hub.of_type("assertion").items() if ":lineal-" in urn}


def test_from_assertions_to_tests_in_datahub_and_back(store, hub, lineal):
    hub.put("urn:li:assertion:fresh", assertionInfo=e.freshness(RAW, 6))
    hub.put(
        "urn:li:assertion:trend",
        assertionInfo=e.query(RAW, "select 1", e.rule("EQUAL_TO", 1), "METRIC_CHANGE"),
    )
    before, data = hub.state(), store.contents()

    plan = lineal(store, "fuzz", "--write-tests", "--plan-only", "--json").json
    assert (plan["steps"][-1]["id"], plan["steps"][-1]["urns"]) == ("datahub:assertions", [RAW])
    assert any(
        "urn:li:assertion:trend on shop.raw.orders is not run" in one for one in plan["warnings"]
    )
    lineal(store, "approve", plan["plan"])
    hub.lag = 3
    run = store.workspace.run(plan["plan"])
    campaign = run.campaign
    assert (run.status, store.contents()) == ("succeeded", data)
    assert set(campaign.clean.tests) == {
        AMOUNTS,
        "orders: newest updated_at within 6 hours",
        "revenue: row count = 3",
    }
    assert fault_of(campaign, "sign_flip", "orders.amount").caught_by == (AMOUNTS,)
    assert fault_of(campaign, "new_category", "orders.status").caught_by == (
        "revenue: row count = 3",
    )
    assert fault_of(campaign, "stale_time", "orders.updated_at").verdict == "caught"
    missed = fault_of(campaign, "null_surge", "orders.amount")
    assert (missed.verdict, missed.exposures) == ("missed", ("Revenue by status", "Sales"))

    assertions = written(hub).values()
    logic = {one["assertionInfo"]["customAssertion"]["logic"] for one in assertions}
    assert logic == {(store.root / path).read_text() for path in campaign.tests_written} != set()
    for one in assertions:
        assert one["assertionInfo"]["customAssertion"].keys() == {"type", "entity", "logic"}
        assert (one["assertionRunEvent"]["runId"], one["assertionRunEvent"]["result"]["type"]) == (
            run.id,
            "SUCCESS",
        )
    # They are in the project, and so not listed among what cannot be run.
    hub.lag = 0
    assert [one.code for one in store.workspace.scan().findings] == ["unrunnable"]

    assert lineal(store, "retract", run.id, "--yes").status == 0
    assert hub.state() == before


def test_results_that_lag_too_long_are_waited_for_again(store, hub, lineal):
    hub.lag = 10_000
    failed = lineal(store, "fuzz", "--write-tests", "--fault", "null", "--yes", "--json")
    assert (failed.status, failed.json["steps"][-1]["status"]) == (1, "failed")
    assert "does not show the result of" in failed.json["steps"][-1]["message"]
    assert store.workspace.standing(failed.json["run"]).campaign.complete
    sent, hub.requests = written(hub), hub.requests + [""] * hub.lag
    # The new tests have made the campaign's own plan stale, and that must not matter.
    resumed = lineal(store, "run", failed.json["plan"], "--json")
    assert (resumed.status, written(hub)) == (0, sent)
    assert resumed.json["faults"] == failed.json["faults"]
    assert {step["attempts"] for step in resumed.json["steps"][:-1]} == {1}


def test_with_no_tests_written_nothing_is(store, hub):
    assert store.fuzz(faults=["sign_flip"]).score.caught == 1
    assert hub.written == []


def test_with_no_new_test_to_write_the_step_says_so(store, hub):
    plan = store.workspace.fuzz(select=["orders.amount"], faults=["sign_flip"], write_tests=True)
    store.workspace.approve(plan)
    run = store.workspace.run(plan)
    assert (run.status, run.steps[-1].status, hub.written) == ("succeeded", "unchecked", [])
    assert run.steps[-1].checks[0].message == "there was nothing to write"


def test_an_assertion_may_read_a_table_that_no_code_names(store, hub):
    store.sql("create table raw.statuses as select distinct status from raw.orders")
    hub.put(e.dataset("shop.raw.statuses"))
    unknown = "select count(*) from raw.orders anti join shop.raw.statuses using (status)"
    info = e.query(RAW, unknown, e.rule("EQUAL_TO", 0)) | {"description": "known"}
    hub.put("urn:li:assertion:known", assertionInfo=info)
    campaign = store.fuzz(faults=["new_category"])
    assert "orders: known" in fault_of(campaign, "new_category", "orders.status").caught_by


def test_a_sandbox_tag_keeps_faults_to_the_datasets_that_carry_it(store, hub, lineal):
    store.sql(
        "create table raw.people as select range::int as id, 'n' || range as name from range(50)"
    )
    store.write({"sql/names.sql": "create or replace table names as select * from raw.people"})
    people = hub.put(e.dataset("shop.raw.people"), globalTags=e.tags("pii"))
    shop.configure(store, hub, 'sandbox_tag = "Sandbox"')
    store.workspace.scan()
    plan = store.workspace.fuzz()
    assert plan.about == ("raw.orders",)
    assert "lacks the tag Sandbox in DataHub: raw.people" in plan.warnings[0]
    assert lineal(store, "fuzz", "--select", "people").status == 3
    assert lineal(store, "fuzz", "--sandbox-tag", "nobody-has-it").status == 3

    hub.put(RAW, globalTags=e.tags("pii"))
    hub.put(people, globalTags=e.tags("sandbox"))
    with pytest.raises(RefusedError, match=r"shop\.raw\.orders no longer has the tag sandbox"):
        store.workspace.approve(plan)
    assert store.workspace.fuzz().about == ("raw.people",)


@pytest.mark.slow
def test_a_dbt_project_and_its_siblings(project, hub):
    project.write(
        {
            "models/sources.yml": "version: 2\nsources:\n  - name: raw\n    tables: [{name: orders}]\n",
            "models/clean.sql": "select id, amount from {{ source('raw', 'orders') }}",
            "lineal.toml": f'[datahub]\nurl = "{hub.url}"\nwrite = "*"\n',
        }
    )
    project.change(
        "create schema raw; create table raw.orders as select range::int as id, (range % 9 + 1)::int as amount from range(99)"
    )
    project.dbt("run")
    source, model = e.dataset("shop.raw.orders", "dbt"), e.dataset("shop.main.clean", "dbt")
    hub.put(RAW, siblings={"siblings": [source], "primary": False})
    hub.put(source, upstreamLineage=e.upstreams(RAW), ownership=e.owners("urn:li:corpuser:ingest"))
    hub.put(model, upstreamLineage=e.upstreams(source))
    hub.put(shop.CLEAN, upstreamLineage=e.upstreams(model))
    hub.put(
        "urn:li:assertion:a", assertionInfo=e.values(model, "amount", e.rule("GREATER_THAN", 0))
    )
    dbts = e.expectation(model, "id", "IDENTITY", e.rule("NOT_NULL"))
    hub.put(
        "urn:li:assertion:b",
        assertionInfo=dbts | {"customProperties": {"dbt_unique_id": "test.small.x"}},
    )
    report = project.workspace.scan()
    assert (report.assets, report.findings) == (2, ())
    assert project.workspace.show("orders").asset.owners == ("ingest",)

    caught = fault_of(project.fuzz(faults=["sign_flip"]), "sign_flip", "orders.amount")
    assert caught.caught_by == ("clean: amount > 0",)
    project.change("drop table clean")
    run = project.recover()
    assert (
        run.status,
        [c.status for s in run.steps for c in s.checks if c.name == "clean: amount > 0"],
    ) == ("succeeded", ["passed"])
    assert [urn for _, urn, name, _ in hub.written if name == "globalTags"] == [shop.CLEAN]
