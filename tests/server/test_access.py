"""Who may use each route, with a token or from a browser."""

import asyncio
import re
import shutil
import socket
from contextlib import closing

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, JobEvent
from serving import PRODUCER, bearer, event, serving, token_for
from teams import team_at

from lineal.server.app import create_app
from lineal.server.services import Services

ROLES = ("producer", "viewer", "operator", "approver", "admin")
# Who is let in, and where. v1 is /api/v1, and ui is /api/console.
TABLE = {
    "anyone": "GET /api/health, GET /api/ready, GET /sign-in",
    "producer viewer operator approver admin": "GET v1/whoami, POST v1/sign-out",
    "producer admin": "POST v1/lineage, POST v1/lineage/batch, POST v1/lineage_events",
    "viewer operator approver admin": """
        GET /, GET /static/{name}, GET /openapi.json, GET /metrics, POST v1/sign-in, GET v1/log,
        GET v1/log/verify, GET v1/assets, GET v1/show, GET v1/impact, GET v1/trace, GET v1/path, GET v1/why, GET v1/history,
        GET v1/audit, GET v1/export, POST v1/query, GET v1/summary, GET v1/recorded-runs, GET v1/events,
        GET v1/migration, GET v1/migration/export, GET v1/snapshots, GET v1/plans, GET v1/plans/{plan},
        GET v1/plans/{plan}/review, GET v1/runs, GET v1/runs/{run}, GET v1/runs/{run}/log,
        GET v1/runs/{run}/verify, GET ui/revision, GET ui/overview, GET ui/estate, GET ui/findings,
        GET ui/search, GET ui/assets, GET ui/asset, GET ui/neighbours, GET ui/link, GET ui/path,
        POST ui/neighbourhood, POST ui/subgraph, POST ui/layout, POST ui/export, GET ui/migration,
        GET ui/condition, GET ui/why, GET ui/activity, GET ui/mendings, GET ui/fault-kinds,
        GET ui/plans/{plan}, GET ui/runs/{run}/remarks, GET ui/runs/{run}/evidence,
        GET ui/runs/{run}/evidence/{number}/{name}, GET ui/demo""",
    "operator approver admin": """
        POST v1/scan, POST v1/snapshots, POST v1/recover, POST v1/drill, POST v1/fuzz, POST v1/publish, POST v1/retract,
        POST v1/plans/{plan}/run, GET v1/plans/{plan}/export, POST v1/runs/{run}/stop,
        POST v1/runs/{run}/undo, POST ui/condition, POST ui/plans/{plan}/freshness""",
    "approver admin": "POST v1/plans/{plan}/approve, POST v1/plans/{plan}/withdraw",
    "admin": "GET v1/tokens, POST v1/tokens, POST v1/tokens/{token}/revoke, POST ui/demo/break, POST ui/demo/reset",
}
WHO_MAY = {
    tuple(route.replace(" v1/", " /api/v1/").replace(" ui/", " /api/console/").split()): who.split()
    for who, routes in TABLE.items()
    for route in routes.split(",")
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_at(tmp_path_factory.mktemp("team"), "not_author = true") as made:
        made.tokens |= {role: token_for(made.root, f"a {role}", role) for role in ROLES}
        yield made


@pytest.fixture(scope="module")
def api(team):
    # The server's own token is no caller's.
    with serving(team.root, env={"LINEAL_TOKEN": team.tokens["ada"]}) as server:
        yield server
        assert "fault in Lineal" not in server.log


def in_process(root, ask, prepare=lambda app: None, **options):
    async def asking(app):
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
            await ask(client)

    with closing(Services(root, **options)) as services:
        prepare(app := create_app(services))
        asyncio.run(asking(app))


def test_every_route_lets_in_exactly_those_in_the_table(team, api, tmp_path):
    described = api.by(team.tokens["viewer"]).http.get("/openapi.json").json()
    with closing(Services(tmp_path)) as services:
        routes = iter_route_contexts(create_app(services).routes)
        served = {(method, route.path_format) for route in routes for method in route.methods}
    assert {(method.replace("HEAD", "GET"), path) for method, path in served} == WHO_MAY.keys()
    assert described["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            who = WHO_MAY[method.upper(), path]
            assert operation["x-role"] == ("known" if len(who) == len(ROLES) else who[0])
            assert bool(operation["security"]) == (who != ["anyone"])

    revoked = token_for(team.root, "gone", "admin")
    team.workspace.revoke_token(revoked)
    expired = token_for(team.root, "late", "admin", expires="1ms")
    strangers = [{}, *map(bearer, (revoked, expired, expired[:-1], "anything"))]
    views = {("GET", "/assets/x"): WHO_MAY["GET", "/"], ("GET", "/api/nothing"): ROLES}
    for method, path in sorted(served | views.keys()):
        who = (WHO_MAY | views)[method.replace("HEAD", "GET"), path]
        # A parameter that no route has stops those who are let in before anything is done.
        url = re.sub(r"\{\w+\}", "x", path) + "?no-such-parameter"
        for headers in strangers:
            answer = api.http.request(method, url, headers=headers)
            assert answer.status_code == (200 if who == ["anyone"] else 401), (method, path)
            assert who == ["anyone"] or answer.headers["WWW-Authenticate"].startswith("Bearer ")
        for role in ROLES:
            status = api.http.request(method, url, headers=bearer(team.tokens[role])).status_code
            expected = (200, 400, 404) if role in who or who == ["anyone"] else (403,)
            assert status in expected, (method, path, role)


def test_a_route_with_no_declared_role_is_denied_even_to_an_admin(tmp_path):
    token = token_for(tmp_path, "ada", "admin")

    def add(app):
        for path in ("/new", "/api/v1/new"):
            app.get(path)(lambda: "reached")

    async def ask(client):
        for path in ("/new", "/api/v1/new"):
            assert (await client.get(path)).status_code == 401
            assert (await client.get(path, headers=bearer(token))).status_code == 403

    in_process(tmp_path, ask, add)


def test_a_stranger_is_refused_before_its_body_is_read_and_leaves_no_entry(team, api):
    before = team.workspace.log()[1]
    with socket.create_connection(("127.0.0.1", api.port), timeout=30) as connection:
        connection.sendall(
            b"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 401"
    assert api.http.post("/api/v1/plans/none/approve", content="{").json()["error"]["status"] == 401
    assert team.workspace.log()[1] == before


def test_a_job_with_the_wrong_role_gets_one_entry_however_often_it_tries(team, api):
    job = api.by(token_for(team.root, "eager job", "viewer"))
    errors = [job.http.post("/api/v1/lineage", json=event()).json()["error"] for _ in range(5)]
    assert errors[-1]["hint"] == "That takes the role producer or admin."
    entries = [one for one in team.workspace.log("eager job")[0] if one.action == "refused"]
    assert [(one.actor, one.subject) for one in entries] == [("eager job", "POST /api/v1/lineage")]


def test_openlineages_own_client_gets_in_with_a_producers_token(team, api, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", api.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", team.tokens["producer"])
    job = Job("tests", "with a key")
    OpenLineageClient().emit(JobEvent(eventTime="2026-03-01T12:00:00Z", producer=PRODUCER, job=job))
    assert team.workspace.events(limit=None)[-1].event["job"]["name"] == "with a key"


def test_a_plan_is_made_approved_and_run_in_the_names_of_the_tokens(team, api):
    ana, ben, opal = (api.by(team.tokens[name]) for name in ("ana", "ben", "opal"))
    opal.post("/scan")
    snapshot = opal.post("/snapshots")["id"]
    plan = ana.post("/recover", {"assets": ["report"]})["plan"]
    assert ana.http.post(f"/api/v1/plans/{plan}/approve").status_code == 403
    assert ana.http.post(f"/api/v1/plans/{plan}/approve", json={"by": "ben"}).status_code == 400
    assert ben.post(f"/plans/{plan}/approve")["needs"] == []
    assert (
        ana.http.post(f"/api/v1/plans/{plan}/withdraw", json={"everyone": True}).status_code == 403
    )
    assert ben.post(f"/plans/{plan}/withdraw")["needs"] == ["1 approver, other than ana"]
    assert opal.http.post(f"/api/v1/plans/{plan}/run").status_code == 409
    ben.post(f"/plans/{plan}/approve")
    run = opal.wait_for(opal.post(f"/plans/{plan}/run")["run"])
    assert (run["status"], run["approved_by"]) == ("succeeded", "ben")
    assert "lineal_tk_" not in (team.root / "seen.txt").read_text()
    told = [(one["actor"], one["action"]) for one in opal.get("/log", match=plan)["entries"]]
    assert told[::-1] == [
        ("ana", "plan.compiled"),
        ("ana", "refused"),
        ("ben", "plan.approved"),
        ("ben", "plan.withdrawn"),
        ("ben", "plan.approved"),
        ("opal", "run.started"),
    ]
    own = [(one["action"], one["subject"]) for one in opal.get("/log", match="opal")["entries"]]
    assert own[1:3] == [("snapshot", snapshot), ("scan", "")]
    files = f"/api/console/runs/{run['run']}/evidence/1"
    assert opal.http.get(f"{files}/report.txt").status_code == 200
    for name in ("..%2F" * 4 + "lineal.toml", str(team.root / "lineal.toml")):
        assert opal.http.get(f"{files}/{name}").status_code == 404


def sign_in(server, token):
    answer = server.by(token).http.post("/api/v1/sign-in")
    cookie = {"Cookie": answer.headers["set-cookie"].partition(";")[0]}
    return answer, cookie, cookie | {"X-CSRF-Token": answer.json()["csrf"]}


def test_a_session_needs_its_own_csrf_token_and_cannot_renew_itself(team, api):
    answer, cookie, whole = sign_in(api, team.tokens["vic"])
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/"} <= set(
        answer.headers["set-cookie"].split("; ")
    )
    assert api.http.get("/api/v1/whoami", headers=cookie).json()["name"] == "vic"
    anothers = sign_in(api, team.tokens["vic"])[2] | cookie
    for headers in (cookie, anothers, cookie | {"X-CSRF-Token": "é".encode()}):
        assert api.http.post("/api/v1/sign-out", headers=headers).status_code == 403
    assert api.http.post("/api/v1/scan", headers=whole).status_code == 403
    assert api.http.post("/api/v1/sign-in", headers=whole).status_code == 400
    assert api.http.post("/api/v1/sign-out", headers=whole).status_code == 200
    assert api.http.get("/api/v1/whoami", headers=cookie).status_code == 401


def test_a_session_ends_no_later_than_its_token(team, api):
    secret, token = team.workspace.create_token("brief", "viewer", expires="1h")
    answer, cookie, _ = sign_in(api, secret)
    assert answer.json()["until"] == token.expires
    with team.workspace._store().writing() as store:
        store.exec_driver_sql("update sessions set expires_at = '2020' where name = 'brief'")
    assert api.http.get("/api/v1/whoami", headers=cookie).status_code == 401


def test_another_server_shares_sessions_and_revocations_and_beyond_loopback_takes_any_name(
    team, api
):
    admin = api.by(team.tokens["ada"])
    made = admin.post("/tokens", {"name": "rex", "role": "viewer", "expires": "90d"})
    cookie = sign_in(api, made["token"])[1]
    with serving(team.root, "--host", "0.0.0.0") as other:
        assert (other.announced["host"], other.url) == ("0.0.0.0", f"http://127.0.0.1:{other.port}")
        named = {"Host": "lineal.example.com:5463", "Origin": "http://lineal.example.com:5463"}

        def statuses(**more):
            ways = bearer(made["token"]), cookie, {}
            return [
                other.http.get("/api/v1/assets", headers=way | named | more).status_code
                for way in ways
            ]

        assert statuses() == [200, 200, 401]
        assert statuses(Origin="https://other.example") == [403, 403, 403]
        admin.post(f"/tokens/{made['id']}/revoke")
        assert statuses() == [401, 401, 401]
    assert made["token"] not in str(admin.get("/tokens"))


def test_the_first_token_shuts_the_door_and_nothing_opens_it_again(tmp_path, lineal):
    async def ask(client):
        assert (await client.get("/api/v1/whoami")).json()["via"] == "account"
        token = token_for(tmp_path, "ada", "admin")
        await shut(client)
        assert (await client.post("/api/v1/tokens/ada/revoke", headers=bearer(token))).is_success
        await shut(client)

    async def shut(client):
        assert (await client.get("/api/v1/assets")).status_code == 401

    async def lose_the_store(client):
        await shut(client)
        shutil.rmtree(tmp_path / ".lineal")
        await shut(client)

    in_process(tmp_path, ask)
    in_process(tmp_path, lose_the_store)
    in_process(tmp_path, shut, is_exposed=True)


@pytest.mark.own_store
def test_a_store_that_cannot_be_read_gives_503_and_does_not_say_where_it_is(tmp_path):
    (tmp_path / ".lineal").mkdir()
    (tmp_path / ".lineal/store.sqlite").write_text("This is no database. " * 99)

    async def ask(client):
        for path, headers in (
            ("ready", {}),
            ("v1/whoami", {}),
            ("v1/whoami", bearer("lineal_tk_0")),
        ):
            answer = await client.get(f"/api/{path}", headers=headers)
            assert (answer.status_code, str(tmp_path) in answer.text) == (503, False)
        assert (await client.get("/api/health")).status_code == 200

    in_process(tmp_path, ask)


# Each text that a caller can send. A new one is to be looked at before it is added.
NAMES_IN_THE_STORE = "asset assets platform env runs from to source select keep allow_empty column columns tag sandbox_tag kind owner system code pattern q match plan run step done skip_checks token name id start"
PARSED = "at since before expires faults dialect target snapshot cypher parameters"


def test_no_parameter_names_a_command_or_a_file(team, api, tmp_path):
    admin = api.by(team.tokens["ada"])
    whole = admin.http.get("/openapi.json").json()
    operations = [one for methods in whole["paths"].values() for one in methods.values()]
    taken = [
        (one["name"], one["schema"]) for each in operations for one in each.get("parameters", ())
    ]
    orders = (one for name, one in whole["components"]["schemas"].items() if name.endswith("Order"))
    taken += (pair for order in orders for pair in order["properties"].items())
    texts = {
        name
        for name, schema in taken
        if re.search("'(string|object)'", str(schema)) and "'enum'" not in str(schema)
    }
    assert texts <= set(f"{NAMES_IN_THE_STORE} {PARSED}".split())

    (secret := tmp_path / "secret.json").write_text('{"hidden": "contents"}')
    ran = tmp_path / "ran"
    for text in (
        str(secret),
        f"../{tmp_path.name}/secret.json",
        "secret.json",
        f"$(touch {ran})",
        "${HOME}",
    ):
        for path, order in [
            ("scan", {"target": text}),
            ("scan", {"dialect": text}),
            ("snapshots", {"target": text}),
            ("recover", {"assets": [text]}),
            ("recover", {"assets": ["report"], "snapshot": text}),
            ("drill", {"before": text}),
            ("fuzz", {"target": text}),
            ("fuzz", {"faults": [text]}),
            ("fuzz", {"write_tests": text}),
            ("query", {"cypher": f"LOAD FROM '{text}' RETURN *"}),
            ("query", {"cypher": f"COPY (RETURN 1) TO '{ran}'"}),
        ]:
            answer = admin.http.post(f"/api/v1/{path}", json=order)
            assert (answer.status_code, "contents" in answer.text) == (400, False), (path, order)
    assert not ran.exists()
