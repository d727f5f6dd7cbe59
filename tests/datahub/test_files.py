import json
import os
import re
from pathlib import Path

import pytest
from datahub_stand_in import entities as e

from lineal import InputError

A, B, C = (e.dataset(f"db.s.{name}") for name in "abc")


def proposal(urn, name, value, change="UPSERT"):
    return {
        "entityType": urn.split(":")[2],
        "entityUrn": urn,
        "changeType": change,
        "aspectName": name,
        "aspect": {"json": value},
    }


def snapshot(urn, **aspects):
    listed = [
        {f"com.linkedin.pegasus2avro.dataset.{name}": value} for name, value in aspects.items()
    ]
    return {
        "auditHeader": None,
        "proposedSnapshot": {
            "com.linkedin.pegasus2avro.metadata.snapshot.DatasetSnapshot": {
                "urn": urn,
                "aspects": listed,
            }
        },
    }


def op(op, *keys, value=None):
    return {
        "op": op,
        "path": "".join(f"/{key.replace('/', '~1')}" for key in keys),
        "value": value or {},
    }


RECORDS = [
    snapshot(B, UpstreamLineage=e.upstreams(A) | {"fineGrainedLineages": None}),
    proposal(C, "upstreamLineage", e.upstreams(B)),
]
CHAIN = {("db.s.a", "db.s.b"), ("db.s.b", "db.s.c")}


@pytest.fixture
def samples():
    if not os.environ.get("LINEAL_SAMPLES"):
        pytest.skip("LINEAL_SAMPLES names no folder of samples")
    return Path(os.environ["LINEAL_SAMPLES"], "datahub")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=4).replace("\n", "\r\n").encode("utf-16"),
        json.dumps(RECORDS).encode("utf-8-sig"),
        "\n\n".join(map(json.dumps, RECORDS)).encode(),
        json.dumps(
            [
                RECORDS[0],
                RECORDS[1]
                | {
                    "aspect": {
                        "value": json.dumps(e.upstreams(B)),
                        "contentType": "application/json",
                    }
                },
            ]
        ).encode(),
    ],
    ids=["utf-16", "bom", "lines", "as text"],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_file_is_read_however_it_was_saved(folder, text, named):
    folder.write({"out/mcps.json": text})
    report = folder.workspace.scan(*["out/mcps.json"] * named)
    assert ([one.type for one in report.sources], report.findings, folder.feeds()) == (
        ["datahub"],
        (),
        CHAIN,
    )


def test_records_apply_in_order_and_across_files(folder):
    path, gone = e.dataset("lake/x/y", "s3"), e.dataset("gone")
    flows = [e.flow([e.field(A, "x"), e.field(A, "y")], [e.field(B, "x")])]
    keyed = {"arrayPrimaryKeys": {"tags": ["attribution␟source", "tag"]}}
    first = [
        snapshot(
            B,
            UpstreamLineage=e.upstreams(A, C, gone, flows=flows),
            GlobalTags=e.tags("old", "kept"),
            Ownership=e.owners("urn:li:corpuser:x"),
        ),
        proposal(gone, "status", {"removed": False}),
    ]
    second = [
        proposal(
            B,
            "upstreamLineage",
            [op("remove", "upstreams", C), op("add", "upstreams", path, value={"dataset": path})],
            "PATCH",
        ),
        proposal(
            B,
            "upstreamLineage",
            [op("remove", "fineGrainedLineages", "NONE", e.field(B, "x"), "NONE", e.field(A, "y"))],
            "PATCH",
        ),
        proposal(
            B,
            "globalTags",
            keyed
            | {
                "patch": [
                    op("remove", "tags", "", "urn:li:tag:old"),
                    op("add", "tags", "", "urn:li:tag:new", value={"tag": "urn:li:tag:new"}),
                ]
            },
            "PATCH",
        ),
        proposal(B, "globalTags", e.tags("never"), "CREATE"),
        proposal(B, "ownership", None, "DELETE"),
        proposal(gone, "datasetKey", None, "DELETE"),
    ]
    folder.write({"9.json": json.dumps(first), "10.json": json.dumps(second)})
    assert folder.workspace.scan().findings == ()
    assert folder.feeds() == {("db.s.a", "db.s.b"), ("s3://lake/x/y", "db.s.b")}
    assert folder.column_lineage()[0] == {"db.s.b.x": {"db.s.a.x"}}
    asset = folder.workspace.show("b").asset
    assert (asset.tags, asset.owners) == (("kept", "new"), ())


