"""A real `lineal serve` on loopback, and events to send to it."""

import compileall
import copy
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx2

import lineal

PRODUCER = "https://example.com/tests"
SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"


class Server:
    """`get` and `post` take a path under /api/v1, and give the JSON of a successful answer."""

    def __init__(self, root, process, announced, log):
        self.root, self.process, self.announced, self._log = root, process, announced, log
        self.url, self.port = announced["url"], announced["port"]
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)

    def get(self, path, **params):
        return _json(self.http.get(f"/api/v1{path}", params=params))

    def post(self, path, body=None):
        return _json(self.http.post(f"/api/v1{path}", json=body))

    def by(self, token):
        """The same server, called with a token."""
        other = copy.copy(self)
        other.http = httpx2.Client(
            base_url=self.url,
            timeout=60,
            headers=bearer(token),
            trust_env=False,
            transport=self.http._transport,
        )
        return other

    def wait_for(self, run, is_there=lambda run: run["status"] != "running"):
        deadline = time.monotonic() + 60
        while not is_there(found := self.get(f"/runs/{run}")):
            assert time.monotonic() < deadline, found
            time.sleep(0.02)
        return found

    def carry_out(self, plan, **options):
        self.post(f"/plans/{plan}/approve")
        return self.wait_for(self.post(f"/plans/{plan}/run", options)["run"])

    @property
    def log(self):
        return self._log.read_text()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def token_for(root, name, role, **options):
    with lineal.Workspace(root) as workspace:
        return workspace.create_token(name, role, **options)[0]


def _json(response):
    assert response.is_success, (response.status_code, response.text)
    return response.json()


@contextmanager
def serving(root, *options, env=None):
    """A server for the folder `root`, on a free port. Point OPENLINEAGE_URL at its `url`."""
    # Under PYTHONDONTWRITEBYTECODE, each server and each run would compile all of Lineal again.
    compileall.compile_dir(Path(lineal.__file__).parent, quiet=2)
    command = [sys.executable, "-m", "lineal", "-C", root, "serve", "--port=0", "--json", *options]
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen(command, env=os.environ | (env or {}), **streams) as process:
            try:
                text = b""
                while not text.endswith(b"\n}\n") and (line := process.stdout.readline()):
                    text += line
                assert b'"url"' in text, Path(log.name).read_text()
                server = Server(root, process, json.loads(text), Path(log.name))
                with server.http:
                    yield server
            finally:
                process.terminate()
                try:
                    process.wait(30)
                finally:
                    process.kill()


def event(job="job", inputs=(), outputs=(), *, run=None, **fields):
    """A COMPLETE event of a new run. A dataset is its name, or its JSON."""

    def dataset(one):
        return {"namespace": "postgres://db:5432", "name": one} if isinstance(one, str) else one

    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-01T12:00:00Z",
        "producer": PRODUCER,
        "schemaURL": SPEC,
        "run": {"runId": run or str(uuid.uuid4())},
        "job": {"namespace": "tests", "name": job},
        "inputs": list(map(dataset, inputs)),
        "outputs": list(map(dataset, outputs)),
        **fields,
    }
