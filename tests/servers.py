"""Servers on loopback: a real PostgreSQL, and an HTTP server that answers as a test says."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

PASSWORD = "hunter2-of-postgres"
# A database that sorts and folds text as people do, and so not as SQLite does.
IN_ENGLISH = "template template0 locale_provider icu icu_locale 'en-US'"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, port, run=None):
        self.port, self._run, self._numbers = port, run, itertools.count()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F -c full_page_writes=off"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self, mode="immediate"):
        """By default as a crash does."""
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def url(self, database, user="owner"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def admin(self, *statements):
        with psycopg.connect(self.url("postgres", "postgres"), autocommit=True) as connection:
            cursors = [connection.execute(sql) for sql in statements]
            return cursors[-1].fetchall() if cursors[-1].description else []

    @contextmanager
    def database(self, options=""):
        """Its owner is no superuser."""
        name = f"shop{next(self._numbers)}"
        self.admin(f"create database {name} owner owner {options}")
        yield self.url(name)
        self.admin(f"drop database {name} with (force)")


@contextmanager
def postgres():
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debians[-1] if debians else shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL's initdb is not installed")
    # It refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home:
        data, port = Path(home, "data"), free_port()
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)

        def run(program, *words):
            command = [Path(initdb).with_name(program), "-D", data, *words]
            subprocess.run(command, user=user, cwd=home, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-Upostgres", "-Amd5", "--pwfile=password", "-EUTF8", "--no-locale", "-N")
        server = Postgres(port, run)
        server.start()
        try:
            server.admin(
                f"create role owner login createdb password '{PASSWORD}'", "create role reader"
            )
            yield server
        finally:
            if (data / "postmaster.pid").exists():
                server.stop()


@contextmanager
def s3(monkeypatch):
    """moto's server, which boto3 is pointed at. Gives a client."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", free_port(), verbose=False)
    server.start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "only-for-moto")
        yield boto3.Session().client("s3")
    finally:
        server.stop()


def dump(url):
    text = subprocess.run(["pg_dump", "-s", url], check=True, capture_output=True, text=True).stdout
    return [line for line in text.splitlines() if line and not line.startswith(("--", "\\"))]


@contextmanager
def web(answer):
    """`answer` takes a request, and gives a status, a JSON value, and perhaps headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_form = "form" in self.headers.get("Content-Type", "")
            request = SimpleNamespace(
                method=self.command,
                path=self.path,
                headers=self.headers,
                body=body.decode() if is_form else json.loads(body or "null"),
            )
            requests.append(request)
            status, value, *headers = answer(request)
            self.send_response(status)
            for pair in dict(*headers).items():
                self.send_header(*pair)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_GET = do_POST = serve

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        server.shutdown()