def test_a_bad_record_is_a_finding_and_the_rest_is_read(folder):
    bad = [
        7,
        {"entityUrn": A},
        proposal(A, "upstreamLineage", {"upstreams": [{"dataset": "nonsense"}]}),
        proposal("urn:li:dataset:x", "status", {}),
        proposal(A, None, e.upstreams(C)),
        proposal("urn:li:assertion:x", "assertionInfo", {"customProperties": 5}),
    ]
    folder.write({"m.json": "[\n" + ",\n".join(map(json.dumps, [*RECORDS, *bad])) + "\n]"})
    findings = folder.workspace.scan().findings
    assert [(one.code, one.origin.line) for one in findings] == [
        ("unparsed", line) for line in range(4, 10)
    ]
    assert folder.feeds() == CHAIN


@pytest.mark.parametrize("cut", [1, 30])
def test_a_file_that_is_cut_short_leaves_the_last_graph(folder, cut):
    folder.write({"m.json": json.dumps(RECORDS)})
    folder.workspace.scan("m.json")
    folder.write({"m.json": json.dumps(RECORDS)[:-cut]})
    with pytest.raises(InputError, match=r"m\.json is cut short"):
        folder.workspace.scan("m.json")
    assert folder.feeds() == CHAIN


def test_a_file_with_words_before_its_json_is_refused_as_datahubs(folder):
    folder.write({"m.json": f"// exported\n{json.dumps(RECORDS)}"})
    with pytest.raises(InputError, match=r"m\.json:1 is not JSON"):
        folder.workspace.scan("m.json")


def declared(path):
    """The pairs of datasets, and of their fields, that a file states: by its text, less siblings."""
    table = r"urn:li:dataset:\(urn:li:dataPlatform:[\w-]+,([^,]+),PROD\)"
    tables, columns = set(), set()
    for record in json.loads(path.read_text()):
        text = json.dumps(record).replace("~1", "/")
        if "pstreamLineage" not in text:
            continue
        target = re.search(rf'"(?:entityUrn|urn)": "{table}', text)[1]
        tables |= {(source, target) for source in re.findall(rf'"dataset": "{table}', text)}
        field = rf"urn:li:schemaField:\({table},([^)]+)\)"
        for sources, to in re.findall(
            r'"upstreams": \[("urn:li:schemaField.*?")\].*?"downstreams": \[(.*?)\]', text
        ):
            columns |= {
                (*source, *re.search(field, to).groups()) for source in re.findall(field, sources)
            }
        columns |= {
            (*found[2:], *found[:2]) for found in re.findall(rf"/{field}/\w+/{field}", text)
        }
    return {one for one in tables if one[0] != one[1]}, {one for one in columns if one[0] != one[2]}


@pytest.mark.parametrize(
    ("name", "assets"),
    [
        ("bootstrap_mce", 48),
        ("complex_dataset_patch", 3),
        ("dbt_test_target_platform_primary_siblings_golden", 18),
        ("test_temp_table", 4),
        ("unity_catalog_mces_golden", 8),
    ],
)
def test_a_sample_loads_with_the_edges_that_it_states(folder, samples, name, assets):
    report = folder.workspace.scan(samples / f"{name}.json")
    graph, (tables, columns) = folder.workspace.export(), declared(samples / f"{name}.json")
    data = {
        one.id: one.name.removeprefix("s3://")
        for one in graph.assets
        if one.kind in ("table", "view", "path", "topic", "ephemeral")
    }
    direct = (
        one for one in graph.edges if one.kind == "feeds" and not one.via and one.target in data
    )
    assert {(data[one.source], data[one.target]) for one in direct} == tables != set()
    assert (
        {
            (data[c.source], c.source_column, data[c.target], c.target_column)
            for c in graph.column_edges
        }
        == columns
        != set()
    )
    assert (report.assets, {one.code for one in report.findings} - {"unrunnable"}) == (
        assets,
        set(),
    )


def test_the_samples_reach_dashboards_and_models(folder, samples):
    folder.workspace.scan(samples)
    reached = {one.asset.name for one in folder.workspace.impact("SampleKafkaDataset").assets}
    assert {"SampleHiveDataset", "Baz Chart 1", "Baz Dashboard"} <= reached
    assert "customer_dashboard" in {
        one.asset.name for one in folder.workspace.impact("payment_p2020_01").assets
    }
    assert [one.asset.name for one in folder.workspace.trace("scienceModel").assets] == [
        "pageViewsHive"
    ]
