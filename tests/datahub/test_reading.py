from pathlib import Path

import pytest
from datahub_stand_in import TOKEN, shop
from datahub_stand_in import entities as e
from datahub_stand_in.shop import CLEAN, RAW, REVENUE

from lineal import InputError

FLOW = "urn:li:dataFlow:(airflow,nightly,prod)"
JOB, EARLIER = (f"urn:li:dataJob:({FLOW},{task})" for task in ("copy", "wait"))
FEATURE = "urn:li:mlFeature:(customers,spend)"
MODEL = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)"


@pytest.fixture
def empty(folder, hub):
    folder.write({"lineal.toml": f'[datahub]\nurl = "{hub.url}"\nbackoff = 0\n'})
    return folder


def names(folder):
    return [asset.name for asset in folder.workspace.ls()]


def chain(hub, size):
    for number in range(size):
        above = [e.dataset(f"db.s.t{number - 1}")] * bool(number)
        hub.put(e.dataset(f"db.s.t{number}"), upstreamLineage=e.upstreams(*above))


def test_every_kind_of_entity_and_edge(empty, hub):
    shop.fill(hub)
    odd, topic = (
        e.dataset("lake/a%2Cb%281%29/x,y(2.csv", "s3"),
        e.dataset("shop.raw.orders", "kafka"),
    )
    flows = [
        e.flow(
            [e.field(topic, "[version=2.0].[type=struct].order.[type=int].total")],
            [e.field(RAW, "amount")],
        )
    ]
    hub.put(topic)
    hub.put(FLOW, dataFlowInfo={"name": "Nightly"})
    hub.put(
        JOB,
        dataJobInfo={"name": "Copy orders", "type": {"string": "COMMAND"}},
        dataJobInputOutput={
            "inputDatasets": [topic],
            "inputDatasetEdges": [{"destinationUrn": odd}],
            "outputDatasets": [RAW],
            "inputDatajobs": [EARLIER],
            "fineGrainedLineages": flows,
        },
    )
    hub.put(FEATURE, mlFeatureProperties={"sources": [CLEAN]})
    hub.put(
        "urn:li:mlFeatureTable:(urn:li:dataPlatform:feast,customers)",
        mlFeatureTableProperties={"mlFeatures": [FEATURE]},
    )
    hub.put(
        MODEL,
        mlModelProperties={
            "mlFeatures": [FEATURE],
            "trainingJobs": ["urn:li:dataProcessInstance:r1"],
        },
    )
    hub.put("urn:li:dataProcessInstance:r1", dataProcessInstanceInput={"inputs": [REVENUE]})
    hub.put("urn:li:dataProcessInstance:r2", dataProcessInstanceInput={"inputs": [RAW]})
    hub.put("urn:li:domain:3f9a", domainProperties={"name": "Finance"})
    terms = {"terms": [{"urn": "urn:li:glossaryTerm:Money"}], "auditStamp": e.STAMP}
    hub.put(
        REVENUE,
        domains={"domains": ["urn:li:domain:3f9a"]},
        glossaryTerms=terms,
        globalTags=e.tags("gold"),
    )
    hub.put(CLEAN, subTypes={"typeNames": ["View"]})
    assert empty.workspace.scan().findings == ()

    graph = empty.workspace.export()
    called = {asset.id: f"{asset.kind} {asset.name}" for asset in graph.assets}
    assert {(called[one.source], one.kind, called[one.target]) for one in graph.edges} == {
        ("topic shop.raw.orders", "reads", "job Copy orders"),
        ("path s3://lake/a,b(1)/x,y(2.csv", "reads", "job Copy orders"),
        ("job Copy orders", "writes", "table shop.raw.orders"),
        ("topic shop.raw.orders", "feeds", "table shop.raw.orders"),
        ("path s3://lake/a,b(1)/x,y(2.csv", "feeds", "table shop.raw.orders"),
        ("job nightly.wait", "uses", "job Copy orders"),
        ("job Copy orders", "uses", "pipeline Nightly"),
        ("table shop.raw.orders", "feeds", "view shop.main.clean"),
        ("view shop.main.clean", "feeds", "table shop.main.revenue"),
        ("table shop.main.revenue", "feeds", "chart Revenue by status"),
        ("chart Revenue by status", "feeds", "dashboard Sales"),
        ("view shop.main.clean", "feeds", "feature customers.spend"),
        ("feature customers.spend", "feeds", "feature_table customers"),
        ("feature customers.spend", "feeds", "ml_model churn"),
        ("table shop.main.revenue", "reads", "job r1"),
        ("job r1", "writes", "ml_model churn"),
        ("table shop.main.revenue", "feeds", "ml_model churn"),
    }
    assert [(one.source_column, one.target_column) for one in graph.column_edges] == [
        ("order.total", "amount")
    ]
    assert empty.workspace.show(REVENUE).asset.tags == ("domain:Finance", "gold", "term:Money")
    raw = empty.workspace.show(RAW).asset
    assert (raw.owners, raw.schema.names) == (
        ("ingest@example.com",),
        ("id", "amount", "status", "updated_at"),
    )
    assert [one.asset.name for one in empty.workspace.trace("sales", depth=1).assets] == [
        "Revenue by status"
    ]


