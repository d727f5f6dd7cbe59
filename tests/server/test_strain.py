"""What would take a minute or hundreds of megabytes to bring about in a real server."""

import asyncio
import logging

import httpx2
from starlette.responses import Response

from lineal.server import bodies
from lineal.server.bodies import Bodies
from lineal.server.log import log, log_to
from lineal.server.problems import Problems


def client_of(app):
    transport = httpx2.ASGITransport(Problems(Bodies(app, {})))
    return httpx2.AsyncClient(transport=transport, base_url="http://localhost")


def test_with_too_many_bytes_held_a_large_body_must_wait_and_a_small_one_need_not(monkeypatch):
    monkeypatch.setattr(bodies, "_MOST_HELD", 100_000)

    async def statuses():
        is_held, may_end, large = asyncio.Event(), asyncio.Event(), b" " * 100_000

        async def app(scope, receive, send):
            if scope["path"] == "/slow":
                is_held.set()
                await may_end.wait()
            await Response()(scope, receive, send)

        async with client_of(app) as client:
            slow = asyncio.create_task(client.post("/slow", content=large))
            await is_held.wait()
            answers = [await client.post("/", content=body) for body in (large, b"{}")]
            may_end.set()
            answers += [await slow, await client.post("/", content=large)]
        return [answer.status_code for answer in answers]

    assert asyncio.run(statuses()) == [503, 200, 200, 200]


def test_a_body_that_stalls_is_given_up_on(monkeypatch):
    monkeypatch.setattr(bodies, "_SILENT_SECONDS", 0)

    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    assert asyncio.run(client_of(Response()).post("/", content=stalling())).status_code == 408


def test_a_fault_is_logged_once_with_its_place_and_without_its_data(monkeypatch):
    async def app(scope, receive, send):
        raise ValueError((await receive())["body"])

    for logger in (log, *map(logging.getLogger, ["uvicorn.error", "asyncio", "sqlglot"])):
        for name in ("handlers", "propagate", "level", "disabled"):
            monkeypatch.setattr(logger, name, getattr(logger, name))  # To be put back.
    log_to((lines := []).append)
    answers = [asyncio.run(client_of(app).post("/", content=b"canary")) for _ in range(2)]
    assert [answer.json()["error"]["status"] for answer in answers] == [500, 500]
    (line,) = lines
    assert "ValueError" in line
    assert "test_strain.py" in line
    assert "canary" not in line + answers[0].text
