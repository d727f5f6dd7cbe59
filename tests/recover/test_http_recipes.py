import json
import re
import threading
import urllib.request
from datetime import UTC, datetime
from urllib.parse import parse_qs

import pytest
from orchestrators import Orchestrator, is_up
from projects import REPOSITORY, WAREHOUSE
from servers import free_port, web
from waiting import wait_until

AIRFLOW, POWER_BI, FEAST = re.findall(
    r"```toml\n(.*?)```", (REPOSITORY / "docs" / "http.md").read_text(), re.S
)
RUNS = "/api/v2/dags/train_churn/dagRuns"


@pytest.fixture
def call(folder):
    """Recover the one asset that some TOML declares, without its waits."""
    folder.sql(
        "create schema features; create table features.customer_value as select 1 as id;"
        "create schema analytics; create table analytics.customer_revenue as select 1 as id"
    )

    def recover(toml):
        quick = re.sub(r"every = .*", 'every = "10ms"', toml)
        folder.write({"lineal.toml": f"{WAREHOUSE}[recovery]\nbackoff = 0\n{quick}"})
        folder.workspace.scan()
        return folder.recover(re.search(r"\[assets\.(\w+)", toml)[1])

    return recover


def job(http, limits=""):
    return f"[assets.job]\n{limits}\n[assets.job.http]\nevery = 1\n{http}\n"


def in_turn(*answers):
    """The last is given from then on."""
    left = list(answers)
    return lambda _: left.pop(0) if left[1:] else left[0]


def test_airflow_is_rejoined_after_an_error_and_started_anew_after_a_failure(call, monkeypatch):
    runs = {}

    def airflow(request):
        if request.headers["Authorization"] != "Bearer a-token":
            return 401, {}
        if request.method == "GET":
            return runs[request.path.removeprefix(f"{RUNS}/")](request)
        if request.path != RUNS or set(request.body) != {"dag_run_id", "logical_date"}:
            return 422, {}
        if (id := request.body["dag_run_id"]) in runs:
            return 409, {"detail": {"reason": "Unique constraint violation"}}
        end = "success" if runs else "failed"
        runs[id] = in_turn((503, ""), (200, {"state": "running"}), (200, {"state": end}))
        # The first run is made, but a proxy loses the answer.
        return (200, {"state": "queued"}) if len(runs) > 1 else (502, "")

    with web(airflow) as server:
        monkeypatch.setenv("AIRFLOW_URL", server.url)
        monkeypatch.setenv("AIRFLOW_TOKEN", "a-token")
        run = call(AIRFLOW.replace("timeout =", "retries = 2\ntimeout ="))
    assert (run.status, run.steps[0].status, run.steps[0].attempts) == ("succeeded", "verified", 3)
    first, second, third = (r.headers["Idempotency-Key"] for r in server.requests if r.body)
    assert first == second != third
    assert list(runs) == [f"lineal-{first}", f"lineal-{third}"]


@pytest.mark.parametrize(("end", "status"), [("Completed", "succeeded"), ("TimedOut", "failed")])
def test_power_bi_is_followed_until_its_refresh_ends(call, monkeypatch, end, status):
    answers = in_turn(
        (202, None, {"x-ms-request-id": "87f3"}),
        (202, {"status": "Unknown", "extendedStatus": "NotStarted"}),
        (200, {"status": "Unknown", "extendedStatus": end}),
    )
    for name in ("GROUP", "DATASET", "TOKEN"):
        monkeypatch.setenv(f"PBI_{name}", name.lower())
    with web(answers) as server:
        toml = re.sub(r"https://[^/]+", server.url, POWER_BI)
        assert call(toml).status == status
    path = "/v1.0/myorg/groups/group/datasets/dataset/refreshes"
    assert [r.path for r in server.requests] == [path, f"{path}/87f3", f"{path}/87f3"]
    assert {r.headers["Authorization"] for r in server.requests} == {"Bearer token"}
    assert server.requests[0].body["applyRefreshPolicy"] is False


def test_feast_materialises_up_to_now(call, monkeypatch):
    began = datetime.now(UTC)
    with web(in_turn((500, "the online store is away"), (200, None))) as server:
        monkeypatch.setenv("FEAST_URL", server.url)
        assert call(FEAST).status == "succeeded"
    _, request = server.requests
    assert began < datetime.fromisoformat(request.body.pop("end_ts")) < datetime.now(UTC)
    assert (request.path, request.body) == (
        "/materialize",
        {"start_ts": "2025-01-01T00:00:00+00:00", "feature_views": ["customer_value"]},
    )


STARTED, STATE = (202, None, {"Location": "/status"}), 'status = "state"\ndone = "ok"'


