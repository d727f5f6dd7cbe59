"""DataHub's own SDK and MCP server keep the stand-in, and what Lineal sends to it, honest."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import datahub_stand_in
import pytest
from datahub_stand_in import entities as e
from datahub_stand_in import shop
from projects import Folder

from lineal import InputError

pytestmark = [pytest.mark.datahub, pytest.mark.slow]


@pytest.fixture
def sdk(datahub_python):
    def run(*words, given=None):
        program = Path(datahub_stand_in.__file__).with_name("with_sdk.py")
        # Without -P, the stand-in's own modules would hide those of the SDK's dependencies.
        return subprocess.run(
            [datahub_python, "-P", program, *words],
            input=json.dumps(given),
            capture_output=True,
            text=True,
        )

    return run


def succeeded(folder, plan):
    folder.workspace.approve(plan)
    assert folder.workspace.run(plan).status == "succeeded"


@pytest.mark.parametrize("api", ["restli", "openapi"])
def test_what_the_sdk_writes_is_read(folder, hub, sdk, api):
    emitted = sdk("emit", hub.url, api)
    assert emitted.returncode == 0, emitted.stderr
    assert folder.workspace.scan(hub.url).checks == 1
    assert folder.feeds() == {
        ("s3://lake/a,b(1)", "db.s.t"),
        ("db.s.t", "out"),
        ("db.s.t", "Chart"),
    }
    assert folder.column_lineage()[0] == {"db.s.t.y": {"s3://lake/a,b(1).x,1"}}
    assert folder.workspace.show("t").asset.tags == ("new", "old")


def test_every_aspect_that_lineal_sends_is_valid(store, hub, sdk):
    store.recover("raw.orders")
    store.fuzz(write_tests=True)
    store.write(
        {
            "sql/more.sql": 'create view "more (new)" as select id as "a,b", true as c, now() as d, [1] as f from clean'
        }
    )
    store.sql((store.root / "sql/more.sql").read_text())
    store.workspace.scan()
    succeeded(store, store.workspace.publish())
    succeeded(store, store.workspace.retract())
    validated = sdk("validate", given=hub.written)
    assert validated.returncode == 0, validated.stderr
    assert set(validated.stdout.split()) == {
        *("tagProperties", "globalTags", "incidentInfo", "incidentsSummary"),
        *("assertionInfo", "dataPlatformInstance", "assertionRunEvent"),
        *("upstreamLineage", "datasetProperties", "subTypes", "schemaMetadata"),
    }
    _, urn, name, value = next(one for one in hub.written if one[2] == "incidentInfo")
    for wrong in ({"type": "NO_SUCH"}, {"misspelt": 1}):
        assert sdk("validate", given=[("POST", urn, name, value | wrong)]).returncode


def test_the_aspects_that_tests_make_up_are_valid(hub, sdk):
    shop.fill(hub)
    one = e.rule("EQUAL_TO", 1)
    made = (
        e.metric(shop.RAW, "a", "MIN", one),
        e.query(shop.RAW, "select 1", one),
        e.freshness(shop.RAW, 1),
    )
    for number, info in enumerate(
        (*made, e.volume(shop.RAW, one, "true"), e.expectation(shop.RAW, "a", "SUM", one))
    ):
        hub.put(f"urn:li:assertion:{number}", assertionInfo=info)
    # A union's member is bare once the SDK has read it.
    del hub.entities[shop.CHART]["chartInfo"]["inputs"]
    validated = sdk(
        "validate",
        given=[("POST", urn, *pair) for urn, held in hub.entities.items() for pair in held.items()],
    )
    assert validated.returncode == 0, validated.stderr


def test_datahub_ingest_takes_the_published_file(folder, hub, sdk, tmp_path):
    shop.build(folder)
    folder.workspace.scan()
    (folder.root / "out.json").write_bytes(folder.workspace.publish_as_file())
    hub.put(
        shop.CLEAN,
        upstreamLineage=e.upstreams(e.dataset("far", "hive")),
        schemaMetadata=e.schema(theirs="int"),
    )
    ingested = sdk("ingest", hub.url, folder.root / "out.json")
    assert ingested.returncode == 0, ingested.stdout + ingested.stderr
    with Folder(tmp_path / "other") as other:
        other.workspace.scan(hub.url)
        assert other.feeds() == {
            ("far", "shop.main.clean"),
            ("shop.raw.orders", "shop.main.clean"),
            ("shop.main.clean", "shop.main.revenue"),
        }
        assert other.column_lineage()[0]["shop.main.revenue.total"] == {"shop.main.clean.amount"}
        assert other.workspace.show("clean").asset.schema.names == ("theirs",)


def test_the_mcp_server_is_read_over_http_with_the_token(folder, hub, datahub_python, monkeypatch):
    shop.fill(hub)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {k: v for k, v in os.environ.items() if k != "DATAHUB_GMS_TOKEN"}
    env |= {
        "DATAHUB_GMS_URL": hub.url,
        "FASTMCP_HOST": "127.0.0.1",
        "FASTMCP_PORT": str(port),
        "DATAHUB_MCP_DISABLE_DEFAULT_VIEW": "true",
    }
    with subprocess.Popen([datahub_python.with_name("mcp-server-datahub-http")], env=env) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.2)
            shop.configure(folder, hub, f'mcp = "http://127.0.0.1:{port}/mcp"', url=False)
            assert folder.workspace.scan().edges == 4
            monkeypatch.setenv("DATAHUB_GMS_TOKEN", "a-wrong-token")
            with pytest.raises(InputError, match="DATAHUB_GMS_TOKEN"):
                folder.workspace.scan()
        finally:
            server.terminate()
