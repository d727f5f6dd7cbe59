import asyncio
import re
import socket
import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import httpx2
import pytest
from fastapi import FastAPI
from opentelemetry import trace
from projects import REPOSITORY

from lineal.server.app import create_app
from lineal.server.services import Services


def test_an_empty_folder_is_served_and_left_empty(tmp_path):
    command = [sys.executable, "-m", "lineal", "-C", tmp_path, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = [process.stdout.readline() for _ in range(6)]
            url = re.fullmatch(r"Lineal is serving at (http://127.0.0.1:\d+)\. .*\n", said[0])[1]
            with httpx2.Client(base_url=url, trust_env=False) as client:
                assert client.get("/api/health").json()["status"] == "ok"
                assert client.head("/api/health").status_code == 200
                assert "Lineal" in client.get("/").text
                for name in ("assets", "plans", "runs", "snapshots", "events"):
                    assert client.get(f"/api/v1/{name}").json()[name] == []
                assert client.get("/docs").text == client.get("/redoc").text == client.get("/").text
        finally:
            process.terminate()
    assert said[-1].endswith(f"export OPENLINEAGE_URL={url}\n")
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "lineal.example.com"])
def test_a_host_beyond_loopback_is_refused(lineal, tmp_path, host, monkeypatch):
    monkeypatch.delattr(socket, "socket")  # Should the refusal fail, nothing must listen.
    result = lineal(tmp_path, "serve", "--host", host)
    assert result.status == 3
    assert "--allow-host" in result.err


def test_a_port_in_use_is_named(lineal, tmp_path, server):
    result = lineal(tmp_path, "serve", "--port", server.port, "--json")
    assert result.status == 2
    assert result.json["error"]["message"] == f"Port {server.port} of 127.0.0.1 is already in use."


@pytest.mark.parametrize("name", ["*", "https://lineal.example.com", ""])
def test_allow_host_takes_only_an_exact_name(lineal, tmp_path, server, name):
    result = lineal(tmp_path, "serve", "--allow-host", name, "--port", server.port)
    assert result.status == 2
    assert "one exact name" in result.err


@pytest.fixture(scope="module")
def described(server):
    whole = server.http.get("/openapi.json").json()
    paths = whole["paths"].items()
    return whole, {
        (verb.upper(), path): one for path, verbs in paths for verb, one in verbs.items()
    }


def test_every_route_is_documented_under_its_operation_id(described):
    page = (REPOSITORY / "docs" / "server.md").read_text()
    rows = re.findall(r"^\| `(GET|POST) (/[^`]*)` \| `(\w+)` \|", page, re.M)
    promised = (item for item in described[1].items() if "/api/console/" not in item[0][1])
    assert sorted(rows) == sorted((*route, one["operationId"]) for route, one in promised)


def test_every_route_describes_its_answer_and_its_failures(described):
    whole, routes = described
    for route, one in routes.items():
        (success,) = (answer for status, answer in one["responses"].items() if status[0] == "2")
        schemas = {kind: str(answer["schema"]) for kind, answer in success["content"].items()}
        is_download = schemas and all("binary" in schema for schema in schemas.values())
        assert is_download or "$ref" in schemas["application/json"], route
        assert "Failure" in str(one["responses"]["4XX"]), route
    names = whole["components"]["schemas"]
    assert [name for name in names if not name.isalnum() or "Validation" in name] == []
    assert names["Column"]["required"] == ["name", "type"]
    assert "required" not in names["RecoverOrder"]


def test_nothing_is_reported_to_a_telemetry_provider_that_is_installed(tmp_path, monkeypatch):
    async def is_reported(app):
        provider = Mock(wraps=trace.NoOpTracerProvider())
        monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as client:
            await client.get("http://localhost/api/health")
        return provider.get_tracer.called

    with closing(Services(tmp_path)) as services:
        assert asyncio.run(is_reported(FastAPI()))
        assert not asyncio.run(is_reported(create_app(services)))