def test_what_is_soft_deleted_is_gone_with_its_edges(empty, hub):
    shop.fill(hub)
    hub.put(CLEAN, status={"removed": True})
    hub.put("urn:li:assertion:amounts", status={"removed": True})
    assert empty.workspace.scan().checks == 1
    assert empty.feeds() == {
        ("shop.main.revenue", "Revenue by status"),
        ("Revenue by status", "Sales"),
    }


def test_a_dataset_that_sql_describes_is_the_same_asset_in_either_order(folder, hub):
    shop.fill(hub)
    shop.build(folder)
    hub.put(e.dataset("shop.raw.orders", "mysql"))
    hub.put(e.dataset("shop.raw.orders", env="DEV"), ownership=e.owners("urn:li:corpuser:intern"))
    folder.write({"lineal.toml": shop.WAREHOUSE})
    exports = []
    for order in ((hub.url, "sql"), ("sql", hub.url)):
        for place in order:
            folder.workspace.scan(place)
        exports.append(folder.workspace.export())
        shown = folder.workspace.show(RAW)
        assert (shown.asset.id, shown.asset.owners) == (
            "duckdb://shop.duckdb/raw.orders",
            ("ingest@example.com",),
        )
        assert [edge.provenance for edge in shown.edges if edge.kind == "feeds"] == ["both"]
        assert [a.name for a in folder.workspace.ls("orders")] == [
            "raw.orders",
            "shop.raw.orders",
            "shop.raw.orders (DEV)",
        ]
        folder.workspace.forget(*order)
    assert exports[0] == exports[1]


def test_namesakes_in_other_databases_are_other_tables(folder, hub):
    shop.fill(hub)
    shop.build(folder)
    shop.configure(folder, hub)
    others = ["other.raw.orders", "replica.shop.raw.orders"]
    for name in others:
        hub.put(e.dataset(name), ownership=e.owners("urn:li:corpuser:stranger"))
    for name in ("s.t", "db.s.t"):
        hub.put(e.dataset(name, "hive"))
    assert folder.workspace.scan().findings == ()
    own = folder.workspace.show(RAW).asset
    assert (own.id, own.owners) == ("duckdb://shop.duckdb/raw.orders", ("ingest@example.com",))
    assert {*others, "s.t", "db.s.t"} <= set(names(folder))


def test_every_version_of_a_model_is_read(empty, hub):
    hub.put(FEATURE, mlFeatureProperties={"sources": [CLEAN]})
    for version in ("1", "2"):
        hub.put(
            MODEL.replace("churn", f"churn_{version}"),
            mlModelProperties={"mlFeatures": [FEATURE]},
            versionProperties={"versionSet": "urn:li:versionSet:(a,b)", "isLatest": version == "2"},
        )
    empty.workspace.scan()
    reached = {one.asset.name for one in empty.workspace.impact("clean").assets}
    assert reached == {"customers.spend", "churn_1", "churn_2"}


def test_a_report_is_reached_by_its_fields_and_its_dataset_has_its_title(empty, hub):
    guid = e.dataset("6cbbeeb2-9f3a-00f6-2342-17139d6e97ae", "tableau")
    hub.put(guid, datasetProperties={"name": "Sales extract"}, schemaMetadata=e.schema(a="", b=""))
    hub.put(
        shop.CHART,
        chartInfo=e.shown("Chart", inputs=[{"string": guid}]),
        inputFields={"fields": [{"schemaFieldUrn": e.field(urn, "a")} for urn in (guid, RAW)]},
    )
    empty.workspace.scan()
    assert empty.feeds() == {("Sales extract", "Chart")}
    reached = [empty.workspace.impact(f"Sales extract.{column}").assets for column in "ab"]
    assert [[one.asset.name for one in each] for each in reached] == [["Chart"], []]


def test_a_filter_keeps_the_job_between_two_datasets_and_tells_of_any_other(empty, hub):
    for job, source, target in ((JOB, RAW, CLEAN), (EARLIER, e.dataset("in", "kafka"), RAW)):
        hub.put(job, dataJobInputOutput={"inputDatasets": [source], "outputDatasets": [target]})
    (finding,) = empty.workspace.scan(hub.url, platform="duckdb").findings
    assert empty.feeds() == {("shop.raw.orders", "shop.main.clean")}
    assert finding.message == "shop.raw.orders is made from wait, which the filters leave out."


