import gzip
import http.client
import json
import re
import sys
from contextlib import closing
from pathlib import Path

import pytest
from serving import event

MIB = 1 << 20
GZIP = {"Content-Encoding": "gzip"}
LIMITS = {"lineage": 16, "lineage/batch": 32, "lineage_events": 32, "recover": 1}


@pytest.mark.parametrize(
    ("pack", "headers"),
    [
        (lambda body: b"\xef\xbb\xbf" + body, {}),
        (lambda body: body, {"Content-Encoding": "identity"}),
        (lambda body: iter([body[:9], body[9:]]), {}),
        (lambda body: gzip.compress(b"\xef\xbb\xbf" + body), {"Content-Encoding": "GZIP"}),
        (lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:]), GZIP),
        (lambda body: (bytes([byte]) for byte in gzip.compress(body)), GZIP),
        (lambda body: gzip.compress(body.ljust(16 * MIB), 1), GZIP),
    ],
    ids=["BOM", "identity", "chunked", "gzip", "two members", "byte by byte", "at the limit"],
)
def test_an_event_arrives_intact_however_it_is_packed(server, pack, headers):
    sent = event("packed é")
    body = pack(json.dumps(sent, ensure_ascii=False).encode())
    assert server.http.post("/api/v1/lineage", content=body, headers=headers).status_code == 200
    assert [one["event"] for one in server.get("/events", run=sent["run"]["runId"])["events"]] == [
        sent
    ]


@pytest.mark.parametrize(
    ("body", "coding", "status", "words"),
    [
        (gzip.compress(b"{}", mtime=0)[:-3], "gzip", 400, "cut short"),
        (b'{"plain": "text"}', "gzip", 400, "not valid gzip"),
        (gzip.compress(b"{}", mtime=0) + b"trailing", "gzip", 400, "not valid gzip"),
        (b"{}", "br", 415, "br is not supported"),
        (b"{}", "gzip, gzip", 415, "not supported"),
    ],
)
def test_a_body_that_cannot_be_unpacked_is_told_why(server, body, coding, status, words):
    response = server.http.post(
        "/api/v1/lineage", content=body, headers={"Content-Encoding": coding}
    )
    assert response.status_code == status
    assert words in response.json()["error"]["message"]


@pytest.mark.parametrize(("route", "limit"), LIMITS.items())
def test_a_body_declared_too_long_is_refused_before_it_is_sent(server, route, limit):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", f"/api/v1/{route}", headers={"Content-Length": limit * MIB + 1})
        response = connection.getresponse()
        assert response.status == 413
        assert f"limit of {limit} MiB" in json.load(response)["error"]["message"]


def test_a_chunked_body_is_refused_once_it_passes_the_limit(server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/api/v1/recover", headers={"Transfer-Encoding": "chunked"})
        connection.send(b"%x\r\n%s\r\n" % (MIB + 1, b" " * (MIB + 1)))  # And it never ends.
        assert connection.getresponse().status == 413


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_gzip_of_two_gigabytes_is_refused_in_bounded_memory(server):
    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024

    bomb, before = gzip.compress(b" " * 8 * MIB) * 256, peak()
    response = server.http.post("/api/v1/lineage/batch", content=bomb, headers=GZIP)
    assert response.status_code == 413
    assert "32 MiB, once it is unpacked" in response.json()["error"]["message"]
    assert peak() - before < 128 * MIB


@pytest.mark.parametrize("route", [*LIMITS, "query", "scan", "fuzz"])
@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"\xff\xfe\x00",
        b"7",
        b"NaN",
        b"[" * 100_000,
        b'{"assets":' * 20_000 + b"1" + b"}" * 20_000,
        b'{"seed": ' + b"9" * 5000 + b"}",
        b'{"target": "\\ud800", "\\udc00": NaN}',
        b'{"target": "a\\u0000"}',
    ],
    ids=lambda body: repr(body[:12]),
)
def test_nonsense_gets_a_400_in_the_one_shape(server, route, body):
    response = server.http.post(f"/api/v1/{route}", content=body)
    assert response.status_code == 400
    assert response.json()["error"].keys() == {"message", "hint", "status"}
