import pytest
from datahub_stand_in import entities as e
from datahub_stand_in import shop
from datahub_stand_in.shop import CLEAN, RAW, REVENUE
from projects import Folder

from lineal import InputError, RefusedError

FEEDS = {("shop.raw.orders", "shop.main.clean"), ("shop.main.clean", "shop.main.revenue")}
COLUMNS = {
    "shop.main.clean.id": {"shop.raw.orders.id"},
    "shop.main.clean.amount": {"shop.raw.orders.amount"},
    "shop.main.clean.status": {"shop.raw.orders.status"},
    "shop.main.revenue.status": {"shop.main.clean.status"},
    "shop.main.revenue.total": {"shop.main.clean.amount"},
}


@pytest.fixture
def scanned(folder, hub):
    shop.build(folder)
    shop.configure(folder, hub, shop.EVERYTHING)
    folder.workspace.scan("sql")
    return folder


def carried_out(folder, plan):
    folder.workspace.approve(plan)
    run = folder.workspace.run(plan)
    assert [step.status for step in run.steps] == ["verified"] * len(run.steps), run.steps
    return run


def read_from(place, root):
    with Folder(root) as other:
        other.workspace.scan(place)
        return other.feeds(), other.column_lineage()[0]


def test_an_empty_datahub_gets_it_all_once_and_can_be_emptied_again(scanned, hub, lineal, tmp_path):
    assert "2 table edges, 5 column edges, 3 new datasets" in " ".join(
        lineal(scanned, "publish").out.split()
    )
    assert hub.written == []
    assert lineal(scanned, "publish", "--yes").status == 0
    assert read_from(hub.url, tmp_path / "other") == (FEEDS, COLUMNS)
    assert "DataHub has all of this lineage" in lineal(scanned, "publish", "--yes").out
    assert lineal(scanned, "retract", "--yes").status == 0
    assert hub.entities == {}


def test_what_datahub_has_is_kept_through_publishing_and_retracting(scanned, hub):
    far, node = e.dataset("far", "hive"), e.dataset("shop.main.revenue", "dbt")
    wide = e.flow([e.field(RAW, "ID")], [e.field(CLEAN, "ID"), e.field(CLEAN, "key")])
    hub.put(RAW, schemaMetadata=e.schema(ID="int", AMOUNT="int", STATUS="text"))
    hub.put(CLEAN, upstreamLineage=e.upstreams(far, RAW, flows=[wide]))
    hub.put(REVENUE, siblings={"siblings": [node], "primary": False})
    hub.put(node, upstreamLineage=e.upstreams(CLEAN))
    before, plan = hub.state(), scanned.workspace.publish()
    assert {one.urn: (one.upstreams, one.flows) for one in plan.steps[0].targets} == {
        CLEAN: ((), ((RAW, "AMOUNT", "amount"), (RAW, "STATUS", "status"))),
        REVENUE: ((), ((CLEAN, "amount", "total"), (CLEAN, "status", "status"))),
    }
    carried_out(scanned, plan)
    assert hub.entities[CLEAN]["upstreamLineage"]["fineGrainedLineages"][0] == wide
    carried_out(scanned, scanned.workspace.retract())
    assert hub.state() == before


def test_an_edge_that_another_tool_adds_meanwhile_is_not_lost(scanned, hub):
    def once():
        hub.meanwhile = lambda: None
        hub.put(CLEAN, upstreamLineage=e.upstreams(e.dataset("far")))

    for urn in (RAW, CLEAN, REVENUE):
        hub.put(urn)
    hub.meanwhile = once
    carried_out(scanned, scanned.workspace.publish())
    assert [one["dataset"] for one in hub.entities[CLEAN]["upstreamLineage"]["upstreams"]] == [
        e.dataset("far"),
        RAW,
    ]


@pytest.mark.parametrize(
    ("urn", "aspects"),
    [
        (CLEAN, {"ownership": e.owners("urn:li:corpuser:finance")}),
        (CLEAN, {"schemaMetadata": e.schema(theirs="int")}),
        (shop.CHART, {"chartInfo": e.shown("Chart", inputs=[{"string": CLEAN}])}),
    ],
)
def test_a_dataset_that_others_have_built_on_is_not_deleted(scanned, hub, urn, aspects):
    carried_out(scanned, scanned.workspace.publish())
    hub.put(urn, **aspects)
    (check,) = carried_out(scanned, scanned.workspace.retract()).steps[0].checks
    assert (set(hub.entities), "upstreamLineage" in hub.state()[CLEAN]) == ({CLEAN, urn}, False)
    assert "it leaves clean, which others" in check.message