def test_a_platform_instance_is_no_part_of_a_name_unless_it_tells_two_apart(empty, hub):
    for instance, table in (("eu", "a"), ("eu", "b"), ("us", "b")):
        own = {
            "platform": "urn:li:dataPlatform:postgres",
            "instance": f"urn:li:dataPlatformInstance:(urn:li:dataPlatform:postgres,{instance})",
        }
        hub.put(e.dataset(f"{instance}.db.s.{table}", "postgres"), dataPlatformInstance=own)
    empty.workspace.scan()
    assert names(empty) == ["db.s.a", "eu.db.s.b", "us.db.s.b"]


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (["--platform", "Postgres"], ["db.s.a", "db.s.b", "db.s.dev"]),
        (
            ["--platform", "postgres", "--platform", "looker", "--env", "prod"],
            ["Chart", "db.s.a", "db.s.b"],
        ),
        (["--env", "DEV"], ["db.s.dev"]),
        (["--env", "PROD"], ["Chart", "customers.spend", "db.s.a", "db.s.b", "far"]),
        (["--domain", "finance"], ["db.s.b"]),
        (["--urn-prefix", "urn:li:dataset:(urn:li:dataPlatform:hive,"], ["far"]),
    ],
)
def test_filters(empty, hub, lineal, words, kept, is_old):
    hub.is_old = is_old
    a, b, node = (
        e.dataset("db.s.a", "postgres"),
        e.dataset("db.s.b", "postgres"),
        e.dataset("db.s.b", "dbt"),
    )
    hub.put(a, upstreamLineage=e.upstreams(hub.put(e.dataset("far", "hive"))))
    hub.put(b, siblings={"siblings": [node], "primary": False})
    hub.put(
        node,
        upstreamLineage=e.upstreams(a),
        siblings={"siblings": [b], "primary": True},
        domains={"domains": ["urn:li:domain:2"]},
    )
    hub.put(e.dataset("db.s.dev", "postgres", "DEV"))
    hub.put("urn:li:domain:1", domainProperties={"name": "Finance"})
    hub.put(
        "urn:li:domain:2", domainProperties={"name": "Billing", "parentDomain": "urn:li:domain:1"}
    )
    hub.put("urn:li:chart:(looker,1)", chartInfo=e.shown("Chart", inputs=[{"string": b}]))
    hub.put(FEATURE, mlFeatureProperties={"sources": [e.dataset("far", "hive")]})
    scanned = lineal(empty, "scan", *words, "--json")
    assert names(empty) == kept
    assert (("db.s.a", "db.s.b") in empty.feeds()) == ("db.s.a" in kept)
    said = [one["message"] for one in scanned.json["findings"]]
    assert ("db.s.a is made from far, which the filters leave out." in said) == (
        "db.s.a" in kept and "far" not in kept
    )


def test_a_filter_that_nothing_matches_is_an_error(empty, hub):
    shop.fill(hub)
    empty.write({"lineal.toml": f'[datahub]\nurl = "{hub.url}"\nplatform = "duckdv"\n'})
    with pytest.raises(InputError, match="has platform duckdv"):
        empty.workspace.scan()


def test_an_asset_with_500_children_loses_none(empty, hub):
    hub.cap = 30
    children = {f"db.s.child{number}" for number in range(500)}
    for name in children:
        hub.put(e.dataset(name), upstreamLineage=e.upstreams(RAW))
    empty.workspace.scan()
    assert {one.asset.name for one in empty.workspace.impact("orders").assets} == children


@pytest.mark.slow
def test_50000_entities_take_requests_by_the_page(empty, hub):
    chain(hub, 50_000)
    report = empty.workspace.scan()
    assert (report.assets, report.edges) == (50_000, 49_999)
    assert len(hub.requests) < 150


def test_requests_grow_with_pages_and_not_with_entities_or_owners(empty, hub):
    chain(hub, 2_100)
    for number, urn in enumerate(list(hub.entities)):
        hub.put(urn, ownership=e.owners(f"urn:li:corpuser:u{number % 300}"))
    assert empty.workspace.scan().edges == 2_099
    assert len(hub.requests) < 20


def lose_one(page, number):
    del page["entities"][: number == 1]


def stop_early(page, number):
    page.pop("scrollId" if number == 1 else "", None)


def repeat_one(page, number):
    page["entities"][: number == 1] = [{"urn": e.dataset("db.s.t0")}] * (number == 1)


def recount(page, number):
    page["totalCount"] += number


def go_round(page, number):
    page |= {"scrollId": "1 ", "entities": []} if number else {}


def no_value(page, number):
    page["entities"][0]["upstreamLineage"] = {}


