"""Post events over HTTP, beside a bare FastAPI route."""

import http.client
import itertools
import json
import re
import socket
import subprocess
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

from timing import LINEAL, Cost, compare, peak_of

# It parses the body, and stores nothing.
PEER = """
import sys, uvicorn
from fastapi import FastAPI, Request

app = FastAPI(telemetry=dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False))

@app.post("/api/v1/lineage")
@app.post("/api/v1/lineage/batch")
async def parse(request: Request):
    await request.json()
    return {"status": "success"}

uvicorn.run(app, port=int(sys.argv[1]), access_log=False, log_level="error")
"""
COLUMNS = [f"column_{number}" for number in range(10)]
# The writers, the events in a request, and the events in a round.
CASES = {
    "single events, 1 writer": (1, 1, 500),
    "single events, 4 writers": (4, 1, 1_000),
    "batches of 500": (1, 500, 5_000),
}


def event(number, jobs):
    """A new run of one job in a chain of them, with a schema and column lineage."""
    job, where = number % jobs, "postgres://db:5432"
    source = {"namespace": where, "name": f"shop.public.t{job}"}
    facets = {
        "schema": {"fields": [{"name": name, "type": "text"} for name in COLUMNS]},
        "columnLineage": {
            "fields": {name: {"inputFields": [{**source, "field": name}]} for name in COLUMNS}
        },
    }
    return {
        "eventType": "COMPLETE",
        "eventTime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_770_000_000 + number)),
        "producer": "https://example.com/benchmark",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "benchmark", "name": f"job{job}"},
        "inputs": [source],
        "outputs": [{"namespace": where, "name": f"shop.public.t{job + 1}", "facets": facets}],
    }


@contextmanager
def running(*words):
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def peer():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running(sys.executable, "-c", PEER, str(port)) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port, process.pid


@contextmanager
def lineal(folder):
    with running(LINEAL, "-C", folder, "serve", "--port", "0") as process:
        yield int(re.search(r":(\d+)", process.stdout.readline())[1]), process.pid


def post(server, events, writers, size):
    """The cost of 1,000 events. Each writer keeps one connection, and waits for each answer."""
    port, pid = server
    path = "/api/v1/lineage" if size == 1 else "/api/v1/lineage/batch"
    parts = events if size == 1 else [events[at : at + size] for at in range(0, len(events), size)]
    bodies = [json.dumps(part).encode() for part in parts]

    def write(own):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            for body in own:
                connection.request("POST", path, body)
                answer = json.load(connection.getresponse())
                assert answer.get("status") == "success", answer

    started = time.perf_counter()
    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(write, (bodies[first::writers] for first in range(writers))))
    return Cost((time.perf_counter() - started) * 1_000 / len(events), peak_of(pid))


def collector(folder, jobs):
    numbers, sent = itertools.count(), Counter()

    def send(server, writers, size, count):
        sent[server] += count
        return post(server, [event(next(numbers), jobs) for _ in range(count)], writers, size)

    with peer() as bare, lineal(folder) as ours:
        for server in (bare, ours):
            send(server, 1, 100, jobs)
        for label, how in CASES.items():
            theirs = "a bare FastAPI route", partial(send, bare, *how)
            yield from compare(theirs, {label: partial(send, ours, *how)}, rounds=3)
        with closing(http.client.HTTPConnection("127.0.0.1", ours[0])) as connection:
            connection.request("GET", "/api/v1/summary")
            assert json.load(connection.getresponse())["events"] == sent[ours]
