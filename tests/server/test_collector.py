import io
import json
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openlineage.client import OpenLineageClient
from openlineage.client import event_v2 as ol
from serving import PRODUCER, event

NOW = "2026-03-01T12:00:00+01:00"


def names(answer):
    return {asset["name"] for asset in answer["assets"]}


def stored(server, sent):
    return [one["event"] for one in server.get("/events", run=sent["run"]["runId"])["events"]]


@pytest.mark.parametrize("kind", ["http", "async_http"])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_the_openlineage_client_sends_run_job_and_dataset_events(server, kind, compression):
    own, where = f"{kind}_{compression}".lower(), "postgres://db:5432"
    transport = {"type": kind, "url": server.url, "auth": {"type": "api_key", "apiKey": "k"}}
    client = OpenLineageClient(
        config={"transport": transport | ({"compression": compression} if compression else {})}
    )
    run, job = ol.Run(str(uuid.uuid4())), ol.Job("tests", f"{own}_load")
    common = {"eventTime": NOW, "producer": PRODUCER}
    raw, clean = ol.InputDataset(where, f"{own}.raw"), ol.InputDataset(where, f"{own}.clean")
    made, report = (ol.OutputDataset(where, f"{own}.{name}") for name in ("clean", "report"))
    for one in (
        ol.RunEvent(eventType=ol.RunState.START, run=run, job=job, inputs=[raw], **common),
        ol.RunEvent(eventType=ol.RunState.COMPLETE, run=run, job=job, outputs=[made], **common),
        ol.JobEvent(job=ol.Job("tests", f"{own}_sum"), inputs=[clean], outputs=[report], **common),
        ol.DatasetEvent(dataset=ol.StaticDataset(where, f"{own}.alone"), **common),
    ):
        client.emit(one)
    assert client.close(30)
    assert server.get("/path", **{"from": f"{own}.raw", "to": f"{own}.report"})["path"] == [
        f"{own}.{name}" for name in ("raw", "clean", "report")
    ]
    assert server.get("/show", asset=f"{own}.alone")["upstream"] == []
    (behind,) = server.get("/recorded-runs", asset=f"{own}.clean", source=f"{own}.raw")["runs"]
    assert (behind["id"], behind["status"]) == (run.runId, "complete")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"job": {"namespace": "tests"}}, "name"),
        ({"eventTime": "yesterday"}, "eventTime"),
        ({"inputs": "orders"}, "inputs"),
    ],
)
def test_a_bad_event_gets_a_400_that_names_the_field(server, change, field):
    sent = event() | change
    response = server.http.post("/api/v1/lineage", json=sent)
    assert response.status_code == 400
    assert field in response.json()["error"]["message"]
    assert stored(server, sent) == []


def test_a_batch_keeps_its_good_events_and_reports_each_bad_one(server):
    good = [event("mixed") for _ in range(2)]
    answer = server.post("/lineage/batch", [good[0], event(eventTime="never"), good[1], 7])
    assert answer["status"] == "partial_success"
    assert answer["summary"] == {
        "received": 4,
        "successful": 2,
        "failed": 2,
        "retriable": 0,
        "non_retriable": 2,
    }
    assert [(one["index"], one["retriable"]) for one in answer["failed_events"]] == [
        (1, False),
        (3, False),
    ]
    assert "eventTime" in answer["failed_events"][0]["reason"]
    assert [stored(server, one) for one in good] == [[one] for one in good]


def test_a_failure_far_into_a_large_batch_has_its_own_index(server):
    batch = [event("large")] * 2500
    batch[0] = batch[1000] = batch[2499] = {}
    answer = server.post("/lineage/batch", batch)
    assert [one["index"] for one in answer["failed_events"]] == [0, 1000, 2499]
    assert stored(server, batch[1]) == [batch[1]]


@pytest.mark.parametrize("odd", [b"NaN", b'"\xff"', b"9" * 5000, b"[" * 400 + b"]" * 400], ids=len)
def test_an_odd_value_in_one_event_costs_the_rest_of_a_batch_nothing(server, odd):
    good, other = event("beside 名"), json.dumps(event("odd", extra="?")).encode()
    body = b" [%s ,\n%s]\n" % (
        other.replace(b'"?"', odd),
        json.dumps(good, ensure_ascii=False).encode(),
    )
    answer = server.http.post("/api/v1/lineage/batch", content=body).json()
    assert [one["index"] for one in answer["failed_events"]] in ([], [0])
    assert stored(server, good) == [good]


def test_the_deepest_event_that_is_taken_can_be_listed(server):
    sent = event("deep", extra=json.loads("[" * 199 + "]" * 199))
    server.post("/lineage", sent)
    assert str(sent["extra"]) in str(stored(server, sent))


def test_an_empty_batch_succeeds(server):
    answer = server.post("/lineage/batch", [])
    assert (answer["status"], answer["summary"]["received"]) == ("success", 0)


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("lineage", b" [{}]", 400, "/api/v1/lineage/batch"),
        ("lineage", b"", 400, "JSON object"),
        ("lineage/batch", b"{}", 400, "A single event goes to /api/v1/lineage"),
        ("lineage/batch", b"[{}, {]", 400, "Event 1 of the batch is not JSON"),
        ("lineage/batch", b"[{},]", 400, "Event 1 of the batch is not JSON"),
        ("lineage/batch", b"[{}] []", 400, "not a whole JSON array"),
        ("lineage/batch", b"[" + b"1," * 100_000 + b"1]", 413, "more than 100,000 events"),
    ],
    ids=lambda value: repr(value)[:14],
)
def test_a_body_of_the_wrong_shape_is_told_the_right_one(server, route, body, status, words):
    response = server.http.post(f"/api/v1/{route}", content=body)
    assert response.status_code == status
    assert words in response.text