def no_list(page, number):
    del page["entities"]


@pytest.mark.parametrize(
    ("tamper", "said"),
    [
        (lose_one, "it counts 25, and gave 24"),
        (stop_early, "it counts 25, and gave 20"),
        (repeat_one, "db.s.t0,PROD) twice"),
        (recount, "one page counts 25, and another 27"),
        (go_round, "there are more pages, and gives none"),
        (no_value, "an aspect with no value, 'upstreamLineage'"),
        (no_list, "no list of entities"),
    ],
)
def test_an_answer_that_is_not_whole_leaves_the_last_graph(empty, hub, lineal, tamper, said):
    chain(hub, 20)
    empty.workspace.scan()
    before = empty.workspace.export()
    chain(hub, 25)
    hub.cap, hub.tamper = 10, tamper
    refused = lineal(empty, "scan", "--json")
    assert (refused.status, empty.workspace.export()) == (2, before)
    assert said in refused.json["error"]["message"]


@pytest.mark.parametrize("counted", [None, 20])
def test_with_no_true_total_it_lists_them_again_from_the_other_end(
    empty, hub, monkeypatch, counted
):
    monkeypatch.setattr("lineal.clients.datahub.paging._MOST_COUNTED", 20)
    chain(hub, 25)
    hub.cap, hub.counted = 10, counted
    assert empty.workspace.scan().assets == 25
    hub.tamper = stop_early
    with pytest.raises(InputError, match="only one of two listings has"):
        empty.workspace.scan()


def test_an_entity_that_comes_while_it_pages_costs_another_try(empty, hub):
    chain(hub, 25)
    hub.cap, hub.tamper = 10, lambda *_: hub.put(e.dataset("db.s.a"))
    assert empty.workspace.scan().assets == 26


def test_it_asks_again_after_longer_and_longer(empty, hub, monkeypatch):
    waits = []
    monkeypatch.setattr(
        "lineal.clients.datahub.api.threading", type("T", (), {"Event": lambda: Pauses(waits)})
    )
    empty.edit("lineal.toml", "backoff = 0", "")
    chain(hub, 3)
    hub.refusals = {"scroll": [429, 500, 503, 206, 0]}
    assert (empty.workspace.scan().assets, waits) == (3, [0.5, 1, 2, 4])
    hub.refusals = {"scroll": [502]}
    with pytest.raises(InputError, match=r"(?s)answered 502.*asked 6 times"):
        empty.workspace.scan()


class Pauses:
    def __init__(self, waits):
        self.wait, self.is_set = waits.append, lambda: False


@pytest.mark.parametrize(
    ("token", "refusals", "said"),
    [
        ("", {}, "needs a token (401)"),
        ("a-wrong-token", {}, "did not accept the token (401)"),
        (TOKEN, {"scroll": [403]}, "The token is not permitted"),
        (TOKEN, {"scroll": [404]}, "does not answer as DataHub's API does"),
        ("two\nlines", {}, "one line of text"),
    ],
)
def test_a_refusal_is_explained_at_once_and_without_the_token(
    empty, hub, lineal, monkeypatch, token, refusals, said
):
    monkeypatch.delenv("DATAHUB_GMS_TOKEN")
    monkeypatch.setenv("MINE", token)
    empty.edit("lineal.toml", "backoff", 'token = "${MINE}"\nbackoff')
    hub.refusals = refusals
    refused = lineal(empty, "scan")
    assert (refused.status, said in " ".join(refused.err.split())) == (2, True)
    assert len(hub.requests) <= 1
    assert not token or token not in refused.err


def test_a_token_that_may_not_see_users_still_scans(empty, hub):
    shop.fill(hub)
    hub.refusals = {"corpgroup": [403]}
    empty.workspace.scan()
    assert empty.workspace.show("orders").asset.owners == ("ingest",)


def test_a_url_alone_is_enough_with_the_token_that_datahub_init_saved(
    folder, hub, lineal, monkeypatch
):
    shop.fill(hub)
    monkeypatch.delenv("DATAHUB_GMS_TOKEN")
    assert "needs a token" in lineal(folder, "scan", hub.url).err
    saved = Path.home() / ".datahubenv"
    saved.write_text(f"gms:\n  server: http://127.0.0.1:1\n  token: {TOKEN}\n")
    assert "needs a token" in lineal(folder, "scan", hub.url).err
    saved.write_text(f"gms:\n  server: {hub.url}/\n  token: {TOKEN}\n")
    assert lineal(folder, "scan", f"{hub.url}/", "--json").json["assets"] == 5
    refused = lineal(folder, "scan", f"{hub.url}?token={TOKEN}")
    assert (refused.status, TOKEN in refused.err) == (2, False)
