import asyncio
import itertools
import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx2
import pytest
from serving import event, serving

from lineal import Workspace
from lineal.server import writer
from lineal.server.app import create_app
from lineal.server.services import Services


@contextmanager
def writers(server, count):
    """Gives the ids of the runs acknowledged, and a way to wait for more. Half send batches."""
    acknowledged, progress, stop = [], threading.Semaphore(0), threading.Event()

    def write(number):
        with suppress(httpx2.TransportError):
            for turn in itertools.count():
                batch = [event(f"w{number}", ["busy.a"], [f"busy.t{turn % 9}"]) for _ in range(3)]
                route, sent = ("lineage/batch", batch) if number % 2 else ("lineage", batch[0])
                if server.http.post(f"/api/v1/{route}", json=sent).status_code == 200:
                    acknowledged.extend(one["run"]["runId"] for one in batch[: 1 + number % 2 * 2])
                    progress.release()
                if stop.is_set():
                    return

    def wait_for(requests):
        assert all(progress.acquire(timeout=60) for _ in range(requests))

    with ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(write, number) for number in range(count)]
        try:
            yield acknowledged, wait_for
        finally:
            stop.set()
    for future in futures:
        future.result()


def runs_in(root):
    with Workspace(root) as workspace:
        logged = {
            one.event["run"]["runId"] for one in workspace.events(limit=None) if "run" in one.event
        }
        return logged & {run.id for run in workspace.recorded_runs(limit=None)}


@pytest.mark.parametrize(
    ("sign", "status"),
    [(signal.SIGKILL, -9), pytest.param(signal.SIGINT, 0, marks=pytest.mark.slow)],
)
def test_every_acknowledged_event_outlasts_a_server_ended_under_four_writers(
    tmp_path, sign, status
):
    with serving(tmp_path) as server, writers(server, 4) as (acknowledged, wait_for):
        wait_for(60)
        server.process.send_signal(sign)
        assert server.process.wait(30) == status
        assert "Traceback" not in server.log
    assert set(acknowledged) - runs_in(tmp_path) == set()


def test_a_scan_from_the_command_line_and_ingest_share_the_store(server):
    (server.root / "share.sql").write_text("create table shared.b as select * from shared.a")
    with writers(server, 2) as (acknowledged, wait_for):
        wait_for(4)
        command = [sys.executable, "-m", "lineal", "-C", server.root, "scan", "--json"]
        scanned = subprocess.run(command, capture_output=True, check=True)
    assert [source["type"] for source in json.loads(scanned.stdout)["sources"]] == ["sql"]
    assert "shared.b" in [one["name"] for one in server.get("/impact", asset="shared.a")["assets"]]
    assert set(acknowledged) - runs_in(server.root) == set()


@pytest.mark.own_store
def test_events_go_to_the_new_store_after_the_old_one_is_removed_and_made_again(tmp_path):
    sent = [event(f"job{number}") for number in range(4)]
    with closing(Services(tmp_path)) as services:
        for one in sent[:2]:
            asyncio.run(services.writer.store([json.dumps(one).encode()]))
        assert services.workspace.summary().events == 2
        shutil.rmtree(tmp_path / ".lineal")
        with Workspace(tmp_path) as workspace:
            workspace.ingest([sent[2]])
        asyncio.run(services.writer.store([json.dumps(sent[3]).encode()]))
        assert [one.event for one in services.workspace.events()] == sent[2:]
    assert runs_in(tmp_path) == {one["run"]["runId"] for one in sent[2:]}


@pytest.mark.own_store
def test_while_the_store_is_locked_producers_are_told_to_retry_and_questions_answered(
    tmp_path, monkeypatch
):
    async def ask(services):
        transport = httpx2.ASGITransport(create_app(services))
        async with httpx2.AsyncClient(
            transport=transport, base_url="http://localhost/api/v1"
        ) as client:
            await client.post("/lineage", json=event("early"))
            with (
                closing(sqlite3.connect(tmp_path / ".lineal" / "store.sqlite")) as holder,
                monkeypatch.context() as patch,
            ):
                holder.execute("begin immediate")
                patch.setattr(writer, "_PATIENCE", 0.05)
                busy = await client.post("/lineage", json=(late := event("late")))
                assert (busy.status_code, busy.headers["Retry-After"]) == (503, "5")
                assert (await client.get("/summary")).json()["events"] == 1
            assert (await client.post("/lineage", json=late)).status_code == 200
            assert (await client.get("/summary")).json()["events"] == 2

    with closing(Services(tmp_path)) as services:
        asyncio.run(ask(services))


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
@pytest.mark.own_store
def test_an_event_that_the_disk_cannot_take_gets_a_503_and_is_stored_on_a_retry(server):
    server.post("/lineage", event("roomy"))
    sent, pid = event("cramped"), server.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, usual[1]))
    try:
        response = server.http.post("/api/v1/lineage/batch", json=[sent])
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert server.get("/events", run=sent["run"]["runId"])["events"] == []
    assert server.post("/lineage/batch", [sent])["status"] == "success"
