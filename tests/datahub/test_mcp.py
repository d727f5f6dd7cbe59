import json

import pytest
from datahub_stand_in import TOKEN, shop
from datahub_stand_in import entities as e
from datahub_stand_in.shop import CLEAN, RAW, REVENUE

from lineal import InputError, RefusedError


def through(folder, hub, command, more="", *, url=True):
    shop.configure(folder, hub, f"mcp = {json.dumps(command)}\n{more}", url=url)


def fan_out(hub, size):
    hub.put(RAW)
    for number in range(size):
        hub.put(e.dataset(f"db.s.child{number}"), upstreamLineage=e.upstreams(RAW))


def test_alone_it_gives_the_assets_and_edges_that_the_api_does(folder, hub, mcp, monkeypatch):
    shop.fill(hub)
    job = "urn:li:dataJob:(urn:li:dataFlow:(airflow,nightly,prod),copy)"
    hub.put(
        job,
        dataJobInfo={"name": "Copy"},
        dataJobInputOutput={
            "inputDatasets": [hub.put(e.dataset("in", "kafka"))],
            "outputDatasets": [RAW],
        },
    )
    feature = hub.put(
        "urn:li:mlFeature:(customers,spend)", mlFeatureProperties={"sources": [CLEAN]}
    )
    hub.put(
        "urn:li:mlFeatureTable:(urn:li:dataPlatform:feast,customers)",
        mlFeatureTableProperties={"mlFeatures": [feature]},
    )
    hub.put(
        "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)",
        mlModelProperties={"mlFeatures": [feature]},
    )
    hub.put(
        REVENUE,
        domains={"domains": [hub.put("urn:li:domain:1", domainProperties={"name": "Finance"})]},
    )

    def graph():
        folder.workspace.scan()
        found = folder.workspace.export()
        assets = {
            (a.id, a.name, a.kind, a.owners, a.tags, frozenset(a.columns)) for a in found.assets
        }
        return assets, {(one.source, one.target, one.kind, one.via) for one in found.edges}

    shop.configure(folder, hub)
    expected = graph()
    monkeypatch.setenv("DATAHUB_GMS_URL", hub.url)
    through(folder, hub, mcp, url=False)
    hub.requests.clear()
    assert graph() == expected
    assert not any("openapi" in line for line in hub.requests)


@pytest.mark.slow
def test_an_asset_with_500_children_loses_none(folder, hub, mcp, monkeypatch):
    monkeypatch.setenv("TOOL_RESPONSE_TOKEN_LIMIT", "6000")
    fan_out(hub, 500)
    through(folder, hub, mcp)
    folder.workspace.scan()
    assert len(folder.workspace.impact("orders").assets) == 500


def test_lineage_that_stops_short_of_its_total_is_refused(folder, hub, mcp):
    fan_out(hub, 40)
    hub.cap = 30
    through(folder, hub, mcp, f'urn_prefix = "{RAW}"')
    with pytest.raises(InputError, match=r"of the downstreams of .*, it counts 40 and gave 30"):
        folder.workspace.scan()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("no-total", "it gives no total for the upstreams"),
        ("no-offset", "get_lineage of DataHub's MCP server takes no `offset`"),
        ("no-lineage", "has no tool called get_lineage"),
        ("repeats", "it repeats some of its dataset entities"),
        ("one-sided", "and not the reverse"),
    ],
)
def test_a_server_that_cannot_prove_its_answer_is_refused(folder, hub, imitation, fault, said):
    fan_out(hub, 130)
    only = f'urn_prefix = ["{RAW}", "{e.dataset("db.s.child1")}"]'
    through(folder, hub, f"{imitation} {fault}", only)
    with pytest.raises(InputError, match=said):
        folder.workspace.scan()


@pytest.mark.slow
def test_a_recovery_is_bound_and_read_again_through_it(store, hub, mcp):
    through(store, hub, mcp, shop.EVERYTHING)
    store.workspace.scan()
    run = store.recover("revenue")
    marker = next(step for step in run.steps if step.id == "datahub:marker")
    assert [(check.name, check.status) for check in marker.checks] == [
        ("a read of DataHub shows it", "passed"),
        ("a read through MCP shows it", "passed"),
    ]
    hub.put(e.dataset("kid"), upstreamLineage=e.upstreams(REVENUE))
    with pytest.raises(RefusedError, match=r"lineage of shop\.main\.revenue has changed"):
        store.workspace.approve(run.plan)


@pytest.mark.slow
def test_a_campaigns_results_and_their_retraction_are_read_through_it(store, hub, mcp):
    through(store, hub, mcp, shop.EVERYTHING)
    for compile in (
        lambda: store.workspace.fuzz(write_tests=True, faults=["null"]),
        store.workspace.retract,
    ):
        store.workspace.scan()
        plan = compile()
        store.workspace.approve(plan)
        assert [check.status for check in store.workspace.run(plan).steps[-1].checks] == [
            "passed"
        ] * 2


@pytest.mark.slow
def test_a_marker_that_it_does_not_show_does_not_count(store, hub, imitation):
    through(store, hub, f"{imitation} cached", shop.EVERYTHING)
    store.workspace.scan()
    (failed,) = (step for step in store.recover("revenue").steps if not step.done)
    assert (
        failed.message
        == "a read through MCP shows it: after 1 second, it does not show the tag on revenue"
    )


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-program", "No such file"),
        ("sh -c 'echo Bad $DATAHUB_GMS_TOKEN >&2'", "Bad *****"),
        ("'", "is no command"),
    ],
)
def test_a_server_that_does_not_start_is_explained(folder, hub, lineal, command, said):
    through(folder, hub, command)
    refused = lineal(folder, "scan")
    assert (refused.status, said in " ".join(refused.err.split()), TOKEN in refused.err) == (
        2,
        True,
        False,
    )