def test_what_another_workspace_published_first_is_not_retracted(scanned, hub, tmp_path):
    plan = scanned.workspace.publish()
    with Folder(tmp_path / "other") as other:
        shop.build(other)
        shop.configure(other, hub, shop.EVERYTHING)
        carried_out(other, other.workspace.publish())
    theirs = hub.state()
    carried_out(scanned, plan)
    carried_out(scanned, scanned.workspace.retract())
    assert hub.state() == theirs


def test_datasets_that_were_published_and_then_recovered_are_all_taken_back(scanned, hub):
    carried_out(scanned, scanned.workspace.publish())
    scanned.workspace.scan()
    assert scanned.recover("clean").status == "succeeded"
    carried_out(scanned, scanned.workspace.retract())
    assert hub.entities == {}


def test_lineage_that_dbts_nodes_have_is_not_published_again(scanned, hub):
    nodes = {urn: urn.replace("duckdb", "dbt") for urn in (RAW, CLEAN, REVENUE)}
    hub.put(nodes[RAW], upstreamLineage=e.upstreams(hub.put(RAW)))
    for source, target in ((RAW, CLEAN), (CLEAN, REVENUE)):
        hub.put(nodes[target], upstreamLineage=e.upstreams(nodes[source]))
        hub.put(target, upstreamLineage=e.upstreams(nodes[target]))
    (step,) = scanned.workspace.publish().steps
    assert "0 table edges, 5 column edges, 0 new datasets" in step.note


def test_it_publishes_the_code_as_it_is_and_revives_no_dataset(scanned, hub, lineal):
    for urn in (RAW, CLEAN, REVENUE):
        hub.put(urn)
    scanned.edit("sql/revenue.sql", "sum(amount)", "sum(id)")
    plan = scanned.workspace.publish()
    assert "total from shop.main.clean.id" in lineal(scanned, "plans", plan.id).out
    hub.remove(REVENUE)
    carried_out(scanned, plan)
    assert set(hub.entities) == {RAW, CLEAN}


def test_it_keeps_to_the_allowlist_and_to_the_graph_that_was_approved(scanned, hub):
    shop.configure(scanned, hub)
    with pytest.raises(InputError, match="Nothing says which"):
        scanned.workspace.publish()
    shop.configure(scanned, hub, f'write = "{REVENUE}"')
    plan = scanned.workspace.publish()
    assert ([one.urn for one in plan.steps[0].targets], CLEAN in plan.warnings[0]) == (
        [REVENUE],
        True,
    )
    scanned.edit("sql/revenue.sql", "sum(amount)", "sum(id)")
    scanned.workspace.scan("sql")
    with pytest.raises(RefusedError, match="the graph has changed"):
        scanned.workspace.approve(plan)


def test_a_file_has_the_same_and_is_not_taken_for_a_source(scanned, hub, lineal, tmp_path):
    scanned.write({"lineal.toml": shop.WAREHOUSE})
    assert lineal(scanned, "publish", "-o", "out.json").status == 0
    assert read_from(scanned.root / "out.json", tmp_path / "other") == (FEEDS, COLUMNS)
    assert "datahub" not in [source.type for source in scanned.workspace.scan().sources]
    assert hub.requests == []
    data = scanned.contents()
    assert lineal(scanned, "publish", "-o", "shop.duckdb").status == 2
    assert scanned.contents() == data


def test_with_no_warehouse_it_must_be_told_the_platform(folder, lineal):
    folder.write(
        {"a.sql": "create table DW.S.B as select x from DW.S.A; copy DW.S.B to 's3://lake/b,1.csv'"}
    )
    folder.workspace.scan()
    assert "Give --platform" in lineal(folder, "publish", "-o", "out.json").err
    assert (
        "no environment called LIVE"
        in lineal(folder, "publish", "-o", "out.json", "--env", "live").err
    )
    file = folder.workspace.publish_as_file(platform="snowflake", env="dev").decode()
    assert e.dataset("dw.s.a", "snowflake", "DEV") in file
    assert e.dataset("lake/b%2C1.csv", "s3", "DEV") in file
