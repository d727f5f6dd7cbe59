"""Metrics, the log that programs read, readiness, and stopping."""

import json
import socket

import httpx2
from prometheus_client.parser import text_string_to_metric_families
from serving import event, serving, token_for
from waiting import wait_until

from lineal import Workspace


def test_metrics_and_the_json_log_tell_of_routes_and_hold_nothing_that_was_sent(tmp_path):
    token = token_for(tmp_path, "ada", "admin")
    with serving(tmp_path, "--log-format", "json") as server:
        ada = server.by(token)
        ada.post("/lineage/batch", [event("private"), event("private"), {"private": 1}])
        for path in (
            "/api/v1/runs/private",
            "/api/v1/show?asset=private.table",
            "/assets/private",
            "/api/private",
        ):
            ada.http.get(path)
        server.http.request("PURGE", "/api/v1/runs/private")
        text = ada.http.get("/metrics").text
        server.process.terminate()
        assert server.process.wait(30) == 0
        log = server.log
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["lineal_http_requests_total", "GET", "/api/v1/runs/{run}", "404"] == 1
    assert samples["lineal_http_requests_total", "OTHER", "(no route)", "401"] == 1
    assert samples["lineal_http_request_duration_seconds_count", "GET", "/{view}"] == 1
    assert [
        samples[f"lineal_events_{name}",] for name in ("stored_total", "rejected_total", "waiting")
    ] == [2, 1, 0]
    assert samples["lineal_runs", "failed"] == 0
    lines = [json.loads(line) for line in log.splitlines()]
    (shown,) = (line for line in lines if line.get("route") == "/api/v1/show")
    assert (shown["status"], shown["identity"], shown["duration_ms"] > 0) == (404, "ada", True)
    assert (lines[0]["sign_in"], lines[-1]["message"]) == (True, "Stopped.")
    assert [word for word in ("private", token) if word in log + text] == []


def test_a_stopping_server_is_unready_while_it_drains_and_then_finishes_what_is_under_way(tmp_path):
    def is_listening():
        try:
            return server.http.get("/api/health").is_success
        except httpx2.TransportError:
            return False

    body = json.dumps(event("late")).encode()
    with (
        serving(tmp_path, "--drain", "600") as server,
        socket.create_connection(("127.0.0.1", server.port), 30) as slow,
    ):
        slow.sendall(
            b"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
            % len(body)
        )
        assert server.http.get("/api/ready").json() == {"status": "ready"}
        server.process.terminate()
        wait_until(lambda: server.http.get("/api/ready").status_code == 503)
        server.post("/lineage", event("draining"))
        server.process.terminate()
        wait_until(lambda: not is_listening())
        slow.sendall(body)
        assert (slow.recv(12), server.process.wait(30)) == (b"HTTP/1.1 200", 0)
    with Workspace(tmp_path) as workspace:
        assert workspace.summary().events == 2


def test_draining_ends_by_itself(tmp_path):
    with serving(tmp_path, "--drain", "0.2") as server:
        server.process.terminate()
        assert server.process.wait(30) == 0