@pytest.mark.parametrize(
    ("keys", "answers", "problem", "requests"),
    [
        ("", [STARTED, (202, None), (303, None)], None, 3),
        (STATE, [STARTED, (202, {}), (200, {"state": "OK"})], None, 3),
        ('poll = "{response.at}"', [(201, {"at": "/status"}), (200, None)], None, 2),
        ("", [STARTED, (302, None, {"Location": "/sign-in"})], "answered 302", 2),
        ("", [STARTED, (503, None)], "answered 503", 12),
        ("", [STARTED, (401, None)], "answered 401", 2),
        (STATE, [STARTED, (200, {})], "has no `state`", 2),
        ("", [(202, None)], "not said where", 1),
        ("", [(202, None, {"Location": "https://127.0.0.1/status"})], "not sent these", 1),
    ],
)
def test_only_an_answer_that_says_so_ends_the_work(call, keys, answers, problem, requests):
    with web(in_turn(*answers)) as server:
        (step,) = call(job(f'url = "{server.url}/start"\n{keys}')).steps
    assert step.done if problem is None else problem in step.message
    assert [r.path for r in server.requests] == ["/start"] + ["/status"] * (requests - 1)


def test_a_call_that_hangs_times_out_and_is_resumed_under_its_key(call, folder):
    free = threading.Event()
    with web(lambda _: (200, free.wait(20))) as server:
        run = call(job(f'url = "{server.url}"', 'timeout = "500ms"'))
        free.set()
        assert "timed out" in run.steps[0].message
        assert folder.workspace.run(run.plan).status == "succeeded"
    first, second = (request.headers["Idempotency-Key"] for request in server.requests)
    assert first == second


def test_secrets_that_the_server_quotes_reach_no_file(call, folder, monkeypatch):
    values = {name: f'hunter2 "{name}"/&' + "z" * 400 for name in "ABC"}
    for name, value in values.items():
        monkeypatch.setenv(f"SHOP_{name}", value)

    def quoting(request):
        said = [request.headers["X-Shop"], request.headers["X-Subscription-Key"], request.body]
        return (202 if request.body else 400), [*said, request.path]

    with web(quoting) as server:
        keys = (
            'headers = { X-Shop = "${SHOP_A}", X-Subscription-Key = "hunter2-typed" }\n'
            'body = "who=${SHOP_B}"\npoll = "/status?who=${SHOP_C}"'
        )
        (step,) = call(job(f'url = "{server.url}"\n{keys}')).steps
    assert "answered 400" in step.message
    first, poll = server.requests
    assert first.headers["X-Shop"] == values["A"]
    assert parse_qs(first.body) == {"who": [values["B"]]}
    assert parse_qs(poll.path) == {"/status?who": [values["C"]]}
    files = [path for path in (folder.root / ".lineal").rglob("*") if path.is_file()]
    assert any(b"answered 400" in path.read_bytes() for path in files)
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.orchestrator
def test_the_recipe_resumes_one_dag_run_in_a_real_airflow(call, folder, tmp_path, monkeypatch):
    airflow, port = Orchestrator("airflow", tmp_path / "home"), free_port()
    url, trained = f"http://127.0.0.1:{port}", tmp_path / "trained"
    airflow.env |= {
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "true",
        "AIRFLOW__CORE__PARALLELISM": "1",
        "AIRFLOW__API__BASE_URL": url,
    }
    airflow.file.write_text(
        "from airflow.sdk import DAG, task\n"
        f"def train():\n    with open({str(trained)!r}, 'a') as file:\n        file.write('once')\n"
        "with DAG('train_churn', is_paused_upon_creation=False):\n    task(train)()\n"
    )
    serve = ("airflow", "api-server", "--host", "127.0.0.1", "--port", port)
    with airflow.ready(), airflow.started(*serve, log="server"):
        airflow.command("dags", "reserialize")
        wait_until(lambda: is_up(f"{url}/api/v2/version"), 120)
        with urllib.request.urlopen(f"{url}/auth/token") as answer:
            monkeypatch.setenv("AIRFLOW_TOKEN", json.load(answer)["access_token"])
        monkeypatch.setenv("AIRFLOW_URL", url)
        # With no scheduler, the DAG run stays queued.
        run = call(AIRFLOW.replace('"2h"', '"15s"'))
        assert "timed out" in run.steps[0].message
        with airflow.started("airflow", "scheduler", "--skip-serve-logs", log="scheduler"):
            wait_until(trained.exists, 120)
            resumed = folder.workspace.run(run.plan)
    assert resumed.status == "succeeded"
    assert "\n409 " in resumed.steps[0].log
    assert trained.read_text() == "once"