@pytest.mark.parametrize("name", ["a/../b//c?d=1#e", "100%25 & more+é", "<b>x:y</b>"])
def test_an_id_with_any_characters_names_its_asset(server, name):
    odd = {"namespace": "s3://odd", "name": name}
    server.post("/lineage", event(f"from {name}", [odd], ["odd.copy"]))
    (listed,) = (
        one for one in server.get("/assets", pattern="s3://odd")["assets"] if name in one["id"]
    )
    assert server.get("/show", asset=listed["id"])["id"] == listed["id"]
    assert "odd.copy" in names(server.get("/impact", asset=listed["id"]))


def test_pages_hold_everything_once_and_the_last_says_so(server):
    tables, run = [f"paged.t{number}" for number in range(5)], str(uuid.uuid4())
    server.post("/lineage/batch", [event(f"to {t}", ["hub.paged"], [t]) for t in tables])
    server.post("/lineage/batch", [event("ticks", run=run, tick=tick) for tick in range(4)])

    def walk(path, key, by="offset", **params):
        pages, place = [], 0
        while place is not None:
            page = server.get(path, limit=2, **params, **{by: place})
            pages, place = [*pages, page[key]], page[f"next_{by}"]
        return [len(page) for page in pages], [one for page in pages for one in page]

    sizes, assets = walk("/assets", "assets", pattern="paged.t*")
    assert (sizes, [one["name"] for one in assets]) == ([2, 2, 1], tables)
    assert server.get("/assets", pattern="paged.t*", limit=1)["total"] == 5
    assert (
        walk("/impact", "assets", asset="hub.paged")[1]
        == server.get("/impact", asset="hub.paged")["assets"]
    )
    sizes, runs = walk("/recorded-runs", "runs", asset="hub.paged")
    assert (sizes, len({one["id"] for one in runs})) == ([2, 2, 1], 5)
    sizes, events = walk("/events", "events", "after", run=run)
    assert (sizes, [one["event"]["tick"] for one in events]) == ([2, 2], [0, 1, 2, 3])


def as_parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def as_stream(table):
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def feed(name, rows=1, **more):
    row = {
        "event_id": name,
        "actor": "etl",
        "operation": "append",
        "output_table": name,
        "ts_micros": 1,
    }
    return pa.table({column: pa.repeat(value, rows) for column, value in (row | more).items()})


@pytest.mark.parametrize("form", [as_parquet, as_stream])
def test_lineage_events_are_stored_once_and_keep_all_64_bits(server, form):
    name, large = f"feed_{form.__name__}", 9_007_199_254_740_993
    body = form(feed(name, input_table="feed_in", output_snapshot=large, commit_seq=large))
    answers = [server.http.post("/api/v1/lineage_events", content=body).json() for _ in range(2)]
    assert answers == [{"received": 1, "new": 1}, {"received": 1, "new": 0}]
    (run,) = server.get("/recorded-runs", asset=name)["runs"]
    assert run["commit_seq"] == run["outputs"][0]["snapshot"] == "9007199254740993"
    assert server.get("/summary")["commit_seq_max"] == "9007199254740993"


def test_a_table_without_a_required_column_is_told_which(server):
    body = as_parquet(feed("lacking").drop_columns("actor"))
    response = server.http.post("/api/v1/lineage_events", content=body)
    assert response.status_code == 400
    assert "actor" in response.json()["error"]["message"]


def test_a_small_parquet_file_of_too_many_rows_is_refused(server):
    response = server.http.post("/api/v1/lineage_events", content=as_parquet(feed("x", 1_000_001)))
    assert response.status_code == 413
    assert "1,000,000 rows" in response.json()["error"]["message"]


@pytest.mark.parametrize("writing", [pa.ipc.new_stream, pa.ipc.new_file])
@pytest.mark.parametrize(("compression", "status"), [(None, 200), ("zstd", 415), ("lz4", 415)])
def test_arrow_that_could_unpack_to_any_size_is_refused(server, writing, compression, status):
    table = feed("packed")
    table = table.set_column(1, "actor", table["actor"].dictionary_encode())
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with writing(file := io.BytesIO(), table.schema, options=options) as writer:
        writer.write_table(table)
    whole = file.getvalue()
    bodies = whole, whole[:-100], whole[:7], b""
    answers = [server.http.post("/api/v1/lineage_events", content=body) for body in bodies]
    assert answers[0].status_code == status
    assert {answer.status_code for answer in answers[1:]} <= {400, 415}


def test_only_numbers_that_javascript_would_round_come_back_as_strings(server):
    sent = event("numbers", extra=[2**53 - 1, 2**53, -(2**53), True, 1.5])
    server.post("/lineage", sent)
    assert stored(server, sent)[0]["extra"] == [
        2**53 - 1,
        "9007199254740992",
        "-9007199254740992",
        True,
        1.5,
    ]


def test_the_log_tells_of_a_rejection_and_holds_nothing_that_was_sent(server):
    headers = {"Authorization": "Bearer canary"}
    sql = {
        "_producer": PRODUCER,
        "_schemaURL": PRODUCER,
        "query": "vacuum canary; select canary from",
    }
    with_sql = event() | {"job": {"namespace": "tests", "name": "logged", "facets": {"sql": sql}}}
    for sent in (event(eventTime="canary"), with_sql):
        server.http.post("/api/v1/lineage?token=canary", json=sent, headers=headers)
    server.http.get("/canary", headers={"Host": "canary.example"})
    assert server.log.count("An event was rejected") in (1, 2)  # At most once a minute.
    assert "canary" not in server.log
